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
		sub { ticker(@levels) },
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
			q{SELECT state, fallback_scans,
			         items = (SELECT CASE map WHEN 'ways' THEN count(way) ELSE count(pos) END FROM e)
			    FROM planemaps;
			  SELECT c.* FROM planemaps m, planemap_check(m.map) c}
		),
		"ready|0|t\nready|0|t",
		"$name: the maps are sound"
	);
	note $crowd->count('checked') . ' checks';
}

# A snapshot sees an id twice if another session deletes the row and its own
# transaction then inserts it again.
create_workload($node, '');
my $session = $node->background_psql('postgres');
my $kinds   = join ',', @KINDS;

$session->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT setseed(0.5)');
$node->safe_psql('postgres', 'DELETE FROM e WHERE id <= 300');
is(
	$session->query_safe(
		qq{INSERT INTO e SELECT * FROM draw_rows(1, 300);
		   SELECT count(*) - count(DISTINCT id) FROM e;
		   SELECT count(DISTINCT verdict) FILTER (WHERE verdict LIKE '% trees')
			 FROM (SELECT probe(draw_question(kind))
					 FROM generate_series(1, 6), unnest('{$kinds}'::text[]) kind) p (verdict);}
	),
	"300\n" . @KINDS,
	'ids that a snapshot sees twice'
);
$session->quit;

$node->stop;
done_testing();
