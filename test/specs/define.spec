# Defining a map, and altering its columns, beside readers, writers and each other.

setup
{
    CREATE TABLE e (id int PRIMARY KEY, pos planeitem, home planeitem) PARTITION BY RANGE (id);
    CREATE TABLE e1 PARTITION OF e DEFAULT;
    CREATE TABLE f (LIKE e);
    INSERT INTO e VALUES (1, 'w(1,0,0)', 'w(50,0,0)'), (2, 'w(50,0,0)', 'w(2,0,0)');
    SELECT planemap_define('e', 'pos');

    -- The table is read with no condition, so that no map can serve the oracle.
    CREATE VIEW seen AS SELECT
        planemap_ids('w', '(0,0),(9,9)', sorted => true) AS map,
        array_agg(id ORDER BY id) FILTER (WHERE planeitem_x(pos) <= 9) AS by_pos,
        array_agg(id ORDER BY id) FILTER (WHERE planeitem_x(home) <= 9) AS by_home
      FROM (SELECT id::bigint, pos, home FROM e) e;
}
teardown { DROP TABLE e, f CASCADE; }

session user
step u_begin  { BEGIN; }
step u_repeat { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step ids      { SELECT planemap_ids('w', '(0,0),(9,9)', 'public.default', sorted => true); }
step look     { TABLE seen; }
step write    { INSERT INTO e VALUES (3, 'w(3,0,0)', 'w(3,0,0)'); }
step state    { SELECT map, item, state, scans > 0 AS scanned, fallback_scans FROM planemaps JOIN planemap_definitions USING (map) ORDER BY map; }
step defined  { SELECT map, item FROM planemap_definitions; }
step reaches  { SELECT map, reach FROM planemap_definitions; }
step u_commit { COMMIT; }

session a
step a_begin  { BEGIN; }
step a_same   { SELECT planemap_define('e', 'pos'); }
step a_home   { SELECT planemap_define('e', 'home'); }
step a_new    { SELECT planemap_define('e', 'home', 'new'); }
step a_retype { DROP VIEW seen; ALTER TABLE e ALTER pos TYPE planeitem; }
step a_domain { CREATE DOMAIN size AS real; ALTER TABLE e ADD body size; SELECT planemap_define('e', 'pos', reach => 'body'); }
step a_drop   { SET LOCAL client_min_messages = error; DROP DOMAIN size CASCADE; }
step a_pause  { LOCK pg_trigger; }
step a_commit { COMMIT; }
step a_abort  { ROLLBACK; }

session b
step b_home   { SELECT planemap_define('e', 'home'); }
step b_new    { SELECT planemap_define('e', 'home', 'new'); }
step b_other  { SELECT planemap_define('e', 'pos', 'new'); }
step b_rival  { SELECT planemap_define('f', 'pos', 'new'); }
step b_write  { DELETE FROM e WHERE id = 2; }

# A definition that is already so neither waits for a writer nor holds one up.
permutation look u_begin write a_begin a_same b_write u_commit look a_commit state

# A replacement waits for readers and writers.  Those that it holds up get the new
# map, or the old one if it is rolled back.
permutation u_begin look write a_home look u_commit look state
permutation look a_begin a_home defined ids b_write a_commit look state
permutation look a_begin a_home ids a_abort look state

# A list of the maps is begun before a replacement commits, and ended after it.
permutation defined a_begin a_home a_pause defined a_commit defined

# The same, as a cascade drops a column and its type.
permutation a_domain reaches a_begin a_drop a_pause reaches a_commit reaches

# Under a snapshot from before the replacement, the new map has that snapshot's rows.
permutation look u_repeat a_home b_write look u_commit look state

# Two that want the same change do not deadlock, and the second has nothing to do.
permutation u_begin look a_home b_home(a_home) u_commit look state
permutation a_begin a_new b_new a_commit state

# The second may find that it must replace the map after all, or that its name is taken.
permutation a_begin a_new b_other a_commit state
permutation a_begin a_new b_rival a_commit state

# Nobody sees a map missing while its column changes type.
permutation ids a_begin a_retype defined ids a_commit write ids state
