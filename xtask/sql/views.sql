-- Temporary tables that give every version of the export one shape, for conformance.
-- Missing tables and columns have been filled in by then, and `environment` and `openmp` made.

-- query: views
CREATE TEMP TABLE calls AS
SELECT rowid AS id, start, end, globalTid AS thread, globalTid >> 24 & 0xFFFFFF AS pid,
    globalTid & 0xFFFFFF AS tid, nameId, correlationId AS correlation, returnValue,
    (SELECT iif(value GLOB '*_v[0-9][0-9][0-9][0-9]', substr(value, 1, length(value) - 6), value)
        FROM StringIds WHERE id = nameId) AS api
FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE eventClass != 67;
CREATE INDEX temp.calls_by_correlation ON calls (correlation);
CREATE UNIQUE INDEX temp.calls_by_id ON calls (id);

CREATE TEMP TABLE call_names (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO call_names SELECT id, value FROM StringIds WHERE id IN (SELECT nameId FROM calls);

CREATE TEMP TABLE work (
    id INTEGER PRIMARY KEY, kind TEXT, start INT, end INT, pid INT, device INT, context INT,
    green INT, stream INT, correlation INT, kernel INT, bytes INT, copyKind INT, src INT, dst INT,
    address INT, launch INT);
INSERT INTO work (kind, start, end, pid, device, context, green, stream, correlation, kernel,
    bytes, copyKind, src, dst, address)
SELECT 'kernel', start, end, globalPid >> 24 & 0xFFFFFF, deviceId, contextId, greenContextId,
    streamId, correlationId, rowid, NULL, NULL, NULL, NULL, NULL FROM CUPTI_ACTIVITY_KIND_KERNEL
UNION ALL SELECT 'copy', start, end, globalPid >> 24 & 0xFFFFFF, deviceId, contextId,
    greenContextId, streamId, correlationId, NULL, bytes, copyKind, srcKind, dstKind,
    virtualAddress FROM CUPTI_ACTIVITY_KIND_MEMCPY
UNION ALL SELECT 'memset', start, end, globalPid >> 24 & 0xFFFFFF, deviceId, contextId,
    greenContextId, streamId, correlationId, NULL, bytes, NULL, memKind, NULL, NULL
    FROM CUPTI_ACTIVITY_KIND_MEMSET
UNION ALL SELECT 'graph', start, end, globalPid >> 24 & 0xFFFFFF, deviceId, contextId,
    greenContextId, streamId, correlationId, NULL, NULL, NULL, NULL, NULL, NULL
    FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
-- 0 is no context.
UPDATE work SET green = NULL WHERE green = 0;

CREATE TEMP TABLE outer_calls AS SELECT * FROM calls c
WHERE correlation != 0 AND NOT EXISTS (SELECT 1 FROM calls o
    WHERE (o.correlation, o.thread) = (c.correlation, c.thread)
        AND o.start <= c.start AND o.end >= c.end
        AND (o.end - o.start > c.end - c.start OR o.id < c.id));
CREATE INDEX temp.outer_calls_by_correlation ON outer_calls (correlation);
UPDATE work SET launch = coalesce(
    (SELECT id FROM outer_calls c WHERE (c.correlation, c.pid) = (work.correlation, work.pid)
        AND c.start <= work.start ORDER BY c.start DESC LIMIT 1),
    (SELECT id FROM outer_calls c WHERE (c.correlation, c.pid) = (work.correlation, work.pid)
        ORDER BY c.start LIMIT 1));

-- An event's device is its process's ordinal. `gpu` is the id in TARGET_INFO_GPU.
CREATE TEMP TABLE gpus AS SELECT pid, device, coalesce(
    (SELECT gpuId FROM TARGET_INFO_CUDA_DEVICE d WHERE (d.pid, cudaId) = (w.pid, device)),
    (SELECT min(id) FROM TARGET_INFO_GPU WHERE smCount IS NOT 0 AND cuDevice = ifnull(
        (SELECT json_extract('[' || value || ']', '$[' || device || ']') FROM environment
            WHERE name = 'CUDA_VISIBLE_DEVICES'), device)),
    device) AS gpu
FROM (SELECT DISTINCT pid, device FROM work) w;

CREATE TEMP TABLE ops AS
SELECT w.*, gpu, thread, tid, c.start AS callStart, c.end AS callEnd, nameId AS callName, api,
    CASE kind WHEN 'kernel' THEN d.value WHEN 'memset' THEN '[CUDA memset]'
        ELSE '[CUDA memcpy ' || label || ']' END AS demangled,
    s.value AS base, m.value AS mangled, ifnull(s.value LIKE 'nccl%', 0) AS isNccl,
    gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread,
    staticSharedMemory, dynamicSharedMemory,
    printf('%4d %4d %4d', gridX, gridY, gridZ) AS grid,
    printf('%4d %4d %4d', blockX, blockY, blockZ) AS block, w.end - w.start AS ns, NULL AS nvtx
FROM work w JOIN gpus USING (pid, device) LEFT JOIN calls c ON c.id = launch
LEFT JOIN CUPTI_ACTIVITY_KIND_KERNEL k ON k.rowid = kernel
LEFT JOIN StringIds d ON d.id = demangledName LEFT JOIN StringIds s ON s.id = shortName
LEFT JOIN StringIds m ON m.id = mangledName LEFT JOIN copy_kinds ON copy_kinds.id = copyKind;
CREATE INDEX temp.ops_by_launch ON ops (thread, callStart);
CREATE UNIQUE INDEX temp.ops_by_id ON ops (id);

CREATE TEMP TABLE domains AS
SELECT globalTid >> 24 & 0xFFFFFF AS pid, domainId,
    max(coalesce(text, (SELECT value FROM StringIds WHERE id = textId))) AS domain
FROM NVTX_EVENTS WHERE eventType = 75 GROUP BY 1, 2;

-- Ids follow the order in which an outer range comes before those inside it.
CREATE TEMP TABLE ranges (
    id INTEGER PRIMARY KEY, start INT, end INT, ns INT, thread INT, pid INT, tid INT,
    domainId INT, domain TEXT, text TEXT, name TEXT, style TEXT, canOwn INT, payload TEXT);
INSERT INTO ranges
SELECT NULL, start, end, end - start, globalTid, globalTid >> 24 & 0xFFFFFF, globalTid & 0xFFFFFF,
    ifnull(e.domainId, 0), domain, coalesce(text, value, ''),
    ifnull(domain, '') || ':' || coalesce(text, value, ''),
    iif(eventType = 59, 'PushPop', 'StartEnd'), ifnull(endGlobalTid, globalTid) = globalTid,
    coalesce(jsonText, (SELECT value FROM StringIds WHERE id = jsonTextId))
FROM NVTX_EVENTS e LEFT JOIN StringIds ON id = textId
LEFT JOIN domains d ON (d.pid, d.domainId) = (globalTid >> 24 & 0xFFFFFF, e.domainId)
WHERE eventType IN (59, 60) AND end IS NOT NULL ORDER BY start, end DESC, e.rowid;
CREATE INDEX temp.ranges_by_start ON ranges (thread, start);

CREATE TEMP TABLE parents AS
SELECT c.id, max(p.id) AS parent, c.ns FROM ranges p CROSS JOIN ranges c
    ON c.thread = p.thread AND c.start BETWEEN p.start AND p.end AND c.end <= p.end
WHERE c.domainId = p.domainId AND c.id > p.id AND p.style = 'PushPop' AND c.style = 'PushPop'
GROUP BY c.id;
CREATE INDEX temp.children ON parents (parent);

CREATE TEMP TABLE tree (id INTEGER PRIMARY KEY, parent, level, stack, children, childNs);
WITH descent (id, parent, level, stack) AS (
    SELECT id, NULL, 0, ':' || id FROM ranges WHERE id NOT IN (SELECT id FROM parents)
    UNION ALL SELECT p.id, d.id, level + 1, stack || ':' || p.id
    FROM descent d JOIN parents p ON p.parent = d.id)
INSERT INTO tree SELECT d.*, count(p.id), ifnull(sum(ns), 0)
FROM descent d LEFT JOIN parents p ON p.parent = d.id GROUP BY d.id;

CREATE TEMP TABLE owned AS
SELECT r.id AS range, o.id AS op FROM ranges r CROSS JOIN ops o
    ON o.thread = r.thread AND callStart BETWEEN r.start AND r.end AND callEnd <= r.end
WHERE canOwn;
CREATE INDEX temp.owners ON owned (op);
CREATE INDEX temp.possessions ON owned (range);
UPDATE ops SET nvtx = (SELECT text FROM ranges
    WHERE ranges.id = (SELECT max(range) FROM owned WHERE op = ops.id)) WHERE kind = 'kernel';

CREATE TEMP TABLE projections AS
SELECT range AS id, min(start) AS first, max(end) AS last, count(*) AS ops,
    (SELECT gpu FROM owned f JOIN ops ON ops.id = f.op WHERE f.range = owned.range
        AND EXISTS (SELECT 1 FROM GPU_METRICS) ORDER BY start LIMIT 1) AS firstGpu
FROM owned JOIN ops ON ops.id = op GROUP BY range;

CREATE TEMP TABLE mpi_rows AS
SELECT start, end, end - start AS ns, globalTid AS thread, source, value AS name, tag, peer, root,
    size, recvSize,
    row_number() OVER (PARTITION BY globalTid, start, end, textId ORDER BY number) AS nth
FROM (
    SELECT 'p2p' AS source, rowid AS number, start, end, globalTid, textId, tag,
        remoteRank AS peer, NULL AS root, size, NULL AS recvSize FROM MPI_P2P_EVENTS
    UNION ALL SELECT 'collective', rowid, start, end, globalTid, textId, NULL, NULL, rootRank,
        size, recvSize FROM MPI_COLLECTIVES_EVENTS
    UNION ALL SELECT 'start_wait', rowid, start, end, globalTid, textId, NULL, NULL, NULL, NULL,
        NULL FROM MPI_START_WAIT_EVENTS
    UNION ALL SELECT 'other', rowid, start, end, globalTid, textId, NULL, NULL, NULL, NULL, NULL
        FROM MPI_OTHER_EVENTS
) JOIN StringIds ON id = textId WHERE end IS NOT NULL
UNION ALL SELECT start, end, ns, thread, 'nvtx', text, NULL, NULL, NULL, NULL, NULL, 1
FROM ranges WHERE domain = 'MPI' AND style = 'PushPop';

CREATE TEMP TABLE ranks AS
WITH workers AS (SELECT pid FROM ops UNION SELECT thread >> 24 & 0xFFFFFF FROM mpi_rows),
processes AS (SELECT pid FROM workers
    UNION SELECT pid FROM calls WHERE NOT EXISTS (SELECT 1 FROM workers))
SELECT pid, coalesce(
    (SELECT rank FROM MPI_RANKS WHERE globalTid >> 24 & 0xFFFFFF = pid),
    (SELECT CAST(value AS INT) FROM environment
        WHERE name != 'CUDA_VISIBLE_DEVICES' AND (SELECT count(*) FROM processes) = 1
        ORDER BY rowid LIMIT 1),
    row_number() OVER (ORDER BY pid) - 1) AS rank
FROM processes;

-- Calls of MPI and kernels of NCCL. `bytes` is NULL where the size is unknown.
CREATE TEMP VIEW mpi_operations AS
SELECT ns, name AS operation, size AS bytes,
    NOT (name GLOB 'MPI_I[a-z]*' OR name GLOB '*_init') AS blocks
FROM mpi_rows WHERE nth = 1;

CREATE TEMP TABLE nccl_operations AS
WITH kernels AS (
    SELECT *, substr(base, instr(base, '_') + 1) || '_' AS rest,
        lag(callStart, 1, -1e18) OVER (PARTITION BY thread ORDER BY callStart) AS previous
    FROM ops WHERE isNccl),
messages AS MATERIALIZED (
    SELECT thread, start,
        (SELECT value FROM json_each(payload) WHERE key LIKE 'Message size%') AS bytes,
        (SELECT value FROM json_each(payload) WHERE key LIKE '%communicator%') AS communicator
    FROM ranges WHERE domain = 'NCCL' AND payload IS NOT NULL)
SELECT ns, substr(rest, 1, instr(rest, '_') - 1) AS operation, 1 AS blocks,
    (SELECT iif(count(DISTINCT communicator) = 1, sum(bytes), NULL) FROM messages m
        WHERE m.thread = k.thread AND m.start > previous AND m.start <= callStart) AS bytes
FROM kernels k;

CREATE TEMP TABLE metrics AS
SELECT timestamp, typeId & 0xFF AS gpu, metricName AS metric, value
FROM GPU_METRICS JOIN TARGET_INFO_GPU_METRICS USING (typeId, metricId);
CREATE INDEX temp.metrics_by_time ON metrics (gpu, timestamp);

CREATE TEMP TABLE os_calls AS
SELECT start, end, globalTid >> 24 & 0xFFFFFF AS pid, value AS name
FROM OSRT_API JOIN StringIds ON id = nameId WHERE nestingLevel = 0;

CREATE TEMP TABLE overhead AS
SELECT start, end, globalTid >> 24 & 0xFFFFFF AS pid FROM PROFILER_OVERHEAD
UNION ALL SELECT start, end, globalTid >> 24 & 0xFFFFFF FROM CUPTI_ACTIVITY_KIND_OVERHEAD;
