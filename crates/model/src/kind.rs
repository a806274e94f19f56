//! What an event is.

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $key:literal $family:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Kind { $($(#[$doc])* $kind,)* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            /// The name on the command line and in JSON.
            pub const fn key(self) -> &'static str {
                match self { $(Kind::$kind => $key,)* }
            }

            pub const fn family(self) -> Family {
                match self { $(Kind::$kind => Family::$family,)* }
            }
        }
    };
}

kinds! {
    /// Tag: correlation id. Detail: `Kernel`, or `KernelNames` if no more is wanted.
    Kernel "kernel" Gpu,
    /// Tag: correlation id. Detail: `Transfer`.
    Memcpy "memcpy" Gpu,
    /// Tag: correlation id. Detail: `Transfer`.
    Memset "memset" Gpu,
    /// A graph traced whole. Tag: correlation id. Detail: `Graph`.
    Graph "graph" Gpu,
    /// Tag: correlation id. Detail: the return value, unless it is 0.
    CudaApi "cuda_api" CudaApi,
    /// Tag: correlation id. Detail: a `Wait`.
    Sync "sync" Waits,
    /// Tag: correlation id. Detail: `CudaEvent`.
    CudaEvent "cuda_event" Waits,
    GraphCreation "graph_creation" Libraries,
    /// Device memory taken or, with `Flags::RELEASE`, given back. Detail: `Allocation`.
    Allocation "memory_usage" Memory,
    /// Tag: domain. Detail: `Attribute`s.
    PushPop "nvtx_pushpop" Ranges,
    /// As `PushPop`.
    StartEnd "nvtx_startend" Ranges,
    /// As `PushPop`.
    Mark "nvtx_mark" Ranges,
    /// Detail: `Mpi`; in a timeline, one for each row of the call.
    Mpi "mpi" Mpi,
    /// Tag: an `AccClass`. Detail: `OpenAcc`.
    OpenAcc "openacc" Libraries,
    /// Tag: an index into `OPENMP_CONSTRUCTS`. Detail: the construct's own kind.
    OpenMp "openmp" Libraries,
    Cublas "cublas" Libraries,
    Cudnn "cudnn" Libraries,
    /// Tag: nesting level, or `u32::MAX` for the profiler's own markers.
    OsRuntime "osrt" Os,
    /// As `OsRuntime`.
    Pthread "pthread" Os,
    /// A thread on a CPU. Readers emit its start alone. Tag: the CPU.
    Sched "sched" Sched,
    Overhead "overhead" Libraries,
    /// Tag: the metric's id. Detail: one `Attribute`.
    GpuMetric "gpu_metrics" Counters,
    /// As `GpuMetric`.
    NicMetric "nic_metrics" Counters,
    /// As `GpuMetric`.
    CpuCounter "cpu_counters" Counters,
    /// Ends a `Sched`. Never leaves the engine.
    SchedOut "sched_out" Sched,
    /// Derived from `Allocation`s. Detail: bytes.
    MemoryInUse "memory_in_use" Memory,
    /// A launch or a message, from its `start` to its `end`. Detail: `Link`.
    Link "link" Links,
    /// Named after the instruction. Detail: `Fault`.
    CpuFault "cpu_page_fault" Unplaced,
    /// Detail: `Fault`.
    GpuFault "gpu_page_fault" Unplaced,
    /// Tag: an id that is unique in its source.
    Sample "cpu_sample" Unplaced,
    /// A function on a sample's stack. It has no time and no process. Tag: the sample's id.
    /// Detail: `Frame`.
    Frame "stack_frame" Unplaced,
    /// Named after the file. Tag: an index into `FILE_OPERATIONS`. Detail: bytes.
    FileAccess "file_access" Unplaced,
    /// What a thread is doing. Tag: a `detail::RUNNING` if it does useful work, else the
    /// source's own number.
    State "state" States,
    /// A thread's counters since its previous reading. Detail: `Reading`.
    Reading "counter_reading" States,
    /// A Paraver record of types that no other kind stands for. Detail: each type, then its value.
    Foreign "other_events" Foreign,
    /// A profile's totals, named after the path's last span. Tag: an id that is unique in its
    /// source, and higher than its parent's. Detail: `CallPath`.
    CallPath "call_path" Unplaced,
}

impl Kind {
    pub const COUNT: usize = Kind::ALL.len();

    /// Whether this kind is a value that holds until the next one, rather than a span.
    pub const fn is_counter(self) -> bool {
        matches!(self, Kind::GpuMetric | Kind::NicMetric | Kind::CpuCounter | Kind::MemoryInUse)
    }
}

/// Kinds that are stored and swept together, because their spans affect each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Ranges,
    Mpi,
    Libraries,
    CudaApi,
    Waits,
    Os,
    Sched,
    Gpu,
    Memory,
    Counters,
    Links,
    States,
    Foreign,
    /// Not shown in a timeline.
    Unplaced,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KindSet(u64);

impl KindSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Kind::COUNT) - 1);
    /// What a profiler records for a timeline.
    pub const TIMELINE: Self = Self((2 << Kind::CpuCounter as u64) - 1);
    /// Everything that a user can ask for in a timeline.
    pub const SELECTABLE: Self = Self::TIMELINE.with(Kind::State).with(Kind::Foreign);
    pub const GPU_WORK: Self = Self::of(&[Kind::Kernel, Kind::Memcpy, Kind::Memset, Kind::Graph]);
    pub const NVTX: Self = Self::of(&[Kind::PushPop, Kind::StartEnd, Kind::Mark]);

    pub const fn of(kinds: &[Kind]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < kinds.len() {
            bits |= 1 << kinds[index] as u64;
            index += 1;
        }
        Self(bits)
    }

    /// The kinds that a reader puts in one batch with this one, as they share a table in an export.
    pub const fn sharing_a_batch_with(kind: Kind) -> Self {
        match kind.family() {
            Family::Ranges => Self::NVTX,
            Family::Os => Self::of(&[Kind::OsRuntime, Kind::Pthread]),
            Family::Sched => Self::of(&[Kind::Sched, Kind::SchedOut]),
            _ => Self::of(&[kind]),
        }
    }

    #[inline]
    pub const fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u64 & 1 == 1
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn with(self, kind: Kind) -> Self {
        self.union(Self::of(&[kind]))
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}
