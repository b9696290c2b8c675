
# A standby has no trees.  It answers plain SQL and the planemap_ functions from
# the on-disk index, as built and as changed by replay.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf('postgresql.conf', "autovacuum = off\nshared_buffers = 16MB");
$primary->start;
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

$primary->safe_psql(
	'postgres', q{
	CREATE EXTENSION planetree;
	CREATE TABLE mob (id bigint PRIMARY KEY, pos planeitem);
	INSERT INTO mob SELECT i, planeitem('p' || i % 4, hashint4(i) % 500, hashint4(-i) % 500, i % 3)
	  FROM generate_series(1, 30000) i;
	SELECT planemap_track('mob', 'pos');
	CREATE INDEX mob_pos ON mob USING gist (pos);
	UPDATE mob SET pos = planeitem_move(pos, 11, -5) WHERE id % 3 = 0;
	DELETE FROM mob WHERE id % 17 = 0;
	VACUUM ANALYZE mob;
	CREATE TABLE truth AS TABLE mob;
}
);
$primary->wait_for_catchup($standby);

my $center  = q{'p1(20,-30,1)'};
my $box     = q{'(0,0),(60,60)'};
my $in_ball = "planeitem_within(pos, $center, 40)";
my $in_box  = "pos <@ $box AND planeitem_plane(pos) = 'p1'";

# Each query, and what it must equal
my @queries = (
	[
		"SELECT id FROM mob WHERE $in_ball ORDER BY id",
		"SELECT id FROM truth WHERE $in_ball ORDER BY id"
	],
	[
		"SELECT id FROM mob WHERE $in_box ORDER BY id",
		"SELECT id FROM truth WHERE $in_box ORDER BY id"
	],
	[
		"SELECT pos <-> $center FROM mob ORDER BY 1 LIMIT 12",
		"SELECT pos <-> $center FROM truth ORDER BY 1 LIMIT 12"
	],
	[
		"SELECT id FROM planemap_within($center, 40) ORDER BY id",
		"SELECT id FROM truth WHERE $in_ball ORDER BY id"
	],
	[
		"SELECT id FROM planemap_scan('p1', $box) ORDER BY id",
		"SELECT id FROM truth WHERE $in_box ORDER BY id"
	],
	[
		"SELECT id FROM planemap_nearest($center, 12)",
		"SELECT id FROM truth ORDER BY pos <-> $center, id LIMIT 12"
	]
);

for my $pair (@queries)
{
	my ($query, $definition) = @$pair;
	my @rows = split /\n/, $standby->safe_psql(
		'postgres', qq{
		BEGIN;
		$query;
		SELECT pg_stat_get_xact_numscans('mob'::regclass), pg_stat_get_xact_tuples_returned('mob_pos'::regclass);
		COMMIT;}
	);
	my ($table_scans, $entries_read) = split /\|/, pop @rows;

	is(join("\n", @rows), $standby->safe_psql('postgres', $definition), $query);
	ok($table_scans == 0 && @rows >= 12 && $entries_read >= @rows && $entries_read < 500,
		'a small part of the index answered')
	  or diag "$table_scans table scans, $entries_read index entries";
}

$standby->promote;
is(
	$standby->safe_psql('postgres', $queries[3][0]),
	$standby->safe_psql('postgres', $queries[3][1]),
	'the answer is the same after promotion'
);
is($standby->safe_psql('postgres', 'SELECT scans > 0 FROM planemaps'),
	't', 'and comes from the trees');

done_testing();
