//! The format's numbers.

pub const UNDEFINED: u32 = u32::MAX;

pub const END_OF_CHUNK: u8 = 0;
pub const END_OF_FILE: u8 = 2;
/// The mark of a chunk, and that of little-endian numbers.
pub const CHUNK_MARK: [u8; 2] = [3, 0x42];
/// The mark, and the numbers of the first and the last event.
pub const CHUNK_HEADER_BYTES: usize = 18;
pub const CHUNK_BYTES: std::ops::RangeInclusive<u64> = 256 << 10..=16 << 20;

pub mod event {
    pub const TIME: u8 = 5;
    pub const ATTRIBUTES: u8 = 6;
    /// Those from here on are events.
    pub const BUFFER_FLUSH: u8 = 10;
    pub const MEASUREMENT: u8 = 11;
    pub const ENTER: u8 = 12;
    pub const LEAVE: u8 = 13;
    pub const SEND: u8 = 14;
    pub const ISEND: u8 = 15;
    pub const ISEND_COMPLETE: u8 = 16;
    pub const IRECV_REQUEST: u8 = 17;
    pub const RECV: u8 = 18;
    pub const IRECV: u8 = 19;
    pub const REQUEST_TEST: u8 = 20;
    pub const REQUEST_CANCELLED: u8 = 21;
    pub const COLLECTIVE_BEGIN: u8 = 22;
    pub const COLLECTIVE_END: u8 = 23;
    pub const METRIC: u8 = 31;
    pub const PARAMETER_STRING: u8 = 32;
    pub const PARAMETER_UNSIGNED: u8 = 34;
    pub const RMA_PUT: u8 = 46;
    pub const RMA_GET: u8 = 47;
    pub const RMA_COMPLETE_BLOCKING: u8 = 49;
    pub const RMA_COMPLETE: u8 = 50;
    pub const CONTEXT_ENTER: u8 = 66;
    pub const CONTEXT_LEAVE: u8 = 67;
    pub const IO_CREATE: u8 = 69;
    pub const IO_DESTROY: u8 = 70;
    pub const IO_SEEK: u8 = 72;
    pub const IO_DELETE: u8 = 74;
    pub const IO_BEGIN: u8 = 75;
    pub const IO_COMPLETE: u8 = 78;
    pub const IO_CANCELLED: u8 = 79;
    pub const PROGRAM_BEGIN: u8 = 83;
    pub const PROGRAM_END: u8 = 84;
    pub const COLLECTIVE_REQUEST: u8 = 85;
    pub const COLLECTIVE_COMPLETE: u8 = 86;

    /// The oldest records with one number have no length.
    #[inline(always)]
    pub const fn is_bare(id: u8) -> bool {
        matches!(id, 12 | 13 | 16 | 17 | 20 | 21 | 24 | 28..=30)
    }

    /// What the records are called that no kind of event stands for.
    pub const fn family(id: u8) -> &'static str {
        match id {
            ATTRIBUTES => "attributes of calls and kernels",
            ENTER => "artificial regions of streams",
            METRIC => "device memory in use",
            24 | 25 | 53..=56 | 62..=65 => "forks, joins and teams of threads",
            26 | 27 | 57 | 58 => "locks of threads",
            28..=30 | 59..=61 => "creations and switches of tasks",
            32..=34 => "parameters of calls and kernels",
            35..=52 => "remote memory access",
            68 => "call-stack samples",
            69..=82 => "locks, flags and tests of files",
            87 | 88 => "creations and ends of communicators",
            _ => "records of a later OTF2",
        }
    }
}

pub mod definition {
    pub const CLOCK: u8 = 5;
    pub const PARADIGM: u8 = 6;
    pub const IO_PARADIGM: u8 = 8;
    pub const STRING: u8 = 10;
    pub const ATTRIBUTE: u8 = 11;
    pub const NODE: u8 = 12;
    pub const LOCATION_GROUP: u8 = 13;
    pub const LOCATION: u8 = 14;
    pub const REGION: u8 = 15;
    pub const GROUP: u8 = 18;
    pub const METRIC_MEMBER: u8 = 19;
    pub const METRIC_CLASS: u8 = 20;
    pub const METRIC_INSTANCE: u8 = 21;
    pub const COMMUNICATOR: u8 = 22;
    pub const PARAMETER: u8 = 23;
    pub const WINDOW: u8 = 24;
    pub const NODE_PROPERTY: u8 = 26;
    pub const NODE_DOMAIN: u8 = 27;
    pub const GROUP_PROPERTY: u8 = 28;
    pub const LOCATION_PROPERTY: u8 = 29;
    pub const CALLING_CONTEXT: u8 = 34;
    pub const FILE: u8 = 38;
    pub const DIRECTORY: u8 = 39;
    pub const HANDLE: u8 = 40;
    pub const HANDLE_STATE: u8 = 41;
    pub const INTER_COMMUNICATOR: u8 = 43;

