# The implicit casts of planetree_postgis take nothing away.  Whatever PostgreSQL resolves
# without the extension, or with any released version of it, gives the same result now.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Releases;
use Shipping;
use Test::More;

need('PostGIS', -e pg_config('--sharedir') . '/extension/postgis.control');

my $node = start_node('resolution');

sub query
{
	return $node->safe_psql('postgres', "SET jit = off; SET client_min_messages = error; $_[0]");
}

query(
	"CREATE EXTENSION postgis; CREATE EXTENSION planetree;
	 CREATE TABLE mob (id bigint PRIMARY KEY, pos planeitem);
	 INSERT INTO mob SELECT i, planeitem('w', i % 50, i / 50) FROM generate_series(0, 2499) i;
	 CREATE TABLE indexed AS TABLE mob;
	 CREATE INDEX ON indexed USING gist (pos);
	 SELECT planemap_track('mob', 'pos');
	 ANALYZE;"
	  . slurp_file('test/lib/resolution.sql')
	  . 'BEGIN; CREATE EXTENSION planetree_postgis; CREATE TABLE tried AS TABLE expressions;
		 DROP EXTENSION planetree_postgis; COMMIT'
);

# Keep the outcome of every expression in a new table.
sub record_outcomes
{
	my ($table) = @_;

	query(qq{CREATE TABLE "$table" AS SELECT expression, outcome(expression) FROM tried});
	return;
}

# The expressions that had a value in the first table, and have another or none in the second.
sub lost
{
	my ($before, $after) = @_;

	return query(
		qq{SELECT expression, b.outcome, a.outcome FROM "$before" b JOIN "$after" a USING (expression)
			WHERE b.outcome IS NOT NULL AND a.outcome IS DISTINCT FROM b.outcome ORDER BY 1}
	);
}

record_outcomes('without');
for my $version (released_versions('planetree_postgis'))
{
	query("CREATE EXTENSION planetree_postgis VERSION '$version'");
	record_outcomes($version);
	query('DROP EXTENSION planetree_postgis');
}
query('CREATE EXTENSION planetree_postgis');
record_outcomes('current');

cmp_ok(query('SELECT count(outcome) FROM without'), '>', 1000, 'many expressions resolve');
like(
	lost('without', '1.0'),
	qr/^\Q'BOX(0 0,1 1)'::box2d = 'BOX(0 0,1 1)'::box2d|{true}|\E$/m,
	'the comparison notices what 1.0 took away'
);
is(lost('without', 'current'), '',
	'all that resolves without the extension gives the same with it');
is(lost($_, 'current'), '', "all that resolves with $_ gives the same now")
  for released_versions('planetree_postgis');

is(
	query(
		q{PREPARE untyped_right AS SELECT 'BOX(1 1,1 1)'::box2d = $1;
		  PREPARE untyped_left AS SELECT $1 = 'BOX(1 1,1 1)'::box2d;
		  EXECUTE untyped_right('POINT(1 1)'); EXECUTE untyped_left('POINT(1 1)'); EXECUTE untyped_left('POINT(1 2)');
		  SELECT parameter_types FROM pg_prepared_statements WHERE name = 'untyped_right'}
	),
	"t\nt\nf\n{geometry}",
	'an untyped parameter beside a box is read as a geometry'
);
like(
	query(
		q{CREATE TEMPORARY TABLE boxes AS
		  SELECT Box2D(ST_MakeEnvelope(0, 0, i, i)) AS box FROM generate_series(1, 1000) i;
		  EXPLAIN SELECT FROM boxes a JOIN boxes b USING (box)}
	),
	qr/(Hash|Merge) Cond: .*::geometry/,
	'a join on boxes is planned as one on geometries'
);

for my $box (
	q{ST_MakeEnvelope(0, 0, 2, 1)},
	q{'BOX(0 0,2 1)'::box2d},
	q{'BOX3D(0 0 0,2 1 0)'::box3d},
	q{'(0,0),(2,1)'}
  )
{
	for my $case ([ mob => qr/Custom Scan/ ], [ indexed => qr/indexed_pos_idx/ ])
	{
		my $sql = "SELECT array_agg(id ORDER BY id) FROM $case->[0] WHERE pos <@ $box";

		like(query("EXPLAIN $sql"), $case->[1], "pos <@ $box has a fast path on $case->[0]");
		is(query($sql), '{0,1,2,50,51,52}', 'and finds the rows');
	}
}
is(query('SELECT scans > 0 AND fallback_scans = 0 FROM planemaps'), 't', 'the trees answered');

# Not every version of PostGIS has <>.  Give this one the operator if it lacks it.
query(
	q{DROP EXTENSION planetree_postgis;
	  DO $$ BEGIN
		IF to_regoperator('<>(geometry, geometry)') IS NULL THEN
			CREATE FUNCTION differ(a geometry, b geometry) RETURNS bool IMMUTABLE STRICT RETURN NOT geometry_eq(a, b);
			CREATE OPERATOR <> (LEFTARG = geometry, RIGHTARG = geometry, FUNCTION = differ, NEGATOR = =);
		END IF;
	  END $$;
	  DELETE FROM tried WHERE expression !~ '<>'}
);
record_outcomes('unequal without');
query('CREATE EXTENSION planetree_postgis');
record_outcomes('unequal current');
is(query(q{SELECT 'BOX(0 0,1 1)'::box2d <> 'POINT(1 1)'}), 't', 'boxes borrow the <> of geometry');
is(lost('unequal without', 'unequal current'), '', 'and it gives the same with the extension');

# The script runs as a superuser, in a schema where others may have created functions.
query(
	q{DROP EXTENSION planetree_postgis;
	  CREATE SEQUENCE calls;
	  CREATE FUNCTION format(text, text) RETURNS text
		RETURN pg_catalog.format($1, $2, nextval('calls'));
	  CREATE FUNCTION format(text, text, text) RETURNS text
		RETURN pg_catalog.format($1, $2, $3, nextval('calls'));
	  CREATE EXTENSION planetree_postgis}
);
is(query('SELECT is_called FROM calls'), 'f', 'the script calls no overload of a built-in');

done_testing();
