# Each snapshot sees through a map of motions what it sees in the table, at any time,
# while other sessions change the motions and their queries file the rows again.

setup
{
    CREATE TABLE e (id bigint PRIMARY KEY, pos planemotion) WITH (autovacuum_enabled = off);
    INSERT INTO e
    SELECT i, planemotion_along(ARRAY[p, planeitem_move(p, 100, 0)], 0, 1, loop => i > 3)
      FROM generate_series(1, 3000) i, planeitem(CASE WHEN i <= 3 THEN 'w' ELSE 'cave' END, i % 60, i / 60) p;

    CREATE FUNCTION look(OUT near_at_50 bigint[], OUT arrived bigint[], OUT exact bool, OUT path text)
    LANGUAGE plpgsql STABLE AS $$
    DECLARE
        before record;
    BEGIN
        exact = ARRAY(SELECT id FROM planemap_within_at(50, 'cave(80,25,0)', 1000) ORDER BY id) =
                ARRAY(SELECT id FROM e WHERE planemotion_plane(pos) = 'cave' ORDER BY id);
        SELECT * INTO before FROM planemaps;
        near_at_50 = ARRAY(SELECT id FROM planemap_within_at(50, 'w(50,0,0)', 20) ORDER BY id);
        arrived = ARRAY(SELECT id FROM planemap_arrivals(0, 100));
        SELECT exact AND bool_and(
                   ARRAY(SELECT (id, planeitem('cave', x, y, z)) FROM planemap_within_at(at, 'cave(70,25,0)', 15) ORDER BY id) =
                   ARRAY(SELECT (id, p) FROM (SELECT id, planemotion_at(pos, at) AS p FROM e OFFSET 0) truth
                          WHERE p <-> 'cave(70,25,0)' <= 15 ORDER BY id))
          INTO exact FROM unnest(ARRAY[0, 50, 130, 1e6]) at;
        SELECT CASE WHEN fallback_scans > before.fallback_scans THEN 'table' WHEN scans > before.scans THEN 'trees' END
          INTO path FROM planemaps;
    END $$;

    -- Ask so often about one time that the rows are filed for it, which moves them in the picture.
    CREATE FUNCTION flood(at float8, OUT filed_again bool) LANGUAGE plpgsql STABLE AS $$
    DECLARE
        picture text = planemap_svg('cave');
    BEGIN
        PERFORM FROM generate_series(1, 600) i, planemap_within_at(at, planeitem('cave', 40 + i % 60, i % 50), 1);
        filed_again = picture <> planemap_svg('cave');
    END $$;
}
setup { SELECT planemap_track('e', 'pos'); }
teardown { DROP TABLE e; DROP FUNCTION look, flood; }

session reader
setup { LOAD 'planetree'; }
step r_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; }
step r_look     { SELECT * FROM look(); }
step r_in_scan  { SET planetree.inject_fault = 'pause wait'; }
step r_stop     { UPDATE e SET pos = planemotion_stop(pos, 60, keep => 60) WHERE id = 1; }
step r_commit   { COMMIT; }
teardown { RESET planetree.inject_fault; }

session writer
step w_begin    { BEGIN; }
step w_write    { UPDATE e SET pos = planemotion_redirect(pos, 10, 'w(11,900,0)', 1) WHERE id = 1;
                  UPDATE e SET pos = planemotion_stop(pos, 45) WHERE id = 2 OR id % 7 = 0 AND id < 20;
                  UPDATE e SET pos = planemotion_redirect(pos, 20, 'cave(70,25,0)', 1e-3) WHERE id % 5 = 0;
                  DELETE FROM e WHERE id % 11 = 3; }
step w_grow     { INSERT INTO e SELECT id + 3000 * i, pos FROM e, generate_series(1, 2) i WHERE id > 3; }
step w_commit   { COMMIT; }
step w_rollback { ROLLBACK; }

session other
step look       { SELECT * FROM look(); }
step flood_50   { SELECT * FROM flood(50); }
step flood_130  { SELECT * FROM flood(130); }
step hold       { SELECT pg_advisory_lock(0); }
step release    { SELECT pg_advisory_unlock(0); }
step rebuild    { SELECT planemap_rebuild(); }
step vacuum     { VACUUM e; }
step check      { SELECT count(*) AS faults FROM planemap_check(); }

# Versions that only an old snapshot sees are filed again too, and a build finds them.
permutation look r_snapshot w_write vacuum flood_50 r_look flood_130 r_look rebuild r_look r_commit r_look check

# So are those that are not committed yet.
permutation look w_begin w_write flood_130 r_look w_commit r_look check
permutation w_begin w_write flood_130 w_rollback flood_50 r_look check

# Nothing is filed again under a scan that has paused.
permutation w_grow flood_130 hold r_in_scan r_look w_write flood_50 release look(r_look) check

# An edit that waited for a row starts from the other's new motion.
permutation look w_begin w_write r_stop w_commit look
