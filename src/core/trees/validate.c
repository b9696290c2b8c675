/*
 * validate.c
 *		Check that a forest is consistent with itself, a few nodes at a time.
 *
 * The forest may change between steps.  So each check relates only things that one step
 * reads, such as a leaf and its entries.  The exception is the counters, which are
 * compared with our tallies only while the forest has not changed since the first step.
 *
 * No link is followed, and no count is used, before it has been checked.
 */
#include "core/trees/forest_private.h"

#include "core/trees/summary.h"

/* What finding the next plane costs, in entries checked. */
#define PLANE_COST 8

typedef struct Validator
{
	const Forest *forest;
	Validation	 *progress;
	bool		  unchanged; /* since the first step */
} Validator;

static bool
array_is_readable(const Arena *arena, const TidArray *array, size_t width)
{
	return array == NULL || array->capacity == 0 ||
		   arena_holds(arena, array->elements, array->capacity * width);
}

static bool
block_is_readable(const Forest *forest, uint32_t block)
{
	const Arena	   *arena = &forest->arena;
	const TidIndex *tids = &forest->state->tids;

	return (tids->ngroups == 0 ||
			arena_holds(arena, tids->groups, tids->ngroups * sizeof(TidArray))) &&
		   array_is_readable(arena, tid_group(arena, tids, block), sizeof(TidArray)) &&
		   array_is_readable(arena, tid_block(arena, tids, block), sizeof(ArenaRef));
}

/* Each entry is checked against its slot later, from its mark.  Here we count them. */
static Damage
check_block(const Forest *forest, Validation *progress, uint32_t block, int64_t *budget)
{
	const TidArray *entries;
	uint32_t		count = 0;

	if (!block_is_readable(forest, block))
		return DAMAGE_LINK;
	entries = tid_block(&forest->arena, &forest->state->tids, block);
	if (entries == NULL)
		return DAMAGE_NONE;
	for (uint16_t offset = 0; offset < entries->capacity; offset++)
		count += *tid_slot(&forest->arena, entries, offset) != ARENA_NULL;
	progress->tids += count;
	*budget -= entries->capacity / 16;
	return count == entries->count ? DAMAGE_NONE : DAMAGE_BLOCK_COUNT;
}

static bool
summary_covers(const TreeNode *node, uint64_t layers, float reach, bool is_other)
{
	return (layers & ~node->summary->layers) == 0 && reach <= node->summary->reach &&
		   (!is_other || reach <= node->summary->other_reach);
}

/* Is an entry in the leaf, and has it the code, that its position calls for? */
static bool
is_well_placed(const Tree *tree, const TreeNode *leaf, const Mark *mark,
			   const Entry *entry)
{
	TreeSpot spot;

	if (tree->kind != TREE_GRID)
		return mark->code == 0 &&
			   (tree->kind == TREE_BIN || tree_is_pile_at(tree, entry->pos));
	spot = grid_spot(tree, entry->pos);
	return spot.leaf == leaf->name &&
		   ((spot.code ^ mark->code) &
			~(tree->fields & ENTRY_FIGURE ? CODE_EXTENTS : 0)) == 0;
}

/* Would a search for an entry come down through each tree that its own is nested in? */
static bool
is_well_nested(const Arena *arena, const Tree *tree, const Entry *entry)
{
	while (tree->parent != ARENA_NULL)
	{
		NodeName host = tree->host_leaf;

		tree = tree_at(arena, tree->parent);
		if (frame_leaf(&tree->frame, entry->pos) != host)
			return false;
	}
	return true;
}

/* Is all of an entry there, and does its figure keep within itself? */
static bool
entry_is_readable(const Arena *arena, ArenaRef ref, unsigned fields)
{
	Figure figure;
	Motion motion;

	if (!(fields & ENTRY_FIGURE))
		return arena_holds(arena, ref, entry_size(fields));
	if (!arena_holds(arena, ref, entry_size(fields) + sizeof(FigureHeader)))
		return false;
	figure = entry_figure(arena_at(arena, ref), fields);
	motion = figure_motion(figure);
	return arena_holds(arena, ref, entry_size(fields) + figure_room(figure, fields)) &&
		   motion.count > 0 && motion.loop >= MOTION_NO_LOOP &&
		   motion.loop < motion.count;
}

