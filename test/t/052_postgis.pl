
# planetree_postgis, against PostGIS's own predicates, and its pages of the manual.
use strict;
use warnings FATAL => 'all';

use ManualExamples qw(examples_of example_ok);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

need('PostGIS', -e pg_config('--sharedir') . '/extension/postgis.control');

my $node = PostgreSQL::Test::Cluster->new('postgis');
$node->init;
$node->append_conf('postgresql.conf', 'jit = off');
$node->start;

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

sub fails_with
{
	my ($sql, $error) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my (undef, undef, $errors) = $node->psql('postgres', "\\set VERBOSITY verbose\n$sql");
	return like($errors, $error, $sql);
}

query('CREATE DATABASE postgis; CREATE DATABASE adopting');
example_ok($node, 'postgis',  $_) for examples_of('postgis.md');
example_ok($node, 'adopting', $_) for examples_of('adopting.md');

query(
	q{
	CREATE SCHEMA gis; CREATE SCHEMA "Tree"; CREATE SCHEMA bridge;
	CREATE EXTENSION postgis SCHEMA gis;
	CREATE EXTENSION planetree;
	CREATE EXTENSION planetree_postgis;
	ALTER EXTENSION planetree SET SCHEMA "Tree";
	ALTER EXTENSION planetree_postgis SET SCHEMA bridge;
	ALTER DATABASE postgres SET search_path = public, gis, "Tree", bridge;
}
);

is(
	query(
		q{
	SELECT count(*) FROM pg_depend d JOIN pg_extension e ON e.oid = refobjid
	 WHERE extname = 'planetree_postgis' AND deptype = 'e'
	   AND NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid) = (classid, objid))}
	),
	0,
	'every object has a comment'
);

# Conversions
for my $case (
	[ q{planeitem('w', 'POINT(1 2)'::geometry)},                'w(1,2,0)' ],
	[ q{planeitem('w', 'SRID=3857;POINT ZM (0.1 -1e150 3 4)')}, 'w(0.1,-1e+150,3)' ],
	[ q{planeitem('w', 'POINT M (1 2 4)')},                     'w(1,2,0)' ],
	[ q{planeitem('w', 'POINT EMPTY') IS NULL},                 't' ],
	[
		q{planeitem('w', 'v(0.30000000000000004,1e-300,3)'::planeitem::geometry)},
		'w(0.30000000000000004,1e-300,3)'
	],
	[
		q{ST_MakeEnvelope(0.1, 0.2, 0.3, 1e100)::planebox},
		'(0.1,0.2,-Infinity),(0.3,1e+100,Infinity)'
	],
	[ q{'LINESTRING Z (3 0.1 9, 1 2 0.7, 2 1 1)'::geometry::planebox}, '(1,0.1,0.7),(3,2,9)' ],
	[ q{'LINESTRING M (3 0 9, 1 2 7)'::geometry::planebox}, '(1,0,-Infinity),(3,2,Infinity)' ],
	[ q{'BOX3D(0.1 2 3,4 5 6)'::box3d::planebox},           '(0.1,2,3),(4,5,6)' ],
	[ q{'BOX(0.1 2,4 5)'::box2d::planebox},                 '(0.1,2,-Infinity),(4,5,Infinity)' ],
	[ q{'POLYGON EMPTY'::geometry::planebox IS NULL},       't' ],
	[ q{'w(1,1,1)'::planeitem <@ '(0,0),(2,2)' AND 'w(1,1,1)'::planeitem <-> 'w(1,1,2)' = 1}, 't' ]
  )
{
	is(query("SELECT $case->[0]"), $case->[1], $case->[0]);
}
fails_with(q{SELECT planeitem('w', 'LINESTRING(0 0, 1 1)')},
	qr/22023: only a point.*type LINESTRING/s);
fails_with(q{SELECT planeitem('w', ST_MakePoint('NaN', 1))},
	qr/22023: coordinate x must not be NaN/);

is(
	query(
		q{SET search_path = ''; SELECT 'BOX(0 0,1 1)'::gis.box2d OPERATOR(gis.=) 'BOX(0 0,1 1)'::gis.box2d;
		  RESET search_path; SELECT 'BOX(0 0,1 1)'::box2d = 'BOX(0 0,1 1)'::box2d}
	),
	"t\nt",
	'boxes can be compared, whatever schemas the extensions are in'
);

# Scans.  Rows lie on a grid, so many are exactly on a boundary.
query(
	q{
	CREATE TABLE mob (id bigint PRIMARY KEY, layers int, pos planeitem);
	INSERT INTO mob SELECT i, 1 << i % 3, planeitem('p' || i / 1600, i % 40, i / 40 % 40, i % 7)
	  FROM generate_series(0, 3199) i;
	CREATE TABLE truth AS SELECT id, layers, pos::geometry AS point FROM mob WHERE id < 1600;
	SELECT planemap_track('mob', 'pos', layers => 'layers');
}
);

