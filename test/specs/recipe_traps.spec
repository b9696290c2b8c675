# The races that docs/recipes.md warns of, each beside its cure.

setup
{
    CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem, hp int DEFAULT 10);
    INSERT INTO e VALUES (1, 'w(0,0,0)'), (2, 'w(1,0,0)');
    DO $$ BEGIN PERFORM planemap_track('e', 'pos'); END $$;
}

teardown { DROP TABLE e; }

session one
step begin1 { BEGIN; }
step repeatable1 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable1 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step teleport { UPDATE e SET pos = 'w(500,0,0)' WHERE id = 1; }
step lock1 { DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('w')); END $$; }
step spawn1
{
    INSERT INTO e SELECT 11, 'w(50,50,0)' WHERE NOT EXISTS (SELECT FROM planemap_within('w(50,50,0)', 1));
}
step commit1 { COMMIT; }
step show { SELECT * FROM e ORDER BY id; }

session two
step begin2 { BEGIN; }
step repeatable2 { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step serializable2 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step blast_by_join { UPDATE e SET hp = hp - 5 FROM planemap_within('w(0,0,0)', 5) w WHERE e.id = w.id; }
step blast_by_predicate { UPDATE e SET hp = hp - 5 WHERE planeitem_within(pos, 'w(0,0,0)', 5); }
step lock2 { DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('w')); END $$; }
step spawn2
{
    INSERT INTO e SELECT 12, 'w(50,50,0)' WHERE NOT EXISTS (SELECT FROM planemap_within('w(50,50,0)', 1));
}
step commit2 { COMMIT; }

# The join hits a row that teleported while it waited.  The predicate is tested again.
permutation begin1 teleport blast_by_join commit1 show
permutation begin1 teleport blast_by_predicate commit1 show

# Two spawns take one spot, unless they take turns or are SERIALIZABLE.
permutation begin1 begin2 spawn1 spawn2 commit1 commit2 show
permutation begin1 begin2 lock1 spawn1 lock2 commit1 spawn2 commit2 show
permutation serializable1 serializable2 spawn1 spawn2 commit1 commit2 show

# Taking turns is no cure if the snapshot is older than the wait.
permutation repeatable1 repeatable2 lock1 spawn1 lock2 commit1 spawn2 commit2 show
