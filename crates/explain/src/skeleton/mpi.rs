//! One rank's MPI calls, with the requests that tie them together.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_engine::mpi_calls::MpiCalls;
use wakeline_matching::messages::{Call, Communicators, Poster};
use wakeline_model::{RankOrder, TrackId};

use super::{Actor, Identity, Op, OpId, Role, Seat, Sequence, Skeleton};
use crate::{Capture, Events};

/// One thread's calls that have returned, and that a later one completes.
#[derive(Default)]
struct Open {
    by_request: FxHashMap<i64, u32>,
    /// Collectives without a recorded request, which the next wait is taken to complete.
    unnamed: Vec<u32>,
}

pub fn add(
    part: &mut Skeleton,
    (capture, rank, events): (&Capture, usize, &Events),
    communicators: &Communicators,
    are_paired: bool,
) {
    let job = &capture.run.job;
    let (about, number) = (&job.ranks[rank], capture.number(rank));
    let offset = job.clocks[about.source].offset_ns;
    let process = about.process.map(|id| capture.run.process(id));
    part.from_start.push(process.is_some_and(|process| process.mpi_init_end.is_some()));
    part.links.extend(&events.links);

    let threads = threads(capture, events);
    let actor = |&thread: &TrackId| Actor {
        rank,
        seat: Seat::Thread(thread),
        ops: Vec::new(),
        pending: None,
        last_call: None,
    };
    part.actors.extend(threads.iter().map(actor));
    let mut open: Vec<_> = threads.iter().map(|_| Open::default()).collect();
    let mut sequences = BTreeMap::<_, Vec<_>>::new();
    let (mut calls, mut roles) = (MpiCalls::new(&capture.run.catalog.names), FxHashMap::default());
    let mut poster = Poster::new(communicators, number, offset);
    for row in &events.mpi {
        let (event, arguments) = (row.event, row.arguments);
        let (operation, continues) = calls.classify(&event);
        let actor = threads.iter().position(|&thread| thread == event.track).expect("it has calls");
        let (ops, open) = (&mut part.actors[actor].ops, &mut open[actor]);
        let (role, is_immediate) =
            *roles.entry(event.name).or_insert_with(|| Role::of_call(capture.text(event.name)));
        if !continues {
            let mut op =
                Op::new(row.span(), event.name, role, (!is_immediate).then_some(ops.len()));
            op.is_unfinished = row.is_unfinished;
            op.bytes =
                arguments.bytes.unsigned().max(arguments.received_bytes.unsigned()).unwrap_or(0);
            if role.is_collective() {
                let known = |handle| communicators.id(number, handle, event.start - offset);
                let id = arguments.communicator.get().and_then(known);
                let root = arguments.peer.get().and_then(|root| u32::try_from(root).ok());
                let world_rank =
                    |local| id.map_or(Some(local), |id| communicators.peer(id, number, local));
                op.is_root = root.and_then(world_rank) == Some(number);
                let sequence = sequences.entry(id.map_or(Identity::MpiUnknown, Identity::Mpi));
                sequence.or_default().push(OpId { actor: actor as u32, index: ops.len() as u32 });
            }
            ops.push(op);
        }
        let index = ops.len() as u32 - 1;
        match (role, arguments.request.get()) {
            // A request that was tested stays open, as the last call to name it completed it.
            (Role::Wait, Some(request)) => {
                let started = open.by_request.get(&request).copied();
                started.into_iter().for_each(|at| ops[at as usize].completer = index);
                if operation == wakeline_matching::messages::Operation::Wait {
                    open.by_request.remove(&request);
                }
            }
            (Role::Wait, None) => {
                open.unnamed.drain(..).for_each(|at| ops[at as usize].completer = index);
            }
            (_, Some(request)) if is_immediate => _ = open.by_request.insert(request, index),
            (_, None) if is_immediate && role.is_collective() => open.unnamed.push(index),
            _ => {}
        }
        if !are_paired {
            let (start, end, track) = (event.start, event.end, event.track);
            poster.add(&Call {
                operation,
                start,
                end,
                track,
                arguments,
                continues,
                is_shown: true,
            });
        }
    }
    poster.finish();
    // Reports of several jobs are numbered by file, and then a peer's number means nothing.
    let claims = !job.sources[about.source].mpi_ranks.is_empty();
    if claims && job.rank_order == RankOrder::Files {
        part.tally.add(wakeline_model::Loss::NoEnvelope, poster.halves.len() as u64);
    } else {
        part.halves = poster.halves;
    }
    part.tally.merge(&poster.tally);
    part.sequences.extend(sequences.into_iter().map(|(identity, ops)| Sequence { identity, ops }));
}

/// The threads that call MPI, the busiest first.
fn threads(capture: &Capture, events: &Events) -> Vec<TrackId> {
    let mut counts = FxHashMap::<_, usize>::default();
    events.mpi.iter().for_each(|row| *counts.entry(row.event.track).or_default() += 1);
    let mut threads: Vec<_> = counts.keys().copied().collect();
    threads
        .sort_by_key(|&thread| (std::cmp::Reverse(counts[&thread]), capture.track_order(thread)));
    threads
}
