# Paths on the real levels, against the walls themselves and against Detour alone.
use strict;
use warnings;
use Shipping;
use Test::More;

my $data = $ENV{PLANETREE_DATA};
plan skip_all => 'PLANETREE_DATA has no level' unless $data && -e "$data/recast_dungeon.obj";
need(
	'planetree_nav, which is built if Recast is found',
	-e pg_config('--sharedir') . '/extension/planetree_nav.control'
);

my $node = start_node('paths_data');

sub query { return $node->safe_psql('postgres', @_) }

output_of('make', 'build/bench/direct');
query('\i test/bench/paths/levels.sql');

my %statuses = map { split /\|/, $_, 2 } split /\n/, query(
	'SELECT name, count(*) FILTER (WHERE p.status = d.status), count(DISTINCT p.status)
	   FROM paths p JOIN detour d USING (name, n) GROUP BY name'
);
my %qualities = map { split /\|/, $_, 2 } split /\n/,
  query('SELECT name, legs, blocked, steps, astray FROM quality');

for my $level (qw(dungeon nav_test oasago2 town))
{
	my ($legs, $blocked, $steps, $astray) = split /\|/, $qualities{$level};

	is($statuses{$level}, '1000|3', "$level: each status is Detour's, and all three occur");
	cmp_ok($blocked, '<=', 0.005 * $legs, "$level: few of $legs legs are blocked at the waist");
	is($astray, 0, "$level: all $steps points are within climb + cell of the ground");
}

done_testing();
