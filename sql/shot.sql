--
-- planemap_shot
--
\pset format unaligned
\pset null NULL
\set VERBOSITY terse

-- A person, a ball, and a point, before a wall whose front faces them
CREATE TABLE target (id bigint PRIMARY KEY, pos planeitem, reach float8, height numeric, team text);
INSERT INTO target VALUES (1, 'w(5,0,1)', 1, 2, 'red'), (2, 'w(9,0,1)', 1, NULL, 'blue'), (3, 'w(12,0,1)', 0, -4, 'red'),
                          (4, 'v(2,0,1)', 1, 2, 'red');
SELECT planemap_define('target', 'pos', reach => 'reach', height => 'height');
CREATE TABLE range AS SELECT planebsp_agg(7, face) AS walls FROM planeface_wall(12, 9, 12, -9, -9, 9, false) face;

SELECT name, shot.*
  FROM (VALUES ('first', 'w(0,0,1)', 'w(16,0,1)', 0::float8, 1), ('all', 'w(0,0,1)', 'w(16,0,1)', 0, 9),
               ('no room for the wall', 'w(0,0,1)', 'w(16,0,1)', 0, 2), ('at the head', 'w(0,0,3)', 'w(16,0,3)', 0, 9),
               ('from above', 'w(5,0,8)', 'w(5,0,0)', 0, 9), ('wide', 'w(0,0,1)', 'w(16,0,1)', 2, 9),
               ('a ray from behind', 'w(16,0,1)', 'w(8,0,1)', 0, 9), ('a sphere from behind', 'w(16,0,1)', 'w(8,0,1)', 1, 9),
               ('from the axis', 'w(5,0,2)', 'w(5,8,2)', 0, 9), ('still', 'w(5,0,2)', 'w(5,0,2)', 0, 9),
               ('an empty plane', 'u(0,0,1)', 'u(16,0,1)', 0, 9),
               ('k = 0', 'w(0,0,1)', 'w(16,0,1)', 0, 0), ('no k', 'w(0,0,1)', 'w(16,0,1)', 0, NULL),
               ('negative radius', 'w(0,0,1)', 'w(16,0,1)', -1, 9), ('no radius', 'w(0,0,1)', 'w(16,0,1)', NULL, 9),
               ('no start', NULL, 'w(16,0,1)', 0, 9), ('no end', 'w(0,0,1)', NULL, 0, 9)) t(name, a, b, radius, k)
  LEFT JOIN LATERAL planemap_shot(a::planeitem, b::planeitem, radius, k => k, walls => (TABLE range)) shot ON true;

-- Only a shot reads the height, and it sees a change at once.
SELECT count(*) FROM planemap_sweep('w(0,0,3)', 'w(16,0,3)');
UPDATE target SET height = 'Infinity' WHERE id = 2;
SELECT id FROM planemap_shot('w(0,0,1e9)', 'w(16,0,1e9)');
UPDATE target SET height = NULL WHERE id = 2;

SELECT planemap_shot('w(0,0)', 'v(1,1)');
SELECT planemap_shot('w(0,0)', 'w(1,1)', 'NaN');
SELECT planemap_shot('w(0,0)', 'w(1,1)', k => -1);
SELECT planemap_shot('w(0,0)', 'w(1,1)', at => 'NaN');
SELECT planemap_shot('w(0,0)', 'w(1,1)', map => NULL);

-- It needs the right to read every column that it uses, and obeys row-level security.
CREATE ROLE regress_planetree_shooter;
\set shoot 'SET ROLE regress_planetree_shooter; SELECT id FROM planemap_shot(''w(0,0,1)'', ''w(16,0,1)'', k => 2); RESET ROLE'
GRANT SELECT (id, pos, reach) ON target TO regress_planetree_shooter;
:shoot;
REVOKE SELECT (reach) ON target FROM regress_planetree_shooter;
GRANT SELECT (height) ON target TO regress_planetree_shooter;
:shoot;
GRANT SELECT (reach) ON target TO regress_planetree_shooter;
:shoot;
ALTER TABLE target ENABLE ROW LEVEL SECURITY;
CREATE POLICY team ON target USING (team = 'red');
:shoot;
DROP TABLE target, range;
DROP ROLE regress_planetree_shooter;

-- Against its definition, on a map of items and on a map of motions
CREATE TABLE runner (id bigint PRIMARY KEY, way planemotion, reach float8, height float8, layers int);
INSERT INTO runner
SELECT i, planemotion(planeitem('w', i * 37 % 43 + sin(i), i * 53 % 41, i % 3),
                      planeitem('w', i * 37 % 43 + i % 7, i * 53 % 41 + 5 * cos(i), i % 2), i % 4, 2 + i % 5 + i % 4),
       (ARRAY[0.3, 0.55, 0.9, NULL, 'NaN']::float8[])[1 + i % 5],
       (ARRAY[1.3, 1.3, 0, 6.1, NULL, 'NaN', -1]::float8[])[1 + i % 7], 1 << i % 3
  FROM generate_series(1, 500) i;
UPDATE runner SET way = NULL WHERE id % 50 = 0;
CREATE TABLE body_copy AS SELECT id, planemotion_at(way, 3.5) AS pos, reach, height, layers FROM runner;
CREATE TABLE stander AS TABLE body_copy;
ALTER TABLE stander ADD PRIMARY KEY (id);
SELECT planemap_define('runner', 'way', 'runners', reach => 'reach', layers => 'layers', height => 'height'),
       planemap_define('stander', 'pos', 'standers', reach => 'reach', layers => 'layers', height => 'height');

CREATE TABLE face_copy AS
SELECT i AS id, planeface_wall(i * 7 % 40, i * 11 % 41, i * 7 % 40 + i % 5, i * 11 % 41 + i % 4, 0, 2 + i % 5, i % 4 > 0) AS face
  FROM generate_series(1, 40) i;
CREATE TABLE shot_question AS
SELECT planeitem('w', n * 13 % 40 + 0.1, n * 17 % 40 + 0.3, n % 6 + 0.2) AS a,
       planeitem('w', n * 29 % 47 + sin(n), n * 31 % 43 + cos(n), n % 7 - 0.4) AS b, n % 3 * 0.45::float8 AS radius,
       CASE WHEN n % 4 = 0 THEN 5 END AS mask, n AS exclude, (ARRAY[1, 3, 99, 99, 99])[1 + n % 5] AS k
  FROM generate_series(1, 90) n;
\set ECHO none
\i test/lib/shot_oracle.sql
\set ECHO all
CREATE VIEW comparison AS
SELECT map, rows_met, walls_met, differ
  FROM unnest('{standers,runners}'::text[]) map,
       shots.compare(map, 3.5, (SELECT planebsp_agg(id, face) FROM face_copy WHERE id > 10),
                     ARRAY(SELECT planebsp_agg(id, face) FROM face_copy WHERE id <= 10 GROUP BY id));
TABLE comparison;
SELECT map, scans >= 90 AND fallback_scans = 0 AS used_trees FROM planemaps ORDER BY 1;
BEGIN ISOLATION LEVEL SERIALIZABLE;
TABLE comparison;
COMMIT;
SELECT map, fallback_scans > 0 AS used_table FROM planemaps ORDER BY 1;
SELECT planemap_shot('w(0,0)', 'w(1,1)', map => 'runners');

SET client_min_messages = warning;
DROP SCHEMA shots CASCADE;
DROP TABLE runner, stander, body_copy, face_copy, shot_question;
