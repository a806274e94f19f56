-- The NVTX reports.

-- query: nvtx_sum
SELECT $H, count(*) AS Instances, $S, style AS Style, name AS Range FROM ranges
GROUP BY style, name
ORDER BY "Total Time (ns)" DESC

-- query: nvtx_pushpop_sum
SELECT $H, count(*) AS Instances, $S, name AS Range FROM ranges WHERE style = 'PushPop'
GROUP BY name
ORDER BY "Total Time (ns)" DESC

-- query: nvtx_startend_sum
SELECT $H, count(*) AS Instances, $S, name AS Range FROM ranges WHERE style = 'StartEnd'
GROUP BY name
ORDER BY "Total Time (ns)" DESC

-- query: nvtx_pushpop_trace
SELECT start AS "Start (ns)", end AS "End (ns)", ns AS "Duration (ns)",
    childNs AS "DurChild (ns)", ns - childNs AS "DurNonChild (ns)", name AS Name, pid AS PID,
    tid AS TID, level AS Lvl, children AS NumChild, id AS RangeId, parent AS ParentId,
    stack AS RangeStack, replace(hex(zeroblob(level)), '0', '-') || name AS NameTree
FROM ranges JOIN tree USING (id) WHERE style = 'PushPop'
ORDER BY "Start (ns)"

-- query: nvtx_gpu_proj_trace
SELECT name AS Name, first AS "Projected Start (ns)", last - first AS "Projected Duration (ns)",
    start AS "Orig Start (ns)", ns AS "Orig Duration (ns)", style AS Style, pid AS PID,
    tid AS TID, ops AS NumGPUOps, level AS Lvl, children AS NumChild, id AS RangeId,
    parent AS ParentId, stack AS RangeStack
FROM projections JOIN ranges USING (id) JOIN tree USING (id)
UNION ALL SELECT NULL, start, ns, NULL, NULL, NULL, pid, tid, 1, NULL, NULL, NULL, NULL, NULL
FROM ops WHERE launch IS NOT NULL AND id NOT IN (SELECT op FROM owned)
ORDER BY "Projected Start (ns)"

-- query: nvtx_gpu_proj_sum
SELECT name AS Range, style AS Style, sum(last - first) AS "Total Proj Time (ns)",
    sum(ns) AS "Total Range Time (ns)", count(*) AS "Range Instances",
    $S(Proj |last - first| (ns)), sum(ops) AS "Total GPU Ops", avg(ops) AS "Avg GPU Ops",
    avg(level) AS "Avg Range Lvl", avg(children) AS "Avg Num Child"
FROM projections JOIN ranges USING (id) JOIN tree USING (id) GROUP BY name, style
ORDER BY "Total Proj Time (ns)" DESC

-- query: nvtx_kern_sum
SELECT name AS "NVTX Range", style AS Style, pid AS PID, tid AS TID,
    count(DISTINCT range) AS "NVTX Inst", count(*) AS "Kern Inst", sum(ns) AS "Total Time (ns)",
    $S, $NAME AS "Kernel Name"
FROM ops LEFT JOIN owned ON op = ops.id
LEFT JOIN (SELECT id, name, style FROM ranges) r ON r.id = range
WHERE kind = 'kernel' AND launch IS NOT NULL GROUP BY name, style, pid, tid, "Kernel Name"
ORDER BY "NVTX Range", Style, PID, TID, "Total Time (ns)" DESC

-- query: gpu_metric_nvtx_sum
SELECT count(*) AS Samples, avg(value) AS Avg, min(value) AS Min, max(value) AS Max,
    metric AS Metric, name AS Range
FROM projections JOIN ranges USING (id)
JOIN metrics ON gpu = firstGpu AND timestamp >= first AND timestamp < last GROUP BY name, metric
ORDER BY Range, Metric

-- query: gpu_metric_sum
SELECT count(*) AS Samples, avg(value) AS Avg, min(value) AS Min, max(value) AS Max, metric AS Metric
FROM metrics GROUP BY metric
ORDER BY Metric

-- query: gpu_metric_kern_sum
SELECT count(*) AS Samples, avg(value) AS Avg, min(value) AS Min, max(value) AS Max,
    metric AS Metric, $NAME AS Name
FROM ops JOIN metrics USING (gpu) WHERE kind = 'kernel' AND timestamp >= start AND timestamp < end
GROUP BY Name, metric
ORDER BY Name, Metric
