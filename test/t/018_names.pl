# Maps are found, and kept, where the user has no say in search_path or in the
# catalog: in a restore, through postgres_fdw, and before ALTER EXTENSION UPDATE.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use World;

my $node = start_server('names');
my $dir  = PostgreSQL::Test::Utils::tempdir();

sub sql { return $node->safe_psql('postgres', shift); }

sub errors_of
{
	my ($command) = @_;

	return ($node->psql('postgres', $command))[2];
}

# Under the catalog of 1.0 the triggers are those of 1.0, and so is their dump.
sql(
	q{CREATE EXTENSION planetree VERSION '1.0';} . slurp_file('test/lib/agree.sql') . q{
	CREATE TABLE e (id int PRIMARY KEY, pos planeitem, body int);
	INSERT INTO e SELECT i, planeitem('w', i * i, 0) FROM generate_series(0, 3) i;
	SELECT planemap_track('e', 'pos', reach => 'body');
	CREATE MATERIALIZED VIEW pairs AS SELECT a, b FROM planemap_pairs('w', 3);
	CREATE MATERIALIZED VIEW a_count AS SELECT count(*) FROM pairs}
);
is(sql('SELECT * FROM pairs ORDER BY a'), "0|1\n1|2", 'a materialized view finds its map');

# A restore runs with an empty search_path.  It refreshes materialized views in a
# last pass, after all triggers, even with several jobs.
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dir/dump", 'postgres' ], 'pg_dump');
for my $option ('--single-transaction', '--jobs=3')
{
	sql('CREATE DATABASE restored');
	$node->command_ok(
		[ 'pg_restore', $option, '--exit-on-error', '--dbname=restored', "$dir/dump" ],
		"pg_restore $option");
	is(
		$node->safe_psql(
			'restored', 'SELECT * FROM pairs ORDER BY a; TABLE a_count; SELECT agree()'
		),
		"0|1\n1|2\n2\n4 rows, trees",
		'and the views and the map are whole'
	);
	sql('DROP DATABASE restored');
}
sql('DROP MATERIALIZED VIEW a_count, pairs');

# The catalog of 1.0 has no planemap_define(), so a hint must do without it.
sql('ALTER TABLE e ALTER id TYPE bigint');
agrees($node, '4 rows, trees', 'under the catalog of 1.0, a map survives a change of type');
my ($advice) = errors_of('ALTER TABLE e DROP body CASCADE') =~ /^HINT:.* run: (.*)$/m;
agrees($node, '4 rows, trees', 'and the loss of a column');
sql("ALTER TABLE e ADD body int; $advice");
sql('ALTER EXTENSION planetree UPDATE');
is(sql('SELECT item, id, reach FROM planemap_definitions'),
	'pos|id|body', 'and the command in the hint brings the column back');

my $triggers = 'SELECT array_agg(oid ORDER BY oid) FROM pg_trigger';
my $before   = sql($triggers);
sql(q{SELECT planemap_define('e', 'pos', reach => 'body')});
is(sql($triggers), $before, 'a map from 1.0 is already as planemap_define() would have it');

# Hints quote whatever a user has named, and the second stored form is dumped.
sql(
	q{CREATE SCHEMA "it's"; CREATE TABLE "it's"."a.b" (id int PRIMARY KEY, "p\'""" planeitem, h int);
	  SELECT planemap_define('"it''s"."a.b"', 'p\''"', 'm.''"\', extent => 1e-100, height => 'h')}
);
my $definitions = 'SELECT * FROM planemap_definitions ORDER BY map';
$before = sql($definitions);
my $odd       = q{"it's"."a.b"};
my ($untrack) = errors_of("ALTER TABLE $odd ALTER h TYPE text") =~ /drop the map: (.*?\);)/;
($advice) = errors_of("ALTER TABLE $odd DROP h CASCADE") =~ /^HINT:.* run: (.*)$/m;
is(sql("$untrack SELECT count(*) FROM planemap_definitions") =~ s/^\n//r,
	1, 'a hint can drop a map with odd names');
sql("ALTER TABLE $odd ADD h int; $advice");
is(sql($definitions), $before, 'and define it again');

$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dir/dump", 'postgres' ], 'pg_dump');
sql('CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--single-transaction', '--dbname=restored', "$dir/dump" ],
	'pg_restore');
is($node->safe_psql('restored', "$definitions; SELECT DISTINCT state FROM planemaps"),
	"$before\nready", 'a definition with a height is restored');

# postgres_fdw sets search_path to pg_catalog.
my ($host, $port) = ($node->host, $node->port);
sql('CREATE VIEW nearby AS SELECT id FROM planemap_within(\'w(0,0,0)\', 4)');
is(
	$node->safe_psql(
		'restored', qq{
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER home FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname 'postgres');
		CREATE USER MAPPING FOR CURRENT_USER SERVER home;
		CREATE FOREIGN TABLE nearby (id bigint) SERVER home;
		SELECT array_agg(id ORDER BY id) FROM nearby}
	),
	'{0,1,2}',
	'a view finds its map through postgres_fdw'
);

# Looking for a map must not create the session's temporary schema.
for my $query (
	q{SELECT count(*) FROM planemap_within('w(0,0,0)', 4)},
	q{SELECT planemap_rebuild('public.default')},
	q{SELECT planemap_define('e', 'pos', 'second')},
	'ALTER TABLE e ALTER id TYPE int, DROP body CASCADE',
	'TABLE planemaps; TABLE planemap_definitions'
  )
{
	unlike(
		errors_of(
			"SET search_path = pg_temp, public;
			 BEGIN; $query; PREPARE TRANSACTION 'p'; ROLLBACK PREPARED 'p'"
		),
		qr/ERROR/,
		"with pg_temp first, PREPARE works after $query"
	);
}

SKIP:
{
	skip 'this server has no NOT NULL ... NOT VALID', 2 if $node->pg_version < 18;
	my $track = q{SELECT planemap_track('n', 'pos', 'n', id => 'id')};

	sql(
		q{CREATE TABLE n (id int UNIQUE, pos planeitem);
		  INSERT INTO n VALUES (NULL, 'w(0,0,0)');
		  ALTER TABLE n ADD CONSTRAINT has_id NOT NULL id NOT VALID}
	);
	like(errors_of($track), qr/must be unique and NOT NULL/, 'an id that may be null is refused');
	sql("UPDATE n SET id = 1; ALTER TABLE n VALIDATE CONSTRAINT has_id; $track");
	agrees($node, '1 rows, trees', 'until its constraint is validated', call => q{agree('n', 'n')});
}

$node->stop;
done_testing();
