//! What happened on one rank, on the true clock.

use super::program::Collective;

/// Nanoseconds since the job's start. What never happens, happens at [`NEVER`].
pub type Interval = std::ops::Range<f64>;

/// Sums and maxima carry it along, so a hang spreads to exactly what depends on it.
pub const NEVER: f64 = f64::INFINITY;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Compute,
    Tensor,
    Data,
    /// Also for the next stage, if both neighbours share a stream.
    PreviousStage,
    NextStage,
}

pub const STREAMS: usize = 5;

#[derive(Clone, Debug)]
pub struct Event {
    pub span: Interval,
    pub what: What,
}

#[derive(Clone, Copy, Debug)]
pub enum What {
    Step(usize),
    Range(&'static str),
    /// With the call that its payload describes, if it has one.
    NcclRange(&'static str, Option<Collective>),
    Call {
        name: &'static str,
        correlation: i64,
    },
    Synchronize {
        correlation: i64,
    },
    Mpi(Collective),
    Kernel(&'static str, Work),
    NcclKernel(Collective, Work),
    Copy {
        to_device: bool,
        bytes: i64,
        work: Work,
    },
}

/// Where GPU work runs and what launched it.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub stream: Stream,
    pub correlation: i64,
    pub graph_node: Option<u32>,
}
