# Motions leave the server unharmed.  The JavaScript formula of docs/motion.md gives the
# server's positions to the bit, and dumps and logical replication carry every value.
use strict;
use warnings;
use Markdown;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

my $dir  = PostgreSQL::Test::Utils::tempdir();
my $seed = $ENV{PLANETREE_SEED} // 1;
my $node = start_node('motion');

$node->append_conf('postgresql.conf',
	"wal_level = logical\nmax_wal_senders = 2\njit = off\nextra_float_digits = -15");
$node->restart;
note "seed $seed";

sub query { return $node->safe_psql('postgres', @_) }

# A third of the motions have numbers of every magnitude.  A quarter of the steps in time
# are jumps.  The last motion is as long as any can be.
query(
	qq{
	CREATE EXTENSION planetree;
	CREATE TABLE ways (id int, m planemotion);
	ALTER TABLE ways REPLICA IDENTITY FULL;
	SELECT setseed(1 / (1.0 + $seed));
	CREATE FUNCTION pg_temp.size(id int) RETURNS float8
		RETURN CASE id % 3 WHEN 0 THEN 10 ^ (random() * 469 - 321) WHEN 1 THEN random() * 100 ELSE ceil(random() * 8) END;
	CREATE FUNCTION pg_temp.number(id int) RETURNS float8 RETURN pg_temp.size(id) - pg_temp.size(id);
	CREATE FUNCTION pg_temp.motion(id int, points int, first float8) RETURNS planemotion RETURN (
		SELECT planemotion_through(array_agg(planeitem('w', pg_temp.number(id), pg_temp.number(id), 0.1)),
								   array_agg(first + t ORDER BY t), random() < 0.6)
		  FROM (SELECT sum(CASE WHEN random() < 0.25 THEN 0 ELSE pg_temp.size(id) END) OVER (ORDER BY i)
				  FROM generate_series(1, points) i) s (t));
	INSERT INTO ways
	SELECT id, pg_temp.motion(id, CASE id WHEN 601 THEN 10000 ELSE 1 + id % 7 END, pg_temp.number(id) + (id % 5 / 4) * 1.7e9)
	  FROM generate_series(1, 601) id;

	-- Loops that start in the middle
	UPDATE ways SET m = planemotion_then(pg_temp.motion(id, 3, first - 3 * pg_temp.size(id)), m, least(pg_temp.size(id), 50))
	  FROM (SELECT id AS same, min(t) AS first FROM ways, planemotion_points(m) GROUP BY id) f
	 WHERE id = same AND id % 4 = 0;

	-- Times at, beside and between the points, in later laps, and at the extremes
	CREATE TABLE probes AS
	SELECT id, unnest(ARRAY[t, t + abs(t) / 2 ^ 52, t - abs(t) / 2 ^ 52, t + pg_temp.number(id), t + 1000 * pg_temp.size(id),
							t + 3 * (max(t) OVER (PARTITION BY id) - min(t) OVER (PARTITION BY id))]) AS t
	  FROM ways, LATERAL (SELECT t FROM planemotion_points(m) LIMIT 12) p
	UNION ALL
	SELECT id, unnest('{NaN, Infinity, -Infinity, 1.7e308, -1.7e308, -0, 5e-324}'::float8[]) FROM ways}
);

subtest 'the formula in JavaScript' => sub {
	need('Node', on_path('node'));

	my ($formula) = grep { $_->{language} eq 'js' } code_blocks('docs/motion.md');

	# Times and positions go as their bytes, and motions in their JSON form.
	append_to_file(
		"$dir/cases.json",
		query(
			q{SELECT json_agg(json_build_array(m, (
				SELECT json_agg(ARRAY[encode(float8send(t), 'hex'), encode(substr(planeitem_send(planemotion_at(m, t)), 1, 24), 'hex')])
				  FROM unnest(times) t)))
				FROM ways JOIN (SELECT id, array_agg(t) AS times FROM probes GROUP BY id) p USING (id)}
		)
	);
	append_to_file("$dir/formula.cjs", $formula->{code} . <<'END');
const seen = { all: 0, wrong: 0, laps: 0, between: 0, jumps: 0, nulls: 0 };
for (const [motion, probes] of require("./cases.json")) {
  for (const [time, expected] of probes) {
    const t = Buffer.from(time, "hex").readDoubleBE();
    const position = motionAt(motion, t);
    const bytes = Buffer.alloc(24);
    position?.forEach((value, i) => bytes.writeDoubleBE(value, 8 * i));
    seen.all++;
    seen.wrong += (position && bytes.toString("hex")) !== expected;
    seen.laps += motion.loop > motion.points[0].t && t > motion.points.at(-1).t;
    seen.between += position !== null && !motion.points.some((point) => point.x === position[0]);
    seen.jumps += motion.points.filter((point) => point.t === t).length > 1;
    seen.nulls += position === null;
  }
}
console.log(Object.entries(seen).flat().join(" "));
END

	my %seen = split ' ', output_of('node', "$dir/formula.cjs");

	note explain \%seen;
	is($seen{all},   query('SELECT count(*) FROM probes'), 'every time was tried');
	is($seen{wrong}, 0,                                    'every position has the same bits');
	cmp_ok($seen{$_}, '>', 100, "there were many cases of $_") for qw(laps between jumps nulls);
};

my $digest = q{SELECT count(*), md5(string_agg(planemotion_send(m), '' ORDER BY id)) FROM ways};

query('CREATE DATABASE copy');
output_of('pg_dump', '--file', "$dir/dump.sql", $node->connstr('postgres'));
$node->safe_psql('copy', "\\i $dir/dump.sql");
is($node->safe_psql('copy', $digest), query($digest), 'a dump keeps every bit');

# Without a key, the subscriber finds each row by comparing motions.
query(q{CREATE PUBLICATION ways FOR TABLE ways});
query(q{SELECT pg_create_logical_replication_slot('ways', 'pgoutput')});
$node->safe_psql('copy',
		'CREATE SUBSCRIPTION ways CONNECTION $$'
	  . $node->connstr('postgres')
	  . '$$ PUBLICATION ways WITH (create_slot = false, copy_data = false, binary = true)');
query(
	q{UPDATE ways SET m = planemotion_redirect(m, 1e6, 'w(1,2,3)', 3, 'Infinity') WHERE id IN (1, 2, 5, 601);
	  DELETE FROM ways WHERE id % 100 = 0}
);
$node->wait_for_catchup('ways');
is($node->safe_psql('copy', $digest), query($digest), 'a subscriber applies updates and deletes');

done_testing();
