-- Tables that are the same for every export.

-- query: constants
CREATE TEMP TABLE copy_kinds (id INTEGER PRIMARY KEY, label TEXT);
INSERT INTO copy_kinds VALUES (0, 'Unknown'), (1, 'Host-to-Device'), (2, 'Device-to-Host'),
    (3, 'Host-to-Array'), (4, 'Array-to-Host'), (5, 'Array-to-Array'), (6, 'Array-to-Device'),
    (7, 'Device-to-Array'), (8, 'Device-to-Device'), (9, 'Host-to-Host'), (10, 'Peer-to-Peer'),
    (11, 'Unified Host-to-Device'), (12, 'Unified Device-to-Host'),
    (13, 'Unified Device-to-Device');

CREATE TEMP TABLE memory_kinds (id INTEGER PRIMARY KEY, label TEXT);
INSERT INTO memory_kinds VALUES (0, 'Pageable'), (1, 'Pinned'), (2, 'Device'), (3, 'Array'),
    (4, 'Managed'), (5, 'Device Static'), (6, 'Managed Static'), (7, 'Unknown');

CREATE TEMP TABLE numbers (n INTEGER PRIMARY KEY);
WITH RECURSIVE counted (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < 500)
INSERT INTO numbers SELECT n FROM counted;
