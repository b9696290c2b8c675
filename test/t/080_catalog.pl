# Every SQL object is described and labelled, and the extension works in any
# schema, whatever the search_path.
use strict;
use warnings;
use Shipping;
use Test::More;

my $node   = start_node('catalog');
my $schema = '"Odd schema; é"';

sub query { return $node->safe_psql('postgres', @_) }

my $census = 'SELECT count(*) FROM pg_depend';
query("CREATE SCHEMA $schema; CREATE SCHEMA elsewhere; CREATE SCHEMA decoys");
my $before = query($census);
query("CREATE EXTENSION planetree SCHEMA $schema");

# Array types and the row types of views are parts of other objects.
my $members = q{
	SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name FROM pg_depend m
	 WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'planetree')
	   AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (m.classid, m.objid, 'i'))};
my $functions =
  "pg_proc WHERE oid IN (SELECT objid FROM ($members) m WHERE classid = 'pg_proc'::regclass)";

cmp_ok(query("SELECT count(*) FROM ($members) m"), '>', 50, 'the extension has members');
is(
	query(
		"SELECT name FROM ($members) m
		  WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0))"
	),
	'',
	'every object has a comment'
);
is(query("SELECT proname FROM $functions AND provolatile = 'i' AND proparallel <> 's'"),
	'', 'immutable functions are parallel safe');
is(
	query(
		"SELECT proname FROM $functions AND prosecdef AND proconfig::text IS DISTINCT FROM '{\"search_path=pg_catalog, pg_temp\"}'"
	),
	'',
	'no function lends its owner\'s rights to the caller\'s search_path'
);
is(
	query(
		"SELECT proname FROM $functions AND proname ~ '^planemap_' GROUP BY 1 HAVING count(*) > 1"),
	'',
	'no planemap_ name is overloaded'
);

is(
	query(
		"SELECT count(*) FILTER (
		            WHERE pg_get_function_arguments(t.oid) = 'at double precision, ' || pg_get_function_arguments(o.oid)
		              AND pg_get_function_result(t.oid) = pg_get_function_result(o.oid)
		              AND (t.provolatile, t.proparallel, t.proisstrict, t.procost, t.prorows, t.prosupport) =
		                  (o.provolatile, o.proparallel, o.proisstrict, o.procost, o.prorows, o.prosupport)), count(*)
		   FROM pg_proc o JOIN pg_proc t ON t.proname = o.proname || '_at' WHERE o.proname ~ '^planemap_'"
	),
	'7|7',
	'each twin is declared as its original is, after the time'
);

# Ahead of pg_catalog on the path, these would catch any unqualified name.
query(
	q{DO $$
	DECLARE
		f record;
	BEGIN
		FOR f IN SELECT proname, pg_get_function_identity_arguments(oid) AS args, pg_get_function_result(oid) AS result
				   FROM pg_proc WHERE proname ~ '^plane(item|motion)' AND proname !~ '_(in|out|recv|support)$'
					AND NOT 'internal'::regtype = ANY (proargtypes)
		LOOP
			EXECUTE format('CREATE FUNCTION decoys.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
						   f.proname, f.args, f.result, 'BEGIN RAISE ''decoy called''; END');
		END LOOP;
	END $$;
	CREATE FUNCTION decoys.never(float8, float8) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE ''decoy called''; END';
	CREATE OPERATOR decoys.<= (LEFTARG = float8, RIGHTARG = float8, FUNCTION = decoys.never);
	CREATE OPERATOR decoys.> (LEFTARG = float8, RIGHTARG = float8, FUNCTION = decoys.never)}
);

query(
	"CREATE TABLE mob (id bigint PRIMARY KEY, pos $schema.planeitem);
	 SELECT $schema.planemap_track('mob', 'pos');
	 INSERT INTO mob VALUES (1, 'w(0,0)'), (2, 'w(3,4)'), (3, 'w(90,0)'), (4, 'cave(0,0)');
	 CREATE TABLE walker (id bigint PRIMARY KEY, way $schema.planemotion);
	 SELECT $schema.planemap_track('walker', 'way', 'ways');
	 INSERT INTO walker VALUES (1, 'w(0,0)'), (2, 'w(99,4)\@0,(3,4)\@7'), (3, 'w(0,0)\@0,(90,0)\@6')"
);

sub check_queries
{
	my ($home) = @_;
	my $walls = "(SELECT $home.planebsp_agg(1, f) FROM $home.planeface_wall(1, -9, 1, 9, -9, 9) f)";
	my @cases = (
		[ "$home.planemap_scan('w', '(0,0),(5,5)')",                          '{1,2}' ],
		[ "$home.planemap_within('w(0,0)', 5)",                               '{1,2}' ],
		[ "$home.planemap_nearest('w(80,0)')",                                '{3}' ],
		[ "$home.planemap_interest('w(0,0)', 1, '{3}')",                      '{1,3}' ],
		[ "$home.planemap_pairs('w', 5) p (id)",                              '{1}' ],
		[ "$home.planemap_sweep('w(3,0)', 'w(3,9)')",                         '{2}' ],
		[ "$home.planemap_sense('w(0,0)', 5, walls => $walls)",               '{1}' ],
		[ "mob WHERE $home.planeitem_within(pos, 'w(0,0)', 5)",               '{1,2}' ],
		[ "mob WHERE pos OPERATOR($home.<@) '(0,0),(1,1)'",                   '{1,4}' ],
		[ "$home.planemap_scan_at(7, 'w', '(0,0),(5,5)', 'ways')",            '{1,2}' ],
		[ "unnest($home.planemap_ids_at(7, 'w', '(0,0),(5,5)', 'ways')) id",  '{1,2}' ],
		[ "$home.planemap_within_at(7, 'w(0,0)', 5, 'ways')",                 '{1,2}' ],
		[ "$home.planemap_nearest_at(7, 'w(80,0)', 1, 'ways')",               '{3}' ],
		[ "$home.planemap_pairs_at(7, 'w', 5, 'ways') p (id)",                '{1}' ],
		[ "$home.planemap_sweep_at(7, 'w(3,0)', 'w(3,9)', 0, 'ways')",        '{2}' ],
		[ "$home.planemap_sense_at(7, 'w(0,0)', 5, 'ways', walls => $walls)", '{1}' ],
		[ "$home.planemap_arrivals(0, 6, 'ways', plane => 'w')",              '{3}' ]
	);

	# SERIALIZABLE makes the functions read the table.
	for my $isolation ('read committed', 'serializable')
	{
		is(
			query(
				"SET search_path = decoys, pg_catalog, public;
				 SET default_transaction_isolation = '$isolation';
				 UPDATE mob SET pos = $home.planeitem_move(pos, 0, 0);"
				  . join '',
				map { "SELECT array_agg(id ORDER BY id) FROM $_->[0];" } @cases
			),
			join("\n", map { $_->[1] } @cases),
			"queries work from $home at $isolation"
		);
	}
	is(query("SELECT items, scans > 0 FROM $home.planemaps ORDER BY map"),
		"4|t\n3|t", 'the trees answered');
	return;
}

check_queries($schema);

query('ALTER EXTENSION planetree SET SCHEMA elsewhere');
check_queries('elsewhere');

query(
	'DROP TABLE mob, walker; DROP SCHEMA decoys CASCADE; CREATE SCHEMA decoys; DROP EXTENSION planetree'
);
is(query($census), $before, 'dropping the extension leaves nothing behind');

done_testing();
