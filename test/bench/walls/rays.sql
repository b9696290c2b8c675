-- Rays per second from SQL beside PostGIS, as a Markdown table.
--
-- PostGIS gets one polygon for each triangle, an n-dimensional GiST index, a
-- table clustered on it and held in memory, and stops at the first hit.  The
-- level is oasago2 if $PLANETREE_DATA has it, and otherwise a generated town.
\set ON_ERROR_STOP on
\pset tuples_only on
\pset format unaligned
SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE EXTENSION planetree;
CREATE EXTENSION postgis;
SELECT FROM setseed(0.5) \gset

\set obj `cat "$PLANETREE_DATA/openarena_oasago2.obj" 2>/dev/null || true`
SELECT :'obj' <> '' AS has_data \gset
\if :has_data
\set level oasago2
CREATE TABLE faces AS SELECT id, face FROM planeface_from_obj(:'obj', false) WITH ORDINALITY f(face, id);
\else
\set level town
CREATE TABLE faces AS
SELECT id, planeface_box(planebox(x, y, 0, x + 4 + id % 13, y + 4 + id % 17, 4 + id % 19)) AS face
  FROM (SELECT id, random() * 2000 AS x, random() * 2000 AS y FROM generate_series(1, 3400) id) house;
\endif

CREATE TABLE level AS SELECT planebsp_agg(id, face) AS walls FROM faces;
CREATE TABLE corners AS SELECT c.* FROM faces, planeface_corners(face) c;
CREATE TABLE polygons AS
SELECT ST_MakePolygon(ST_MakeLine(ARRAY[ST_MakePoint(ax, ay, az), ST_MakePoint(bx, by, bz),
                                        ST_MakePoint(cx, cy, cz), ST_MakePoint(ax, ay, az)])) AS geom
  FROM corners;
CREATE INDEX polygons_geom ON polygons USING gist (geom gist_geometry_ops_nd);
CLUSTER polygons USING polygons_geom;

-- The segments are of the same two kinds as in rays.c.
CREATE TABLE rays AS
WITH bounds AS (SELECT min(ax) AS x, min(ay) AS y, min(az) AS z,
                       max(ax) - min(ax) AS dx, max(ay) - min(ay) AS dy, max(az) - min(az) AS dz FROM corners),
     boxes AS (SELECT 'long' AS kind, bounds.* FROM bounds, corners
               UNION ALL
               SELECT 'short', ax - dx / 20, ay - dy / 20, az - dz / 20, dx / 10, dy / 10, dz / 10 FROM bounds, corners)
SELECT kind, row_number() OVER (PARTITION BY kind ORDER BY random()) AS n,
       planeitem('w', x + random() * dx, y + random() * dy, z + random() * dz) AS a,
       planeitem('w', x + random() * dx, y + random() * dy, z + random() * dz) AS b
  FROM boxes;
CREATE TABLE lines AS
SELECT *, ST_MakeLine(ST_MakePoint(planeitem_x(a), planeitem_y(a), planeitem_z(a)),
                      ST_MakePoint(planeitem_x(b), planeitem_y(b), planeitem_z(b))) AS line
  FROM rays WHERE n <= 1000;
CREATE INDEX ON rays (kind);
VACUUM ANALYZE;

-- The best of three runs of a query that counts its rays first.
CREATE FUNCTION rate(query text, kind text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    best float8 := 0;
    start timestamptz;
    count bigint;
BEGIN
    FOR run IN 1..3 LOOP
        start := clock_timestamp();
        EXECUTE query INTO count USING kind;
        best := greatest(best, count / extract(epoch FROM clock_timestamp() - start));
    END LOOP;
    RETURN best;
END $$;

CREATE VIEW postgis_answers AS
SELECT *, EXISTS (SELECT FROM polygons WHERE ST_3DIntersects(geom, line)) AS blocked FROM lines;

\echo '| level | segments | planebsp_blocks, rays/s | planebsp_raycast, rays/s | ST_3DIntersects, rays/s | ratio | answers that differ, of 1,000 |'
\echo '|---|---|--:|--:|--:|--:|--:|'
SELECT format('| %s | %s | %s | %s | %s | %s | %s |', :'level', k, round(blocks), round(raycast), round(postgis),
              round(blocks / postgis),
              (SELECT count(*) FROM level, postgis_answers WHERE kind = k AND blocked <> planebsp_blocks(walls, a, b)))
  FROM unnest(ARRAY['long', 'short']) k,
       rate('SELECT count(planebsp_blocks(walls, a, b)) FROM level, rays WHERE kind = $1', k) blocks,
       rate('SELECT count(*), count(id) FROM level CROSS JOIN rays
               LEFT JOIN planebsp_raycast(walls, a, b) ON true WHERE kind = $1', k) raycast,
       rate('SELECT count(blocked) FROM postgis_answers WHERE kind = $1', k) postgis;
