# Seeded random work for the table of workload.sql.
#
# Each role is a function that returns its next piece of SQL, drawn with rand().
# Crowd.pm runs roles side by side.
package Workload;

use strict;
use warnings;
use Exporter 'import';
use PostgreSQL::Test::Utils;

our @EXPORT = qw(create_workload writer reader lingerer ticker changer meddler finish_prepared
  @KINDS @CONFLICTS $WORKLOAD_SETTINGS);
our @EXPORT_OK = qw(pick change);

our $WORKLOAD_SETTINGS = join "\n", 'deadlock_timeout = 20ms', 'jit = off',
  'log_statement = none', 'max_prepared_transactions = 20';

# What writers may do to each other: a duplicate key, a serialization failure or a
# deadlock.  After those come a failed transaction and a missing savepoint.
our @CONFLICTS = qw(23505 40001 40P01 25P02 3B001);

# To add a query, list it here, and give it a branch on each side of oracle.sql.  To add a
# write, put it in change() or redirect().
our @KINDS = (
	qw(scan ids within nearest sense sweep interest pairs sql_within sql_box sql_nearest sql_join),
	map { "${_}_at" } qw(scan ids within nearest sense sweep pairs arrivals sql_within sql_nearest)
);

my $ROWS = 6000;
my $copy_file;

sub pick { my @choices = @_; return $choices[ rand @choices ]; }

sub create_workload
{
	my ($node, $layout) = @_;

	$copy_file = $node->basedir . '/rows.copy';
	return $node->safe_psql(
		'postgres', qq{
		SET client_min_messages = warning;
		DROP EXTENSION IF EXISTS planetree CASCADE;
		DROP SCHEMA IF EXISTS public, oracle CASCADE;
		CREATE SCHEMA public;
		CREATE EXTENSION planetree;
		\\set layout '$layout'
		\\i test/lib/agree.sql
		\\i test/lib/oracle.sql
		\\i test/lib/workload.sql
		SELECT setseed(0);
		INSERT INTO e SELECT * FROM draw_rows(1, $ROWS);
		COPY (SELECT pos, reach, layers, stamp, way FROM draw_rows(1, 100)) TO '$copy_file';
		ANALYZE e;
		CALL track();}
	);
}

sub probe
{
	my @kinds = @_;

	return sprintf q{SELECT probe(draw_question('%s'));}, pick(@kinds ? @kinds : @KINDS);
}

# Change the motions of the rows that meet a condition.
sub redirect
{
	my ($condition) = @_;
	my $keep = pick(0, 0, 10);
	my $goal =
	  'planeitem_move(planemotion_at(way, present()), 20 * random() - 10, 20 * random() - 10)';
	my $way = pick(
		'draw_way(draw_item())',
		'draw_way(planemotion_at(way, present()))',
		"planemotion_then(way, draw_way($goal), $keep)",
		"planemotion_redirect(way, present(), $goal, 0.3, $keep)",
		"planemotion_stop(way, present(), $keep)",
		"planemotion_record(way, present(), $goal, floor(3 * random()), $keep)",
	);

	return "UPDATE e SET way = $way WHERE $condition;";
}

# Half of the writes go to a few rows, so that sessions meet.
sub change
{
	my $first = 1 + int rand pick(100, $ROWS - 300);
	my $last  = $first + pick(0, 0, 3, 30, 300);
	my $range = "id BETWEEN $first AND $last";
	my $rows  = "draw_rows($first, $last)";
	my $near  = sprintf q{planeitem_within(pos, 'w(%d,%d,0)', 4)}, rand 100, rand 100;
	my $move  = 'pos = planeitem_move(pos, random() - 0.5, random() - 0.5), stamp = stamp + 1';

	return pick(
		(map { redirect("$range AND way IS NOT NULL") } 1 .. 3),
		"INSERT INTO e SELECT * FROM $rows ON CONFLICT DO NOTHING;",
		"INSERT INTO e SELECT * FROM $rows ON CONFLICT (id) DO UPDATE SET pos = excluded.pos;",
		"INSERT INTO e VALUES ($first, draw_item());",
		"UPDATE e SET $move WHERE $range;",
		"UPDATE e SET $move WHERE $near;",
		"UPDATE e SET pos = draw_item() WHERE $range;",
		"UPDATE e SET layers = (layers + 1) % 8, reach = 2 * random() WHERE $range;",
		"UPDATE e SET id = nextval('copied_ids') WHERE id = $first;",
		"DELETE FROM e WHERE $range AND random() < 0.3;",
		"DELETE FROM e WHERE $near;",
		"DELETE FROM e WHERE id > $ROWS; COPY e (pos, reach, layers, stamp, way) FROM '$copy_file';",
		"MERGE INTO e USING $rows s ON e.id = s.id WHEN MATCHED AND s.layers = 0 THEN DELETE
		   WHEN MATCHED THEN UPDATE SET pos = s.pos WHEN NOT MATCHED THEN INSERT VALUES (s.*);",
		"SELECT FROM e WHERE $range FOR " . pick('KEY SHARE', 'SHARE', 'UPDATE') . ';',
	);
}

