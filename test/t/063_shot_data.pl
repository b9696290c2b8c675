
# planemap_shot on the real levels, against brute force over all rows and faces.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $data = $ENV{PLANETREE_DATA};
plan skip_all => 'PLANETREE_DATA has no level' unless $data && -e "$data/openarena_oasago2.obj";

my $node = PostgreSQL::Test::Cluster->new('shot_data');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nshared_buffers = 32MB\nmax_wal_size = 64MB");
$node->start;

# The size is a player's radius.  Rows stand near random faces, and shoot near one another.
for my $level (
	[ 'openarena_oasago2', 'false', 15 ],
	[ 'recast_dungeon',    'true',  0.6 ],
	[ 'recast_nav_test',   'true',  0.6 ]
  )
{
	my ($name, $y_up, $size) = @$level;

	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->safe_psql(
		$name, qq{
		CREATE EXTENSION planetree;
		SELECT setseed(0.25);
		CREATE TABLE face_copy AS
		SELECT id, face FROM planeface_obj_parts(pg_read_file('$data/$name.obj'), $y_up) WITH ORDINALITY f(o, g, m, face, id);
		CREATE TABLE level AS SELECT planebsp_agg(id, face) AS walls FROM face_copy;
		CREATE FUNCTION near(item planeitem, spread float8) RETURNS planeitem LANGUAGE sql
		RETURN planeitem_move(item, (random() - 0.5) * spread, (random() - 0.5) * spread, random() * spread / 4);

		CREATE TABLE body (id bigint PRIMARY KEY, pos planeitem, reach float8, height float8, layers int);
		INSERT INTO body
		SELECT id, near(planeitem('w', ax, ay, az), 20 * $size), random() * $size, random() * 3 * $size, 1
		  FROM face_copy, planeface_corners(face) ORDER BY random() LIMIT 1000;
		CREATE TABLE body_copy AS TABLE body;
		SELECT planemap_define('body', 'pos', reach => 'reach', height => 'height');

		CREATE TABLE shot_question AS
		SELECT near(pos, 30 * $size) AS a, near(pos, (1 + id % 2 * 30) * $size) AS b, (id % 3 * $size / 2.0)::float8 AS radius,
			   NULL::bigint AS mask, NULL::bigint AS exclude, 99 AS k
		  FROM body_copy LIMIT 200;}
		  . slurp_file('test/lib/shot_oracle.sql')
	);

	my ($rows, $walls, $differ) = split /\|/,
	  $node->safe_psql($name,
		"SELECT c.* FROM level, shots.compare('default', NULL, walls, NULL) c");
	is($differ, 0, "shots in $name agree with brute force");
	ok($rows > 20 && $walls > 20, "with $rows rows and $walls walls met");
	is($node->safe_psql($name, 'SELECT scans >= 200, fallback_scans FROM planemaps'),
		't|0', 'the trees answered');
}

done_testing();
