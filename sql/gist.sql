-- The on-disk operator class, against a copy of the table that has no index
\pset format unaligned
\pset tuples_only on
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SELECT amvalidate(c.oid) AS valid, opcdefault
  FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod
 WHERE opcname = 'planeitem_ops' AND amname = 'gist';

-- A number from -1 to 1 that depends only on its arguments
CREATE FUNCTION noise(i bigint, salt bigint) RETURNS float8 IMMUTABLE
    RETURN hashint8extended(i, salt) / 2 ^ 63;

CREATE TABLE truth (id serial, pos planeitem);
INSERT INTO truth (pos)
SELECT CASE i % 12
       WHEN 0 THEN planeitem('grid', round(noise(i, 1) * 9), round(noise(i, 2) * 9), round(noise(i, 3) * 2))
       WHEN 1 THEN planeitem('grid', 3, 4, 0)
       WHEN 2 THEN planeitem('huge', noise(i, 1) * 1e150, noise(i, 2) * 1e150, noise(i, 3) * 1e150)
       WHEN 3 THEN planeitem('tiny', noise(i, 1) * 1e-161, noise(i, 2) * 1e-310)
       WHEN 4 THEN planeitem('scales', noise(i, 1) * 10 ^ (noise(i, 2) * 149), noise(i, 3))
       WHEN 5 THEN planeitem('far', 1e15 + noise(i, 1) * 9, 1e9 + noise(i, 2) * 9)
       WHEN 6 THEN planeitem('room' || abs(hashint4(i) % 300), noise(i, 1) * 9, noise(i, 2) * 9)
       WHEN 7 THEN planeitem(repeat('n', 63), i / 10::float8, 0)
       WHEN 8 THEN NULL
       ELSE planeitem('world', i % 7 * 100 + noise(i, 1) * 20, i % 5 * 100 + noise(i, 2) * 20, noise(i, 3))
       END
  FROM generate_series(1, 18000) i;
CREATE TABLE mob (LIKE truth) WITH (autovacuum_enabled = off);
INSERT INTO mob TABLE truth;
CREATE INDEX mob_pos ON mob USING gist (pos);
VACUUM ANALYZE mob;

-- Each radius and box ends exactly on some row.
CREATE TABLE probe AS
SELECT a.id, a.pos AS center, a.pos <-> b.pos AS radius,
       planebox(planeitem_x(a.pos), planeitem_y(a.pos), planeitem_z(a.pos),
                planeitem_x(b.pos), planeitem_y(b.pos), planeitem_z(b.pos)) AS box
  FROM truth a JOIN truth b ON b.id = a.id + 420 WHERE a.id <= 60;
INSERT INTO probe VALUES
    (101, 'grid(3,4,0)', 0, '(3,4,0),(3,4,0)'),
    (102, 'grid(3,4,0)', 'NaN', '(-Infinity,-Infinity),(Infinity,Infinity)'),
    (103, 'grid(3,4,0)', -1, '(Infinity,0),(Infinity,9)'),
    (104, 'grid(0,0,0)', 1.7320508075688772, '(0,0),(0,0)'),
    (105, 'huge(1e150,1e150,-1e150)', 'Infinity', '(0,0,0),(1e300,1e300,1e300)'),
    (106, 'tiny(0,0,0)', 0, '(0,0),(1,1e-311)'),
    (107, 'empty(0,0,0)', 'Infinity', NULL),
    (108, 'room7(0,0,0)', NULL, NULL);
ANALYZE probe;

