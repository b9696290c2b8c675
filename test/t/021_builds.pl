# A build survives a cancel, a rebuild leaves the old trees serving, and nothing
# starts a build that need not be made or that cannot fit.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);
use World;

my $node = start_server('builds');

sub sql { return $node->safe_psql('postgres', shift); }

# What a query prints, or else its error, in a session that injects this fault.
sub with_fault
{
	my ($fault, $sql) = @_;
	my (undef, $output, $errors) =
	  $node->psql('postgres', "LOAD 'planetree'; SET planetree.inject_fault = '$fault'; $sql");

	return $errors =~ /ERROR:  (.*)/ ? $1 : $output;
}

# The bytes of both banks.  Under SERIALIZABLE the view neither builds nor tidies.
sub bytes { return sql('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT bytes FROM planemaps'); }

my $canceled = 'canceling statement due to user request';
my $count    = q{SELECT count(*) FROM planemap_within('w(100,0,0)', 9);};
my $plain    = q{SELECT count(*) FROM e WHERE planeitem_within(pos, 'w(100,0,0)', 9);};

create_world($node, 20_000);
sql('ANALYZE e');
my $blocks = sql(q{SELECT relpages FROM pg_class WHERE relname = 'e'});

# Every statement is canceled once it has entered a quarter of the table.
my $quarter = int($blocks / 4) + 1;
for my $query ($count, $plain)
{
	$node->restart;
	is_deeply(
		[ map { with_fault("build cancel $quarter", $query) } 1 .. 4 ],
		[ ($canceled) x 3, 19 ],
		"the fourth try ends the build: $query"
	);
	agrees($node, '20000 rows, trees', 'the resumed build is right', kept => 1);
}

$node->restart;
is(with_fault('build_end cancel', $count), $canceled, 'a cancel once the heap has been read');
is(with_fault('build error',      $count), 19,        'does not make the next query read it again');

# Between two turns, rows change on both sides of the builder's place, their old
# versions are settled and pruned, their TIDs are used again, and the heap shrinks.
$node->restart;
is(with_fault("build cancel $quarter", $count), $canceled, 'a quarter is built');
sql(    'UPDATE e SET pos = planeitem_move(pos, 0, 0, 0.001) WHERE id % 7 = 0;'
	  . 'DELETE FROM e WHERE id % 10 = 5 OR id > 12000; VACUUM e;'
	  . fill(30_001, 31_000)
	  . 'VACUUM e;');
is(with_fault("build cancel $quarter", $count), $canceled, 'half is built');
sql('DELETE FROM e WHERE id > 30500; VACUUM e');
agrees($node, '11300 rows, trees', 'a build that many turns and writers made');

# Writers settle a build that nobody finishes, so it does not grow for ever.
$node->restart;
with_fault('build_end cancel', $count);
my $unfinished = bytes();
sql('UPDATE e SET pos = pos WHERE id <= 500;' x 100);
cmp_ok(bytes(), '<', 1.5 * $unfinished, 'an abandoned build stays small');
sql('TRUNCATE e;' . fill(1, 20_000));
agrees($node, '20000 rows, trees', 'and is not resumed on new storage');

# A canceled rebuild
my $single = bytes();
is(with_fault("build cancel $quarter", 'SELECT planemap_rebuild()'),
	$canceled, 'a rebuild is canceled');
cmp_ok(bytes(), '>', 1.1 * $single, 'its progress is kept');
is(with_fault('build error 4', $count), 19, 'the old trees answer, and a query adds a few blocks');
sql('DELETE FROM e WHERE id IN (100, 19999)');

my $many = q{SELECT sum(cardinality(planemap_ids('w', planebox(i - i + 99, 0, 0, 101, 0, 0))))
               FROM generate_series(1, 5000) i};
my %sums;
for (my $tries = 10 * $PostgreSQL::Test::Utils::timeout_default; $tries > 0; $tries--)
{
	$sums{ sql($many) }++;
	last if bytes() < 1.1 * $single;
}
is_deeply([ keys %sums ], [10_000], 'queries go on');
cmp_ok(bytes(), '<', 1.1 * $single, 'they finish it, and the old trees are then freed');
agrees($node, '19998 rows, trees', 'the new ones have the writes', kept => 1);

like(with_fault("build error $quarter", 'SELECT planemap_rebuild()'),
	qr/injected/, 'a rebuild fails');
is(with_fault('build error', $count), 18, 'queries do not meet its error again');

# Changes to the database's row are no reason to build.
sql('CREATE ROLE visitor; GRANT CONNECT ON DATABASE postgres TO visitor');
agrees($node, '19998 rows, trees', 'GRANT CONNECT keeps the trees', kept => 1);
sql('ALTER DATABASE postgres CONNECTION LIMIT 50');
agrees($node, '19998 rows, trees', 'and so does ALTER DATABASE', kept => 1);

