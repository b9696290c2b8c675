/*
 * maintain.c
 *		A bank's housekeeping: settling xids, and tending the trees.
 *
 * There is no background process.  Each batch of writes does a little more than it
 * causes, readers help when the lock is free, and the views do all that can be done.
 */
#include "postgres.h"

#include "storage/procarray.h"

#include "store/store_private.h"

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
	bank_unlock(bank);
	return true;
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
