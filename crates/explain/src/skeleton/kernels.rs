//! One rank's communication kernels, with what NCCL's ranges say about them.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Actor, Identity, Op, OpId, Pending, Role, Seat, Sequence, Skeleton};
use crate::{Call, Capture, Class, Events, Range, Work};

pub fn add(part: &mut Skeleton, capture: &Capture, rank: usize, events: &Events) {
    let talks = |work: &&Work| work.class == Class::Communication;
    let payloads = payloads(capture, events, events.work.iter().filter(talks));
    let mut roles = FxHashMap::default();
    for device in events.devices() {
        let actor = part.actors.len() as u32;
        let (compute, mut ops) =
            (LazyCell::new(|| events.busy(device, Class::Compute)), Vec::new());
        let mut sequences = BTreeMap::<_, (_, Vec<_>)>::new();
        for work in events.work.iter().filter(talks).filter(|work| work.device == device) {
            let name = capture.text(work.name);
            let role = *roles.entry(work.name).or_insert_with(|| Role::of_kernel(name));
            let (communicator, bytes) = payloads.get(&work.launched).copied().unwrap_or_default();
            let mut op = Op::new(work.span, work.name, role, Some(ops.len()));
            (op.bytes, op.is_unfinished) = (bytes.unwrap_or(0), work.is_unfinished);
            op.is_hidden = compute.contains(work.span.end - 1);
            // Sends and receives on one communicator have other partners each time.
            let (key, identity) = match communicator.filter(|_| role != Role::SendReceive) {
                Some(id) => ((Some(id), None), Identity::Nccl(id)),
                None => {
                    let key = (capture.track_order(work.stream), name);
                    ((None, Some(key)), Identity::Stream)
                }
            };
            let id = OpId { actor, index: ops.len() as u32 };
            sequences.entry(key).or_insert((identity, Vec::new())).1.push(id);
            ops.push(op);
        }
        let pending = pending(capture, events);
        part.actors.push(Actor {
            rank,
            seat: Seat::Device(device),
            ops,
            pending,
            last_call: events.calls.iter().map(|call| call.span.end).max(),
        });
        let sequences = sequences.into_values();
        part.sequences.extend(sequences.map(|(identity, ops)| Sequence { identity, ops }));
    }
}

/// By the time of a kernel's launch: its communicator and bytes. Grouped calls share one kernel,
/// which is launched after them; if they name several communicators, nothing says which is whose.
fn payloads<'a>(
    capture: &Capture,
    events: &Events,
    kernels: impl Iterator<Item = &'a Work>,
) -> FxHashMap<i64, (Option<u64>, Option<u64>)> {
    let mut found = FxHashMap::default();
    if events.payloads.is_empty() {
        return found;
    }
    let mut launches: Vec<_> = kernels.map(|work| work.launched).collect();
    launches.sort_unstable();
    // Only a call that moves data has a size.
    let mut calls = events.payloads.iter().filter(|(.., bytes)| bytes.is_some()).peekable();
    for same in launches.chunk_by(|a, b| a == b) {
        let is_before = |&&(range, ..): &&(usize, _, _)| events.ranges[range].span.start <= same[0];
        let mut own: Vec<_> = std::iter::from_fn(|| calls.next_if(is_before)).collect();
        // The profiler plug-in tells of the same calls as NCCL's own ranges, and knows their kernel.
        let is_exact =
            |&&(range, ..): &&(usize, _, _)| capture.domain(&events.ranges[range]).name() != "NCCL";
        if own.iter().any(is_exact) {
            own.retain(is_exact);
        }
        // The kernels of a graph share one launch.
        if let ([(_, communicator, _), ..], 1) = (&own[..], same.len())
            && own.iter().all(|(_, other, _)| other == communicator)
        {
            let bytes = own.iter().filter_map(|(.., bytes)| *bytes).fold(0, u64::saturating_add);
            found.insert(same[0], (*communicator, Some(bytes)));
        }
    }
    found
}

/// A kernel that never ends is never recorded, so only the host's range or launch tells of it.
fn pending(capture: &Capture, events: &Events) -> Option<Pending> {
    const CALLS: [&str; 9] = [
        "ncclAllReduce",
        "ncclAllGather",
        "ncclReduceScatter",
        "ncclBroadcast",
        "ncclBcast",
        "ncclReduce",
        "ncclAlltoAll",
        "ncclSend",
        "ncclRecv",
    ];
    /// Streams overtake each other, so later launches than the stuck one may have run.
    const OVERTAKEN: usize = 16;
    let kernels = events.work.iter().filter(|work| work.class == Class::Communication);
    let mut launches: Vec<_> = kernels.map(|work| work.launched).collect();
    launches.sort_unstable();
    let (recent, last) = (*launches.iter().rev().take(OVERTAKEN).next_back()?, *launches.last()?);
    let (mut lost, mut outer_end) = (None, i64::MIN);
    for call in &events.calls[events.calls.partition_point(|call| call.span.start < recent)..] {
        let name = capture.text(call.name);
        // What is launched into a graph does not run then.
        if name.contains("EndCapture") {
            lost = None;
        } else if name.contains("LaunchKernel") && !call.launches && call.span.start >= outer_end {
            lost = lost.or(Some(call.span.start));
        }
        // A driver call inside a runtime call has no kernel of its own.
        outer_end = if call.launches { call.span.end } else { outer_end };
    }
    // A graph that is traced by node shows its kernels up to the one that is stuck.
    let mut graphs =
        events.calls.iter().rev().filter(|call| capture.text(call.name).contains("GraphLaunch"));
    let size =
        |call: &Call| events.work.iter().filter(|work| work.launched == call.span.start).count();
    if let Some((last, before)) = graphs.next().zip(graphs.next())
        && size(last) < size(before)
    {
        lost = lost.or(Some(last.span.start));
    }
    let is_call = |range: &&Range| CALLS.contains(&capture.text(range.name));
    let asked = |from: i64| {
        events.ranges.iter().filter(move |range| range.span.start > from).filter(is_call)
    };
    let before =
        lost.and_then(|time| asked(recent).take_while(|range| range.span.start <= time).last());
    let range = before.or_else(|| asked(last).next());
    Some(Pending {
        since: range.map(|range| range.span.start).or(lost)?,
        name: range.map(|range| range.name),
        has_open_ranges: events
            .ranges
            .iter()
            .any(|range| range.is_unfinished && range.span.start > launches[0]),
    })
}
