# Each snapshot sees through a map what it sees in the table, whatever other
# sessions do to the rows, the map or the table.

setup
{
    CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem) WITH (autovacuum_enabled = off);
    INSERT INTO e SELECT i, planeitem(CASE WHEN i <= 3 THEN 'w' ELSE 'cave' END, i, 0) FROM generate_series(1, 5) i;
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
teardown { DROP TABLE e; DROP FUNCTION look; }

session reader
step r_begin    { BEGIN; }
step r_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; }
step r_look     { SELECT * FROM look(); }
step r_state    { SELECT state FROM planemaps; }
step r_share    { SELECT count(*) FROM (SELECT FROM e FOR KEY SHARE) locked; }
step r_move     { UPDATE e SET pos = planeitem_move(pos, -45, 0) WHERE id <= 2; }
step r_merge    { MERGE INTO e USING (VALUES (1)) s(id) ON e.id = s.id WHEN MATCHED THEN UPDATE SET pos = planeitem_move(pos, -45, 0); }
step r_upsert   { INSERT INTO e VALUES (6, 'cave(0,0,0)') ON CONFLICT (id) DO UPDATE SET pos = planeitem_move(e.pos, 50, 0); }
step r_commit   { COMMIT; }

session writer
step w_begin    { BEGIN; }
step w_write    { UPDATE e SET pos = 'w(50,0,0)' WHERE id = 1; DELETE FROM e WHERE id = 2; INSERT INTO e VALUES (6, 'w(6,0,0)'); }
step w_again    { UPDATE e SET pos = 'w(1,0,0)' WHERE id IN (1, 4); }
step w_deep     { DO $$ BEGIN FOR i IN 1..100 LOOP BEGIN
                      UPDATE e SET pos = planeitem_move(pos, 1, 0) WHERE id = 3; PERFORM 1 / (i % 10);
                  EXCEPTION WHEN division_by_zero THEN END; END LOOP; END $$; }
step w_disable  { ALTER TABLE e DISABLE TRIGGER ALL; }
step w_enable   { ALTER TABLE e ENABLE TRIGGER ALL; }
step w_truncate { TRUNCATE e; INSERT INTO e VALUES (7, 'w(7,0,0)'); }
step w_commit   { COMMIT; }
step w_rollback { ROLLBACK; }

session other
step track      { SELECT planemap_track('e', 'pos'); }
step look       { SELECT * FROM look(); }
step rebuild    { SELECT planemap_rebuild(); }
step vacuum     { VACUUM e; }
step cluster    { CLUSTER e USING e_pkey; }

# READ COMMITTED
permutation track look w_begin w_write r_begin r_look w_commit r_look r_commit
permutation track look w_begin w_write rebuild r_look w_rollback r_look w_again r_look

# An old snapshot, through settling, VACUUM, a rebuild and a rewrite
permutation track look r_snapshot w_write w_again vacuum look r_look rebuild r_look r_commit r_look
permutation track look r_snapshot w_write cluster look r_look r_commit

# A snapshot older than the map, and a writer older than the trees
permutation r_snapshot w_write track w_again r_look look r_commit
permutation track w_begin w_write r_snapshot r_look w_again w_commit r_look look r_commit

# More subtransactions than a snapshot can list
permutation track look w_begin w_deep look r_snapshot w_commit r_look look r_commit

# A multixact of a locker and an updater, met by the triggers and by a build
permutation track look r_begin r_share w_begin w_again look rebuild look w_commit look r_commit look
permutation track look r_begin r_share rebuild w_begin w_again rebuild w_rollback r_commit look

# Writers that wait for each other
permutation track look w_begin w_write r_move w_commit look
permutation track look w_begin w_write r_move w_rollback look
permutation track look w_begin w_write r_merge w_commit look
permutation track look w_begin w_write r_upsert w_commit look

# Trigger DDL does not wait for a reader, which must notice it all the same.
permutation track r_begin r_look w_begin w_disable w_write r_look w_commit r_look w_enable r_look r_commit
permutation track r_begin r_look w_begin w_disable w_write w_enable r_look w_commit r_look r_commit
permutation track r_snapshot r_look w_disable w_write w_enable r_look look r_commit r_look

# A query waits for TRUNCATE, and monitoring does not.
permutation track look w_begin w_truncate r_state r_look w_commit
permutation track look w_begin w_truncate r_look w_rollback
