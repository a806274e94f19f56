//! Pairs the sends and receives between the stages of a pipeline.
//!
//! One stream may serve both neighbours, and all pipelines of a job keep step with each other, so
//! the ends of one kernel fit many. But stages lie a fixed number of ranks apart: the stride at
//! which the ends fit best says who the neighbours are.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_model::Result;

use super::groups::spans;
use super::pair::{LEAST_COMMON, tolerance};
use super::{Group, Matches};
use crate::skeleton::OpId;
use crate::{Capture, Span};

/// How many pairs of ranks each stride is tried on.
const TRIED: usize = 16;
/// How many kernels around the one that the clocks suggest may be a kernel's partner.
const REACH: usize = 96;
/// Ends this far apart count half.
const HALF_NS: f64 = 15_000.0;
/// Of the shorter stream, the share that a neighbour must fit.
const LEAST_FIT: f64 = 0.12;

/// In order of end.
struct Stream {
    sequence: usize,
    ops: Vec<OpId>,
    spans: Vec<Span>,
    rank: usize,
}

/// Two streams, and the kernels that end together.
#[derive(Default)]
struct Walk {
    streams: (usize, usize),
    hits: Vec<(usize, usize)>,
    /// Counts the hits, less so the further apart they end, and not those of equal length:
    /// partners wait for each other, while ranks that only keep step do not.
    fit: f64,
    /// The sum of the distances of the ends.
    scatter: i64,
}

/// How many end before `due`. A walk moves by a kernel or two, so it looks `near` first.
#[inline]
fn ended_before(spans: &[Span], due: i64, near: usize) -> usize {
    let (from, to) = (near.saturating_sub(3), spans.len().min(near + 3));
    let count = spans[from..to].iter().filter(|span| span.end < due).count();
    if count > 0 && count < to - from {
        from + count
    } else {
        spans.partition_point(|span| span.end < due)
    }
}

/// Follows both from one kernel on, and their clocks' offset with them if it may change.
fn walk(a: &[Span], b: &[Span], from: usize, offset: Option<i64>) -> Walk {
    let mut all = Walk::default();
    let sides: [&mut dyn Iterator<Item = usize>; 2] = [&mut (from..a.len()), &mut (0..from).rev()];
    for side in sides {
        let (mut distance, mut misses, mut taken) = (offset.unwrap_or(0), 0, usize::MAX);
        let mut after = 0;
        for own in side {
            let due = a[own].end + distance;
            after = ended_before(b, due, after);
            let around =
                (after.saturating_sub(1)..b.len().min(after + 1)).filter(|&other| other != taken);
            let nearest = around.min_by_key(|&other| (b[other].end - due).abs());
            let fits = |&other: &usize| {
                (b[other].end - due).abs()
                    <= tolerance(a[own].ns().min(b[other].ns()).min(2_000_000))
            };
            let Some(other) = nearest.filter(fits) else {
                misses += 1;
                if offset.is_some() && misses > 12 + all.hits.len() * 4 {
                    break;
                }
                continue;
            };
            let apart = b[other].end - due;
            let waits = (a[own].ns() - b[other].ns()).abs() > 4 * apart.abs() + 20_000;
            all.fit += if waits { 1.0 / (1.0 + (apart as f64 / HALF_NS).powi(2)) } else { 0.0 };
            all.scatter += apart.abs();
            all.hits.push((own, other));
            taken = other;
            distance += if offset.is_some() { apart / 4 } else { 0 };
        }
    }
    all
}

impl Walk {
    fn best(matches: &Matches, streams: &[Stream], pair: (usize, usize)) -> Self {
        let (a, b) = (&streams[pair.0], &streams[pair.1]);
        let middle = a.spans.len() / 2;
        let mut best = walk(&a.spans, &b.spans, middle, None);
        if matches.clocks.tied_to(a.rank) != matches.clocks.tied_to(b.rank) {
            let mut starts = Vec::new();
            for from in middle - 1..a.spans.len().min(middle + 3) {
                let after = b.spans.partition_point(|span| span.end < a.spans[from].end);
                let around =
                    &b.spans[after.saturating_sub(REACH)..b.spans.len().min(after + REACH)];
                starts.extend(around.iter().map(|span| (span.end - a.spans[from].end, from)));
            }
            starts.sort_by_key(|&(offset, _)| offset.abs());
            for (offset, from) in starts {
                let other = walk(&a.spans, &b.spans, from, Some(offset));
                if other.fit > best.fit * 1.02 {
                    best = other;
                }
            }
        }
        let is_enough = best.hits.len() >= LEAST_COMMON
            && best.fit >= a.spans.len().min(b.spans.len()) as f64 * LEAST_FIT;
        if is_enough { Self { streams: pair, ..best } } else { Self::default() }
    }

    fn mean_scatter(&self) -> i64 {
        self.scatter / self.hits.len().max(1) as i64
    }
}

