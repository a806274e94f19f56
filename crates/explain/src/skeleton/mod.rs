//! A job reduced to its communication: who was in which call or kernel, and when.

mod kernels;
mod mpi;
mod roles;

use serde::{Deserialize, Serialize};
use wakeline_matching::messages::{Communicators, Half};
use wakeline_model::detail::Link;
use wakeline_model::{Event, Kind, NameId, Result, Tally, TrackId};

use crate::{Capture, Shelf, Span};
pub use roles::Role;

/// An operation, by its actor and its place among that actor's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OpId {
    pub actor: u32,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Matched {
    No,
    Collective,
    Message,
}

/// An MPI call or a communication kernel.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Op {
    /// On its host's clock.
    pub span: Span,
    /// How long it waited for its `cause`.
    pub wait_ns: i64,
    /// 0 when unknown.
    pub bytes: u64,
    cause: OpId,
    /// The index of the operation that does not end before this one is done.
    completer: u32,
    pub name: NameId,
    pub role: Role,
    pub matched: Matched,
    pub is_root: bool,
    pub is_unfinished: bool,
    /// A kernel that ended while its GPU had other work to do.
    pub is_hidden: bool,
}

const NONE: u32 = u32::MAX;

impl Op {
    pub(crate) fn new(span: Span, name: NameId, role: Role, completer: Option<usize>) -> Self {
        Self {
            span,
            wait_ns: 0,
            bytes: 0,
            cause: OpId { actor: NONE, index: NONE },
            completer: completer.map_or(NONE, |index| index as u32),
            name,
            role,
            matched: Matched::No,
            is_root: false,
            is_unfinished: false,
            is_hidden: false,
        }
    }

    /// The last to arrive of those that it waited for.
    pub fn cause(&self) -> Option<OpId> {
        (self.cause.actor != NONE).then_some(self.cause)
    }

    pub(crate) fn set_cause(&mut self, cause: OpId, wait_ns: i64) {
        (self.cause, self.wait_ns) = (cause, wait_ns);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seat {
    Thread(TrackId),
    /// An index into the capture's devices.
    Device(u32),
}

/// A thread that calls MPI, or one rank's use of one GPU.
#[derive(Debug, Serialize, Deserialize)]
pub struct Actor {
    /// An index into the job's ranks.
    pub rank: usize,
    pub seat: Seat,
    /// In order of start.
    pub ops: Vec<Op>,
    pub pending: Option<Pending>,
    /// When its host last called CUDA.
    pub last_call: Option<i64>,
}

/// The first work that the host asked of a GPU at the end, and that never reached its records.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pending {
    pub since: i64,
    /// Of the NCCL call, if it has a range.
    pub name: Option<NameId>,
    /// Whether the host was left inside a range that it began while at work.
    pub has_open_ranges: bool,
}

/// What is known about who shares a sequence of collectives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Identity {
    Mpi(u32),
    /// MPI calls without a recorded communicator.
    MpiUnknown,
    Nccl(u64),
    /// Kernels of one name on one stream.
    Stream,
}

/// One rank's collectives that are taken to be on one communicator, in the order of their issue.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sequence {
    pub identity: Identity,
    pub ops: Vec<OpId>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Skeleton {
    /// By rank; a rank's threads come first, and of those the one with the most calls.
    pub actors: Vec<Actor>,
    pub sequences: Vec<Sequence>,
    pub(crate) halves: Vec<Half>,
    pub(crate) links: Vec<(Event, Link)>,
    pub(crate) tally: Tally,
    /// By rank index: whether its capture holds `MPI_Init`, and so all its collectives.
    pub(crate) from_start: Vec<bool>,
}

impl Skeleton {
    /// The leader gets all of it, and the others none.
    pub fn of(capture: &Capture) -> Result<Self> {
        let views = capture.run.job.sources.iter().flat_map(|about| &about.communicators);
        let communicators = Communicators::new(views);
        let extent = capture.run.extent();
        let are_paired = extent.count(Kind::Link) > 0
            // Other links, such as those between threads, are no messages.
            && capture.run.job.sources.iter().any(|about| about.has_lines());
        let shelves = [Shelf::Work, Shelf::Calls, Shelf::Mpi, Shelf::Talks];
        let parts = capture.each_own_rank(
            &shelves,
            |_| true,
            |rank, events| {
                let mut part = Self::default();
                mpi::add(&mut part, (capture, rank, events), &communicators, are_paired);
                kernels::add(&mut part, capture, rank, events);
                part
            },
        )?;
        let mut all = Self::default();
        for mut part in capture.in_rank_order(parts)? {
            let ops = part.sequences.iter_mut().flat_map(|sequence| &mut sequence.ops);
            ops.for_each(|op| op.actor += all.actors.len() as u32);
            all.actors.append(&mut part.actors);
            all.sequences.append(&mut part.sequences);
            all.halves.append(&mut part.halves);
            all.links.append(&mut part.links);
            all.from_start.append(&mut part.from_start);
            all.tally.merge(&part.tally);
        }
        Ok(all)
    }

    #[inline]
    pub fn op(&self, id: OpId) -> &Op {
        &self.actors[id.actor as usize].ops[id.index as usize]
    }

    pub(crate) fn op_mut(&mut self, id: OpId) -> &mut Op {
        &mut self.actors[id.actor as usize].ops[id.index as usize]
    }

    /// An index into the job's ranks.
    #[inline]
    pub fn rank(&self, id: OpId) -> usize {
        self.actors[id.actor as usize].rank
    }

    /// The operation itself if it blocks, else the wait for it if that is known.
    pub fn completer(&self, id: OpId) -> Option<OpId> {
        Some(OpId { index: self.op(id).completer, ..id }).filter(|id| id.index != NONE)
    }

    /// The indexes of a rank's actors.
    pub fn actors_of(&self, rank: usize) -> std::ops::Range<usize> {
        let from = |rank| self.actors.partition_point(|actor| actor.rank < rank);
        from(rank)..from(rank + 1)
    }
}
