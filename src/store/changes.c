/*
 * changes.c
 *		This transaction's writes, on their way into the stores.
 *
 * Nobody else can see a write before it commits, so it need not reach the store
 * at once.  Changes wait in a small buffer until it is full, this backend reads
 * a store, or the transaction is about to commit or prepare.  A batch takes the
 * lock once and overlaps its cache misses.
 *
 * Anyone can call a map's trigger function, so for that, values come from the heap.
 * Only code that has itself written a row may hand us its tuples.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "store/store_private.h"

/* Single-row writers let this many xids gather, to settle them as a batch. */
#define MIN_SETTLE_BATCH 32

typedef struct Change
{
	Bank			*bank; /* NULL once applied */
	uint64			 generation;
	SubTransactionId subxact;
	bool			 inserted;	 /* otherwise only xmax is news */
	bool			 has_values; /* otherwise row is just a TID and an xmax */
	ForestRow		 row;
} Change;

/* A generation that is to hear of a write. */
typedef struct Recipient
{
	Bank  *bank;
	uint64 generation;
	bool   ready; /* it has an entry for every version that we can delete */
} Recipient;

/* A pinned tuple, and what this transaction did to it. */
typedef struct Version
{
	HeapTupleData tuple;
	TransactionId xmin;
	TransactionId own_xmax; /* or invalid */
} Version;

uint64	  store_writes;
CommandId changes_newest_command = InvalidCommandId;

static Change changes[FOREST_BATCH];
static int	  nchanges;

/* The motions and shapes of the buffered changes, and their size. */
static MemoryContext figure_context;
static size_t		 figure_bytes;

/* Other modules' pre-commit callbacks can still write after ours has run. */
static bool committing;

/*
 * The page last read, which the next change is likely to be on.  ReadRecentBuffer()
 * checks that the buffer still holds it.
 */
static struct
{
	RelFileLocator locator;
	BlockNumber	   block;
	Buffer		   buffer;
} recent;

/* Call for every write to a tracked table, whether or not it has a store. */
void
store_note_write(void)
{
	changes_newest_command = GetCurrentCommandId(true);
	store_writes++;
}

/* Apply one change, or return false for lack of room.  *lost says to give up. */
static bool
apply_change(Bank *bank, const Change *change, bool *lost)
{
	const Entry *news = &change->row.entry;
	Entry		*entry =
		  change->inserted ? NULL : forest_find(&bank->forest, news->block, news->offset);

	fault_point(FAULT_FLUSH);
	if (entry != NULL)
		return bank_set_xmax(bank, entry, news->xmax);
	if (change->has_values)
		return bank_put(bank, &change->row);
	*lost = true;
	return true;
}

/* Start the cache misses of a whole batch, so that they overlap. */
static void
prefetch_changes(const Bank *bank, Change *const *batch, int count)
{
	const ForestRow *inserted[FOREST_BATCH];
	int				 ninserted = 0;

	for (int i = 0; i < count; i++)
	{
		const Entry *news = &batch[i]->row.entry;

		__builtin_prefetch(forest_tid_slot(&bank->forest, news->block, news->offset));
		if (batch[i]->inserted)
			inserted[ninserted++] = &batch[i]->row;
	}
	forest_prefetch(&bank->forest, inserted, ninserted);
	for (int i = 0; i < count; i++)
	{
		const Entry *news = &batch[i]->row.entry;

		if (!batch[i]->inserted)
			__builtin_prefetch(forest_find(&bank->forest, news->block, news->offset),
							   1);
	}
}

/*
 * Apply changes to a generation.  False if it did not get them all, because it is gone,
 * or because this process could not map it.
 */
static bool
apply_batch(Bank *bank, uint64 generation, Change *const *batch, int count)
{
	bool lost = false;

	if (!bank_lock(bank, generation, LW_EXCLUSIVE))
		return false;
	if (count > 1)
		prefetch_changes(bank, batch, count);
	for (int i = 0; i < count; i++)
	{
		while (!apply_change(bank, batch[i], &lost))
		{
			if (!bank_relock_with_room(bank, generation))
				return false;
		}
		if (lost)
		{
			bank_unlock(bank);
			bank_discard(bank, generation);
			return false;
		}
		batch[i]->bank = NULL;
	}

	/* Each write settles more than it queues. */
	if (bank->shared->queue.length >= MIN_SETTLE_BATCH ||
		forest_needs_tending(&bank->shared->forest))
		(void) bank_maintain_and_unlock(bank, generation, Max(2 * count, FOREST_BATCH));
	else
		bank_unlock(bank);
	return true;
}

/* Call once the buffer is empty. */
static void
free_figures(void)
{
	Assert(nchanges == 0);
	if (figure_context != NULL)
		MemoryContextReset(figure_context);
	figure_bytes = 0;
}

/*
 * Apply the buffered changes.  A generation that cannot have them is ended.  Any later
 * one was published after the heap writes, so its builder finds them there.  After an
 * error, what is left is either flushed later or forgotten.
 */
