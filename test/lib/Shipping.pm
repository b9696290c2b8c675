# What the tests of the packages, the manual and the examples share.
package Shipping;

use strict;
use warnings;
use Exporter 'import';
use IPC::Run;
use Markdown;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(start_node output_of on_path pg_config copy_postgres need check_page);

# start_node(NAME, [install_path => DIRECTORY])
sub start_node
{
	my $node = PostgreSQL::Test::Cluster->new(@_);

	$node->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
	$node->start;
	return $node;
}

# Run a command, or die with all that it said.
sub output_of
{
	my @command = @_;
	my ($stdout, $stderr);

	IPC::Run::run(\@command, \'', \$stdout, \$stderr, IPC::Run::timeout(600))
	  or die "@command failed:\n$stdout$stderr";
	chomp $stdout;
	return $stdout;
}

sub on_path
{
	my ($program) = @_;

	return scalar grep { -x "$_/$program" } split /:/, $ENV{PATH};
}

sub pg_config
{
	my ($option, $prefix) = @_;

	return output_of($prefix ? "$prefix/bin/pg_config" : 'pg_config', $option);
}

# A private PostgreSQL without planetree.  Returns its install_path.
sub copy_postgres
{
	local $ENV{PG_CONFIG} = 'pg_config';

	return output_of('scripts/copy-postgres', PostgreSQL::Test::Utils::tempdir() . '/pg') =~
	  s{/bin$}{}r;
}

# Skip the rest of a test or subtest if a tool is missing.  CI sets
# PLANETREE_REQUIRE_TOOLS, so that nothing is skipped there unnoticed.
sub need
{
	my ($tool, $present) = @_;

	return                 if $present;
	die "$tool is missing" if $ENV{PLANETREE_REQUIRE_TOOLS};
	plan skip_all => "needs $tool";
	return;
}

sub without_padding
{
	my ($text) = @_;

	return $text =~ s/ +$//mgr =~ s/\A\n+|\n+\z//gr;
}

# Run a page's "sql" blocks in one session of "psql --quiet".  A block must
# print the "text" block that follows it, or else raise no error.
sub check_page
{
	my ($node, $page) = @_;
	my @blocks = grep { $_->{language} eq 'sql' } code_blocks($page);
	my $marker = '=== end of block ===';
	my $script = join '', map { "$_->{code}\\echo '$marker'\n" } @blocks;
	my $output;

	local %ENV = $node->_get_env(PGCLIENTENCODING => 'UTF8');
	IPC::Run::run(
		[ $node->installed_command('psql'), '--no-psqlrc', '--quiet', $node->connstr('postgres') ],
		'<',
		\$script,
		'>&',
		\$output,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default)
	);

	my @outputs = split /^\Q$marker\E\n/m, $output, -1;
	is(scalar @outputs, @blocks + 1, "$page runs to its end") or diag $output;
	for my $block (@blocks)
	{
		my $printed = shift(@outputs) // '';
		my $name    = "$page, line $block->{line}";

		like($block->{code} =~ s/--[^\n']*$//mgr,
			qr/(;|\\.*)\s*\z/, "$name ends its last statement");
		if (defined $block->{output})
		{
			is(
				without_padding($printed),
				without_padding($block->{output}),
				"$name prints as shown"
			);
		}
		else
		{
			unlike($printed, qr/\b(ERROR|FATAL|error):|^invalid command/m, "$name runs");
		}
	}
	return;
}

1;
