//! Temporary tables and views that let one query serve every version of the export.

use anyhow::Result;
use rusqlite::Connection;

use super::has_table;

const HOST: &str = "start, end, globalTid, nameId";
const MPI: &str = "start, end, globalTid, textId";

/// An export leaves out the tables that it does not use. Each gets an empty stand-in.
const OPTIONAL: &[(&str, &str)] = &[
    ("CUPTI_ACTIVITY_KIND_RUNTIME", "start, end, globalTid, nameId, eventClass, correlationId"),
    (
        "CUPTI_ACTIVITY_KIND_KERNEL",
        "start, end, globalPid, correlationId, shortName, demangledName, gridX, gridY, gridZ,
         blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory, localMemoryTotal,
         registersPerThread",
    ),
    ("CUPTI_ACTIVITY_KIND_MEMCPY", "start, end, globalPid, correlationId, bytes, copyKind"),
    ("CUPTI_ACTIVITY_KIND_MEMSET", "start, end, globalPid, correlationId, bytes"),
    ("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "start, end, globalPid, correlationId, graphExecId"),
    ("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", "start, end"),
    ("CUPTI_ACTIVITY_KIND_CUDA_EVENT", "globalPid, correlationId, eventId"),
    ("CUPTI_ACTIVITY_KIND_OVERHEAD", HOST),
    ("CUPTI_ACTIVITY_KIND_OPENACC_DATA", HOST),
    ("CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", HOST),
    ("CUPTI_ACTIVITY_KIND_OPENACC_OTHER", HOST),
    ("CUBLAS_EVENTS", HOST),
    ("CUDNN_EVENTS", HOST),
    ("CUDA_GPU_MEMORY_USAGE_EVENTS", "start, bytes, memoryOperationType"),
    ("GPU_METRICS", "timestamp, metricId, value"),
    ("NVTX_EVENTS", "start, end, globalTid, eventType, text, textId, domainId"),
    ("MPI_P2P_EVENTS", "start, end, globalTid, textId, size"),
    ("MPI_COLLECTIVES_EVENTS", MPI),
    ("MPI_START_WAIT_EVENTS", MPI),
    ("MPI_OTHER_EVENTS", MPI),
    ("OSRT_API", HOST),
    ("PROFILER_OVERHEAD", HOST),
    ("SCHED_EVENTS", "start, cpu, isSchedIn, globalTid"),
    ("TARGET_INFO_SESSION_START_TIME", "utcEpochNs"),
    ("TARGET_INFO_SYSTEM_ENV", "name, value"),
    ("TARGET_INFO_GPU", "name"),
    ("META_DATA_CAPTURE", "name, value"),
    ("ThreadNames", "nameId"),
];

const VIEWS: &str = "
    CREATE TEMP VIEW kernels AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL;

    -- Class 67 is a second row for a call that has a backtrace.
    CREATE TEMP VIEW calls AS SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE eventClass != 67;

    -- Correlation ids are per process, and 0 means none.
    CREATE TEMP VIEW launches AS
        SELECT globalTid >> 24 AS process, correlationId AS id, min(start) AS launched
        FROM calls WHERE correlationId != 0 GROUP BY 1, 2;

    CREATE TEMP VIEW gpu_work AS
        SELECT '55001' AS tag, start, 0 AS bytes, globalPid, correlationId FROM kernels
        UNION ALL SELECT '55001', start, 0, globalPid, correlationId
            FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE
        UNION ALL SELECT '55002', start, bytes, globalPid, correlationId
            FROM CUPTI_ACTIVITY_KIND_MEMCPY
        UNION ALL SELECT '55002', start, bytes, globalPid, correlationId
            FROM CUPTI_ACTIVITY_KIND_MEMSET;

    CREATE TEMP VIEW launch_lines AS
        SELECT * FROM gpu_work JOIN launches ON process = globalPid >> 24 AND id = correlationId;

    CREATE TEMP VIEW nvtx AS
        SELECT start, end, globalTid, eventType, domainId, coalesce(text, value, '') AS name
        FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId;

    -- A wait has a row for each of its requests. Old exports have ranges in place of tables.
    CREATE TEMP VIEW mpi_calls AS
        SELECT value AS name, start, end FROM (
            SELECT start, end, globalTid, textId FROM MPI_P2P_EVENTS
            UNION ALL SELECT start, end, globalTid, textId FROM MPI_COLLECTIVES_EVENTS
            UNION ALL SELECT start, end, globalTid, textId FROM MPI_OTHER_EVENTS
            UNION ALL SELECT * FROM (
                SELECT DISTINCT start, end, globalTid, textId FROM MPI_START_WAIT_EVENTS)
        ) JOIN StringIds ON id = textId
        UNION ALL SELECT name, start, end FROM nvtx
        WHERE eventType = 59 AND (globalTid >> 24, domainId) IN (
            SELECT globalTid >> 24, domainId FROM nvtx WHERE eventType = 75 AND name = 'MPI');
";

pub fn create(db: &Connection) -> Result<()> {
    db.execute_batch("PRAGMA temp_store = MEMORY")?;
    for (table, columns) in OPTIONAL {
        if !has_table(db, table)? {
            db.execute_batch(&format!("CREATE TEMP TABLE {table} ({columns})"))?;
        }
    }
    Ok(db.execute_batch(VIEWS)?)
}