void
changes_flush(void)
{
	for (int first = 0; first < nchanges; first++)
	{
		Bank   *bank = changes[first].bank;
		uint64	generation = changes[first].generation;
		Change *batch[FOREST_BATCH];
		int		count = 0;

		if (bank == NULL)
			continue;
		for (int i = first; i < nchanges; i++)
		{
			if (changes[i].bank == bank && changes[i].generation == generation)
				batch[count++] = &changes[i];
		}
		if (!apply_batch(bank, generation, batch, count))
			bank_give_up(bank, generation, GROW_REFUSED);
		for (int i = 0; i < count; i++)
			batch[i]->bank = NULL;
	}
	nchanges = 0;
	if (figure_bytes > 0)
		free_figures();
}

/* The transaction is about to commit or prepare. */
void
changes_commit(void)
{
	committing = true;
	changes_flush();
}

/*
 * Drop the changes of an aborted subtransaction, or of the whole transaction
 * when it ends.  Their TIDs may be reused before we would get to apply them.
 */
void
changes_forget(SubTransactionId from)
{
	while (nchanges > 0 && changes[nchanges - 1].subxact >= from)
		nchanges--;
	if (from == TopSubTransactionId)
	{
		changes_newest_command = InvalidCommandId;
		committing = false;
		free_figures();
	}
}

/* Pin a block of the heap, or return InvalidBuffer if it has no such block. */
static Buffer
pin_block(StoreSource *source, BlockNumber block)
{
	const Fingerprint *heap = &source->fingerprint;
	Relation		   rel;
	Buffer			   buffer = InvalidBuffer;

	if (block == recent.block && BufferIsValid(recent.buffer) &&
		memcmp(&heap->locator, &recent.locator, sizeof(RelFileLocator)) == 0 &&
		ReadRecentBuffer(heap->locator, MAIN_FORKNUM, block, recent.buffer))
		return recent.buffer;

	rel = table_open(heap->relid, NoLock);
	if (block >= source->known_blocks)
		source->known_blocks = RelationGetNumberOfBlocks(rel);
	if (block < source->known_blocks)
		buffer = ReadBuffer(rel, block);
	table_close(rel, NoLock);

	recent.locator = heap->locator;
	recent.block = block;
	recent.buffer = buffer;
	return buffer;
}

/* False if the locked page has no finished tuple there. */
static bool
read_version(Page page, ItemPointer tid, Version *version)
{
	OffsetNumber	offset = ItemPointerGetOffsetNumberNoCheck(tid);
	ItemId			line;
	HeapTupleHeader header;

	if (offset < FirstOffsetNumber || offset > PageGetMaxOffsetNumber(page))
		return false;
	line = PageGetItemId(page, offset);
	if (!ItemIdIsNormal(line))
		return false;
	header = (HeapTupleHeader) PageGetItem(page, line);
	if (HeapTupleHeaderIsSpeculative(header))
		return false;

	version->tuple = (HeapTupleData){
		.t_len = ItemIdGetLength(line), .t_self = *tid, .t_data = header};
	version->xmin = HeapTupleHeaderGetXmin(header);
	version->own_xmax = tuple_updater(header);
	if (TransactionIdIsValid(version->own_xmax) &&
		!TransactionIdIsCurrentTransactionId(version->own_xmax))
		version->own_xmax = InvalidTransactionId;
	return true;
}

