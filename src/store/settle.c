/*
 * settle.c
 *		Taking xids out of entries once no snapshot can care about them.
 *
 * Every xid written to an entry is queued with the entry's key.  When the xid
 * falls behind every snapshot, a committed xmin or an aborted xmax is cleared,
 * and an aborted xmin or a committed xmax removes the entry.  So commit, abort
 * and PREPARE need no code, and old versions go as fast as new ones come.
 */
#include "postgres.h"

#include "access/transam.h"
#include "storage/procarray.h"

#include "store/store_private.h"

#define BLOCK_RECORDS 127
#define FATE_CACHE_SIZE 4096

/* Entries settled under one hold of the lock by store_settle_all(). */
#define SETTLE_ALL_BATCH 1024

typedef struct XidRecord
{
	uint64 xid;
	uint32 block;
	uint16 offset;
} XidRecord;

typedef struct QueueBlock
{
	ArenaRef  next;
	uint32	  first;
	uint32	  end;
	XidRecord records[BLOCK_RECORDS];
} QueueBlock;

/* How a finished transaction ended.  Being 64 bits wide, a cached xid never lies. */
XidFate
xid_fate(uint64 xid)
{
	static uint64 cache[FATE_CACHE_SIZE];
	uint64		 *cached = &cache[xid % FATE_CACHE_SIZE];
	uint64		  next;
	XidFate		  fate = XID_FORGOTTEN;

	if (likely(*cached >> 1 == xid))
		return *cached & 1 ? XID_COMMITTED : XID_ABORTED;

	next = U64FromFullTransactionId(ReadNextFullTransactionId());
	LWLockAcquire(XactTruncationLock, LW_SHARED);
	if (xid >= xid_widen(TransamVariables->oldestClogXid, next))
	{
		fate =
			TransactionIdDidCommit((TransactionId) xid) ? XID_COMMITTED : XID_ABORTED;
		*cached = xid << 1 | (fate == XID_COMMITTED);
	}
	LWLockRelease(XactTruncationLock);
	return fate;
}

static QueueBlock *
block_at(const Store *store, ArenaRef ref)
{
	return arena_at(&store->forest.arena, ref);
}

/* Make sure that the last block has room for two more records. */
static bool
queue_reserve(Store *store)
{
	XidQueue *queue = &store->shared->queue;
	ArenaRef  ref;

	if (queue->tail != ARENA_NULL &&
		block_at(store, queue->tail)->end + 2 <= BLOCK_RECORDS)
		return true;
	ref = arena_alloc(&store->forest.arena, sizeof(QueueBlock));
	if (ref == ARENA_NULL)
		return false;

	memset(block_at(store, ref), 0, offsetof(QueueBlock, records));
	if (queue->tail != ARENA_NULL)
		block_at(store, queue->tail)->next = ref;
	else
		queue->head = ref;
	queue->tail = ref;
	return true;
}

static void
queue_push(Store *store, uint64 xid, const Entry *entry)
{
	XidQueue   *queue = &store->shared->queue;
	QueueBlock *block = block_at(store, queue->tail);

	block->records[block->end++] = (XidRecord){xid, entry->block, entry->offset};
	queue->length++;
}

/* Add or replace an entry.  False, with no change, for lack of room. */
bool
store_put(Store *store, const ForestRow *row)
{
	const Entry *entry = &row->entry;

	if (((entry->xmin | entry->xmax) != 0 && !queue_reserve(store)) ||
		!forest_put(&store->forest, row))
		return false;
	if (entry->xmin != 0)
		queue_push(store, entry->xmin, entry);
	if (entry->xmax != 0)
		queue_push(store, entry->xmax, entry);
	return true;
}

bool
store_set_xmax(Store *store, Entry *entry, uint64 xmax)
{
	if (!queue_reserve(store))
		return false;
	entry->xmax = xmax;
	queue_push(store, xmax, entry);
	return true;
}

/* How many records at the head of a block are behind every snapshot. */
static int
count_ripe(const Store *store, const QueueBlock *block)
{
	uint64 ripe = 0;
	int	   count;

	for (count = 0; count < FOREST_BATCH && block->first + count < block->end; count++)
	{
		const XidRecord *record = &block->records[block->first + count];

		if (record->xid > ripe)
		{
			if (!GlobalVisTestIsRemovableFullXid(store->horizon,
												 FullTransactionIdFromU64(record->xid)))
				break;
			ripe = record->xid;
		}
		__builtin_prefetch(
			forest_tid_slot(&store->forest, record->block, record->offset));
	}
	return count;
}

