
# A coordinator and two shards, set up by the text of docs/sharding.md.  A query
# reaches one shard, whose trees answer it exactly.
use strict;
use warnings FATAL => 'all';

use ManualExamples qw(examples_of example_ok);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my %node = map { $_ => PostgreSQL::Test::Cluster->new($_) } qw(coordinator a b);
for my $server (values %node)
{
	$server->init;
	$server->append_conf('postgresql.conf', 'autovacuum = off');
	$server->start;
}

sub run_on
{
	my ($name, $sql) = @_;
	return $node{$name}->safe_psql('postgres', $sql);
}

my @variables = map { "--set=$_" } (
	(map { ("${_}_host=" . $node{$_}->host, "${_}_port=" . $node{$_}->port) } qw(a b)),
	'dbname=postgres', 'password=unused', 'user=' . run_on('a', 'SELECT current_user')
);
my %servers_of = (
	'the coordinator' => ['coordinator'],
	'each shard'      => [qw(a b)],
	'shard a'         => ['a'],
	'shard b'         => ['b']
);

for my $block (examples_of('sharding.md'))
{
	my ($place) = $block =~ /\A-- On (.*)/;
	example_ok($node{$_}, 'postgres', $block, @variables) for @{ $servers_of{$place} };
}

is(run_on('a', 'SELECT count(*) FROM entities'), 0, 'the moved row left its shard');
is(run_on('b', q{SELECT id FROM planemap_within('nether(0,0,0)', 0)}),
	1, "and is in the other shard's tree");

run_on(
	'coordinator', q{
	ALTER SERVER shard_a OPTIONS (ADD batch_size '1000');
	ALTER SERVER shard_b OPTIONS (ADD batch_size '1000');
	INSERT INTO entities
	SELECT i, plane, 'mob', planeitem(plane, hashint4(i) / 2e6, hashint4(-i) / 2e6, i % 9)
	  FROM generate_series(10, 30000) i,
	       LATERAL (SELECT ('{overworld,cave,nether}'::text[])[i % 3 + 1]) p(plane);
}
);
run_on($_, 'ANALYZE entities; SELECT planemap_rebuild()') for qw(a b);
run_on(
	'coordinator', q{
	UPDATE entities SET pos = planeitem_move(pos, 7, -3) WHERE id % 5 = 0;
	CREATE TABLE truth AS TABLE entities;
	ANALYZE entities;
}
);

sub counters
{
	return { map { $_ => [ split /\|/, run_on($_, 'SELECT scans, fallback_scans FROM planemaps') ] }
		  qw(a b) };
}

for my $case ([ 'cave', 'a', 'b' ], [ 'nether', 'b', 'a' ])
{
	my ($plane, $shard, $other) = @$case;
	my $center = "'$plane(100,-50,4)'";

	# The rest of the query, its parameter's type and value, and what the shard is sent
	for my $query (
		[
			'AND planeitem_within(pos, $2, 80)', 'planeitem',
			$center,                             qr/WHERE .*planeitem_within\(pos/
		],
		[
			'AND pos <@ $2', 'planebox', "'(0,0),(150,150)'",
			qr/WHERE .*pos OPERATOR\(public\.<@\)/
		],
		[
			'ORDER BY pos <-> $2 LIMIT 20', 'planeitem',
			$center,                        qr/ORDER BY .*OPERATOR\(public\.<->\)/
		]
	  )
	{
		my ($rest, $type, $value, $sent) = @$query;
		my $prepare  = "PREPARE q(text, $type) AS SELECT id FROM %s WHERE plane = \$1 $rest;";
		my $execute  = "EXECUTE q('$plane', $value)";
		my @expected = split /\n/, run_on('coordinator', sprintf($prepare, 'truth') . $execute);

		cmp_ok(scalar @expected, '>=', 20, "$plane $rest: has rows");
		for my $mode (qw(custom generic))
		{
			my $name  = "$plane $rest, $mode plan";
			my $setup = "SET plan_cache_mode = force_${mode}_plan;" . sprintf($prepare, 'entities');
			my $plan  = run_on('coordinator', "$setup EXPLAIN (VERBOSE) $execute");

			is_deeply([ $plan =~ /Foreign Scan on public\.entities_(\w)/g ],
				[$shard], "$name: pruned");
			like($plan, qr/Remote SQL: .*$sent/, "$name: pushed down");

			my $before = counters();
			my @rows   = split /\n/, run_on('coordinator', "$setup $execute");
			my $after  = counters();

			is_deeply([ sort @rows ], [ sort @expected ], "$name: exact");
			cmp_ok($after->{$shard}[0], '>', $before->{$shard}[0], "$name: the trees answered");
			is_deeply(
				[ $after->{$shard}[1], $after->{$other} ],
				[ 0,                   $before->{$other} ],
				"$name: nothing else did"
			);
		}
	}
}

# The mistake is an error on each of postgres_fdw's two paths for an UPDATE.
for my $condition ('id = 10', 'id = 10 AND random() < 2')
{
	my (undef, undef, $errors) = $node{coordinator}->psql('postgres',
		"UPDATE entities SET plane = 'nether', pos = 'nether(0,0,0)' WHERE $condition");
	like($errors, qr/"plane_is_on_this_shard"/, "no UPDATE across shards where $condition");
}

my (undef, undef, $errors) =
  $node{coordinator}->psql('postgres', q{UPDATE entities SET pos = 'nether(0,0,0)' WHERE id = 10});
like($errors, qr/"plane_matches_pos"/, 'the item cannot change plane without its column');

(undef, undef, $errors) = $node{coordinator}->psql(
	'postgres', q{
	WITH gone AS (DELETE FROM entities WHERE plane = 'cave' AND id = 10 RETURNING name)
	INSERT INTO entities SELECT 2, 'nether', name, 'nether(0,0,0)' FROM gone}
);
like($errors, qr/duplicate key/, 'a move can fail on the second shard');

is(
	run_on(
		'coordinator',
		'SELECT ARRAY(SELECT (id, plane, pos) FROM entities ORDER BY id) = ARRAY(SELECT (id, plane, pos) FROM truth ORDER BY id)'
	),
	't',
	'the failed moves changed nothing'
);
is(run_on($_, 'SELECT count(*) FROM planemap_check()'), 0, "shard $_ agrees with its trees")
  for qw(a b);

done_testing();
