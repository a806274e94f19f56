//! Values that are the same in every trace, so that configurations can select them.

use super::types::Fixed;

/// In Extrae's order, from 1. One number is not in use.
#[rustfmt::skip]
pub static MPI_CALLS: [&str; 219] = [
    "MPI_Send", "MPI_Recv", "MPI_Isend", "MPI_Irecv", "MPI_Wait", "MPI_Waitall", "MPI_Bcast",
    "MPI_Barrier", "MPI_Reduce", "MPI_Allreduce", "MPI_Alltoall", "MPI_Alltoallv", "MPI_Gather",
    "MPI_Gatherv", "MPI_Scatter", "MPI_Scatterv", "MPI_Allgather", "MPI_Allgatherv",
    "MPI_Comm_rank", "MPI_Comm_size", "MPI_Comm_create", "MPI_Comm_dup", "MPI_Comm_split",
    "MPI_Comm_group", "MPI_Comm_free", "MPI_Comm_remote_group", "MPI_Comm_remote_size",
    "MPI_Comm_test_inter", "MPI_Comm_compare", "MPI_Scan", "MPI_Init", "MPI_Finalize", "MPI_Bsend",
    "MPI_Ssend", "MPI_Rsend", "MPI_Ibsend", "MPI_Issend", "MPI_Irsend", "MPI_Test", "MPI_Cancel",
    "MPI_Sendrecv", "MPI_Sendrecv_replace", "MPI_Cart_create", "MPI_Cart_shift", "MPI_Cart_coords",
    "MPI_Cart_get", "MPI_Cart_map", "MPI_Cart_rank", "MPI_Cart_sub", "MPI_Cartdim_get",
    "MPI_Dims_create", "MPI_Graph_get", "MPI_Graph_map", "MPI_Graph_create", "MPI_Graph_neighbors",
    "MPI_Graphdims_get", "MPI_Graph_neighbors_count", "MPI_Topo_test", "MPI_Waitany",
    "MPI_Waitsome", "MPI_Probe", "MPI_Iprobe", "MPI_Win_create", "MPI_Win_free", "MPI_Put",
    "MPI_Get", "MPI_Accumulate", "MPI_Win_fence", "MPI_Win_complete", "MPI_Win_start",
    "MPI_Win_post", "MPI_Win_wait", "MPI_Win_test", "MPI_Win_lock", "MPI_Win_unlock", "MPI_Pack",
    "MPI_Unpack", "MPI_Op_create", "MPI_Op_free", "MPI_Reduce_scatter", "MPI_Attr_delete",
    "MPI_Attr_get", "MPI_Attr_put", "MPI_Group_difference", "MPI_Group_excl", "MPI_Group_free",
    "MPI_Group_incl", "MPI_Group_intersection", "MPI_Group_rank", "MPI_Group_range_excl",
    "MPI_Group_range_incl", "MPI_Group_size", "MPI_Group_translate_ranks", "MPI_Group_union",
    "MPI_Group_compare", "MPI_Intercomm_create", "MPI_Intercomm_merge", "MPI_Keyval_free",
    "MPI_Keyval_create", "MPI_Abort", "MPI_Error_class", "MPI_Errhandler_create",
    "MPI_Errhandler_free", "MPI_Errhandler_get", "MPI_Error_string", "MPI_Errhandler_set",
    "MPI_Get_processor_name", "MPI_Initialized", "MPI_Wtick", "MPI_Wtime", "MPI_Address",
    "MPI_Bsend_init", "MPI_Buffer_attach", "MPI_Buffer_detach", "MPI_Request_free", "MPI_Recv_init",
    "MPI_Send_init", "MPI_Get_count", "MPI_Get_elements", "MPI_Pack_size", "MPI_Rsend_init",
    "MPI_Ssend_init", "MPI_Start", "MPI_Startall", "MPI_Testall", "MPI_Testany",
    "MPI_Test_cancelled", "MPI_Testsome", "MPI_Type_commit", "MPI_Type_contiguous",
    "MPI_Type_extent", "MPI_Type_free", "MPI_Type_hindexed", "MPI_Type_hvector", "MPI_Type_indexed",
    "MPI_Type_lb", "MPI_Type_size", "MPI_Type_struct", "MPI_Type_ub", "MPI_Type_vector",
    "MPI_File_open", "MPI_File_close", "MPI_File_read", "MPI_File_read_all", "MPI_File_write",
    "MPI_File_write_all", "MPI_File_read_at", "MPI_File_read_at_all", "MPI_File_write_at",
    "MPI_File_write_at_all", "MPI_Comm_spawn", "MPI_Comm_spawn_multiple", "MPI_Request_get_status",
    "MPI_Ireduce", "MPI_Iallreduce", "MPI_Ibarrier", "MPI_Ibcast", "MPI_Ialltoall",
    "MPI_Ialltoallv", "MPI_Iallgather", "MPI_Iallgatherv", "MPI_Igather", "MPI_Igatherv",
    "MPI_Iscatter", "MPI_Iscatterv", "MPI_Ireduce_scatter", "MPI_Iscan", "MPI_Reduce_scatter_block",
    "MPI_Ireduce_scatter_block", "MPI_Alltoallw", "MPI_Ialltoallw", "MPI_Get_accumulate",
    "MPI_Dist_graph_create", "MPI_Neighbor_allgather", "MPI_Ineighbor_allgather",
    "MPI_Neighbor_allgatherv", "MPI_Ineighbor_allgatherv", "MPI_Neighbor_alltoall",
    "MPI_Ineighbor_alltoall", "MPI_Neighbor_alltoallv", "MPI_Ineighbor_alltoallv",
    "MPI_Neighbor_alltoallw", "MPI_Ineighbor_alltoallw", "MPI_Fetch_and_op", "MPI_Compare_and_swap",
    "MPI_Win_flush", "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all",
    "MPI_Mprobe", "MPI_Improbe", "MPI_Mrecv", "MPI_Imrecv", "MPI_Comm_split_type",
    "MPI_File_write_all_begin", "MPI_File_write_all_end", "MPI_File_read_all_begin",
    "MPI_File_read_all_end", "MPI_File_write_at_all_begin", "MPI_File_write_at_all_end",
    "MPI_File_read_at_all_begin", "MPI_File_read_at_all_end", "MPI_File_read_ordered",
    "MPI_File_read_ordered_begin", "MPI_File_read_ordered_end", "MPI_File_read_shared",
    "MPI_File_write_ordered", "MPI_File_write_ordered_begin", "MPI_File_write_ordered_end",
    "MPI_File_write_shared", "MPI_Comm_dup_with_info", "MPI_Dist_graph_create_adjacent",
    "MPI_Comm_create_group", "MPI_Exscan", "", "MPI_File_get_info", "MPI_File_get_size",
    "MPI_File_set_view", "MPI_File_set_size",
];

