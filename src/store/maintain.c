/*
 * maintain.c
 *		A bank's housekeeping: settling xids, and tending the trees.
 *
 * There is no background process.  Each batch of writes does a little more than it
 * causes, readers help when the lock is free, and the views do all that can be done.
 *
 * Long scans that overlap without a break would keep tending out for good.  So we count
 * the steps that it is denied.  Once they are many, each new long scan stands aside until
 * the older ones have ended, and makes up those steps.  Short scans never wait
 * for other scans.
 */
#include "postgres.h"

#include "storage/latch.h"
#include "storage/procarray.h"
#include "utils/wait_event.h"

#include "store/store_private.h"

/* Tending is overdue when it is owed this many steps. */
#define OVERDUE_STEPS 64

/* A scan stands aside for no longer than this, in case another is stuck. */
#define MAX_CATCH_UP_WAIT_MS 1000

/*
 * Get the memory that tending just lacked.  As bank_relock_with_room(), but finished
 * trees give right answers whether they are tended or not, so they are not given up.
 */
static bool
relock_for_tending(Bank *bank, uint64 generation)
{
	bool grown;

	if (!bank_is_ready(bank))
		return bank_relock_with_room(bank, generation);

	bank_unlock(bank);
	grown = segments_grow() == GROW_DONE;
	if (!bank_lock(bank, generation, LW_EXCLUSIVE))
		return false;
	if (!grown)
		forest_postpone_tending(&bank->forest);
	return true;
}

/*
 * Settle and tend about budget entries each, and then release the exclusive lock.
 * False if the generation is gone.
 */
bool
bank_maintain_and_unlock(Bank *bank, uint64 generation, int64 budget)
{
	BankShared *shared = bank->shared;
	uint32		owed;

	AssertBankLockedExclusively(bank);
	if (!bank_settle(bank, budget))
	{
		/* Left dirty, the bank is of no use to anyone who gets in before the discard. */
		LWLockRelease(&shared->lock);
		bank_discard(bank, generation);
		return false;
	}

	/* Compacting would be wasted while most entries may yet be removed. */
	shared->forest.may_compact = shared->queue.length <= shared->forest.count;

	/* Tending moves entries, which a paused scan could then miss or meet twice. */
	while (pg_atomic_read_u32(&shared->paused_scans) == 0 &&
		   !forest_tend(&bank->forest, budget))
	{
		if (!relock_for_tending(bank, generation))
			return false;
	}

	/* The count is only a hint, so it may lose an update to bank_owe_tending(). */
	owed = pg_atomic_read_u32(&shared->steps_owed);
	if (!forest_needs_tending(&shared->forest))
		owed = 0;
	else if (pg_atomic_read_u32(&shared->paused_scans) > 0)
		owed++;
	else if (owed > 0)
		owed--;
	pg_atomic_write_u32(&shared->steps_owed, owed);

	bank_unlock(bank);
	return true;
}

/*
 * Tend for about as long as a search has just wasted for want of it, but for one step at
 * least.  No lock is held, and we wait for it.
 *
 * While a cohort is being filed again, each search of what is left of it can cost as much
 * as reading the plane.  With one step for each, the total would be quadratic.
 */
void
bank_repay(Bank *bank, uint64 generation, uint64 waste)
{
	uint64 steps = waste / FILING_WORK / STEP_BUDGET + 1;

	while (steps-- > 0 && bank_lock(bank, generation, LW_EXCLUSIVE))
	{
		if (!forest_needs_tending(&bank->shared->forest) ||
			pg_atomic_read_u32(&bank->shared->paused_scans) > 0)
			steps = 0;
		if (!bank_maintain_and_unlock(bank, generation, STEP_BUDGET))
			break;
		bank_let_others_in(bank);
	}
}

/* Note that a reader would have tended the trees, if it could have got the lock. */
void
bank_owe_tending(Bank *bank)
{
	pg_atomic_fetch_add_u32(&bank->shared->steps_owed, 1);
}

bool
bank_tending_is_overdue(const Bank *bank)
{
	return pg_atomic_read_u32(&bank->shared->steps_owed) >= OVERDUE_STEPS;
}

/* Make up the steps that tending is owed, waiting for scans to end.  No lock is held. */
void
bank_catch_up(Bank *bank, uint64 generation)
{
	BankShared *shared = bank->shared;
	uint32		steps_left = pg_atomic_read_u32(&shared->steps_owed);
	int			waited_ms = 0;

	while (steps_left > 0 && pg_atomic_read_u32(&shared->steps_owed) > 0 &&
		   bank_lock(bank, generation, LW_EXCLUSIVE))
	{
		if (pg_atomic_read_u32(&shared->paused_scans) == 0)
		{
			if (!bank_maintain_and_unlock(bank, generation, 2 * STEP_BUDGET))
				break;
			steps_left--;
			bank_let_others_in(bank);
			continue;
		}

		bank_unlock(bank);
		if (++waited_ms > MAX_CATCH_UP_WAIT_MS)
		{
			/* Spare the scans that follow the same wait, for a while. */
			pg_atomic_write_u32(&shared->steps_owed, 0);
			break;
		}
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 1,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Do all the housekeeping that can be done now, in short steps. */
void
store_tidy(StoreSource *source, Relation rel)
{
	int64  steps_left = -1;
	uint64 generation;
	Bank  *bank;

	(void) GetOldestNonRemovableTransactionId(rel); /* brings the horizon up to date */

	while (steps_left != 0 &&
		   (bank = store_lock_ready(source, LW_EXCLUSIVE, &generation)) != NULL)
	{
		BankShared *shared = bank->shared;

		/* Busy writers must not keep us here, so allow for what there is at first. */
		if (steps_left < 0)
		{
			uint64 work = shared->queue.length +
						  TENDING_PER_ENTRY * shared->forest.count +
						  shared->forest.arena.reserved_bytes / sizeof(Entry);

			steps_left = (int64) (work / STEP_BUDGET) + 2;
			forest_resume_tending(&bank->forest);
		}
		shared->forest.may_compact = shared->queue.length <= shared->forest.count;
		if (!bank_can_settle(bank) && (!forest_needs_tending(&shared->forest) ||
									   pg_atomic_read_u32(&shared->paused_scans) > 0))
			steps_left = 1;
		if (!bank_maintain_and_unlock(bank, generation, STEP_BUDGET))
			break;
		steps_left--;
		bank_let_others_in(bank);
	}
	segments_trim(false);
}
