# Snapshots and transactions that outlive a session, and maps that outlive the server.
use strict;
use warnings;
use Test::More;
use World;

my $node = start_server('restart', 'restart_after_crash = on');
create_world($node, 100);
$node->safe_psql(
	'postgres', q{
	CREATE UNLOGGED TABLE u (LIKE e INCLUDING ALL);
	INSERT INTO u TABLE e;
	SELECT planemap_track('u', 'pos', 'u')}
);
my %unlogged = (call => q{agree('u', 'u')});
agrees($node, '100 rows, trees', 'first use');

my $exporter = $node->background_psql('postgres');
$exporter->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; DELETE FROM e WHERE id = 1');
my $snapshot = $exporter->query_safe('SELECT pg_export_snapshot()');
my $import   = "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$snapshot';";
$node->safe_psql('postgres', 'DELETE FROM e WHERE id > 90; VACUUM e');
agrees($node, '90 rows, trees', 'a commit after the export', kept => 1);
is($node->safe_psql('postgres', "$import SELECT agree()"), '100 rows, trees', 'imported snapshot');
$node->safe_psql('postgres', 'SELECT planemap_rebuild()');
is($node->safe_psql('postgres', "$import SELECT agree()"), '100 rows, trees', 'and newer trees');
$exporter->quit;

sub prepare
{
	my ($name, $sql) = @_;

	return $node->safe_psql('postgres', "BEGIN; $sql; PREPARE TRANSACTION '$name'");
}

prepare('a', 'DELETE FROM e WHERE id > 80; SAVEPOINT s;' . fill(101, 102));
prepare('b', 'DELETE FROM e WHERE id <= 5;' . fill(103, 103));
agrees($node, '90 rows, trees', 'prepared transactions are not seen', kept => 1);
$node->safe_psql('postgres', q{COMMIT PREPARED 'a'; ROLLBACK PREPARED 'b'});
agrees($node, '82 rows, trees', 'one commits and one rolls back', kept => 1);

prepare('ddl',
		'ALTER TABLE e DISABLE TRIGGER ALL; DELETE FROM e WHERE id > 100;'
	  . 'ALTER TABLE e ENABLE TRIGGER ALL; SELECT agree()');
agrees($node, '82 rows, trees', 'prepared trigger DDL');
$node->safe_psql('postgres', q{COMMIT PREPARED 'ddl'});
agrees($node, '80 rows, trees', 'and its commit');

$node->restart;
$node->safe_psql('postgres', 'DELETE FROM e WHERE id > 70');
agrees($node, '70 rows, trees', 'a write comes first after a restart');
agrees($node, '100 rows, trees', 'an unlogged table survives a restart', %unlogged);

# A crash, with two transactions prepared and one open
prepare('a', 'DELETE FROM e WHERE id > 60');
prepare('b', fill(201, 300));
my $open = $node->background_psql('postgres');
$open->query_safe('BEGIN; DELETE FROM e WHERE id <= 50; SELECT agree(); CHECKPOINT');
$node->stop('immediate');
$open->{run}->kill_kill;
$node->start;
agrees($node, '70 rows, trees', 'after a crash');
agrees($node, '0 rows, trees', 'a crash empties an unlogged table', %unlogged);
$node->safe_psql('postgres', q{COMMIT PREPARED 'a'; ROLLBACK PREPARED 'b'});
agrees($node, '60 rows, trees', 'recovered transactions end after the build', kept => 1);

# One backend dies, and the postmaster starts the others again.
my $victim = $node->background_psql('postgres');
$victim->query_safe('BEGIN; DELETE FROM e; SELECT agree()');
my $offset = -s $node->logfile;
kill 'KILL', $victim->query_safe('SELECT pg_backend_pid()');
$node->wait_for_log(qr/ready to accept connections/, $offset);
$victim->{run}->kill_kill;
agrees($node, '60 rows, trees', 'after a backend is killed');

SKIP:
{
	skip 'this server has no old_snapshot_threshold', 1 if $node->pg_version >= 17;
	$node->append_conf('postgresql.conf', 'old_snapshot_threshold = 60');
	$node->restart;
	agrees($node, '60 rows, fallback: old_snapshot_threshold is set', 'snapshots that expire');
}

$node->stop;
done_testing();
