# Every "sql" block of the manual runs, page by page on a new server, and
# prints what the manual shows.  Blocks marked "pgsql" are not run.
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

done_testing();
