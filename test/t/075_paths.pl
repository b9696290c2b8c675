# planetree_nav on small levels whose right answers are known, and its stored values.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

need(
	'planetree_nav, which is built if Recast is found',
	-e pg_config('--sharedir') . '/extension/planetree_nav.control'
);

my $node = start_node('paths');

sub query { return $node->safe_psql('postgres', @_) }

# The SQLSTATE, message and detail of the error that a query raises.
sub error_of { return query("SELECT error_of(\$q\$SELECT $_[0]\$q\$)") }

query(
	q{
	CREATE SCHEMA "Odd; schema";
	CREATE EXTENSION planetree;
	CREATE EXTENSION planetree_nav SCHEMA "Odd; schema";
	ALTER EXTENSION planetree_nav SET SCHEMA public;

	CREATE FUNCTION error_of(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		detail text;
	BEGIN
		EXECUTE query;
		RETURN 'no error';
	EXCEPTION WHEN OTHERS THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RETURN concat_ws(' ', SQLSTATE, SQLERRM, nullif(detail, ''));
	END $$;

	CREATE FUNCTION boxes(VARIADIC planebox[]) RETURNS SETOF planeface
		BEGIN ATOMIC SELECT planeface_box(unnest($1)); END;

	-- A strip from y1 to y2, which goes from height z1 at x1 to z2 at x2.
	CREATE FUNCTION ramp(x1 float8, z1 float8, x2 float8, z2 float8, y1 float8, y2 float8, two_sided bool = true)
		RETURNS SETOF planeface BEGIN ATOMIC
		VALUES (planeface(x1, y1, z1, x2, y1, z2, x2, y2, z2, two_sided)),
			   (planeface(x1, y1, z1, x2, y2, z2, x1, y2, z1, two_sided)); END;

	CREATE FUNCTION walls(faces planeface[]) RETURNS planebsp RETURN (SELECT planebsp_agg(1, f) FROM unnest(faces) f);

	CREATE TABLE level (name text, walls planebsp, nav planenav);
	INSERT INTO level VALUES
		('wall', walls(ARRAY(SELECT boxes('(0,0,-1),(30,30,0)', '(14,0,0),(16,20,3)')))),
		('islands', walls(ARRAY(SELECT boxes('(0,0,-1),(10,10,0)', '(15,0,-1),(25,10,0)')))),
		('bridge', walls(ARRAY(SELECT boxes('(0,0,-1),(30,12,0)', '(12,4,2.8),(28,8,3)')
							   UNION ALL SELECT ramp(4, 0, 12, 3, 4, 8)))),
		('stairs', walls(ARRAY(SELECT boxes('(0,0,-1),(20,4,0)', '(11,0,0),(20,4,6)')
							   UNION ALL SELECT boxes(planebox(5 + i * 0.3, 0, 0, 11, 4, i * 0.3 + 0.3))
										   FROM generate_series(0, 19) i))),
		('hills', walls(ARRAY(
			SELECT planeface(x, y, h[1], x + 1, y + 1, h[2], x + k, y + 1 - k, h[3])
			  FROM generate_series(0, 23) x, generate_series(0, 23) y, generate_series(0, 1) k,
				   LATERAL (SELECT ARRAY(SELECT 1.5 * sin(a / 2.5) * cos(b / 3.0)
										   FROM (VALUES (x, y), (x + 1, y + 1), (x + k, y + 1 - k)) v (a, b))) c (h))));
	UPDATE level SET nav = planenav_build(walls, 0.5, 2, 0.4);
	CREATE FUNCTION nav(text) RETURNS planenav STABLE RETURN (SELECT nav FROM level WHERE name = $1);

	CREATE FUNCTION length_of(points planeitem[]) RETURNS numeric
		RETURN (SELECT coalesce(sum(points[i - 1] <-> points[i]), 0) FROM generate_series(2, cardinality(points)) i);

	-- The status of a path along a corridor that has these faces in it, on a floor from x = 0 to 8.
	CREATE FUNCTION crossing(faces planeface[], goal planeitem, climb float8 = 0.4, slope float8 = 45) RETURNS text
		RETURN (planenav_path(planenav_build(walls(faces || ARRAY(SELECT ramp(0, 0, 8, 0, 0, 4))), 0.5, 2, climb, slope),
							  'w(1,2,0)', goal)).status;}
);

subtest 'paths' => sub {
	is(
		query(
			q{SELECT * FROM planenav_path(nav('wall'), 'cave(1.1,22.2,0)', 'cave(28.8,27.7,0)', lift => 0.5)}
		),
		'complete|{"cave(1.1,22.2,0.5)","cave(28.8,27.7,0.5)"}',
		'open ground is crossed in one leg, between the very ends'
	);
	is(query(q{SELECT * FROM planenav_path(nav('wall'), 'w(5,5,0)', 'w(5,5,0)')}),
		'complete|{"w(5,5,0)"}', 'a path to the start has one point');
	is(
		query(
			q{SELECT status, length_of(points) BETWEEN 2 + 2 * sqrt(9 ^ 2 + 15 ^ 2) AND 39.5
				FROM planenav_path(nav('wall'), 'w(5,5,0)', 'w(25,5,0)')}
		),
		'complete|t',
		'a wall is rounded closely'
	);
	is(
		query(
			q{SELECT status, points[cardinality(points)] <-> 'w(9.5,7,0)' < 0.4
				FROM planenav_path(nav('islands'), 'w(2,2,0)', 'w(20,7,0)')}
		),
		'partial|t',
		'a path to another island ends at the nearest shore'
	);
	is(
		query(
			q{SELECT status, length_of(points) > 25, points[1], points[cardinality(points)]
				FROM planenav_path(nav('bridge'), 'w(20,6,0.5)', 'w(20,6,3.5)', lift => 0.5)}
		),
		'complete|t|w(20,6,0.5)|w(20,6,3.5)',
		'from under a bridge, its deck is reached by the ramp'
	);
	is(
		query(q{SELECT * FROM planenav_path(nav('bridge'), 'w(20,1,0)', 'w(20,11,0)')}),
		'complete|{"w(20,1,0)","w(20,11,0)"}',
		'and the way beneath it is open'
	);
	is(
		query(
			q{SELECT status, points[cardinality(points)] FROM planenav_path(nav('stairs'), 'w(1,2,0)', 'w(18,2,6)')}
		),
		'complete|w(18,2,6)',
		'steep stairs are climbed'
	);
	is(
		query(
			q{SELECT status, points IS NULL
				FROM (VALUES ('w(-3,2,0)'::planeitem, 'w(2,2,0)'::planeitem, 3), ('w(2,2,0)', 'w(2,2,9)', 8.9),
							 ('w(2,2,0)', 'w(2,2,0)', -1), ('w(2,2,0)', 'w(2,2,9)', 9),
							 ('w(-1e150,-1e150,1e150)', 'w(2,2,0)', NULL)) v (a, b, most),
					 planenav_path(nav('islands'), a, b, most)}
		),
		"off_mesh|t\noff_mesh|t\noff_mesh|t\ncomplete|f\ncomplete|f",
		'an end is off the mesh only beyond max_distance'
	);
};

subtest 'what the walker can pass' => sub {
	my $step = sub { "ARRAY(SELECT boxes('(5,0,0),(8,4,$_[0])')), 'w(7,2,$_[0])'" };
	my $ramp = sub {
		"ARRAY(SELECT ramp(3, 0, 8, 5 * tand($_[0]), 0, 4)), planeitem('w', 7, 2, 4 * tand($_[0]))";
	};
	my $door = sub {
		"ARRAY(SELECT boxes('(4,0,0),(4.2,1,5)', planebox(4, 1 + $_[0], 0, 4.2, 4, 5), '(4,0,$_[1]),(4.2,4,5)')), 'w(7,2,0)'";
	};

	for my $case (
		[ 'a step of just the climb',      $step->(0.4),                  'complete' ],
		[ 'a step above it',               $step->(0.45),                 'partial' ],
		[ 'a low step, with no climb',     $step->(0.1) . ', 0',          'partial' ],
		[ 'a ramp of just the slope',      $ramp->(45),                   'complete' ],
		[ 'a ramp, with no climb',         $ramp->(44) . ', 0',           'complete' ],
		[ 'a steep ramp, for a climber',   $ramp->(60) . ', slope => 65', 'complete' ],
		[ 'a door of three radii',         $door->(1.55, 3),              'complete' ],
		[ 'a door narrower than the body', $door->(0.95, 3),              'partial' ],
		[ 'a door above the headroom',     $door->(2, 2.05),              'complete' ],
		[ 'a door below it',               $door->(2, 1.95),              'partial' ],
		[
			'a wall of any size',
			"ARRAY(SELECT planeface_wall(4, -1e12, 4, 1e12, -1e12, 1e12)), 'w(7,2,0)'", 'partial'
		]
	  )
	{
		is(query("SELECT crossing($case->[1])"), $case->[2], $case->[0]);
	}
	is(
		query(
			"SELECT max(greatest(az, bz, cz)) < 0.7
			   FROM planenav_faces(planenav_build(walls(ARRAY(SELECT ramp(0, 0, 3, 0, 0, 4)
															  UNION ALL SELECT ramp(3, 0, 8, 5 * tand(47), 0, 4))),
												  0.5, 2, 0.4)), planeface_corners(face)"
		),
		't',
		'a ramp above the slope is no floor'
	);
};

is(
	query(
		q{
		WITH ends AS (SELECT *, planenav_random(nav, 'w(2,2,0)', 'Infinity', 2 * i) AS a,
								planenav_random(nav, 'w(2,2,0)', 'Infinity', 2 * i + 1) AS b
						FROM level, generate_series(1, 40) i),
			 legs AS (SELECT name, walls, status, points[i - 1] AS a, points[i] AS b
						FROM (SELECT name, walls, p.* FROM ends, planenav_path(nav, a, b, lift => 1) p) p,
							 generate_series(2, cardinality(points)) i)
		SELECT name, bool_and(status = 'complete'), bool_or(planebsp_blocks(walls, a, b)),
			   bool_and(coalesce(abs((SELECT fraction * 2 FROM planebsp_raycast(walls, p, planeitem_move(p, 0, 0, -2))) - 1)
								 <= CASE name WHEN 'hills' THEN 0.3 WHEN 'stairs' THEN 0.4 + 0.5 / 3 WHEN 'bridge' THEN 0.4 ELSE 0 END, false))
		  FROM legs, generate_series(0, 20) t, planemotion_at(planemotion(a, b, 0, 20), t) p
		 GROUP BY name ORDER BY name}
	),
	join("\n", map { "$_|t|f|t" } qw(bridge hills islands stairs wall)),
	'random paths are complete, pass through nothing, and follow the ground'
);

subtest 'nearest and random places' => sub {
	is(
		query(
			q{SELECT planenav_nearest(nav, 'w(20,6,1)'), planenav_nearest(nav, 'w(20,6,2)', lift => 1),
					 planenav_nearest(nav, 'w(20,6,9)', 6), planenav_nearest(nav, 'w(20,6,9)', 5.9) IS NULL
				FROM nav('bridge') nav}
		),
		'w(20,6,0)|w(20,6,4)|w(20,6,3)|t',
		'the nearer floor is chosen'
	);
	is(
		query(
			q{SELECT max(p <-> planenav_nearest(nav, p, lift => 0.9)) < 1e-9
				FROM nav('hills') nav, generate_series(1, 200) i, planenav_random(nav, 'w(9,9,0)', 99, i, 0.9) p}
		),
		't',
		'a body on a slope is its own nearest place'
	);
	is(
		query(
			q{SELECT count(DISTINCT p), max(p <-> c) BETWEEN 7.9 AND 8, max(planeitem_x(p)) < 14,
					 bool_and(p = planenav_random(nav::text::planenav, c, 8, i, 0.5))
				FROM nav('wall') nav, planeitem('w', 12, 9, 0.5) c, generate_series(-250, 249) i,
					 planenav_random(nav, c, 8, i, 0.5) p}
		),
		'500|t|t|t',
		'random places are within the radius and on this side of the wall, and repeat with their seed'
	);
	is(
		query(
			q{SELECT count(*), min(n) > 200 AND max(n) < 300
				FROM (SELECT count(*) AS n
						FROM generate_series(1, 2000) i, planenav_random(nav('wall'), 'w(7,11,0)', 4, i) p
					   GROUP BY planeitem_x(p) > 7, planeitem_y(p) > 11, p <-> 'w(7,11,0)' > sqrt(8)) parts}
		),
		'8|t',
		'eight parts of equal area are about equally likely'
	);
	is(
		query(
			q{SELECT planenav_random(nav, 'w(5,5,0)', 0, 1), planenav_random(nav, 'w(5,5,0)', -1, 1),
					 planenav_random(nav, 'w(-5,5,0)', 5, 1), planenav_random(nav, 'w(5,5,0)', 0.4, 1, lift => 0.5),
					 planenav_random(nav, 'w(-5,5,0)', 6, 1) <-> 'w(-5,5,0)' <= 6
				FROM nav('wall') nav}
		),
		'w(5,5,0)||||t',
		'there is none only if the radius reaches no place'
	);
};

is(
	query(
		q{
		SELECT DISTINCT status, length_of(points) / scale BETWEEN 2 + sqrt(306) + sqrt(297) AND 39.5
		  FROM (VALUES (0::float8, 1::float8), (1e9, 1), (-3e10, 1), (0, 1e-6), (1e12, 1e6)) v (o, scale),
			   walls(ARRAY(SELECT planeface(o + ax * scale, o + ay * scale, o + az * scale, o + bx * scale, o + by * scale,
											o + bz * scale, o + cx * scale, o + cy * scale, o + cz * scale)
							 FROM level, planebsp_faces(walls), planeface_corners(face) WHERE name = 'wall')) walls,
			   planenav_path(planenav_build(walls, 0.5 * scale, 2 * scale, 0.4 * scale),
							 planeitem('w', o + 5 * scale, o + 5 * scale, o), planeitem('w', o + 25 * scale, o + 5.3 * scale, o))}
	),
	'complete|t',
	'a level works as well far from the origin, and at any scale'
);

subtest 'arguments' => sub {
	my $walls = q{(SELECT walls FROM level WHERE name = 'wall')};
	my $huge  = q{walls(ARRAY(SELECT ramp(0, 0, 1e4, 0, 0, 1e4)))};

	is(
		query(
			"SELECT num_nulls(planenav_build(NULL, 1, 2, 1), planenav_build($walls, 1, NULL, 1),
							  (planenav_path(NULL, 'w(5,5)', 'w(6,6)')).status, (planenav_path(nav, 'w(5,5)', NULL)).status,
							  planenav_nearest(nav, NULL), planenav_random(nav, 'w(5,5)', 3, NULL)),
					planenav_nearest(nav, 'w(5,5,1)', NULL, NULL),
					planenav_build($walls, 0.5, 2, 0.4, NULL, NULL)::text = nav::text
			   FROM nav('wall') nav"
		),
		'6|w(5,5,0)|t',
		'NULL gives NULL, or the default'
	);
	for my $case (
		[ "planenav_build($walls, -1, 2, 1)",         qr/^22023 radius must be/ ],
		[ "planenav_build($walls, 1, 0, 1)",          qr/^22023 headroom must be/ ],
		[ "planenav_build($walls, 1, 2, 'NaN')",      qr/^22023 climb must not be NaN/ ],
		[ "planenav_build($walls, 1, 2, 1, 91)",      qr/^22023 slope must be/ ],
		[ "planenav_build($walls, 1, 2, 1, 45, 0)",   qr/^22023 cell must be/ ],
		[ "planenav_build($walls, 20, 50, 1, 45, 1)", qr/^22023 level has no floor that is large/ ],
		[
			'planenav_build(walls(ARRAY(SELECT planeface_wall(0, 0, 9, 9, 0, 9))), 1, 2, 1)',
			qr/^22023 level has no floor No/
		],
		[
			'planenav_build(walls(ARRAY(SELECT ramp(9, 0, 0, 0, 0, 9, false))), 1, 2, 1)',
			qr/^22023 level has no floor No/
		],
		[ "planenav_build($huge, 0.5, 2, 1)",            qr/^54000 cell size \S+ is too small/ ],
		[ "planenav_build($walls, 1, 2, 1, 45, 1e-300)", qr/^54000 cell size \S+ is too small/ ],
		[
			'planenav_build(walls(ARRAY(SELECT ramp(0, 3 * i, 5, 3 * i, 0, 5) FROM generate_series(1, 64) i)), 0.5, 2, 1)',
			qr/^54000 level has more than 63 floors/
		],
		[ "planenav_path(nav('wall'), 'w(1,1)', 'v(1,1)')", qr/^22023 .* same plane/ ],
		[
			"planenav_path(nav('wall'), 'w(1,1)', 'w(1,1)', 'NaN')",
			qr/^22023 max_distance must not/
		],
		[ "planenav_nearest(nav('wall'), 'w(1,1)', lift => 'Infinity')", qr/^22003 lift is out/ ],
		[ "planenav_random(nav('wall'), 'w(1,1)', 'NaN', 1)", qr/^22023 radius must not/ ]
	  )
	{
		like(error_of($case->[0]), $case->[1], $case->[0]);
	}

	# This build is just within the limits, and would take a minute.
	my (undef, $contexts, $error) = $node->psql(
		'postgres',
		"SET statement_timeout = '200ms'; SELECT planenav_build($huge, 1, 2, 1, 45, 0.9); RESET statement_timeout;
		 SELECT count(*) FROM pg_backend_memory_contexts WHERE name LIKE 'planenav%';
		 SELECT length(planenav_build($walls, 0.5, 2, 0.4)::text) > 0",
		on_error_stop => 0
	);
	like($error, qr/statement timeout/, 'a build can be canceled');
	is($contexts, "0\nt", 'which leaves nothing behind');
};

