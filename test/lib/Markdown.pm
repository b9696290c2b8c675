# The code blocks of the manual's pages.
package Markdown;

use strict;
use warnings;
use Exporter 'import';

our @EXPORT = qw(code_blocks client_program);

# Each block is { language, code, line }.  If a "text" block follows it with
# nothing between, that is its { output }.
sub code_blocks
{
	my ($page) = @_;
	my @blocks;

	open my $file, '<', $page or die "could not open $page: $!";
	my $text = do { local $/ = undef; <$file> };
	close $file;

	my $previous_end = 0;
	while ($text =~ /^( *)```(\w*)[^\n]*\n(.*?)^ *```[ \t]*$/msg)
	{
		my ($indent, $language, $code, $start, $end) = ($1, $2, $3, $-[0], $+[0]);
		my $adjacent = @blocks && substr($text, $previous_end, $start - $previous_end) !~ /\S/;

		$code =~ s/^$indent//mg;
		$blocks[-1]{output} = $code if $adjacent && $language eq 'text';
		push @blocks,
		  {
			language => $language,
			code     => $code,
			line     => 1 + (substr($text, 0, $start) =~ tr/\n//)
		  };
		$previous_end = $end;
	}
	return @blocks;
}

# The program in docs/clients.md that belongs in a file of this name.
sub client_program
{
	my ($name)    = @_;
	my %languages = ('client.mjs' => 'js', 'client.py' => 'python', 'Client.java' => 'java');
	my ($block)   = grep { $_->{language} eq $languages{$name} } code_blocks('docs/clients.md');

	return $block->{code} // die "docs/clients.md has no $name";
}

1;