/// In Extrae's order, from 1.
pub static PTHREAD_CALLS: [&str; 13] = [
    "pthread_exit",
    "pthread_create",
    "pthread_join",
    "pthread_detach",
    "pthread_rwlock_wrlock",
    "pthread_rwlock_rdlock",
    "pthread_rwlock_unlock",
    "pthread_mutex_lock",
    "pthread_mutex_unlock",
    "pthread_cond_signal",
    "pthread_cond_broadcast",
    "pthread_cond_wait",
    "pthread_barrier_wait",
];

/// Extrae's, from 0.
#[rustfmt::skip]
pub static STATES: [&str; 33] = [
    "Idle", "Running", "Not created", "Waiting a message", "Blocking Send", "Synchronization",
    "Test/Probe", "Scheduling and Fork/Join", "Wait/WaitAll", "Blocked", "Immediate Send",
    "Immediate Receive", "I/O", "Group Communication", "Tracing Disabled", "Others", "Send Receive",
    "Memory transfer", "Profiling", "On-line analysis", "Remote memory access",
    "Atomic memory operation", "Memory ordering operation", "Distributed locking", "Overhead",
    "One-sided op", "Startup latency", "Waiting links", "Data copy", "RTT", "Allocating memory",
    "Freeing memory", "Configuring accelerator",
];

