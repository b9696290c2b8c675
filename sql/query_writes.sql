-- A map follows every kind of write.
\pset format unaligned
\pset tuples_only on

CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem, hp int DEFAULT 10 CHECK (hp >= 0));
SELECT planemap_track('e', 'pos');

-- What the map holds as id@x, and how many faults the check finds
CREATE VIEW seen AS
SELECT string_agg(format('%s:%s@%s', plane, id, x), ' ' ORDER BY id), (SELECT count(*) FROM planemap_check())
  FROM unnest('{w,cave}'::text[]) plane, planemap_scan(plane, '(-1000,-1000),(1000,1000)');
TABLE seen;

INSERT INTO e VALUES (1, 'w(1,0,0)'), (2, 'w(2,0,0)'), (3, NULL);
TABLE seen;
COPY e (id, pos) FROM STDIN;
4	w(4,0,0)
5	\N
6	cave(6,0,0)
\.
TABLE seen;

-- A move, another plane, another id, another column, to NULL and from NULL
UPDATE e SET pos = planeitem_move(pos, 10, 0) WHERE id = 1;
UPDATE e SET pos = 'cave(2,0,0)' WHERE id = 2;
UPDATE e SET id = 40 WHERE id = 4;
UPDATE e SET hp = 9;
UPDATE e SET pos = CASE WHEN id = 3 THEN 'w(3,0,0)'::planeitem END WHERE id IN (3, 5, 6);
TABLE seen;
DELETE FROM e WHERE id IN (5, 6, 40);
TABLE seen;

INSERT INTO e VALUES (1, 'w(99,0,0)'), (7, 'w(7,0,0)') ON CONFLICT DO NOTHING;
TABLE seen;
INSERT INTO e VALUES (1, 'w(21,0,0)'), (2, 'w(99,0,0)'), (8, 'w(8,0,0)')
    ON CONFLICT (id) DO UPDATE SET pos = excluded.pos WHERE e.id = 1;
TABLE seen;

MERGE INTO e USING (VALUES (1, 'w(31,0,0)'::planeitem), (7, NULL), (9, 'cave(9,0,0)')) s (id, pos) ON e.id = s.id
 WHEN MATCHED AND s.pos IS NULL THEN DELETE
 WHEN MATCHED THEN UPDATE SET pos = s.pos
 WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.pos);
TABLE seen;

-- Statements that fail after writing some rows leave nothing.
\set VERBOSITY sqlstate
INSERT INTO e VALUES (10, 'w(10,0,0)'), (1, 'w(99,0,0)');
UPDATE e SET pos = 'w(99,0,0)', hp = 8 - id;
COPY e (id, pos) FROM STDIN;
11	w(11,0,0)
11	w(99,0,0)
\.
\set VERBOSITY default
TABLE seen;

BEGIN;
UPDATE e SET pos = planeitem_move(pos, 100, 0);
SAVEPOINT s;
DELETE FROM e WHERE id < 5;
TABLE seen;
ROLLBACK TO s;
TABLE seen;
ROLLBACK;
TABLE seen;

-- A query in the same statement as a move sees the old positions.
WITH moved AS (UPDATE e SET pos = 'w(500,0,0)' WHERE id = 1 RETURNING pos)
SELECT pos, planemap_ids('w', '(500,0),(500,0)'), planemap_ids('w', '(31,0),(31,0)') FROM moved;
UPDATE e SET pos = 'w(600,0,0)' WHERE id = 1
RETURNING pos, planemap_ids('w', '(600,0),(600,0)'), planemap_ids('w', '(500,0),(500,0)');
SELECT planemap_ids('w', '(600,0),(600,0)');
SELECT fallback_scans FROM planemaps;

TRUNCATE e;
TABLE seen;
INSERT INTO e VALUES (1, 'w(1,0,0)');
TABLE seen;
SELECT state, items, fallback_scans FROM planemaps;

-- Moves are HOT as often as without a map: all at first, and fewer as the pages fill.
CREATE TABLE tracked (id int PRIMARY KEY, pos planeitem) WITH (fillfactor = 45, autovacuum_enabled = off);
CREATE TABLE untracked (id int PRIMARY KEY, pos planeitem) WITH (fillfactor = 45, autovacuum_enabled = off);
SELECT planemap_track('tracked', 'pos', 'hot');
INSERT INTO tracked SELECT i, planeitem('w', i, 0) FROM generate_series(1, 2000) i;
INSERT INTO untracked TABLE tracked;
SELECT state FROM planemaps WHERE map = 'hot';
CREATE VIEW hot AS
SELECT pg_stat_get_xact_tuples_hot_updated('tracked'::regclass) AS tracked,
       pg_stat_get_xact_tuples_hot_updated('untracked'::regclass) AS untracked;
BEGIN;
UPDATE tracked SET pos = planeitem_move(pos, 0, 1);
UPDATE untracked SET pos = planeitem_move(pos, 0, 1);
TABLE hot;
UPDATE tracked SET pos = planeitem_move(pos, 0, 1);
UPDATE untracked SET pos = planeitem_move(pos, 0, 1);
SELECT tracked = untracked, tracked < 4000 FROM hot;
COMMIT;
SELECT cardinality(planemap_ids('w', '(1,2),(2000,2)', 'hot'));

DROP VIEW seen, hot;
DROP TABLE e, tracked, untracked;
