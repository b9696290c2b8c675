/*
 * build.c
 *		Filling a store from its heap, while others go on writing.
 *
 * The empty store is published first, and only then is the heap read.  A writer
 * looks for a store after each heap write.  So the builder or the writer sees
 * every change, and if both do, the writer's entry stands.
 *
 * Recently dead versions are entered too, for snapshots older than the store.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "store/store_private.h"

/* Entries placed under one hold of the lock, once the heap is read. */
#define PLACE_BATCH 1024

typedef struct Build
{
	StoreSource			*source;
	Relation			 rel;
	BufferAccessStrategy strategy;
	TransactionId		 oldest_xmin;
	uint64				 next_xid;
	int					 nrows;
	ForestRow			 rows[MaxHeapTuplesPerPage];
	HeapTupleData		 tuples[MaxHeapTuplesPerPage];
	TransactionId		 xmins[MaxHeapTuplesPerPage];
	TransactionId		 xmaxes[MaxHeapTuplesPerPage];
} Build;

/* The build under way in this backend, for build_abort(). */
static Store		   *claimed_store;
static uint64			claimed_generation;
static SubTransactionId claimed_subxact;

/* An abort must not leave writers filling a store that nobody will finish. */
void
build_abort(SubTransactionId from)
{
	Store *store = claimed_store;

	if (store != NULL && claimed_subxact >= from)
	{
		claimed_store = NULL;
		store_discard(store, claimed_generation);
	}
}

/* False if the header went to another map meanwhile. */
static bool
publish(StoreSource *source, StoreShared *shared)
{
	Store		 *store = source->store;
	TransactionId xmin = database_xmin();
	bool		  ours;

	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	ours =
		shared->key.database == MyDatabaseId && shared->key.trigger == store->trigger;
	if (ours)
	{
		store_clear(shared);
		forest_init(&store->forest, row_fields(&source->layout), source->extent, true);
		shared->fingerprint = source->fingerprint;
		shared->database_xmin = xmin;
		shared->build_start = GetCurrentTimestamp();
		shared->retry_time = 0;
		pg_atomic_write_u32(&shared->building, 1);
		source->generation = pg_atomic_add_fetch_u64(&shmem_root()->generations, 1);
		pg_atomic_write_u64(&shared->generation, source->generation);

		claimed_store = store;
		claimed_generation = source->generation;
		claimed_subxact = GetCurrentSubTransactionId();
	}
	LWLockRelease(&shared->lock);

	/* Before the new trees take a hold on the old ones' segments. */
	shmem_trim(true);
	return ours;
}

/* Collect the tuples of a locked page that some snapshot may see. */
static int
collect_tuples(Build *build, Buffer buffer, BlockNumber block)
{
	Page		 page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	int			 count = 0;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId		line = PageGetItemId(page, offset);
		HeapTuple	tuple = &build->tuples[count];
		HTSV_Result state;

		if (!ItemIdIsNormal(line))
			continue;
		tuple->t_len = ItemIdGetLength(line);
		tuple->t_data = (HeapTupleHeader) PageGetItem(page, line);
		tuple->t_tableOid = RelationGetRelid(build->rel);
		ItemPointerSet(&tuple->t_self, block, offset);

		/* A speculative tuple reaches us through its trigger, if it stays. */
		state = PageIsAllVisible(page)
					? HEAPTUPLE_LIVE
					: HeapTupleSatisfiesVacuum(tuple, build->oldest_xmin, buffer);
		if (state == HEAPTUPLE_DEAD || (state == HEAPTUPLE_INSERT_IN_PROGRESS &&
										HeapTupleHeaderIsSpeculative(tuple->t_data)))
			continue;
		build->xmins[count] = HeapTupleHeaderGetXmin(tuple->t_data);
		build->xmaxes[count] = state == HEAPTUPLE_LIVE ? InvalidTransactionId
													   : tuple_updater(tuple->t_data);
		count++;
	}
	return count;
}

static void
read_page(Build *build, BlockNumber block)
{
	Buffer buffer = ReadBufferExtended(build->rel, MAIN_FORKNUM, block, RBM_NORMAL,
									   build->strategy);
	int	   count;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	count = collect_tuples(build, buffer, block);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	build->nrows = 0;
	for (int i = 0; i < count; i++)
	{
		ForestRow *row = &build->rows[build->nrows];

		if (!row_read(&build->source->layout, &build->tuples[i], row))
			continue;
		if (TransactionIdFollowsOrEquals(build->xmins[i], build->oldest_xmin))
			row->entry.xmin = xid_widen(build->xmins[i], build->next_xid);
		if (TransactionIdIsValid(build->xmaxes[i]))
			row->entry.xmax = xid_widen(build->xmaxes[i], build->next_xid);
		build->nrows++;
	}
	ReleaseBuffer(buffer);
}

