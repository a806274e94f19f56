//! The query of each kind. All give a name, a start, and a duration or value.
//!
//! The name is `*` where the specification does not say how a kind is labelled.

pub const EVENTS: &[(&str, &str)] = &[
    (
        "CUDA call",
        "SELECT iif(value GLOB '*_v[0-9][0-9][0-9][0-9]',
                    substr(value, 1, length(value) - 6), value),
                start, end - start
         FROM calls JOIN StringIds ON id = nameId",
    ),
    (
        "kernel",
        "SELECT value, start, end - start FROM kernels JOIN StringIds ON id = shortName
         WHERE NOT instr(value, 'nccl')",
    ),
    (
        "NCCL kernel",
        "SELECT value, start, end - start FROM kernels JOIN StringIds ON id = shortName
         WHERE instr(value, 'nccl')",
    ),
    (
        "copy or memset",
        "SELECT 'CUDA memcpy ' || CASE copyKind
                WHEN 1 THEN 'Host-to-Device' WHEN 2 THEN 'Device-to-Host'
                WHEN 8 THEN 'Device-to-Device' WHEN 10 THEN 'Peer-to-Peer'
                WHEN 11 THEN 'Unified Host-to-Device' WHEN 12 THEN 'Unified Device-to-Host'
                ELSE 'of kind ' || copyKind END, start, end - start
         FROM CUPTI_ACTIVITY_KIND_MEMCPY
         UNION ALL SELECT 'CUDA memset', start, end - start FROM CUPTI_ACTIVITY_KIND_MEMSET",
    ),
    (
        "graph",
        "SELECT 'Graph Exec ' || graphExecId, start, end - start
         FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
    ),
    ("sync", "SELECT '*', start, end - start FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"),
    (
        "CUDA event",
        "SELECT '*', launched, eventId FROM CUPTI_ACTIVITY_KIND_CUDA_EVENT
         JOIN launches ON process = globalPid >> 24 AND id = correlationId",
    ),
    ("NVTX push/pop", "SELECT name, start, end - start FROM nvtx WHERE eventType IN (59, 70)"),
    ("NVTX start/end", "SELECT name, start, end - start FROM nvtx WHERE eventType IN (60, 71)"),
    ("NVTX mark", "SELECT name, start, 0 FROM nvtx WHERE eventType = 34"),
    ("MPI call", "SELECT name, start, end - start FROM mpi_calls"),
    (
        "OS runtime",
        "SELECT value, start, end - start FROM OSRT_API JOIN StringIds ON id = nameId
         WHERE value NOT GLOB 'pthread_*'",
    ),
    (
        "pthread",
        "SELECT value, start, end - start FROM OSRT_API JOIN StringIds ON id = nameId
         WHERE value GLOB 'pthread_*'",
    ),
    (
        "overhead",
        "SELECT value, start, end - start FROM (
             SELECT start, end, nameId FROM PROFILER_OVERHEAD
             UNION ALL SELECT start, end, nameId FROM CUPTI_ACTIVITY_KIND_OVERHEAD
         ) JOIN StringIds ON id = nameId",
    ),
    // An export can lack a thread's switch out. Its next switch in then ends the stay.
    (
        "running",
        "SELECT 'CPU ' || cpu, start, until - start FROM (
             SELECT *, lead(start) OVER thread AS until
             FROM SCHED_EVENTS WINDOW thread AS (PARTITION BY globalTid ORDER BY start, rowid)
         ) WHERE isSchedIn AND until IS NOT NULL",
    ),
    ("cuBLAS", "SELECT value, start, end - start FROM CUBLAS_EVENTS JOIN StringIds ON id = nameId"),
    ("cuDNN", "SELECT value, start, end - start FROM CUDNN_EVENTS JOIN StringIds ON id = nameId"),
    (
        "OpenACC",
        "SELECT '66000000', start, end - start FROM CUPTI_ACTIVITY_KIND_OPENACC_OTHER
         UNION ALL SELECT '66000001', start, end - start FROM CUPTI_ACTIVITY_KIND_OPENACC_DATA
         UNION ALL SELECT '66000002', start, end - start FROM CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH",
    ),
    (
        "device memory",
        "SELECT iif(memoryOperationType = 0, '66500001', '66500002'), start, bytes
         FROM CUDA_GPU_MEMORY_USAGE_EVENTS",
    ),
    ("GPU metric", "SELECT '' || (9400 + metricId), timestamp, value FROM GPU_METRICS"),
];

pub const DETAILS: &[(&str, &str)] = &[
    (
        "kernel's full name",
        "SELECT value, start, end - start FROM kernels JOIN StringIds ON id = demangledName",
    ),
    ("bytes of copy or memset", "SELECT '*', start, bytes FROM gpu_work WHERE tag = '55002'"),
    ("launch line", "SELECT tag, launched, max(start - launched, 0) FROM launch_lines"),
    ("bytes of launch line", "SELECT tag, launched, bytes FROM launch_lines"),
    (
        "bytes of MPI line",
        "SELECT '*', start, size FROM MPI_P2P_EVENTS JOIN StringIds ON id = textId
         WHERE value LIKE '%send%'",
    ),
];

pub const KERNEL_NUMBERS: [(u32, &str); 10] = [
    (9101, "gridX"),
    (9102, "gridY"),
    (9103, "gridZ"),
    (9104, "blockX"),
    (9105, "blockY"),
    (9106, "blockZ"),
    (9107, "staticSharedMemory"),
    (9108, "dynamicSharedMemory"),
    (9109, "localMemoryTotal"),
    (9110, "registersPerThread"),
];
