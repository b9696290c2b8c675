# Partitions come, go and are locked while another session uses the map.

setup
{
    CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem) PARTITION BY LIST (id);
    CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
    CREATE TABLE e2 (LIKE e);
    INSERT INTO e1 VALUES (1, 'w(1,0,0)');
    INSERT INTO e2 VALUES (2, 'w(2,0,0)');
    SELECT planemap_track('e', 'pos');
}
teardown { DROP TABLE IF EXISTS e, e1, e2, elder; }

session reader
step look     { SELECT planemap_ids('w', '(0,0),(9,9)', sorted => true) AS map, ARRAY(SELECT id FROM e ORDER BY id) AS tbl; }
step state    { SELECT state, scans, fallback_scans FROM planemaps ORDER BY map; }
step r_begin  { BEGIN; }
step r_serial { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step r_commit { COMMIT; }

# Naming a table would bring the session's caches up to date.
step ids      { SELECT planemap_ids('w', planebox(0, 0, 0, i, 0, 0), sorted => true) FROM (VALUES (8), (9)) v(i); }
step heirs    { SELECT planemap_ids('w', planebox(0, 0, 0, i, 0, 0), 'elders', sorted => true) FROM (VALUES (8), (9)) v(i); }

session admin
step begin    { BEGIN; }
step attach   { ALTER TABLE e ATTACH PARTITION e2 FOR VALUES IN (2); }
step detach   { ALTER TABLE e DETACH PARTITION e1; }
step truncate { TRUNCATE e1; }
step elder    { CREATE TABLE elder (id bigint PRIMARY KEY, pos planeitem); SELECT planemap_track('elder', 'pos', 'elders'); }
step inherit  { ALTER TABLE e2 INHERIT elder; }
step commit   { COMMIT; }

permutation look begin attach look commit look state
permutation attach look begin detach look commit state
permutation attach look begin truncate state look commit state

# Neither ATTACH nor INHERIT waits for a reader, whose next statement has the rows.
permutation r_begin ids ids attach ids look state r_commit
permutation elder r_begin heirs heirs inherit heirs state r_commit

# SELECT has them even under an older snapshot, so private trees cannot be kept.
permutation r_serial ids attach look state r_commit
