# Updating from the script of any release gives the same objects as a fresh install,
# for both extensions, and the comparison notices a flawed update script.
use strict;
use warnings;
use File::Basename;
use PostgreSQL::Test::Utils;
use Releases;
use Shipping;
use Test::More;

# This server's scripts are our own copies, so that flaws can be put into them.
my $prefix  = copy_postgres();
my $scripts = pg_config('--sharedir', $prefix) . '/extension';
output_of('cp', glob(pg_config('--sharedir') . '/extension/planetree*'), $scripts);
output_of('cp', glob(pg_config('--pkglibdir') . '/planetree.*'), pg_config('--pkglibdir', $prefix));

my $node = start_node('upgrade', install_path => $prefix);

for my $script (glob 'sql/released/*.sql')
{
	ok(slurp_file("$scripts/" . basename($script)) eq slurp_file($script),
		"$script is installed as it was released");
}

# The definitions in a copy of a database, after these commands.  In binary upgrade mode,
# pg_dump spells out an extension's members.  Only object and transaction numbers may differ.
sub definitions_after
{
	my ($template, $commands) = @_;

	$node->safe_psql('postgres',
		qq{DROP DATABASE IF EXISTS trial; CREATE DATABASE trial TEMPLATE "$template"});
	$node->safe_psql('trial', $commands);

	my $dump = output_of("$prefix/bin/pg_dump", '--binary-upgrade', '--schema-only',
		$node->connstr('trial'));
	$dump =~ s/^.*(binary_upgrade_set_next|relfrozenxid|\\(un)?restrict ).*\n//mg;
	return [ sort split /\n\n+/, $dump ];
}

# check_updates(EXTENSION, what it requires, the name of a function that it has)
sub check_updates
{
	my ($extension, $requirements, $member) = @_;
	my ($current) = slurp_file("$scripts/$extension.control") =~ /^default_version = '(.*)'/m;
	my @released = released_versions($extension);
	my $update =
	  sub { "CREATE EXTENSION $extension VERSION '$_[0]'; ALTER EXTENSION $extension UPDATE" };

	$node->safe_psql('postgres', "CREATE DATABASE $extension");
	$node->safe_psql($extension, $requirements) if $requirements;

	my $fresh = definitions_after($extension, "CREATE EXTENSION $extension");
	ok((grep { /CREATE FUNCTION public.$member/ } @$fresh), 'the dump holds the members');
	is_deeply(definitions_after($extension, $update->($_)), $fresh, "updated from $_ equals fresh")
	  for @released;

	my ($last_step) = glob "$scripts/$extension--*--$current.sql";
	my $sound = slurp_file($last_step);
	for my $flaw (
		'SELECT 1;',
		grep { !/^--/ } split /\n/,
		slurp_file("test/upgrade/${extension}_flaws.sql")
	  )
	{
		unlink $last_step;
		append_to_file($last_step, "$sound\n$flaw\n");

		my $same = "@{definitions_after($extension, $update->($released[0]))}" eq "@$fresh";
		ok($flaw eq 'SELECT 1;' ? $same : !$same,
			"an update that ends with $flaw is judged rightly");
	}
	unlink $last_step;
	append_to_file($last_step, $sound);
	return;
}

subtest 'planetree' => sub { check_updates('planetree', '', 'planeitem_z') };

subtest 'planetree_postgis' => sub {
	need('PostGIS', -e "$scripts/postgis.control");
	check_updates('planetree_postgis', 'CREATE EXTENSION planetree; CREATE EXTENSION postgis',
		'planemap_scan_geometry');
};

done_testing();
