//! The tables of events. Their names and columns are a promise: they may only be added to.

use std::mem::offset_of;

use wakeline_model::detail::{
    Allocation, COPY_KINDS, CallPath, CudaEvent, FILE_OPERATIONS, Fault, Frame, Graph, Kernel,
    Link, MEMORY_KINDS, Mpi, OPENMP_CONSTRUCTS, OpenAcc, Reading, Transfer, Wait,
};
use wakeline_model::{Flags, Kind, KindSet};

use super::{Column, Holds, Part, Table};

const fn column(name: &'static str, holds: Holds, about: &'static str) -> Column {
    Column { name, about, holds }
}

const fn plain(part: Part) -> Holds {
    Holds::Number(part, None)
}

const fn unless_zero(part: Part) -> Holds {
    Holds::Number(part, Some(0))
}

/// Of a [`wakeline_model::detail::Maybe`].
const fn maybe(part: Part) -> Holds {
    Holds::Number(part, Some(i64::MIN as u64))
}

/// A field of a detail, or an item of a field that is an array.
macro_rules! at {
    ($detail:ty, $field:tt $([$index:literal])?) => {{
        fn width<T>(_: fn(&$detail) -> &T) -> usize {
            size_of::<T>()
        }
        let width = width(|detail| &detail.$field $([$index])?);
        Part::Detail { offset: offset_of!($detail, $field) $(+ width * $index)?, width }
    }};
}

const WORD: Part = Part::Detail { offset: 0, width: 8 };

const RANK: Column =
    column("rank", Holds::Rank, "The rank; for a helper process, the one that it is shown with");
const PID: Column = column("pid", Holds::Pid, "The process");
const TID: Column = column("tid", Holds::Tid, "The thread");
const DEVICE: Column = column("device", Holds::Device, "The GPU's number on its host");
const STREAM: Column = column("stream", Holds::Stream, "The stream");
const START: Column = column(
    "start_ns",
    Holds::Start,
    "On the axis that all ranks share; null if the source gives no time",
);
const DURATION: Column =
    column("duration_ns", Holds::Duration, "0 for an instant; null if it never ended");
const NAME: Column = column("name", Holds::Name, "Its name");
const TRACK: Column = column("track", Holds::Track, "Its row in `tracks`");
const SOURCE: Column = column("source", Holds::Source, "Its input, as in `ranks`");
const CORRELATION: Column = column(
    "correlation_id",
    unless_zero(Part::Tag),
    "With `rank` and `pid`, it ties a CUDA call to its work",
);
const SAMPLE: Column =
    column("sample_id", plain(Part::Tag), "With `source`, it ties a sample to its frames");

const ON_THREAD: &[Column] = &[TID, START, DURATION, NAME];
const ON_STREAM: &[Column] = &[DEVICE, STREAM, START, DURATION, NAME];
const ON_DEVICE: &[Column] = &[DEVICE, START, DURATION, NAME];
const UNNAMED: &[Column] = &[TID, START, DURATION];

