//! Adds a stream that fitted no group by its order, as when one of its records is lost, to the
//! group whose collectives it ends with.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Matches;
use super::leftovers::are_close;
use super::pair::LEAST_COMMON;
use crate::skeleton::{Matched, OpId};

/// How many of the collectives that end next before and after a kernel are looked at.
const NEIGHBOURS: usize = 16;

/// `sequences` are indexes into the skeleton's.
pub fn adopt(matches: &mut Matches, sequences: &[usize]) {
    let is_stray = |&&index: &&usize| {
        let ops = &matches.skeleton.sequences[index].ops;
        ops.len() >= LEAST_COMMON
            && ops.iter().all(|&id| matches.skeleton.op(id).matched == Matched::No)
    };
    let strays: Vec<_> = sequences.iter().filter(is_stray).copied().collect();
    if strays.is_empty() {
        return;
    }
    let mut ends = Vec::new();
    for (group, own) in matches.groups.iter().enumerate().filter(|(_, group)| group.is_inferred) {
        let firsts = own.collectives.iter().map(|members| members[0]).enumerate();
        ends.extend(firsts.map(|(number, id)| (matches.span(id).end, id, group, number)));
    }
    ends.sort_unstable();
    // By group and collective.
    let mut joining = BTreeMap::<usize, Vec<FxHashMap<usize, OpId>>>::new();
    for sequence in strays {
        let (skeleton, mut fits) =
            (&matches.skeleton, BTreeMap::<_, (i64, FxHashMap<_, _>)>::new());
        let ops = &skeleton.sequences[sequence].ops;
        for &id in ops {
            let span = matches.span(id);
            let after = ends.partition_point(|&(end, ..)| end < span.end);
            for &(end, other, group, number) in
                &ends[after.saturating_sub(NEIGHBOURS)..ends.len().min(after + NEIGHBOURS)]
            {
                if skeleton.op(other).name == skeleton.op(id).name
                    && are_close(span, matches.span(other))
                {
                    let (distance, found) = fits.entry(group).or_default();
                    *distance += (end - span.end).abs();
                    found.insert(number, id);
                }
            }
        }
        fits.retain(|&group, (_, found)| {
            let group = &matches.groups[group];
            found.len() * 10 >= ops.len().max(group.collectives.len()) * 8
                && !group.actors.contains(&ops[0].actor)
        });
        let best =
            fits.into_iter().min_by_key(|(_, (distance, found))| distance / found.len() as i64);
        best.into_iter()
            .for_each(|(group, (_, found))| joining.entry(group).or_default().push(found));
    }
    for (group, newcomers) in joining {
        let (group, skeleton) = (&mut matches.groups[group], &mut matches.skeleton);
        group
            .actors
            .extend(newcomers.iter().filter_map(|found| Some(found.values().next()?.actor)));
        group.actors.sort_unstable();
        for (number, members) in std::mem::take(&mut group.collectives).into_iter().enumerate() {
            let more = newcomers.iter().filter_map(|found| found.get(&number));
            let mut all: Box<[_]> = members.iter().chain(more).copied().collect();
            all.sort_unstable();
            let is_whole = all.len() == group.actors.len();
            all.iter().for_each(|&id| {
                skeleton.op_mut(id).matched =
                    if is_whole { Matched::Collective } else { Matched::No }
            });
            group.collectives.extend(is_whole.then_some(all));
        }
    }
}
