# A logical subscriber keeps trees of its own.  A standby reads the table until
# it is promoted.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;
use World;

my $primary    = start_server('primary', '', allows_streaming => 'logical');
my $subscriber = start_server('subscriber');

create_world($_, 0) for $primary, $subscriber;
$primary->backup('base');

# The subscriber's trees are there before the first copy.
agrees($subscriber, '0 rows, trees', 'an empty subscriber');
$primary->safe_psql('postgres', fill(101, 200) . 'CREATE PUBLICATION world FOR TABLE e');
$subscriber->safe_psql('postgres',
		'CREATE SUBSCRIPTION world CONNECTION $$'
	  . $primary->connstr('postgres')
	  . '$$ PUBLICATION world');
$subscriber->wait_for_subscription_sync($primary, 'world');
agrees($subscriber, '100 rows, trees', 'the first copy', kept => 1);

sub publish
{
	my ($sql) = @_;

	$primary->safe_psql('postgres', $sql);
	return $primary->wait_for_catchup('world');
}

publish(
	q{
	INSERT INTO e VALUES (1, 'w(0,0,0)'), (2, 'w(1,0,0)');
	UPDATE e SET pos = 'w(50,0,0)' WHERE id = 1;
	DELETE FROM e WHERE id = 2}
);
agrees(
	$subscriber, '101 rows, trees|{}|{1}', 'applied changes',
	kept => 1,
	call => q{agree(), ARRAY(SELECT id FROM planemap_within('w(0,0,0)', 5)),
	                   ARRAY(SELECT id FROM planemap_within('w(50,0,0)', 5))}
);
publish('BEGIN;' . move_all() x 3 . 'COMMIT');
agrees($subscriber, '101 rows, trees', 'rows that move again and again', kept => 1);
publish('TRUNCATE e;' . fill(1, 1000));
agrees($subscriber, '1000 rows, trees', 'an applied TRUNCATE');
$subscriber->safe_psql('postgres', 'DROP SUBSCRIPTION world');
$subscriber->stop;

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->wait_for_catchup($standby);

my $reason = 'fallback: the server is a standby';
agrees($standby, "1000 rows, $reason", 'a standby');
is(
	$standby->safe_psql(
		'postgres', q{
		BEGIN;
		SELECT count(*) FROM generate_series(1, 1000) i, planemap_within(planeitem('w', i, 0), 0);
		SELECT pg_stat_get_xact_numscans('e'::regclass)}
	),
	"1000\n2",
	'1,000 scans read the table twice'
);

my $old = $standby->background_psql('postgres');
is(
	$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT agree()'),
	"1000 rows, $reason",
	'a snapshot on the standby'
);

# Inserts give replay nothing to prune, so that snapshot meets no conflict.
$primary->safe_psql('postgres', fill(1001, 1100));
$primary->safe_psql('postgres', 'BEGIN;' . fill(1101, 1200) . q{PREPARE TRANSACTION 'late'});
$primary->wait_for_catchup($standby);
agrees($standby, "1100 rows, $reason", 'replayed changes');

$primary->stop;
$standby->promote;
$standby->poll_query_until('postgres', 'SELECT NOT pg_is_in_recovery()') or die 'no promotion';
agrees($standby, '1100 rows, trees', 'after promotion');
$standby->safe_psql('postgres', q{COMMIT PREPARED 'late'; DELETE FROM e WHERE id <= 50});
agrees($standby, '1150 rows, trees', 'writes after promotion', kept => 1);
is($old->query_safe('SELECT agree()'), '1000 rows, trees', 'the snapshot from before promotion');
is(
	$old->query_safe('COMMIT; ' . move_all() . 'SELECT agree()'),
	'1150 rows, trees',
	'its session writes'
);
$old->quit;
$standby->stop;

done_testing();
