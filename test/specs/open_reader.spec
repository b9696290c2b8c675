# A statement or cursor has searched a map, and waits.  Meanwhile another session
# starts on new trees and is held half way.  What the statement reads next must not
# come from those.  Each of its rows has five rows within 1, itself included.

setup
{
    CREATE TABLE t (id bigint PRIMARY KEY, pos planeitem, n int) WITH (autovacuum_enabled = off);
    INSERT INTO t SELECT i, planeitem('w', i % 100, i / 100) FROM generate_series(0, 8999) i;
    ANALYZE t;
}
setup { SELECT planemap_track('t', 'pos'); }
setup { SELECT state FROM planemaps; }
teardown { DROP TABLE t; }

session locker
step hold      { SELECT pg_advisory_lock(0); }
step lock_row  { BEGIN; SELECT FROM t WHERE id = 8051 FOR UPDATE; }
step free_row  { COMMIT; }
step release   { SELECT pg_advisory_unlock(0); }
step path      { SELECT scans > 0 AS by_trees, fallback_scans FROM planemaps; }

session reader
setup { SET enable_seqscan = off; SET enable_bitmapscan = off; }
step function  { UPDATE t SET n = (SELECT count(*) FROM planemap_within(t.pos, 1))
                  WHERE id BETWEEN 8050 AND 8055 RETURNING n; }
step plain     { UPDATE t SET n = (SELECT count(*) FROM t u WHERE planeitem_within(u.pos, t.pos, 1))
                  WHERE id BETWEEN 8050 AND 8055 RETURNING n; }
step declare   { BEGIN;
                 DECLARE c CURSOR FOR
                     SELECT (SELECT count(*) FROM planemap_within(t.pos, 1)) AS function,
                            (SELECT count(*) FROM t u WHERE planeitem_within(u.pos, t.pos, 1)) AS plain
                       FROM t WHERE id BETWEEN 8050 AND 8052;
                 FETCH c; }
step write     { UPDATE t SET n = 0 WHERE id = 1; }
step fetch     { FETCH ALL c; }
step commit    { COMMIT; }

session builder
setup { LOAD 'planetree'; SET planetree.inject_fault = 'build wait 3'; }
step rebuild   { SELECT planemap_rebuild(); }
step build     { SELECT count(*) FROM planemap_within('w(50,50,0)', 1); }

# An error under the store's lock makes the next session discard the trees.
session spoiler
setup { LOAD 'planetree'; SET planetree.inject_fault = 'flush error'; }
step spoil     { UPDATE t SET n = 0 WHERE id = 0; }

# During a rebuild the old trees answer, so the reader ends before the builder does.
permutation hold lock_row function rebuild free_row release path
permutation hold lock_row plain rebuild free_row release path
permutation hold declare rebuild write fetch commit release path

# With the old trees gone, it waits for the new ones.
permutation hold lock_row function(build) spoil build free_row release path
permutation hold lock_row plain(build) spoil build free_row release path
permutation hold declare spoil build write fetch(build) release commit path