# Move some rows by planemap_move().  Unlike change(), this needs the maps to be there.
sub bulk_move
{
	my $first = 1 + int rand pick(100, $ROWS - 300);
	my $last  = $first + pick(0, 3, 30, 300);
	my $map   = pick(q{'default'}, q{'default', stamp => 1}, q{'ways'});

	return
	  "SELECT FROM (SELECT planemap_move(array_agg(id), array_agg(100 * random()), array_agg(100 * random()),
		array_agg(3 * random()), $map, at => present(), duration => 1, keep => 10)
		FROM generate_series($last, $first, -1) id) moved;";
}

sub steps
{
	my ($depth) = @_;

	return join "\n", map { step($depth) } 0 .. rand 3;
}

sub step
{
	my ($depth) = @_;
	my $draw = rand;

	return bulk_move() if $draw < 0.08;
	return change()    if $draw < 0.5;
	return probe()     if $draw < 0.75 || $depth == 3;
	return "DECLARE c$depth CURSOR FOR " . probe() . change() . "FETCH c$depth; CLOSE c$depth;"
	  if $draw < 0.8;
	return
		"SAVEPOINT s$depth;"
	  . steps($depth + 1)
	  . pick('RELEASE', 'ROLLBACK TO')
	  . " s$depth;"
	  . probe();
}

sub begin
{
	my @levels = @_;

	return sprintf 'SELECT setseed(%f); BEGIN ISOLATION LEVEL %s;', rand, pick(@levels);
}

sub finish_prepared
{
	my $verb = pick('COMMIT', 'ROLLBACK');

	return "SELECT format('$verb PREPARED %L', gid) FROM pg_prepared_xacts \\gexec\n";
}

sub writer
{
	my @levels = @_;
	my $name   = int rand 1e9;

	return
		begin(@levels)
	  . steps(0)
	  . pick(('COMMIT;') x 6, 'ROLLBACK;', "PREPARE TRANSACTION '$name';" . finish_prepared());
}

sub reader
{
	my @levels = @_;
	my $look   = pick('', '', 'SELECT FROM planemaps;', 'SELECT FROM planemap_planes;');

	return begin(@levels) . probe() . $look . probe() . 'COMMIT;';
}

# A snapshot that grows old.
sub lingerer
{
	return begin('REPEATABLE READ') . (probe() . 'SELECT pg_sleep(0.05);') x 4 . 'COMMIT;';
}

# Time passes, and now and then starts again or leaps ahead.  Rows that arrive may get new orders.
sub ticker
{
	my @levels  = @_;
	my $arrived = q{SELECT id FROM planemap_arrivals(present() - 20, present(), 'ways') LIMIT 30};
	my $leap    = pick(('') x 18, map { "SELECT setval('clock', $_);" } 1, 1e6);

	return
		$leap
	  . begin(@levels)
	  . sprintf('SELECT pass_time(%d, %d);', 1 + rand 20, pick(0, 0, 10))
	  . probe(grep { /_at$/ } @KINDS)
	  . pick('', '', redirect("id IN ($arrived)"))
	  . 'COMMIT;';
}

# DDL.  Whatever is left out or rolled back, the maps are whole again at the end.
sub changer
{
	my $refill = "INSERT INTO e SELECT * FROM draw_rows(1, $ROWS);";
	my $extent = pick('NULL', 'NULL', 50, 1e6);
	my $ddl    = pick(
		"TRUNCATE e; $refill",
		'ALTER TABLE e ADD junk float8 DEFAULT random(); ALTER TABLE e DROP junk; ROLLBACK; BEGIN;',
		'ALTER TABLE e DISABLE TRIGGER ALL;' . change() . 'ALTER TABLE e ENABLE TRIGGER ALL;',
		'ALTER TABLE e RENAME pos TO place; ALTER TABLE e RENAME place TO pos;',
		q{SELECT planemap_untrack(), planemap_untrack('ways');} . change() . "CALL track($extent);",
		q{SELECT planemap_rebuild(), planemap_rebuild('ways');},
		q{CREATE TABLE other AS SELECT id, pos FROM e; SELECT planemap_track('other', 'pos', 'other');
		  COMMIT; BEGIN; SELECT FROM planemaps; DROP TABLE IF EXISTS other;},
	);

	return 'SELECT pg_sleep(0.2); DROP TABLE IF EXISTS other;'
	  . pick(
		'',
		'VACUUM e;',
		'VACUUM (FREEZE, ANALYZE) e;',
		'VACUUM FULL e;',
		'CLUSTER e USING e_pkey;'
	  )
	  . begin('READ COMMITTED')
	  . $ddl
	  . steps(0)
	  . pick('COMMIT;', 'COMMIT;', 'ROLLBACK;')
	  . q{SET client_min_messages = error;
		  SELECT 'fault: ' || c::text FROM unnest('{default,ways}'::text[]) map, planemap_check(map) c;
		  RESET client_min_messages;};
}

# meddler(ACTION, ...) cancels or terminates another session.
sub meddler
{
	my @actions = @_;
	my $action  = pick(@actions);

	return sprintf(
		q{SELECT setseed(%f), pg_sleep(%f);
		  SELECT pg_%s_backend(pid) FROM (
			SELECT pid FROM pg_stat_activity
			 WHERE application_name = 'crowd' AND state = 'active' AND pid <> pg_backend_pid()
			 ORDER BY random() LIMIT 1) victim;}, rand, rand 0.2, $action
	) . finish_prepared();
}

1;
