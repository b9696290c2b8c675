/*
 * snapshot.c
 *		Telling whether two snapshots see the same transactions.
 *
 * No summary of a snapshot will do.  Its counts of running transactions can be equal
 * while the transactions differ, because one that is being prepared is listed twice.
 * So we keep a copy of the last snapshot, and compare all of it.
 */
#include "postgres.h"

#include "storage/procarray.h"
#include "utils/memutils.h"

#include "map/snapshot.h"
#include "store/store.h"

static SnapshotData last;
static uint64		last_xact_serial;
static uint64		serial;

/* An overflowed snapshot has a count of subtransactions, but may have no list. */
static int32
listed_subxids(Snapshot snapshot)
{
	return snapshot->suboverflowed && !snapshot->takenDuringRecovery
			   ? 0
			   : snapshot->subxcnt;
}

static bool
same_xids(const TransactionId *a, const TransactionId *b, size_t count)
{
	return count == 0 || memcmp(a, b, count * sizeof(TransactionId)) == 0;
}

static bool
same_as_last(Snapshot snapshot)
{
	return last_xact_serial == xact_serial && snapshot->xmin == last.xmin &&
		   snapshot->xmax == last.xmax && snapshot->xcnt == last.xcnt &&
		   snapshot->suboverflowed == last.suboverflowed &&
		   snapshot->takenDuringRecovery == last.takenDuringRecovery &&
		   listed_subxids(snapshot) == last.subxcnt &&
		   same_xids(snapshot->xip, last.xip, last.xcnt) &&
		   same_xids(snapshot->subxip, last.subxip, last.subxcnt);
}

/*
 * A number, never 0, that is equal for two snapshots only if they see the work of the
 * same other transactions.  It may differ although they do.  It says nothing of this
 * transaction's own writes.
 */
uint64
snapshot_serial(Snapshot snapshot)
{
	if (snapshot->snapshot_type != SNAPSHOT_MVCC)
	{
		last_xact_serial = 0;
		return ++serial;
	}
	if (likely(same_as_last(snapshot)))
		return serial;

	if (last.xip == NULL)
	{
		size_t xids = GetMaxSnapshotXidCount();

		last.xip =
			MemoryContextAlloc(TopMemoryContext, (xids + GetMaxSnapshotSubxidCount()) *
													 sizeof(TransactionId));
		last.subxip = last.xip + xids;
	}
	last_xact_serial = xact_serial;
	last.xmin = snapshot->xmin;
	last.xmax = snapshot->xmax;
	last.suboverflowed = snapshot->suboverflowed;
	last.takenDuringRecovery = snapshot->takenDuringRecovery;
	last.xcnt = snapshot->xcnt;
	last.subxcnt = listed_subxids(snapshot);
	if (last.xcnt > 0)
		memcpy(last.xip, snapshot->xip, last.xcnt * sizeof(TransactionId));
	if (last.subxcnt > 0)
		memcpy(last.subxip, snapshot->subxip, last.subxcnt * sizeof(TransactionId));
	return ++serial;
}
