-- Plain SQL on a tracked table: which plan is chosen, and that it gives the rows
-- of an untracked copy.
CREATE SCHEMA planner;
SET search_path = planner, public;
SET max_parallel_workers_per_gather = 0;

-- A number from 0 up to 1 that is the same on every server.
CREATE FUNCTION draw(n int, salt int) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(n || ':' || salt), 7))::bit(28)::int / 2 ^ 28;

CREATE DOMAIN place AS planeitem;
CREATE TABLE mob (key uuid PRIMARY KEY, n int, zone text, pos place) WITH (autovacuum_enabled = off);
INSERT INTO mob
SELECT md5(n::text)::uuid, n, zone,
       CASE WHEN n % 500 > 0 THEN planeitem(zone, round(draw(n, 1) * 1000), round(draw(n, 2) * 1000), n % 5) END
  FROM generate_series(1, 20000) n,
       LATERAL (SELECT CASE WHEN n % 1000 = 7 THEN 'den' WHEN n % 5 = 1 THEN 'cave' ELSE 'w' END) z (zone);
SELECT planemap_track('mob', 'pos', 'mobs');

-- The same rows in partitions, one with its columns in another order.
CREATE TABLE part (LIKE mob) PARTITION BY LIST (zone);
CREATE TABLE part_w (pos place, zone text, n int, key uuid NOT NULL);
ALTER TABLE part ATTACH PARTITION part_w FOR VALUES IN ('w');
CREATE TABLE part_rest PARTITION OF part DEFAULT;
INSERT INTO part TABLE mob;
SELECT planemap_track('part', 'pos', 'parts');

CREATE TABLE copy AS TABLE mob;
CREATE TABLE probe AS
SELECT n, planeitem(CASE WHEN n % 3 = 0 THEN 'cave' ELSE 'w' END, draw(n, 3) * 1000, draw(n, 4) * 1000) AS at,
       draw(n, 5) * 40 AS radius
  FROM generate_series(1, 20) n;
ANALYZE mob, part, copy, probe;

CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan->0->'Plan';
END $$;

CREATE FUNCTION uses_map(query text) RETURNS bool LANGUAGE sql
RETURN plan_of(query) @? '$.** ? (@."Custom Plan Provider" == "PlaneMapScan")';

-- Run a query, written on $t, on a table and on the copy.
CREATE FUNCTION compare(query text, tbl text, OUT same bool, OUT rows int, OUT map bool)
LANGUAGE plpgsql AS $$
DECLARE
    wrapped text := format('SELECT ARRAY(SELECT q::text FROM (%s) q %s)', query,
                           CASE WHEN query !~ '^[^()]*(\([^()]*\)[^()]*)*ORDER BY' THEN 'ORDER BY 1' END);
    got text[];
    wanted text[];
BEGIN
    EXECUTE replace(wrapped, '$t', tbl) INTO got;
    EXECUTE replace(wrapped, '$t', 'copy') INTO wanted;
    SELECT got = wanted, cardinality(got), uses_map(replace(query, '$t', tbl)) INTO same, rows, map;
END $$;

