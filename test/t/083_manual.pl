# Every "sql" block of the manual runs, page by page on a new server, and
# prints what the manual shows, in a "text" block or in a comment.  A "pgsql" block
# needs more than that, so another test must run it.  Every link leads somewhere.
use strict;
use warnings;
use File::Basename;
use Markdown;
use PostgreSQL::Test::Utils;
use Shipping;
use Test2::API 'intercept';
use Test::More;

for my $page ('README.md', glob 'docs/*.md docs/*/*.md')
{
	my $sql = join '', map { $_->{code} } grep { $_->{language} eq 'sql' } code_blocks($page);

	next if $sql eq '' && $page ne 'README.md';
	subtest $page => sub {
		need('PostGIS', -e pg_config('--sharedir') . '/extension/postgis.control')
		  if $sql =~ /CREATE EXTENSION[^;]*postgis/i;
		need('planetree_nav', -e pg_config('--sharedir') . '/extension/planetree_nav.control')
		  if $sql =~ /CREATE EXTENSION[^;]*planetree_nav/i;

		my $node = start_node(basename($page, '.md'));
		$node->safe_psql('postgres', 'CREATE EXTENSION planetree') if $page ne 'README.md';
		check_page($node, $page);
		$node->stop;
	};
}

# How many checks fail on a page with this text?
sub failures_on
{
	my ($node, $text) = @_;
	my $page = PostgreSQL::Test::Utils::tempdir() . '/page.md';

	append_to_file($page, $text);
	my $events = intercept { check_page($node, $page) };
	return scalar grep { $_->causes_fail } @$events;
}

my $node = start_node('checker');
for my $case (
	[ "SELECT 1, 2;  -- 1|2\nSELECT 3;\n",            0 ],
	[ "SELECT 1, 2;  -- 1|3\nSELECT 3;\n",            1 ],
	[ "VALUES (1),\n (2);\n-- 1\n-- 2\n",             0 ],
	[ "VALUES (1),\n (2);\n-- 2\n",                   1 ],
	[ "SELECT 1 WHERE false;  -- 1\n",                1 ],
	[ "SELECT 1 / 0;\n-- ERROR:  division by zero\n", 0 ],
	[ "SELECT 1 / 1;\n-- ERROR:  division by zero\n", 1 ],
	[ "SELECT 1;\n-- Remark;  -- more\nSELECT 2;\n",  0 ]
  )
{
	my ($code, $failures) = @$case;

	is(failures_on($node, "```sql\n$code```\n"),
		$failures, 'results in comments: ' . $code =~ tr/\n/ /r);
}

my $other_tests = join '', map { slurp_file($_) } glob 'test/t/*.pl';

for my $page (glob '*.md docs/*.md docs/*/*.md examples/*/README.md')
{
	my $name = basename($page);

	like($other_tests, qr/examples_of\('\Q$name\E'\)/, "a test runs the pgsql blocks of $page")
	  if grep { $_->{language} eq 'pgsql' } code_blocks($page);
	is_deeply([ broken_links($page) ], [], "the links of $page lead somewhere");
}

done_testing();
