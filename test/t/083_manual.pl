# Every "sql" block of the manual runs, page by page on a new server, and
# prints what the manual shows.  A "pgsql" block needs more than that, so another
# test must run it.  Every link leads somewhere.
use strict;
use warnings;
use File::Basename;
use Markdown;
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

for my $page ('README.md', glob 'docs/*.md')
{
	my $sql = join '', map { $_->{code} } grep { $_->{language} eq 'sql' } code_blocks($page);

	next if $sql eq '' && $page ne 'README.md';
	subtest $page => sub {
		need('PostGIS', -e pg_config('--sharedir') . '/extension/postgis.control')
		  if $sql =~ /CREATE EXTENSION[^;]*postgis/i;

		my $node = start_node(basename($page, '.md'));
		$node->safe_psql('postgres', 'CREATE EXTENSION planetree') if $page ne 'README.md';
		check_page($node, $page);
		$node->stop;
	};
}

my $other_tests = join '', map { slurp_file($_) } glob 'test/t/*.pl';

for my $page (glob '*.md docs/*.md examples/*/README.md')
{
	my $name = basename($page);

	like($other_tests, qr/examples_of\('\Q$name\E'\)/, "a test runs the pgsql blocks of $page")
	  if grep { $_->{language} eq 'pgsql' } code_blocks($page);
	is_deeply([ broken_links($page) ], [], "the links of $page lead somewhere");
}

done_testing();
