//! A job as rows of spans that never cross: what a timeline writer is given.

use crate::{Domain, Record, Tally};

/// Sees every event of a timeline once, in no order, before anything is written.
pub trait Census: Default + Send {
    fn note(&mut self, record: Record<'_>, tally: &mut Tally);
    fn merge(&mut self, other: Self);
}

#[derive(Debug, Default)]
pub struct Timeline {
    pub tasks: Vec<Task>,
    /// By track id. Tracks without events have the default position.
    pub positions: Vec<RowPosition>,
    /// The tag of a range is an index into these.
    pub domains: Vec<Domain>,
    /// The communicator of an MPI call is a number from 1 among these.
    pub communicators: Vec<Group>,
    /// The earliest and latest time on the run's axis.
    pub first: i64,
    pub last: i64,
    /// Whether a filter took the start of the axis away.
    pub is_cut: bool,
}

/// Indexes into [`Timeline::tasks`] and [`Task::rows`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowPosition {
    pub task: u32,
    pub row: u32,
}

#[derive(Debug)]
pub struct Task {
    /// An index into the job's ranks.
    pub rank: usize,
    /// Never empty.
    pub rows: Vec<Row>,
    /// Its MPI calls are shown both as calls and as the ranges that they were recorded as.
    pub mpi_twice: bool,
}

/// A communicator.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub size: Option<u32>,
    /// Those that are shown, in order: the rank within it, and an index into the tasks.
    pub members: Vec<(Option<u32>, u32)>,
}

/// Sorts in the order in which rows are shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    /// The pid, when the row belongs to a helper process and not to the rank itself.
    pub helper: Option<u32>,
    pub kind: RowKind,
    pub lane: u32,
}

/// A `device` is a number on the rank's host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowKind {
    Thread { secondary: bool, tid: u32, name: Option<String> },
    UnknownThread,
    Stream { device: u32, stream: u32, context: u32, ordinal: u32 },
    Migrations { device: u32, ordinal: u32 },
    Metrics { device: u32 },
    Counters { label: String },
}

/// At equal times, edges come in this order, so that touching spans do not nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    End,
    /// A span of length 0, or a counter's value.
    Instant,
    Begin,
    Link,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge<'a> {
    pub time: i64,
    pub phase: Phase,
    pub record: Record<'a>,
}
