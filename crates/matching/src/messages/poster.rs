//! Follows one rank's calls and requests, to find the messages it sends and receives.

use rustc_hash::FxHashMap;
use wakeline_model::detail::Mpi;
use wakeline_model::mpi::Operation;
use wakeline_model::{Loss, Tally, TrackId};

use super::communicators::WORLD;
use super::{ANY, Communicators, Half};

/// One row of an MPI call, with times on the run's axis.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub operation: Operation,
    pub start: i64,
    pub end: i64,
    pub track: TrackId,
    pub arguments: Mpi,
    /// A further row of the call before it.
    pub continues: bool,
    pub is_shown: bool,
}

pub struct Poster<'a> {
    communicators: &'a Communicators,
    rank: u32,
    offset_ns: i64,
    sequence: i64,
    /// By request: a receive, and whether some call may have completed it.
    started: FxHashMap<i64, (Half, bool)>,
    /// Persistent requests; `None` if they move no message that we can follow.
    prepared: FxHashMap<i64, Option<Half>>,
    /// An `MPI_Sendrecv`, until the next row shows whether its receive has a row of its own.
    exchange: Option<Call>,
    /// Finished halves, for the caller to take. They are in no order.
    pub halves: Vec<Half>,
    pub tally: Tally,
}

impl<'a> Poster<'a> {
    pub fn new(communicators: &'a Communicators, rank: u32, offset_ns: i64) -> Self {
        Self {
            communicators,
            rank,
            offset_ns,
            sequence: i64::from(rank) << 40,
            started: FxHashMap::default(),
            prepared: FxHashMap::default(),
            exchange: None,
            halves: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// Calls come in the order of their starts.
    pub fn add(&mut self, call: &Call) {
        if let Some(first) = self.exchange.take() {
            if call.continues {
                return self.post(call, false);
            }
            self.post(&first, false);
        }
        let request = call.arguments.request.get();
        let Mpi { peer, received_bytes, .. } = call.arguments;
        let (has_envelope, is_send) = (peer.get().is_some(), received_bytes.get().is_none());
        if let Some(request) = request {
            let tells_outcome = has_envelope
                && !is_send
                && matches!(call.operation, Operation::Wait | Operation::Test);
            if let Some((begun, _)) = tells_outcome.then(|| self.started.remove(&request)).flatten()
            {
                let Half { posted, sequence, track, is_shown, .. } = begun;
                let half = self.half(call, false);
                return self.halves.extend(half.map(|half| Half {
                    posted,
                    sequence,
                    track,
                    is_shown,
                    ..half
                }));
            }
            if let (Operation::Wait | Operation::Test, Some((receive, seen))) =
                (call.operation, self.started.get_mut(&request))
            {
                (receive.completed, *seen) = (call.end, true);
            }
            if call.operation != Operation::Test {
                self.retire(request);
            }
        }
        match (call.operation, request) {
            (Operation::Start, _) if has_envelope => {
                let half = self.half(call, is_send);
                self.start(half, request);
            }
            (Operation::Wait | Operation::Test, _) if has_envelope => self.post(call, is_send),
            (Operation::Send, _) => self.post(call, true),
            (Operation::Receive, _) => self.post(call, false),
            (Operation::SendReceive, _) => {
                self.post(call, true);
                self.exchange = Some(*call);
            }
            (Operation::StartReceive, _) => {
                let half = self.half(call, false);
                self.start(half, request);
            }
            (Operation::PrepareSend | Operation::PrepareReceive, Some(request)) => {
                let half = self.half(call, call.operation == Operation::PrepareSend);
                self.prepared.insert(request, half);
            }
            (Operation::Start, Some(request)) => {
                let prepared = self.prepared.get(&request).copied().flatten();
                let half = prepared.map(|half| self.stamp(half, call));
                self.start(half, Some(request));
            }
            _ => {}
        }
    }

    pub fn finish(&mut self) {
        if let Some(call) = self.exchange.take() {
            self.post(&call, false);
        }
        let requests: Vec<_> = self.started.keys().copied().collect();
        requests.into_iter().for_each(|request| self.retire(request));
    }

    fn post(&mut self, call: &Call, is_send: bool) {
        let half = self.half(call, is_send);
        self.halves.extend(half);
    }

    fn start(&mut self, half: Option<Half>, request: Option<i64>) {
        match (half, request) {
            (None, _) => {}
            (Some(send), _) if send.is_send == 1 => self.halves.push(send),
            (Some(receive), Some(request)) => _ = self.started.insert(request, (receive, false)),
            (Some(receive), None) => {
                self.tally.add(Loss::Incomplete, 1);
                self.halves.push(receive);
            }
        }
    }

    fn retire(&mut self, request: i64) {
        if let Some((receive, seen)) = self.started.remove(&request) {
            self.tally.add(Loss::Incomplete, u64::from(!seen));
            self.halves.push(receive);
        }
    }

    fn stamp(&mut self, half: Half, call: &Call) -> Half {
        self.sequence += 1;
        let (posted, completed, track) = (call.start, call.end, call.track);
        let is_shown = call.is_shown.into();
        Half { posted, completed, track, is_shown, sequence: self.sequence, ..half }
    }

    fn half(&mut self, call: &Call, is_send: bool) -> Option<Half> {
        let Some(peer) = call.arguments.peer.get() else {
            self.tally.add(Loss::NoEnvelope, 1);
            return None;
        };
        let handle = call.arguments.communicator.get();
        if peer < 0 && (is_send || peer == null_process(handle)) {
            return None;
        }
        let local_time = call.start - self.offset_ns;
        let known = handle.and_then(|handle| self.communicators.id(self.rank, handle, local_time));
        self.tally.add(Loss::UnknownCommunicator, u64::from(known.is_none()));
        let communicator = known.unwrap_or(WORLD);
        let peer = match u32::try_from(peer) {
            Ok(local) => self.communicators.peer(communicator, self.rank, local).map(i64::from),
            Err(_) => Some(ANY),
        };
        let Some(peer) = peer else {
            self.tally.add(if is_send { Loss::UnmatchedSends } else { Loss::UnmatchedReceives }, 1);
            return None;
        };
        let half = Half {
            source: if is_send { self.rank.into() } else { peer },
            destination: if is_send { peer as u32 } else { self.rank },
            tag: call.arguments.tag.get().unwrap_or(ANY).max(ANY),
            bytes: call.arguments.bytes.unsigned().unwrap_or(0),
            communicator,
            is_send: is_send.into(),
            ..bytemuck::Zeroable::zeroed()
        };
        Some(self.stamp(half, call))
    }
}

/// `MPI_PROC_NULL` is -1 in MPICH and its relatives and -2 in Open MPI, and `MPI_ANY_SOURCE` is
/// the other one. MPICH's handles are 32-bit codes such as 0x44000000; Open MPI's are addresses.
fn null_process(handle: Option<i64>) -> i64 {
    let is_code = |handle: i64| {
        matches!(handle >> 32, 0 | -1) && matches!(handle as u32 >> 24, 0x44 | 0x84 | 0xC4)
    };
    if handle.is_some_and(is_code) { -1 } else { -2 }
}
