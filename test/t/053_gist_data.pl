
# The on-disk index on real games' positions, against a copy that has no index.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my @files = defined $ENV{PLANETREE_DATA} ? glob "'$ENV{PLANETREE_DATA}'/*.csv" : ();
plan skip_all => 'PLANETREE_DATA has no position files' unless @files;

my $node = PostgreSQL::Test::Cluster->new('gist_data');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nenable_seqscan = off\nshared_buffers = 32MB");
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION planetree');

my %queries = (
	within  => 'SELECT id FROM %s WHERE planeitem_within(pos, center, 400) ORDER BY id',
	box     => 'SELECT id FROM %s WHERE pos <@ box ORDER BY id',
	nearest => 'SELECT pos <-> center FROM %s ORDER BY 1 LIMIT 50'
);

for my $file (@files)
{
	my ($name) = $file =~ m{([^/]*)$};

	# Half the rows are in the sorted build, and half are inserted.
	$node->safe_psql(
		'postgres', q{
		DROP TABLE IF EXISTS truth, mob, probe;
		CREATE TABLE truth (id bigint, plane text, x float8, y float8, z float8,
		                    pos planeitem GENERATED ALWAYS AS (planeitem(plane, x, y, z)) STORED);
		COPY truth FROM STDIN (FORMAT csv, HEADER);
} . slurp_file($file) . "\\.\n" . q{
		CREATE TABLE mob AS SELECT id, pos FROM truth WHERE id % 2 = 0;
		CREATE INDEX mob_pos ON mob USING gist (pos);
		INSERT INTO mob SELECT id, pos FROM truth WHERE id % 2 <> 0;
		CREATE TABLE probe AS
		SELECT pos AS center, planebox(x, y, z, x + 300, y - 300, z + 100) AS box
		  FROM truth ORDER BY hashint8(id) LIMIT 40;
		ANALYZE mob, probe;}
	);

	for my $kind (sort keys %queries)
	{
		my ($indexed, $plain) = map { sprintf $queries{$kind}, $_ } qw(mob truth);

		is(
			$node->safe_psql(
				'postgres', qq{
			BEGIN;
			SELECT count(*) FROM probe WHERE ARRAY($indexed) = ARRAY($plain);
			SELECT pg_stat_get_xact_numscans('mob_pos'::regclass);
			COMMIT;}
			),
			"40\n40",
			"$name: the index answers $kind exactly"
		);
	}
}

done_testing();