/// `None` for a kind that shares an earlier one's table, or that no reader gives.
#[rustfmt::skip]
pub fn table(kind: Kind) -> Option<Table> {
    use Holds::{Flag, Label, Shape, Text};
    let (about, shared, detail_bytes, own) = match kind {
        Kind::Kernel => ("Kernels, named without their templates and parameters", ON_STREAM, size_of::<Kernel>(), vec![
            CORRELATION,
            column("full_name", Text(at!(Kernel, full_name)), "With its templates and parameters"),
            column("mangled_name", Text(at!(Kernel, mangled_name)), "As the linker has it"),
            column("is_communication", Flag(Flags::COMMUNICATION), "It moves data between devices, as NCCL's do"),
            column("grid_x", unless_zero(at!(Kernel, grid[0])), "Blocks"),
            column("grid_y", unless_zero(at!(Kernel, grid[1])), "Blocks"),
            column("grid_z", unless_zero(at!(Kernel, grid[2])), "Blocks"),
            column("block_x", unless_zero(at!(Kernel, block[0])), "Threads in a block"),
            column("block_y", unless_zero(at!(Kernel, block[1])), "Threads in a block"),
            column("block_z", unless_zero(at!(Kernel, block[2])), "Threads in a block"),
            column("registers", unless_zero(at!(Kernel, registers)), "For each thread"),
            column("static_shared_bytes", Shape(at!(Kernel, static_shared_bytes)), "For each block"),
            column("dynamic_shared_bytes", Shape(at!(Kernel, dynamic_shared_bytes)), "For each block"),
            column("local_bytes", Shape(at!(Kernel, local_bytes)), "For all threads"),
            column("graph_node", unless_zero(at!(Kernel, graph_node)), "Null outside a graph"),
            column("green_context", unless_zero(at!(Kernel, green_context)), "Null for none"),
        ]),
        Kind::Memcpy | Kind::Memset => (if kind == Kind::Memcpy { "Copies, and migrations of unified memory" } else { "Fills of memory, whose kind is `source_memory`" }, ON_STREAM, size_of::<Transfer>(), vec![
            CORRELATION,
            column("bytes", Holds::Number(at!(Transfer, bytes), Some(Transfer::NO_SIZE)), "Its size"),
            column("direction", Label(at!(Transfer, copy_kind), &COPY_KINDS, 0), "Such as `Host-to-Device`"),
            column("source_memory", Label(at!(Transfer, source), &MEMORY_KINDS, 255), "Such as `Pageable`, `Pinned` or `Device`"),
            column("destination_memory", Label(at!(Transfer, destination), &MEMORY_KINDS, 255), "As `source_memory`"),
            column("address", maybe(at!(Transfer, address)), "Of a migration"),
            column("graph_node", unless_zero(at!(Transfer, graph_node)), "Null outside a graph"),
            column("green_context", unless_zero(at!(Transfer, green_context)), "Null for none"),
        ]),
        Kind::Graph => ("Runs of graphs that were traced whole", ON_STREAM, size_of::<Graph>(), vec![
            CORRELATION,
            column("graph_id", unless_zero(at!(Graph, graph)), "The graph"),
            column("exec_id", unless_zero(at!(Graph, exec)), "Its instance"),
        ]),
        Kind::CudaApi => ("Calls of the CUDA or HIP runtime and driver", ON_THREAD, 8, vec![
            CORRELATION,
            column("error", unless_zero(WORD), "What it returned, unless that was 0"),
        ]),
        Kind::Sync => ("Waits for the GPU. Their call tells the thread", ON_THREAD, 8, vec![
            CORRELATION,
            column("waits_for", Label(WORD, &Wait::LABELS, 0), "Where the source tells it"),
        ]),
        Kind::CudaEvent => ("Records of CUDA events. Their call tells the thread", UNNAMED, size_of::<CudaEvent>(), vec![
            CORRELATION,
            column("event_id", plain(at!(CudaEvent, id)), "The event"),
            column("ordinal", plain(at!(CudaEvent, device)), "The process's own number for the GPU"),
            column("context", plain(at!(CudaEvent, context)), "The context"),
            column("stream", plain(at!(CudaEvent, stream)), "The stream"),
            column("result", maybe(at!(CudaEvent, result)), "Of its call"),
        ]),
        Kind::GraphCreation => ("Creations of graphs and their nodes", ON_THREAD, 0, vec![]),
        Kind::Allocation => ("Device memory that was taken or given back", &[DEVICE, START, DURATION][..], size_of::<Allocation>(), vec![
            column("bytes", plain(at!(Allocation, bytes)), "Its size"),
            column("address", plain(at!(Allocation, address)), "The same when it is given back"),
            column("is_release", Flag(Flags::RELEASE), "It was given back"),
        ]),
        Kind::PushPop => ("Ranges and marks: NVTX, ROCTx, PyTorch's operators, OTF2's regions", &[TID, DEVICE, STREAM, START, DURATION, NAME][..], 0, vec![
            column("kind", Holds::Kind, "`nvtx_pushpop`, `nvtx_startend` or `nvtx_mark`"),
            column("domain", Holds::Domain, "Null for the default one, and for one without a name"),
            column("domain_id", Holds::DomainId, "Of a domain without a name"),
            column("category", Holds::Category, "Its name, or else its number"),
            column("category_id", Holds::CategoryId, "Its number"),
            column("payload", Holds::Payload, "Its values or arguments, as a JSON object"),
            column("changes_thread", Flag(Flags::CHANGES_THREAD), "It ends on another thread"),
        ]),
        Kind::Mpi => ("MPI calls. One has a row for each of its requests or messages, all with its times", ON_THREAD, size_of::<Mpi>(), vec![
            column("class", Label(Part::Tag, &["point_to_point", "start_wait", "collective", "other"], 3), "`point_to_point`, `start_wait`, `collective` or `other`"),
            column("communicator", maybe(at!(Mpi, communicator)), "A handle, valid in this process only"),
            column("request", maybe(at!(Mpi, request)), "A handle"),
            column("peer", maybe(at!(Mpi, peer)), "The other rank within the communicator, or a collective's root; negative for a wildcard"),
            column("tag", maybe(at!(Mpi, tag)), "Negative for a wildcard"),
            column("bytes", maybe(at!(Mpi, bytes)), "Of the message; of a collective, those sent"),
            column("received_bytes", maybe(at!(Mpi, received_bytes)), "Of a collective, or of a receive that a start or a wait holds"),
            column("is_further_row", Flag(Flags::FURTHER_ROW), "It is known to belong to the call before it; Nsight Systems does not tell"),
        ]),
        Kind::OpenAcc => ("OpenACC constructs", ON_THREAD, size_of::<OpenAcc>(), vec![
            column("class", Label(Part::Tag, &["other", "data", "launch"], 0), "`data`, `launch` or `other`"),
            column("event_kind", plain(at!(OpenAcc, event_kind)), "The profiler's number for it"),
            column("bytes", maybe(at!(OpenAcc, bytes)), "Of a data construct"),
            column("location", Text(at!(OpenAcc, source)), "`name@file:line`"),
            column("function", Text(at!(OpenAcc, function)), "The function that it is in"),
            column("line", unless_zero(at!(OpenAcc, line)), "Its line"),
        ]),
        Kind::OpenMp => ("OpenMP constructs", ON_THREAD, 8, vec![
            column("construct", Label(Part::Tag, &OPENMP_CONSTRUCTS, 0), "Such as `Parallel` or `Task`"),
            column("construct_kind", plain(WORD), "The profiler's number for its variant; plus 2^32 from `wakeline record`"),
        ]),
        Kind::Cublas => ("Calls of cuBLAS", ON_THREAD, 0, vec![]),
        Kind::Cudnn => ("Calls of cuDNN", ON_THREAD, 0, vec![]),
        Kind::OsRuntime => ("Calls of the operating system's libraries", ON_THREAD, 0, vec![
            column("kind", Holds::Kind, "`osrt` or `pthread`"),
            column("level", Holds::Number(Part::Tag, Some(u32::MAX.into())), "0 unless it lies in another; null for the profiler's own markers"),
        ]),
        Kind::Sched => ("Threads that get a CPU or leave it", UNNAMED, 0, vec![
            column("kind", Holds::Kind, "`sched` as it gets one, `sched_out` as it leaves"),
            column("cpu", plain(Part::Tag), "The CPU"),
        ]),
        Kind::Overhead => ("The profiler's own work", ON_THREAD, 0, vec![]),
        Kind::GpuMetric | Kind::NicMetric | Kind::CpuCounter => ("Samples of counters. `tracks` names what they measure", ON_DEVICE, 0, vec![
            column("metric_id", plain(Part::Tag), "The source's number for the counter"),
            column("value", Holds::Reading, "The reading"),
            column("whole_value", Holds::WholeReading, "The same, exactly, if it is an integer"),
        ]),
        Kind::Link => ("Messages and flows that the source has paired, from leaving to arriving", ON_THREAD, size_of::<Link>(), vec![
            column("class", Label(at!(Link, launch), &["message", "kernel", "transfer", "flow"], 0), "`message`, `flow`, or the launch of a `kernel` or `transfer`"),
            column("to_rank", Holds::ReceivingRank, "The receiver's rank"),
            column("to_track", Holds::Receiver(at!(Link, receiver)), "The receiver's row in `tracks`"),
            column("requested_ns", Holds::Time(at!(Link, requested)), "When the receiver asked for it"),
            column("bytes", plain(at!(Link, bytes)), "Of a message"),
            column("tag", plain(Part::Tag), "Of a message"),
        ]),
        Kind::CpuFault | Kind::GpuFault => ("Page faults in unified memory, on the CPU named after their instruction", ON_DEVICE, size_of::<Fault>(), vec![
            column("address", maybe(at!(Fault, address)), "Where"),
            column("faults", plain(at!(Fault, count)), "How many"),
        ]),
        Kind::Sample => ("Samples of a thread's stack", UNNAMED, 0, vec![SOURCE, SAMPLE]),
        Kind::Frame => ("The functions on the stacks of `cpu_sample`", &[NAME][..], size_of::<Frame>(), vec![
            SOURCE,
            SAMPLE,
            column("depth", plain(at!(Frame, depth)), "0 for the function that was running"),
            column("module", Text(at!(Frame, module)), "Its program or library"),
        ]),
        Kind::FileAccess => ("Operations on files, named after the file", ON_THREAD, 8, vec![
            column("operation", Label(Part::Tag, &FILE_OPERATIONS, 0), "`Open`, `Close`, `Read`, `Write`, `Metadata` or `Other`"),
            column("bytes", plain(WORD), "Read or written"),
        ]),
        Kind::State => ("What the threads of a Paraver or OTF2 trace are doing", ON_THREAD, 0, vec![
            column("state_id", plain(Part::Tag), "The source's number for it"),
            column("is_useful", Holds::IsUseful, "It counts as useful work"),
        ]),
        Kind::Reading => ("A thread's hardware counters, since its previous row", UNNAMED, size_of::<Reading>(), vec![
            column("instructions", maybe(at!(Reading, instructions)), "Completed"),
            column("cycles", maybe(at!(Reading, cycles)), "Passed"),
        ]),
        Kind::Foreign => ("The events of a Paraver trace that no other table stands for", UNNAMED, 16, vec![
            column("type", plain(WORD), "As in its `.pcf`"),
            column("value", plain(Part::Detail { offset: 8, width: 8 }), "As in its `.pcf`"),
            column("is_further_row", Flag(Flags::FURTHER_ROW), "It was in one record with the row before it"),
        ]),
        Kind::CallPath => ("The totals of a profile, named after the last span of their path", ON_THREAD, size_of::<CallPath>(), vec![
            SOURCE,
            column("path_id", plain(Part::Tag), "With `source`, it names the path"),
            column("parent_id", unless_zero(at!(CallPath, parent)), "The path that it extends"),
            column("type", Text(at!(CallPath, class)), "As in `call_tree`"),
            column("visits", plain(at!(CallPath, visits)), "How often it was entered"),
            column("inclusive_ns", plain(at!(CallPath, inclusive_ns)), "With its callees"),
            column("exclusive_ns", plain(at!(CallPath, exclusive_ns)), "Without them"),
        ]),
        Kind::StartEnd | Kind::Mark | Kind::Pthread | Kind::SchedOut | Kind::MemoryInUse => return None,
    };
    Some(Table {
        kind,
        kinds: KindSet::sharing_a_batch_with(kind),
        name: if kind == Kind::PushPop { "nvtx" } else { kind.key() },
        about,
        columns: [&[RANK, PID], shared, &own, &[TRACK]].concat(),
        detail_words: detail_bytes / 8,
    })
}