/* Last to first, so that the page's array of keys is sized once. */
static bool
enter_page(Build *build)
{
	Store *store = build->source->store;
	uint64 generation = build->source->generation;

	if (!store_lock(store, generation, LW_EXCLUSIVE))
		return false;
	for (int i = build->nrows - 1; i >= 0; i--)
	{
		const ForestRow *row = &build->rows[i];

		while (forest_find(&store->forest, row->entry.block, row->entry.offset) ==
				   NULL &&
			   !store_put(store, row))
		{
			if (!store_make_room(store, generation))
				return false;
		}
	}
	store_unlock(store);
	return true;
}

static bool
read_heap(StoreSource *source, Relation rel)
{
	MemoryContext page_context = AllocSetContextCreate(
		CurrentMemoryContext, "planetree build", ALLOCSET_DEFAULT_SIZES);
	Build	   *build;
	BlockNumber blocks = RelationGetNumberOfBlocks(rel);
	bool		alive = true;

	/* Zeroed, as the unused end of a plane's name is copied to shared memory. */
	build = palloc0(sizeof(Build));
	build->source = source;
	build->rel = rel;
	build->strategy = GetAccessStrategy(BAS_BULKREAD);
	build->oldest_xmin = GetOldestNonRemovableTransactionId(rel);
	build->next_xid = U64FromFullTransactionId(ReadNextFullTransactionId());

	for (BlockNumber block = 0; alive && block < blocks; block++)
	{
		MemoryContext caller = MemoryContextSwitchTo(page_context);

		CHECK_FOR_INTERRUPTS();
		read_page(build, block);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(page_context);
		fault_point(FAULT_BUILD);
		alive = enter_page(build);
	}

	FreeAccessStrategy(build->strategy);
	pfree(build);
	MemoryContextDelete(page_context);
	return alive;
}

/* Choose each plane's frame and place its entries, then mark the store ready. */
static void
finish(Store *store, uint64 generation)
{
	int64 rounds = -1;

	fault_point(FAULT_BUILD_END);
	while (store_lock(store, generation, LW_EXCLUSIVE))
	{
		StoreShared *shared = store->shared;

		/* Writers can make more planes due, which need not keep us here. */
		if (rounds < 0)
			rounds = (int64) (2 * shared->forest.count / PLACE_BATCH) + 1;
		shared->forest.loading = false;
		if (shared->forest.due == ARENA_NULL || rounds-- == 0)
		{
			shared->build_time = GetCurrentTimestamp() - shared->build_start;
			pg_atomic_write_u32(&shared->building, 0);
			store_unlock(store);
			return;
		}
		if (!store_maintain(store, generation, PLACE_BATCH))
			return;
		CHECK_FOR_INTERRUPTS();
	}
}

/*
 * Replace a store that is empty or has another fingerprint.  If another backend
 * is building it, wait for that, or else return STORE_BUILDING.
 *
 * The caller's snapshot keeps any version that is deleted meanwhile from being
 * pruned, and so its TID from being reused.
 */
StoreStatus
store_build(StoreSource *source, Relation rel, bool wait)
{
	Store	   *store = source->store;
	LOCKTAG		tag;
	StoreStatus status;

	Assert(ActiveSnapshotSet());
	if (store_find_or_create(store) == NULL)
		return STORE_NO_MEMORY;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, TriggerRelationId, store->trigger, 1);
	if (LockAcquire(&tag, ExclusiveLock, false, !wait) == LOCKACQUIRE_NOT_AVAIL)
		return STORE_BUILDING;

	/* With the lock free, a store that is still being built was abandoned. */
	status = store_status(source);
	if (status != STORE_READY && status != STORE_NO_MEMORY)
	{
		store_sweep();
		if (store_find(store) != NULL && publish(source, store->shared) &&
			read_heap(source, rel))
			finish(store, source->generation);
		claimed_store = NULL;
		status = store_status(source);
	}
	(void) LockRelease(&tag, ExclusiveLock, false);
	return status;
}
