/*
 * scan.c
 *		Find the rows of a store that a snapshot can see.
 *
 * A settled entry is visible to everyone.  Any other is judged by its xids, and
 * the heap is read only for this transaction's own recent writes.
 *
 * A scan gathers its whole answer before the caller uses any of it, so if the
 * store goes away meanwhile, the caller can start again from the table.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "store/store_private.h"

/*
 * A reader helps out once it has judged this many unsettled entries, or while
 * entries are being moved.  So a map gets tidy even if the writers stop.
 */
#define HELP_AFTER 2048
#define HELP_BUDGET 512

typedef struct StoreScan
{
	Store	*store;
	uint64	 generation;
	Snapshot snapshot;
	Relation rel; /* open if the heap may have to be asked */
	uint64	 near_xid;
	bool	 locked;
	bool	 forgotten; /* met an xid that the commit log no longer has */
} StoreScan;

typedef enum Verdict
{
	DID_NOT_HAPPEN,
	HAPPENED,
	ASK_HEAP
} Verdict;

/* The store that a scan of this backend is paused in. */
static StoreShared *paused_in;

void
scan_abort(void)
{
	if (paused_in != NULL)
		pg_atomic_fetch_sub_u32(&paused_in->paused_scans, 1);
	paused_in = NULL;
}

/* A recent 64-bit xid, without taking XidGenLock for every scan. */
static uint64
near_xid(Snapshot snapshot)
{
	static uint64		 cached;
	static uint64		 cached_serial;
	static TransactionId cached_xmax;

	if (cached_serial != xact_serial || cached_xmax != snapshot->xmax)
	{
		cached = U64FromFullTransactionId(ReadNextFullTransactionId());
		cached_serial = xact_serial;
		cached_xmax = snapshot->xmax;
	}
	return cached;
}

/* Does the snapshot see what this transaction did? */
static Verdict
judge(StoreScan *scan, uint64 xid)
{
	XidFate fate;

	if (scan->near_xid == 0)
		scan->near_xid = near_xid(scan->snapshot);

	/* An xid from before a wraparound must not be taken for a recent one. */
	if (xid >= xid_widen(scan->snapshot->xmin, scan->near_xid))
	{
		if (TransactionIdIsCurrentTransactionId((TransactionId) xid))
			return scan->rel != NULL ? ASK_HEAP : HAPPENED;
		if (XidInMVCCSnapshot((TransactionId) xid, scan->snapshot))
			return DID_NOT_HAPPEN;
	}

	fate = xid_fate(xid);
	scan->forgotten |= fate == XID_FORGOTTEN;
	return fate == XID_COMMITTED ? HAPPENED : DID_NOT_HAPPEN;
}

static bool
heap_sees(const StoreScan *scan, const Entry *entry)
{
	HeapTupleData tuple;
	Buffer		  buffer;

	ItemPointerSet(&tuple.t_self, entry->block, entry->offset);
	if (!heap_fetch(scan->rel, scan->snapshot, &tuple, &buffer, false))
		return false;
	ReleaseBuffer(buffer);
	return true;
}

static bool
scan_visible(Search *search, const Entry *entry)
{
	StoreScan *scan = search->context;
	Verdict	   inserted = entry->xmin == 0 ? HAPPENED : judge(scan, entry->xmin);
	Verdict	   deleted;

	scan->store->unsettled_seen++;
	if (inserted == DID_NOT_HAPPEN)
		return false;
	deleted = entry->xmax == 0 ? DID_NOT_HAPPEN : judge(scan, entry->xmax);
	if (inserted == ASK_HEAP || deleted == ASK_HEAP)
		return heap_sees(scan, entry);
	return deleted == DID_NOT_HAPPEN;
}

/*
 * Let in a waiting writer, or a cancel.  Our snapshot keeps the entries that it
 * sees from being removed, and paused_scans keeps them from changing trees.
 */
static bool
scan_pause(Search *search)
{
	StoreScan	*scan = search->context;
	StoreShared *shared = scan->store->shared;

	if (!pg_atomic_read_u32(&shared->writer_waiting) && !InterruptPending &&
		fault_armed != FAULT_PAUSE)
		return true;

	pg_atomic_fetch_add_u32(&shared->paused_scans, 1);
	paused_in = shared;
	store_unlock(scan->store);
	fault_point(FAULT_PAUSE);
	CHECK_FOR_INTERRUPTS();
	scan->locked = store_lock(scan->store, scan->generation, LW_SHARED);
	scan_abort();
	return scan->locked;
}

