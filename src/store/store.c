/*
 * store.c
 *		Locking, checking and discarding a store.
 *
 * Keep no pointer into a store across store_unlock().  Its next holder may free
 * everything.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "portability/instr_time.h"
#include "storage/s_lock.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "planetree.h"
#include "store/store_private.h"

/* Most holds last a few microseconds, which is less than a sleep would cost. */
#define LOCK_SPINS 100

StoreStats store_stats;

static instr_time locked_at;

TransactionId
database_xmin(void)
{
	HeapTuple	  tuple = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	TransactionId xmin;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);
	xmin = HeapTupleHeaderGetRawXmin(tuple->t_data);
	ReleaseSysCache(tuple);
	return xmin;
}

/* Empty a store.  The caller holds its lock exclusively. */
void
store_clear(StoreShared *shared)
{
	Forest forest;

	pg_atomic_write_u64(&shared->generation, 0);
	forest_attach(&forest, &shared->forest, &shmem_host);
	forest_clear(&forest);
	shared->queue = (XidQueue){ARENA_NULL, ARENA_NULL, 0};
	shared->dirty = false;
}

/*
 * After a lack of memory, spend at most a tenth of the time on builds that are
 * likely to fail again.
 */
static void
discard(Store *store, uint64 generation, bool back_off)
{
	StoreShared *shared = store->shared;

	if (shared == NULL)
		return;
	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	if (pg_atomic_read_u64(&shared->generation) == generation)
	{
		TimestampTz now = GetCurrentTimestamp();

		if (pg_atomic_read_u32(&shared->building))
			shared->build_time = now - shared->build_start;
		shared->retry_time =
			back_off ? now + Max(10 * shared->build_time, USECS_PER_SEC) : 0;
		store_clear(shared);
	}
	LWLockRelease(&shared->lock);
}

/* Empty a store, unless that generation of it is gone already. */
void
store_discard(Store *store, uint64 generation)
{
	discard(store, generation, false);
}

/* Empty a store, whatever it holds, and allow a build at once. */
void
store_reset(Store *store)
{
	if (store_find(store) != NULL)
		discard(store, pg_atomic_read_u64(&store->shared->generation), false);
}

/* Having got the lock, keep it only if this generation is there and sound. */
static bool
enter(Store *store, uint64 generation, LWLockMode mode)
{
	StoreShared *shared = store->shared;

	if (unlikely(pg_atomic_read_u64(&shared->generation) != generation))
	{
		LWLockRelease(&shared->lock);
		return false;
	}
	if (unlikely(shared->dirty || !arena_refresh(&store->forest.arena)))
	{
		LWLockRelease(&shared->lock);
		store_discard(store, generation);
		return false;
	}
	if (mode == LW_EXCLUSIVE)
		shared->dirty = true;
	if (unlikely(planetree_track_lock_timing))
		INSTR_TIME_SET_CURRENT(locked_at);
	return true;
}

static bool
spin_for(LWLock *lock, LWLockMode mode)
{
	for (int i = 0; i < LOCK_SPINS; i++)
	{
		if (LWLockConditionalAcquire(lock, mode))
			return true;
		pg_spin_delay();
	}
	return false;
}

/*
 * Lock one generation of a store.  False, with no lock, if it is gone.
 *
 * An LWLock alone would let overlapping readers keep a writer out for ever.
 */
bool
store_lock(Store *store, uint64 generation, LWLockMode mode)
{
	StoreShared *shared = store->shared;

	if (shared == NULL || generation == 0)
		return false;

	if (mode == LW_SHARED)
	{
		if (pg_atomic_read_u32(&shared->writer_waiting))
		{
			if (!spin_for(&shared->gate, LW_SHARED))
				LWLockAcquire(&shared->gate, LW_SHARED);
			LWLockRelease(&shared->gate);
		}
		if (!spin_for(&shared->lock, LW_SHARED))
			LWLockAcquire(&shared->lock, LW_SHARED);
	}
	else if (!LWLockConditionalAcquire(&shared->lock, LW_EXCLUSIVE))
	{
		if (!spin_for(&shared->gate, LW_EXCLUSIVE))
			LWLockAcquire(&shared->gate, LW_EXCLUSIVE);
		pg_atomic_write_u32(&shared->writer_waiting, 1);
		if (!spin_for(&shared->lock, LW_EXCLUSIVE))
			LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
		pg_atomic_write_u32(&shared->writer_waiting, 0);
		LWLockRelease(&shared->gate);
	}
	return enter(store, generation, mode);
}