CREATE TABLE cases (name text, query text);
INSERT INTO cases VALUES
('within', $$SELECT n FROM $t WHERE planeitem_within(pos, 'w(500,500,0)', 20)$$),
('within, reversed', $$SELECT n FROM $t WHERE planeitem_within('w(500,500,0)', pos, 20)$$),
('within, filtered', $$SELECT n FROM $t WHERE planeitem_within(pos, 'w(500,500,0)', 30) AND n % 2 = 0$$),
('within, NaN', $$SELECT n FROM $t WHERE planeitem_within(pos, 'w(500,500,0)', 'NaN')$$),
('within, late NULL', $$SELECT n FROM $t WHERE planeitem_within(pos, (SELECT at FROM probe WHERE n = 0), 9)$$),
('within, other plane', $$SELECT n FROM $t WHERE planeitem_within(pos, 'w(5,5,0)', 30) AND planeitem_plane(pos) = 'den'$$),
('box', $$SELECT n FROM $t WHERE pos <@ '(10,10),(50,40)'$$),
('box and plane', $$SELECT n FROM $t WHERE pos <@ '(10,10),(90,90)' AND planeitem_plane(pos) = 'cave'$$),
('box and sphere', $$SELECT n FROM $t WHERE pos <@ '(0,0),(999,20)' AND planeitem_within(pos, 'w(20,20,0)', 30)$$),
('plane', $$SELECT n FROM $t WHERE 'den' = planeitem_plane(pos)$$),
('plane, impossible', $$SELECT n FROM $t WHERE planeitem_plane(pos) = repeat('x', 64)$$),
('nearest', $$SELECT pos <-> 'w(300,300,0)' FROM $t ORDER BY 1 LIMIT 10$$),
('nearest, ties by n', $$SELECT n FROM $t ORDER BY 'w(300,300,0)' <-> pos, n LIMIT 10$$),
('nearest, filtered', $$SELECT pos <-> 'w(300,300,0)' FROM $t WHERE n % 7 > 0 AND n % 11 > 5 ORDER BY 1 LIMIT 40$$),
('nearest on a plane', $$SELECT pos <-> 'cave(0,0,0)' FROM $t WHERE planeitem_plane(pos) = 'cave' ORDER BY 1 LIMIT 5$$),
('nearest, past its plane', $$SELECT pos <-> 'den(0,0,0)' FROM $t ORDER BY 1 LIMIT 25$$),
('nearest in a box', $$SELECT pos <-> 'w(0,0,0)' FROM $t WHERE pos <@ '(99,99),(400,400)' ORDER BY 1 LIMIT 5$$),
('nearest in a sphere', $$SELECT pos <-> 'w(0,0,0)' FROM $t WHERE planeitem_within(pos, 'w(300,300,0)', 200) ORDER BY 1 LIMIT 5$$),
('join', $$SELECT p.n, t.n FROM probe p JOIN $t t ON planeitem_within(t.pos, p.at, p.radius)$$),
('left join', $$SELECT p.n, t.n FROM probe p LEFT JOIN $t t ON planeitem_within(t.pos, p.at, 5)$$),
('anti join', $$SELECT n FROM probe p WHERE NOT EXISTS (SELECT FROM $t t WHERE planeitem_within(t.pos, p.at, 5))$$),
('join on box and plane', $$SELECT p.n, t.n FROM probe p JOIN $t t ON planeitem_plane(t.pos) = planeitem_plane(p.at) AND t.pos <@ planebox(p.n * 9, 0, 0, p.n * 9 + 20, 30, 9)$$),
('lateral nearest', $$SELECT p.n, d FROM probe p, LATERAL (SELECT pos <-> p.at AS d FROM $t ORDER BY 1 LIMIT 3) s$$),
('subquery filter', $$SELECT n FROM $t t WHERE planeitem_within(pos, 'w(9,9,0)', 40) AND n > (SELECT max(p.n) FROM probe p WHERE p.n < t.n)$$);

SELECT name, c.*, p.same AND p.map AS partitioned
  FROM cases, compare(query, 'mob') c, compare(query, 'part') p;
SELECT map, scans > 0 AS scanned, fallback_scans FROM planemaps ORDER BY map;

EXPLAIN (COSTS OFF) SELECT n FROM mob WHERE planeitem_within(pos, 'w(500,500,0)', 20);
EXPLAIN (COSTS OFF) SELECT n FROM mob ORDER BY pos <-> 'w(1,2,3)' LIMIT 3;

-- Where the map does not pay, or cannot give the order, it is not used.
SELECT name, uses_map(query) FROM (VALUES
    ('most of the table', $$SELECT * FROM mob WHERE planeitem_within(pos, 'w(500,500,0)', 600)$$),
    ('a large box', $$SELECT * FROM mob WHERE pos <@ '(0,0),(800,800)'$$),
    ('the large plane', $$SELECT * FROM mob WHERE planeitem_plane(pos) = 'w'$$),
    ('the primary key', $$SELECT * FROM mob WHERE planeitem_within(pos, 'w(5,5,0)', 1) AND key = md5('1')::uuid$$),
    ('a volatile radius', $$SELECT * FROM mob WHERE planeitem_within(pos, 'w(5,5,0)', random())$$),
    ('its own radius', $$SELECT * FROM mob WHERE planeitem_within(pos, 'w(5,5,0)', n)$$),
    ('farthest first', $$SELECT * FROM mob ORDER BY pos <-> 'w(5,5,0)' DESC LIMIT 1$$),
    ('nulls first', $$SELECT * FROM mob ORDER BY pos <-> 'w(5,5,0)' NULLS FIRST LIMIT 1$$),
    ('a sample', $$SELECT * FROM mob TABLESAMPLE system (50) WHERE pos <@ '(0,0),(9,9)'$$)) v (name, query);