-- What an index is asked, if it can be asked anything
CREATE FUNCTION index_keys(query text) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off SET enable_sort = off AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN concat_ws('; ', jsonb_path_query_first(plan, '$.**."Index Cond"') #>> '{}',
                           jsonb_path_query_first(plan, '$.**."Order By"') #>> '{}');
END $$;

SELECT index_keys($$SELECT pos FROM mob WHERE planeitem_within(pos, 'world(0,0,0)', 3)$$);
SELECT index_keys($$SELECT pos FROM mob WHERE planeitem_within('world(0,0,0)', pos, 3)$$);
SELECT index_keys($$SELECT pos FROM mob WHERE pos <@ '(0,0),(3,3)' AND planeitem_plane(pos) = 'world'$$);
SELECT index_keys($$SELECT id FROM mob ORDER BY 'world(0,0,0)' <-> pos LIMIT 3$$);
SELECT index_keys($$SELECT id FROM mob WHERE planeitem_within(pos, 'room7(0,0,0)', 'Infinity')
                     ORDER BY pos <-> 'room7(0,0,0)' FETCH FIRST 3 ROWS WITH TIES$$);
SELECT index_keys($$SELECT m.pos FROM probe p JOIN mob m ON planeitem_within(p.center, m.pos, p.radius)$$);
SET enable_seqscan = off;
SET plan_cache_mode = force_generic_plan;
PREPARE near(planeitem, float8) AS SELECT count(*) FROM mob WHERE planeitem_within(pos, $1, $2);
SELECT index_keys($$EXECUTE near('grid(3,4,0)', 0)$$);
EXECUTE near('grid(3,4,0)', 0);
SELECT count(*) FROM truth WHERE pos = 'grid(3,4,0)';
EXECUTE near(NULL, 0);
RESET plan_cache_mode;
RESET enable_seqscan;

-- A centre or radius that varies from row to row is no index condition.
SELECT index_keys($$SELECT id FROM mob WHERE planeitem_within(pos, 'world(0,0,0)', id)$$);
SELECT index_keys($$SELECT id FROM mob WHERE planeitem_within(pos, planeitem_move(pos, 1, 1), 3)$$);
SELECT index_keys($$SELECT id FROM mob WHERE planeitem_within(pos, 'world(0,0,0)', random())$$);

-- For each kind of query: did the index answer, and for how many probes wrongly?
CREATE FUNCTION compare() RETURNS TABLE (kind text, indexed bool, wrong bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_sort = off AS $$
DECLARE
    query text;
BEGIN
    FOR kind, query IN VALUES
        ('within', 'SELECT id FROM %I WHERE planeitem_within(pos, center, radius) ORDER BY id'),
        ('box', 'SELECT id FROM %I WHERE pos <@ box ORDER BY id'),
        ('both', 'SELECT pos::text FROM %I WHERE planeitem_within(center, pos, radius) AND pos <@ box ORDER BY 1'),
        ('nearest', 'SELECT pos <-> center FROM %I ORDER BY 1 LIMIT 40')
    LOOP
        indexed := index_keys(format('SELECT ARRAY(' || query || ') FROM probe', 'mob')) <> '';
        EXECUTE format('SELECT count(*) FROM probe WHERE ARRAY(' || query || ') <> ARRAY(' || query || ')',
                       'mob', 'truth') INTO wrong;
        RETURN NEXT;
    END LOOP;
END $$;

-- Built by sorting
SELECT * FROM compare();

-- A whole ordered scan: the plane, then the other planes, then the NULLs.
SET enable_sort = off;
CREATE VIEW ranked AS SELECT pos <-> 'room7(1,2,3)' AS distance FROM mob ORDER BY 1;
SELECT index_keys($$TABLE ranked$$);
SELECT ARRAY(TABLE ranked) = ARRAY(SELECT pos <-> 'room7(1,2,3)' FROM truth ORDER BY 1) AS same;
RESET enable_sort;

-- Built by insertion, then changed
TRUNCATE mob;
INSERT INTO mob TABLE truth;
UPDATE truth SET pos = planeitem('world', noise(id, 4) * 20, noise(id, 5) * 20) WHERE id % 11 = 0;
UPDATE mob SET pos = planeitem('world', noise(id, 4) * 20, noise(id, 5) * 20) WHERE id % 11 = 0;
DELETE FROM truth WHERE id % 13 = 0;
DELETE FROM mob WHERE id % 13 = 0;
SELECT * FROM compare();

-- A small query reads a few of the index's pages, at any scale.
VACUUM ANALYZE mob;
CREATE FUNCTION pages_read(center planeitem, radius float8) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT pos FROM mob WHERE planeitem_within(pos, $1, $2)'
       INTO plan USING center, radius;
    RETURN (plan #>> '{0,Plan,Shared Hit Blocks}')::int + (plan #>> '{0,Plan,Shared Read Blocks}')::int;
END $$;
SELECT center, pages_read(center, radius) BETWEEN 1 AND 20 AS few_pages
  FROM (VALUES ('world(100,100,0)'::planeitem, 1), ('huge(5e149,5e149,0)', 1e147),
               ('far(1e15,1e9,0)', 0.2), ('room7(0,0,0)', 5)) q(center, radius);

-- As a later column, behind a domain, and beside a btree that cannot serve it
DROP VIEW ranked;
DROP INDEX mob_pos;
CREATE DOMAIN place AS planeitem;
ALTER TABLE mob ALTER pos TYPE place;
CREATE INDEX mob_btree ON mob (pos);
CREATE INDEX mob_pos ON mob USING gist (int4range(id % 2, 2), pos) INCLUDE (id);
SELECT * FROM compare();

-- Row-level security does not keep the condition from the index.
CREATE ROLE regress_gist_reader;
GRANT SELECT ON mob TO regress_gist_reader;
DROP INDEX mob_pos, mob_btree;
CREATE INDEX mob_pos ON mob USING gist (pos);
ALTER TABLE mob ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON mob USING (id % 2 = 0);
SET ROLE regress_gist_reader;
SELECT index_keys($$SELECT id FROM mob WHERE planeitem_within(pos, 'world(0,0,0)', 3)$$);
RESET ROLE;

-- planeball
SELECT ' "a, b"(1, 2) , 0.1 '::planeball, planeball('w(1,2,3)', 'NaN'), 'w(0,0,0),-Infinity'::planeball;
SELECT 'w(3,4,0)'::planeitem <~ 'w(0,0,0),5' AS on_edge, 'v(3,4,0)'::planeitem <~ 'w(0,0,0),5' AS other_plane;
\set VERBOSITY sqlstate
SELECT 'w(1,2,3)'::planeball;
SELECT 'w(1,2,3),x'::planeball;
SELECT 'w,3'::planeball;
SELECT ''::planeball;
SELECT 'x'::planeitem_gist_key;

DROP TABLE mob, truth, probe;
DROP DOMAIN place;
DROP FUNCTION noise, index_keys, compare, pages_read;
DROP ROLE regress_gist_reader;
