//! What the matches say about each pair of clocks.

use std::collections::BTreeMap;

use wakeline_matching::clocks::{Exchange, exchanges};
use wakeline_matching::drift::{self, Correction, Evidence, Fit};

use super::Matches;
use super::pair::tolerance;
use crate::robust::median;
use crate::skeleton::{OpId, Role, Seat};
use crate::{Capture, Span};

/// Evidence about the second of two clocks, with the time that the first one showed.
#[derive(Clone, Copy)]
pub struct Point {
    pub evidence: Evidence,
    other_time: i64,
    /// How far its ends may lie from its neighbours', if it may be a wrong match.
    tolerance: Option<i64>,
}

impl Point {
    pub fn reversed(self) -> Self {
        let Evidence { time, least, most, ends } = self.evidence;
        let minus = |value: Option<i64>| value.map(|value| -value);
        let evidence = Evidence {
            time: self.other_time,
            least: minus(most),
            most: minus(least),
            ends: minus(ends),
        };
        Self { evidence, other_time: time, ..self }
    }
}

/// By pair of clocks, the lower first. `trusts` tells for a pair whether inferred kernels count.
pub fn gather(
    capture: &Capture,
    matches: &Matches,
    of_rank: &[usize],
    trusts: impl Fn([usize; 2]) -> bool,
) -> BTreeMap<(usize, usize), Vec<Point>> {
    let skeleton = &matches.skeleton;
    let clock = |id: OpId| of_rank[skeleton.rank(id)];
    let mut edges = BTreeMap::<_, Vec<_>>::new();
    for message in matches.messages.iter().filter(|m| !skeleton.op(m.completed).is_unfinished) {
        let (from, to) = (clock(message.send), clock(message.completed));
        let sent = skeleton.op(message.send).span.start;
        let time = skeleton.op(message.completed).span.end;
        let evidence = Evidence { time, least: Some(sent - time), most: None, ends: None };
        let point = Point { evidence, other_time: sent, tolerance: None };
        if from != to {
            let point = if from < to { point } else { point.reversed() };
            edges.entry((from.min(to), from.max(to))).or_default().push(point);
        }
    }
    let job = &capture.run.job;
    let by_source: BTreeMap<_, _> = job.ranks.iter().map(|rank| rank.source).zip(of_rank).collect();
    for Exchange { question: (asker, times), answer: (asked, time) } in exchanges(&job.sources) {
        let Some((&&from, &&to)) = by_source.get(&asker).zip(by_source.get(&asked)) else {
            continue;
        };
        let [start, end] = times.map(|time| time + job.clocks[asker].offset_ns);
        let (time, other_time) = (time + job.clocks[asked].offset_ns, start.midpoint(end));
        let evidence = Evidence {
            time,
            least: Some(start - time),
            most: Some(end - time),
            ends: Some(other_time - time),
        };
        let point = Point { evidence, other_time, tolerance: None };
        if from != to {
            let point = if from < to { point } else { point.reversed() };
            edges.entry((from.min(to), from.max(to))).or_default().push(point);
        }
    }
    let mut inner = Vec::<(usize, Span)>::new();
    for (group, members) in
        matches.groups.iter().flat_map(|g| g.collectives.iter().map(move |m| (g, m)))
    {
        let role = skeleton.op(members[0]).role;
        let is_kernel = matches!(skeleton.actors[members[0].actor as usize].seat, Seat::Device(_));
        let blocks = members.iter().all(|&id| skeleton.completer(id) == Some(id));
        if !blocks || !(role == Role::AllToAll || (is_kernel && group.is_inferred)) {
            continue;
        }
        // By clock: the last start and the first end.
        inner.clear();
        inner.extend(members.iter().map(|&id| (clock(id), skeleton.op(id).span)));
        inner.sort_by_key(|&(clock, _)| clock);
        inner.dedup_by(|(a, next), (b, kept)| {
            if a == b {
                (kept.start, kept.end) = (kept.start.max(next.start), kept.end.min(next.end));
            }
            a == b
        });
        let (first, base) = inner[0];
        let counts = |&&(other, own): &&(usize, Span)| {
            let is_sure = !(is_kernel && group.is_inferred);
            own.ns().min(base.ns()) >= 0 && (is_sure || trusts([first, other]))
        };
        for &(other, own) in inner[1..].iter().filter(counts) {
            let (least, most) = (Some(base.start - own.end), Some(base.end - own.start));
            let evidence = Evidence { time: own.end, least, most, ends: Some(base.end - own.end) };
            let tolerance = group.is_inferred.then(|| tolerance(own.ns().min(base.ns())));
            edges.entry((first, other)).or_default().push(Point {
                evidence,
                other_time: base.end,
                tolerance,
            });
        }
    }
    edges.values_mut().for_each(drop_strays);
    edges.retain(|_, points| !points.is_empty());
    edges
}

/// Leaves out the inferred matches that disagree with those around them.
fn drop_strays(points: &mut Vec<Point>) {
    points.sort_by_key(|point| point.evidence.time);
    let ends: Vec<_> = points.iter().filter_map(|point| point.evidence.ends).collect();
    let mut at = 0;
    points.retain(|point| {
        let Some(own) = point.evidence.ends else { return true };
        at += 1;
        let around = || median(ends[at.max(5) - 5..ends.len().min(at + 4)].iter().copied());
        point.tolerance.is_none_or(|most| around().is_some_and(|usual| (own - usual).abs() <= most))
    });
}

pub fn fit_to(known: &Correction, points: impl Iterator<Item = Point>) -> Fit {
    let corrected = |Point { evidence, other_time, .. }| {
        let plus = |value: Option<i64>| value.map(|value| value + known.at(other_time));
        let Evidence { time, least, most, ends } = evidence;
        Evidence { time, least: plus(least), most: plus(most), ends: plus(ends) }
    };
    let mut evidence: Vec<_> = points.map(corrected).collect();
    evidence.sort_by_key(|point| point.time);
    drift::fit(&evidence)
}