SET planetree.enable_scan = off;
SELECT count(*) FILTER (WHERE uses_map(replace(query, '$t', 'mob'))) AS disabled FROM cases;
RESET planetree.enable_scan;

-- An ordered scan spreads out from its point, so it does not pay for a shape far from there.
SELECT name, uses_map(query), plan_of(query) @? '$.**.Order' AS ordered FROM (VALUES
    ('a sphere around the point', $$planeitem_within(pos, 'w(0,0,0)', 90)$$),
    ('a box around the point', $$pos <@ '(-9,-9),(300,300)'$$),
    ('a distant sphere', $$planeitem_within(pos, 'w(900,900,0)', 90)$$),
    ('a distant box', $$pos <@ '(700,700),(900,900)'$$)) v (name, shape),
    format($$SELECT * FROM mob WHERE %s ORDER BY pos <-> 'w(0,0,0)' LIMIT 5$$, shape) query;

-- An endless radius is a whole plane, even if the centre is unknown or there is no map.
SELECT tbl, (plan_of(format($$SELECT FROM %s WHERE planeitem_within(pos, (SELECT at FROM probe LIMIT 1), 'Infinity')$$, tbl))
             ->'Plan Rows')::float8 > 5000 AS many
  FROM unnest('{mob,copy}'::text[]) tbl;

-- A join on the plane alone, where the planes are small.
CREATE TABLE room AS SELECT n, planeitem('room' || n % 500, n, 0) AS pos FROM generate_series(1, 10000) n;
SELECT planemap_track('room', 'pos', 'rooms');
ANALYZE room;
SELECT kind, uses_map(query), (compare(query, 'room')).rows
  FROM unnest('{INNER,LEFT}'::text[]) kind,
       format($$SELECT r.n FROM probe p %s JOIN room r ON planeitem_plane(r.pos) = 'room' || p.n WHERE p.n < 3$$, kind) query;

-- An ordered scan to its end: the plane, the other planes, then the NULLs.
SET enable_seqscan = off;
SELECT name, c.* FROM (VALUES
    ('all', $$SELECT pos <-> 'cave(1,1,1)' FROM $t ORDER BY 1$$),
    ('no such plane', $$SELECT pos <-> 'void(1,1,1)' FROM $t ORDER BY 1$$),
    ('NULL point', $$SELECT pos <-> (SELECT at FROM probe WHERE n = 0) FROM $t ORDER BY 1$$),
    ('box, all planes', $$SELECT pos <-> 'cave(1,1,1)' FROM $t WHERE pos <@ '(0,0),(700,700)' ORDER BY 1 LIMIT 9000$$)
    ) v (name, query), compare(query, 'mob') c;
RESET enable_seqscan;

-- Row estimates are within a factor of two.
CREATE FUNCTION estimate_is_close(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    actual float8;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) q', query) INTO actual;
    RETURN (plan_of(query)->'Plan Rows')::float8 / actual BETWEEN 0.5 AND 2;
END $$;
CREATE TABLE keyed (id int PRIMARY KEY, pos planeitem);
INSERT INTO keyed SELECT n, pos FROM mob;
SELECT planemap_track('keyed', 'pos');
SELECT query, estimate_is_close(query) FROM unnest(ARRAY[
    $$SELECT FROM mob WHERE planeitem_within(pos, 'w(500,500,0)', 50)$$,
    $$SELECT FROM mob WHERE planeitem_within(pos, 'cave(0,0,0)', 400)$$,
    $$SELECT FROM mob WHERE pos <@ '(0,0),(100,300)'$$,
    $$SELECT FROM mob WHERE planeitem_plane(pos) = 'w'$$,
    $$SELECT FROM mob WHERE planeitem_plane(pos) = 'den'$$,
    $$SELECT FROM probe, mob WHERE planeitem_within(pos, at, 40)$$,
    $$SELECT FROM planemap_scan('w', '(0,0),(100,300)')$$,
    $$SELECT FROM planemap_within('w(500,500,0)', 90)$$,
    $$SELECT FROM planemap_interest('w(500,500,0)', 90, NULL)$$,
    $$SELECT FROM planemap_nearest('w(500,500,0)', 70)$$,
    $$SELECT FROM planemap_nearest('cave(500,500,0)', 1000000)$$,
    $$SELECT FROM planemap_nearest('w(500,500,0)', 1000000, max_distance => 90)$$,
    $$SELECT DISTINCT n FROM part WHERE planeitem_plane(pos) = 'w'$$,
    $$SELECT FROM planemap_pairs('w', 20)$$]) query;

