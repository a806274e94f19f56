-- The benchmark's baseline: what an expert would give the sqlite3 shell for each table.
--
-- Text in double braces is repeated for each export, with `@` for its schema and `#` for its
-- number. Statements follow each other, and selects are joined by UNION ALL.
-- Rows are grouped by integers, because sorting long names would slow SQLite down.

-- query: setup
PRAGMA threads = 2;
{{PRAGMA @.mmap_size = 2000000000;}}

-- A string has another id in each export. Reports drop the version from a call's name.
CREATE TEMP TABLE names (id INTEGER PRIMARY KEY, name TEXT UNIQUE);
{{CREATE TEMP VIEW @_strings AS SELECT id, iif(value GLOB 'cu*_v[0-9][0-9][0-9][0-9]',
    substr(value, 1, length(value) - 6), value) AS name FROM @.StringIds;
INSERT OR IGNORE INTO names (name) SELECT name FROM @_strings;
CREATE TEMP TABLE @_keys (id INTEGER PRIMARY KEY, key INTEGER);
INSERT INTO @_keys SELECT s.id, names.id FROM @_strings s JOIN names USING (name);}}

CREATE TEMP VIEW call_times AS {{SELECT key, end - start AS ns
    FROM @.CUPTI_ACTIVITY_KIND_RUNTIME CROSS JOIN @_keys ON id = nameId WHERE eventClass != 67}};
CREATE TEMP VIEW kernel_times AS {{SELECT key, end - start AS ns,
    gridX, gridY, gridZ, blockX, blockY, blockZ
    FROM @.CUPTI_ACTIVITY_KIND_KERNEL CROSS JOIN @_keys ON id = demangledName}};
CREATE TEMP VIEW memory_times AS {{
    SELECT -1 - copyKind AS key, end - start AS ns, bytes FROM @.CUPTI_ACTIVITY_KIND_MEMCPY
    UNION ALL SELECT -100, end - start, bytes FROM @.CUPTI_ACTIVITY_KIND_MEMSET}};
INSERT INTO names SELECT -1 - id, '[CUDA memcpy ' || label || ']' FROM copy_kinds;
INSERT INTO names VALUES (-100, '[CUDA memset]');

-- query: cuda_api_sum
SELECT $H, count(*) AS "Num Calls", $S, (SELECT name FROM names WHERE id = key) AS Name
FROM call_times GROUP BY key
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_kern_sum
SELECT $H, count(*) AS Instances, $S, (SELECT name FROM names WHERE id = key) AS Name
FROM (SELECT key, ns FROM kernel_times) GROUP BY key
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_kern_gb_sum
SELECT $H, count(*) AS Instances, $S, printf('%4d %4d %4d', gridX, gridY, gridZ) AS GridXYZ,
    printf('%4d %4d %4d', blockX, blockY, blockZ) AS BlockXYZ,
    (SELECT name FROM names WHERE id = key) AS Name
FROM kernel_times GROUP BY key, gridX, gridY, gridZ, blockX, blockY, blockZ
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_mem_time_sum
SELECT $H, count(*) AS Count, $S, (SELECT name FROM names WHERE id = key) AS Operation
FROM memory_times GROUP BY key
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_mem_size_sum
SELECT sum(bytes) / 1e6 AS "Total (MB)", count(*) AS Count, $S(|bytes / 1e6| (MB)),
    (SELECT name FROM names WHERE id = key) AS Operation
FROM memory_times GROUP BY key
ORDER BY "Total (MB)" DESC

-- query: cuda_gpu_sum
SELECT $H, count(*) AS Instances, $S, iif(key < 0, 'MEMORY_OPER', 'CUDA_KERNEL') AS Category,
    (SELECT name FROM names WHERE id = key) AS Operation
FROM (SELECT key, ns FROM kernel_times UNION ALL SELECT key, ns FROM memory_times) GROUP BY key
ORDER BY "Total Time (ns)" DESC

-- query: cuda_api_gpu_sum
SELECT $H, count(*) AS Instances, $S,
    iif(isCall, 'CUDA_API', iif(key < 0, 'MEMORY_OPER', 'CUDA_KERNEL')) AS Category,
    (SELECT name FROM names WHERE id = key) AS Operation
FROM (SELECT key, ns, 0 AS isCall FROM kernel_times UNION ALL SELECT key, ns, 0 FROM memory_times
    UNION ALL SELECT key, ns, 1 FROM call_times)
GROUP BY key, isCall
ORDER BY "Total Time (ns)" DESC

-- query: nccl_op_sum
-- Sizes come from payloads. The grown report has none, so this only makes sure of that.
WITH sizes (known) AS MATERIALIZED (SELECT iif(EXISTS ({{SELECT 1 FROM @.NVTX_EVENTS
    WHERE domainId != 0 AND coalesce(jsonText, jsonTextId, binaryData) NOT NULL}}), NULL, 'n/a'))
SELECT $H, count(*) AS Instances, $S, (SELECT known FROM sizes) AS "Volume (MB)",
    (SELECT known FROM sizes) AS "Bandwidth (MB/s)",
    substr(rest, 1, instr(rest, '_') - 1) AS Operation
FROM ({{SELECT end - start AS ns, substr(value, instr(value, '_') + 1) || '_' AS rest
    FROM @.CUPTI_ACTIVITY_KIND_KERNEL CROSS JOIN @.StringIds ON id = shortName
    WHERE shortName IN (SELECT id FROM @.StringIds WHERE value LIKE 'nccl%')}})
GROUP BY Operation
ORDER BY "Total Time (ns)" DESC

-- query: nvtx_names
-- Only a range in a domain of its own needs a look-up.
{{CREATE TEMP VIEW @_ranges AS
SELECT start, end, globalTid, eventType, domainId, endGlobalTid, rowid AS id,
    iif(domainId = 0, '', ifnull((SELECT name FROM @_domains d
        WHERE (d.process, d.id) = (globalTid >> 24, domainId)), ''))
    || ':' || coalesce(text, (SELECT value FROM @.StringIds WHERE id = textId), '') AS name
FROM @.NVTX_EVENTS WHERE eventType IN (59, 60) AND end IS NOT NULL;
CREATE TEMP TABLE @_domains (process INT, id INT, name, PRIMARY KEY (process, id)) WITHOUT ROWID;
INSERT OR IGNORE INTO @_domains
SELECT globalTid >> 24, domainId, text FROM @.NVTX_EVENTS WHERE eventType = 75;}}

-- query: nvtx_sum
SELECT $H, count(*) AS Instances, $S, iif(eventType = 59, 'PushPop', 'StartEnd') AS Style,
    name AS Range
FROM ({{SELECT end - start AS ns, eventType, name FROM @_ranges}}) GROUP BY name, eventType
ORDER BY "Total Time (ns)" DESC

-- query: nvtx_pushpop_sum
SELECT $H, count(*) AS Instances, $S, name AS Range
FROM ({{SELECT end - start AS ns, name FROM @_ranges WHERE eventType = 59}}) GROUP BY name
ORDER BY "Total Time (ns)" DESC
