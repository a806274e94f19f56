//! One rank's events in memory. Times are on the run's axis, before any clock is corrected, so
//! durations are the rank's own.

use serde::{Deserialize, Serialize};
use wakeline_model::detail::{Link, Mpi, Reading};
use wakeline_model::{Event, NameId, TrackId};

use crate::{Cover, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// A kernel, or a graph that was traced whole.
    Compute,
    /// A copy or a memset.
    Copy,
    /// A kernel that talks to other GPUs.
    Communication,
}

/// Something that a GPU did.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub span: Span,
    /// The start of the call that launched it; without one, its own start.
    pub launched: i64,
    /// Of a copy, its bytes. Of a kernel, 1 + an index into [`Events::shapes`], or 0.
    pub detail: u64,
    pub name: NameId,
    pub stream: TrackId,
    /// An index into the capture's devices.
    pub device: u32,
    pub class: Class,
    pub is_unfinished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub registers: u32,
}

/// A CUDA call.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub span: Span,
    pub name: NameId,
    pub thread: TrackId,
    pub correlation: u32,
    /// Whether it started GPU work. Known only if that was loaded too.
    pub launches: bool,
}

/// An NVTX range.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub span: Span,
    pub name: NameId,
    pub thread: TrackId,
    /// For [`super::Capture::domain`].
    pub domain: u32,
    pub is_unfinished: bool,
}

/// A call can have a row for each of its requests.
#[derive(Clone, Copy, Debug)]
pub struct MpiRow {
    pub event: Event,
    pub arguments: Mpi,
    pub is_unfinished: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct State {
    pub span: Span,
    pub name: NameId,
    pub thread: TrackId,
    pub is_useful: bool,
}

/// Of OpenMP.
#[derive(Clone, Copy, Debug)]
pub struct Construct {
    pub span: Span,
    pub thread: TrackId,
    /// Into `OPENMP_CONSTRUCTS`.
    pub index: u32,
}

/// Each list is in order of start, an outer span before those inside it. What never ended lasts
/// to the end of the job.
#[derive(Default)]
pub struct Events {
    pub work: Vec<Work>,
    pub shapes: Vec<Shape>,
    pub calls: Vec<Call>,
    /// Without those that stand for MPI calls.
    pub ranges: Vec<Range>,
    /// For each range of NCCL or its plug-in that has a payload: its index, communicator and bytes.
    pub payloads: Vec<(usize, Option<u64>, Option<u64>)>,
    pub mpi: Vec<MpiRow>,
    /// Messages that the source itself has paired.
    pub links: Vec<(Event, Link)>,
    pub states: Vec<State>,
    /// Empty unless they tell all that their threads do, as those of `wakeline record` do.
    pub constructs: Vec<Construct>,
    /// By time, then in the source's order.
    pub readings: Vec<(i64, TrackId, Reading)>,
}

impl MpiRow {
    pub fn span(&self) -> Span {
        Span::new(self.event.start, self.event.end)
    }
}

impl Events {
    pub fn shape(&self, work: &Work) -> Option<Shape> {
        let index = work.detail.checked_sub(1).filter(|_| work.class != Class::Copy)?;
        Some(self.shapes[index as usize])
    }

    /// The devices that it has work on, in order.
    pub fn devices(&self) -> Vec<u32> {
        let mut devices = Vec::new();
        for work in &self.work {
            if !devices.contains(&work.device) {
                devices.push(work.device);
            }
        }
        devices.sort_unstable();
        devices
    }

    /// When a device does work of one class.
    pub fn busy(&self, device: u32, class: Class) -> Cover {
        let own = self.work.iter().filter(|work| work.device == device && work.class == class);
        own.map(|work| work.span).collect()
    }

    /// When any thread is in MPI.
    pub fn in_mpi(&self) -> Cover {
        self.mpi.iter().map(MpiRow::span).collect()
    }
}