/* False if an xid is too old to look up. */
static bool
settle_records(Store *store, const XidRecord *records, int count)
{
	Entry *entries[FOREST_BATCH];
	int	   ndead = 0;

	for (int i = 0; i < count; i++)
	{
		entries[i] = forest_find(&store->forest, records[i].block, records[i].offset);
		__builtin_prefetch(entries[i], 1);
	}
	for (int i = 0; i < count; i++)
	{
		Entry  *entry = entries[i];
		uint64	xid = records[i].xid;
		XidFate fate;

		/* The entry may be gone, or another that has taken its TID. */
		if (entry == NULL || (entry->xmin != xid && entry->xmax != xid))
			continue;
		fate = xid_fate(xid);
		if (fate == XID_FORGOTTEN)
			return false;

		if (xid == (fate == XID_COMMITTED ? entry->xmax : entry->xmin))
		{
			entry->xmin = entry->xmax = 0; /* so that no later record matches */
			entries[ndead++] = entry;
		}
		else if (fate == XID_COMMITTED)
			entry->xmin = 0;
		else
			entry->xmax = 0;
	}
	fault_point(FAULT_SETTLE);
	forest_remove(&store->forest, entries, ndead);
	return true;
}

static bool
settle(Store *store, int64 budget)
{
	XidQueue *queue = &store->shared->queue;

	while (budget > 0 && queue->head != ARENA_NULL)
	{
		ArenaRef	head = queue->head;
		QueueBlock *block = block_at(store, head);
		int			count = count_ripe(store, block);

		if (count == 0 && block->first < block->end)
			break;
		if (!settle_records(store, &block->records[block->first], count))
			return false;
		block->first += count;
		queue->length -= count;
		budget -= count;

		if (block->first == block->end)
		{
			queue->head = block->next;
			if (queue->head == ARENA_NULL)
				queue->tail = ARENA_NULL;
			arena_free(&store->forest.arena, head);
		}
	}
	return true;
}

/*
 * Settle, tend and compact about budget entries each, then release the exclusive lock.
 * False if the store is gone.
 *
 * Nothing is settled during a build: the builder could bring a removed version
 * back from a page that it read earlier.
 */
bool
store_maintain(Store *store, uint64 generation, int64 budget)
{
	StoreShared *shared = store->shared;

	if (!pg_atomic_read_u32(&shared->building) && !settle(store, budget))
	{
		store_clear(shared);
		LWLockRelease(&shared->lock);
		return false;
	}
	shared->forest.may_compact = shared->queue.length <= shared->forest.count;
	while (pg_atomic_read_u32(&shared->paused_scans) == 0 &&
		   !forest_tend(&store->forest, budget))
	{
		if (!store_make_room(store, generation))
			return false;
	}
	store_unlock(store);
	if (unlikely(shmem_released))
		shmem_trim(false);
	return true;
}

/* Do all the settling, tending and compacting that can be done now. */
void
store_settle_all(StoreSource *source, Relation rel)
{
	Store *store = source->store;
	int64  rounds = -1;

	changes_flush();
	(void) GetOldestNonRemovableTransactionId(rel); /* brings the horizon up to date */

	/* Busy writers must not keep us here, so allow for what there is at first. */
	while (rounds != 0 && store_lock(store, source->generation, LW_EXCLUSIVE))
	{
		const StoreShared *shared = store->shared;
		uint64			   work = shared->queue.length + 4 * shared->forest.count +
					  shared->forest.arena.reserved_bytes / 64;

		if (rounds < 0)
			rounds = (int64) (work / SETTLE_ALL_BATCH) + 2;
		if (!store_is_untidy(shared) &&
			(shared->queue.length == 0 ||
			 count_ripe(store, block_at(store, shared->queue.head)) == 0))
			rounds = 1;
		if (!store_maintain(store, source->generation, SETTLE_ALL_BATCH))
			break;
		rounds--;
		CHECK_FOR_INTERRUPTS();
	}
}
