-- A small file with every kind of page. The damage tests and the fuzzer both start from it.
PRAGMA page_size = 512;

CREATE TABLE events(
    id INTEGER PRIMARY KEY, -- the row's number, in [1, 60]
    start INT NOT NULL,
    share REAL,
    "a ""name""" VARCHAR(20)
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
INSERT INTO events SELECT i, 1 << i, i / 2.0, nullif(printf('%.*c', i % 20, 'x'), 'x') FROM n;
ALTER TABLE events ADD flags BLOB DEFAULT x'00ff';
ALTER TABLE events ADD weight /* added */ NUMERIC DEFAULT (-1.5e1);
INSERT INTO events(id, start) VALUES (-1, 0);

CREATE TABLE long([key] INTEGER, body, last, PRIMARY KEY (`key`));
INSERT INTO long VALUES (1, zeroblob(1300), 1), (2, zeroblob(600), 2), (3, zeroblob(600), 3);

CREATE TABLE keyed(name TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO keyed SELECT printf('%30d', id) FROM events WHERE id < 20;

DELETE FROM long WHERE key = 3;
