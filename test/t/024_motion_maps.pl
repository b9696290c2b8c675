# A map of motions writes nothing as time passes, keeps updates HOT, and outlives a
# restart, a dump and the memory cap.  Its builds survive the loss of a dead version's
# out-of-line motion.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use World;

my $node = start_server('motion_maps');

sub sql { return $node->safe_psql('postgres', shift); }

my %at_50 = (call => 'agree(at => 50)');

sql(
	'CREATE EXTENSION planetree;' . slurp_file('test/lib/agree.sql') . q{
	CREATE TABLE e (id bigint PRIMARY KEY, pos planemotion) WITH (fillfactor = 40);
	SELECT planemap_track('e', 'pos');
	INSERT INTO e SELECT i, planemotion_along(ARRAY[p, planeitem_move(p, -100, 0)], 0, 1, true)
	                FROM generate_series(1, 3000) i, planeitem('w', i % 60, i / 60) p;

	-- 10,000 points, which take 320,000 bytes
	CREATE FUNCTION zigzag(y float8) RETURNS planemotion LANGUAGE sql
	RETURN planemotion_along(ARRAY(SELECT planeitem('w', i % 2, y) FROM generate_series(1, 10000) i), 0, 1);
	VACUUM (FREEZE) e}
);
agrees($node, '3000 rows, trees', 'first use', %at_50);

# Rows that are filed again move in the plane's picture.  The first run is for the
# session to read the catalogs, which may prune them.
sql(
	q{CREATE FUNCTION pass_time(start int) RETURNS bool LANGUAGE plpgsql AS $$
	DECLARE
		picture text = planemap_svg('w');
	BEGIN
		PERFORM FROM generate_series(1, 2500) i, planemap_within_at(start + i / 50, planeitem('w', -i % 50, i % 47), 1);
		PERFORM FROM planemap_arrivals(start, start + 50);
		ASSERT picture <> planemap_svg('w'), 'no row was filed again';
		RETURN pg_stat_get_xact_blocks_fetched('e'::regclass) = 0 AND pg_current_xact_id_if_assigned() IS NULL;
	END $$}
);
my $passing = sql(
	q{BEGIN READ ONLY;
	SELECT pass_time(0);
	EXPLAIN (ANALYZE, WAL, BUFFERS, FORMAT YAML) SELECT pass_time(50)}
);
like($passing, qr/\At\n/, 'time passes with no xid and no visit to the table');
like($passing, qr/Shared Dirtied Blocks: 0\b.*WAL Records: 0\b/s, 'and with no write and no WAL');

is(
	sql(
		q{
		CREATE TABLE untracked (LIKE e INCLUDING INDEXES) WITH (fillfactor = 40);
		INSERT INTO untracked TABLE e;
		DO $$ BEGIN FOR tick IN 1..20 LOOP
			UPDATE e SET pos = planemotion_redirect(pos, tick, planeitem('w', id, tick), 1) WHERE id <= 200;
			UPDATE untracked SET pos = planemotion_redirect(pos, tick, planeitem('w', id, tick), 1) WHERE id <= 200;
			COMMIT;
		END LOOP; END $$;
		SELECT pg_stat_force_next_flush() \gset
		SELECT n_tup_upd, n_tup_hot_upd FROM pg_stat_user_tables;
		DROP TABLE untracked}
	),
	"4000|4000\n4000|4000",
	'redirections are HOT updates, as without a map'
);
agrees($node, '3000 rows, trees', 'and the trees follow them', %at_50, kept => 1);

# A crash, with a long motion committed and another prepared
sql(
	q{INSERT INTO e VALUES (3001, zigzag(1));
	BEGIN; INSERT INTO e VALUES (3002, zigzag(2)); DELETE FROM e WHERE id <= 10; PREPARE TRANSACTION 'p'}
);
$node->stop('immediate');
$node->start;
agrees($node, '3001 rows, trees', 'after a crash', %at_50);
sql(q{COMMIT PREPARED 'p'});
agrees($node, '2992 rows, trees', 'a recovered transaction commits', %at_50, kept => 1);

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump.sql';
system_or_bail('pg_dump', '--no-sync', '--file', $dump, '--dbname', $node->connstr('postgres'));
sql('CREATE DATABASE restored');
$node->safe_psql('restored', slurp_file($dump));

my $digest =
  q{agree(at => 50), (SELECT md5(array_agg(f ORDER BY id)::text) FROM planemap_within_at(77.7, 'w(0,0)', 30) f)};
