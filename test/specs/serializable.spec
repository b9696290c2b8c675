# Two players each see that a place is empty, and step into it.  SERIALIZABLE
# stops one of them, whichever way they looked.

setup
{
    CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem);
    INSERT INTO e VALUES (1, 'w(50,0,0)'), (2, 'w(-50,0,0)');
    SELECT planemap_track('e', 'pos');
}
setup { SELECT planemap_rebuild(); }
teardown { DROP TABLE e; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step a_scan    { SELECT count(*) FROM planemap_scan('w', '(-5,-5),(5,5)'); }
step a_many    { SELECT count(*) FROM generate_series(1, 5) r, planemap_within('w(0,0,0)', r); }
step a_plain   { SELECT count(*) FROM e WHERE planeitem_within(pos, 'w(0,0,0)', 5); }
step a_enter   { INSERT INTO e VALUES (3, 'w(1,0,0)'); }
step a_commit  { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step b_nearest { SELECT count(*) FROM planemap_nearest('w(0,0,0)', max_distance => 5); }
step b_plain   { SELECT count(*) FROM e WHERE pos <@ '(-5,-5),(5,5)'; }
step b_enter   { INSERT INTO e VALUES (4, 'w(2,0,0)'); }
step b_commit  { COMMIT; }

session judge
step path      { SELECT scans FROM planemaps; }
step inside    { SELECT id FROM planemap_within('w(0,0,0)', 5); }

permutation a_scan b_nearest a_enter b_enter a_commit b_commit path inside
permutation a_many b_nearest a_enter b_enter b_commit a_commit path inside
permutation a_plain b_plain a_enter b_enter a_commit b_commit path inside
