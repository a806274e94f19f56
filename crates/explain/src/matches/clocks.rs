//! Corrects each host's clock against the others, along the tightest bounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::Serialize;
use wakeline_matching::drift::{self, Correction, Evidence, Fit, Method};
use wakeline_model::Alignment;

use super::Matches;
use super::pair::tolerance;
use crate::robust::median;
use crate::skeleton::{OpId, Role, Seat};
use crate::{Capture, Span};

#[derive(Clone, Debug, Serialize)]
pub struct HostClock {
    pub host: String,
    pub method: &'static str,
    /// What is added to its wall clock, at the middle of the run.
    pub offset_ns: Option<i64>,
    pub drift_ppm: Option<f64>,
    pub pieces: usize,
    pub error_ns: Option<i64>,
    pub bound_ns: Option<i64>,
}

#[derive(Clone)]
struct Clock {
    /// The first rank on it.
    rank: usize,
    /// The clock that it was fitted to in the end, and that stays as it is.
    root: usize,
    fit: Fit,
}

pub struct Clocks {
    /// By rank index.
    of_rank: Vec<usize>,
    all: Vec<Clock>,
}

/// Evidence about the second of two clocks, with the time that the first one showed.
#[derive(Clone, Copy)]
struct Point {
    evidence: Evidence,
    other_time: i64,
    /// How far its ends may lie from its neighbours', if it may be a wrong match.
    tolerance: Option<i64>,
}

