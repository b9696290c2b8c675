# The cache of stored values notices when a TOAST pointer comes to lead to another value,
# at each of the moments when that can happen, and fetches nothing between those moments.
use strict;
use warnings;
use Shipping;
use Test::More;

my $node = start_node('value_cache');

$node->append_conf('postgresql.conf',
	"max_prepared_transactions = 2\nallow_system_table_mods = on\nautovacuum = off");
$node->restart;

sub query { return $node->safe_psql('postgres', @_) }

# Waiting for OIDs to wrap around would take hours, so swap() exchanges the OIDs of two
# stored values instead.  They are of one size, and differ in the ids of their faces.
query(
	q{
	CREATE EXTENSION planetree;
	CREATE TABLE gate ();
	CREATE TABLE twins (n int, walls planebsp);
	CREATE VIEW toast AS SELECT reltoastrelid::regclass AS chunks FROM pg_class WHERE relname = 'twins';

	INSERT INTO twins
	SELECT n, planebsp_agg(n, face)
	  FROM generate_series(1, 2) n, generate_series(1, 100) x, planeface_wall(x, 0, x, 9, 0, 3) face
	 GROUP BY n ORDER BY n;

	CREATE PROCEDURE swap() LANGUAGE plpgsql AS $$
	DECLARE
		chunks regclass = (TABLE toast);
	BEGIN
		UPDATE pg_class SET relkind = 'r' WHERE oid = chunks;
		EXECUTE format('CREATE TEMPORARY TABLE swapped ON COMMIT DROP AS
						SELECT a.chunk_id, a.chunk_seq, b.chunk_data FROM %1$s a JOIN %1$s b
							ON a.chunk_seq = b.chunk_seq AND a.chunk_id <> b.chunk_id;
						TRUNCATE %1$s;
						INSERT INTO %1$s TABLE swapped', chunks);
		UPDATE pg_class SET relkind = 't' WHERE oid = chunks;
	END $$}
);

my $ray = q{SELECT id FROM twins, planebsp_raycast(walls, 'w(0,1,1)', 'w(9,1,1)') WHERE n = 1};

# Send these statements as one query message, so that they all have one start time.  At
# "LOCK gate" they wait, and another session swaps the values.  The two rays must differ.
sub notices_swap
{
	my ($name, $statements) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $waits = $statements =~ /LOCK gate/;
	my $first = query($ray);
	my $output;

	query(q{BEGIN; LOCK gate; PREPARE TRANSACTION 'gate'}) if $waits;
	my $reader =
	  IPC::Run::start([ 'psql', '-XAtq', '-d', $node->connstr('postgres'), '-c', $statements ],
		\'', '>&', \$output, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	if ($waits)
	{
		$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM pg_locks WHERE NOT granted})
		  or die 'the reader never reached the gate';
		query(q{CALL swap(); COMMIT PREPARED 'gate'});
	}
	$reader->finish;
	return is($output, sprintf("%d\n%d\n", $first, 3 - $first), "a reused OID is noticed $name");
}

notices_swap('under a newer snapshot', "BEGIN; $ray; LOCK gate; $ray; COMMIT");

# An old transaction now keeps every snapshot's xmin the same.
query(q{BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'old'});
notices_swap('in the next transaction', "BEGIN; $ray; COMMIT; BEGIN; LOCK gate; $ray; COMMIT");
notices_swap('after a subtransaction aborts',
	"BEGIN; SAVEPOINT s; $ray; ROLLBACK TO s; LOCK gate; $ray; COMMIT");
notices_swap('after a command of our own', "BEGIN; $ray; CALL swap(); $ray; COMMIT");
query(q{ROLLBACK PREPARED 'old'});

is(
	query(
		q{BEGIN;
		  SELECT count(*) FROM twins, generate_series(1, 1000) i WHERE planebsp_blocks(walls, 'w(0,1,1)', planeitem('w', i + 1, 1));
		  SELECT pg_stat_get_xact_numscans(indexrelid) FROM toast JOIN pg_index ON indrelid = chunks;
		  COMMIT}
	),
	"2000\n2",
	'a statement fetches each value once, however many rays it casts'
);

done_testing();