# Each shape, and one that ST_Intersects takes for it, if that differs
for my $case (
	['POLYGON((0 0, 30 0, 30 30, 15 10, 0 30, 0 0), (5 2, 25 2, 15 8, 5 2))'],
	['MULTIPOLYGON(((0 0, 5 0, 0 5, 0 0)), ((30 30, 39 30, 39 39, 30 30)))'],
	['POLYGON Z ((0 0 100, 9 0 100, 0 9 100, 0 0 100))'],
	['LINESTRING(0 0, 20 20, 20 0)'],
	['MULTIPOINT(3 4, 5 6, 0.5 0.5)'],
	['POINT(3 4)'],
	['TRIANGLE((0 0, 9 0, 0 9, 0 0))'],
	['CURVEPOLYGON(CIRCULARSTRING(10.5 20, 29.5 20, 10.5 20))'],
	[ 'SRID=3857;POLYGON((0 0, 9 0, 0 9, 0 0))', 'POLYGON((0 0, 9 0, 0 9, 0 0))' ],
	[
		'GEOMETRYCOLLECTION(POLYGON((0 0, 6 0, 6 4, 0 4, 0 0)), POLYGON((3 0, 9 0, 9 4, 3 4, 3 0)), POINT(1 1))',
		'POLYGON((0 0, 9 0, 9 4, 0 4, 0 0))'
	],
	[
		'TIN Z (((0 0 0, 9 0 1, 9 4 2, 0 0 0)), ((0 0 0, 9 4 2, 0 4 1, 0 0 0)))',
		'POLYGON((0 0, 9 0, 9 4, 0 4, 0 0))'
	],
	[
		'POLYHEDRALSURFACE Z (((0 0 0, 9 0 0, 9 4 0, 0 4 0, 0 0 0)), ((0 0 0, 0 0 5, 9 0 5, 9 0 0, 0 0 0)))',
		'POLYGON((0 0, 9 0, 9 4, 0 4, 0 0))'
	]
  )
{
	my ($shape, $plain) = @$case[ 0, -1 ];
	is(
		query(
			qq{
		SELECT array_agg(id ORDER BY id) = ARRAY(SELECT id FROM planemap_scan_geometry('p0', '$shape') ORDER BY id)
		  FROM truth WHERE ST_Intersects('$plain'::geometry, point)}
		),
		't',
		"scan $shape"
	);
}
is(
	query(
		q{
	SET search_path = public;
	SELECT * FROM bridge.planemap_scan_geometry('p0', 'LINESTRING(0 0, 7 0)', mask => 2, exclude => 4)
	 ORDER BY id}
	),
	"1|1|0|1\n7|7|0|0",
	'mask and exclude, with no extension on search_path'
);
is(query("SELECT count(*) FROM planemap_scan_geometry($_)"), 0, "no rows for $_")
  for (q{'p0', NULL}, q{'p0', 'POLYGON EMPTY'}, q{NULL, 'POINT(3 4)'});
fails_with(q{SELECT * FROM planemap_scan_geometry('p0', NULL, 'missing')}, qr/"missing"/);
is(query('SELECT scans > 0 AND fallback_scans = 0 FROM planemaps'), 't', 'the trees answered');

