-- Kinds of fault that spatial indexes are prone to.
\pset format unaligned
\pset tuples_only on

CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem);
SELECT planemap_track('e', 'pos'), planemap_track('e', 'pos', 'small', extent => 100);
CREATE VIEW health AS
SELECT map, state, fallback_scans, (SELECT count(*) FROM planemap_check(map)) FROM planemaps ORDER BY map;
CREATE FUNCTION within(center planeitem, radius float8, map text DEFAULT 'default') RETURNS bigint[]
RETURN ARRAY(SELECT id FROM planemap_within(center, radius, map) ORDER BY id);
TABLE health;

-- A pile of identical points
INSERT INTO e SELECT i, 'w(0,0,0)' FROM generate_series(1, 1000) i;
SELECT cardinality(within('w(0,0,0)', 0)), count(*) FROM planemap_pairs('w', 0);
DELETE FROM e WHERE id = 2;
UPDATE e SET pos = 'w(9,0,0)' WHERE id = 1;
SELECT cardinality(within('w(0,0,0)', 0)), count(*) FROM planemap_pairs('w', 0);
SELECT id FROM planemap_nearest('w(0,0,0)', 3);
TABLE health;

-- A larger radius neither loses nor repeats rows.
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(1,0,0)'), (2, 'w(-40000,0,0)'), (3, 'w(1e150,1e150,1e150)');
SELECT r, within('w(0,0,0)', r), within('w(0,0,0)', r, 'small')
  FROM unnest('{1, 40000, 1e150, 2e150, 1e300, Infinity}'::float8[]) r;
TABLE health;

-- Rows exactly on the radius.  The second radius squares to just under 3.
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(3,4,0)'), (2, 'w(0,0,-5)'), (3, 'w(5.000000000000001,0,0)'), (4, 'w(1,1,1)');
SELECT r, within('w(0,0,0)', r), within('w(0,0,0)', r, 'small')
  FROM unnest('{5, 1.7320508075688772, 1.732050807568877}'::float8[]) r;
TABLE health;

-- The coarse filter is no tighter than the real test, though 1 - 0.7 > 0.3.
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(0.3,0,0)');
SELECT id, distance FROM planemap_within('w(1,0,0)', 0.7);
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT id, distance FROM planemap_within('w(1,0,0)', 0.7, 'small', flat => true);
COMMIT;
TABLE health;

-- Ties among the nearest go by id, whatever the order of insertion.
DELETE FROM e;
INSERT INTO e VALUES (9, 'w(3,4,0)'), (7, 'w(-5,0,0)'), (4, 'w(0,0,5)'), (2, 'w(0,-4,3)'), (8, 'w(1,0,0)');
SELECT id, distance FROM planemap_nearest('w(0,0,0)', 3);
WITH gone AS (DELETE FROM e RETURNING *) INSERT INTO e SELECT * FROM gone ORDER BY id;
SELECT id, distance FROM planemap_nearest('w(0,0,0)', 3);
SELECT planemap_rebuild('default');
SELECT id, distance FROM planemap_nearest('w(0,0,0)', 3);
TABLE health;

-- Swapped box corners
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(1,2,3)'), (2, 'w(4,0,4)'), (3, 'w(5,2,3)');
SELECT ARRAY(SELECT id FROM planemap_scan('w', box) ORDER BY id), ARRAY(SELECT id FROM e WHERE pos <@ box ORDER BY id)
  FROM unnest(ARRAY['(4,4,4),(0,0,0)', '(0,4,0),(4,0,4)', '(4,0),(0,4)']::planebox[]) box;
TABLE health;

-- NaN and runaway positions
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(1e150,0,0)');
\set VERBOSITY sqlstate
UPDATE e SET pos = 'w(NaN,0,0)';
UPDATE e SET pos = planeitem('w', 0, 'Infinity');
UPDATE e SET pos = planeitem_move(pos, 'NaN', 0);
UPDATE e SET pos = planeitem_move(pos, 1e150, 0);
\set VERBOSITY default
SELECT id, distance FROM planemap_nearest('w(0,0,0)');
TABLE health;

-- Enter and leave around a moving observer
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(10,0,0)'), (2, 'w(12,0,0)'), (3, 'w(12,0,0)'), (4, 'w(13,0,0)'), (5, 'cave(0,0,0)');
SELECT * FROM planemap_interest('w(0,0,0)', 10, '{2,4,5,6}', leave_radius => 12) ORDER BY id;
TABLE health;

DROP VIEW health;
DROP FUNCTION within;
DROP TABLE e;
