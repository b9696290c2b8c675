
# Every query function on every plane of real games' positions, against its plain definition.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my @files = defined $ENV{PLANETREE_DATA} ? glob "'$ENV{PLANETREE_DATA}'/*.csv" : ();
plan skip_all => 'PLANETREE_DATA has no position files' unless @files;

my $node = PostgreSQL::Test::Cluster->new('game_data');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nshared_buffers = 32MB\nlog_statement = none");
$node->start;
$node->safe_psql('postgres', "CREATE EXTENSION planetree;\n" . slurp_file('test/lib/oracle.sql'));

sub answers_ok
{
	my ($name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		$node->safe_psql(
			'postgres', q{
		TABLE oracle.verdict;
		SELECT state, items = (SELECT count(*) FROM e), fallback_scans FROM planemaps;
		SELECT count(*) FROM planemap_check();}
		),
		"8|\nready|t|0\n0",
		$name
	);
}

for my $file (@files)
{
	my ($name) = $file             =~ m{([^/]*)$};
	my $lines  = slurp_file($file) =~ tr/\n//;
	my $quoted = $file             =~ s/'/''/gr;

	# The map is in use before the load, so its trees grow from empty.
	$node->safe_psql(
		'postgres', qq{
		DROP TABLE IF EXISTS e;
		CREATE TABLE e (
		    id bigint PRIMARY KEY, plane text, x float8, y float8, z float8,
		    pos planeitem GENERATED ALWAYS AS (planeitem(plane, x, y, z)) STORED,
		    reach float8 GENERATED ALWAYS AS (id % 4) STORED,
		    layers int GENERATED ALWAYS AS (id % 9 - 1) STORED, stamp int DEFAULT 3);
		SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp');
		TABLE planemaps;
		\\copy e (id, plane, x, y, z) FROM '$quoted' (FORMAT csv, HEADER)
		UPDATE e SET x = x + 1, stamp = 9 WHERE id % 10 = 0;}
	);
	my ($planes, $items) = split /\|/,
	  $node->safe_psql('postgres', 'SELECT count(*), sum(items) FROM planemap_planes');
	is($items, $lines - 1, "$name: the map holds every row");
	is(
		$node->safe_psql(
			'postgres',
			'SELECT count(*) FROM planemap_planes WHERE just_out + way_out > 0.1 * items'
		),
		0,
		"$name: each extent covers nine rows in ten"
	);

	my $per_plane = $planes > 1 ? 3 : 8;
	$node->safe_psql('postgres', "CALL oracle.ask('seed 1', $per_plane, 40)");
	answers_ok("$name: exact on all $planes planes");
	$node->safe_psql('postgres', 'SELECT planemap_rebuild()');
	answers_ok("$name: exact after a rebuild");
}

done_testing();
