# Every way of copying a database brings its maps along, in working order.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use World;

my $node = start_server('old');
my $dir  = PostgreSQL::Test::Utils::tempdir();

$node->safe_psql('postgres', 'CREATE DATABASE game');
$node->safe_psql(
	'game', q{
	CREATE SCHEMA "odd; schema";
	CREATE EXTENSION planetree SCHEMA "odd; schema";
	ALTER ROLE CURRENT_USER SET search_path = public, "odd; schema";
	SET search_path = public, "odd; schema";} . slurp_file('test/lib/agree.sql') . q{
	CREATE TABLE e (junk int, id bigint PRIMARY KEY, pos planeitem);
	SELECT planemap_track('e', 'pos');
	ALTER TABLE e DROP junk;
	INSERT INTO e VALUES (1, 'w(1,2,3)');

	CREATE TABLE p (id int PRIMARY KEY, place planeitem, r numeric, l int2, s int8) PARTITION BY RANGE (id);
	CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (50);
	CREATE TABLE p2 PARTITION OF p DEFAULT;
	SELECT planemap_track('p', 'place', 'it''s', reach => 'r', layers => 'l', stamp => 's', extent => 100.1);
	ALTER TABLE p RENAME place TO pos;
	INSERT INTO p SELECT i, planeitem('w', i, 0), 0.5, i % 2, i FROM generate_series(1, 100) i;
	SELECT count(*) FROM planemaps}
);

sub works
{
	my ($server, $database, $name) = @_;
	my $where = q{SELECT ARRAY(SELECT id FROM planemap_within('w(1,2,3)', 0)),
	                     ARRAY(SELECT id FROM planemap_within('w(7,8,9)', 0));};

	return is(
		$server->safe_psql(
			$database, qq{
			$where
			SELECT agree(), agree('p', 'it''s');
			SET planetree.inject_fault = 'build_end error';
			SET session_replication_role = replica;
			UPDATE e SET pos = 'w(7,8,9)';
			UPDATE p SET id = id + 1000 WHERE id < 10;
			DELETE FROM p WHERE id = 60;
			$where
			SELECT agree(), agree('p', 'it''s');
			SELECT id FROM planemap_sense('w(20,0,0)', 0.5, 'it''s', mask => 1) ORDER BY id;
			SELECT extent FROM planemap_planes WHERE map = 'it''s'}
		),
		join("\n",
			'{1}|{}', '1 rows, trees|100 rows, trees', '{}|{1}', '1 rows, trees|99 rows, trees',
			19,       21, 100.1),
		$name
	);
}

sub run_client
{
	my ($program, $database, @arguments) = @_;

	return system_or_bail($program, '--dbname', $node->connstr($database), @arguments);
}

$node->safe_psql('postgres', "CREATE DATABASE $_") for qw(plain concurrent data);
run_client('pg_dump', 'game', '--no-sync', '--file', "$dir/plain");
run_client('pg_dump', 'game', '--no-sync', '--file', "$dir/archive", '-Fd', '-j2');

$node->safe_psql('plain', slurp_file("$dir/plain"));
works($node, 'plain', 'a plain dump');

run_client('pg_restore', 'concurrent', '--exit-on-error', '-j2', "$dir/archive");
works($node, 'concurrent', 'a parallel restore');

run_client('pg_restore', 'data', '--exit-on-error', '--schema-only', "$dir/archive");
agrees($node, '0 rows, trees', 'the trees are built before the data comes', database => 'data');
run_client('pg_restore', 'data', '--exit-on-error', '--data-only', '--disable-triggers',
	"$dir/archive");
works($node, 'data', 'a restore with triggers disabled');

# A copy has its template's OIDs, and the second has those of the first as well.
for my $strategy (qw(wal_log file_copy))
{
	$node->safe_psql('postgres', "CREATE DATABASE twin TEMPLATE game OID 77777 STRATEGY $strategy");
	works($node, 'twin', "a copy of a template by $strategy");
	$node->safe_psql('postgres', 'DROP DATABASE twin');
}
agrees(
	$node, '1 rows, trees|{1}', 'the template is untouched',
	database => 'game',
	kept     => 1,
	call     => q{agree(), planemap_ids('w', '(1,2,3),(1,2,3)')}
);

$node->safe_psql('postgres', "DROP DATABASE $_") for qw(plain concurrent data);
$node->stop;

my $new = start_server('new');
my $bin = $node->config_data('--bindir');
$new->stop;
chdir $dir or die "could not enter $dir: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync',    '-b', $bin,
		'-B',         $bin,           '-d', $node->data_dir,
		'-D',         $new->data_dir, '-p', $node->port,
		'-P',         $new->port,     '-s', $new->host
	],
	'pg_upgrade runs'
);
chdir '/' or die "could not leave $dir: $!";
$new->start;
works($new, 'game', 'an upgraded cluster');
$new->stop;

done_testing();