-- The estimator of <@ does not take another operator's operand for a box.
CREATE FUNCTION left_of(planeitem, int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
AS 'BEGIN RETURN planeitem_x($1) < $2; END';
CREATE OPERATOR <<< (LEFTARG = planeitem, RIGHTARG = int, FUNCTION = left_of, RESTRICT = planeitem_in_box_sel);
SELECT plan_of('SELECT FROM mob WHERE pos <<< 1')->'Plan Rows' AS a_thousandth;

-- A generic plan, also where the shared trees do not answer.
SET plan_cache_mode = force_generic_plan;
PREPARE near (planeitem, float8) AS SELECT count(*), sum(n) FROM mob WHERE planeitem_within(pos, $1, $2);
PREPARE nearest (planeitem, int) AS
    SELECT sum(d::numeric(9, 3)) FROM (SELECT pos <-> $1 AS d FROM mob ORDER BY 1 LIMIT $2) s;
SELECT uses_map($$EXECUTE near('w(1,1,1)', 1)$$), uses_map($$EXECUTE nearest('w(1,1,1)', 1)$$);
SELECT count(*), sum(n) FROM copy WHERE planeitem_within(pos, 'w(70,70,0)', 30);
SELECT sum(d::numeric(9, 3)) FROM (SELECT pos <-> 'w(70,70,0)' AS d FROM copy ORDER BY 1 LIMIT 99) s;
EXECUTE near('w(70,70,0)', 30);
EXECUTE nearest('w(70,70,0)', 99);
BEGIN ISOLATION LEVEL SERIALIZABLE;
EXECUTE near('w(70,70,0)', 30);
EXECUTE nearest('w(70,70,0)', 99);
SELECT bool_and(same) AS same FROM cases, compare(query, 'mob');

-- A join then reads the table twice, however often it scans.
CREATE FUNCTION table_reads(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, '$.**."Table Reads"');
END $$;
SELECT table_reads('SELECT FROM keyed k JOIN mob m ON planeitem_within(m.pos, k.pos, 3) WHERE k.id <= 1000');
COMMIT;
SELECT fallback_scans > 0 AS fell_back FROM planemaps WHERE map = 'mobs';

-- A plan whose map has gone is made again.
PREPARE late AS SELECT count(*) FROM mob WHERE planeitem_within(pos, 'w(70,70,0)', 30);
SELECT uses_map('EXECUTE late');
BEGIN;
SELECT planemap_untrack('mobs');
SELECT uses_map('EXECUTE late');
EXECUTE late;
ROLLBACK;
RESET plan_cache_mode;

-- Writes through the map.  A row that moves within the area is moved once.
SELECT uses_map($$UPDATE mob SET n = n WHERE planeitem_within(pos, 'w(500,500,0)', 30)$$) AS update,
       uses_map($$DELETE FROM mob WHERE pos <@ '(0,0),(30,30)'$$) AS delete,
       uses_map($$SELECT FROM mob WHERE pos <@ '(0,0),(30,30)' FOR UPDATE$$) AS for_update;
BEGIN;
DO $$
DECLARE
    t text;
BEGIN
    FOREACH t IN ARRAY '{mob,part,copy}'::text[] LOOP
        EXECUTE format($q$UPDATE %I SET pos = planeitem_move(pos, 1, 1) WHERE planeitem_within(pos, 'w(500,500,0)', 30)$q$, t);
        EXECUTE format($q$UPDATE %I t SET pos = planeitem_move(pos, 2, 0) FROM probe p WHERE planeitem_within(pos, at, 9)$q$, t);
        EXECUTE format($q$DELETE FROM %I WHERE pos <@ '(0,0),(30,30)'$q$, t);
    END LOOP;
END $$;
SELECT bool_and(c.same AND p.same) AS same FROM cases, compare(query, 'mob') c, compare(query, 'part') p;
DECLARE one CURSOR FOR SELECT n IS NOT NULL AS found FROM mob WHERE pos <@ '(40,40),(60,60)' FOR UPDATE;
FETCH one;
UPDATE mob SET pos = pos WHERE CURRENT OF one RETURNING true AS updated;
ROLLBACK;

-- Cursors: scrolling, WHERE CURRENT OF without a lock, and one that outlives its map.
BEGIN;
DECLARE back SCROLL CURSOR FOR SELECT pos <-> 'w(1,1,1)' FROM mob ORDER BY 1;
DECLARE onward CURSOR FOR SELECT pos <-> 'w(1,1,1)' FROM mob ORDER BY 1;
SELECT ARRAY(SELECT pos <-> 'w(1,1,1)' FROM copy ORDER BY 1 LIMIT 2) AS first,
       (SELECT pos <-> 'w(1,1,1)' FROM copy ORDER BY 1 OFFSET 501 LIMIT 1) AS later;
MOVE 3 back;
FETCH BACKWARD 2 back;
MOVE 1 onward;
DELETE FROM mob WHERE CURRENT OF onward RETURNING pos <-> 'w(1,1,1)';
SELECT planemap_untrack('mobs');
DELETE FROM mob WHERE pos <@ '(0,0),(300,300)';
MOVE 500 onward;
FETCH onward;
ROLLBACK;

-- Seeded random queries.
SELECT bool_and(same) AS same, count(*) FILTER (WHERE map) > 100 AS mostly_map, sum(rows) > 1000 AS has_rows
  FROM generate_series(1, 40) n,
       LATERAL (SELECT planeitem((ARRAY['w', 'cave', 'den'])[1 + n % 3], round(draw(n, 6) * 1000), round(draw(n, 7) * 1000), 2),
                       round(draw(n, 8) * 40)) v (at, size),
       unnest(ARRAY[format('SELECT n FROM $t WHERE planeitem_within(pos, %L, %s)', at, size),
                    format('SELECT n FROM $t WHERE pos <@ %L', planebox(planeitem_x(at), planeitem_y(at), 1, planeitem_x(at) + size, planeitem_y(at) - size, 3)),
                    format('SELECT n FROM $t WHERE pos IS NOT NULL ORDER BY pos <-> %L, n LIMIT %s', at, size)]) query,
       compare(query, CASE WHEN n % 2 = 0 THEN 'mob' ELSE 'part' END);

-- Row-level security filters the rows, and the estimates do not show where the others are.
CREATE ROLE regress_planner;
GRANT USAGE ON SCHEMA planner TO regress_planner;
GRANT SELECT ON ALL TABLES IN SCHEMA planner TO regress_planner;
ALTER TABLE mob ENABLE ROW LEVEL SECURITY;
ALTER TABLE copy ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON mob USING (n % 2 = 1);
CREATE POLICY odd ON copy USING (n % 2 = 1);
SET ROLE regress_planner;
SELECT bool_and(same) AS same, count(*) FILTER (WHERE map) > 12 AS mostly_map FROM cases, compare(query, 'mob');
SELECT plan_of($$SELECT FROM mob WHERE pos <@ '(0,0),(900,900)'$$)->'Plan Rows' =
       plan_of($$SELECT FROM mob WHERE pos <@ '(-1,-1),(-900,-900)'$$)->'Plan Rows' AS discreet;
SELECT (plan_of($$SELECT FROM mob WHERE planeitem_within(pos, 'w(0,0,0)', 'Infinity')$$)->'Plan Rows')::float8 > 20 AS endless;
RESET ROLE;

-- A self-join over 100,000 rows is a nested loop over the map.
CREATE TABLE grid (key uuid PRIMARY KEY, pos planeitem);
INSERT INTO grid SELECT lpad(to_hex(n), 32, '0')::uuid, planeitem('w', n % 400, n / 400) FROM generate_series(0, 99999) n;
SELECT planemap_track('grid', 'pos', 'grid');
ANALYZE grid;
SET jit = off;
EXPLAIN (COSTS OFF) SELECT count(*) FROM grid a JOIN grid b ON planeitem_within(a.pos, b.pos, 1);
SELECT count(*) = 100000 + 2 * (399 * 250 + 400 * 249) AS all_neighbours
  FROM grid a JOIN grid b ON planeitem_within(a.pos, b.pos, 1);
SELECT scans, fallback_scans FROM planemaps WHERE map = 'grid';

-- The first query of a new connection, in each form.
\c
EXPLAIN (COSTS OFF) SELECT n FROM planner.mob WHERE planeitem_within(pos, 'w(1,1,1)', 5);
\c
EXPLAIN (COSTS OFF) SELECT n FROM planner.mob WHERE planeitem_plane(pos) = 'den';
\c
EXPLAIN (COSTS OFF) SELECT n FROM planner.mob WHERE pos <@ box '(0,0),(9,9)';
\c
EXPLAIN (COSTS OFF) SELECT n FROM planner.mob ORDER BY pos <-> 'w(1,1,1)' LIMIT 1;

SET client_min_messages = warning;
DROP SCHEMA planner CASCADE;
DROP ROLE regress_planner;
