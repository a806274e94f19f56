//! Collectives whose communicator was recorded: the n-th of one member is the n-th of all.

use std::collections::BTreeMap;

use super::pair::{self, Pairing};
use super::{Group, Matches};
use crate::skeleton::{Identity, OpId, Role, Seat, Sequence};
use crate::{Capture, Span};

/// How many operations a capture may start before or after where the clocks say.
const REACH: isize = 64;

/// A sequence, and the index in it of the group's collective 0.
pub type Member<'a> = (&'a [OpId], isize);

pub fn add_recorded(matches: &mut Matches, capture: &Capture) {
    let mut by_identity = BTreeMap::<_, Vec<&Sequence>>::new();
    for sequence in &matches.skeleton.sequences {
        if sequence.identity != Identity::Stream {
            by_identity.entry(sequence.identity).or_default().push(sequence);
        }
    }
    let (mut groups, mut ambiguous, absent) = (Vec::new(), 0, silent_members(matches, capture));
    for (identity, sequences) in by_identity {
        // Each rank has a communicator of itself alone, and they all have one id.
        let size = if identity == Identity::Mpi(1) { 1 } else { sequences.len() };
        for sequences in sequences.chunks(size) {
            let (mut members, is_ambiguous) = line_up(matches, sequences);
            let silent = absent.get(&identity).map_or(&[][..], |actors| actors);
            members.extend(silent.iter().map(|_| (&[][..], 0)));
            let mut group = assemble(matches, &members, identity == Identity::MpiUnknown);
            group.actors.extend(silent);
            group.actors.sort_unstable();
            groups.push(group);
            ambiguous += u64::from(is_ambiguous);
        }
    }
    matches.groups.append(&mut groups);
    matches.ambiguous += ambiguous;
}

/// The actors that belong to an MPI communicator and call no collective on it.
fn silent_members(matches: &Matches, capture: &Capture) -> BTreeMap<Identity, Vec<u32>> {
    let (skeleton, job) = (&matches.skeleton, &capture.run.job);
    let views = || job.sources.iter().flat_map(|about| &about.communicators);
    let ids = wakeline_matching::messages::Communicators::new(views());
    let own = |sequence: &Sequence| (sequence.identity, skeleton.rank(sequence.ops[0]));
    let mut seen: std::collections::BTreeSet<_> = skeleton.sequences.iter().map(own).collect();
    let mut silent = BTreeMap::<_, Vec<_>>::new();
    for view in views().filter(|view| view.size != Some(1)) {
        let rank = job.ranks.binary_search_by_key(&view.rank, |rank| rank.number).ok();
        let Some((rank, id)) = rank.zip(ids.id(view.rank, view.handle, view.created)) else {
            continue;
        };
        let is_thread = |&actor: &usize| matches!(skeleton.actors[actor].seat, Seat::Thread(_));
        if let Some(actor) = skeleton.actors_of(rank).find(is_thread)
            && seen.insert((Identity::Mpi(id), rank))
        {
            silent.entry(Identity::Mpi(id)).or_default().push(actor as u32);
        }
    }
    silent
}

pub fn spans(matches: &Matches, ops: &[OpId]) -> Vec<Span> {
    ops.iter().map(|&id| matches.span(id)).collect()
}

/// Captures can start at different points of the job.
fn line_up<'a>(matches: &Matches, sequences: &[&'a Sequence]) -> (Vec<Member<'a>>, bool) {
    let skeleton = &matches.skeleton;
    let longest = sequences.iter().rev().max_by_key(|sequence| sequence.ops.len());
    let leader = &longest.expect("a group has members").ops;
    let is_mpi = !matches!(sequences[0].identity, Identity::Nccl(_));
    let is_whole = |ops: &[OpId]| is_mpi && skeleton.from_start[skeleton.rank(ops[0])];
    let (first, mut is_ambiguous) = (spans(matches, leader), false);
    let mut shift_of = |ops: &[OpId]| {
        if std::ptr::eq(ops, &leader[..]) || (is_whole(ops) && is_whole(leader)) {
            return 0;
        }
        let second = spans(matches, ops);
        let pairing = |shift| Pairing { first: &first, second: &second, shift };
        let names_fit = |pairing: &Pairing| {
            let name = |id| skeleton.op(id).name;
            let differ =
                |&at: &usize| name(leader[at]) != name(ops[at.wrapping_add_signed(pairing.shift)]);
            !pairing.common().is_empty()
                && pairing.samples().filter(differ).count() * 4 <= pairing.samples().count()
        };
        let candidates =
            || pair::shifts(&first, &second, REACH).into_iter().map(pairing).filter(names_fit);
        let whole = pairing(0);
        let ranks = [leader[0], ops[0]].map(|id| skeleton.rank(id));
        let as_it_is = || candidates().find(Pairing::overlaps).map(|found| found.shift);
        if first.len() == second.len() && names_fit(&whole) && whole.overlaps() {
            0
        } else if let Some(shift) = matches.clocks.share_one(ranks).then(as_it_is).flatten() {
            shift
        } else if let Some((found, is_open)) = pair::best(candidates()) {
            is_ambiguous |= is_open;
            found.shift
        } else {
            as_it_is().unwrap_or(0)
        }
    };
    let members = sequences.iter().map(|sequence| (&sequence.ops[..], shift_of(&sequence.ops)));
    (members.collect(), is_ambiguous)
}

/// The collectives that every member has finished under one name.
pub fn assemble(matches: &Matches, members: &[Member], is_inferred: bool) -> Group {
    let skeleton = &matches.skeleton;
    let at = |number: isize| {
        members
            .iter()
            .filter_map(move |&(ops, shift)| ops.get(usize::try_from(number + shift).ok()?))
    };
    let finished = |ops: &[OpId]| {
        ops.iter().rposition(|&id| !skeleton.op(id).is_unfinished).map_or(0, |last| last + 1)
    };
    let from = members.iter().map(|&(_, shift)| -shift).max().unwrap_or(0);
    let to = members.iter().map(|&(ops, shift)| finished(ops) as isize - shift).min().unwrap_or(0);
    let is_one = |ids: &[OpId]| {
        let (first, mut ops) = (skeleton.op(ids[0]), ids.iter().map(|&id| skeleton.op(id)));
        let is_kernel = matches!(skeleton.actors[ids[0].actor as usize].seat, Seat::Device(_));
        ops.all(|op| {
            op.name == first.name
                || (is_kernel && op.role == first.role && op.role != Role::Collective)
        })
    };
    let whole = (from..to).map(|number| at(number).copied().collect::<Box<[_]>>());
    let mut actors: Vec<_> =
        members.iter().filter_map(|(ops, _)| Some(ops.first()?.actor)).collect();
    actors.sort_unstable();
    Group {
        actors,
        is_inferred,
        collectives: whole.filter(|ids| is_one(ids)).collect(),
        tail: at(to.max(from)).copied().collect(),
    }
}
