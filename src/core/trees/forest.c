/*
 * forest.c
 *		Adding and removing entries.
 *
 * In a large forest the cost of a change is its cache misses.  So changes come
 * in batches, and each step of a batch prefetches what the next will read.
 */
#include "core/trees/forest_private.h"

#include <string.h>

/* Set up this process's view of a forest.  arena_detach() frees it. */
void
forest_attach(Forest *forest, ForestState *state, const ArenaHost *host)
{
	*forest = (Forest){.state = state, .arena = {.state = &state->arena, .host = host}};
}

/*
 * Start a forest that is all zeroes or cleared.
 *
 * While loading is set, a plane that will choose its frame keeps all entries in
 * a bin, and nothing is tended.  Clear the flag and call forest_tend() to place
 * each entry once, knowing all the others.
 */
void
forest_init(Forest *forest, unsigned fields, double fixed_extent, bool loading)
{
	/* An arena with no chunks cannot fail to refresh. */
	CORE_ASSERT(forest->state->count == 0 && forest->state->arena.chunks == 0);
	(void) arena_refresh(&forest->arena);
	forest->state->fields = fields;
	forest->state->fixed_extent = fixed_extent;
	forest->state->loading = loading;
}

/* Empty a forest in constant time.  The caller passes taken to arena_clear(). */
void
forest_take_chunks(Forest *forest, ArenaState *taken)
{
	arena_take_chunks(&forest->state->arena, taken);
	memset(forest->state, 0, offsetof(ForestState, arena));
}

/* Free everything, without walking a tree.  The host must have every chunk mapped. */
void
forest_clear(Forest *forest)
{
	ArenaState taken;
	bool	   cleared;

	forest_take_chunks(forest, &taken);
	cleared = arena_clear(&taken, forest->arena.host);
	CORE_ASSERT(cleared);
}

/*
 * Copy an entry out of the forest.  Fields that the forest lacks become 0.  The bytes of
 * its figure stay where they are.
 */
void
forest_copy_row(const Forest *forest, const Entry *entry, ForestRow *row)
{
	unsigned fields = forest->state->fields;

	row->entry = *entry;
	row->layers = fields & ENTRY_LAYERS ? *entry_layers(entry, fields) : 0;
	row->reach = fields & ENTRY_REACH ? *entry_reach(entry, fields) : 0;
	row->nan_reach = false;
	row->stamp = fields & ENTRY_STAMP ? *entry_stamp(entry, fields) : 0;
	row->height = fields & ENTRY_HEIGHT ? *entry_height(entry, fields) : 0;
	row->figure = fields & ENTRY_FIGURE ? entry_figure(entry, fields) : (Figure){0};
	row->plane =
		forest_plane_at(forest, tree_at(&forest->arena, entry->tree)->plane)->name;
}

static void
fill_entry(Entry *entry, unsigned fields, const ForestRow *row)
{
	*entry = row->entry;
	if (fields & ENTRY_LAYERS)
		*entry_layers(entry, fields) = row->layers;
	if (fields & ENTRY_REACH)
		*entry_reach(entry, fields) = row->reach;
	if (fields & ENTRY_STAMP)
		*entry_stamp(entry, fields) = row->stamp;
	if (fields & ENTRY_HEIGHT)
		*entry_height(entry, fields) = row->height;
	if (fields & ENTRY_FIGURE)
	{
		FigureHeader *header = entry_field(entry, fields, fields & ENTRY_FIGURE);

		entry->brief = figure_brief(row->figure, fields);
		if (entry->brief == 0)
			*header++ = (FigureHeader){row->figure.size, row->figure.loop};
		memcpy(header, row->figure.bytes, row->figure.size);
	}
}

/* Count an addition or a removal against a tree, and those that it is nested in. */
static inline void
count_change(const Forest *forest, ArenaRef ref)
{
	if (forest->state->rest > 0)
		forest->state->rest--;
	do
	{
		Tree *tree = tree_at(&forest->arena, ref);

		if (tree->countdown > 0)
			tree->countdown--;
		if (tree_wants_review(tree) && tree->queue == QUEUE_NONE)
			tend_enqueue(forest, ref, QUEUE_DUE);
		ref = tree->parent;
	} while (ref != ARENA_NULL);
}

/* Take an entry out of its tree and free it.  Its TID's slot is the caller's. */
static inline void
delete_entry(Forest *forest, ArenaRef ref, NodeName leaf)
{
	const Entry *entry = arena_at(&forest->arena, ref);
	unsigned	 fields = forest->state->fields;

	if (fields & ENTRY_FIGURE)
	{
		size_t charge = figure_charge(entry_figure(entry, fields), fields);

		forest_plane_at(forest, tree_at(&forest->arena, entry->tree)->plane)
			->tree_bytes -= charge;
		forest->state->figure_bytes -= charge;
	}
	nest_unfile(forest, entry->tree, leaf, entry_index(entry));
	count_change(forest, entry->tree);
	arena_free(&forest->arena, ref);
	forest->state->count--;
}

