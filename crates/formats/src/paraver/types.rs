//! The event types, and how each one's values are numbered.

use serde::{Deserialize, Serialize};
use wakeline_model::{Kind, NameId};

/// A list of labelled values. Types with the same list number their labels together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    /// Values are amounts, without labels.
    None,
    Calls,
    /// Goes on where `Calls` ends, so that a view can add their types.
    GpuWork,
    /// Labelled `domain:text`.
    Ranges,
    Marks,
    Domains,
    AccSources,
    AccFunctions,
    Mpi,
    Pthread,
    /// The key is the value.
    Numbered(&'static [(u64, &'static str)]),
    /// By name, in a list for this type alone.
    Own,
}

macro_rules! fixed_types {
    ($($name:ident $number:literal $label:literal $list:expr,)*) => {
        /// A type whose number never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Fixed { $($name,)* }

        impl Fixed {
            pub const ALL: &[Fixed] = &[$(Fixed::$name,)*];

            pub const fn about(self) -> (u32, &'static str, List) {
                use List::*;
                use super::fixed_values::*;
                match self { $(Fixed::$name => ($number, $label, $list),)* }
            }
        }
    };
}

fixed_types! {
    Call 63000000 "CUDA library call" Calls,
    CallResult 63000020 "CUDA call error code" None,
    Kernel 63000006 "CUDA kernel" GpuWork,
    NcclKernel 63000007 "NCCL kernel" GpuWork,
    KernelName 63000010 "CUDA kernel full name" Own,
    GridX 9101 "Kernel GrdX" None,
    GridY 9102 "Kernel GrdY" None,
    GridZ 9103 "Kernel GrdZ" None,
    BlockX 9104 "Kernel BlkX" None,
    BlockY 9105 "Kernel BlkY" None,
    BlockZ 9106 "Kernel BlkZ" None,
    StaticShared 9107 "Kernel Static Shared Memory" None,
    DynamicShared 9108 "Kernel Dynamic Shared Memory" None,
    LocalMemory 9109 "Kernel Local memory reserved for kernel" None,
    Registers 9110 "Kernel Registers/Thread" None,
    Transfer 63000001 "CUDA memcpy kernel" GpuWork,
    TransferBytes 63000002 "Memcopy size" None,
    SourceMemory 63000030 "CUDA source memory kind" Numbered(MEMORY_KINDS),
    DestinationMemory 63000031 "CUDA destination memory kind" Numbered(MEMORY_KINDS),
    Graph 63000008 "CUDA Graphs Exec name" GpuWork,
    GraphId 63000100 "CUDA Graphs ID" None,
    GraphExec 63000101 "CUDA Graphs Exec ID" None,
    GraphNode 63000102 "CUDA Graphs Node ID" None,
    GraphCreation 63000103 "CUDA Graphs creation" Own,
    Correlation 9200 "Correlation ID" None,
    Sync 63000200 "CUDA synchronization" Own,
    EventId 9301 "Cuda Event eventId" None,
    EventDevice 9302 "Cuda Event deviceId" None,
    EventStream 9303 "Cuda Event streamId" None,
    EventContext 9304 "Cuda Event contextId" None,
    EventResult 9305 "Cuda Event return value" None,
    MemoryInUse 66500000 "Device memory in use" None,
    Allocation 66500001 "Device memory allocation" None,
    Release 66500002 "Device memory deallocation" None,
    Cublas 63000300 "cuBLAS call" Own,
    Cudnn 63000301 "cuDNN call" Own,
    Mark 9003 "NVTX marks" Marks,
    StartEnd 9004 "NVTX startend ranges" Own,
    StartEndDomain 9005 "NVTX startend ranges domain" Domains,
    ChangesThread 9006 "NVTX range ends on another thread" None,
    MpiPointToPoint 50000001 "MPI Point-to-point" Mpi,
    MpiCollective 50000002 "MPI Collective Comm" Mpi,
    MpiOther 50000003 "MPI Other" Mpi,
    MpiOneSided 50000004 "MPI One-sided" Mpi,
    MpiIo 50000005 "MPI I/O" Mpi,
    SentBytes 50100001 "Send Size in MPI Global OP" None,
    ReceivedBytes 50100002 "Recv Size in MPI Global OP" None,
    Root 50100003 "Root + 1 in MPI Global OP" None,
    Communicator 50100004 "Communicator in MPI Global OP" None,
    MessageBytes 50200001 "MPI message size" None,
    MessagePeer 50200002 "MPI message peer + 1" None,
    MessageTag 50200003 "MPI message tag + 1" None,
    Request 50200004 "MPI request" None,
    MessageCommunicator 50200005 "MPI message communicator" None,
    NegativePeer 50200006 "MPI message peer (negated)" None,
    NegativeTag 50200007 "MPI message tag (negated)" None,
    AccOther 66000000 "OpenACC Other Events" Numbered(OPENACC_EVENTS),
    AccData 66000001 "OpenACC Data Events" Numbered(OPENACC_EVENTS),
    AccLaunch 66000002 "OpenACC Launch Events" Numbered(OPENACC_EVENTS),
    AccDataSource 66100001 "OpenACC data region source" AccSources,
    AccLaunchSource 66100002 "OpenACC launch region source" AccSources,
    AccOtherSource 66100000 "OpenACC other region source" AccSources,
    AccDataFunction 66200001 "OpenACC data function name" AccFunctions,
    AccLaunchFunction 66200002 "OpenACC launch function name" AccFunctions,
    AccOtherFunction 66200000 "OpenACC other function name" AccFunctions,
    AccBytes 66300001 "OpenACC data size" None,
    OmpRegion 60000001 "Parallel (OMP)" Numbered(&[(3, "REGION (open)")]),
    OmpWorksharing 60000002 "Worksharing (OMP)" Numbered(&[(4, "DO"), (5, "SECTIONS"), (6, "SINGLE")]),
    OmpBarrier 60000005 "Barrier (OMP)" Numbered(&[(1, "Begin")]),
    OmpNamedLock 60000006 "OpenMP named-Lock" Numbered(OPENMP_LOCKS),
    OmpUnnamedLock 60000007 "OpenMP unnamed-Lock" Numbered(OPENMP_LOCKS),
    OmpFunction 60000018 "Executed OpenMP parallel function" Own,
    OmpTaskFunction 60000023 "Executed OpenMP task function" Own,
    OmpParallel 60000001 "OpenMP parallel region" Numbered(OPENMP_PARALLEL),
    OmpTask 60000002 "OpenMP implicit task" Numbered(OPENMP_TASKS),
    OmpSync 60000003 "OpenMP barrier" Numbered(OPENMP_SYNC_REGIONS),
    OmpName 60000099 "OpenMP region name" Own,
    OsRuntime 66400000 "OS Runtime Calls" Own,
    OsLevel 66400001 "OS Runtime call nesting level" None,
    Pthread 61000000 "Pthreads Calls" Pthread,
    Running 66800000 "Running on CPU + 1" None,
    Overhead 66900000 "Profiler overhead" Own,
    Origin 66900001 "Start of the time axis" None,
    Unfinished 66900002 "Span never ended" None,
}

