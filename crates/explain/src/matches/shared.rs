//! Finds the collectives of a wider communicator on streams that were matched by a narrower one.
//!
//! Where a stream carries both, the narrow group seems to own the wide collectives too, and its
//! wait for the other groups passes for transfer. But then the n-th collectives of those groups end
//! together although they start far apart.

use std::collections::BTreeMap;

use super::{Group, Matches};
use crate::Span;
use crate::skeleton::{OpId, Role, Seat};

/// The widest gap between the ends of one collective on several hosts.
const GAP_NS: i64 = 60_000;
/// A chance does not come this often.
const LEAST_REPEATS: usize = 3;

pub fn widen(matches: &mut Matches) {
    let mut alike = BTreeMap::<_, Vec<usize>>::new();
    for (index, group) in matches.groups.iter().enumerate().filter(|(_, group)| group.is_inferred) {
        let Some(first) = group.collectives.first().map(|members| members[0]) else { continue };
        let (op, seat) =
            (matches.skeleton.op(first), matches.skeleton.actors[first.actor as usize].seat);
        if op.role == Role::AllToAll && matches!(seat, Seat::Device(_)) {
            alike.entry((group.collectives.len(), group.actors.len())).or_default().push(index);
        }
    }
    for ((count, _), groups) in alike.into_iter().filter(|(_, groups)| groups.len() > 1) {
        let mut wide = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for number in 0..count {
            let inner = |&group: &usize| {
                let ((start, _), (end, _)) =
                    matches.last_in_first_out(&matches.groups[group].collectives[number]);
                (Span::new(start, end), group)
            };
            let mut spans: Vec<_> = groups.iter().map(inner).collect();
            spans.sort_unstable_by_key(|&(span, group)| (span.end, group));
            for together in
                spans.chunk_by(|a, b| b.0.end - a.0.end <= GAP_NS).filter(|own| waited(own))
            {
                let mut groups: Vec<_> = together.iter().map(|&(_, group)| group).collect();
                groups.sort_unstable();
                wide.entry(groups).or_default().push(number);
            }
        }
        for (groups, numbers) in
            wide.into_iter().filter(|(_, numbers)| numbers.len() >= LEAST_REPEATS)
        {
            join(matches, &groups, &numbers);
        }
    }
    matches
        .groups
        .iter_mut()
        .for_each(|group| group.collectives.retain(|members| !members.is_empty()));
}

/// `spans` are in order of end, each from its group's last start to its first end.
fn waited(spans: &[(Span, usize)]) -> bool {
    let (first_end, last_end) = (spans[0].0.end, spans[spans.len() - 1].0.end);
    let starts = || spans.iter().map(|(span, _)| span.start);
    let (first, last) = (starts().min().unwrap_or(0), starts().max().unwrap_or(0));
    last <= first_end && last - first > 4 * (last_end - first_end) + GAP_NS
}

/// Leaves the collectives that it takes empty, so that the others keep their numbers.
fn join(matches: &mut Matches, groups: &[usize], numbers: &[usize]) {
    let mut actors: Vec<_> =
        groups.iter().flat_map(|&group| &matches.groups[group].actors).copied().collect();
    actors.sort_unstable();
    if actors.windows(2).any(|pair| pair[0] == pair[1]) {
        return;
    }
    let take = |&number: &usize| {
        let own = |&group: &usize| std::mem::take(&mut matches.groups[group].collectives[number]);
        let mut members: Box<[OpId]> = groups.iter().flat_map(own).collect();
        members.sort_unstable();
        members
    };
    let collectives = numbers.iter().map(take).collect();
    matches.groups.push(Group { actors, is_inferred: true, collectives, tail: Vec::new() });
}
