
# Run those examples of the manual that need more than one plain database.
#
# They are fenced as pgsql.  A comment that ends a block is the last line of its
# output, as psql --no-align --tuples-only prints it, or else its error.
package ManualExamples;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Markdown;
use Test::More;

our @EXPORT_OK = qw(examples_of example_ok);

sub examples_of
{
	my ($page) = @_;
	my @blocks = map { $_->{code} } grep { $_->{language} eq 'pgsql' } code_blocks("docs/$page");

	die "docs/$page has no pgsql block" unless @blocks;
	return @blocks;
}

# Further arguments go to psql.
sub example_ok
{
	my ($node, $database, $block, @arguments) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my ($name)     = $block =~ /^(?!--)(.{1,60})/m;
	my ($expected) = $block =~ /;\n((?:-- .*\n)+)\z/;
	my ($status, $output, $errors) = $node->psql($database, $block, extra_params => \@arguments);

	return is($status, 0, $name) || diag $errors unless defined $expected;

	$expected =~ s/^-- //mg;
	chomp $expected;
	return like($errors, qr/\Q$expected\E/, $name) if $expected =~ /^ERROR:/;
	return is($status == 0 ? (split /\n/, $output)[-1] : $errors, $expected, $name);
}

1;
