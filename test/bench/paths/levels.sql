-- Meshes, 1,000 random requests on each, and a view of how good their paths are.
--
-- There is always a generated town.  The real levels are added if $PLANETREE_DATA has them.
CREATE EXTENSION planetree_nav CASCADE;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SELECT FROM setseed(0.5) \gset

CREATE TABLE levels (name text PRIMARY KEY, radius float8, headroom float8, climb float8, cell float8,
                     walls planebsp, nav planenav);

INSERT INTO levels (name, radius, headroom, climb, walls)
SELECT 'town', 0.5, 2, 0.4, planebsp_agg(1, face)
  FROM (SELECT planebox(0, 0, -1, 80, 80, 0)
        UNION ALL
        SELECT planebox(x, y, 0, x + 2 + n % 7, y + 2 + n % 5, 0.3 + n % 4)
          FROM (SELECT n, random() * 75 AS x, random() * 75 AS y FROM generate_series(1, 70) n) house) b (box),
       planeface_box(box) face;

-- The walkers are those of Recast's demo, and of OpenArena.
\set data `echo "$PLANETREE_DATA"`
INSERT INTO levels (name, radius, headroom, climb, walls)
SELECT name, radius, headroom, climb, (SELECT planebsp_agg(1, face) FROM planeface_from_obj(obj, y_up) face)
  FROM (VALUES ('dungeon', 'recast', true, 0.6, 2, 0.9), ('nav_test', 'recast', true, 0.6, 2, 0.9),
               ('oasago2', 'openarena', false, 15, 56, 18)) v (name, source, y_up, radius, headroom, climb),
       pg_read_file(format('%s/%s_%s.obj', :'data', source, name), 0, 100000000, true) obj
 WHERE :'data' <> '' AND obj IS NOT NULL;

-- $CELLS_PER_RADIUS tries another cell than the default.
\set cells `echo "${CELLS_PER_RADIUS:-3}"`
UPDATE levels SET cell = radius / :cells;
UPDATE levels SET nav = planenav_build(walls, radius, headroom, climb, cell => cell);

-- About 2,500 bodies on each mesh, in random order.  Half are spread evenly over its area, and
-- half over its triangles, which puts them where the level is intricate.
CREATE TABLE spots AS
WITH faces AS (SELECT name, radius, c.*, abs((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)) AS area
                 FROM levels, planenav_faces(nav), planeface_corners(face) c),
     shares AS (SELECT *, floor(1250 * (area / sum(area) OVER level + 1.0 / count(*) OVER level) + random())::int AS throws
                  FROM faces WINDOW level AS (PARTITION BY name)),
     throws AS (SELECT *, sqrt(random()) AS u, random() AS v FROM shares, generate_series(1, throws))
SELECT name, row_number() OVER (PARTITION BY name ORDER BY random()) AS n,
       planeitem('w', ax + u * (bx - ax + v * (cx - bx)), ay + u * (by - ay + v * (cy - by)),
                 az + u * (bz - az + v * (cz - bz)) + radius) AS item
  FROM throws;

-- Half of the goals are anywhere, and half can be reached.  One in fifty is in the sky.
CREATE TABLE requests AS
SELECT name, a.n, a.item AS a, headroom AS max_distance,
       CASE WHEN a.n % 50 = 0 THEN planeitem_move(b.item, 0, 0, 1000 * headroom)
            WHEN a.n % 2 = 0 THEN b.item
            ELSE planenav_random(nav, a.item, 'Infinity', a.n, radius) END AS b
  FROM levels JOIN spots a USING (name) JOIN spots b USING (name)
 WHERE a.n <= 1000 AND b.n = a.n + 1000;

CREATE TABLE paths AS
SELECT name, n, p.* FROM levels JOIN requests USING (name), planenav_path(nav, a, b, max_distance, radius) p;

-- The ends of a leg are on the ground.
CREATE TABLE legs AS
SELECT name, n, a, b, hypot AS flat_length
  FROM levels JOIN paths USING (name), generate_series(2, cardinality(points)) i,
       planeitem_move(points[i - 1], 0, 0, -radius) a, planeitem_move(points[i], 0, 0, -radius) b,
       sqrt((planeitem_x(a) - planeitem_x(b)) ^ 2 + (planeitem_y(a) - planeitem_y(b)) ^ 2) hypot;

-- A point every two cells along every leg, and how far it is from a face straight above or below.
-- Over a crack there is none, and then the nearest face counts.  The clearance is the distance
-- to the walls from midway between the highest step and the lowest ceiling, if it is below the radius.
CREATE VIEW steps AS
SELECT name, n, item, climb + cell AS allowed,
       coalesce(least(planeitem_z(item) - planeitem_z(planebsp_ground(walls, item, 0, headroom)),
                      (SELECT z - planeitem_z(item) FROM planebsp_raycast(walls, item, planeitem_move(item, 0, 0, headroom)))),
                planebsp_distance(walls, item)) AS gap,
       planebsp_distance(walls, planeitem_move(item, 0, 0, (headroom + climb) / 2), 0, radius) AS clearance
  FROM levels JOIN legs USING (name), ceil(flat_length / cell / 2 + 1e-9) pieces, generate_series(0, pieces::int) i,
       planemotion_at(planemotion(a, b, 0, pieces), i) item;

CREATE VIEW quality AS
SELECT *
  FROM (SELECT name, count(*) AS legs,
               count(*) FILTER (WHERE planebsp_blocks(walls, planeitem_move(a, 0, 0, headroom / 2),
                                                             planeitem_move(b, 0, 0, headroom / 2))) AS blocked
          FROM levels JOIN legs USING (name) GROUP BY name) l
  JOIN (SELECT name, count(*) AS steps, count(*) FILTER (WHERE gap > allowed) AS astray,
               avg(gap) AS mean_gap, max(gap) AS worst_gap, max(allowed) AS allowed, min(clearance) AS clearance
          FROM steps GROUP BY name) s USING (name);

-- The same requests, answered by Detour alone.
CREATE FUNCTION direct(level text, mode text, rounds text = '') RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    folder text = current_setting('data_directory');
BEGIN
    EXECUTE format('COPY (SELECT nav FROM levels WHERE name = %L) TO %L', level, folder || '/mesh');
    EXECUTE format('COPY (SELECT planeitem_x(a), planeitem_y(a), planeitem_z(a), planeitem_x(b), planeitem_y(b),
                                 planeitem_z(b), max_distance FROM requests WHERE name = %L ORDER BY n) TO %L',
                   level, folder || '/requests');
    CREATE TEMPORARY TABLE printed (line text);
    EXECUTE format('COPY printed FROM PROGRAM %L (DELIMITER ''|'')',
                   format('"%s" %s mesh requests %s', current_setting('bench.direct'), mode, rounds));
    RETURN QUERY TABLE printed;
    DROP TABLE printed;
END $$;

\set direct `echo "$PWD/build/bench/direct"`
SET bench.direct = :'direct';

CREATE TABLE detour AS
SELECT name, f[1]::int AS n, f[2] AS status, f[3]::float8 AS flat_length, f[4]::float8 AS shortest
  FROM levels, direct(name, 'paths') line, string_to_array(line, E'\t') f;
