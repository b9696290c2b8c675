-- Planning builds nothing, waits for nothing, and locks nothing that it need not.
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA cold;
SET search_path = cold, public;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t (id int PRIMARY KEY, pos planeitem, n int) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT i, planeitem(CASE WHEN i % 10 = 0 THEN 'cave' ELSE 'w' END, i % 199, i / 199)
  FROM generate_series(0, 19999) i;
SELECT planemap_track('t', 'pos');
ANALYZE t;

CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan->0->'Plan';
END $$;
CREATE FUNCTION uses_map(query text) RETURNS bool LANGUAGE sql
RETURN plan_of(query) @? '$.** ? (@."Custom Plan Provider" == "PlaneMapScan")';
CREATE VIEW questions (name, query, rows) AS VALUES
    ('a small sphere', $$SELECT * FROM t WHERE planeitem_within(pos, 'w(50,50,0)', 2)$$, 12),
    ('a large box', $$SELECT * FROM t WHERE pos <@ '(0,0),(150,150)'$$, 15200),
    ('the large plane', $$SELECT * FROM t WHERE planeitem_plane(pos) = 'w'$$, 18000),
    ('a function', $$SELECT * FROM planemap_scan('w', '(0,0),(150,150)')$$, 13700);
CREATE VIEW plans AS
SELECT name, uses_map(query), (plan_of(query)->'Plan Rows')::float8 / rows BETWEEN 0.5 AND 2 AS close FROM questions;

-- With no trees yet, ANALYZE's sample tells large from small.  Building is an error here.
SET planetree.inject_fault = 'build error';
TABLE plans;
UPDATE t SET n = 1 WHERE id = 55 AND planeitem_within(pos, 'w(55,0,0)', 1) RETURNING id;
SELECT count(*) FROM t a JOIN t b ON planeitem_within(a.pos, b.pos, 1) WHERE a.id = 5 AND b.id = 6;
SELECT CASE WHEN id < 0 THEN (SELECT count(*) FROM planemap_within(pos, 1)) END FROM t WHERE id = 5;
SET planetree.enable_scan = off;
SELECT count(*) FROM t WHERE planeitem_within(pos, 'w(50,50,0)', 2);

-- That setting also leaves the planner's own guess at a plane's size as it is.
SELECT plan_of($$SELECT * FROM t WHERE planeitem_plane(pos) = 'w'$$)->'Plan Rows';
RESET planetree.enable_scan;

-- A query that does use the map builds it, and the estimates then come from the trees.
SELECT count(*) FROM t WHERE planeitem_within(pos, 'w(50,50,0)', 2);
RESET planetree.inject_fault;

-- So a plan that was cached before is made again.
PREPARE early AS SELECT * FROM t WHERE planeitem_within(pos, 'w(50,50,0)', 8);
SELECT (plan_of('EXECUTE early')->'Plan Rows')::int < 20 AS guessed;
SELECT count(*) FROM t WHERE planeitem_within(pos, 'w(50,50,0)', 2);
SELECT (plan_of('EXECUTE early')->'Plan Rows')::int BETWEEN 90 AND 360 AS counted;
TABLE plans;

-- A scrollable scan of the map needs no Materialize node, which would hide its row.
BEGIN;
EXPLAIN (COSTS OFF) DECLARE c SCROLL CURSOR FOR SELECT id FROM t WHERE pos <@ '(1,0),(9,0)' AND id % 2 = 1;
DECLARE c SCROLL CURSOR FOR SELECT id FROM t WHERE pos <@ '(1,0),(9,0)' AND id % 2 = 1;
FETCH 3 c;
UPDATE t SET pos = 'w(500,0,0)' WHERE CURRENT OF c RETURNING id;
FETCH BACKWARD 2 c;
DELETE FROM t WHERE CURRENT OF c RETURNING id;
FETCH BACKWARD 2 c;
FETCH ALL c;
FETCH c;
FETCH PRIOR c;
FETCH ABSOLUTE 2 c;
FETCH LAST c;

-- So too in order of distance, on the table, and with no SCROLL, as on any other table.
DECLARE near CURSOR FOR SELECT id FROM t ORDER BY pos <-> 'w(33.2,0,0)';
SAVEPOINT s;
ALTER TRIGGER planemap_default_insert ON t RENAME TO renamed;
FETCH 2 near;
MOVE FORWARD ALL near;
MOVE BACKWARD ALL near;
FETCH 2 near;
UPDATE t SET n = 2 WHERE CURRENT OF near RETURNING id;
ROLLBACK;

-- A box with no plane is looked for in each plane, which does not pay if they are tiny.
UPDATE t SET pos = planeitem('room' || id / 2, planeitem_x(pos), planeitem_y(pos));
VACUUM FULL ANALYZE t;
SELECT state FROM planemaps;
SELECT uses_map($$SELECT * FROM t WHERE pos <@ '(0,0),(2,2)'$$),
       uses_map($$SELECT * FROM t WHERE pos <@ '(0,0),(2,2)' AND planeitem_plane(pos) = 'room1'$$);

-- From the table, the nearest rows are picked as they come, with no sort of them all.
SET track_functions = 'all';
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT id FROM planemap_nearest('room1(9,0,0)', 1);
SELECT pg_stat_get_xact_function_calls('planeitem_distance'::regproc) IS NULL AS unsorted;
COMMIT;
RESET track_functions;

-- Pruned partitions stay unlocked.
CREATE TABLE p (id int PRIMARY KEY, pos planeitem) PARTITION BY RANGE (id);
\set ECHO none
SELECT format('CREATE TABLE p%s PARTITION OF p FOR VALUES FROM (%s) TO (%s)', i, 10 * i, 10 * i + 10)
  FROM generate_series(0, 99) i \gexec
\set ECHO all
INSERT INTO p SELECT i, planeitem('w', i, 0) FROM generate_series(0, 999) i;
SELECT planemap_track('p', 'pos', 'parts');
BEGIN;
SELECT count(*) FROM p a JOIN p b ON planeitem_within(a.pos, b.pos, 1) WHERE a.id < 10 AND b.id < 10;
SELECT relation::regclass, mode FROM pg_locks
 WHERE pid = pg_backend_pid() AND relation::regclass::text ~ '^p[0-9]*$' ORDER BY 1;
COMMIT;

-- A rebuild looks up a few triggers for each partition, not all of them for each.
SELECT items FROM planemaps WHERE map = 'parts';
BEGIN;
SELECT pg_stat_get_xact_numscans('pg_trigger_oid_index'::regclass) AS before \gset
SELECT planemap_rebuild('parts');
SELECT (pg_stat_get_xact_numscans('pg_trigger_oid_index'::regclass) - :before) / 100 < 30 AS few;
COMMIT;

SET client_min_messages = warning;
DROP SCHEMA cold CASCADE;
