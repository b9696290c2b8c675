# Installed from a clone, from the tarball or from the .deb, into a PostgreSQL
# that has never seen this checkout, planetree runs the README's examples.
# These are builds as users make them, so they have no assertions.
use strict;
use warnings;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

need('git', on_path('git'));

sub has_assertions
{
	my ($prefix)  = @_;
	my ($library) = glob pg_config('--pkglibdir', $prefix) . '/planetree.*';

	return index(slurp_file($library), 'ExceptionalCondition') >= 0;
}

ok(has_assertions(), 'CASSERT=1 gave the other tests a library with assertions') if $ENV{CASSERT};
delete local $ENV{CASSERT};

# A repository of the files as they are now, committed or not.
my $dir = PostgreSQL::Test::Utils::tempdir();
my @git = ('git', "--git-dir=$dir/origin.git", '--work-tree=.');
local @ENV{qw(GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM)} = ('/dev/null', 1);
output_of('git', 'init', '--bare', "$dir/origin.git");
output_of(@git, 'add', '--all');
output_of(@git, '-c', 'user.name=test', '-c', 'user.email=test@planetree.invalid',
	'commit', '-m', 'Test');
output_of('git', 'clone', "file://$dir/origin.git", "$dir/clone");

my ($version) = slurp_file('planetree.control') =~ /^default_version = '(.*)'/m;

sub install_and_check
{
	my ($name, $install) = @_;
	my $prefix = copy_postgres();

	ok(!-e pg_config('--sharedir', $prefix) . '/extension/planetree.control',
		'not installed at first');
	$install->($prefix);

	ok(!has_assertions($prefix), 'the library has no assertions')
	  if pg_config('--configure') !~ /cassert/;

	my $node = start_node($name, install_path => $prefix);
	check_page($node, 'README.md');
	is(
		$node->safe_psql(
			'postgres', "SELECT extversion FROM pg_extension WHERE extname = 'planetree'"
		),
		$version,
		'the README created the extension'
	);
	$node->stop;
	return;
}

sub make_install
{
	my ($source) = @_;

	return
	  sub { output_of('make', '-j2', '-C', $source, "PG_CONFIG=$_[0]/bin/pg_config", 'install') };
}

subtest 'clone' => sub {
	install_and_check('clone', make_install("$dir/clone"));
	is(output_of('git', '-C', "$dir/clone", 'status', '--porcelain'),
		'', 'git ignores what is built');
};

subtest 'tarball' => sub {
	my $source = "$dir/planetree-$version";

	output_of('make', '-C', "$dir/clone", 'dist');
	output_of('tar', '-C', $dir, '-xf', "$dir/clone/planetree-$version.tar.gz");

	my $meta     = decode_json(slurp_file("$source/META.json"));
	my $provided = $meta->{provides}{planetree};
	is_deeply(
		[ $meta->{version}, $provided->{version} ],
		[ ("$version.0") x 2 ],
		'META.json has this version'
	);
	ok(-e "$source/$_", "$_ is there") for 'LICENSE', @$provided{qw(file docfile)};
	install_and_check('tarball', make_install($source));
};

subtest 'deb' => sub {
	my ($major) = pg_config('--version') =~ /(\d+)/;

	plan skip_all => 'the server is not Debian\'s' if pg_config('--version') !~ /Debian|Ubuntu/;
	need('debhelper and postgresql-server-dev-all',
		on_path('dpkg-checkbuilddeps') && run_log(['dpkg-checkbuilddeps']));

	# The tarball's folder has no .git, and holds the objects of an earlier build.
	my $source = "$dir/planetree-$version";
	output_of('make', '-C', $source, 'deb');

	my ($deb) = glob "$source/build/deb/postgresql-$major-planetree_*.deb";
	is(output_of('dpkg-deb', '--field', $deb, 'Version'), $version, 'the package has this version');
	like(output_of('dpkg-deb', '--field', $deb, 'Depends'),
		qr/\bpostgresql-$major\b/, 'it depends on the server');
	install_and_check(
		'deb',
		sub { output_of('dpkg-deb', '--extract', $deb, $_[0] =~ s{/usr/lib/postgresql/$major$}{}r) }
	);
};

done_testing();
