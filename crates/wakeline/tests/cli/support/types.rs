//! Event types and tags, copied from `docs/reference/paraver.md` and not from the writer.

pub const CUDA_CALL: u32 = 63_000_000;
pub const COPY: u32 = 63_000_001;
pub const COPY_BYTES: u32 = 63_000_002;
pub const KERNEL: u32 = 63_000_006;
pub const NCCL_KERNEL: u32 = 63_000_007;
pub const GRAPH: u32 = 63_000_008;
pub const KERNEL_FULL_NAME: u32 = 63_000_010;
pub const GRAPH_ID: u32 = 63_000_100;
pub const GRAPH_EXEC_ID: u32 = 63_000_101;
pub const GRAPH_NODE: u32 = 63_000_102;
pub const GRAPH_CREATION: u32 = 63_000_103;
pub const SYNC: u32 = 63_000_200;
pub const CUBLAS: u32 = 63_000_300;
pub const CUDNN: u32 = 63_000_301;
pub const CORRELATION: u32 = 9200;
pub const CUDA_EVENT: u32 = 9301;
pub const MEMORY_IN_USE: u32 = 66_500_000;
pub const ALLOCATION: u32 = 66_500_001;
pub const RELEASE: u32 = 66_500_002;

pub const MARK: u32 = 9003;
pub const START_END: u32 = 9004;
pub const START_END_DOMAIN: u32 = 9005;
pub const NCCL_RANGE: u32 = 9500;
/// Of the first domain.
pub const RANGE: u32 = 9600;
pub const NESMIK_RANGE: u32 = 81_000;

pub const MPI_P2P: u32 = 50_000_001;
pub const MPI_COLLECTIVE: u32 = 50_000_002;
pub const MPI_OTHER: u32 = 50_000_003;
pub const MPI_ONE_SIDED: u32 = 50_000_004;
pub const MPI_IO: u32 = 50_000_005;
/// Followed by the bytes received and the root.
pub const COLLECTIVE_SENT: u32 = 50_100_001;
/// Followed by the peer and the tag.
pub const MESSAGE_BYTES: u32 = 50_200_001;

/// Followed by data and launch.
pub const OPENACC_OTHER: u32 = 66_000_000;
pub const OPENACC_SOURCE: u32 = 66_100_000;
pub const OPENACC_FUNCTION: u32 = 66_200_000;
pub const OPENACC_BYTES: u32 = 66_300_001;
pub const OPENMP_PARALLEL: u32 = 60_000_001;
pub const OPENMP_TASK: u32 = 60_000_002;
pub const OPENMP_SYNC: u32 = 60_000_003;
/// The first of them.
pub const OPENMP_OTHERS: u32 = 60_000_100;
pub const OS_CALL: u32 = 66_400_000;
pub const PTHREAD: u32 = 61_000_000;
pub const RUNNING: u32 = 66_800_000;
pub const OVERHEAD: u32 = 66_900_000;

/// Counters add their id to these three.
pub const GPU_METRIC: u32 = 9400;
pub const NIC_METRIC: u32 = 9500;
pub const CPU_COUNTER: u32 = 66_600_000;
/// The first type for a counter or field whose usual one is taken.
pub const SPARE: u32 = 67_000_000;

pub const LAUNCH_TAG: u64 = 55_001;
pub const COPY_TAG: u64 = 55_002;
