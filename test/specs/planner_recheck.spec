# A PlaneMapScan that waits for a row lock tests the row's new version again,
# and under SERIALIZABLE it takes part in conflict detection.

setup
{
  CREATE TABLE mob (id int PRIMARY KEY, hp int, pos planeitem);
  INSERT INTO mob SELECT i, 10, planeitem('w', i, 0) FROM generate_series(1, 5000) i;
  CREATE TABLE blast AS SELECT planeitem 'w(2,0,0)' AS at;
  DO $$ BEGIN PERFORM planemap_track('mob', 'pos'); END $$;
  ANALYZE mob, blast;
}

teardown { DROP TABLE mob, blast; }

session mover
setup { SET plan_cache_mode = force_generic_plan; }
# Row 1 leaves the area, row 2 moves within it, row 3 goes, and row 9 arrives.
step move
{
  BEGIN;
  UPDATE mob SET pos = 'w(900,9,0)' WHERE id = 1;
  UPDATE mob SET pos = 'w(2,1,0)', hp = 20 WHERE id = 2;
  DELETE FROM mob WHERE id = 3;
  UPDATE mob SET pos = 'w(2,0,0)' WHERE id = 9;
}
step commit { COMMIT; }
# The first run builds the trees, so only the second one's plan is kept.
step plan1
{
  PREPARE free1 AS SELECT count(*) FROM mob WHERE planeitem_within(pos, 'w(0,50,0)', 2);
  EXECUTE free1;
  EXECUTE free1;
}
step look1  { BEGIN ISOLATION LEVEL SERIALIZABLE; EXECUTE free1; }
step spawn1 { INSERT INTO mob VALUES (-1, 10, 'w(0,50,0)'); COMMIT; }

session hitter
step hit   { UPDATE mob SET hp = hp - 1 WHERE planeitem_within(pos, 'w(2,0,0)', 2) RETURNING id, hp; }
step join  { UPDATE mob SET hp = hp - 1 FROM blast WHERE planeitem_within(pos, at, 2) RETURNING id, hp; }
step kill  { DELETE FROM mob WHERE pos <@ '(0,0),(4,1)' RETURNING id; }
step lock  { SELECT id, hp FROM mob WHERE pos <@ '(0,0),(4,1)' FOR UPDATE; }
step queue { SELECT id FROM mob ORDER BY pos <-> 'w(0,0,0)' LIMIT 2 FOR UPDATE SKIP LOCKED; }
step path  { SELECT scans, fallback_scans FROM planemaps; }
step look2
{
  BEGIN ISOLATION LEVEL SERIALIZABLE;
  SELECT count(*) FROM mob WHERE planeitem_within(pos, 'w(0,50,0)', 2);
}
step spawn2 { INSERT INTO mob VALUES (-2, 10, 'w(0,50,0)'); }
step end2   { ROLLBACK; }

permutation move hit commit path
permutation move join commit path
permutation move kill commit path
permutation move lock commit path
permutation move queue commit path
permutation plan1 look1 look2 spawn1 spawn2 end2 path