# Faces.  Each outline is laid in six attitudes and both windings.  A ray through it is
# blocked exactly where the outline covers the point, and by one-sided faces only from the front.
query(
	q{
	CREATE TABLE outline (shape geometry);
	INSERT INTO outline VALUES
	    ('POLYGON((0 0, 8 0, 0 8, 0 0))'),
	    ('POLYGON((0 0, 4 0, 8 0, 8 0, 8 8, 4 2, 0 8, 0 0))'),
	    ('POLYGON((0 0, 8 0, 8 8, 0 8, 0 0), (1 1, 3 1, 3 3, 1 3, 1 1), (5 1, 5 3, 7 3, 7 1, 5 1), (3 3, 6 6, 2 6, 3 3))');
	INSERT INTO outline
	SELECT (ST_Dump(ST_Union(ST_MakeEnvelope(x, y, x + 1, y + 1)))).geom
	  FROM generate_series(1, 2) i, generate_series(0, 6) x, generate_series(0, 6) y
	 WHERE hashint4(i * 100 + x * 10 + y) % 4 <> 0 GROUP BY i;

	CREATE FUNCTION lay(shape geometry, attitude int) RETURNS geometry
	RETURN CASE attitude
	       WHEN 0 THEN ST_Force3D(shape)
	       WHEN 1 THEN ST_Affine(ST_Force3D(shape), 0, 0, 1, 1, 0, 0, 0, 1, 0, 5, 0, 0)
	       WHEN 2 THEN ST_Affine(ST_Force3D(shape), 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 5, 0)
	       WHEN 3 THEN ST_Affine(ST_Force3D(shape), 1, 0, 1, 1, 0, -1, 0, 1, 0, 0, 0, 0)
	       WHEN 4 THEN ST_Affine(ST_Force3D(shape), 1, 0, 0, 0, 1, 0, 3, 2, 1, 0, 0, 0)
	       ELSE ST_Affine(ST_Force3D(shape), 1, 0, 0, 0, -1, 0, 0.5, 0, -1, 1e9, 1e9, 0) END;

	CREATE TABLE surface AS
	SELECT shape, attitude, front,
	       (SELECT planebsp_agg(1, face)
	          FROM planeface_from_geometry(lay(CASE front WHEN 1 THEN ST_ForcePolygonCCW(shape)
	                                           ELSE ST_ForcePolygonCW(shape) END, attitude), false) face) AS walls
	  FROM outline, generate_series(0, 5) attitude, unnest('{1,-1}'::int[]) front;
}
);
is(
	query(
		q{
	SELECT count(*) FILTER (WHERE covered) > 5000, count(*) FILTER (WHERE NOT covered) > 5000,
	       count(*) FILTER (WHERE planebsp_blocks(walls, a, b) <> covered OR planebsp_blocks(walls, b, a))
	  FROM surface, generate_series(0, 8, 0.5) x, generate_series(0, 8, 0.5) y,
	       ST_Intersects(shape, ST_MakePoint(x, y)) covered,
	       planeitem('w', lay(ST_MakePoint(x, y, front), attitude)) a,
	       planeitem('w', lay(ST_MakePoint(x, y, -front), attitude)) b}
	),
	't|t|0',
	'faces cover their polygon and nothing else, and face its way'
);

my $disc = 'CURVEPOLYGON(CIRCULARSTRING(0 0, 2 0, 0 0))';
for my $case (
	[ 'TIN Z (((0 0 0, 9 0 1, 9 4 2, 0 0 0)), ((0 0 0, 9 4 2, 0 4 1, 0 0 0)))', 2 ],
	[
		'POLYHEDRALSURFACE Z (((0 0 0, 9 0 0, 9 4 0, 0 4 0, 0 0 0)), ((0 0 0, 0 0 5, 9 0 5, 9 0 0, 0 0 0)))',
		4
	],
	[ 'SRID=3857;MULTIPOLYGON M (((0 0 7, 1 0 7, 1 1 7, 0 1 7, 0 0 7)))',               2 ],
	[ 'GEOMETRYCOLLECTION(POINT EMPTY, POLYGON EMPTY, TRIANGLE((0 0, 1 0, 0 1, 0 0)))', 1 ],
	[ $disc, query("SELECT ST_NPoints(ST_CurveToLine('$disc'::geometry)) - 3") ],
	[ 'POLYGON Z ((0 0 0, 4 0 0, 4 4 1, 0 4 0, 0 0 0))',    2 ],
	[ 'POLYGON Z ((0 0 0, 1 1 1, 2 2 2, 3 3 3, 0 0 0))',    0 ],
	[ 'POLYGON((0 0, 1e150 0, 1e150 1e150, 0 1e150, 0 0))', 2 ],
	[ 'TIN EMPTY',                                          0 ]
  )
{
	is(
		query(
			"SET search_path = ''; SELECT count(face) FROM bridge.planeface_from_geometry('$case->[0]') face"
		),
		$case->[1],
		"faces of $case->[0]"
	);
}
fails_with(q{SELECT planeface_from_geometry('LINESTRING(0 0, 1 1)')},
	qr/22023: only surfaces.*LINESTRING/s);
fails_with(q{SELECT planeface_from_geometry('POLYGON Z ((0 0 0, 2 0 2, 2 0 0, 0 0 2, 0 0 0))')},
	qr/22023: .*invalid polygon.*Self-intersection/s);

# A dump is restored under an empty search_path.
my $dump = $node->basedir . '/dump';
query('CREATE DATABASE restored');
$node->safe_psql(
	'adopting', q{
	CREATE VIEW compared AS
	SELECT id, Box2D(geom) = Box2D(geom), 'POINT(100 200)' < Box2D(geom) AS later, pos <@ geom AS inside
	  FROM vehicles}
);
$node->command_ok([ 'pg_dump',    '--format=custom', "--file=$dump",      'adopting' ], 'dump');
$node->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ],      'restore');
is(
	$node->safe_psql(
		'restored', q{SELECT id FROM planemap_scan_geometry('city', 'POINT(900 200)', 'vehicles')}
	),
	2,
	'a column generated from a geometry survives'
);
is($node->safe_psql('restored', 'SELECT * FROM compared ORDER BY id'),
	"1|t|f|t\n2|t|t|t", 'and so does a view that compares boxes');

done_testing();