/* Add an entry, in place of any that has its TID.  The offset is below 32768. */
bool
forest_put(Forest *forest, const ForestRow *row)
{
	ForestState *state = forest->state;
	Arena		*arena = &forest->arena;
	TidArray	*entries =
		tid_reserve(arena, &state->tids, row->entry.block, row->entry.offset);
	ArenaRef  plane = plane_find(forest, &row->plane);
	bool	  has_figure = (state->fields & ENTRY_FIGURE) != 0;
	Filing	  filing;
	ArenaRef  ref;
	ArenaRef *slot;
	Entry	 *entry;

	state->version++;
	if (entries != NULL && plane == ARENA_NULL)
		plane = plane_create(forest, &row->plane, row->entry.pos);
	if (entries == NULL || plane == ARENA_NULL ||
		(has_figure && !cohort_choose(forest, plane, row->figure, &filing)))
		return false;

	ref = arena_alloc(arena,
					  entry_size(state->fields) +
						  (has_figure ? figure_room(row->figure, state->fields) : 0));
	if (ref == ARENA_NULL)
		return false;
	entry = arena_at(arena, ref);
	fill_entry(entry, state->fields, row);
	if (!nest_file(forest, plane, ref, has_figure ? &filing : NULL))
	{
		arena_free(arena, ref);
		return false;
	}
	count_change(forest, entry->tree);
	state->count++;
	state->recent_plane = plane;
	if (state->fields & ENTRY_REACH)
	{
		if (row->nan_reach || row->reach == INFINITY)
			state->wild_reach = true;
		else
			state->widest = greater(state->widest, row->reach);
	}
	if (state->fields & ENTRY_HEIGHT)
		state->tallest = greater(state->tallest, row->height);
	if (has_figure)
	{
		size_t charge = figure_charge(row->figure, state->fields);

		forest_plane_at(forest, plane)->tree_bytes += charge;
		state->figure_bytes += charge;
	}

	slot = tid_slot(arena, entries, entry->offset);
	if (*slot == ARENA_NULL)
		entries->count++;
	else
	{
		const Entry *old = arena_at(arena, *slot);

		delete_entry(forest, *slot, entry_leaf(tree_at(arena, old->tree), old));
	}
	*slot = ref;
	return true;
}

/* Warm the cache for forest_put() of up to FOREST_BATCH rows. */
void
forest_prefetch(const Forest *forest, const ForestRow *const *rows, int count)
{
	Arrival	 arrivals[FOREST_BATCH];
	Filing	 filings[FOREST_BATCH];
	ArenaRef plane = ARENA_NULL;

	CORE_ASSERT(count <= FOREST_BATCH);
	for (int i = 0; i < count; i++)
	{
		if (i == 0 || !plane_name_equal(&rows[i]->plane, &rows[i - 1]->plane))
			plane = plane_find(forest, &rows[i]->plane);
		arrivals[i] = (Arrival){
			rows[i]->entry.pos,
			plane != ARENA_NULL ? forest_plane_at(forest, plane)->trees : ARENA_NULL};
		if ((forest->state->fields & ENTRY_FIGURE) && plane != ARENA_NULL)
			arrivals[i] =
				(Arrival){filings[i].anchor,
						  cohort_foresee(forest, plane, rows[i]->figure, &filings[i])
							  ? filings[i].tree
							  : ARENA_NULL};
	}
	nest_prefetch(&forest->arena, arrivals, count);
}

/* Remove up to FOREST_BATCH distinct entries.  This needs no room. */
void
forest_remove(Forest *forest, Entry *const *entries, int count)
{
	Arena	   *arena = &forest->arena;
	NodeName	leaves[FOREST_BATCH];
	const Mark *lasts[FOREST_BATCH]; /* the marks that will fill the gaps */

	CORE_ASSERT(count <= FOREST_BATCH);
	forest->state->version += count;
	for (int i = 0; i < count; i++)
	{
		const Tree *tree = tree_at(arena, entries[i]->tree);

		leaves[i] = entry_leaf(tree, entries[i]);
		tree_prefetch(arena, tree, leaves[i]);
	}
	for (int i = 0; i < count; i++)
	{
		const TreeNode *leaf =
			tree_get(arena, tree_at(arena, entries[i]->tree), leaves[i]);

		prefetch_to_write(leaf_marks(arena, leaf) + entry_index(entries[i]));
		lasts[i] = leaf_marks(arena, leaf) + leaf->u.leaf.count - 1;
		prefetch(lasts[i]);
	}
	for (int i = 0; i < count && count > 1; i++)
		prefetch_to_write(arena_at(arena, lasts[i]->entry));
	for (int i = 0; i < count; i++)
	{
		ArenaRef ref = tid_remove(arena, &forest->state->tids, entries[i]->block,
								  entries[i]->offset);

		CORE_ASSERT(arena_at(arena, ref) == entries[i]);
		delete_entry(forest, ref, leaves[i]);
	}
}