/*
 * Check that each mark of a leaf agrees with its entry, and is covered by the summary.
 */
static Damage
check_marks(const Forest *forest, ArenaRef ref, const TreeNode *leaf, int64_t *budget)
{
	const Arena *arena = &forest->arena;
	const Tree	*tree = tree_at(arena, ref);
	const Mark	*marks = leaf_marks(arena, leaf);
	bool		 past_long = false;

	for (uint32_t i = 0; i < leaf->u.leaf.count; i++)
	{
		if (!entry_is_readable(arena, marks[i].entry, tree->fields))
			return DAMAGE_LINK;
		prefetch(arena_at(arena, marks[i].entry));
	}
	for (uint32_t i = 0; i < leaf->u.leaf.count; i++)
	{
		const Entry *entry = arena_at(arena, marks[i].entry);
		bool		 is_long = tree_is_long(tree, entry);
		NodeSummary	 part = summary_of_entry(tree, entry);

		if (!is_well_placed(tree, leaf, &marks[i], entry) ||
			!is_well_nested(arena, tree, entry))
			return DAMAGE_CELL;
		if (entry->tree != ref || entry_index(entry) != i ||
			entry_leaf(tree, entry) != leaf->name)
			return DAMAGE_BACK_LINK;
		if (!block_is_readable(forest, entry->block) ||
			forest_find(forest, entry->block, entry->offset) != entry)
			return DAMAGE_TID;
		if (is_long && past_long)
			return DAMAGE_LONG_ORDER;
		past_long = !is_long;
		if (tree->table.summarized &&
			!summary_covers(leaf, part.layers, part.reach, !is_long))
			return DAMAGE_LEAF_SUMMARY;
		if ((tree->fields & ENTRY_HEIGHT) &&
			!(*entry_height(entry, tree->fields) <= forest->state->tallest))
			return DAMAGE_SLACK;
		if (tree->fields & ENTRY_FIGURE)
		{
			*budget -= figure_effort(tree->fields, entry_figure(entry, tree->fields));
			if (!cohort_covers(forest, entry, &marks[i]))
				return DAMAGE_SLACK;
		}
	}
	return DAMAGE_NONE;
}

/* Check a node against the one above it: its parent, or a root's host leaf. */
static Damage
check_upward(const Arena *arena, const Tree *tree, const TreeNode *node)
{
	const TreeNode *above;
	bool			is_other = false;

	if (!tree->table.summarized ||
		(node->name == tree->root && tree->parent == ARENA_NULL))
		return DAMAGE_NONE;
	if (node->name == tree->root)
		above = tree_get(arena, tree_at(arena, tree->parent), tree->host_leaf);
	else
	{
		above = tree_get(arena, tree, node_parent(node->name));
		is_other = above->detail != node_index(node->name);
	}
	return summary_covers(above, node->summary->layers, node->summary->reach, is_other)
			   ? DAMAGE_NONE
			   : DAMAGE_NODE_SUMMARY;
}

/* Are a grid's bounds around this leaf, and under the root? */
static bool
bounds_hold(const Tree *tree, NodeName leaf)
{
	int	 level = node_level(tree->root);
	bool hold = node_ancestor(node_name(0, tree->lo[0], tree->lo[1], tree->lo[2]),
							  level) == tree->root &&
				node_ancestor(node_name(0, tree->hi[0], tree->hi[1], tree->hi[2]),
							  level) == tree->root;

	for (int i = 0; i < 3; i++)
		hold &= tree->lo[i] <= node_axis(leaf, i) && node_axis(leaf, i) <= tree->hi[i];
	return hold;
}

