# While several sessions write at random, every query equals its plain
# definition, and the trees that were built at the start answer them all.
use strict;
use warnings;
use Test::More;
use Crowd;
use Workload;
use World;

my $node   = start_server('concurrent', $WORKLOAD_SETTINGS);
my @levels = ('READ COMMITTED', 'REPEATABLE READ');

for my $layout ('', 'PARTITION BY HASH (id)')
{
	my $name = $layout ? 'partitioned' : 'plain';

	create_workload($node, $layout);
	$node->safe_psql('postgres', 'TABLE planemaps');

	my $crowd = Crowd->new(
		$node, $name,
		(sub { writer(@levels) }) x 4,
		sub { reader(@levels) },
		sub { lingerer() . 'VACUUM (TRUNCATE off) e;' }
	);
	$crowd->ask_each(q{LOAD 'planetree'; SET planetree.inject_fault = 'build error';});
	$crowd->work(sub { $crowd->turns < 400 });
	$crowd->leave;

	is($crowd->surprises(@CONFLICTS), '', "$name: no mismatch and no build");
	is(join(' ', grep { !$crowd->count("checked $_ trees") } @KINDS),
		'', "$name: the trees answered every kind of query");
	is($crowd->count('checked .* table'), 0, "$name: and the table none");
	is(
		$node->safe_psql(
			'postgres',
			'SELECT state, fallback_scans, items = (SELECT count(pos) FROM e) FROM planemaps;
			 SELECT * FROM planemap_check()'
		),
		'ready|0|t',
		"$name: the map is sound"
	);
	note $crowd->count('checked') . ' checks';
}

$node->stop;
done_testing();