/// What a record has a value for. All but `Fixed` get their type once the trace is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Slot {
    Fixed(Fixed),
    /// The push/pop ranges of a domain.
    Ranges(u32),
    /// An index into the model's list of constructs.
    OpenMp(u32),
    /// Calls from one table, where their name does not decide the type.
    Mpi(Fixed),
    Field {
        domain: u32,
        kind: Kind,
        key: NameId,
        form: Form,
    },
    Counter {
        kind: Kind,
        name: NameId,
        form: Form,
    },
    /// A type of the trace that is converted.
    Foreign(u32),
}

/// Paraver's values are whole and not negative, so other numbers need types of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Form {
    Number { is_real: bool, is_negated: bool },
    Text,
}

impl Form {
    /// Reals are written times this. The `.pcf` could undo that with a `PRECISION` line, but
    /// pertalde refuses those.
    pub const REAL_SCALE: f64 = 1e6;

    /// A type's label less its suffix, and the form of its values.
    pub fn of_label(label: &str, has_labels: bool) -> (&str, Self) {
        if has_labels {
            return (label, Form::Text);
        }
        let forms = [(true, true), (true, false), (false, true), (false, false)];
        let forms = forms.map(|(is_real, is_negated)| Form::Number { is_real, is_negated });
        let fitting = |form: Form| Some((label.strip_suffix(form.suffix())?, form));
        forms.into_iter().find_map(fitting).expect("the last has no suffix")
    }

    /// Ends the label of a type.
    pub fn suffix(self) -> &'static str {
        match self {
            Form::Number { is_real: true, is_negated: true } => " (millionths) (negated)",
            Form::Number { is_real: true, .. } => " (millionths)",
            Form::Number { is_negated: true, .. } => " (negated)",
            _ => "",
        }
    }
}
