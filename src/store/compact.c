/*
 * compact.c
 *		Gathering a store's entries into fewer chunks.
 *
 * A chunk goes back only when it is empty.  After a long snapshot or a large
 * DELETE, a few rows that never move again could keep every chunk for good.  So
 * once a store is mostly holes, each entry is entered afresh, a few at a time.
 * The arena puts the copies in its fullest chunks, and the others drain.
 */
#include "postgres.h"

#include "store/store_private.h"

/* Partly filled chunks account for this much in any store. */
#define MIN_SLACK ((size_t) 2 * 1024 * 1024)

static size_t
slack(const StoreShared *shared)
{
	return shared->forest.arena.reserved_bytes - shared->forest.arena.live_bytes;
}

/* Not while most entries may yet be removed, nor for holes that a pass has left. */
static bool
worth_a_pass(StoreShared *shared)
{
	Compaction *compaction = &shared->compaction;
	size_t		holes = slack(shared);

	if (holes < compaction->slack_left)
		compaction->slack_left = holes;
	return holes > 2 * (shared->forest.arena.live_bytes + compaction->slack_left) +
					   MIN_SLACK &&
		   shared->queue.length <= shared->forest.count;
}

/* False for lack of room. */
static bool
compact_block(Forest *forest, uint32 block, int64 *budget)
{
	const ArenaRef *slot;

	for (uint16 offset = 0; (slot = forest_key_slot(forest, block, offset)) != NULL;
		 offset++)
	{
		ForestRow row;

		if (*slot == ARENA_NULL)
			continue;
		store_copy_row(forest, arena_at(&forest->arena, *slot), &row);
		if (!forest_put(forest, &row))
			return false;
		(*budget)--;
	}
	return true;
}

/*
 * Start a pass if one is due, and take it about budget entries further.  The
 * caller holds the lock exclusively, and no scan is paused.
 */
void
store_compact(Store *store, int64 budget)
{
	StoreShared *shared = store->shared;
	Compaction	*compaction = &shared->compaction;

	if (compaction->blocks_left == 0 && unlikely(worth_a_pass(shared)))
		compaction->blocks_left = shared->forest.npages;

	while (compaction->blocks_left > 0 && budget-- > 0)
	{
		if (!compact_block(&store->forest, (uint32) --compaction->blocks_left, &budget))
			compaction->blocks_left = 0;
		if (compaction->blocks_left == 0)
			compaction->slack_left = slack(shared);
	}
}