impl Point {
    fn reversed(self) -> Self {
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

impl Clocks {
    /// Ranks of one host share a clock, if their reports could be put on it.
    pub fn unchanged(capture: &Capture) -> Self {
        let (job, mut indexes, mut all) = (&capture.run.job, BTreeMap::new(), Vec::new());
        let clock = |(rank, about): (usize, &wakeline_model::Rank)| {
            let is_placed = job.sources[about.source].start_utc_ns.is_some()
                && job.clocks[about.source].method != Alignment::None;
            *indexes.entry((about.host, (!is_placed).then_some(about.source))).or_insert_with(
                || {
                    let (correction, method) = (Correction::default(), Method::Kept);
                    let fit = Fit { correction, method, error_ns: Some(0), bound_ns: Some(0) };
                    all.push(Clock { rank, root: all.len(), fit });
                    all.len() - 1
                },
            )
        };
        Self { of_rank: job.ranks.iter().enumerate().map(clock).collect(), all }
    }

    pub fn fit(capture: &Capture, matches: &Matches) -> Self {
        let mut clocks = Self::unchanged(capture);
        if clocks.all.len() == 1 || capture.options.alignment == Some(Alignment::None) {
            return clocks;
        }
        let edges = clocks.evidence(matches);
        let mut neighbours = vec![Vec::new(); clocks.all.len()];
        for (&(a, b), points) in &edges {
            let fit = fit_to(&Correction::default(), points.iter().copied());
            let looseness = [fit.error_ns, fit.bound_ns].map(|ns| ns.unwrap_or(i64::MAX));
            neighbours[a].push((looseness, b));
            neighbours[b].push((looseness, a));
        }
        let mut is_done = vec![false; clocks.all.len()];
        for root in 0..clocks.all.len() {
            let mut next = BinaryHeap::from([Reverse(([0, 0], root, root))]);
            while let Some(Reverse((_, own, parent))) = next.pop() {
                if std::mem::replace(&mut is_done[own], true) {
                    continue;
                }
                if own != root {
                    let points = edges[&(own.min(parent), own.max(parent))].iter();
                    let points =
                        points.map(|&point| if parent < own { point } else { point.reversed() });
                    let known = &clocks.all[parent].fit;
                    let mut fit = fit_to(&known.correction, points);
                    fit.error_ns = fit.error_ns.zip(known.error_ns).map(|(a, b)| a + b);
                    fit.bound_ns = fit.bound_ns.zip(known.bound_ns).map(|(a, b)| a + b);
                    (clocks.all[own].fit, clocks.all[own].root) = (fit, root);
                }
                let error = clocks.all[own].fit.error_ns.unwrap_or(i64::MAX);
                let onward = |&([more, bound], other): &([i64; 2], usize)| {
                    Reverse(([error.saturating_add(more), bound], other, own))
                };
                next.extend(neighbours[own].iter().map(onward));
            }
        }
        clocks
    }

    /// By pair of clocks, the lower first.
    fn evidence(&self, matches: &Matches) -> BTreeMap<(usize, usize), Vec<Point>> {
        let skeleton = &matches.skeleton;
        let clock = |id: OpId| self.of_rank[skeleton.rank(id)];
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
        let mut inner = Vec::<(usize, Span)>::new();
        for (group, members) in
            matches.groups.iter().flat_map(|g| g.collectives.iter().map(move |m| (g, m)))
        {
            let role = skeleton.op(members[0]).role;
            let is_kernel =
                matches!(skeleton.actors[members[0].actor as usize].seat, Seat::Device(_));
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
            for &(other, own) in inner[1..].iter().filter(|(_, own)| own.ns().min(base.ns()) >= 0) {
                let (least, most) = (Some(base.start - own.end), Some(base.end - own.start));
                let evidence =
                    Evidence { time: own.end, least, most, ends: Some(base.end - own.end) };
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

    #[inline]
    pub fn time(&self, rank: usize, time: i64) -> i64 {
        time + self.all[self.of_rank[rank]].fit.correction.at(time)
    }

    #[inline]
    pub fn span(&self, rank: usize, span: Span) -> Span {
        Span::new(self.time(rank, span.start), self.time(rank, span.end))
    }

    /// What a rank's own clock shows at a corrected time.
    pub fn own_time(&self, rank: usize, time: i64) -> i64 {
        let correction = &self.all[self.of_rank[rank]].fit.correction;
        time - correction.at(time - correction.at(time))
    }

    pub fn share_one(&self, [a, b]: [usize; 2]) -> bool {
        self.of_rank[a] == self.of_rank[b]
    }

    /// The same for all ranks whose clocks were fitted to each other.
    pub fn tied_to(&self, rank: usize) -> usize {
        self.all[self.of_rank[rank]].root
    }

    pub fn are_all_tied(&self) -> bool {
        self.all.iter().all(|clock| clock.root == 0)
    }

    /// As far as it is known.
    pub fn error_between(&self, ranks: [usize; 2]) -> i64 {
        let error = |rank: usize| self.all[self.of_rank[rank]].fit.error_ns.unwrap_or(0);
        if self.share_one(ranks) { 0 } else { error(ranks[0]) + error(ranks[1]) }
    }

    /// Against the clock of the first rank.
    pub fn describe(&self, capture: &Capture) -> Vec<HostClock> {
        let middle = capture.extent.start + capture.extent.ns() / 2;
        // Reports may have been moved before, by the end of `MPI_Init`.
        let moved = |rank: usize| {
            let (job, source) = (&capture.run.job, capture.run.job.ranks[rank].source);
            job.clocks[source].offset_ns.checked_sub(job.sources[source].start_utc_ns?)
        };
        let earlier = |rank| moved(rank)?.checked_sub(moved(0)?);
        let describe = |(index, Clock { rank, root, fit }): (usize, &Clock)| {
            let known = (*root == 0).then_some(fit);
            HostClock {
                host: capture.run.job.host_label(capture.host(*rank)),
                method: match known.map(|fit| fit.method) {
                    _ if index == 0 => "reference",
                    None => "unknown",
                    Some(Method::Kept) if earlier(*rank).unwrap_or(0) != 0 => "mpi_init",
                    Some(Method::Kept) => "kept",
                    Some(Method::Ends) => "collective_ends",
                    Some(Method::Bounds) => "bounds",
                },
                offset_ns: known.map(|fit| fit.correction.at(middle) + earlier(*rank).unwrap_or(0)),
                drift_ppm: known.map(|fit| fit.correction.drift_ppm(middle)),
                pieces: fit.correction.pieces(),
                error_ns: known.and_then(|fit| fit.error_ns),
                bound_ns: known.and_then(|fit| fit.bound_ns),
            }
        };
        self.all.iter().enumerate().map(describe).collect()
    }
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

fn fit_to(known: &Correction, points: impl Iterator<Item = Point>) -> Fit {
    let corrected = |Point { evidence, other_time, .. }| {
        let plus = |value: Option<i64>| value.map(|value| value + known.at(other_time));
        let Evidence { time, least, most, ends } = evidence;
        Evidence { time, least: plus(least), most: plus(most), ends: plus(ends) }
    };
    let mut evidence: Vec<_> = points.map(corrected).collect();
    evidence.sort_by_key(|point| point.time);
    drift::fit(&evidence)
}