subtest 'stored values' => sub {
	my $folder = PostgreSQL::Test::Utils::tempdir();
	my $all =
	  'SELECT md5(string_agg(nav::text || planenav_path(nav, \'w(1,1)\', \'w(19,3,9)\'), \'\' ORDER BY name))';
	my $hex = query("SELECT nav('wall')");

	is(
		query(
			"CREATE TABLE copied (LIKE level);
			 COPY level TO '$folder/binary' (FORMAT binary); COPY copied FROM '$folder/binary' (FORMAT binary);
			 $all FROM copied"
		),
		query("$all FROM level"),
		'the binary form is read back'
	);
	query('CREATE DATABASE restored');
	$node->safe_psql('restored',
			'CREATE EXTENSION planetree_nav CASCADE;'
		  . output_of('pg_dump', '--table=level', $node->connstr('postgres'))
		  . "\nRESET search_path; CREATE TABLE answer AS $all FROM level");
	is($node->safe_psql('restored', 'TABLE answer'), query("$all FROM level"), 'so is a dump');

	is(query("SELECT E' \U$hex\E\\n'::planenav"), $hex, 'text may have capitals and space');
	for my $case (
		[ '',                                       'cut short' ],
		[ "${hex}0",                                'odd number' ],
		[ "${hex}x",                                'only hexadecimal' ],
		[ substr($hex, 0, -2),                      'checksum' ],
		[ $hex =~ s/^(.{15})1/${1}2/r,              'format version' ],
		[ query('SELECT walls FROM level LIMIT 1'), 'does not start like a planenav' ]
	  )
	{
		like(error_of("'$case->[0]'::planenav"), qr/^22P02 .*$case->[1]/, "text: $case->[1]");
	}
	is(query("SELECT pg_input_is_valid('00', 'planenav')"), 'f', 'that error is soft')
	  if $node->pg_version >= 16;

	my $binary = slurp_file("$folder/binary");
	append_to_file("$folder/damaged", $binary =~ s/(PNAV.{90})(.)/$1 . ($2 ^ "\1")/ser);
	like(
		query("SELECT error_of(\$\$COPY copied FROM '$folder/damaged' (FORMAT binary)\$\$)"),
		qr/^22P03 .*checksum/,
		'damage in the binary form is refused'
	);

	query('CREATE CAST (bytea AS planenav) WITHOUT FUNCTION');
	like(
		error_of("planenav_nearest('\\x${hex}00'::bytea::planenav, 'w(1,1)')"),
		qr/^XX001 planenav value is damaged/,
		'and so is damage in a stored value'
	);

	# Version 1.1 wrote this for a floor of 8 by 4, and every later one must read it.
	my $first_format =
		'504e415600000001ec6b97a2296fe65f00000000000000000000000000000000bf9d88c8eb6986a1'
	  . '3fc555555555555540000000000000003fd999999999999a00010001000000010000000100000004'
	  . '00000002000000000001040402ffffffffffffffff04000400000000000000000004001400000000'
	  . '00000000002c00140000000000000000002c0004000000000000000000030200000201';
	is(
		query("SELECT * FROM planenav_path('$first_format', 'w(1,2,1)', 'w(7,2,1)')"),
		'complete|{"w(1,2,0)","w(7,2,0)"}',
		'the first format is still read'
	);

	my $use =
	  'SELECT count(planenav_nearest(nav, planeitem(\'w\', i, 1, 0))) FROM level, generate_series(1, 9) i;';
	my $loaded =
	  "SELECT count(*), sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'planetree cached value' AND total_bytes > 2000;";
	my (undef, $first, undef, $second) = split /\n/, query("$use $loaded $use $loaded");
	like($first, qr/^5\|/, 'a session loads each value once');
	is($second, $first, 'and not again in the next transaction');
};

is(
	query(
		q{SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
		   WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'planetree_nav')
			 AND obj_description(objid, classid::regclass::name) IS NULL AND objid <> 'planenav[]'::regtype}
	),
	'',
	'every object has a comment'
);

done_testing();
