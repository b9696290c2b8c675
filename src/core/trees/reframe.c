/*
 * reframe.c
 *		Revising a plane's frame while it is in use.
 *
 * A plane's frame is reviewed once it has seen as many changes as it had
 * entries, so the cost is constant for each change.  A new frame gets a second
 * tree, and the entries move over a few at a time.  Searches read both trees,
 * so nobody waits for the whole move.
 */
#include "core/trees/forest.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "core/trees/extent.h"

#define MIN_REVIEW_INTERVAL 16

/* The number of items to skip, so that each is drawn with the same chance. */
static uint64_t
random_gap(ForestState *state, double log_miss)
{
	return (uint64_t) (log((random_next(&state->random) + 1.0) * 0x1p-32) / log_miss);
}

/*
 * Draw entries independently: a fixed stride would miss cell mates, which lie
 * side by side.  Deleted versions are left out, being near copies of their
 * successors.
 */
static void
draw_sample(const Forest *forest, const Tree *tree, ExtentSample *sample,
			const Entry **drawn, size_t limit)
{
	double	 log_miss = log1p(-sample->rate);
	uint64_t next = random_gap(forest->state, log_miss);
	size_t	 count = 0;

	for (size_t slot = 0; slot < (size_t) 1 << tree->table_bits; slot++)
	{
		const TreeNode *leaf = tree_slot(&forest->arena, tree, slot);

		if (leaf->u.children == 0 || node_level(leaf->name) > 0)
			continue;
		for (; next < leaf->u.leaf.count;
			 next += 1 + random_gap(forest->state, log_miss))
		{
			if (count < limit)
				drawn[count++] = arena_at(&forest->arena,
										  leaf_marks(&forest->arena, leaf)[next].entry);
		}
		next -= leaf->u.leaf.count;
	}

	for (size_t i = 0; i < count; i++)
	{
		if (i + 16 < count)
			__builtin_prefetch(drawn[i + 16]);
		if (drawn[i]->xmax == 0)
			memcpy(sample->points[sample->count++], drawn[i]->pos,
				   sizeof(drawn[i]->pos));
	}

	/* A long snapshot can leave almost nothing else. */
	if (sample->count < count / 16 + 1)
	{
		for (sample->count = 0; sample->count < count; sample->count++)
			memcpy(sample->points[sample->count], drawn[sample->count]->pos,
				   sizeof(drawn[0]->pos));
	}
}

/* Start a second tree if the frame no longer serves.  Returns the work done. */
static int64_t
review(Forest *forest, Plane *plane)
{
	const Tree	 *tree = &plane->trees[plane->side];
	size_t		  size = extent_sample_size(tree->count);
	size_t		  limit = size + size / 4 < tree->count ? size + size / 4 : tree->count;
	const Entry **drawn = malloc(limit * sizeof(Entry *));
	ExtentSample  sample = {.points = malloc(limit * sizeof(*sample.points)),
							.rate = fmin(1, (double) size / tree->count)};
	Frame		  frame = tree->frame;

	if (drawn != NULL && sample.points != NULL)
		draw_sample(forest, tree, &sample, drawn, limit);
	plane->countdown =
		tree->count > MIN_REVIEW_INTERVAL ? tree->count : MIN_REVIEW_INTERVAL;
	if (extent_revise(&sample, &frame))
	{
		plane->side ^= 1;
		tree_init(&plane->trees[plane->side], &frame, forest->state->fields);
	}
	free(drawn);
	free(sample.points);
	return (int64_t) limit;
}

/* Move a batch off the end of one old leaf.  Returns its size, or 0 for no room. */
static int
migrate(Forest *forest, Plane *plane)
{
	Arena		   *arena = &forest->arena;
	Tree		   *from = &plane->trees[plane->side ^ 1];
	Tree		   *to = &plane->trees[plane->side];
	NodeName		name = tree_first_leaf(arena, from);
	const TreeNode *leaf = tree_find(arena, from, name);
	uint32_t		last = leaf->u.leaf.count - 1;
	int				count = last < FOREST_BATCH ? (int) last + 1 : FOREST_BATCH;
	ArenaRef		refs[FOREST_BATCH];
	TreeSpot		spots[FOREST_BATCH];

	for (int i = 0; i < count; i++)
	{
		refs[i] = leaf_marks(arena, leaf)[last - i].entry;
		__builtin_prefetch(arena_at(arena, refs[i]), 1);
	}
	for (int i = 0; i < count; i++)
	{
		spots[i] = tree_spot(to, ((Entry *) arena_at(arena, refs[i]))->pos);
		tree_prefetch(arena, to, spots[i].leaf);
	}
	for (int i = 0; i < count; i++)
	{
		leaf = tree_find(arena, to, spots[i].leaf);
		if (leaf != NULL)
			__builtin_prefetch(leaf_marks(arena, leaf) + leaf->u.leaf.count, 1);
	}
	for (int i = 0; i < count; i++)
	{
		if (!tree_insert(arena, to, refs[i], spots[i]))
			return 0;
		((Entry *) arena_at(arena, refs[i]))->side = plane->side;
		tree_remove(arena, from, name, last - i);
	}
	return count;
}

/*
 * Work on the planes that are due, for about budget entries.  False means that
 * room ran out.  No search may be paused: it could miss an entry that moves.
 */
bool
forest_tend(Forest *forest, int64_t budget)
{
	ForestState *state = forest->state;

	if (state->loading || state->rest > 0)
		return true;
	while (budget > 0 && state->due != ARENA_NULL)
	{
		Plane *plane = forest_plane_at(forest, state->due);

		if (plane->trees[plane->side ^ 1].count > 0)
		{
			int moved = migrate(forest, plane);

			if (moved == 0)
				return false;
			budget -= moved;
		}
		else if (plane->countdown <= 0)
			budget -= review(forest, plane);
		else
			plane_set_due(forest, state->due, false);
	}
	return compaction_advance(forest, budget);
}

/* Would forest_tend() do anything? */
bool
forest_needs_tending(const ForestState *state)
{
	return !state->loading && state->rest == 0 &&
		   (state->due != ARENA_NULL || compaction_is_due(state));
}

/*
 * Give up tending that needs room, until a fair share of the entries have changed.
 * No answer depends on tending, so this is the reply when the host has no more.
 */
void
forest_postpone_tending(Forest *forest)
{
	forest->state->rest = (int64_t) (forest->state->count / 8) + 1024;
}

/* End a postponement early. */
void
forest_resume_tending(Forest *forest)
{
	forest->state->rest = 0;
}
