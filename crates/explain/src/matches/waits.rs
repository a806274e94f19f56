//! Splits the time of each matched operation into waiting for others and moving data.

use super::{Matches, RENDEZVOUS_BYTES};
use crate::skeleton::{Matched, OpId};

pub fn split(matches: &mut Matches) {
    let (groups, messages) =
        (std::mem::take(&mut matches.groups), std::mem::take(&mut matches.messages));
    let mut starts = Vec::new();
    for group in &groups {
        let count = group.collectives.len() as u64;
        matches.totals.collectives.matched += count;
        matches.totals.collectives.inferred += if group.is_inferred { count } else { 0 };
        for members in &group.collectives {
            starts.clear();
            starts.extend(members.iter().map(|&id| (matches.span(id).start, id)));
            starts.sort_unstable();
            for waiter in members
                .iter()
                .map(|&id| matches.skeleton.completer(id))
                .collect::<Vec<_>>()
                .into_iter()
                .flatten()
            {
                // One that left before the last came, as a root may, did not wait for that one.
                let end = matches.span(waiter).end;
                let arrived = starts.partition_point(|&(start, _)| start <= end).max(1);
                wait(matches, waiter, starts[arrived - 1].1, Matched::Collective);
            }
        }
    }
    for message in &messages {
        let is_backwards = matches.span(message.send).start > matches.span(message.completed).end;
        matches.totals.messages.backwards += u64::from(is_backwards);
        wait(matches, message.completed, message.send, Matched::Message);
        let sender = matches.skeleton.completer(message.send);
        if let Some(sender) = sender.filter(|_| message.bytes >= RENDEZVOUS_BYTES) {
            wait(matches, sender, message.posted, Matched::Message);
        }
        for id in [message.send, message.posted].into_iter().chain(sender) {
            mark(matches, id, Matched::Message);
        }
    }
    (matches.groups, matches.messages) = (groups, messages);
    sum(matches);
}

fn mark(matches: &mut Matches, id: OpId, kind: Matched) {
    let op = matches.skeleton.op_mut(id);
    if op.matched == Matched::No {
        op.matched = kind;
    }
}

fn wait(matches: &mut Matches, waiter: OpId, cause: OpId, kind: Matched) {
    mark(matches, waiter, kind);
    let (own, arrival) = (matches.span(waiter), matches.span(cause).start);
    let op = matches.skeleton.op_mut(waiter);
    let wait_ns = (arrival - own.start).min(op.span.ns());
    if arrival <= own.end && wait_ns > op.wait_ns {
        op.set_cause(cause, wait_ns);
    }
}

fn sum(Matches { skeleton, clocks, totals, .. }: &mut Matches) {
    let ranks: Vec<_> = skeleton.actors.iter().map(|actor| actor.rank).collect();
    for actor in &mut skeleton.actors {
        for op in &mut actor.ops {
            let sums = match op.matched {
                Matched::Collective => &mut totals.collectives,
                Matched::Message => &mut totals.messages,
                Matched::No => {
                    if op.role.is_collective() {
                        totals.collectives.unmatched += 1;
                        totals.collectives.unmatched_ns += op.span.ns();
                    } else if op.role == crate::skeleton::Role::Message {
                        totals.messages.unmatched_ns += op.span.ns();
                    }
                    continue;
                }
            };
            sums.transfer_ns += op.span.ns() - op.wait_ns;
            let error =
                |cause: OpId| clocks.error_between([actor.rank, ranks[cause.actor as usize]]);
            if op.cause().is_some_and(|cause| op.wait_ns < error(cause)) {
                sums.uncertain_ns += std::mem::take(&mut op.wait_ns);
            }
            sums.wait_ns += op.wait_ns;
        }
    }
}