/* SearchHost.resize, in the current memory context. */
void *
search_resize(void *memory, size_t size)
{
	return memory != NULL ? repalloc_huge(memory, size)
						  : MemoryContextAllocHuge(CurrentMemoryContext, size);
}

static const SearchHost scan_host = {search_resize, scan_visible, scan_pause};

static bool
lock_for_reading(StoreSource *source)
{
	changes_flush();
	return store_lock(source->store, source->generation, LW_SHARED);
}

static bool
search_plane(StoreScan *scan, StoreSource *source, const MapQuery *query,
			 Search *search)
{
	Store *store = source->store;
	bool   due;

	scan->locked = lock_for_reading(source);
	if (!scan->locked)
		return false;
	fault_point(FAULT_SCAN);
	search_forest(search, &store->forest, query);
	if (!scan->locked)
		return false;
	due = store_is_untidy(store->shared);
	store_unlock(store);

	if (scan->forgotten)
	{
		store_discard(store, scan->generation);
		return false;
	}
	if ((due || store->unsettled_seen >= HELP_AFTER) &&
		store_try_lock(store, scan->generation))
	{
		store->unsettled_seen = 0;
		(void) store_maintain(store, scan->generation, HELP_BUDGET);
	}
	return true;
}

/*
 * Add a ready store's hits to a search; with no plane, those of every plane.
 * False means that the store is gone, and the hits are worthless.
 */
bool
store_search(StoreSource *source, const MapQuery *query, Snapshot snapshot,
			 Search *search)
{
	StoreScan scan = {
		.store = source->store, .generation = source->generation, .snapshot = snapshot};
	bool alive;

	/* Otherwise the snapshot sees every write of ours that has not been undone. */
	if (changes_newest_command != InvalidCommandId &&
		snapshot->curcid <= changes_newest_command)
		scan.rel = table_open(source->fingerprint.relid, NoLock);

	search->host = &scan_host;
	search->context = &scan;
	search->nodes = search->entries = 0;
	search->ended = false;
	alive = search_plane(&scan, source, query, search);
	search->context = NULL;
	store_stats.nodes += search->nodes;
	store_stats.entries += search->entries;

	if (scan.rel != NULL)
		table_close(scan.rel, NoLock);
	return alive;
}

/* Append a PlaneInfo for each plane that has entries, visible or not. */
bool
store_list_planes(StoreSource *source, List **planes)
{
	const Forest *forest = &source->store->forest;
	PlaneListing  listing = {0};
	PlaneFacts	  facts;

	if (!lock_for_reading(source))
		return false;
	while (forest_next_plane(forest, &listing, &facts))
	{
		PlaneInfo *info = palloc(sizeof(PlaneInfo));

		*info = (PlaneInfo){.name = facts.name,
							.frame = facts.frame,
							.entries = facts.count,
							.bytes = facts.bytes,
							.settled = source->store->shared->queue.length == 0};
		*planes = lappend(*planes, info);
	}
	store_unlock(source->store);
	return true;
}

/* Roughly how many entries a box holds or, with no box, a cube around an entry. */
bool
store_estimate(StoreSource *source, const PlaneName *plane, const GeomBox *box,
			   double half_width, double *inside, double *total)
{
	const Forest *forest = &source->store->forest;

	if (!lock_for_reading(source))
		return false;
	*inside = box != NULL ? forest_estimate(forest, plane, box)
						  : forest_estimate_around(forest, half_width);
	*total = (double) forest->state->count;
	store_unlock(source->store);
	return true;
}

/* Copy out the entry for a TID.  False if there is none, or no store. */
bool
store_fetch(StoreSource *source, ItemPointer tid, ForestRow *row)
{
	const Forest *forest = &source->store->forest;
	const Entry	 *entry;

	if (!lock_for_reading(source))
		return false;
	entry = forest_find(forest, ItemPointerGetBlockNumber(tid),
						ItemPointerGetOffsetNumber(tid));
	if (entry != NULL)
		forest_copy_row(forest, entry, row);
	store_unlock(source->store);
	return entry != NULL;
}

/* A description of the first fault in the store's structure, or NULL. */
const char *
store_validate(StoreSource *source)
{
	const char *fault;

	if (!lock_for_reading(source))
		return NULL;
	fault = forest_validate(&source->store->forest);
	store_unlock(source->store);
	return fault;
}
