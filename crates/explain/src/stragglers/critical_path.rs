//! The chain of work that decides how long the run takes. It is followed back from the end: along
//! a rank until that rank waited, and then along the rank that it waited for.

use serde::Serialize;

use crate::Study;
use crate::skeleton::{Matched, OpId};

const MAX_RANKS: usize = 10;
const MAX_STRETCHES: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct OnPath {
    pub rank: u32,
    pub work_ns: i64,
}

/// A part of the path on one rank.
#[derive(Clone, Debug, Serialize)]
pub struct Stretch {
    pub rank: u32,
    pub from_ns: i64,
    pub to_ns: i64,
    /// The operation in which another rank waits for its end.
    pub until: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CriticalPath {
    /// The ranks' own work and the transfers add up to the run's time.
    pub work_ns: i64,
    pub transfer_ns: i64,
    /// How often it changes rank.
    pub hops: u64,
    /// Those with the most of it.
    pub ranks: Vec<OnPath>,
    /// The longest, in order of time.
    pub stretches: Vec<Stretch>,
}

impl CriticalPath {
    /// `None` if nothing ties the ranks together.
    pub(super) fn of(study: &Study) -> Option<Self> {
        let Study { capture, matches, window } = study;
        let mut by_rank = vec![Vec::new(); capture.rank_count()];
        for (actor, own) in (0..).zip(&matches.skeleton.actors) {
            let blocking =
                (0..).zip(&own.ops).filter(|(_, op)| op.matched != Matched::No && !op.is_hidden);
            by_rank[own.rank].extend(blocking.map(|(index, _)| OpId { actor, index }));
        }
        if by_rank.iter().filter(|ops| !ops.is_empty()).count() < 2 {
            return None;
        }
        by_rank.iter_mut().for_each(|ops| ops.sort_by_key(|&id| matches.skeleton.op(id).span.end));
        let end =
            |rank: usize| capture.activity[rank].map(|own| matches.clocks.time(rank, own.end));
        let mut rank = (0..by_rank.len()).rev().max_by_key(|&rank| end(rank))?;
        let (start, mut time) = (window.span.start, window.span.end);
        let (mut work, mut stretches) = (vec![0; by_rank.len()], Vec::new());
        let (mut stretch_end, mut until, mut transfer_ns) = (time, None, 0);
        loop {
            let ops = &mut by_rank[rank];
            ops.truncate(ops.partition_point(|&id| matches.span(id).end <= time));
            let last = ops.pop().filter(|&id| matches.span(id).end > start);
            let resumed = last.map_or(start, |id| matches.span(id).end.min(time));
            work[rank] += time - resumed;
            let cause = last.and_then(|id| matches.skeleton.op(id).cause());
            let next = cause.map_or(rank, |cause| matches.skeleton.rank(cause));
            if next != rank || last.is_none() {
                let name = last.map(|id| matches.skeleton.op(id).name);
                stretches.push((resumed, stretch_end, rank, std::mem::replace(&mut until, name)));
            }
            let Some(id) = last else { break };
            time = matches.span(cause.unwrap_or(id)).start.clamp(start, resumed);
            transfer_ns += resumed - time;
            stretch_end = if next == rank { stretch_end } else { time };
            rank = next;
        }
        let hops = stretches.len() as u64 - 1;
        stretches.sort_by_key(|&(from, to, ..)| (from - to, from));
        stretches.truncate(MAX_STRETCHES);
        stretches.sort_by_key(|&(from, ..)| from);
        let stretch = |(from_ns, to_ns, rank, until): (_, _, _, Option<_>)| {
            let until = until.map(|name| capture.text(name).into());
            Stretch { rank: capture.number(rank), from_ns, to_ns, until }
        };
        let on_path =
            |(rank, &work_ns): (usize, &i64)| OnPath { rank: capture.number(rank), work_ns };
        let mut ranks: Vec<_> =
            work.iter().enumerate().map(on_path).filter(|own| own.work_ns > 0).collect();
        ranks.sort_by_key(|own| -own.work_ns);
        ranks.truncate(MAX_RANKS);
        let stretches = stretches.into_iter().map(stretch).collect();
        Some(Self { work_ns: work.iter().sum(), transfer_ns, hops, ranks, stretches })
    }
}
