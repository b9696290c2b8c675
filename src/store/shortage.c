/*
 * shortage.c
 *		Running out of shared memory, and knowing when there is room again.
 *
 * Trees that cannot grow are discarded, and their queries read the table.  Building
 * them again would fail in the same way for as long as the cause lasts, be it an old
 * snapshot, a large table or another map.  So the store remembers what a row version
 * cost.  Now and then one backend estimates the versions in the heap from a sample of
 * its blocks, and builds only if they would fit.
 */
#include "postgres.h"

#include "storage/bufmgr.h"
#include "utils/timestamp.h"

#include "store/store_private.h"

/* An xid that is queued for settling takes about this share of an entry's memory. */
#define XID_WEIGHT 0.2

/* Fewer versions than this say little of the cost of one, so a typical cost is taken. */
#define MIN_SAMPLE 1000
#define TYPICAL_BYTES_PER_VERSION 100

/* A motion or a shape counts as one more version for each this many bytes. */
#define FIGURE_BYTES_PER_VERSION 100.0

/* A build must seem to need less than this share of the room. */
#define ROOM_SHARE 0.95

/* About ten times what it takes to build an entry. */
#define WAIT_US_PER_ENTRY 3

/* The estimate may be too high, so a build is tried this often in any case. */
#define BLIND_RETRY_US (10 * USECS_PER_MINUTE)

/* What to remember of a bank that is about to be given up.  It is locked. */
static Shortage
describe_shortage(const Bank *bank, GrowResult cause)
{
	const BankShared *shared = bank->shared;
	TimestampTz		  now = GetCurrentTimestamp();
	int64			  entries = (int64) shared->forest.count;
	double versions = (double) entries + XID_WEIGHT * (double) shared->queue.length +
					  (double) shared->forest.figure_bytes / FIGURE_BYTES_PER_VERSION;
	uint64 bytes = shared->forest.arena.reserved_bytes;

	/*
	 * What the cap still leaves is in pieces that were too small.  If a build from
	 * nothing came to that, so would the next, and they count as spent.  Trees that grew
	 * over time, or around others, may well fit if they are built afresh.
	 */
	if (cause == GROW_OVER_CAP && !bank_is_ready(bank) && !shared->replaces)
		bytes += segments_room();
	return (Shortage){
		.active = true,
		.refused = cause == GROW_REFUSED,
		.bytes_per_version = versions >= MIN_SAMPLE ? (double) bytes / versions
													: TYPICAL_BYTES_PER_VERSION,
		.next_look = now + Max(USECS_PER_SEC, WAIT_US_PER_ENTRY * entries),
		.next_build = now + BLIND_RETRY_US};
}

/*
 * Discard a generation for lack of memory, unless it is gone already.  The caller
 * holds no LWLock.
 */
void
bank_give_up(Bank *bank, uint64 generation, GrowResult cause)
{
	StoreShared *store = bank->store->shared;
	bool		 there;

	if (store == NULL)
		return;
	segments_drop_spares();
	LWLockAcquire(&store->lock, LW_EXCLUSIVE);
	LWLockAcquire(&bank->shared->lock, LW_SHARED);
	there = bank_generation(bank) == generation;
	if (there)
		store->shortage = describe_shortage(bank, cause);
	LWLockRelease(&bank->shared->lock);
	LWLockRelease(&store->lock);
	if (!there)
		return;

	bank_discard(bank, generation);
	ereport(
		LOG, errcode(ERRCODE_OUT_OF_MEMORY),
		errmsg("planetree is out of shared memory and dropped the trees of a map"),
		errdetail("Its queries will read the table until there is room."),
		errhint(
			"You might need to increase planetree.max_memory, or to end a long transaction."));
}

/*
 * Get the memory that a change just lacked.  The exclusive lock is released meanwhile,
 * so the caller must look everything up again.  False, with no lock, if the generation
 * is gone, had to be given up, or cannot be mapped.
 *
 * Memory that serves no query goes first: that of maps which are gone, and then the
 * second set of trees that a rebuild needs.  If the rebuild is of this store, the old
 * trees go, because it is they that the user asked to be rid of.
 */
