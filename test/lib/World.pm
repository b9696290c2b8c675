# A server with a tracked table "e", and the oracle of agree.sql to judge it.
package World;

use strict;
use warnings;
use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(start_server create_world fill move_all agrees becomes_ready someone_waits
  shared_bytes);

# start_server(NAME, [SETTINGS, [ARGUMENTS OF init()]])
#
# Dynamic shared memory is kept in files, where shared_bytes() can measure it.
sub start_server
{
	my ($name, $settings, @init) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(@init, extra => [ '--encoding=UTF8', '--no-locale' ]);
	$node->append_conf(
		'postgresql.conf',
		join "\n",
		'autovacuum = off',
		'dynamic_shared_memory_type = mmap',
		'max_prepared_transactions = 5',
		'max_wal_size = 128MB',
		'shared_buffers = 16MB',
		$settings // ''
	);
	$node->start;
	return $node;
}

sub create_world
{
	my ($node, $rows, $database) = @_;

	$node->safe_psql(
		$database // 'postgres',
		'CREATE EXTENSION planetree;'
		  . slurp_file('test/lib/agree.sql') . q{
		CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem);
		SELECT planemap_track('e', 'pos');} . fill(1, $rows)
	);
	return;
}

# SQL that adds the rows with these ids, at w(id,0,0).
sub fill
{
	my ($first, $last) = @_;

	return "INSERT INTO e SELECT i, planeitem('w', i, 0) FROM generate_series($first, $last) i;";
}

sub move_all
{
	return 'UPDATE e SET pos = planeitem_move(pos, 0, 1);';
}

# agrees(NODE, VERDICT, NAME, [database => NAME], [call => SQL], [kept => 1])
#
# With "kept", the trees must be there already: building them is an error.
sub agrees
{
	my ($node, $verdict, $name, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my $guard =
	  $options{kept} ? q{LOAD 'planetree'; SET planetree.inject_fault = 'build_end error';} : '';
	my (undef, $output, $errors) = $node->psql($options{database} // 'postgres',
		"$guard SELECT " . ($options{call} // 'agree()'));

	return is($output . substr($errors, 0, 1000), $verdict, $name);
}

sub becomes_ready
{
	my ($node) = @_;

	return $node->poll_query_until('postgres', q{SELECT state = 'ready' FROM planemaps})
	  || die 'the map did not come back';
}

# Wait until a session has stopped at a fault point with the action "wait".
sub someone_waits
{
	my ($node) = @_;

	return $node->poll_query_until('postgres',
		q{SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted})
	  || die 'no session reached its fault point';
}

# All the dynamic shared memory that the server holds.
sub shared_bytes
{
	my ($node) = @_;
	my $bytes = 0;

	$bytes += (-s) // 0 for glob $node->data_dir . '/pg_dynshmem/*';
	return $bytes;
}

1;
