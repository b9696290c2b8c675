# Updating from any installable version gives the same objects as a fresh
# install.  A pretended older version, in test/upgrade/, is one of them.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

my $prefix  = copy_postgres();
my $scripts = pg_config('--sharedir', $prefix) . '/extension';
output_of('cp', glob(pg_config('--sharedir') . '/extension/planetree*'), $scripts);
output_of('cp', glob(pg_config('--pkglibdir') . '/planetree.*'), pg_config('--pkglibdir', $prefix));

my $node    = start_node('upgrade', install_path => $prefix);
my $current = $node->safe_psql('postgres',
	"SELECT default_version FROM pg_available_extensions WHERE name = 'planetree'");

sub pretend
{
	my ($version, @update) = @_;

	append_to_file("$scripts/planetree--$version.sql",
		slurp_file("$scripts/planetree--$current.sql") . slurp_file('test/upgrade/to_old.sql'));
	append_to_file("$scripts/planetree--$version--$current.sql", join "\n\n", @update);
	return;
}

# In binary upgrade mode, pg_dump spells out an extension's members.  Only
# their object and transaction numbers may differ.
sub definitions_after_update
{
	my ($version) = @_;

	$node->safe_psql('postgres', 'DROP DATABASE IF EXISTS trial; CREATE DATABASE trial');
	$node->safe_psql(
		'trial', "
		CREATE EXTENSION planetree VERSION '$version';
		CREATE TABLE mob (id bigint PRIMARY KEY, pos planeitem);
		SELECT planemap_track('mob', 'pos');
		INSERT INTO mob VALUES (1, 'w(1,2,3)');
		ALTER EXTENSION planetree UPDATE"
	);
	is($node->safe_psql('trial', "SELECT * FROM planemap_scan('w', '(0,0),(5,5)')"),
		'1|1|2|3', "a map made in version $version still answers");

	my $dump = output_of("$prefix/bin/pg_dump", '--binary-upgrade', '--schema-only',
		$node->connstr('trial'));
	$dump =~ s/^.*(binary_upgrade_set_next|relfrozenxid|\\(un)?restrict ).*\n//mg;
	return [ sort split /\n\n+/, $dump ];
}

my $fresh = definitions_after_update($current);
ok((grep { /CREATE FUNCTION public.planeitem_z/ } @$fresh), 'the dump holds the members');

my @update = split /\n\n/, slurp_file('test/upgrade/from_old.sql');
pretend('old', @update);
for my $version (
	split /\n/,
	$node->safe_psql(
		'postgres',
		"SELECT version FROM pg_available_extension_versions WHERE name = 'planetree' AND version <> '$current'"
	)
  )
{
	is_deeply(definitions_after_update($version), $fresh, "updated from $version equals fresh");
}

for my $omitted (0 .. $#update)
{
	pretend("flawed$omitted", @update[ grep { $_ != $omitted } 0 .. $#update ]);
	isnt("@{definitions_after_update(\"flawed$omitted\")}",
		"@$fresh", "an update without part $omitted differs");
}

done_testing();