/// Takes the sequences that it pairs out of `sequences`, and gives their kernels that stay single.
pub fn add(
    matches: &mut Matches,
    capture: &Capture,
    sequences: &mut Vec<usize>,
) -> Result<Vec<OpId>> {
    let stream = |&sequence: &usize| {
        let mut ops = matches.skeleton.sequences[sequence].ops.clone();
        ops.retain(|&id| !matches.skeleton.op(id).is_unfinished);
        ops.sort_by_key(|&id| matches.span(id).end);
        let rank = matches.skeleton.rank(*ops.get(LEAST_COMMON - 1)?);
        Some(Stream { sequence, spans: spans(matches, &ops), ops, rank })
    };
    let streams: Vec<_> = sequences.iter().filter_map(stream).collect();
    let mut by_number = BTreeMap::<u32, Vec<usize>>::new();
    for (index, stream) in streams.iter().enumerate() {
        by_number.entry(capture.number(stream.rank)).or_default().push(index);
    }
    let size = capture.number(capture.rank_count() - 1).saturating_add(1);
    let walks = |stride: u32, most: usize| {
        let ranks: Vec<_> = by_number
            .iter()
            .filter_map(|(number, own)| Some((own, by_number.get(&number.checked_add(stride)?)?)))
            .collect();
        // An odd step visits every place within a host.
        let tried = ranks.iter().step_by((ranks.len() / most.min(ranks.len()).max(1)) | 1);
        let pairs = tried.flat_map(|(own, others)| {
            own.iter().flat_map(|&a| others.iter().map(move |&b| (a, b)))
        });
        let found =
            capture.context.map(pairs.collect(), |pair| Ok(Walk::best(matches, &streams, pair)))?;
        Ok((found, ranks.len()))
    };
    let mut best = (0.0, 0);
    for stride in (1..=size.min(1 << 20) / 2)
        .filter(|stride| size.is_multiple_of(*stride) && streams.len() > 1)
    {
        let (found, ranks): (Vec<Walk>, _) = walks(stride, TRIED)?;
        let tried = ranks.div_ceil((ranks / TRIED.min(ranks).max(1)) | 1).max(1);
        let fit = found.iter().map(|walk| walk.fit).sum::<f64>() * ranks as f64 / tried as f64;
        // With two stages next to each other, half of the pairs at stride 1 are no neighbours.
        let tight =
            found.iter().filter(|walk| walk.fit > 0.0).map(Walk::mean_scatter).min().unwrap_or(0);
        let merit = fit / (1.0 + tight as f64 / HALF_NS);
        best = if merit > best.0 { (merit, stride) } else { best };
    }
    let mut found = if best.1 > 0 { walks(best.1, usize::MAX)?.0 } else { Vec::new() };
    found.retain(|walk| walk.fit > 0.0);
    found.sort_by_key(|walk| (walk.mean_scatter(), walk.streams));

    // By kernel: the scatter of the walk that took it.
    let (mut taken, mut groups) = (FxHashMap::<OpId, i64>::default(), BTreeMap::<_, Vec<_>>::new());
    let (mut rivals, mut paired) = (0, 0);
    for walk in &found {
        let (a, b) = (&streams[walk.streams.0], &streams[walk.streams.1]);
        let pairs = || walk.hits.iter().map(|&(own, other)| [a.ops[own], b.ops[other]]);
        let is_rival =
            |id: &OpId| taken.get(id).is_some_and(|&known| walk.mean_scatter() <= known * 2 + 500);
        let is_whole = walk.hits.len() * 10 >= a.ops.len().max(b.ops.len()) * 9;
        rivals += pairs().filter(|pair| is_whole && pair.iter().any(is_rival)).count();
        let mut free: Vec<_> =
            pairs().filter(|pair| !pair.iter().any(|id| taken.contains_key(id))).collect();
        if free.len() * 2 > walk.hits.len() {
            free.retain(|pair| {
                pair.iter().all(|&id| taken.insert(id, walk.mean_scatter()).is_none())
            });
            paired += free.len();
            groups.entry([a.ops[0].actor, b.ops[0].actor]).or_default().extend(free);
        }
    }
    // Where a kernel fits both neighbours alike, it is an all-to-all.
    if rivals * 4 > paired {
        return Ok(Vec::new());
    }
    let used = streams.iter().filter(|stream| stream.ops.iter().any(|id| taken.contains_key(id)));
    let mut single = Vec::new();
    for stream in used {
        sequences.retain(|&sequence| sequence != stream.sequence);
        single.extend(stream.ops.iter().filter(|id| !taken.contains_key(id)));
    }
    for (actors, mut pairs) in groups {
        pairs.sort_unstable();
        let collectives = pairs.into_iter().map(Box::from).collect();
        matches.groups.push(Group {
            actors: actors.into(),
            is_inferred: true,
            collectives,
            tail: Vec::new(),
        });
    }
    Ok(single)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn where_it_looks_first_changes_no_count(
            mut ends in proptest::collection::vec(0..20i64, 0..16),
            due in -1..22i64,
        ) {
            ends.sort_unstable();
            let spans: Vec<_> = ends.iter().map(|&end| Span { start: 0, end }).collect();
            let plain = ends.iter().filter(|&&end| end < due).count();
            for near in 0..=spans.len() {
                prop_assert_eq!(ended_before(&spans, due, near), plain);
            }
        }
    }
}