/* As row_read(), but a figure lasts until the buffer has been applied. */
static bool
read_row(const RowLayout *layout, HeapTuple tuple, ForestRow *row)
{
	MemoryContext caller;
	bool		  has_item;

	if (layout->figure == 0)
		return row_read(layout, tuple, row);
	if (figure_context == NULL)
		figure_context = AllocSetContextCreate(TopMemoryContext, "planetree changes",
											   ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(figure_context);
	has_item = row_read(layout, tuple, row);
	MemoryContextSwitchTo(caller);
	figure_bytes += has_item ? row->figure.size : 0;
	return has_item;
}

/* Buffer a version that this transaction inserted, or one that it deleted. */
static void
add_change(StoreSource *source, Recipient recipient, Version *version, bool inserted)
{
	Change *change = &changes[nchanges];
	Entry  *entry = &change->row.entry;
	uint64	near = U64FromFullTransactionId(GetTopFullTransactionIdIfAny());

	Assert(nchanges < FOREST_BATCH);
	if (inserted ? !TransactionIdIsCurrentTransactionId(version->xmin)
				 : !TransactionIdIsValid(version->own_xmax))
		return;

	/* During a build, a deleted version may not have its entry yet. */
	change->has_values = inserted || !recipient.ready;
	if (change->has_values)
	{
		if (!read_row(&source->layout, &version->tuple, &change->row))
			return;
		if (TransactionIdIsNormal(version->xmin))
			entry->xmin = xid_widen(version->xmin, near);
	}
	else
	{
		if (heap_attisnull(&version->tuple, source->layout.attnums[COLUMN_ITEM],
						   source->layout.desc))
			return;
		entry->block = ItemPointerGetBlockNumber(&version->tuple.t_self);
		entry->offset = ItemPointerGetOffsetNumber(&version->tuple.t_self);
	}
	entry->xmax = TransactionIdIsValid(version->own_xmax)
					  ? xid_widen(version->own_xmax, near)
					  : 0;

	change->bank = recipient.bank;
	change->generation = recipient.generation;
	change->subxact = GetCurrentSubTransactionId();
	change->inserted = inserted;
	nchanges++;
}

/* Note a deleted tuple, an inserted one, or both, on one page. */
static void
note_page(StoreSource *source, Recipient recipient, ItemPointer old_tid,
		  ItemPointer new_tid)
{
	Buffer buffer = pin_block(
		source, ItemPointerGetBlockNumberNoCheck(old_tid != NULL ? old_tid : new_tid));
	Version old_version;
	Version new_version;
	bool	has_old;
	bool	has_new;

	if (!BufferIsValid(buffer))
		return;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	has_old =
		old_tid != NULL && read_version(BufferGetPage(buffer), old_tid, &old_version);
	has_new =
		new_tid != NULL && read_version(BufferGetPage(buffer), new_tid, &new_version);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	if (has_old)
		add_change(source, recipient, &old_version, false);
	if (has_new)
		add_change(source, recipient, &new_version, true);
	ReleaseBuffer(buffer);
}

/* As note_page(), but the tuples may be on different pages. */
static void
note_tuples(StoreSource *source, Recipient recipient, ItemPointer old_tid,
			ItemPointer new_tid)
{
	if (old_tid != NULL && new_tid != NULL &&
		ItemPointerGetBlockNumberNoCheck(old_tid) !=
			ItemPointerGetBlockNumberNoCheck(new_tid))
	{
		note_page(source, recipient, old_tid, NULL);
		old_tid = NULL;
	}
	if (old_tid != NULL || new_tid != NULL)
		note_page(source, recipient, old_tid, new_tid);
}

/*
 * This process cannot find out which generations its write concerns.  So it ends all
 * that there are, in every store, through the one thing that it can reach.
 */
static void
revoke_all_generations(void)
{
	uint64 newest = pg_atomic_read_u64(&shared_root->last_generation);
	uint64 revoked = pg_atomic_read_u64(&shared_root->last_revoked);

	while (revoked < newest && !pg_atomic_compare_exchange_u64(
								   &shared_root->last_revoked, &revoked, newest))
		;
}

/*
 * Find the generations that are to hear of a write, and return their number.  The caller
 * holds RowExclusiveLock, so its fingerprint is current, and trees with another one are
 * out of date.
 */
static inline int
find_recipients(StoreSource *source, Recipient recipients[STORE_BANKS])
{
	Store *store = source->store;
	int	   count = 0;

	if (unlikely(!store_find(store)))
	{
		if (shared_root != NULL)
			revoke_all_generations();
		else
			root_note_unseen_write();
		return 0;
	}

	for (int i = 0; i < STORE_BANKS && store->shared != NULL; i++)
	{
		Bank  *bank = &store->banks[i];
		uint64 generation = bank_generation(bank);

		if (generation == 0)
			continue;
		if (likely(store_match(source, i) == generation))
			recipients[count++] = (Recipient){bank, generation, bank_is_ready(bank)};
		else
			bank_discard(bank, generation);
	}
	return count;
}

/* Make room in the buffer for the two changes of an update. */
static inline void
reserve_changes(void)
{
	if (nchanges + 2 > FOREST_BATCH || figure_bytes > STEP_FIGURE_BYTES)
		changes_flush();
}

/*
 * Bring a store in step with tuples that this transaction has just deleted or inserted;
 * any others are ignored.  Either TID may be NULL.  The caller holds RowExclusiveLock.
 */
void
store_note_change(StoreSource *source, ItemPointer old_tid, ItemPointer new_tid)
{
	Recipient recipients[STORE_BANKS];
	int		  count = find_recipients(source, recipients);

	for (int i = 0; i < count; i++)
	{
		reserve_changes();
		note_tuples(source, recipients[i], old_tid, new_tid);
	}
	if (unlikely(committing))
		changes_flush();
}

/*
 * Likewise, for a caller that has just replaced one tuple with another, and has run no
 * user's code since.  The old one is pinned.  The new one is the caller's own copy.
 */
void
store_note_update(StoreSource *source, HeapTuple old_tuple, HeapTuple new_tuple)
{
	TransactionId xid = GetCurrentTransactionIdIfAny();
	Version old_version = {*old_tuple, HeapTupleHeaderGetXmin(old_tuple->t_data), xid};
	Version new_version = {*new_tuple, xid, InvalidTransactionId};
	Recipient recipients[STORE_BANKS];
	int		  count = find_recipients(source, recipients);

	Assert(HeapTupleHeaderGetRawXmin(new_tuple->t_data) == xid);
	Assert(ItemPointerEquals(&old_tuple->t_data->t_ctid, &new_tuple->t_self));
	for (int i = 0; i < count; i++)
	{
		reserve_changes();
		add_change(source, recipients[i], &old_version, false);
		add_change(source, recipients[i], &new_version, true);
	}
	if (unlikely(committing))
		changes_flush();
}
