-- The baseline's queries that join GPU work to its launch. The notation is in summaries.sql.

-- query: launches
{{CREATE TEMP TABLE @_calls (correlationId INT, process INT, thread INT, start INT, end INT,
    nameId INT, PRIMARY KEY (correlationId, process)) WITHOUT ROWID;
INSERT OR IGNORE INTO @_calls
SELECT correlationId, globalTid >> 24, globalTid, start, end, nameId
FROM @.CUPTI_ACTIVITY_KIND_RUNTIME WHERE eventClass != 67 AND correlationId != 0;}}

-- query: cuda_kern_exec_sum
SELECT thread >> 24 & 0xFFFFFF AS PID, thread & 0xFFFFFF AS TID, deviceId AS DevId,
    count(*) AS Count, count(queued) AS QCount,
    $S(T|total| (ns)), $S(A|called| (ns)), $S(Q|queued| (ns)), $S(K|ran| (ns)),
    (SELECT name FROM names WHERE id = call) AS "API Name",
    (SELECT name FROM names WHERE id = kernel) AS "Kernel Name", sum(total) AS _total
FROM ({{SELECT thread, deviceId, a.key AS call, b.key AS kernel,
        max(k.end, c.end) - c.start AS total, c.end - c.start AS called,
        iif(k.start > c.end, k.start - c.end, NULL) AS queued, k.end - k.start AS ran
    FROM @.CUPTI_ACTIVITY_KIND_KERNEL k
    CROSS JOIN @_calls c ON (c.correlationId, process) = (k.correlationId, globalPid >> 24)
    CROSS JOIN @_keys a ON a.id = nameId CROSS JOIN @_keys b ON b.id = demangledName}})
GROUP BY kernel, call, thread, deviceId
ORDER BY _total DESC

-- query: nvtx_kern_sum
{{CREATE TEMP TABLE @_kernels (thread INT, callStart INT, id INT, callEnd INT, ns INT, key INT,
    PRIMARY KEY (thread, callStart, id)) WITHOUT ROWID;
INSERT INTO @_kernels SELECT thread, c.start, k.rowid, c.end, k.end - k.start, key
FROM @.CUPTI_ACTIVITY_KIND_KERNEL k
CROSS JOIN @_calls c ON (c.correlationId, process) = (k.correlationId, globalPid >> 24)
CROSS JOIN @_keys ON @_keys.id = demangledName;
CREATE TEMP TABLE @_owned AS
SELECT name, eventType, thread, r.id AS range, k.id AS kernel, ns, key FROM @_ranges r
CROSS JOIN @_kernels k ON thread = globalTid AND callStart BETWEEN start AND end AND callEnd <= end
WHERE ifnull(endGlobalTid, globalTid) = globalTid;}}
SELECT name AS "NVTX Range", CASE eventType WHEN 59 THEN 'PushPop' WHEN 60 THEN 'StartEnd' END
    AS Style, thread >> 24 & 0xFFFFFF AS PID, thread & 0xFFFFFF AS TID,
    count(DISTINCT range) AS "NVTX Inst", count(*) AS "Kern Inst", sum(ns) AS "Total Time (ns)",
    $S, (SELECT name FROM names WHERE id = key) AS "Kernel Name"
FROM ({{SELECT name, eventType, thread, range, ns, key FROM @_owned
    UNION ALL SELECT NULL, NULL, thread, NULL, ns, key FROM @_kernels
    WHERE id NOT IN (SELECT kernel FROM @_owned)}})
GROUP BY name, eventType, thread, key
ORDER BY "NVTX Range", Style, PID, TID, "Total Time (ns)" DESC

