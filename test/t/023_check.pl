# planemap_check() reports each kind of damage, says when it could not check, and
# holds up nobody.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use World;

my $node = start_server('check');

sub sql { return $node->safe_psql('postgres', shift); }

sql(
	q{CREATE EXTENSION planetree;
	CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem, reach float8, layers int);
	INSERT INTO e SELECT i, planeitem('w', i % 200, i / 200), 1 + i % 3, 1 + i % 7 FROM generate_series(1, 20000) i;

	-- A dense town in one cell, and a pile.
	INSERT INTO e SELECT -i, planeitem('w', i % 70 / 1e3, i / 70 / 1e3), 0, 1 FROM generate_series(1, 5000) i;
	INSERT INTO e SELECT -5000 - i, 'w(50,50,0)', CASE WHEN i < 9 THEN 1e6 END, 1 FROM generate_series(1, 3000) i;
	SELECT planemap_define('e', 'pos', reach => 'reach', layers => 'layers', height => 'reach')}
	  . ';' . slurp_file('test/lib/agree.sql')
);

# The problems that are reported of fresh trees with this damage, or undef for no such kind.
sub problems_with
{
	my ($kind) = @_;
	my ($status, $output, $errors) = $node->psql(
		'postgres', qq{
		SELECT planemap_rebuild(), count(*) FROM planemaps \\gset
		SET planetree.inject_fault = 'damage on $kind';
		SELECT * FROM planemap_check()}
	);

	die $errors if $status != 0 && $errors !~ /cannot take damage/;
	return $status == 0 ? $output : undef;
}

is(problems_with(-1), 'e|(0,1)|1|the row is missing from the trees',       'a missing row');
is(problems_with(-2), 'e|(0,1)|1|the trees have other values for the row', 'a changed row');
like(problems_with(-3), qr/^e\|\(0,\d+\)\|1\|the trees have a row that the table does not\z/,
	'an extra row');

my ($kinds) = slurp_file('src/core/trees/damage.h') =~ /define FOREST_DAMAGE_KINDS (\d+)/;
my %messages;
for my $kind (0 .. $kinds - 1)
{
	my $problems = problems_with($kind) // 'not inflicted';

	like($problems, qr/^e\|\|\|[^\n]+\z/, "structural damage $kind: $problems");
	$messages{$problems}++;
}
is(scalar keys %messages, $kinds, 'each kind has a message of its own');

sql('SELECT planemap_rebuild()');
agrees($node, '28000 rows, trees', 'a rebuild mends the damage', kept => 1);

my (undef, $output, $errors) =
  $node->psql('postgres',
	'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM planemap_check()');
is($output, 0, 'in fallback it has no rows');
like($errors, qr/WARNING:  map "default" was not checked\n.*SERIALIZABLE/, 'but it says so');

(undef, undef, $errors) = $node->psql('postgres',
	q{LOAD 'planetree'; SET planetree.inject_fault = 'pause cancel'; SELECT FROM planemap_check()});
like($errors, qr/canceling statement/, 'it can be canceled');

# Held in a pause, it has no lock, and sees no damage in what others do meanwhile.
my @meanwhile = (
	'UPDATE e SET pos = planeitem_move(pos, id % 5 * 1000, 0) WHERE id % 2 = 0; DELETE FROM e WHERE id % 9 = 0',
	'SELECT planemap_rebuild()'
);
for my $work (@meanwhile)
{
	my $holder  = $node->background_psql('postgres');
	my $checker = $node->background_psql('postgres');

	$holder->query_safe('SELECT pg_advisory_lock(0)');
	$checker->query_until(
		qr/sent/, q{
		LOAD 'planetree';
		SET planetree.inject_fault = 'pause wait';
		\echo sent
		SELECT count(*) AS problems FROM planemap_check() \gset
		}
	);
	someone_waits($node);
	sql($work);
	$holder->quit;
	is($checker->query_safe('SELECT :problems'), 0, "no problem and no warning beside $work");
	$checker->quit;
}

$node->stop;
done_testing();