    /// Of one location.
    pub const MAPPING: u8 = 5;
    pub const CLOCK_OFFSET: u8 = 6;
}

/// What a mapping table is about.
#[derive(Clone, Copy)]
pub enum Mapping {
    String = 0,
    Attribute = 1,
    Region = 3,
    Metric = 5,
    Communicator = 6,
    Parameter = 7,
    Window = 8,
    Context = 10,
    File = 12,
    Handle = 13,
}

/// The types of values.
pub mod value {
    pub const U8: u8 = 1;
    pub const U16: u8 = 2;
    pub const U32: u8 = 3;
    pub const U64: u8 = 4;
    pub const I8: u8 = 5;
    pub const I16: u8 = 6;
    pub const I32: u8 = 7;
    pub const I64: u8 = 8;
    pub const F32: u8 = 9;
    pub const F64: u8 = 10;
    pub const STRING: u8 = 11;
}

pub mod paradigm {
    pub const USER: u8 = 1;
    pub const COMPILER: u8 = 2;
    pub const OPENMP: u8 = 3;
    pub const MPI: u8 = 4;
    pub const CUDA: u8 = 5;
    pub const MEASUREMENT: u8 = 6;
    pub const PTHREAD: u8 = 7;
    pub const SHMEM: u8 = 13;
    pub const OPENACC: u8 = 18;
    pub const OPENCL: u8 = 19;
    pub const SAMPLING: u8 = 21;
    pub const NONE: u8 = 22;
    pub const HIP: u8 = 23;
    pub const KOKKOS: u8 = 24;
    pub const OPENMP_TARGET: u8 = 25;

    /// The parallel ones that we write, with their names and classes.
    pub const CLASSES: [(u8, &str, u8); 5] = [
        (MPI, "MPI", 0),
        (OPENMP, "OpenMP", 1),
        (PTHREAD, "Pthread", 2),
        (CUDA, "CUDA", 3),
        (OPENACC, "OpenACC", 3),
    ];
}

pub mod role {
    pub const FUNCTION: u8 = 1;
    pub const WRAPPER: u8 = 2;
    pub const CODE: u8 = 4;
    pub const PARALLEL: u8 = 5;
    pub const MASTER: u8 = 11;
    pub const CRITICAL: u8 = 12;
    pub const CRITICAL_BLOCK: u8 = 13;
    pub const BARRIER: u8 = 15;
    pub const IMPLICIT_BARRIER: u8 = 16;
    pub const FLUSH: u8 = 17;
    pub const ORDERED: u8 = 18;
    pub const TASK: u8 = 20;
    pub const TASK_CREATE: u8 = 21;
    pub const TASK_WAIT: u8 = 22;
    pub const ONE_TO_ALL: u8 = 23;
    pub const ALL_TO_ONE: u8 = 24;
    pub const ALL_TO_ALL: u8 = 25;
    pub const OTHER_COLLECTIVE: u8 = 26;
    pub const FILE_IO: u8 = 27;
    pub const POINT_TO_POINT: u8 = 28;
    pub const DATA_TRANSFER: u8 = 30;
    pub const ARTIFICIAL: u8 = 31;
    pub const UNTIED_TASK: u8 = 34;
    pub const FILE_METADATA: u8 = 38;
}

/// The types of locations, of their groups, and the domains of the nodes that those are on.
pub mod place {
    pub const THREAD: u8 = 1;
    pub const STREAM: u8 = 2;
    pub const METRICS: u8 = 3;

    pub const PROCESS: u8 = 1;
    pub const ACCELERATOR: u8 = 2;

    pub const MACHINE: u8 = 0;
    pub const HOST: u8 = 1;
    pub const DEVICE: u8 = 7;
    pub const DEVICE_PROPERTIES: [&str; 3] = ["Device name", "UUID", "PCI bus"];
}

/// The types of groups.
pub mod group {
    /// All locations of a paradigm. Its other groups list positions in this one.
    pub const LOCATIONS: u8 = 4;
    pub const RANKS: u8 = 5;
    pub const SELF: u8 = 6;
}

/// The operations that move data, by number. Later ones make and free handles.
pub const COLLECTIVES: [&str; 17] = [
    "MPI_Barrier",
    "MPI_Bcast",
    "MPI_Gather",
    "MPI_Gatherv",
    "MPI_Scatter",
    "MPI_Scatterv",
    "MPI_Allgather",
    "MPI_Allgatherv",
    "MPI_Alltoall",
    "MPI_Alltoallv",
    "MPI_Alltoallw",
    "MPI_Allreduce",
    "MPI_Reduce",
    "MPI_Reduce_scatter",
    "MPI_Scan",
    "MPI_Exscan",
    "MPI_Reduce_scatter_block",
];
