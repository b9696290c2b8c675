/*
 * visibility.c
 *		Judging an entry by its xids, as the server judges a heap tuple.
 *
 * Entries have no command ids, so the heap is asked about this transaction's own
 * writes when the snapshot may be too old to see them all.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/transam.h"
#include "access/xact.h"
#include "storage/bufmgr.h"

#include "store/store_private.h"

#define FATE_CACHE_SIZE 4096

typedef enum Verdict
{
	DID_NOT_HAPPEN,
	HAPPENED,
	ASK_HEAP
} Verdict;

/*
 * How a finished transaction ended.  The answer is cached: a fate never changes, and a
 * 64-bit xid is never used again.
 */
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

/*
 * A 64-bit xid within 2^31 of the snapshot's, without taking XidGenLock for every scan.
 * One that was that close to another snapshot with the same xmax still is.
 */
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
judge_xid(Judge *judge, uint64 xid)
{
	XidFate fate;

	if (judge->near_xid == 0)
		judge->near_xid = near_xid(judge->snapshot);

	/* An xid from before a wraparound must not be taken for a recent one. */
	if (xid >= xid_widen(judge->snapshot->xmin, judge->near_xid))
	{
		if (TransactionIdIsCurrentTransactionId((TransactionId) xid))
			return judge->rel != NULL ? ASK_HEAP : HAPPENED;
		if (XidInMVCCSnapshot((TransactionId) xid, judge->snapshot))
			return DID_NOT_HAPPEN;
	}

	fate = xid_fate(xid);
	judge->forgotten |= fate == XID_FORGOTTEN;
	return fate == XID_COMMITTED ? HAPPENED : DID_NOT_HAPPEN;
}

/* Ask the tuple itself, which has command ids. */
static bool
heap_sees(const Judge *judge, const Entry *entry)
{
	HeapTupleData tuple;
	Buffer		  buffer;

	ItemPointerSet(&tuple.t_self, entry->block, entry->offset);
	if (!heap_fetch(judge->rel, judge->snapshot, &tuple, &buffer, false))
		return false;
	ReleaseBuffer(buffer);
	return true;
}

/* If this sets judge->forgotten, the verdict is worthless, and so are the trees. */
bool
judge_sees(Judge *judge, const Entry *entry)
{
	Verdict inserted = entry->xmin == 0 ? HAPPENED : judge_xid(judge, entry->xmin);
	Verdict deleted;

	if (inserted == DID_NOT_HAPPEN)
		return false;
	deleted = entry->xmax == 0 ? DID_NOT_HAPPEN : judge_xid(judge, entry->xmax);
	if (inserted == ASK_HEAP || deleted == ASK_HEAP)
		return heap_sees(judge, entry);
	return deleted == DID_NOT_HAPPEN;
}
