-- What the functions for bodies, and the recipe for doors, cost from SQL, as a Markdown table.
--
-- The level is a town of 500 houses on a floor.  Its houses are in one tree, and also in a
-- table with a tree for each.
\set ON_ERROR_STOP on
\pset tuples_only on
\pset format unaligned
SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE EXTENSION planetree;
SELECT FROM setseed(0.5) \gset

CREATE TABLE faces AS
SELECT id, planeface_box(planebox(x, y, 0, x + 4 + id % 5, y + 4 + id % 7, 4)) AS face
  FROM (SELECT id, random() * 600 AS x, random() * 600 AS y FROM generate_series(1, 500) id) house;
CREATE TABLE level AS
SELECT planebsp_agg(id, face) AS walls, planebsp_agg(id, face) FILTER (WHERE id = 0) AS floor
  FROM (TABLE faces UNION ALL SELECT 0, planeface_box('(-50,-50,-1),(650,650,0)')) part;
CREATE TABLE houses (id bigint PRIMARY KEY, pos planeitem, reach float8, walls planebsp);
INSERT INTO houses
SELECT id, planeitem('w', (min(ax) + max(ax)) / 2, (min(ay) + max(ay)) / 2, 2), 7, planebsp_agg(id, face)
  FROM faces, planeface_corners(face) GROUP BY id;
SELECT FROM planemap_define('houses', 'pos', 'houses', reach => 'reach') \gset
CREATE FUNCTION houses_near(a planeitem, b planeitem, radius float8) RETURNS SETOF planebsp LANGUAGE sql STABLE
AS $$ SELECT (SELECT walls FROM houses WHERE id = near.id) FROM planemap_sweep(a, b, radius, 'houses') AS near $$;

CREATE TABLE people (id bigint PRIMARY KEY, pos planeitem, reach float8, height float8);
INSERT INTO people SELECT id, planeitem('w', random() * 600, random() * 600, 0.5), 0.5, 1 FROM generate_series(1, 10000) id;
SELECT FROM planemap_define('people', 'pos', reach => 'reach', height => 'height') \gset
CREATE TABLE moves AS
SELECT id, pos, cos(id) * 0.25 AS dx, sin(id) * 0.25 AS dy, planeitem_move(pos, cos(id) * 0.25, sin(id) * 0.25) AS goal,
       planeitem_move(pos, 0, 0, 1) AS eye, planeitem_move(pos, cos(id) * 30, sin(id) * 30, 1) AS aim
  FROM people;
VACUUM ANALYZE;

-- The best of five runs.
CREATE FUNCTION cost(call text, calls int) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    best float8 := 'Infinity';
    start timestamptz;
BEGIN
    FOR run IN 1..5 LOOP
        start := clock_timestamp();
        EXECUTE format('SELECT count(%s) FROM level, moves WHERE id <= %s', call, calls);
        best := least(best, extract(epoch FROM clock_timestamp() - start) * 1e6 / calls);
    END LOOP;
    RETURN best;
END $$;

\echo '| call | µs |'
\echo '|---|--:|'
SELECT format('| %s | %s |', name, round(cost(call, CASE WHEN call ~ 'FROM faces' THEN 50 ELSE 10000 END)::numeric, 1)) FROM (VALUES
    ('`planebsp_distance`', 'planebsp_distance(walls, pos, 1)'),
    ('`planebsp_ground`', 'planebsp_ground(walls, pos)'),
    ('`planebsp_sweep`', '(SELECT fraction FROM planebsp_sweep(walls, pos, goal, 0.5, 1))'),
    ('`planebsp_walk`', 'planebsp_walk(walls, pos, dx, dy, 0.5, 1, 0.3, 45, 0.2)'),
    ('`planebsp_walk`, with the houses as obstacles found through a map',
     $$planebsp_walk(floor, pos, dx, dy, 0.5, 1, 0.3, 45, 0.2, ARRAY(SELECT * FROM houses_near(pos, pos, 2.25)))$$),
    ('`planemap_shot` of 30 units, with walls',
     '(SELECT fraction FROM planemap_shot(eye, aim, exclude => moves.id, walls => walls))'),
    ('a ray of 30 units, with the houses found through a map',
     'EXISTS (SELECT FROM houses_near(eye, aim, 0) house WHERE planebsp_blocks(house, eye, aim))'),
    ('the same ray, against a table of the houses'' faces',
     'EXISTS (SELECT FROM faces WHERE planeface_blocks(face, eye, aim))')) calls (name, call);
