/*
 * damage.c
 *		Damaging a store on request, so that tests can see planemap_check() report it.
 *
 * Kinds from 0 up are the core's, and break the trees' structure.  The negative ones
 * leave it sound, but make it disagree with the table about the row at TID (0,1).
 */
#include "postgres.h"

#include "store/store_private.h"

#define DAMAGE_LOSE_ROW (-1)
#define DAMAGE_CHANGE_ROW (-2)
#define DAMAGE_INVENT_ROW (-3)
#define DAMAGE_CHANGE_MOTION (-4)

static bool
damage_first_row(Forest *forest, int kind)
{
	Entry	 *entry = forest_find(forest, 0, FirstOffsetNumber);
	ForestRow row;

	if (entry == NULL)
		return false;
	switch (kind)
	{
		case DAMAGE_LOSE_ROW:
			forest_remove(forest, &entry, 1);
			return true;
		case DAMAGE_CHANGE_ROW:
			entry->id++;
			return true;
		case DAMAGE_INVENT_ROW:
			forest_copy_row(forest, entry, &row);
			row.entry.offset = MaxHeapTuplesPerPage;
			return forest_put(forest, &row);
		case DAMAGE_CHANGE_MOTION:
			if (!(forest->state->fields & ENTRY_MOTION))
				return false;

			/* Setting out earlier takes it nowhere new. */
			((Waypoint *) entry_figure(entry, forest->state->fields).bytes)->time--;
			return true;
		default:
			return false;
	}
}

/* Damage a store's finished trees, or raise an error if they cannot take this kind. */
void
store_damage(StoreSource *source, int kind)
{
	uint64 generation;
	Bank  *bank = store_lock_ready(source, LW_EXCLUSIVE, &generation);
	bool   done = false;

	if (bank != NULL)
	{
		done = kind >= 0 ? forest_damage(&bank->forest, kind)
						 : damage_first_row(&bank->forest, kind);
		bank_unlock(bank);
	}
	if (!done)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("these trees cannot take damage of kind %d", kind));
}
