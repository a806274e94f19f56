-- The CUDA reports. `$NAME` is an operation's name, as the report's arguments choose it.

-- query: cuda_api_sum
SELECT $H, count(*) AS "Num Calls", $S, api AS Name
FROM (SELECT end - start AS ns, api FROM calls) GROUP BY api
ORDER BY "Total Time (ns)" DESC

-- query: cuda_api_trace
SELECT start AS "Start (ns)", end - start AS "Duration (ns)", api AS Name, returnValue AS Result,
    correlation AS CorrID, pid AS Pid, tid AS Tid, priority AS "T-Pri", value AS "Thread Name"
FROM calls LEFT JOIN ThreadNames t ON globalTid = thread LEFT JOIN StringIds s ON s.id = t.nameId
ORDER BY "Start (ns)"

-- query: cuda_gpu_kern_sum
SELECT $H, count(*) AS Instances, $S, $NAME AS Name FROM ops WHERE kind = 'kernel' GROUP BY Name
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_kern_gb_sum
SELECT $H, count(*) AS Instances, $S, grid AS GridXYZ, block AS BlockXYZ, $NAME AS Name
FROM ops WHERE kind = 'kernel' GROUP BY grid, block, Name
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_mem_time_sum
SELECT $H, count(*) AS Count, $S, demangled AS Operation
FROM ops WHERE kind IN ('copy', 'memset') GROUP BY Operation
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_mem_size_sum
SELECT sum(bytes) / 1e6 AS "Total (MB)", count(*) AS Count, $S(|bytes / 1e6| (MB)),
    demangled AS Operation
FROM ops WHERE kind IN ('copy', 'memset') GROUP BY Operation
ORDER BY "Total (MB)" DESC

-- query: cuda_gpu_sum
SELECT $H, count(*) AS Instances, $S,
    iif(kind = 'kernel', 'CUDA_KERNEL', 'MEMORY_OPER') AS Category, $NAME AS Operation
FROM ops WHERE kind != 'graph' GROUP BY Category, Operation
ORDER BY "Total Time (ns)" DESC

-- query: cuda_api_gpu_sum
SELECT $H, count(*) AS Instances, $S, Category, Operation
FROM (
    SELECT ns, iif(kind = 'kernel', 'CUDA_KERNEL', 'MEMORY_OPER') AS Category, $NAME AS Operation
    FROM ops WHERE kind != 'graph'
    UNION ALL SELECT end - start, 'CUDA_API', api FROM calls)
GROUP BY Category, Operation
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_trace
SELECT start AS "Start (ns)", ns AS "Duration (ns)", correlation AS CorrId,
    nullif(gridX, 0) AS GrdX, nullif(gridY, 0) AS GrdY, nullif(gridZ, 0) AS GrdZ,
    nullif(blockX, 0) AS BlkX, nullif(blockY, 0) AS BlkY, nullif(blockZ, 0) AS BlkZ,
    nullif(registersPerThread, 0) AS "Reg/Trd", staticSharedMemory / 1e6 AS "StcSMem (MB)",
    dynamicSharedMemory / 1e6 AS "DymSMem (MB)", bytes / 1e6 AS "Bytes (MB)",
    bytes * (1000000000 / ns) / 1e6 AS "Throughput (MB/s)",
    (SELECT label FROM memory_kinds WHERE id = src) AS SrcMemKd,
    (SELECT label FROM memory_kinds WHERE id = dst) AS DstMemKd,
    ifnull((SELECT name FROM TARGET_INFO_GPU WHERE id = gpu), 'Unknown GPU') || ' (' || gpu || ')'
        AS Device,
    context AS Ctx, green AS GreenCtx, stream AS Strm, $NAME AS Name
FROM ops WHERE kind != 'graph'
ORDER BY "Start (ns)"

-- query: cuda_kern_exec_trace
SELECT callStart AS "API Start (ns)", callEnd - callStart AS "API Dur (ns)",
    iif(start > callEnd, callEnd, NULL) AS "Queue Start (ns)",
    iif(start > callEnd, start - callEnd, NULL) AS "Queue Dur (ns)",
    start AS "Kernel Start (ns)", ns AS "Kernel Dur (ns)",
    max(end, callEnd) - callStart AS "Total Dur (ns)", pid AS PID, tid AS TID, device AS DevId,
    api AS "API Function", grid AS GridXYZ, block AS BlockXYZ, $NAME AS "Kernel Name"
FROM ops WHERE kind = 'kernel' AND launch IS NOT NULL
ORDER BY "API Start (ns)"

-- query: cuda_kern_exec_sum
SELECT pid AS PID, tid AS TID, device AS DevId, count(*) AS Count, count(queued) AS QCount,
    $S(T|total| (ns)), $S(A|called| (ns)), $S(Q|queued| (ns)), $S(K|ns| (ns)),
    api AS "API Name", $NAME AS "Kernel Name", sum(total) AS _total
FROM (SELECT *, max(end, callEnd) - callStart AS total, callEnd - callStart AS called,
        iif(start > callEnd, start - callEnd, NULL) AS queued
    FROM ops WHERE kind = 'kernel' AND launch IS NOT NULL)
GROUP BY pid, tid, device, api, "Kernel Name"
ORDER BY _total DESC

-- query: um_sum
SELECT printf('0x%X', address) AS "Virtual Address",
    total(bytes) FILTER (WHERE copyKind = 11) / 1e6 AS "HtoD Migration Size (MB)",
    total(bytes) FILTER (WHERE copyKind = 12) / 1e6 AS "DtoH Migration Size (MB)",
    (SELECT sum(f.address = ops.address) FROM CUDA_UM_CPU_PAGE_FAULT_EVENTS f)
        AS "CPU Page Faults",
    (SELECT sum((f.address = ops.address) * numberOfPageFaults)
        FROM CUDA_UM_GPU_PAGE_FAULT_EVENTS f) AS "GPU Page Faults",
    1e3 * sum(bytes) / sum(ns) AS "Migration Throughput (MB/s)", sum(bytes) AS _bytes
FROM ops WHERE copyKind IN (11, 12) AND address IS NOT NULL GROUP BY address
ORDER BY _bytes DESC

-- query: um_total_sum
SELECT total(bytes) FILTER (WHERE copyKind = 11) / 1e6 AS "Total HtoD Migration Size (MB)",
    total(bytes) FILTER (WHERE copyKind = 12) / 1e6 AS "Total DtoH Migration Size (MB)",
    (SELECT sum(1) FROM CUDA_UM_CPU_PAGE_FAULT_EVENTS) AS "Total CPU Page Faults",
    (SELECT sum(numberOfPageFaults) FROM CUDA_UM_GPU_PAGE_FAULT_EVENTS) AS "Total GPU PageFaults",
    printf('0x%X', min(address)) AS "Minimum Virtual Address",
    printf('0x%X', max(address)) AS "Maximum Virtual Address"
FROM ops WHERE copyKind IN (11, 12) AND address IS NOT NULL HAVING count(*) > 0
ORDER BY "Minimum Virtual Address"

-- query: um_cpu_page_faults_sum
SELECT count(*) AS "CPU Page Faults", value AS "CPU Instruction Address"
FROM CUDA_UM_CPU_PAGE_FAULT_EVENTS JOIN StringIds ON id = CpuInstruction GROUP BY value
ORDER BY "CPU Page Faults" DESC