-- query: nvtx_gpu_proj_sum
{{CREATE TEMP TABLE @_launched (thread INT, callStart INT, callEnd INT, first INT, last INT,
    ops INT, PRIMARY KEY (thread, callStart)) WITHOUT ROWID;
INSERT INTO @_launched SELECT thread, c.start, c.end, o.start, o.end, 1
FROM (SELECT start, end, correlationId, globalPid FROM @.CUPTI_ACTIVITY_KIND_KERNEL
    UNION ALL SELECT start, end, correlationId, globalPid FROM @.CUPTI_ACTIVITY_KIND_MEMCPY
    UNION ALL SELECT start, end, correlationId, globalPid FROM @.CUPTI_ACTIVITY_KIND_MEMSET) o
CROSS JOIN @_calls c ON (c.correlationId, process) = (o.correlationId, globalPid >> 24) WHERE true
ON CONFLICT DO UPDATE
SET first = min(first, excluded.first), last = max(last, excluded.last), ops = ops + 1;

-- In this order, a range's descendants follow it directly.
CREATE TEMP TABLE @_tree AS SELECT globalTid AS thread, domainId, start, end, id AS event
FROM @_ranges WHERE eventType = 59 ORDER BY globalTid, domainId, start, end DESC;
CREATE INDEX temp.@_tree_by_start ON @_tree (thread, domainId, start);

CREATE TEMP TABLE @_projected (id INTEGER PRIMARY KEY, event, length, ns, ops);
INSERT INTO @_projected SELECT r.rowid, event, end - start, max(last) - min(first), sum(ops)
FROM @_tree r NOT INDEXED CROSS JOIN @_launched l
    ON l.thread = r.thread AND callStart BETWEEN start AND end AND callEnd <= end
GROUP BY r.rowid;

-- Steps from sibling to sibling, and descends only into ranges that own work.
CREATE TEMP TABLE @_walk (id INT, parent INT, level INT);
WITH walk (id, parent, bound, level) AS (
    SELECT min(rowid), NULL, max(start), 0 FROM @_tree GROUP BY thread, domainId
    UNION ALL SELECT c.rowid, w.id, r.end, level + 1
    FROM walk w CROSS JOIN @_projected p ON p.id = w.id CROSS JOIN @_tree r ON r.rowid = w.id
    CROSS JOIN @_tree c ON c.rowid = w.id + 1
    WHERE (c.thread, c.domainId) = (r.thread, r.domainId) AND c.end <= r.end
    UNION ALL SELECT s.rowid, parent, bound, level
    FROM walk w CROSS JOIN @_tree r ON r.rowid = w.id CROSS JOIN @_tree s ON s.rowid = (
        SELECT rowid FROM @_tree n WHERE (n.thread, n.domainId) = (r.thread, r.domainId)
            AND n.start >= r.end AND n.rowid > r.rowid ORDER BY n.start LIMIT 1)
    WHERE parent IS NULL OR s.end <= bound)
INSERT INTO @_walk SELECT id, parent, level FROM walk;
CREATE INDEX temp.@_children ON @_walk (parent);}}

SELECT name AS Range, 'PushPop' AS Style, sum(ns) AS "Total Proj Time (ns)",
    sum(length) AS "Total Range Time (ns)", count(*) AS "Range Instances", $S(Proj |ns| (ns)),
    sum(ops) AS "Total GPU Ops", avg(ops) AS "Avg GPU Ops", avg(level) AS "Avg Range Lvl",
    avg(children) AS "Avg Num Child"
FROM ({{SELECT name, ns, length, ops, level,
        (SELECT count(*) FROM @_walk c WHERE c.parent = w.id) AS children
    FROM @_walk w CROSS JOIN @_projected USING (id) CROSS JOIN @_ranges r ON r.id = event}})
GROUP BY name
ORDER BY "Total Proj Time (ns)" DESC

-- query: rule_inputs
-- What rules.sql reads. Each rank of a grown job has a pid of its own, and no OS calls.
CREATE TEMP TABLE call_names (id INTEGER PRIMARY KEY, name TEXT);
INSERT INTO call_names {{SELECT id * 16 + #, value FROM @.StringIds}};
CREATE TEMP VIEW calls AS {{SELECT start, end, globalTid >> 24 & 0xFFFFFF AS pid,
    globalTid & 0xFFFFFF AS tid, nameId * 16 + # AS nameId
    FROM @.CUPTI_ACTIVITY_KIND_RUNTIME WHERE eventClass != 67}};
CREATE TEMP TABLE overhead AS {{SELECT start, end, globalTid >> 24 & 0xFFFFFF AS pid
    FROM @.PROFILER_OVERHEAD}};
CREATE TEMP TABLE os_calls (start, end, pid, name);
CREATE TEMP TABLE ranks AS {{SELECT # AS rank,
    (SELECT globalPid >> 24 & 0xFFFFFF FROM @.CUPTI_ACTIVITY_KIND_KERNEL) AS pid}};
CREATE TEMP VIEW ops AS {{
SELECT kind, o.start, o.end, globalPid >> 24 & 0xFFFFFF AS pid, deviceId AS device,
    contextId AS context, nullif(greenContextId, 0) AS green, streamId AS stream, bytes, copyKind,
    src, dst, isNccl, c.end AS callEnd, nameId * 16 + # AS callName
FROM (
    SELECT 'kernel' AS kind, start, end, globalPid, deviceId, contextId, greenContextId, streamId,
        correlationId, NULL AS bytes, NULL AS copyKind, NULL AS src, NULL AS dst,
        shortName IN (SELECT id FROM @.StringIds WHERE value LIKE 'nccl%') AS isNccl
    FROM @.CUPTI_ACTIVITY_KIND_KERNEL
    UNION ALL SELECT 'copy', start, end, globalPid, deviceId, contextId, greenContextId, streamId,
        correlationId, bytes, copyKind, srcKind, dstKind, 0 FROM @.CUPTI_ACTIVITY_KIND_MEMCPY
    UNION ALL SELECT 'memset', start, end, globalPid, deviceId, contextId, greenContextId,
        streamId, correlationId, bytes, NULL, memKind, NULL, 0 FROM @.CUPTI_ACTIVITY_KIND_MEMSET) o
LEFT JOIN @_calls c ON (c.correlationId, process) = (o.correlationId, globalPid >> 24)}};
