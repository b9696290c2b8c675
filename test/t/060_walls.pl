
# Walls through dumps and binary COPY, and a canceled build.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('walls');
$node->init;
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE SCHEMA "Geo";
	CREATE EXTENSION planetree SCHEMA "Geo";
	ALTER ROLE CURRENT_USER SET search_path = public, "Geo";}
);
$node->safe_psql(
	'postgres', q{
	CREATE TABLE faces AS
	SELECT i AS id, face
	  FROM generate_series(1, 200) i,
	       planeface_wall(i * 37 % 101 / 3.0, i % 17, i * 37 % 101 / 3.0 + 0.1, i % 17 + 1, 0, 3, i % 2 = 0) face;
	CREATE TABLE levels AS
	SELECT n, planebsp_agg(id, face) AS walls FROM faces, (VALUES (1), (200)) size(n) WHERE id <= n GROUP BY n;}
);

my $contents = q{
	SELECT md5(string_agg(face::text, '' ORDER BY id, face::text)) FROM faces;
	SELECT n, planebsp_check(walls), pg_column_size(walls), md5(walls::text),
	       (SELECT sum(fraction ORDER BY i) FROM generate_series(0, 99) i,
	               planebsp_raycast(walls, 'w(-1,0.5,1)', planeitem('w', 40, i / 5.0, 1)))
	  FROM levels ORDER BY n};
my $expected = $node->safe_psql('postgres', $contents);
like($expected, qr/^200\|t\|\d+\|\w+\|\d/m, 'the level is sound, and rays hit it');

my $dir = PostgreSQL::Test::Utils::tempdir;
$node->safe_psql('postgres', 'CREATE DATABASE restored');
$node->command_ok([ 'pg_dump',    '-Fc', '-f', "$dir/dump", 'postgres' ], 'pg_dump runs');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', "$dir/dump" ],
	'pg_restore runs');
is($node->safe_psql('restored', $contents), $expected, 'walls survive dump and restore');

for my $table (qw(faces levels))
{
	$node->safe_psql(
		'restored', qq{
		COPY $table TO '$dir/$table' (FORMAT binary);
		TRUNCATE $table;
		COPY $table FROM '$dir/$table' (FORMAT binary);}
	);
}
is($node->safe_psql('restored', $contents), $expected, 'walls survive binary COPY');

my (undef, undef, $stderr) = $node->psql(
	'restored', qq{
	COPY (SELECT 1, set_byte(planebsp_send(walls), 30, 77) FROM levels) TO '$dir/bad' (FORMAT binary);
	COPY levels FROM '$dir/bad' (FORMAT binary);}
);
like(
	$stderr,
	qr/invalid external planebsp value\s+DETAIL:  The checksum/,
	'altered binary is refused'
);

# These slivers take several times as long to build as the timer allows.  That the
# builder polls throughout is a unit test.
$node->safe_psql(
	'postgres', q{
	CREATE UNLOGGED TABLE slivers AS
	SELECT i, planeface(random(), random(), 0, x, y, 1, x + 0.01, y, 1) AS face
	  FROM (SELECT i, random() AS x, random() AS y FROM generate_series(1, 200000) i) s}
);
my $stdout;
(undef, $stdout, $stderr) = $node->psql(
	'postgres', q{
	SET statement_timeout = '100ms';
	SELECT planebsp_agg(i, face) IS NULL FROM slivers;
	RESET statement_timeout;
	SELECT bool_and(planebsp_check(walls)) FROM levels;},
	on_error_stop => 0
);
like($stderr, qr/canceling statement due to statement timeout/, 'a build can be canceled');
is($stdout, 't', 'and the session goes on');

done_testing();
