-- The other reports on what the host does.

-- query: osrt_sum
SELECT $H, count(*) AS "Num Calls", $S, name AS Name
FROM (SELECT end - start AS ns, name FROM os_calls) GROUP BY name
ORDER BY "Total Time (ns)" DESC

-- query: openacc_sum
SELECT $H, count(*) AS Count, $S, n.value || ifnull('@' || f.value || ':' || lineNo, '') AS Name
FROM (SELECT end - start AS ns, nameId, srcFile, lineNo FROM CUPTI_ACTIVITY_KIND_OPENACC_DATA
    UNION ALL SELECT end - start, nameId, srcFile, lineNo FROM CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH
    UNION ALL SELECT end - start, nameId, srcFile, lineNo FROM CUPTI_ACTIVITY_KIND_OPENACC_OTHER)
JOIN StringIds n ON n.id = nameId LEFT JOIN StringIds f ON f.id = srcFile GROUP BY Name
ORDER BY "Total Time (ns)" DESC

-- query: openmp_sum
SELECT $H, count(*) AS Count, $S, value AS Name FROM openmp JOIN StringIds ON id = nameId
GROUP BY value
ORDER BY "Total Time (ns)" DESC

-- query: cpu_sample_sum
SELECT 100.0 * own / samples AS "Self (%)", own AS "Self Samples",
    100.0 * anywhere / samples AS "Total (%)", anywhere AS "Total Samples", Function, Module
FROM (SELECT count(DISTINCT id) AS samples FROM SAMPLING_CALLCHAINS), (
    SELECT sum(stackDepth = 0) AS own, count(DISTINCT c.id) AS anywhere, s.value AS Function,
        m.value AS Module
    FROM SAMPLING_CALLCHAINS c JOIN StringIds s ON s.id = symbol
    JOIN StringIds m ON m.id = c.module GROUP BY s.value, m.value)
ORDER BY "Self Samples" DESC, "Total Samples" DESC

-- query: file_io_sum
SELECT $H, count(*) AS Count, $S, ifnull(sum(bytes) / 1e6, 'n/a') AS "Volume (MB)",
    ifnull(1e3 * sum(bytes) / sum(ns), 'n/a') AS "Bandwidth (MB/s)", Operation, filePath AS File
FROM (
    SELECT endedAt - startedAt AS ns, iif(eventType IN (3, 4), bytesProcessed, NULL) AS bytes,
        CASE eventType WHEN 1 THEN 'Open' WHEN 2 THEN 'Close' WHEN 3 THEN 'Read'
            WHEN 4 THEN 'Write' WHEN 6 THEN 'Metadata' ELSE 'Other' END AS Operation, filePath
    FROM OSRT_FILE_ACCESS_EVENTS LEFT JOIN OSRT_FILE_ACCESS_DESCRIPTORS USING (fileAccessId))
GROUP BY Operation, filePath
ORDER BY "Total Time (ns)" DESC
