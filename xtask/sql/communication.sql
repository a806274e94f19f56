-- The MPI and NCCL reports.

-- query: mpi_event_sum
SELECT $H, count(*) AS Instances, $S, source AS Source, name AS Name FROM mpi_rows WHERE nth = 1
GROUP BY source, name
ORDER BY "Total Time (ns)" DESC

-- query: mpi_event_trace
SELECT start AS "Start (ns)", end AS "End (ns)", ns AS "Duration (ns)", name AS Event,
    pid AS Pid, thread & 0xFFFFFF AS Tid, tag AS Tag, rank AS Rank, peer AS PeerRank,
    root AS RootRank, iif(source = 'p2p', size, NULL) AS Size,
    iif(source = 'collective', size, NULL) AS CollSendSize, recvSize AS CollRecvSize
FROM mpi_rows JOIN ranks ON pid = thread >> 24 & 0xFFFFFF
WHERE nth = 1 OR name GLOB 'MPI_Sendrecv*'
ORDER BY "Start (ns)"

-- query: mpi_msg_size_sum
SELECT sum(bytes) AS "Total Message Volume", count(*) AS Instances, $S(|bytes|),
    source AS Source, name AS Name
FROM (SELECT size AS bytes, iif(source = 'p2p', 'p2p', 'coll_send') AS source, name FROM mpi_rows
    UNION ALL SELECT recvSize, 'coll_recv', name FROM mpi_rows)
WHERE bytes IS NOT NULL GROUP BY source, name
ORDER BY "Total Message Volume" DESC

-- query: op_sum
-- `$LIBRARY` is mpi or nccl.
SELECT $H, count(*) AS Instances, $S, ifnull(sum(bytes) / 1e6, 'n/a') AS "Volume (MB)",
    ifnull(1e3 * sum(bytes) / sum(ns) FILTER (WHERE bytes IS NOT NULL AND blocks), 'n/a')
        AS "Bandwidth (MB/s)",
    operation AS Operation
FROM $LIBRARY_operations GROUP BY operation
ORDER BY "Total Time (ns)" DESC

-- query: bandwidth_sum
WITH sizes (least, most) AS (
    SELECT 0, 0 UNION ALL SELECT 1 << n, (2 << n) - 1 FROM numbers WHERE n < 62)
SELECT $H, count(*) AS Instances, $S, sum(bytes) / 1e6 AS "Volume (MB)",
    ifnull(1e3 * sum(bytes) / sum(ns) FILTER (WHERE blocks), 'n/a') AS "Bandwidth (MB/s)",
    operation AS Operation, least AS "Size From (B)", most AS "Size To (B)"
FROM $LIBRARY_operations JOIN sizes ON bytes BETWEEN least AND most GROUP BY operation, least
ORDER BY Operation, "Size From (B)"