/// The model's, from 1.
pub const MEMORY_KINDS: &[(u64, &str)] = &{
    use wakeline_model::detail::MEMORY_KINDS as NAMES;
    let (mut all, mut index) = ([(0, ""); NAMES.len()], 0);
    while index < NAMES.len() {
        all[index] = (index as u64 + 1, NAMES[index]);
        index += 1;
    }
    all
};

pub const OPENACC_EVENTS: &[(u64, &str)] = &[
    (1, "Invalid"),
    (2, "Device init"),
    (3, "Device shutdown"),
    (4, "Runtime shutdown"),
    (5, "Enqueue launch"),
    (6, "Enqueue upload"),
    (7, "Enqueue download"),
    (8, "Wait"),
    (9, "Implicit wait"),
    (10, "Compute construct"),
    (11, "Update"),
    (12, "Enter data"),
    (13, "Exit data"),
    (14, "Create"),
    (15, "Delete"),
    (16, "Alloc"),
    (17, "Free"),
];

pub const OPENMP_PARALLEL: &[(u64, &str)] = &[(28, "Parallel")];

pub const OPENMP_TASKS: &[(u64, &str)] =
    &[(1, "Initial"), (2, "Implicit"), (4, "Explicit"), (8, "Target")];

pub const OPENMP_SYNC_REGIONS: &[(u64, &str)] = &[
    (1, "Barrier"),
    (2, "Implicit barrier"),
    (3, "Explicit barrier"),
    (4, "Implementation barrier"),
    (5, "Task wait"),
    (6, "Task group"),
    (7, "Reduction"),
];

pub const OPENMP_LOCKS: &[(u64, &str)] = &[(3, "Lock"), (6, "Locked status")];

/// Extrae's type and value for a recorded construct and its kind. Without a value, it is the name.
pub const EXTRAE_OPENMP: [((u32, u64), Fixed, Option<u64>); 12] = [
    ((0, 28), Fixed::OmpRegion, Some(3)),
    ((1, 2), Fixed::OmpFunction, None),
    ((1, 4), Fixed::OmpTaskFunction, None),
    ((2, 1), Fixed::OmpBarrier, Some(1)),
    ((2, 2), Fixed::OmpBarrier, Some(1)),
    ((10, 1), Fixed::OmpNamedLock, Some(3)),
    ((10, 5), Fixed::OmpUnnamedLock, Some(3)),
    ((11, 1), Fixed::OmpNamedLock, Some(6)),
    ((11, 5), Fixed::OmpUnnamedLock, Some(6)),
    ((15, 1), Fixed::OmpWorksharing, Some(4)),
    ((15, 2), Fixed::OmpWorksharing, Some(5)),
    ((15, 3), Fixed::OmpWorksharing, Some(6)),
];

/// Stands for an OpenMP kind of 0, which would end the span.
pub const UNKNOWN_KIND: u64 = 255;

/// The type of an MPI call. `by_table` is that of the table it was found in.
pub fn mpi_type(name: &str, by_table: Fixed) -> Fixed {
    const ONE_SIDED: [&str; 10] = [
        "put",
        "get",
        "accumulate",
        "get_accumulate",
        "fetch_and_op",
        "compare_and_swap",
        "rput",
        "rget",
        "raccumulate",
        "rget_accumulate",
    ];
    const POINT_TO_POINT: [&str; 6] = ["send", "recv", "probe", "wait", "start", "cancel"];
    const COLLECTIVE: [&str; 7] =
        ["bcast", "barrier", "reduce", "alltoall", "gather", "scatter", "scan"];
    let name = name.strip_prefix("MPI_").unwrap_or(name).to_ascii_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    match by_table {
        _ if name.starts_with("file_") => Fixed::MpiIo,
        _ if name.starts_with("win_") || ONE_SIDED.contains(&name.as_str()) => Fixed::MpiOneSided,
        Fixed::MpiOther if has(&COLLECTIVE) => Fixed::MpiCollective,
        Fixed::MpiOther if has(&POINT_TO_POINT) || name.starts_with("test") => {
            Fixed::MpiPointToPoint
        }
        _ => by_table,
    }
}
