# An error, a cancel or a termination at each step leaves the map right, and a
# lack of shared memory fails no statement.
use strict;
use warnings;
use Test::More;
use World;

my $node = start_server('faults');
create_world($node, 2000);

my $discard = 'VACUUM FULL e;';
my $retrack = q{DO $$ BEGIN PERFORM planemap_untrack(), planemap_track('e', 'pos'); END $$;};
my $scan    = q{SELECT planemap_ids('w', '(0,-999),(9999,999)');};
my $plain = q{SET enable_seqscan = off; SELECT count(*) FROM e WHERE pos <@ '(0,-999),(9999,999)';};

# A scan pauses only once it has read some thousands of entries, in dozens of cells.
my $swell =
  q{INSERT INTO e SELECT -i, planeitem('w', i % 2000, i % 999) FROM generate_series(1, 10000) i;};

# The point, how often it is passed first, what comes before, and what meets it.
my @steps = (
	[ 'sync',      500, '',         move_all() ],
	[ 'flush',     0,   '',         move_all() ],
	[ 'flush',     500, '',         move_all() ],
	[ 'flush',     1,   '',         $scan ],
	[ 'settle',    2,   move_all(), move_all() ],
	[ 'settle',    2,   move_all(), 'TABLE planemaps;' ],
	[ 'scan',      0,   '',         $scan ],
	[ 'pause',     0,   '',         $swell . $scan ],
	[ 'pause',     0,   '',         $swell . $plain ],
	[ 'build',     3,   $discard,   $scan ],
	[ 'build',     3,   $discard,   $plain ],
	[ 'build_end', 0,   $discard,   $scan ],
	[ 'grow',      2,   $discard,   $scan ],
	[ 'grow',      0,   '',         move_all() x 5 ],
	[ 'attach',    0,   $retrack,   $scan ],
);
my %messages = (
	error     => qr/injected fault/,
	cancel    => qr/canceling statement/,
	terminate => qr/terminating connection/
);

# The transaction has a write of its own in hand, and carries on if it can.
for my $action (sort keys %messages)
{
	for my $step (@steps)
	{
		my ($point, $passes, $before, $statement) = @$step;
		my $name = "$action at $point in " . substr($statement, -45);
		my (undef, $output, $errors) = $node->psql(
			'postgres', qq{
			SELECT planemap_rebuild() \\gset
			$before
			BEGIN;
			UPDATE e SET pos = planeitem_move(pos, 0, 1) WHERE id <= 3;
			SAVEPOINT s;
			SET planetree.inject_fault = '$point $action $passes';
			$statement
			ROLLBACK TO s;
			SELECT agree();
			COMMIT;},
			on_error_stop => 0
		);

		like($errors, $messages{$action}, $name);
		is($output, '2000 rows, trees', "$name: same transaction") if $action ne 'terminate';
		agrees($node, '2000 rows, trees', "$name: next session");
	}
}

for my $end ('COMMIT', q{PREPARE TRANSACTION 'p'})
{
	my (undef, undef, $errors) = $node->psql(
		'postgres', qq{
		BEGIN;
		DELETE FROM e WHERE id <= 3;
		SET planetree.inject_fault = 'flush error 1';
		$end}
	);
	like($errors, qr/injected fault/, "an error in $end");
	agrees($node, '2000 rows, trees', 'undoes the transaction');
}

# /dev/shm is full for this session alone.
sub while_full
{
	my ($point, $sql) = @_;

	return $node->safe_psql('postgres',
		"LOAD 'planetree'; SET planetree.inject_fault = '$point full'; $sql");
}

my $reason = 'fallback: out of shared memory';
is(while_full('grow', fill(2001, 8000) . 'SELECT agree()'), "8000 rows, $reason",
	'full in a write');
becomes_ready($node);
agrees($node, '8000 rows, trees', 'the map comes back');

is(while_full('grow', "$discard SELECT agree()"), "8000 rows, $reason", 'full in a build');

for my $end ('COMMIT', q{PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'})
{
	$node->safe_psql('postgres', 'TRUNCATE e');
	becomes_ready($node);
	is(
		while_full('grow', 'BEGIN;' . fill(1, 3) . "$end; SELECT agree()"),
		"3 rows, $reason",
		"full in $end"
	);
}

is(while_full('attach', $retrack . fill(4, 4) . 'SELECT near(), state FROM planemaps'),
	"{1,2,3,4}|$reason", 'no room even for a header');
agrees($node, '4 rows, trees', 'the map comes back');

# Find the row that starts a large chunk of entries, and the last before it that
# makes a pile outgrow its chunk.  Then have one row do both.
my ($row, $pile) = split /\|/, $node->safe_psql(
	'postgres', q{
	TRUNCATE e;
	DO $$ BEGIN PERFORM planemap_untrack(), planemap_track('e', 'pos', extent => 100); END $$;
	CREATE PROCEDURE measure(INOUT n int = 0, INOUT pile int = 0) LANGUAGE plpgsql AS $$
	DECLARE
		before record;
		after record;
	BEGIN
		SELECT * INTO after FROM planemaps;
		LOOP
			before = after;
			n = n + 1;
			INSERT INTO e VALUES (n, 'w(0,0,0)');
			COMMIT;
			SELECT * INTO after FROM planemaps;
			EXIT WHEN after.reserved_bytes - before.reserved_bytes >= 128 * 1024;
			IF after.bytes - before.bytes > 4096 THEN pile = n; END IF;
		END LOOP;
	END $$;
	CALL measure()}
);
is(
	$node->safe_psql(
		'postgres', qq{
		TRUNCATE e;
		SELECT state FROM planemaps;
		INSERT INTO e SELECT i, planeitem('w', (i >= $pile)::int * 50, 0) FROM generate_series(1, $row - 1) i;
		SET planetree.inject_fault = 'grow full 100';
		INSERT INTO e VALUES ($row, 'w(0,0,0)');
		SELECT agree()}
	),
	"ready\n$row rows, trees",
	'a change that needs two new chunks does not ask for each in turn for ever'
);

$node->stop;
done_testing();
