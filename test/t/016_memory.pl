# A map's memory levels off, stays under the cap, and comes back.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'usleep';
use World;

my $node = start_server('memory');
my $MB   = 1024 * 1024;

sub sql      { return $node->safe_psql('postgres', shift); }
sub reserved { return sql('SELECT reserved_bytes FROM planemaps'); }

# Constant moves are HOT updates, as on an untracked table.
create_world($node, 0);
sql(
	q{
	ALTER TABLE e SET (fillfactor = 50);
	CREATE TABLE twin (LIKE e INCLUDING INDEXES) WITH (fillfactor = 50);
	CREATE PROCEDURE move(tbl text, rounds int) LANGUAGE plpgsql AS $$ BEGIN
		FOR i IN 1..rounds LOOP
			EXECUTE format('UPDATE %I SET pos = planeitem_move(pos, 0, 1)', tbl);
			COMMIT;
		END LOOP;
	END $$;} . fill(1, 100) . 'INSERT INTO twin TABLE e'
);
my $small = reserved();
is(
	sql(
		q{
		CALL move('e', 1000);
		CALL move('twin', 1000);
		SELECT pg_stat_force_next_flush() \gset
		SELECT min(n_tup_upd), max(n_tup_hot_upd) - min(n_tup_hot_upd) < 500, min(n_tup_hot_upd) > 90000
		  FROM pg_stat_user_tables}
	),
	'100000|t|t',
	'as many HOT updates as without a map'
);
agrees(
	$node, '100 rows, trees|100|0', 'after 1,000 moves',
	kept => 1,
	call => q{agree(), (SELECT count(*) FROM planemap_scan('w', '(1,1000),(100,1000)')),
	                   (SELECT count(*) FROM planemap_scan('w', '(1,0),(100,999)'))}
);

# Each size of leaf that has been in use may keep a small chunk.
cmp_ok(reserved(), '<', 2 * $small + 32 * 1024, 'memory levels off');

sql('TRUNCATE e;' . fill(1, 10000));
my $first = reserved();

sub under_old_snapshot
{
	my ($verdict) = @_;
	my $old       = $node->background_psql('postgres');
	my $peak      = 0;

	$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT near()');
	for (1 .. 8)
	{
		sql(move_all());
		my $now = reserved();
		$peak = $now if $now > $peak;
	}
	is($old->query_safe('SELECT agree()'), "10000 rows, $verdict", 'the old snapshot');
	agrees($node, "10000 rows, $verdict", 'a new snapshot');
	$old->query_safe('COMMIT');
	$old->quit;
	return $peak;
}

cmp_ok(under_old_snapshot('trees'), '>', 5 * $first, 'an old snapshot keeps versions');
agrees($node, '10000 rows, trees', 'the same trees, once it is gone', kept => 1);

# Up to two chunks of entries, of 1 MB each, are left partly filled.
cmp_ok(reserved(), '<', $first + 2 * $MB, 'their memory comes back');

# A segment goes when the last backend that mapped it has left.
sub shrinks_to
{
	my ($goal, $name) = @_;
	my $polls = 10 * $PostgreSQL::Test::Utils::timeout_default;

	usleep(100_000) while shared_bytes($node) > $goal && $polls-- > 0;
	return cmp_ok(shared_bytes($node), '<=', $goal, $name);
}

# Rows come to rest one after another, which leaves a few in every chunk.  Then
# only queries and small writes follow, and nobody looks at a view.
sql(q{BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'old'});
sql(join '', map { "UPDATE e SET pos = planeitem_move(pos, 0, 1) WHERE id % 60 >= $_;" } 1 .. 59);
my $swollen = shared_bytes($node);
sql(
	q{
	COMMIT PREPARED 'old';
	DO $$ BEGIN FOR i IN 1..2000 LOOP
		UPDATE e SET pos = planeitem_move(pos, 0, 1) WHERE id = 1;
		PERFORM planemap_ids('w', '(0,0),(4000,99)');
		COMMIT;
	END LOOP; END $$}
);

# Under SERIALIZABLE the view does not tidy the map.
cmp_ok(
	sql('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT reserved_bytes FROM planemaps'),
	'<',
	$first + 4 * $MB,
	'rows at rest do not keep the chunks'
);
agrees($node, '10000 rows, trees', 'the same trees, compacted', kept => 1);
sql('SELECT planemap_rebuild()');
shrinks_to($swollen / 4, 'a rebuild frees the segments that they were in');

sub set_cap
{
	my ($cap) = @_;

	$node->append_conf('postgresql.conf', "planetree.max_memory = $cap");
	return $node->restart;
}

sql('TRUNCATE e;' . fill(1, 10000));
set_cap('4MB');
agrees($node, '10000 rows, trees', 'the map fits under the cap');
cmp_ok(under_old_snapshot('fallback: out of shared memory'), '<=', 4 * $MB, 'the cap holds');
becomes_ready($node);
agrees($node, '10000 rows, trees', 'the map comes back');
cmp_ok(sql('SELECT bytes FROM planemaps'), '<', $first, 'as small as before');

set_cap('1GB');
sql('DROP TABLE e, twin');

# Where to connect, and what to run there.
my @drops = (
	[ 'game',     'SELECT planemap_untrack()' ],
	[ 'game',     'DROP TABLE e' ],
	[ 'game',     'ALTER TABLE e DROP pos CASCADE' ],
	[ 'game',     'DROP SCHEMA public CASCADE' ],
	[ 'game',     'DROP EXTENSION planetree CASCADE' ],
	[ 'game',     'TRUNCATE e; SELECT near()' ],
	[ 'postgres', q{LOAD 'planetree'; DROP DATABASE game} ],
	[ 'postgres', 'DROP DATABASE game; TABLE planemaps' ],
);
sql('CREATE DATABASE mould');
create_world($node, 50000, 'mould');
for my $drop (@drops)
{
	sql('DROP DATABASE IF EXISTS game; CREATE DATABASE game TEMPLATE mould');
	$node->safe_psql('game', 'SELECT near()');
	my $goal = shared_bytes($node) - 3 * $MB;

	$node->safe_psql(@$drop);
	shrinks_to($goal, "memory comes back after $drop->[1]");
}

$node->stop;
done_testing();
