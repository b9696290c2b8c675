# A session that has used a map outlives its storage, its extension and its
# like in another database.
use strict;
use warnings;
use Test::More;
use World;

my $node = start_server('lifetimes', 'allow_in_place_tablespaces = on');

sub sql { return $node->safe_psql('postgres', shift); }

create_world($node, 100);
my $session = $node->background_psql('postgres');

sub carries_on
{
	my ($rows, $name) = @_;

	return is($session->query_safe(move_all() . 'SELECT agree()'), "$rows rows, trees", $name);
}

carries_on(100, 'first use');
sql(
	q{CREATE TABLESPACE other LOCATION ''; ALTER TABLE e SET TABLESPACE other; DELETE FROM e WHERE id > 90}
);
carries_on(90, 'the table moves to another tablespace');

sql(
	'CREATE SCHEMA elsewhere; ALTER EXTENSION planetree SET SCHEMA elsewhere; DELETE FROM e WHERE id > 80'
);
$session->query_safe('SET search_path = public, elsewhere');
carries_on(80, 'the extension moves to another schema');

sql('DROP SCHEMA elsewhere, public CASCADE; CREATE SCHEMA public');
create_world($node, 70);
carries_on(70, 'the extension is dropped and created again');
$session->quit;

# The twin's table and triggers have the same OIDs, and its rows the same TIDs.
$node->safe_psql('template1', 'CREATE DATABASE twin TEMPLATE postgres');
agrees($node, '70 rows, trees', "database $_", database => $_) for qw(postgres twin);
$node->safe_psql('twin', 'DELETE FROM e WHERE id > 10');
agrees($node, '10 rows, trees', 'a write in one database', database => 'twin', kept => 1);
$node->safe_psql('twin', 'SELECT planemap_rebuild(); SELECT planemap_untrack(); TABLE planemaps');
agrees($node, '70 rows, trees', 'and its DDL leave the other alone', kept => 1);

SKIP:
{
	skip 'this server has no virtual generated columns', 1 if $node->pg_version < 18;
	my (undef, undef, $errors) = $node->psql(
		'postgres', q{
		CREATE TABLE v (id int PRIMARY KEY, pos planeitem, r int GENERATED ALWAYS AS (id) VIRTUAL);
		SELECT planemap_track('v', 'pos', 'v', reach => 'r')}
	);
	like($errors, qr/is a virtual generated column/, 'a column that is not stored is refused');
}

$node->stop;
done_testing();
