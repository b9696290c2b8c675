/*
 * settle.c
 *		The xids in entries: putting them in, and taking them out once no snapshot can
 *		care about them.
 *
 * Every xid written to an entry is queued with the entry's TID.  When the xid
 * falls behind every snapshot, a committed xmin or an aborted xmax is cleared,
 * and an aborted xmin or a committed xmax removes the entry.  So commit, abort
 * and PREPARE need no code, and old versions go as fast as new ones come.
 */
#include "postgres.h"

#include "access/transam.h"
#include "storage/procarray.h"

#include "store/store_private.h"

#define BLOCK_RECORDS 127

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

static QueueBlock *
block_at(const Bank *bank, ArenaRef ref)
{
	return arena_at(&bank->forest.arena, ref);
}

/* Make sure that the last block has room for two more records. */
static bool
queue_reserve(Bank *bank)
{
	XidQueue *queue = &bank->shared->queue;
	ArenaRef  ref;

	if (queue->tail != ARENA_NULL &&
		block_at(bank, queue->tail)->end + 2 <= BLOCK_RECORDS)
		return true;
	ref = arena_alloc(&bank->forest.arena, sizeof(QueueBlock));
	if (ref == ARENA_NULL)
		return false;

	memset(block_at(bank, ref), 0, offsetof(QueueBlock, records));
	if (queue->tail != ARENA_NULL)
		block_at(bank, queue->tail)->next = ref;
	else
		queue->head = ref;
	queue->tail = ref;
	return true;
}

/* queue_reserve() has made room. */
static void
queue_push(Bank *bank, uint64 xid, const Entry *entry)
{
	XidQueue   *queue = &bank->shared->queue;
	QueueBlock *block = block_at(bank, queue->tail);

	Assert(block->end < BLOCK_RECORDS);
	block->records[block->end++] = (XidRecord){xid, entry->block, entry->offset};
	queue->length++;
}

/* Add or replace an entry.  False, with no change, for lack of room. */
bool
bank_put(Bank *bank, const ForestRow *row)
{
	const Entry *entry = &row->entry;

	AssertBankLockedExclusively(bank);
	if (((entry->xmin | entry->xmax) != 0 && !queue_reserve(bank)) ||
		!forest_put(&bank->forest, row))
		return false;
	if (entry->xmin != 0)
		queue_push(bank, entry->xmin, entry);
	if (entry->xmax != 0)
		queue_push(bank, entry->xmax, entry);
	return true;
}

/* Mark an entry as deleted by a transaction.  False, with no change, for lack of room. */
bool
bank_set_xmax(Bank *bank, Entry *entry, uint64 xmax)
{
	AssertBankLockedExclusively(bank);
	Assert(xmax != 0);
	if (!queue_reserve(bank))
		return false;
	entry->xmax = xmax;
	queue_push(bank, xmax, entry);
	return true;
}

/* How many records at the head of a block are behind every snapshot. */
static int
count_ripe(const Bank *bank, const QueueBlock *block)
{
	uint64 ripe = 0;
	int	   count;

	for (count = 0; count < FOREST_BATCH && block->first + count < block->end; count++)
	{
		const XidRecord *record = &block->records[block->first + count];

		if (record->xid > ripe)
		{
			if (!GlobalVisTestIsRemovableFullXid(bank->store->horizon,
												 FullTransactionIdFromU64(record->xid)))
				break;
			ripe = record->xid;
		}
		prefetch(forest_tid_slot(&bank->forest, record->block, record->offset));
	}
	return count;
}

/* False if an xid is too old to look up. */
static bool
settle_records(Bank *bank, const XidRecord *records, int count)
{
	Entry *entries[FOREST_BATCH];
	int	   ndead = 0;

	for (int i = 0; i < count; i++)
	{
		entries[i] = forest_find(&bank->forest, records[i].block, records[i].offset);
		prefetch_to_write(entries[i]);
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
	forest_remove(&bank->forest, entries, ndead);
	return true;
}

/* Settle about budget xids.  False, with the work half done, if one is too old to look up. */
bool
bank_settle(Bank *bank, int64 budget)
{
	XidQueue *queue = &bank->shared->queue;

	AssertBankLockedExclusively(bank);
	while (budget > 0 && queue->head != ARENA_NULL)
	{
		ArenaRef	head = queue->head;
		QueueBlock *block = block_at(bank, head);
		int			count = count_ripe(bank, block);

		if (count == 0 && block->first < block->end)
			break;
		if (!settle_records(bank, &block->records[block->first], count))
			return false;
		block->first += count;
		queue->length -= count;
		budget -= count;

		if (block->first == block->end)
		{
			queue->head = block->next;
			if (queue->head == ARENA_NULL)
				queue->tail = ARENA_NULL;
			arena_free(&bank->forest.arena, head);
		}
	}
	return true;
}

/* Is there an xid that bank_settle() would take? */
bool
bank_can_settle(const Bank *bank)
{
	const XidQueue *queue = &bank->shared->queue;

	AssertBankLocked(bank);
	return queue->length > 0 && count_ripe(bank, block_at(bank, queue->head)) > 0;
}
