/*
 * inspect.c
 *		Reading a store for the views, the planner and planemap_check().
 *
 * A function returns false if the store has no finished trees for the source, or
 * lost them meanwhile.  What takes long is done in steps, all on one generation.
 */
#include "postgres.h"

#include "store/store_private.h"

/* Finding the next plane can mean reading a whole segment of their table. */
#define PLANES_PER_STEP 32

/* Release a shared lock and take it again, so that writers and cancels get in. */
static bool
relock(Bank *bank, uint64 generation)
{
	bank_unlock(bank);
	fault_point(FAULT_PAUSE);
	CHECK_FOR_INTERRUPTS();
	return bank_lock(bank, generation, LW_SHARED);
}

/* Append a PlaneInfo for each plane that has entries, visible or not. */
bool
store_list_planes(StoreSource *source, List **planes)
{
	uint64		 generation;
	Bank		*bank = store_lock_ready(source, LW_SHARED, &generation);
	PlaneListing listing = {0};
	PlaneFacts	 facts;

	if (bank == NULL)
		return false;
	for (int count = 1; forest_next_plane(&bank->forest, &listing, &facts); count++)
	{
		PlaneInfo *info = palloc(sizeof(PlaneInfo));

		*info = (PlaneInfo){.name = facts.name,
							.entries = facts.count,
							.bytes = facts.bytes,
							.settled = bank->shared->queue.length == 0};
		*planes = lappend(*planes, info);
		if (count % PLANES_PER_STEP == 0 && !relock(bank, generation))
			return false;
	}
	bank_unlock(bank);
	return true;
}

/* If there are no trees, the planner will guess; see store_take_guess(). */
static Bank *
lock_for_planning(StoreSource *source, uint64 *generation)
{
	Bank *bank = store_lock_ready(source, LW_SHARED, generation);

	source->store->guessed |= bank == NULL;
	return bank;
}

/* Roughly how many entries a box holds or, with no box, a cube around an entry. */
bool
store_estimate(StoreSource *source, const PlaneName *plane, const GeomBox *box,
			   double half_width, StoreEstimate *estimate)
{
	uint64 generation;
	Bank  *bank = lock_for_planning(source, &generation);

	if (bank == NULL)
		return false;
	estimate->inside = box != NULL ? forest_estimate(&bank->forest, plane, box)
								   : forest_estimate_around(&bank->forest, half_width);
	estimate->entries = (double) bank->shared->forest.count;
	bank_unlock(bank);
	return true;
}

/* The number of planes that have entries, or 0 if there are no finished trees. */
double
store_count_planes(StoreSource *source)
{
	uint64 generation;
	Bank  *bank = lock_for_planning(source, &generation);
	double planes;

	if (bank == NULL)
		return 0;
	planes = bank->shared->forest.nplanes;
	bank_unlock(bank);
	return planes;
}

/* Copy out the entry for a TID, visible or not.  *found says whether there is one. */
bool
store_fetch(StoreSource *source, ItemPointer tid, ForestRow *row, bool *found)
{
	uint64		 generation;
	Bank		*bank = store_lock_ready(source, LW_SHARED, &generation);
	const Entry *entry;

	if (bank == NULL)
		return false;
	entry = forest_find(&bank->forest, ItemPointerGetBlockNumber(tid),
						ItemPointerGetOffsetNumber(tid));
	*found = entry != NULL;
	if (*found)
	{
		forest_copy_row(&bank->forest, entry, row);
		if (row->figure.size > 0)
			row->figure.bytes =
				memcpy(palloc(row->figure.size), row->figure.bytes, row->figure.size);
	}
	bank_unlock(bank);
	return true;
}

/* Set *damage to a description of the first flaw in the trees' structure, or to NULL. */
bool
store_validate(StoreSource *source, const char **damage)
{
	Validation progress = {0};
	uint64	   generation;
	Bank	  *bank;

	if (unlikely(fault_armed == FAULT_DAMAGE))
		store_damage(source, fault_number());

	bank = store_lock_ready(source, LW_SHARED, &generation);
	if (bank == NULL)
		return false;
	while ((*damage = forest_validate_step(&bank->forest, &progress, STEP_BUDGET)) ==
			   NULL &&
		   !progress.done)
	{
		if (!relock(bank, generation))
			return false;
	}
	bank_unlock(bank);
	return true;
}
