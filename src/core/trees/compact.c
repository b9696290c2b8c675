/*
 * compact.c
 *		Gathering a forest's entries into fewer chunks.
 *
 * A chunk goes back only when it is empty.  After a long snapshot or a large
 * DELETE, a few rows that never move again could keep every chunk for good.  So
 * once a forest is mostly holes, each entry is entered afresh, a few at a time.
 * The arena puts the copies in its fullest chunks, and the others drain.
 */
#include "core/trees/forest.h"

/* Partly filled chunks account for this much in any forest. */
#define MIN_HOLES ((size_t) 2 * 1024 * 1024)

static size_t
holes(const ForestState *state)
{
	return state->arena.reserved_bytes - state->arena.live_bytes;
}

/* Is a pass under way, or worth starting? */
bool
compaction_is_due(const ForestState *state)
{
	return state->compaction.blocks_left > 0 ||
		   (state->may_compact && state->npages > 0 &&
			holes(state) >
				2 * (state->arena.live_bytes + state->compaction.holes_left) +
					MIN_HOLES);
}

/* Take a pass about budget entries further.  False means that room ran out. */
bool
compaction_advance(Forest *forest, int64_t budget)
{
	ForestState *state = forest->state;
	Compaction	*compaction = &state->compaction;

	if (holes(state) < compaction->holes_left)
		compaction->holes_left = holes(state);
	if (compaction->blocks_left == 0 && compaction_is_due(state))
		compaction->blocks_left = state->npages;

	while (compaction->blocks_left > 0 && budget-- > 0)
	{
		uint32_t		block = (uint32_t) compaction->blocks_left - 1;
		const ArenaRef *slot;

		for (uint16_t offset = 0;
			 (slot = forest_tid_slot(forest, block, offset)) != NULL; offset++)
		{
			ForestRow row;

			if (*slot == ARENA_NULL)
				continue;
			forest_copy_row(forest, arena_at(&forest->arena, *slot), &row);
			if (!forest_put(forest, &row))
				return false;
			budget--;
		}
		if (--compaction->blocks_left == 0)
			compaction->holes_left = holes(state);
	}
	return true;
}
