# The scripts that guard the layers and the released files catch each kind of
# violation, in small trees made for the purpose.  "make lint" runs them on ours.
use strict;
use warnings;
use Digest::SHA 'sha256_hex';
use File::Basename;
use File::Path 'make_path';
use PostgreSQL::Test::Utils;
use Shipping;
use Test::More;

# Write these files into a folder.  An undefined content removes the file.
sub write_files
{
	my ($dir, %files) = @_;

	for my $name (keys %files)
	{
		make_path(dirname("$dir/$name"));
		unlink "$dir/$name";
		append_to_file("$dir/$name", $files{$name}) if defined $files{$name};
	}
	return $dir;
}

# The checker must print exactly this complaint and fail, or print none and succeed.
sub verdict_is
{
	my ($checker, $dir, $complaint, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($output, $errors);
	my $passed = IPC::Run::run([ "scripts/$checker", $dir ], \'', \$output, \$errors);

	chomp $output;
	return is_deeply([ $output, !!$passed ], [ $complaint, $complaint eq '' ], $name);
}

my %sources = (
	'compat.h'         => qq{#include "miscadmin.h"\n},
	'planetree.c'      => qq{#include "postgres.h"\n#include "api/call.h"\n},
	'core/base/host.h' => qq{#include <stddef.h>\n},
	'core/geom/geom.h' => qq{#include "core/base/host.h" /* for Host */\n},
	'types/item.h'     => qq{#include "compat.h"\n#include "core/geom/geom.h"\n},
	'api/call.h'       => qq{#include "utils/guc.h"\n#include "types/item.h"\n},
	'api/query_scan.c' => qq{#include "api/call.h"\n#include SOME_HEADER\n},
);

for my $case (
	[ 'api/new.c', '#include "core/base/host.h"', undef ],
	[
		'types/new.c',
		'#include "api/call.h"',
		'types comes before api, so it must not include "api/call.h"'
	],
	[
		'types/new.h',
		' #  include <api/call.h>',
		'types comes before api, so it must not include <api/call.h>'
	],
	[
		'types/new.c',
		'#include "../api/call.h"',
		'"../api/call.h" must be named by its path from src'
	],
	[
		'core/base/new.c',
		'#include "core/geom/geom.h"',
		'core/base comes before core/geom, so it must not include "core/geom/geom.h"'
	],
	[ 'core/bsp/new.c', '#include "postgres.h"', 'the core must not include "postgres.h"' ],
	[ 'core/bsp/new.c', '#include <postgres.h>', 'the core must not include <postgres.h>' ],
	[ 'core/bsp/new.c', '#include "compat.h"',   'the core must not include "compat.h"' ],
	[ 'core/bsp/new.c', '#include SOME_HEADER',  'the core must not include SOME_HEADER' ],
	[
		'planetree.h',
		'#include "types/item.h"',
		'a header for all folders must not include "types/item.h"'
	]
  )
{
	my ($file, $line, $complaint) = @$case;

	verdict_is(
		'check-layers',
		write_files(PostgreSQL::Test::Utils::tempdir(), %sources, $file => "\n$line\n"),
		$complaint ? "src/$file:2: $complaint" : '',
		"$line in $file"
	);
}
verdict_is(
	'check-layers',
	write_files(PostgreSQL::Test::Utils::tempdir(), %sources, 'misc/new.c' => "\n"),
	'src/misc/new.c: its folder has no place in LAYERS',
	'a new folder'
);

# The files of a frozen folder, with their list.
sub frozen
{
	my ($folder, %files) = @_;
	my $list = join '', map { sha256_hex($files{$_}) . "  $_\n" } sort keys %files;

	return ((map { ("$folder/$_" => $files{$_}) } keys %files), "$folder/SHA256SUMS" => $list);
}

subtest 'released files' => sub {
	need('git', on_path('git'));
	local @ENV{qw(GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM)} = ('/dev/null', 1);

	my %released = (frozen('sql/released', a => 1), frozen('test/fixtures/1.0', b => 2));
	my $changed  = 'released, so it must not change';

	for my $case (
		[ 'no change',         {},                                         '' ],
		[ 'a new release',     { frozen('sql/released', a => 1, c => 3) }, '' ],
		[ 'a changed script',  { 'sql/released/a' => 0 },      "sql/released/a: $changed" ],
		[ 'a removed script',  { 'sql/released/a' => undef },  "sql/released/a: $changed" ],
		[ 'a changed fixture', { 'test/fixtures/1.0/b' => 0 }, "test/fixtures/1.0/b: $changed" ],
		[
			'an unlisted script',
			{ 'sql/released/c' => 3 },
			'sql/released/c: not listed in SHA256SUMS'
		],
		[
			'a removed list',
			{ 'sql/released/SHA256SUMS' => undef },
			'sql/released/SHA256SUMS: missing'
		],
		[
			'a removed folder',
			{ 'test/fixtures/1.0/b' => undef, 'test/fixtures/1.0/SHA256SUMS' => undef },
			'test/fixtures/1.0/SHA256SUMS: missing'
		],
		[
			'a script changed along with its checksum',
			{ frozen('sql/released', a => 0) },
			'sql/released/SHA256SUMS: the released checksum of a was changed or removed'
		]
	  )
	{
		my ($name, $files, $complaint) = @$case;
		my $dir = PostgreSQL::Test::Utils::tempdir();
		my @git =
		  ('git', '-C', $dir, '-c', 'user.name=test', '-c', 'user.email=test@planetree.invalid');

		output_of(@git, 'init');
		for my $version (\%released, $files)
		{
			write_files($dir, %$version);
			output_of(@git, 'add', '--all');
			output_of(@git, 'commit', '--allow-empty', '-m', 'Test');
		}
		output_of('find', $dir, '-type', 'd', '-empty', '!', '-path', '*/.git/*', '-delete');
		verdict_is('check-frozen', $dir, $complaint, $name);
	}
};

done_testing();
