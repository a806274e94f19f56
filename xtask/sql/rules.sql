-- The rules of docs/reference/reports.md. `$gap` and the like stand for a rule's arguments.

-- query: rule_tables
-- `dry` is when all earlier work of the process had ended on that device.
CREATE TEMP TABLE timeline AS
SELECT kind, start, end, pid, device, context, green, stream, bytes, copyKind, src, dst, isNccl,
    callEnd, callName,
    max(end) OVER (PARTITION BY pid, device ORDER BY start, end
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS dry
FROM ops ORDER BY pid, device, start, end;

CREATE TEMP TABLE devices AS
SELECT pid, device, min(start) AS first, max(end) AS last,
    min(context) FILTER (WHERE copyKind IS NULL OR copyKind < 11) AS context
FROM timeline GROUP BY pid, device;

-- `reach` is the latest end so far.
CREATE TEMP TABLE compute AS
SELECT pid, device, start, max(end) OVER (PARTITION BY pid, device ORDER BY start) AS reach
FROM timeline WHERE kind IN ('kernel', 'graph') AND NOT isNccl;
CREATE INDEX temp.compute_by_start ON compute (pid, device, start, reach);
CREATE INDEX temp.rounds ON timeline (pid, start) WHERE kind IN ('kernel', 'graph');

CREATE TEMP VIEW copy_findings AS
SELECT end - start AS "Duration (ns)", start AS "Start (ns)",
    s.label AS "Src Kind", d.label AS "Dst Kind", bytes / 1e6 AS "Bytes (MB)", pid AS PID,
    device AS "Device ID", context AS "Context ID", green AS "Green Context ID",
    stream AS "Stream ID", name AS "API Name",
    src AS _src, dst AS _dst, copyKind AS _kind, bytes AS _bytes
FROM timeline CROSS JOIN call_names ON call_names.id = callName
LEFT JOIN memory_kinds s ON s.id = src LEFT JOIN memory_kinds d ON d.id = dst
WHERE kind = 'copy' AND name GLOB '*Memcpy*';

-- query: cuda_memcpy_async
SELECT * FROM copy_findings WHERE "API Name" GLOB '*Async*' AND 0 IN (_src, _dst)
ORDER BY "Duration (ns)" DESC, "Start (ns)"

-- query: cuda_memcpy_sync
-- Arrays are on the device: kind 3 goes to it, and 5 to 8 stay in it.
SELECT * FROM copy_findings WHERE "API Name" NOT GLOB '*Async*'
    AND NOT (_kind IN (1, 3) AND _bytes <= 65536) AND _kind NOT IN (5, 6, 7, 8, 10, 13)
ORDER BY "Duration (ns)" DESC, "Start (ns)"

-- query: cuda_memset_sync
SELECT end - start AS "Duration (ns)", start AS "Start (ns)", label AS "Memory Kind",
    bytes / 1e6 AS "Bytes (MB)", pid AS PID, device AS "Device ID", context AS "Context ID",
    green AS "Green Context ID", stream AS "Stream ID", name AS "API Name"
FROM timeline CROSS JOIN call_names ON call_names.id = callName
JOIN memory_kinds ON memory_kinds.id = src
WHERE kind = 'memset' AND src IN (1, 4, 6) AND name GLOB '*Memset*' AND name NOT GLOB '*Async*'
ORDER BY "Duration (ns)" DESC, "Start (ns)"

-- query: cuda_api_sync
SELECT end - start AS "Duration (ns)", start AS "Start (ns)", pid AS PID, tid AS TID,
    (SELECT name FROM call_names WHERE id = nameId) AS "API Name"
FROM calls WHERE nameId IN (
    SELECT id FROM call_names WHERE name GLOB 'cudaDeviceSynchronize*'
        OR name GLOB 'cudaStreamSynchronize*' OR name GLOB 'cudaThreadSynchronize*'
        OR name GLOB 'cuCtxSynchronize*' OR name GLOB 'cuStreamSynchronize*')
ORDER BY "Duration (ns)" DESC, "Start (ns)"

-- query: gpu_gaps
WITH idle AS MATERIALIZED (
    SELECT rowid AS id, pid, device, dry AS start, start AS end FROM timeline
    WHERE start - dry > $gap * 1e6),
-- The profiler's overhead cuts an idle stretch into pieces.
edges AS (
    SELECT id, pid, device, start, start AS end FROM idle
    UNION ALL SELECT id, pid, device, end, end FROM idle
    UNION ALL SELECT id, pid, device, max(o.start, i.start), min(o.end, i.end)
    FROM idle i JOIN overhead o USING (pid) WHERE o.start < i.end AND o.end > i.start),
pieces AS (
    SELECT pid, device, start AS end, max(end) OVER (PARTITION BY id ORDER BY start, end
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS start
    FROM edges)
SELECT row_number() OVER (ORDER BY end - start DESC, start) AS "Row#",
    end - start AS "Duration (ns)", start AS "Start (ns)", pid AS PID, device AS "Device ID",
    context AS "Context ID"
FROM pieces JOIN devices USING (pid, device) WHERE end - start > $gap * 1e6
ORDER BY "Duration (ns)" DESC, "Start (ns)"

-- query: gpu_time_util
WITH spans AS MATERIALIZED (
    SELECT *, (last - first + $chunks - 1) / $chunks AS size FROM devices WHERE last > first),
work AS (
    SELECT pid, device, start, end FROM timeline
    UNION ALL SELECT pid, device, max(start, first), min(end, last)
    FROM spans JOIN overhead USING (pid) WHERE start < last AND end > first),
used AS (
    SELECT pid, device, n,
        sum(min(end, first + (n + 1) * size) - max(start, first + n * size)) AS busy
    FROM work CROSS JOIN spans USING (pid, device)
    CROSS JOIN numbers ON n BETWEEN (start - first) / size AND (end - first) / size
    GROUP BY pid, device, n),
chunks AS (
    SELECT pid, device, context, n, first + n * size AS start,
        min(size, last - first - n * size) AS length, ifnull(busy, 0) AS busy
    FROM spans JOIN numbers ON n * size < last - first LEFT JOIN used USING (pid, device, n)),
low AS (
    SELECT *, n - row_number() OVER (PARTITION BY pid, device ORDER BY n) AS run
    FROM chunks WHERE 100 * busy < $threshold * length)
SELECT row_number() OVER (ORDER BY 100.0 * sum(busy) / sum(length), min(start)) AS "Row#",
    100.0 * sum(busy) / sum(length) AS "In-Use (%)", sum(length) AS "Duration (ns)",
    min(start) AS "Start (ns)", pid AS PID, device AS "Device ID", context AS "Context ID",
    sum(length) - sum(busy) AS _stake
FROM low GROUP BY pid, device, run
ORDER BY "In-Use (%)", "Start (ns)"

-- query: launch_bound
WITH marked AS (
    SELECT rowid AS id, *, end - start <= $kernel * 1000 AND callName IS NOT NULL
        AND callName NOT IN (SELECT id FROM call_names WHERE name GLOB '*Graph*') AS isTiny
    FROM timeline),
cut AS (
    SELECT id, kind, start, end, pid, device, dry, callEnd,
        dry IS NULL OR start - dry > $gap * 1000
            OR NOT (SELECT isTiny FROM marked p WHERE p.id = m.id - 1) AS isFirst
    FROM marked m WHERE isTiny),
stretches AS (SELECT *, sum(isFirst) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) AS run FROM cut)
SELECT sum(iif(NOT isFirst AND callEnd > dry, max(start - dry, 0), 0)) AS "Idle (ns)",
    max(end) - min(start) AS "Duration (ns)", min(start) AS "Start (ns)",
    sum(kind = 'kernel') AS Kernels, sum(end - start) AS "Busy (ns)", pid AS PID,
    device AS "Device ID"
FROM stretches GROUP BY run
HAVING Kernels >= $count AND "Idle (ns)" > 0 AND "Idle (ns)" >= "Busy (ns)"
ORDER BY "Idle (ns)" DESC, "Start (ns)"

-- query: alloc_in_loop
WITH prefixes (prefix) AS (
    VALUES ('cudaMalloc'), ('cudaFree'), ('cudaHostAlloc'), ('cudaHostRegister'),
        ('cudaHostUnregister'), ('cuMemAlloc'), ('cuMemFree'), ('cuMemHostAlloc'),
        ('cuMemHostRegister'), ('cuMemHostUnregister')),
allocations AS MATERIALIZED (
    SELECT *, (SELECT max(t.start) FROM timeline t
        WHERE kind IN ('kernel', 'graph') AND t.pid = c.pid AND t.start < c.start) AS round
    FROM calls c WHERE nameId IN (
        SELECT id FROM call_names JOIN prefixes ON name GLOB prefix || '*'
        WHERE name NOT GLOB '*Async*' AND name NOT GLOB '*Pool*'))
SELECT sum(end - start) AS "Total Time (ns)", min(start) AS "Start (ns)", count(*) AS "Num Calls",
    count(DISTINCT round) AS Rounds, pid AS PID, name AS "API Name"
FROM allocations a JOIN call_names ON call_names.id = nameId
WHERE round IS NOT NULL AND EXISTS (SELECT 1 FROM timeline t
    WHERE kind IN ('kernel', 'graph') AND t.pid = a.pid AND t.start >= a.start)
GROUP BY pid, name HAVING Rounds >= $count
ORDER BY "Total Time (ns)" DESC, "Start (ns)"

-- query: copy_no_overlap
SELECT end - start AS "Duration (ns)", start AS "Start (ns)", bytes / 1e6 AS "Bytes (MB)",
    pid AS PID, device AS "Device ID", stream AS "Stream ID",
    '[CUDA memcpy ' || label || ']' AS Operation
FROM timeline t JOIN copy_kinds ON copy_kinds.id = copyKind
WHERE copyKind IN (1, 2, 3, 4, 10, 11, 12, 13) AND end > start
    AND EXISTS (SELECT 1 FROM compute c WHERE (c.pid, c.device) = (t.pid, t.device))
    AND start >= ifnull((SELECT reach FROM compute c
        WHERE (c.pid, c.device) = (t.pid, t.device) AND c.start < t.end
        ORDER BY c.start DESC LIMIT 1), start)
ORDER BY "Duration (ns)" DESC, "Start (ns)"

-- query: io_starved
WITH stems (stem) AS (
    VALUES ('read'), ('pread'), ('readv'), ('preadv'), ('preadv2'), ('fread'), ('fgets'),
        ('write'), ('pwrite'), ('writev'), ('pwritev'), ('pwritev2'), ('fwrite'), ('fflush'),
        ('fsync'), ('fdatasync'), ('open'), ('openat'), ('fopen')),
endings (ending) AS (VALUES (''), ('64'), ('_unlocked')),
io AS MATERIALIZED (
    SELECT * FROM os_calls WHERE name IN (SELECT stem || ending FROM stems, endings)),
idle AS (
    SELECT rowid AS id, pid, device, dry AS start, start AS end FROM timeline
    WHERE start - dry > $gap * 1e6),
inside AS (
    SELECT id, i.pid, device, i.start AS first, i.end - i.start AS length,
        max(io.start, i.start) AS start, io.end
    FROM idle i CROSS JOIN io ON io.end > i.start AND io.end <= i.end
    WHERE io.pid = i.pid OR io.pid NOT IN (SELECT pid FROM devices)),
reached AS (
    SELECT *, max(end) OVER (PARTITION BY id ORDER BY start
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach
    FROM inside)
SELECT sum(max(end - max(start, ifnull(reach, start)), 0)) AS "I/O Time (ns)",
    length AS "Duration (ns)", first AS "Start (ns)", count(*) AS "Num Calls", pid AS PID,
    device AS "Device ID"
FROM reached GROUP BY id HAVING 100 * "I/O Time (ns)" >= $threshold * length
ORDER BY "I/O Time (ns)" DESC, "Start (ns)"

-- query: findings
-- Each rule's rows are in a table of its name. The wording of advice is not specified.
WITH found (rule, lost, stake, instances, start, pid, device, subject) AS (
    SELECT 'cuda_memcpy_async', 'host blocked', "Duration (ns)", 1, "Start (ns)", PID,
        "Device ID", "API Name" FROM cuda_memcpy_async
    UNION ALL SELECT 'cuda_memcpy_sync', 'host blocked', "Duration (ns)", 1, "Start (ns)", PID,
        "Device ID", "API Name" FROM cuda_memcpy_sync
    UNION ALL SELECT 'cuda_memset_sync', 'host blocked', "Duration (ns)", 1, "Start (ns)", PID,
        "Device ID", "API Name" FROM cuda_memset_sync
    UNION ALL SELECT 'cuda_api_sync', 'host blocked', "Duration (ns)", 1, "Start (ns)", PID,
        NULL, "API Name" FROM cuda_api_sync
    UNION ALL SELECT 'gpu_gaps', 'GPU idle', "Duration (ns)", 1, "Start (ns)", PID,
        "Device ID", NULL FROM gpu_gaps
    UNION ALL SELECT 'gpu_time_util', 'GPU idle', _stake, 1, "Start (ns)", PID,
        "Device ID", NULL FROM gpu_time_util
    UNION ALL SELECT 'launch_bound', 'GPU idle', "Idle (ns)", 1, "Start (ns)", PID,
        "Device ID", NULL FROM launch_bound
    UNION ALL SELECT 'alloc_in_loop', 'host blocked', "Total Time (ns)", "Num Calls",
        "Start (ns)", PID, NULL, "API Name" FROM alloc_in_loop
    UNION ALL SELECT 'copy_no_overlap', 'GPU copying', "Duration (ns)", 1, "Start (ns)", PID,
        "Device ID", trim(Operation, '[]') FROM copy_no_overlap
    UNION ALL SELECT 'io_starved', 'GPU idle', "I/O Time (ns)", 1, "Start (ns)", PID,
        "Device ID", NULL FROM io_starved),
ranked AS (
    SELECT *, first_value(start) OVER (
        PARTITION BY rule, pid, device, subject ORDER BY stake DESC, start) AS worst
    FROM found)
SELECT sum(stake) AS "At Stake (ns)", lost AS "Lost As", rule AS Rule, sum(instances) AS Count,
    ifnull(rank, (SELECT min(rank) FROM ranks)) AS Rank, pid AS PID, device AS "Device ID",
    worst AS "Start (ns)", subject AS Subject, '<any text>' AS Advice
FROM ranked LEFT JOIN ranks USING (pid) GROUP BY rule, pid, device, subject
ORDER BY "At Stake (ns)" DESC
