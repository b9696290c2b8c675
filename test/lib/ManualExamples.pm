
# Run those examples of the manual that need more than one plain database.
#
# They are fenced as pgsql.  Results in comments are compared as for any other block.
package ManualExamples;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Markdown;
use Shipping;

our @EXPORT_OK = qw(examples_of example_ok);

sub examples_of
{
	my ($page) = @_;
	my @blocks = map { $_->{code} } grep { $_->{language} eq 'pgsql' } code_blocks("docs/$page");

	die "docs/$page has no pgsql block" unless @blocks;
	return @blocks;
}

# Run one block.  Further arguments go to psql.
sub example_ok
{
	my ($node, $database, $code, @arguments) = @_;
	my ($name) = $code =~ /^(?!--)(.{1,60})/m;

	return check_blocks($node, $database, [ { code => $code, name => $name } ], @arguments);
}

1;
