/*
 * inspect.c
 *		Reading a store for the views, the planner and planemap_check().
 *
 * A function returns false if the store has no finished trees for the source, or
 * lost them meanwhile.  What takes long is done in steps, all on one generation.
 */
#include "postgres.h"

#include "store/store_private.h"

/* Release a shared lock and take it again, so that writers and cancels get in. */
static bool
relock(Slot *slot, uint64 generation)
{
	slot_unlock(slot);
	fault_point(FAULT_PAUSE);
	CHECK_FOR_INTERRUPTS();
	return slot_lock(slot, generation, LW_SHARED);
}

/* Append a PlaneInfo for each plane that has entries, visible or not. */
bool
store_list_planes(StoreSource *source, List **planes)
{
	uint64		 generation;
	Slot		*slot = store_lock_ready(source, LW_SHARED, &generation);
	PlaneListing listing = {0};
	PlaneFacts	 facts;

	if (slot == NULL)
		return false;
	for (int count = 1; forest_next_plane(&slot->forest, &listing, &facts); count++)
	{
		PlaneInfo *info = palloc(sizeof(PlaneInfo));

		*info = (PlaneInfo){.name = facts.name,
							.entries = facts.count,
							.bytes = facts.bytes,
							.settled = slot->shared->queue.length == 0};
		*planes = lappend(*planes, info);
		if (count % STEP_BUDGET == 0 && !relock(slot, generation))
			return false;
	}
	slot_unlock(slot);
	return true;
}

/* Roughly how many entries a box holds or, with no box, a cube around an entry. */
bool
store_estimate(StoreSource *source, const PlaneName *plane, const GeomBox *box,
			   double half_width, StoreEstimate *estimate)
{
	uint64 generation;
	Slot  *slot = store_lock_ready(source, LW_SHARED, &generation);

	if (slot == NULL)
		return false;
	estimate->inside = box != NULL ? forest_estimate(&slot->forest, plane, box)
								   : forest_estimate_around(&slot->forest, half_width);
	estimate->entries = (double) slot->shared->forest.count;
	slot_unlock(slot);
	return true;
}

/* The number of planes that have entries, or 0 if there are no finished trees. */
double
store_count_planes(StoreSource *source)
{
	uint64 generation;
	Slot  *slot = store_lock_ready(source, LW_SHARED, &generation);
	double planes;

	if (slot == NULL)
		return 0;
	planes = slot->shared->forest.nplanes;
	slot_unlock(slot);
	return planes;
}

/* Copy out the entry for a TID, visible or not.  *found says whether there is one. */
bool
store_fetch(StoreSource *source, ItemPointer tid, ForestRow *row, bool *found)
{
	uint64		 generation;
	Slot		*slot = store_lock_ready(source, LW_SHARED, &generation);
	const Entry *entry;

	if (slot == NULL)
		return false;
	entry = forest_find(&slot->forest, ItemPointerGetBlockNumber(tid),
						ItemPointerGetOffsetNumber(tid));
	*found = entry != NULL;
	if (*found)
		forest_copy_row(&slot->forest, entry, row);
	slot_unlock(slot);
	return true;
}

/* Set *damage to a description of the first flaw in the trees' structure, or to NULL. */
bool
store_validate(StoreSource *source, const char **damage)
{
	Validation progress = {0};
	uint64	   generation;
	Slot	  *slot;

	if (unlikely(fault_armed == FAULT_DAMAGE))
		store_damage(source, fault_number());

	slot = store_lock_ready(source, LW_SHARED, &generation);
	if (slot == NULL)
		return false;
	while ((*damage = forest_validate_step(&slot->forest, &progress, STEP_BUDGET)) ==
			   NULL &&
		   !progress.done)
	{
		if (!relock(slot, generation))
			return false;
	}
	slot_unlock(slot);
	return true;
}