# But a database with the OID, storage and triggers of a dropped one is another.
# These sessions have not loaded the library, so the old store stays behind.
my $create = 'CREATE DATABASE twin TEMPLATE postgres OID 90000;';
$node->safe_psql('template1', $create);
$node->safe_psql('twin',      "$count DELETE FROM e WHERE id > 10");
agrees($node, '10 rows, trees', 'a database', database => 'twin', kept => 1);
$node->safe_psql('template1', "DROP DATABASE twin; $create");
agrees($node, '19998 rows, trees', 'its successor has trees of its own', database => 'twin');
sql('DROP DATABASE twin');

# A rebuild whose new trees are lost leaves no damaged old ones behind.  The writer's
# error strikes in the second bank, and the two rounds put the new trees in each.
for my $round (1, 2)
{
	my $holder = $node->background_psql('postgres');
	my $mender = $node->background_psql('postgres');

	like(with_fault('damage on -1', 'SELECT problem FROM planemap_check()'), qr/missing/, 'damage');
	$holder->query_safe('SELECT pg_advisory_lock(0)');
	$mender->query_until(
		qr/sent/, q{
		LOAD 'planetree';
		SET planetree.inject_fault = 'build wait 20';
		\echo sent
		SELECT planemap_rebuild() \gset
		}
	);
	someone_waits($node);
	like(with_fault('flush error 2', 'UPDATE e SET pos = pos WHERE id = 5'),
		qr/injected/, 'a writer fails');
	$holder->quit;
	is($mender->query_safe('SELECT count(*) FROM planemap_check()'), 0, 'the rebuild still mends');
	$mender->quit;
}

# With room for only one set of trees, a rebuild gives up the old ones.
$node->append_conf('postgresql.conf', 'planetree.max_memory = 12MB');
for my $rows (80_000, 95_000, 110_000)
{
	sql('TRUNCATE e;' . fill(1, $rows));
	$node->restart;
	is(
		sql(
			'SELECT state FROM planemaps; SELECT planemap_rebuild(); SELECT state, items FROM planemaps'
		),
		"ready\n\nready|$rows",
		"a rebuild of $rows rows with no room for two sets"
	);
}
sql(fill(110_001, 200_000));
like(
	($node->psql('postgres', 'SELECT planemap_rebuild()'))[2],
	qr/WARNING: .* do not fit/,
	'nor for one'
);

# Another map's rows come before the trees of a canceled rebuild.
sql(    'TRUNCATE e;'
	  . fill(1, 48_000)
	  . q{CREATE TABLE f (LIKE e INCLUDING ALL); SELECT planemap_track('f', 'pos', 'f')});
$node->restart;
sql('TABLE planemaps');
is(with_fault('build_end cancel', 'SELECT planemap_rebuild()'), $canceled, 'a rebuild is left');
sql('INSERT INTO f TABLE e');
is(with_fault('build error', 'SELECT state FROM planemaps'),
	"ready\nready", 'both maps keep their trees');
sql('DROP TABLE f');

$node->append_conf('postgresql.conf', 'planetree.max_memory = 4MB');
$node->restart;

# An old snapshot fills the cap.  The store looks for room once a second, so it gets
# some chances to start a build, which is an error here.
sql('TRUNCATE e;' . fill(1, 10_000) . $count);
my $old = $node->background_psql('postgres');
$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql(move_all() x 8);

my %states;
for (my $end = time + 2.5; time < $end; usleep(100_000))
{
	$states{ with_fault('build error', 'SELECT state FROM planemaps') }++;
}
is_deeply([ keys %states ], ['fallback: out of shared memory'], 'no build starts that cannot fit');

# The build that follows makes nobody wait: they have been reading the table anyway.
$old->query_safe('COMMIT; SELECT pg_advisory_lock(0)');
my $builder = $node->background_psql('postgres');
$builder->query_until(
	qr/started/, q{
	LOAD 'planetree';
	SET planetree.inject_fault = 'build wait 3';
	\echo started
	DO $$ BEGIN
		WHILE state <> 'ready' FROM planemaps LOOP COMMIT; PERFORM pg_sleep(0.05); END LOOP;
	END $$;
	}
);
someone_waits($node);
is(sql("SET lock_timeout = '1ms'; SELECT count(*) FROM planemap_within('w(100,8,0)', 9)"),
	19, 'a query during the build');
$old->quit;
$builder->quit;
agrees($node, '10000 rows, trees', 'the map is back', kept => 1);

$node->stop;
done_testing();
