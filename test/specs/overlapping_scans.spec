# Nobody may tend the trees while a scan is paused, so a plane that is filled meanwhile
# stays unsorted.  The next long scan makes up for that.  If the paused one is stuck, the
# next gives up waiting, and still answers.

setup
{
    CREATE TABLE t (id bigint PRIMARY KEY, pos planeitem) WITH (autovacuum_enabled = off);
    INSERT INTO t SELECT i, planeitem('old', i % 100, i / 100) FROM generate_series(0, 19999) i;
    CREATE FUNCTION small_search(OUT rows bigint, OUT cheap boolean) LANGUAGE plpgsql AS $$
    DECLARE
        before bigint := (planetree_session_stats()).entries_read;
    BEGIN
        rows := (SELECT count(*) FROM planemap_within('new(50,50,0)', 1));
        cheap := (planetree_session_stats()).entries_read - before < 500;
    END $$;
}
setup { SELECT planemap_track('t', 'pos'); }
setup { SELECT state FROM planemaps; }
teardown { DROP TABLE t; DROP FUNCTION small_search; }

session writer
step hold    { SELECT pg_advisory_lock(0); }
step fill    { INSERT INTO t SELECT -i, planeitem('new', i % 100, i / 100) FROM generate_series(1, 20000) i; }
step release { SELECT pg_advisory_unlock(0); }
step long    { SELECT count(*) FROM planemap_within('old(0,0,0)', 1000); }
step small   { SELECT * FROM small_search(); }
step planes  { SELECT plane, items FROM planemap_planes ORDER BY 1; }
step path    { SELECT fallback_scans, (SELECT count(*) FROM planemap_check()) AS damage FROM planemaps; }

session stuck
setup { LOAD 'planetree'; SET planetree.inject_fault = 'pause wait'; }
step paused  { SELECT count(*) FROM planemap_within('old(0,0,0)', 1000); }

permutation hold paused fill release long small path
permutation hold paused fill long release path
permutation hold paused fill planes release path