agrees(
	$node, sql("SELECT $digest"), 'a restored dump has the same positions',
	database => 'restored',
	call     => $digest
);
$node->safe_psql('restored', 'DELETE FROM e WHERE id > 3000');
agrees($node, '2990 rows, trees', 'and follows writes', %at_50, database => 'restored', kept => 1);
sql('DROP DATABASE restored');

# The next cases end with a build that has met one dead version of a long motion.  Whether
# it kept that version shows in the map's size.  Under SERIALIZABLE the view does not tidy.
sql('DELETE FROM e WHERE id > 3000; VACUUM FULL e');

my $toast = sql(q{SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'e'});
my $bytes = 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT bytes FROM planemaps';
my $clean = sql("SELECT FROM planemaps; $bytes");

sub long_motions { return sprintf '%.0f', (sql($bytes) - $clean) / 320_000; }

sub session
{
	my ($sql) = @_;
	my $session = $node->background_psql('postgres');

	$session->query_safe($sql);
	return $session;
}

# Start some SQL that is to wait for a lock, as the last of this many sessions.
sub waiting
{
	my ($count, $sql) = @_;
	my $session = session(q{LOAD 'planetree'});

	$session->query_until(qr/sent/, "\\echo sent\n$sql\n");
	$node->poll_query_until('postgres', "SELECT count(*) = $count FROM pg_locks WHERE NOT granted")
	  or die "no wait in $sql";
	return $session;
}

my $build = q{SELECT count(*) AS found FROM planemap_within_at(50, 'w(0,0)', 'Infinity') \gset};

# A build waits after its first page.  The last snapshot that saw the version may end meanwhile.
for my $pruned (0, 1)
{
	sql('INSERT INTO e VALUES (4000, zigzag(0))');
	$node->restart;
	my $old     = session('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	my $holder  = session('DELETE FROM e WHERE id = 4000; SELECT pg_advisory_lock(0)');
	my $builder = waiting(1, "SET planetree.inject_fault = 'build wait'; $build");

	$old->query_safe('COMMIT') if $pruned;
	sql("VACUUM (TRUNCATE off) $toast");
	$holder->quit;
	is($builder->query_safe('SELECT :found'), 2990, 'a build passes a recently dead version');
	is(
		long_motions() + 0,
		1 - $pruned,
		$pruned ? 'and drops it if its chunks are gone' : 'and keeps it'
	);
	is(
		$old->query_safe('SELECT agree(at => 50)'),
		2991 - $pruned . ' rows, trees',
		'the older session agrees'
	);
	$_->quit for $old, $builder;
	sql('VACUUM e');
}

# A build has seen an insert in progress, and waits for the TOAST table behind a VACUUM FULL.
# The insert is then rolled back, so the VACUUM removes its chunks.
$node->restart;
my $writer  = session('BEGIN; INSERT INTO e VALUES (4000, zigzag(0))');
my $vacuum  = waiting(1, "VACUUM FULL $toast;");
my $builder = waiting(2, $build);

$writer->query_safe('ROLLBACK');
is($builder->query_safe('SELECT :found'), 2990,
	'a build passes a version that is aborted under it');
is($vacuum->query_safe("SELECT pg_relation_size('$toast')"), 0, 'whose chunks are gone');
$_->quit for $writer, $vacuum, $builder;
agrees($node, '2990 rows, trees', 'its trees are right', %at_50, kept => 1);

# Long motions fill the cap, in a write and then in a build.
$node->append_conf('postgresql.conf', 'planetree.max_memory = 4MB');
$node->restart;
agrees($node, '2990 rows, trees', 'the map fits under the cap', %at_50);
sql('INSERT INTO e SELECT 5000 + i, way FROM zigzag(0) way, generate_series(1, 15) i');
agrees($node, '3005 rows, fallback: out of shared memory', 'the table answers past it', %at_50);
$node->restart;
agrees($node, '3005 rows, fallback: out of shared memory', 'also after a restart', %at_50);
sql('DELETE FROM e WHERE id > 5002; VACUUM e');
becomes_ready($node);
agrees($node, '2992 rows, trees', 'the map comes back', %at_50);
cmp_ok(sql('SELECT reserved_bytes FROM planemaps'), '<=', 4 * 1024 * 1024, 'under the cap');

$node->stop;
done_testing();
