# The example game passes its own test, which drives its page in Chromium.
use strict;
use warnings;
use Shipping;
use Test::More;

need('Chromium', $ENV{CHROMIUM} || on_path('chromium'));
need('Node, and "npm ci" in examples/game',
	on_path('node') && -d 'examples/game/node_modules/playwright-core');

my $node = start_node('game');
my $user = $node->safe_psql('postgres', 'SELECT current_user');
local @ENV{qw(PGHOST PGPORT PGUSER PGDATABASE)} = ($node->host, $node->port, $user, 'postgres');

like(
	output_of('node', 'examples/game/test.mjs', 'tmp_check/example.png'),
	qr/^The page agrees/m,
	'the page shows what plain SQL finds'
);
is($node->safe_psql('postgres', 'SELECT scans > 0, fallback_scans FROM planemaps'),
	't|0', 'the trees answered');

done_testing();
