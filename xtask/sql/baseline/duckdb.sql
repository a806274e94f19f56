-- The default reports that have rows, for DuckDB. The notation is in summaries.sql.

-- query: setup
SET threads = 2;
-- This optimizer takes equally named tables of different exports for the same table.
SET disabled_optimizers = 'common_subplan';
CREATE TEMP TABLE memory_times AS {{
    SELECT '[CUDA memcpy ' || label || ']' AS name, "end" - start AS ns, bytes
    FROM @.CUPTI_ACTIVITY_KIND_MEMCPY JOIN copy_kinds ON id = copyKind
    UNION ALL SELECT '[CUDA memset]', "end" - start, bytes FROM @.CUPTI_ACTIVITY_KIND_MEMSET}};

-- query: nvtx_sum
SELECT $H, count(*) AS Instances, $S, if(eventType = 59, 'PushPop', 'StartEnd') AS Style,
    coalesce(domain, '') || ':' || name AS Range
FROM ({{SELECT "end" - start AS ns, eventType, domain, coalesce(text, value, '') AS name
    FROM @.NVTX_EVENTS e LEFT JOIN @.StringIds ON id = textId
    LEFT JOIN (SELECT globalTid >> 24 AS process, domainId, text AS domain FROM @.NVTX_EVENTS
        WHERE eventType = 75) d ON process = globalTid >> 24 AND d.domainId = e.domainId
    WHERE eventType IN (59, 60) AND "end" IS NOT NULL}})
GROUP BY eventType, domain, name
ORDER BY "Total Time (ns)" DESC

-- query: cuda_api_sum
SELECT $H, count(*) AS "Num Calls", $S, Name
FROM ({{SELECT "end" - start AS ns, Name FROM @.CUPTI_ACTIVITY_KIND_RUNTIME
    JOIN (SELECT id, regexp_replace(value, '_v\d\d\d\d$', '') AS Name FROM @.StringIds)
        ON id = nameId
    WHERE eventClass != 67}})
GROUP BY Name
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_kern_sum
SELECT $H, count(*) AS Instances, $S, Name
FROM ({{SELECT "end" - start AS ns, value AS Name
    FROM @.CUPTI_ACTIVITY_KIND_KERNEL JOIN @.StringIds ON id = demangledName}})
GROUP BY Name
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_mem_time_sum
SELECT $H, count(*) AS Count, $S, name AS Operation FROM memory_times GROUP BY name
ORDER BY "Total Time (ns)" DESC

-- query: cuda_gpu_mem_size_sum
SELECT sum(bytes) / 1e6 AS "Total (MB)", count(*) AS Count, $S(|bytes / 1e6| (MB)),
    name AS Operation
FROM memory_times GROUP BY name
ORDER BY "Total (MB)" DESC
