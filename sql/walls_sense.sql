--
-- planemap_sense with walls equals its plain SQL definition
--
\pset format unaligned

CREATE TABLE level AS
SELECT planebsp_agg(i, face) AS walls
  FROM generate_series(1, 60) i,
       planeface_wall(i * 7 % 40, i * 11 % 41, i * 7 % 40 + i % 5, i * 11 % 41 + i % 4, 0, 1 + i % 3, i % 4 > 0) face;
CREATE TABLE faces AS SELECT face FROM level, planebsp_faces(walls);
CREATE TABLE guard (id bigint PRIMARY KEY, pos planeitem, hearing float8, kind int);
INSERT INTO guard
SELECT i, planeitem(CASE WHEN i % 10 = 0 THEN 'cellar' ELSE 'keep' END, i * 37 % 43, i * 53 % 41, 0), i % 4, 1 << i % 3
  FROM generate_series(1, 500) i;
CREATE TABLE guard_copy AS TABLE guard;
SELECT planemap_track('guard', 'pos', 'guards', reach => 'hearing', layers => 'kind');

SELECT height, sum(cardinality(seen)) > 100 AS some_seen, sum(cardinality(seen)) < sum(near) AS some_hidden,
       bool_and(seen = expected) AS same
  FROM level, unnest('{0,1,1.7}'::float8[]) height, generate_series(1, 15) n,
       planeitem('keep', n * 13 % 40, n * 17 % 40, 0.5) origin,
       LATERAL (SELECT ARRAY(SELECT id FROM planemap_sense(origin, 9, 'guards', 3, n, walls, height) ORDER BY id) AS seen
                OFFSET 0) ours,
       LATERAL (SELECT count(*) AS near, coalesce(array_agg(id ORDER BY id) FILTER (WHERE NOT EXISTS (
                           SELECT FROM faces WHERE planeface_blocks(face, origin, planeitem_move(pos, 0, 0, height)))),
                           '{}') AS expected
                  FROM guard_copy WHERE pos <-> origin <= 9 + hearing AND kind & 3 <> 0 AND id <> n) plain
 GROUP BY height ORDER BY height;
SELECT scans >= 45 AND fallback_scans = 0 AS used_trees FROM planemaps WHERE map = 'guards';

DROP TABLE level, faces, guard, guard_copy;
