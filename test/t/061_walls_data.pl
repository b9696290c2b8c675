
# planemap_sense on a real level and its entities, against plain SQL.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $data = $ENV{PLANETREE_DATA};
plan skip_all => 'PLANETREE_DATA has no level' unless $data && -e "$data/openarena_oasago2.obj";

my $node = PostgreSQL::Test::Cluster->new('walls_data');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nshared_buffers = 32MB");
$node->start;
$node->safe_psql(
	'postgres', qq{
	CREATE EXTENSION planetree;
	CREATE TABLE faces AS
	SELECT id, face
	  FROM planeface_from_obj(pg_read_file('$data/openarena_oasago2.obj'), false) WITH ORDINALITY f(face, id);
	CREATE TABLE level AS SELECT planebsp_agg(id, face) AS walls FROM faces;
	CREATE TABLE entity (id bigint PRIMARY KEY, plane text, x float8, y float8, z float8,
	                     pos planeitem GENERATED ALWAYS AS (planeitem(plane, x, y, z)) STORED);
	COPY entity FROM '$data/openarena_entities.csv' (FORMAT csv, HEADER);
	CREATE TABLE truth AS SELECT id, pos FROM entity WHERE plane = 'oasago2';
	SELECT planemap_track('entity', 'pos');
	ANALYZE;}
);

is(
	$node->safe_psql(
		'postgres',
		'SELECT (SELECT count(*) FROM faces), (SELECT count(*) FROM truth), planebsp_check(walls) FROM level'
	),
	'41167|187|t',
	'the level loads'
);

# Compare for every so many entities as the origin.  $blocked judges the way to "eye".
sub compare
{
	my ($radius, $height, $every, $blocked, $name) = @_;
	my ($differ, $seen, $hidden) = split /\|/, $node->safe_psql(
		'postgres', qq{
		WITH origins AS (SELECT id AS asker, pos AS origin FROM truth WHERE id % $every = 0),
		     ours AS (SELECT asker, id, distance
		                FROM level, origins, planemap_sense(origin, $radius, walls => walls, height => $height)),
		     plain AS MATERIALIZED (SELECT asker, id, pos <-> origin AS distance, $blocked AS blocked
		                 FROM level, origins, truth, planeitem_move(pos, 0, 0, $height) eye
		                WHERE pos <-> origin <= $radius),
		     clear AS (SELECT asker, id, distance FROM plain WHERE NOT blocked)
		SELECT (SELECT count(*) FROM ((TABLE ours EXCEPT ALL TABLE clear)
		                              UNION ALL (TABLE clear EXCEPT ALL TABLE ours)) d),
		       count(*) FILTER (WHERE NOT blocked), count(*) FILTER (WHERE blocked)
		  FROM plain}
	);

	is($differ, 0, "radius $radius, height $height: equals $name");
	ok($seen > 20 && $hidden > 20, "with $seen seen and $hidden hidden");
	return;
}

compare(800, 26, 23, 'EXISTS (SELECT FROM faces WHERE planeface_blocks(face, origin, eye))',
	'brute force');
compare($_->[0], $_->[1], 1, 'planebsp_blocks(walls, origin, eye)', 'planebsp_blocks')
  for [ 1000, 0 ], [ 10000, 26 ];

is($node->safe_psql('postgres', 'SELECT scans > 2 * 187, fallback_scans FROM planemaps'),
	't|0', 'the trees answered');

done_testing();
