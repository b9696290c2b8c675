# Under SERIALIZABLE, the on-disk index catches two spawns that take one spot,
# and lets two that are far apart both commit.

setup
{
	CREATE TABLE spawn (pos planeitem);
	INSERT INTO spawn SELECT planeitem('w', i, 0) FROM generate_series(1, 5000) i;
	CREATE INDEX ON spawn USING gist (pos);
	ANALYZE spawn;
	CREATE FUNCTION spawn_at(spot planeitem) RETURNS planeitem LANGUAGE sql SET enable_seqscan = off AS $$
		INSERT INTO spawn SELECT spot
		 WHERE NOT EXISTS (SELECT FROM spawn WHERE planeitem_within(pos, spot, 0.2)) RETURNING pos
	$$;
}
teardown { DROP TABLE spawn; DROP FUNCTION spawn_at; }

session a
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_spawn { SELECT spawn_at('w(100.5,0)'); }
step a_commit { COMMIT; }

session b
setup { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_near { SELECT spawn_at('w(100.5,0)'); }
step b_far { SELECT spawn_at('w(4000.5,0)'); }
step b_commit { COMMIT; }

permutation a_spawn b_near a_commit b_commit
permutation a_spawn b_far a_commit b_commit
