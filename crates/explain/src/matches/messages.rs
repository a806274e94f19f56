//! Pairs sends with receives, and finds the calls at both ends.

use rustc_hash::FxHashMap;
use wakeline_matching::messages::{ANY, Mailbox};
use wakeline_model::{Loss, TrackId};

use super::{Message, Totals};
use crate::skeleton::{Op, OpId, Role, Seat, Skeleton};

/// The messages, and how many sends and receives have no recorded peer.
pub fn pair(skeleton: &mut Skeleton, totals: &mut Totals) -> (Vec<Message>, u64) {
    let (mut halves, links) =
        (std::mem::take(&mut skeleton.halves), std::mem::take(&mut skeleton.links));
    let thread = |(index, actor): (u32, &crate::skeleton::Actor)| match actor.seat {
        Seat::Thread(track) => Some((track, index)),
        Seat::Device(_) => None,
    };
    let actors: FxHashMap<_, _> = (0..).zip(&skeleton.actors).filter_map(thread).collect();
    let call = |track: TrackId, time, is_end| {
        let actor = *actors.get(&track)?;
        Some(OpId { actor, index: call_at(&skeleton.actors[actor as usize].ops, time, is_end)? })
    };
    let (mut messages, mut unmatched) = (Vec::with_capacity(links.len() + halves.len() / 2), 0);
    let mut add = |(sender, sent), (receiver, posted, completed), bytes| {
        let message = || {
            let (send, posted) = (call(sender, sent, false)?, call(receiver, posted, false)?);
            let completed = call(receiver, completed, true).filter(|&last| last >= posted);
            Some(Message { send, posted, completed: completed.unwrap_or(posted), bytes })
        };
        message().map_or_else(|| unmatched += 1, |message| messages.push(message));
    };
    for (event, link) in links {
        add((event.track, event.start), (link.receiver, link.requested, event.end), link.bytes);
    }
    halves.sort_unstable_by_key(|half| (half.destination, half.posted, half.sequence));
    for addressed in halves.chunk_by(|a, b| a.destination == b.destination) {
        let mut mailbox = Mailbox::default();
        for (send, receive) in addressed.iter().filter_map(|&half| mailbox.add(half)) {
            totals.inferred += u64::from(receive.source == ANY || receive.tag == ANY);
            let received = (receive.track, receive.posted, receive.completed);
            add((send.track, send.posted), received, send.bytes);
        }
        let (sends, receives) = mailbox.unmatched();
        totals.unmatched += sends + receives;
    }
    let lost = |loss| skeleton.tally.get(loss);
    let without_peer = lost(Loss::NoEnvelope);
    totals.matched = messages.len() as u64;
    totals.unmatched +=
        unmatched + without_peer + lost(Loss::UnmatchedSends) + lost(Loss::UnmatchedReceives);
    (messages, without_peer)
}

/// The call that holds `time`. Where two touch, a message leaves in the later one and arrives in
/// the earlier.
fn call_at(ops: &[Op], time: i64, is_end: bool) -> Option<u32> {
    let after = ops.partition_point(|op| op.span.start <= time);
    let holding = (0..after).rev().take_while(|&index| ops[index].span.end >= time);
    let fits = |role| role == Role::Message || (is_end && role == Role::Wait);
    let merit =
        |&index: &usize| (fits(ops[index].role), is_end && ops[index].span.end == time, index);
    holding.max_by_key(merit).map(|index| index as u32)
}