bool
bank_relock_with_room(Bank *bank, uint64 generation)
{
	GrowResult result;

	AssertBankLockedExclusively(bank);
	bank_unlock(bank);
	result = segments_grow();
	if (result != GROW_DONE)
	{
		store_prune();
		result = segments_grow();
	}
	if (result != GROW_DONE && bank_generation(bank) == generation)
	{
		uint64 other = bank_generation(bank_other(bank));

		if (other > generation)
		{
			bank_discard(bank, generation);
			return false;
		}
		if (other != 0)
			bank_discard(bank_other(bank), other);
		else
			store_discard_replacements();
		result = segments_grow();
	}

	if (result != GROW_DONE)
	{
		bank_give_up(bank, generation, result);
		return false;
	}
	return bank_lock(bank, generation, LW_EXCLUSIVE);
}

static Shortage
read_shortage(Store *store)
{
	Shortage shortage;

	LWLockAcquire(&store->shared->lock, LW_SHARED);
	shortage = store->shared->shortage;
	LWLockRelease(&store->shared->lock);
	return shortage;
}

/* The status of a store that has no finished trees. */
StoreStatus
shortage_status(Store *store)
{
	Shortage shortage = read_shortage(store);

	if (!shortage.active)
		return STORE_UNBUILT;
	return GetCurrentTimestamp() < shortage.next_look ? STORE_NO_MEMORY : STORE_RETRY;
}

static void
put_off_next_look(Store *store, TimestampTz time)
{
	LWLockAcquire(&store->shared->lock, LW_EXCLUSIVE);
	store->shared->shortage.next_look = time;
	LWLockRelease(&store->shared->lock);
}

/*
 * Count the versions that a build would enter, until there are too many.  A large heap
 * is judged by evenly spread blocks, so that the count fits in any statement's time.
 */
static double
count_versions(const StoreSource *source, Relation rel, double most)
{
	HeapReader *reader = heap_reader_begin(&source->layout, rel);
	BlockNumber blocks = RelationGetNumberOfBlocks(rel);
	BlockNumber stride = blocks / 1024 + 1;
	unsigned	fields = row_fields(&source->layout);
	double		versions = 0;

	for (uint64 block = 0; block < blocks && versions <= most; block += stride)
	{
		ForestRow *rows;
		int		   count = heap_reader_read(reader, (BlockNumber) block, &rows);

		for (int i = 0; i < count; i++)
		{
			versions += stride * (1 + XID_WEIGHT * ((rows[i].entry.xmin != 0) +
													(rows[i].entry.xmax != 0)));
			if (fields & ENTRY_FIGURE)
				versions += stride * (double) figure_charge(rows[i].figure, fields) /
							FIGURE_BYTES_PER_VERSION;
		}
	}
	heap_reader_end(reader);
	return versions;
}

/* Is a build likely to fit?  If not, nobody looks again for a while. */
bool
shortage_is_over(StoreSource *source, Relation rel)
{
	Shortage	shortage = read_shortage(source->store);
	TimestampTz start = GetCurrentTimestamp();
	TimestampTz end;
	double		most;
	double		versions;

	if (!shortage.active || start >= shortage.next_build)
		return true;

	most = ROOM_SHARE * (double) segments_room() / shortage.bytes_per_version;
	versions = count_versions(source, rel, most);
	if (versions <= most &&
		(!shortage.refused ||
		 segments_could_hold(
			 (uint64) (versions * shortage.bytes_per_version / ROOM_SHARE))))
		return true;

	end = GetCurrentTimestamp();
	put_off_next_look(source->store, end + Max(USECS_PER_SEC, 10 * (end - start)));
	return false;
}

/* Forget a shortage, so that the next search builds at once, and others wait for it. */
void
shortage_end(Store *store)
{
	LWLockAcquire(&store->shared->lock, LW_EXCLUSIVE);
	store->shared->shortage.active = false;
	LWLockRelease(&store->shared->lock);
}
