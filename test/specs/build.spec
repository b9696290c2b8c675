# A build, or a long scan, is held half way while other sessions carry on.

setup
{
    CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem) WITH (autovacuum_enabled = off);
    INSERT INTO e SELECT i, planeitem(CASE WHEN i <= 3 THEN 'w' ELSE 'cave' END, i, 0) FROM generate_series(1, 9000) i;
    CREATE FUNCTION look(OUT near bigint[], OUT exact bool, OUT path text) LANGUAGE plpgsql STABLE AS $$
    DECLARE
        before record;
    BEGIN
        near = ARRAY(SELECT id FROM planemap_within('w(0,0,0)', 20) ORDER BY id);
        SELECT * INTO before FROM planemaps;
        WITH truth AS MATERIALIZED (TABLE e)
        SELECT near = ARRAY(SELECT id FROM truth WHERE planeitem_within(pos, 'w(0,0,0)', 20) ORDER BY id) AND
               ARRAY(SELECT (id, planeitem(p, x, y, z)) FROM unnest(ARRAY['w', 'cave']) p,
                            planemap_within(planeitem(p, 0, 0), 'Infinity') ORDER BY id) =
               ARRAY(SELECT (id, pos) FROM truth ORDER BY id) INTO exact;
        SELECT CASE WHEN fallback_scans > before.fallback_scans THEN 'table' WHEN scans > before.scans THEN 'trees' END
          INTO path FROM planemaps;
    END $$;
}
setup { SELECT planemap_track('e', 'pos'); }
teardown { DROP TABLE e; DROP FUNCTION look; }

session held
setup { LOAD 'planetree'; SET application_name = 'planetree_held'; }
step at_start  { SET planetree.inject_fault = 'build wait'; }
step half_way  { SET planetree.inject_fault = 'build wait 3'; }
step at_end    { SET planetree.inject_fault = 'build_end wait'; }
step in_scan   { SET planetree.inject_fault = 'pause wait'; }
step h_look    { SELECT * FROM look(); }
teardown { RESET planetree.inject_fault; }

session writer
step hold      { SELECT pg_advisory_lock(0); }
step release   { SELECT pg_advisory_unlock(0); }
step begin     { BEGIN; }
step write     { UPDATE e SET pos = planeitem_move(pos, 50, 0) WHERE id % 2 = 1;
                 DELETE FROM e WHERE id % 10 = 2;
                 INSERT INTO e VALUES (9001, 'w(0,0,0)'); }
step scatter   { UPDATE e SET pos = planeitem_move(pos, 1e6 * id, 0) WHERE id > 3; }
step refill    { INSERT INTO e SELECT i, planeitem('cave', 0, i) FROM generate_series(10001, 11000) i; }
step commit    { COMMIT; }
step rollback  { ROLLBACK; }
step vacuum    { VACUUM (TRUNCATE off) e; }
step state     { SELECT state FROM planemaps; }
step rebuild   { SELECT planemap_rebuild(); }
step cancel    { SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'planetree_held'; }

# Its own build would hide a fault of the one under test.
session reader
setup { LOAD 'planetree'; SET planetree.inject_fault = 'build error'; }
step may_build { RESET planetree.inject_fault; }
step look      { SELECT * FROM look(); }
step check     { SELECT count(*) AS faults FROM planemap_check(); }

# Writers do not wait for a build, and readers do.
permutation hold at_start h_look write state look(h_look) release check
permutation hold half_way h_look write vacuum refill release look check
permutation hold at_end h_look write release look check
permutation hold half_way h_look begin write release look commit look check

# The builder has read rows that are then rolled back, and whose TIDs are reused.
permutation hold begin write half_way h_look rollback vacuum refill release look check

# A waiting reader takes over from a builder that gives up.
permutation may_build hold half_way h_look(cancel) write look(h_look) cancel release check

# A scan goes on after the trees have changed, or have been replaced.
permutation rebuild hold in_scan h_look write scatter state release look check
permutation rebuild hold in_scan h_look write rebuild release look check