static bool
check_node(Tourist *tourist, ArenaRef ref, TreeNode *node)
{
	const Validator *validator = tourist->context;
	const Tree		*tree = tree_at(tourist->arena, ref);
	Tally			*tally = &validator->progress->tallies[tree->depth + 1];

	tally->nodes++;
	if (node_level(node->name) == 0)
	{
		tally->entries += node->u.leaf.count;
		tourist->budget -= node->u.leaf.count;
		tourist->damage =
			bounds_hold(tree, node->name)
				? check_marks(validator->forest, ref, node, &tourist->budget)
				: DAMAGE_BOUNDS;
	}
	if (tourist->damage == DAMAGE_NONE)
		tourist->damage = check_upward(tourist->arena, tree, node);
	return tourist->damage == DAMAGE_NONE;
}

/* A node that the root does not lead to shows up here, as one too many. */
static bool
check_counters(Tourist *tourist, ArenaRef ref)
{
	const Validator *validator = tourist->context;
	const Tree		*tree = tree_at(tourist->arena, ref);
	Tally			*tally = &validator->progress->tallies[tree->depth + 1];

	if (validator->unchanged &&
		(tally->nodes != tree->table.count || tally->entries != tree->total))
		tourist->damage = DAMAGE_TREE_COUNTS;
	tally[-1].entries += tally->entries;
	*tally = (Tally){0, 0};
	return tourist->damage == DAMAGE_NONE;
}

/* Go on with a validation for one budget: first the TIDs, and then each plane. */
static Damage
check_some(const Forest *forest, Validation *progress, int64_t budget)
{
	const ForestState *state = forest->state;
	Validator validator = {forest, progress, state->version == progress->version};
	Tourist	  tourist = {.arena = &forest->arena,
						 .tour = &progress->tour.trees,
						 .budget = budget,
						 .visit = check_node,
						 .leave = check_counters,
						 .context = &validator,
						 .damage = DAMAGE_NONE};

	for (; tourist.budget > 0 && progress->block < state->tids.nblocks;
		 tourist.budget--)
	{
		Damage damage =
			check_block(forest, progress, (uint32_t) progress->block, &tourist.budget);

		if (damage != DAMAGE_NONE)
			return damage;
		progress->block =
			tid_next_block(&forest->arena, &state->tids, (uint32_t) progress->block);
	}

	for (; tourist.budget > 0 && tourist.damage == DAMAGE_NONE;
		 tourist.budget -= PLANE_COST)
	{
		ArenaRef ref = plane_on_tour(forest, &progress->tour);

		if (ref == ARENA_NULL)
		{
			progress->done = true;
			if (validator.unchanged && (progress->tids != state->count ||
										progress->tallies[0].entries != state->count ||
										progress->planes != state->nplanes))
				return DAMAGE_FOREST_COUNTS;
			break;
		}
		if (!plane_is_sound(forest, ref, &progress->tour.listing))
			return DAMAGE_PLANE;
		progress->tour.inside =
			!tour_plane(&tourist, ref, forest_plane_at(forest, ref)->trees);
		progress->planes += !progress->tour.inside;
	}
	return tourist.damage;
}

/*
 * Check about budget more entries, and at most one leaf beyond that.  Returns a
 * description of the first damage, or NULL.  progress->done says that there is no more
 * to do.  Between steps the forest may change in any way, short of being cleared.
 */
const char *
forest_validate_step(const Forest *forest, Validation *progress, int64_t budget)
{
	Damage damage;

	CORE_ASSERT(!progress->done && budget > 0);
	if (!progress->started)
		progress->version = forest->state->version;
	progress->started = true;
	damage = check_some(forest, progress, budget);
	if (damage == DAMAGE_NONE)
		return NULL;
	progress->done = true;
	return damage_description(damage);
}

/* The same in one step, for a forest that nobody is waiting for. */
const char *
forest_validate(const Forest *forest)
{
	Validation progress = {0};

	return forest_validate_step(forest, &progress, INT64_MAX);
}