/* Lock exclusively, but only if nobody else is using the store. */
bool
store_try_lock(Store *store, uint64 generation)
{
	return LWLockConditionalAcquire(&store->shared->lock, LW_EXCLUSIVE) &&
		   enter(store, generation, LW_EXCLUSIVE);
}

void
store_unlock(Store *store)
{
	StoreShared *shared = store->shared;
	bool		 exclusive = shared->dirty;

	Assert(LWLockHeldByMeInMode(&shared->lock, exclusive ? LW_EXCLUSIVE : LW_SHARED));
	if (unlikely(planetree_track_lock_timing))
	{
		instr_time held;

		INSTR_TIME_SET_CURRENT(held);
		INSTR_TIME_SUBTRACT(held, locked_at);
		*(exclusive ? &store_stats.exclusive_seconds : &store_stats.shared_seconds) +=
			INSTR_TIME_GET_DOUBLE(held);
	}
	if (exclusive)
		shared->dirty = false;
	LWLockRelease(&shared->lock);
}

/*
 * Get the memory that a change just lacked, releasing the exclusive lock
 * meanwhile.  False, with no lock, if the store is gone or had to be given up.
 */
bool
store_make_room(Store *store, uint64 generation)
{
	store_unlock(store);
	if (!shmem_grow())
	{
		store_sweep();
		if (!shmem_grow())
		{
			discard(store, generation, true);
			shmem_drop_spares();
			shmem_trim(true);
			ereport(
				LOG, errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg(
					"planetree is out of shared memory and dropped the trees of a map"),
				errdetail("Its queries will read the table until there is room."),
				errhint(
					"You might need to increase planetree.max_memory, or to end a long transaction."));
			return false;
		}
	}
	return store_lock(store, generation, LW_EXCLUSIVE);
}

/*
 * Compare the store with what the caller knows of its heap.  If it is ready or
 * being built, source->generation says which one.
 */
StoreStatus
store_status(StoreSource *source)
{
	StoreShared	 *shared = store_find(source->store);
	StoreStatus	  status = STORE_MISMATCH;
	TransactionId xmin;
	uint64		  generation;

	if (shared == NULL)
		return STORE_EMPTY;

	/* A build sets the flag before the generation. */
	generation = pg_atomic_read_u64(&shared->generation);
	pg_read_barrier();
	if (likely(generation != 0 && generation == source->generation))
		return pg_atomic_read_u32(&shared->building) ? STORE_BUILDING : STORE_READY;
	if (generation == 0 && shared->retry_time == 0)
		return STORE_EMPTY;

	xmin = database_xmin();
	LWLockAcquire(&shared->lock, LW_SHARED);
	generation = pg_atomic_read_u64(&shared->generation);
	if (shared->key.database != MyDatabaseId ||
		shared->key.trigger != source->store->trigger)
		status = STORE_EMPTY;
	else if (generation == 0)
		status =
			GetCurrentTimestamp() < shared->retry_time ? STORE_NO_MEMORY : STORE_EMPTY;
	else if (shared->database_xmin == xmin &&
			 memcmp(&shared->fingerprint, &source->fingerprint, sizeof(Fingerprint)) ==
				 0)
	{
		source->generation = generation;
		status = pg_atomic_read_u32(&shared->building) ? STORE_BUILDING : STORE_READY;
	}
	LWLockRelease(&shared->lock);
	return status;
}

void
store_add_usage(Store *store, StoreUsage *usage)
{
	StoreShared *shared = store_find(store);

	if (shared == NULL)
		return;
	LWLockAcquire(&shared->lock, LW_SHARED);
	usage->scans += pg_atomic_read_u64(&shared->scans);
	usage->fallback_scans += pg_atomic_read_u64(&shared->fallback_scans);
	usage->bytes += shared->forest.arena.live_bytes;
	usage->reserved_bytes += shared->forest.arena.reserved_bytes;
	LWLockRelease(&shared->lock);
}
