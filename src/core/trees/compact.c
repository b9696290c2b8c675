/*
 * compact.c
 *		Gathering what a forest holds into fewer chunks.
 *
 * A chunk goes back only when it is empty.  After a long snapshot or a large DELETE, a
 * few rows that never move again could keep every chunk for good.  So once a forest is
 * mostly holes, a pass moves its entries, marks and nodes out of the sparse chunks.
 *
 * A removal shrinks what it leaves too large, but only if there is room at once.  The
 * pass shrinks whatever was left, and unlike a removal it can ask for room.
 */
#include "core/trees/forest_private.h"

/* Partly filled chunks account for this much in any forest. */
#define MIN_HOLES ((size_t) 2 * 1024 * 1024)

/* Too little excess to be worth a pass, however small the forest. */
#define MIN_EXCESS ((size_t) 16 * 1024)

/* What finding the next plane costs, in entries moved. */
#define PLANE_COST 8

/* The most entries that are told at once of their tree's new address. */
#define SMALL_PLANE_TOTAL 128

static size_t
holes(const ForestState *state)
{
	return state->arena.reserved_bytes - state->arena.live_bytes;
}

/*
 * Is a pass under way, or worth starting?  Not for the holes that the last one left,
 * unless the forest has shrunk since that one began.
 */
bool
compaction_is_due(const ForestState *state)
{
	size_t live = state->arena.live_bytes;
	size_t left =
		live > state->compaction.live_bytes / 4 * 3 ? state->compaction.holes_left : 0;

	return state->compaction.running ||
		   (state->may_compact && (holes(state) > live + 2 * left + MIN_HOLES ||
								   state->arena.excess_bytes > live / 16 + MIN_EXCESS));
}

/* Move a block's stray entries.  False if there is no room. */
static bool
compact_block(Forest *forest, uint32_t block, int64_t *budget)
{
	Arena		   *arena = &forest->arena;
	const TidArray *entries;
	ArenaRef	   *slot;

	if (!tid_compact(arena, &forest->state->tids, block))
		return false;
	entries = tid_block(arena, &forest->state->tids, block);
	for (uint16_t offset = 0; (slot = tid_slot(arena, entries, offset)) != NULL;
		 offset++)
	{
		const Entry *entry;
		const Tree	*tree;

		*budget -= offset % 16 == 0;
		if (*slot == ARENA_NULL || !arena_is_stray(arena, *slot))
			continue;
		if (!arena_gather(arena, slot))
			return false;
		entry = arena_at(arena, *slot);
		tree = tree_at(arena, entry->tree);
		leaf_marks(arena,
				   tree_get(arena, tree, entry_leaf(tree, entry)))[entry_index(entry)]
			.entry = *slot;
		*budget -= tree->fields & ENTRY_FIGURE
					   ? 1 + entry_figure(entry, tree->fields).size / 512
					   : 1;
	}
	return true;
}

static bool
has_no_nests(Tourist *tourist, ArenaRef ref, TreeNode *node)
{
	(void) tourist;
	(void) ref;
	return node_level(node->name) > 0 || !node->u.leaf.has_nests;
}

static bool
claim_entries(Tourist *tourist, ArenaRef ref, TreeNode *node)
{
	for (uint32_t i = 0; node_level(node->name) == 0 && i < node->u.leaf.count; i++)
		((Entry *) arena_at(tourist->arena, leaf_marks(tourist->arena, node)[i].entry))
			->tree = ref;
	return true;
}

/*
 * Move a small plane, and its only tree, out of sparse chunks.  Too much refers to a
 * large one, but large ones are too few to pin much.  False if there is no room.
 */
static bool
gather_small_plane(Forest *forest, ArenaRef *ref, int64_t *budget)
{
	Arena	*arena = &forest->arena;
	ArenaRef tree_ref = forest_plane_at(forest, *ref)->trees;
	Tree	*tree = tree_at(arena, tree_ref);
	Tour	 tour = {0};
	Tourist	 tourist = {
		 .arena = arena, .tour = &tour, .budget = INT64_MAX, .visit = has_no_nests};

	if ((!arena_is_stray(arena, *ref) && !arena_is_stray(arena, tree_ref)) ||
		tree->next != ARENA_NULL || tree->total > SMALL_PLANE_TOTAL ||
		!tour_tree(&tourist, tree_ref))
		return true;
	*budget -= tree->total;

	/* Compaction waits until both queues are empty. */
	CORE_ASSERT(tree->queue == QUEUE_NONE);
	if (!plane_gather(forest, ref))
		return false;
	tree->plane = *ref;
	if (!arena_gather(arena, &tree_ref))
		return false;
	forest_plane_at(forest, *ref)->trees = tree_ref;
	tourist.visit = claim_entries;
	(void) tour_tree(&tourist, tree_ref);
	return true;
}

typedef struct Compactor
{
	Forest *forest;
	bool	out_of_room;
} Compactor;

static bool
compact_node(Tourist *tourist, ArenaRef ref, TreeNode *node)
{
	Compactor *compactor = tourist->context;
	Arena	  *arena = &compactor->forest->arena;
	Tree	  *tree = tree_at(arena, ref);
	size_t	   live_bytes = arena->state->live_bytes;

	compactor->out_of_room =
		(node_level(node->name) == 0 && !tree_compact_leaf(arena, node)) ||
		!table_compact(arena, &tree->table, node->name);
	plane_charge(compactor->forest, tree->plane, live_bytes);
	return !compactor->out_of_room;
}

/* Take a pass about budget entries further, if one is due.  False if out of room. */
bool
compaction_advance(Forest *forest, int64_t budget)
{
	ForestState *state = forest->state;
	Compaction	*pass = &state->compaction;
	Compactor	 compactor = {forest, false};
	Tourist		 tourist = {.arena = &forest->arena,
							.tour = &pass->tour.trees,
							.budget = budget,
							.visit = compact_node,
							.context = &compactor,
							.damage = DAMAGE_NONE};

	if (!compaction_is_due(state))
		return true;
	if (!pass->running)
	{
		*pass = (Compaction){.running = true, .live_bytes = state->arena.live_bytes};
		state->arena.excess_bytes = 0;
	}

	for (; tourist.budget > 0 && pass->block < state->tids.nblocks; tourist.budget--)
	{
		if (!compact_block(forest, (uint32_t) pass->block, &tourist.budget))
			return false;
		pass->block =
			tid_next_block(&forest->arena, &state->tids, (uint32_t) pass->block);
	}

	for (; tourist.budget > 0; tourist.budget -= PLANE_COST)
	{
		ArenaRef ref = plane_on_tour(forest, &pass->tour);

		/* A pass cannot get past damage, which is for validation to report. */
		if (ref == ARENA_NULL || tourist.damage != DAMAGE_NONE)
		{
			pass->running = false;
			pass->holes_left = holes(state);
			break;
		}
		if (!plane_compact(forest, forest_plane_at(forest, ref)) ||
			!gather_small_plane(forest, &ref, &tourist.budget))
			return false;
		pass->tour.inside =
			!tour_plane(&tourist, ref, forest_plane_at(forest, ref)->trees);
		if (compactor.out_of_room)
			return false;
	}
	return true;
}
