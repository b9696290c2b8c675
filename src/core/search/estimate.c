/*
 * estimate.c
 *		Roughly how many entries a box holds, at a bounded cost.
 */
#include "core/search/search_private.h"

#include "core/base/random.h"

/* Leaves to read under each starting node, and marks to read in each. */
#define LEAF_BUDGET 64
#define MARK_BUDGET 64

/* Entries that stand for an unknown centre. */
#define PROBES 8

static double
estimate_leaf(const Arena *arena, const TreeNode *leaf, const StepRange *range)
{
	const Mark *marks = leaf_marks(arena, leaf);
	uint32_t	stride = leaf->u.leaf.count / MARK_BUDGET + 1;
	uint32_t	low;
	uint32_t	high;
	int			read = 0;
	int			inside = 0;

	if (!leaf_codes(leaf->name, range, &low, &high))
		return 0;
	for (uint32_t i = 0; i < leaf->u.leaf.count; i += stride, read++)
		inside += code_between(marks[i].code, low, high);
	return inside > 0 ? (double) leaf->u.leaf.count * inside / read : 0;
}

/* Share the budget among the children, or follow only some and scale up. */
static double
estimate_node(const Arena *arena, const Tree *tree, NodeName name,
			  const StepRange *range, int budget)
{
	const TreeNode *node = tree_find(arena, tree, name);
	uint64_t		children;
	int				count;
	int				followed;
	double			sum = 0;

	if (node == NULL)
		return 0;
	if (node_level(name) == 0)
		return estimate_leaf(arena, node, range);

	children = node->u.children & node_touched(name, range);
	count = __builtin_popcountll(children);
	followed = count < budget ? count : budget;
	for (int i = 0, owed = count / 2; i < count; i++, children &= children - 1)
	{
		owed += followed;
		if (owed >= count)
		{
			owed -= count;
			sum +=
				estimate_node(arena, tree, node_child(name, __builtin_ctzll(children)),
							  range, budget / followed);
		}
	}
	return followed > 0 ? sum * count / followed : 0;
}

static double
estimate_plane(const Forest *forest, const Plane *plane, const GeomBox *box)
{
	double total = 0;

	for (int side = 0; side < 2; side++)
	{
		const Tree *tree = &plane->trees[side];
		StepRange	range;
		NodeName	starts[COVER_NODES];
		int			count;
		double		sum = 0;

		if (tree->count == 0)
			continue;
		frame_range(&tree->frame, box, &range);
		count = range_cover(&range, starts);
		if (starts[0] == NODE_ROOT && node_touched(NODE_ROOT, &range) == ~(uint64_t) 0)
			sum = tree->count;
		else
		{
			for (int i = 0; i < count; i++)
				sum +=
					estimate_node(&forest->arena, tree, starts[i], &range, LEAF_BUDGET);
		}
		total += fmin(sum, tree->count);
	}
	return total;
}

/* Counts every version.  With no plane, a few planes stand for all. */
double
forest_estimate(const Forest *forest, const PlaneName *plane, const GeomBox *box)
{
	ArenaRef ref =
		plane != NULL ? plane_find(forest, plane) : plane_next(forest, ARENA_NULL);
	double inside = 0;
	double seen = 0;

	if (ref == ARENA_NULL)
		return 0;
	if (plane != NULL)
		return estimate_plane(forest, forest_plane_at(forest, ref), box);

	for (int i = 0; i < 16 && ref != ARENA_NULL; i++, ref = plane_next(forest, ref))
	{
		inside += estimate_plane(forest, forest_plane_at(forest, ref), box);
		seen += (double) plane_count(forest_plane_at(forest, ref));
	}
	return inside / seen * (double) forest->state->count;
}

/* An entry with a scattered TID, the same each time.  NULL if TIDs are sparse. */
static const Entry *
probe_entry(const Forest *forest, uint64_t *random)
{
	const ForestPage *pages = arena_at(&forest->arena, forest->state->pages);

	for (int tries = 0; tries < 64; tries++)
	{
		uint32_t block = (uint32_t) (random_next(random) % forest->state->npages);
		uint32_t start = random_next(random);

		for (uint32_t i = 0; i < pages[block].capacity; i++)
		{
			const Entry *entry =
				forest_find(forest, block, (start + i) % pages[block].capacity);

			if (entry != NULL)
				return entry;
		}
	}
	return NULL;
}

/* The same for a cube whose centre is unknown, but likely to be where entries are. */
double
forest_estimate_around(const Forest *forest, double half_width)
{
	double	 sum = 0;
	int		 found = 0;
	uint64_t random = 0;

	for (size_t i = 0; i < PROBES && forest->state->count > 0; i++)
	{
		const Entry *entry = probe_entry(forest, &random);
		GeomBox		 box;

		if (entry == NULL)
			continue;
		geom_box_around(&box, entry->pos, entry->pos, half_width);
		sum += estimate_plane(forest, forest_plane_at(forest, entry->plane), &box);
		found++;
	}
	return found > 0 ? sum / found : 0;
}
