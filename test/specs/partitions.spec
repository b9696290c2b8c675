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
teardown { DROP TABLE IF EXISTS e, e1, e2; }

session reader
step look     { SELECT planemap_ids('w', '(0,0),(9,9)', sorted => true) AS map, ARRAY(SELECT id FROM e ORDER BY id) AS tbl; }
step state    { SELECT state, scans, fallback_scans FROM planemaps; }

session admin
step begin    { BEGIN; }
step attach   { ALTER TABLE e ATTACH PARTITION e2 FOR VALUES IN (2); }
step detach   { ALTER TABLE e DETACH PARTITION e1; }
step truncate { TRUNCATE e1; }
step commit   { COMMIT; }

permutation look begin attach look commit look state
permutation attach look begin detach look commit state
permutation attach look begin truncate state look commit state
