/*
 * forest.c
 *		Adding and removing entries.
 *
 * In a large forest the cost of a change is its cache misses.  So changes come
 * in batches, and each step of a batch prefetches what the next will read.
 */
#include "core/trees/forest.h"

#include <string.h>

void
forest_attach(Forest *forest, ForestState *state, const ArenaHost *host)
{
	*forest = (Forest){.state = state, .arena = {.state = &state->arena, .host = host}};
}

/*
 * Start a forest that is all zeroes or cleared.
 *
 * While loading is set, a plane that will choose its frame keeps all entries in
 * one leaf, and is not tended.  Clear the flag and call forest_tend() to place
 * each entry once, knowing all the others.
 */
void
forest_init(Forest *forest, unsigned fields, double fixed_extent, bool loading)
{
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

/* Copy an entry out of the forest.  Fields that the forest lacks become 0. */
void
forest_copy_row(const Forest *forest, const Entry *entry, ForestRow *row)
{
	unsigned fields = forest->state->fields;

	row->entry = *entry;
	row->layers = fields & ENTRY_LAYERS ? *entry_layers(entry, fields) : 0;
	row->reach = fields & ENTRY_REACH ? *entry_reach(entry, fields) : 0;
	row->stamp = fields & ENTRY_STAMP ? *entry_stamp(entry, fields) : 0;
	row->plane = forest_plane_at(forest, entry->plane)->name;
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
}

static ForestPage *
page_at(const Forest *forest, uint32_t block)
{
	return (ForestPage *) arena_at(&forest->arena, forest->state->pages) + block;
}

/* Enlarge an array to hold this index, zeroing the new part.  Returns its length. */
static size_t
grow_array(Arena *arena, ArenaRef *array, size_t length, size_t index, size_t width)
{
	size_t	 size = arena_round((index + index / 8 + 8) * width);
	ArenaRef grown = arena_resize(arena, *array, size, length * width);

	if (grown == ARENA_NULL)
		return length;
	*array = grown;
	memset((char *) arena_at(arena, grown) + length * width, 0, size - length * width);
	return size / width;
}

static ArenaRef *
make_tid_slot(Forest *forest, uint32_t block, uint16_t offset)
{
	ForestState *state = forest->state;
	ForestPage	*page;

	if (block >= state->npages)
		state->npages = grow_array(&forest->arena, &state->pages, state->npages, block,
								   sizeof(ForestPage));
	if (block >= state->npages)
		return NULL;

	page = page_at(forest, block);
	if (offset >= page->capacity)
		page->capacity = (uint16_t) grow_array(
			&forest->arena, &page->entries, page->capacity, offset, sizeof(ArenaRef));
	return forest_tid_slot(forest, block, offset);
}

static void
count_change(Forest *forest, ArenaRef ref)
{
	Plane *plane = forest_plane_at(forest, ref);

	forest->state->rest -= forest->state->rest > 0;
	if (plane_count(plane) == 0)
		plane_destroy(forest, ref);
	else if (--plane->countdown == 0)
		plane_set_due(forest, ref, true);
}

/* Take an entry out of its tree and free it.  Its TID's slot is the caller's. */
static void
unlink_entry(Forest *forest, ArenaRef ref, NodeName leaf)
{
	const Entry *entry = arena_at(&forest->arena, ref);
	Tree		*tree = &forest_plane_at(forest, entry->plane)->trees[entry->side];

	tree_remove(&forest->arena, tree, leaf, entry->slot);
	count_change(forest, entry->plane);
	arena_free(&forest->arena, ref);
	forest->state->count--;
}

static Tree *
tree_of(const Forest *forest, const Entry *entry)
{
	return &forest_plane_at(forest, entry->plane)->trees[entry->side];
}

/* Add an entry, in place of any that has its TID.  The offset is below 32768. */
bool
forest_put(Forest *forest, const ForestRow *row)
{
	Arena	 *arena = &forest->arena;
	size_t	  size = entry_size(forest->state->fields);
	ArenaRef *slot = make_tid_slot(forest, row->entry.block, row->entry.offset);
	ArenaRef  plane = plane_find(forest, &row->plane);
	ArenaRef  ref;
	Entry	 *entry;
	Tree	 *tree;

	if (slot != NULL && plane == ARENA_NULL)
		plane = plane_create(forest, &row->plane, row->entry.pos);
	if (slot == NULL || plane == ARENA_NULL)
		return false;

	ref = arena_alloc(arena, size);
	if (ref == ARENA_NULL)
	{
		count_change(forest, plane);
		return false;
	}
	entry = arena_at(arena, ref);
	fill_entry(entry, forest->state->fields, row);
	entry->plane = plane;
	entry->side = forest_plane_at(forest, plane)->side;

	tree = tree_of(forest, entry);
	if (!tree_insert(arena, tree, ref, tree_spot(tree, row->entry.pos)))
	{
		arena_free(arena, ref);
		count_change(forest, plane);
		return false;
	}
	count_change(forest, plane);
	forest->state->count++;

	if (*slot == ARENA_NULL)
		page_at(forest, entry->block)->count++;
	else
	{
		const Entry *old = arena_at(arena, *slot);

		unlink_entry(forest, *slot, frame_leaf(&tree_of(forest, old)->frame, old->pos));
	}
	*slot = ref;
	return true;
}

/* Warm the cache for forest_put() of up to FOREST_BATCH rows. */
void
forest_prefetch(const Forest *forest, const ForestRow *const *rows, int count)
{
	const Tree *trees[FOREST_BATCH];
	NodeName	leaves[FOREST_BATCH];
	int			found = 0;

	for (int i = 0; i < count; i++)
	{
		ArenaRef ref = plane_find(forest, &rows[i]->plane);

		if (ref != ARENA_NULL)
		{
			const Plane *plane = forest_plane_at(forest, ref);

			trees[found] = &plane->trees[plane->side];
			leaves[found] = frame_leaf(&trees[found]->frame, rows[i]->entry.pos);
			tree_prefetch(&forest->arena, trees[found], leaves[found]);
			found++;
		}
	}
	for (int i = 0; i < found; i++)
	{
		const TreeNode *leaf = tree_find(&forest->arena, trees[i], leaves[i]);

		if (leaf != NULL)
			__builtin_prefetch(leaf_marks(&forest->arena, leaf) + leaf->u.leaf.count,
							   1);
	}
}

/* Remove up to FOREST_BATCH distinct entries. */
void
forest_remove(Forest *forest, Entry *const *entries, int count)
{
	Arena	*arena = &forest->arena;
	NodeName leaves[FOREST_BATCH];

	for (int i = 0; i < count; i++)
	{
		const Tree *tree = tree_of(forest, entries[i]);

		leaves[i] = frame_leaf(&tree->frame, entries[i]->pos);
		tree_prefetch(arena, tree, leaves[i]);
	}
	for (int i = 0; i < count; i++)
	{
		const TreeNode *leaf =
			tree_probe(arena, tree_of(forest, entries[i]), leaves[i]);

		__builtin_prefetch(leaf_marks(arena, leaf) + entries[i]->slot, 1);
		__builtin_prefetch(leaf_marks(arena, leaf) + leaf->u.leaf.count - 1);
	}
	for (int i = 0; i < count; i++)
	{
		ForestPage *page = page_at(forest, entries[i]->block);
		ArenaRef   *slot =
			(ArenaRef *) arena_at(arena, page->entries) + entries[i]->offset;

		unlink_entry(forest, *slot, leaves[i]);
		*slot = ARENA_NULL;
		if (--page->count == 0)
		{
			arena_free(arena, page->entries);
			*page = (ForestPage){ARENA_NULL, 0, 0};
		}
	}
}
