# Transaction ids wrap around under a live map, and the commit log forgets the
# ids that an idle map still holds.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use World;

my $node  = start_server('wraparound');
my $start = 2**32 - 200;

sub freeze_all
{
	$node->safe_psql($_, 'VACUUM FREEZE') for qw(template0 template1 idle postgres);
	return;
}

create_world($node, 100);
$node->safe_psql('postgres', 'ALTER DATABASE template0 ALLOW_CONNECTIONS on; CREATE DATABASE idle');
create_world($node, 100, 'idle');
freeze_all();
$node->stop;
system_or_bail('pg_resetwal', '-x', $start, '-u', $start, '-D', $node->data_dir);
append_to_file($node->data_dir . '/pg_xact/0FFF', "\0" x (32 * 8192));
$node->start;
freeze_all();

agrees($node, '100 rows, trees', 'before the wrap', database => $_) for qw(postgres idle);
$node->safe_psql('idle',
	'DELETE FROM e WHERE id > 90; BEGIN; DELETE FROM e; SELECT near(); ROLLBACK');

my $old = $node->background_psql('postgres');
$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT near()');
$node->safe_psql('postgres', q{BEGIN; DELETE FROM e WHERE id > 80; PREPARE TRANSACTION 'across'});
$node->safe_psql(
	'postgres', q{
	DO $$ BEGIN FOR i IN 1..400 LOOP
		UPDATE e SET pos = planeitem_move(pos, 0, 1) WHERE id = i % 50;
		PERFORM pg_current_xact_id();
		IF i % 3 = 0 THEN ROLLBACK; ELSE COMMIT; END IF;
		IF i % 20 = 0 THEN ASSERT (SELECT agree()) = '100 rows, trees'; END IF;
	END LOOP; END $$}
);
cmp_ok($node->safe_psql('postgres', 'SELECT pg_current_xact_id()'), '>', 2**32, 'the ids wrapped');
$node->safe_psql('postgres', q{COMMIT PREPARED 'across'});
agrees($node, '80 rows, trees', 'a commit from before the wrap', kept => 1);
is($old->query_safe('SELECT agree()'), '100 rows, trees', 'a snapshot from before the wrap');
$node->safe_psql('postgres', 'SELECT planemap_rebuild()');
is($old->query_safe('SELECT agree()'), '100 rows, trees', 'trees built from both sides of it');
$old->query_safe('COMMIT');
$old->quit;
agrees($node, '80 rows, trees', 'settled across the wrap', kept => 1);

freeze_all();
ok(!-e $node->data_dir . '/pg_xact/0FFF', 'the commit log is truncated');
agrees($node, '80 rows, trees', 'a settled map does not care', kept => 1);
my (undef, undef, $errors) = $node->psql('idle',
	q{LOAD 'planetree'; SET planetree.inject_fault = 'build_end error'; SELECT near()});
like($errors, qr/injected fault/, 'an idle map has to be built again');
agrees($node, '90 rows, trees', 'and is right', database => 'idle');

$node->stop;
done_testing();
