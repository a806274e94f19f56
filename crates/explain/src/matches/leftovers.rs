//! Matches single kernels by the corrected clocks: those of short streams, of streams that carry
//! several communicators, and of sends and receives with changing partners.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pair::tolerance;
use super::{Group, Matches};
use crate::Span;
use crate::skeleton::{Identity, Matched, OpId, Role, Seat};

/// How many of the kernels that end next before and after one may be its partner.
const NEIGHBOURS: usize = 32;

type Kernel = (Span, OpId);

/// Whether kernels that were matched by their order can be one collective.
pub fn end_together(matches: &Matches, members: &[OpId]) -> bool {
    if matches!(matches.skeleton.actors[members[0].actor as usize].seat, Seat::Thread(_)) {
        return true;
    }
    let spans = || members.iter().map(|&id| matches.span(id));
    let (first, last) =
        spans().fold((i64::MAX, i64::MIN), |(a, b), s| (a.min(s.end), b.max(s.end)));
    // Its group is known, so it gets the benefit of the doubt: a slow member may end late.
    last - first <= 4 * tolerance(0) || spans().all(|span| span.start <= first)
}

/// `undone` are kernels of a group that did not fit it.
pub fn add(matches: &mut Matches, mut undone: Vec<OpId>) {
    let skeleton = &matches.skeleton;
    let mut group_of = FxHashMap::default();
    for (index, group) in matches.groups.iter().enumerate() {
        group_of.extend(
            group.collectives.iter().flatten().take(group.actors.len()).map(|&id| (id, index)),
        );
    }
    let mut home = FxHashMap::default();
    for sequence in skeleton.sequences.iter().filter(|s| s.identity == Identity::Stream) {
        match sequence.ops.iter().find_map(|id| group_of.get(id)) {
            Some(&group) => {
                let own = sequence.ops.iter().filter(|&&id| skeleton.op(id).matched == Matched::No);
                home.extend(own.map(|&id| (id, group)));
            }
            None => undone.extend(&sequence.ops),
        }
    }
    undone.sort_unstable();
    undone.dedup();
    let mut by_name = FxHashMap::<_, Vec<Kernel>>::default();
    for id in undone {
        let (op, seat) = (skeleton.op(id), skeleton.actors[id.actor as usize].seat);
        if op.matched == Matched::No && !op.is_unfinished && matches!(seat, Seat::Device(_)) {
            by_name.entry(op.name).or_default().push((matches.span(id), id));
        }
    }
    let mut neighbours = FxHashMap::<u32, Vec<u32>>::default();
    for group in matches.groups.iter().filter(|group| group.actors.len() == 2) {
        if group
            .collectives
            .first()
            .is_some_and(|members| skeleton.op(members[0]).role == Role::SendReceive)
        {
            group
                .actors
                .iter()
                .for_each(|&actor| neighbours.entry(actor).or_default().extend(&group.actors));
        }
    }
    let mut found = Vec::new();
    for mut kernels in by_name.into_values() {
        kernels.sort_unstable_by_key(|&(span, id)| (span.end, id));
        match skeleton.op(kernels[0].1).role {
            Role::SendReceive => pairs(&kernels, &neighbours, &mut found),
            _ => bunches(&kernels, &mut found),
        }
    }
    // Most of a known group without the rest is a collective whose records are missing.
    found.retain(|members: &Vec<OpId>| {
        let group = home
            .get(&members[0])
            .filter(|&group| members.iter().all(|id| home.get(id) == Some(group)));
        group.is_none_or(|&group| {
            let size = matches.groups[group].actors.len();
            members.len() == size || members.len() * 2 <= size
        })
    });
    found.iter_mut().for_each(|members| members.sort_unstable());
    found.sort_unstable();
    let mut groups = BTreeMap::<Vec<_>, Vec<_>>::new();
    for members in found {
        members.iter().for_each(|&id| matches.skeleton.op_mut(id).matched = Matched::Collective);
        groups.entry(members.iter().map(|id| id.actor).collect()).or_default().push(members.into());
    }
    let group =
        |(actors, collectives)| Group { actors, is_inferred: true, collectives, tail: Vec::new() };
    matches.groups.extend(groups.into_iter().map(group));
}

pub fn are_close(a: Span, b: Span) -> bool {
    let overlap = a.start.max(b.start) <= a.end.min(b.end);
    overlap && (a.end - b.end).abs() <= tolerance(a.ns().min(b.ns()))
}

/// Kernels of different actors that all overlap and end one soon after the other.
fn bunches(kernels: &[Kernel], found: &mut Vec<Vec<OpId>>) {
    let mut rest = kernels;
    while let Some(&(first, _)) = rest.first() {
        let (mut actors, mut previous) = (FxHashSet::default(), first);
        let joins = |&&(span, id): &&Kernel| {
            let is_near = are_close(std::mem::replace(&mut previous, span), span);
            is_near && span.start <= first.end && actors.insert(id.actor)
        };
        let members: Vec<_> = rest.iter().take_while(joins).map(|&(_, id)| id).collect();
        rest = &rest[members.len()..];
        found.extend((members.len() > 1).then_some(members));
    }
}

/// Each kernel takes the partner whose actor most often ends with its own, and waits for it or
/// is waited for; actors that merely keep step have kernels of equal length.
fn pairs(kernels: &[Kernel], neighbours: &FxHashMap<u32, Vec<u32>>, found: &mut Vec<Vec<OpId>>) {
    // A stage has two neighbours at most.
    let may_pair = |a: u32, b: u32| {
        let is_full = |actor: u32| neighbours.get(&actor).is_some_and(|own| own.len() >= 4);
        a != b
            && (neighbours.get(&a).is_some_and(|own| own.contains(&b))
                || !(is_full(a) || is_full(b)))
    };
    let candidates = |at: usize| {
        let around = at.saturating_sub(NEIGHBOURS)..kernels.len().min(at + NEIGHBOURS + 1);
        let (span, id) = kernels[at];
        around.filter(move |&other| {
            may_pair(id.actor, kernels[other].1.actor) && are_close(span, kernels[other].0)
        })
    };
    let key = |a: usize, b: usize| (kernels[a].1.actor, kernels[b].1.actor);
    // How often, the differences of their ends, and those of their lengths.
    let mut sums = FxHashMap::<_, (i64, i64, i64)>::default();
    for (at, other) in
        (0..kernels.len()).flat_map(|at| candidates(at).map(move |other| (at, other)))
    {
        let (a, b, sum) =
            (kernels[at].0, kernels[other].0, sums.entry(key(at, other)).or_default());
        *sum = (sum.0 + 1, sum.1 + (a.end - b.end).abs(), sum.2 + (a.ns() - b.ns()).abs());
    }
    let weight = |at, other| {
        let (count, ends, lengths) = sums[&key(at, other)];
        (lengths + count) as f64 / (ends / count + 1000) as f64
    };
    let mut is_free = vec![true; kernels.len()];
    for must_agree in [true, true, false] {
        for at in 0..kernels.len() {
            let best = |at: usize| {
                let free = candidates(at).filter(|&other| is_free[other]);
                free.max_by(|&a, &b| weight(at, a).total_cmp(&weight(at, b)))
            };
            let partner = is_free[at].then(|| best(at)).flatten();
            if let Some(other) = partner.filter(|&other| !must_agree || best(other) == Some(at)) {
                (is_free[at], is_free[other]) = (false, false);
                found.push(vec![kernels[at].1, kernels[other].1]);
            }
        }
    }
}
