/*
 * bank.c
 *		Locking one generation of a store's trees, and discarding it.
 *
 * Keep no pointer into a bank across bank_unlock().  Its next holder may free
 * everything.
 */
#include "postgres.h"

#include "portability/instr_time.h"
#include "storage/s_lock.h"

#include "planetree.h"
#include "store/store_private.h"

/* Most holds last a few microseconds, which is less than a sleep would cost. */
#define LOCK_SPINS 100

/* How a long job waits, between two steps, for sleepers to wake and take the lock. */
#define COURTESY_NAPS 10
#define COURTESY_NAP_US 20

StoreStats store_stats;

static instr_time locked_at;

/* For zeroed memory, once: a bank outlives the maps that use it. */
void
bank_initialize(BankShared *shared, int tranche)
{
	LWLockInitialize(&shared->lock, tranche);
	LWLockInitialize(&shared->gate, tranche);
	pg_atomic_init_u32(&shared->writer_waiting, 0);
	pg_atomic_init_u32(&shared->sleepers, 0);
	pg_atomic_init_u32(&shared->paused_scans, 0);
	pg_atomic_init_u32(&shared->steps_owed, 0);
	pg_atomic_init_u64(&shared->generation, 0);
	pg_atomic_init_u32(&shared->ready, 0);
}

/* Acquire the bank's lock or its gate. */
static void
spin_then_sleep(BankShared *shared, LWLock *lock, LWLockMode mode)
{
	for (int i = 0; i < LOCK_SPINS; i++)
	{
		if (LWLockConditionalAcquire(lock, mode))
			return;
		pg_spin_delay();
	}
	pg_atomic_fetch_add_u32(&shared->sleepers, 1);
	LWLockAcquire(lock, mode);
	pg_atomic_fetch_sub_u32(&shared->sleepers, 1);
}

/* An LWLock alone would let overlapping readers keep a writer out for ever. */
static void
acquire(BankShared *shared, LWLockMode mode)
{
	Assert(!LWLockHeldByMe(&shared->lock));
	if (mode == LW_SHARED)
	{
		if (pg_atomic_read_u32(&shared->writer_waiting))
		{
			spin_then_sleep(shared, &shared->gate, LW_SHARED);
			LWLockRelease(&shared->gate);
		}
		spin_then_sleep(shared, &shared->lock, LW_SHARED);
	}
	else if (!LWLockConditionalAcquire(&shared->lock, LW_EXCLUSIVE))
	{
		spin_then_sleep(shared, &shared->gate, LW_EXCLUSIVE);
		pg_atomic_write_u32(&shared->writer_waiting, 1);
		spin_then_sleep(shared, &shared->lock, LW_EXCLUSIVE);
		pg_atomic_write_u32(&shared->writer_waiting, 0);
		LWLockRelease(&shared->gate);
	}
}

/* Having got the lock, keep it only if this generation is there, sound and mapped. */
static bool
enter(Bank *bank, uint64 generation, LWLockMode mode)
{
	BankShared *shared = bank->shared;

	for (;;)
	{
		bool gone = bank_generation(bank) != generation;
		bool unsound = shared->dirty ||
					   generation <= pg_atomic_read_u64(&shared_root->last_revoked);

		if (likely(!gone && !unsound && arena_refresh(&bank->forest.arena)))
			break;
		LWLockRelease(&shared->lock);
		if (!gone && unsound)
			bank_discard(bank, generation);
		if (gone || unsound || !segments_map_missing())
			return false;
		acquire(shared, mode);
	}

	if (mode == LW_EXCLUSIVE)
		shared->dirty = true;
	if (unlikely(planetree_track_lock_timing))
		INSTR_TIME_SET_CURRENT(locked_at);
	return true;
}

/*
 * Lock one generation of a bank, ready or not.  False, with no lock, if it is gone or
 * this process cannot map its memory.  The caller holds no LWLock.
 */
bool
bank_lock(Bank *bank, uint64 generation, LWLockMode mode)
{
	Assert(generation != 0);
	if (bank->shared == NULL)
		return false;
	acquire(bank->shared, mode);
	return enter(bank, generation, mode);
}

/* Lock exclusively, but only if nobody else is using the bank. */
bool
bank_try_lock(Bank *bank, uint64 generation)
{
	return LWLockConditionalAcquire(&bank->shared->lock, LW_EXCLUSIVE) &&
		   enter(bank, generation, LW_EXCLUSIVE);
}

static void
count_hold(bool exclusive)
{
	instr_time held;
	double	   seconds;

	INSTR_TIME_SET_CURRENT(held);
	INSTR_TIME_SUBTRACT(held, locked_at);
	seconds = INSTR_TIME_GET_DOUBLE(held);
	*(exclusive ? &store_stats.exclusive_seconds : &store_stats.shared_seconds) +=
		seconds;
	store_stats.holds++;
	store_stats.longest_hold = Max(store_stats.longest_hold, seconds);
}

/* Release the lock in either mode.  An exclusive holder has left the trees sound. */
void
bank_unlock(Bank *bank)
{
	BankShared *shared = bank->shared;
	bool		exclusive = shared->dirty;

	Assert(LWLockHeldByMeInMode(&shared->lock, exclusive ? LW_EXCLUSIVE : LW_SHARED));
	if (unlikely(planetree_track_lock_timing))
		count_hold(exclusive);
	if (exclusive)
		shared->dirty = false;
	LWLockRelease(&shared->lock);
	if (exclusive)
		segments_after_unlock();
}

/*
 * Call this between the steps of a long job.  An LWLock goes to whoever asks first
 * once it is free, so the job would have it again before a sleeper had woken up, and
 * its short holds would add up to one long one.
 */
void
bank_let_others_in(const Bank *bank)
{
	Assert(!LWLockHeldByMe(&bank->shared->lock));
	for (int i = 0;
		 i < COURTESY_NAPS && pg_atomic_read_u32(&bank->shared->sleepers) > 0; i++)
		pg_usleep(COURTESY_NAP_US);
	CHECK_FOR_INTERRUPTS();
}

/* End a generation, unless it is gone already.  This needs no segment to be mapped. */
void
bank_retire(Bank *bank, uint64 generation)
{
	BankShared *shared = bank->shared;

	acquire(shared, LW_EXCLUSIVE);
	if (bank_generation(bank) == generation)
	{
		pg_atomic_write_u32(&shared->ready, 0);
		pg_atomic_write_u64(&shared->generation, 0);
	}
	LWLockRelease(&shared->lock);
}

/*
 * Free the chunks of a bank that has been retired.  They are listed in their own
 * headers, so a process that cannot map them returns false, and leaves them to the
 * next build.  The caller holds no LWLock.
 */
bool
bank_reclaim(Bank *bank)
{
	BankShared *shared = bank->shared;
	ArenaState	chunks = {0};

	for (bool done = false; !done;)
	{
		acquire(shared, LW_EXCLUSIVE);
		done = bank_generation(bank) != 0;
		if (!done && arena_refresh(&bank->forest.arena))
		{
			forest_take_chunks(&bank->forest, &chunks);
			shared->queue = (XidQueue){ARENA_NULL, ARENA_NULL, 0};
			shared->dirty = false;
			done = true;
		}
		LWLockRelease(&shared->lock);
		if (!done && !segments_map_missing())
			return false;
	}
	return arena_clear(&chunks, &segments_host);
}

/* Retire a generation and free its memory.  The caller holds no LWLock. */
void
bank_discard(Bank *bank, uint64 generation)
{
	if (bank->shared == NULL)
		return;
	bank_retire(bank, generation);
	(void) bank_reclaim(bank);
	segments_trim(true);
}
