# planemap_move() waits for rows, and tests their new versions, as its UPDATE does.  Most
# permutations come twice, with "direct" and then with "plain", and the two must agree.

setup
{
  CREATE TABLE mob (id int PRIMARY KEY, hp int, pos planeitem) PARTITION BY RANGE (id);
  CREATE TABLE low PARTITION OF mob FOR VALUES FROM (0) TO (100);
  CREATE TABLE high PARTITION OF mob DEFAULT;
  INSERT INTO mob SELECT i, 10, 'w(0,0,0)' FROM generate_series(6, 1, -1) i;
  DO $$ BEGIN PERFORM planemap_track('mob', 'pos'); END $$;
}
setup { DO $$ BEGIN PERFORM planemap_ids('w', '(0,0),(1,1)'); END $$; }

teardown { DROP TABLE mob; }

session other
setup { BEGIN; }
# Row 1 changes planes twice, 2 loses its position, 3 goes, and 4 takes the id that 3 had.
step change
{
  UPDATE mob SET pos = 'sky(0,0,0)', hp = 20 WHERE id = 1;
  UPDATE mob SET pos = 'cave(0,0,0)' WHERE id = 1;
  UPDATE mob SET pos = NULL WHERE id = 2;
  DELETE FROM mob WHERE id = 3;
  UPDATE mob SET id = 3 WHERE id = 4;
}
step delete    { DELETE FROM mob WHERE id = 2; }
step migrate   { UPDATE mob SET id = 200 WHERE id = 2; }
step share     { SELECT id FROM mob WHERE id = 2 FOR SHARE; }
step key_share { SELECT id FROM mob WHERE id = 2 FOR KEY SHARE; }
step move_2    { SELECT planemap_move(ARRAY[2], ARRAY[7], ARRAY[7], ARRAY[7]); }
step move_rest { SELECT planemap_move(ARRAY[5,4,3], ARRAY[7,7,7], ARRAY[7,7,7], ARRAY[7,7,7]); }
step read_1    { SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; SELECT hp FROM mob WHERE id = 1; }
step spawn     { INSERT INTO mob VALUES (9, 10, 'w(0,0,0)'); }
step commit    { COMMIT; }
step rollback  { ROLLBACK; }

session mover
setup { SET planetree.enable_direct_move = on; }
step direct       { SET planetree.report_move_path = on; }
step plain        { SET planetree.report_move_path = on; SET planetree.enable_direct_move = off; }
step repeatable   { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step move         { SELECT planemap_move(ARRAY[9,5,4,3,2,1], ARRAY[9,5,4,3,2,1], ARRAY[0,0,0,0,0,0], ARRAY[0,0,0,0,0,0]); }
step end          { COMMIT; }
step look
{
  RESET planetree.report_move_path;
  SELECT string_agg(concat_ws(' ', id, hp, pos), ', ' ORDER BY id) AS mob,
         (SELECT count(*) FROM planemap_check('default')) AS faults FROM mob;
}
teardown { RESET planetree.report_move_path; }

permutation direct change move commit look
permutation plain change move commit look
permutation direct change move rollback look
permutation direct migrate move commit look
permutation plain migrate move commit look

permutation direct repeatable change move commit end look
permutation plain repeatable change move commit end look
permutation direct repeatable delete move commit end look
permutation plain repeatable delete move commit end look

# It waits for a share lock, but not for the lock that a foreign key takes.
permutation direct repeatable share move commit end look
permutation direct key_share move commit look

# Rows are locked in order of id, whatever their order in the arrays or the table.  So while
# it waits for row 2, it holds row 1 and no later one.
permutation direct move_2 move move_rest commit look

# It has read that row 9 is absent, and writes the row that the other has read.
permutation direct read_1 serializable move spawn end commit look
