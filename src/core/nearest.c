/*
 * nearest.c
 *		Find the k nearest entries.
 *
 * The walk starts in the point's own cell and climbs.  At each ancestor it
 * visits the other children, nearest first, and it stops at the first ancestor
 * that encloses the k-th distance so far.  The hits are a heap with the last of
 * them on top.
 */
#include "core/search_private.h"

/* Entries read before the bound is applied to the rest of a leaf. */
#define LEAF_BATCH 16

typedef struct Walk
{
	Cursor	 *cursor;
	int		  naxes;
	double	  place[3]; /* the point, in steps */
	double	  limit;	/* no hit is farther */
	double	  limit2;	/* that in steps, widened and squared */
	StepRange range;	/* the box around that */
} Walk;

static void
update_limit(Walk *walk)
{
	const Search   *search = walk->cursor->search;
	const MapQuery *query = walk->cursor->query;
	const Frame	   *frame = &walk->cursor->tree.frame;
	double	limit = search->count == query->k ? search->hits[0].value : query->radius;
	double	steps;
	GeomBox box;

	if (limit == walk->limit)
		return;
	walk->limit = limit;
	steps = frame_scale(frame, geom_widen(limit)) + 0.001;
	walk->limit2 = steps * steps;

	geom_box_around(&box, query->a, query->a, limit);
	frame_range(frame, &box, &walk->range);
	if (query->flat)
	{
		walk->range.lo[2] = 0;
		walk->range.hi[2] = FRAME_LAST_STEP;
	}
}

/* The squared gap to the steps from first up to end.  The edge ones are endless. */
static inline double
gap2(double place, uint32_t first, uint32_t end)
{
	double below = first == 0 ? 0 : first - place;
	double above = end > FRAME_LAST_STEP ? 0 : place - end;
	double gap = below > above ? below : above;

	return gap > 0 ? gap * gap : 0;
}

static void
heap_add(Search *search, size_t k, const Hit *hit)
{
	Hit	  *heap = search->hits;
	size_t hole = 0;

	if (search->count < k)
	{
		for (hole = search->count++;
			 hole > 0 && hit_precedes(&heap[(hole - 1) / 2], hit);
			 hole = (hole - 1) / 2)
			heap[hole] = heap[(hole - 1) / 2];
	}
	else
	{
		for (size_t child = 1; child < k; child = 2 * hole + 1)
		{
			child += child + 1 < k && hit_precedes(&heap[child], &heap[child + 1]);
			if (!hit_precedes(hit, &heap[child]))
				break;
			heap[hole] = heap[child];
			hole = child;
		}
	}
	heap[hole] = *hit;
}

static void
offer_entries(Walk *walk, const Entry *const *entries, int count)
{
	const Cursor   *cursor = walk->cursor;
	const MapQuery *query = cursor->query;
	Search		   *search = cursor->search;
	Hit				after = {.id = query->after_id, .value = query->after_distance};

	search_reserve(search, count);
	for (int i = 0; i < count; i++)
	{
		double distance = cursor_distance(cursor, entries[i]);
		Hit	   hit;

		if (distance > walk->limit || !cursor_wants_entry(cursor, entries[i]))
			continue;
		hit = cursor_hit(cursor, entries[i], distance);
		if ((search->count < query->k || hit_precedes(&hit, &search->hits[0])) &&
			(!query->has_after || hit_precedes(&after, &hit)) &&
			cursor_sees(cursor, entries[i]))
			heap_add(search, query->k, &hit);
	}
	search->entries += count;
	search->work += count;
	update_limit(walk);
}

static void
visit_leaf(Walk *walk, const TreeNode *leaf)
{
	Cursor	   *cursor = walk->cursor;
	const Mark *mark = leaf_marks(cursor->arena, leaf);
	const Mark *end = mark + leaf->u.leaf.count;
	uint32_t	low;
	uint32_t	high;

	leaf_prefetch(cursor->arena, leaf);
	cursor->search->work += leaf->u.leaf.count / 4 + 4;
	while (mark < end && leaf_codes(leaf->name, &walk->range, &low, &high))
	{
		ArenaRef	 refs[LEAF_BATCH];
		const Entry *entries[LEAF_BATCH];
		int			 count = 0;

		for (; mark < end && count < LEAF_BATCH; mark++)
		{
			refs[count] = mark->entry;
			count += code_between(mark->code, low, high);
		}
		for (int i = 0; i < count; i++)
		{
			entries[i] = arena_at(cursor->arena, refs[i]);
			__builtin_prefetch(entries[i]);
		}
		offer_entries(walk, entries, count);
	}
}

/* Visit a node, leaving out the children in done. */
static void
visit(Walk *walk, NodeName name, uint64_t done)
{
	Cursor		   *cursor = walk->cursor;
	const TreeNode *node;
	double			gaps[3][4] = {{0}};
	double			distances[64];
	uint8_t			indexes[64];
	int				count = 0;
	uint64_t		children;

	if (cursor->search->work > SEARCH_PAUSE_WORK)
		cursor_pause(cursor);
	node = tree_find(cursor->arena, &cursor->tree, name);
	if (!cursor_wants_node(cursor, node))
		return;
	if (node_level(name) == 0)
	{
		visit_leaf(walk, node);
		return;
	}

	children = node->u.children & ~done & node_touched(name, &walk->range);
	for (int axis = 0; axis < walk->naxes && children != 0; axis++)
	{
		int shift = node_shift(node_level(name) - 1);

		for (uint32_t i = 0; i < 4; i++)
		{
			uint32_t first = (node_axis(name, axis) * 4 + i) << shift;

			gaps[axis][i] = gap2(walk->place[axis], first, first + (1U << shift));
		}
	}
	for (; children != 0; children &= children - 1)
	{
		unsigned index = __builtin_ctzll(children);

		indexes[count] = (uint8_t) index;
		distances[count] =
			gaps[0][index >> 4] + gaps[1][index >> 2 & 3] + gaps[2][index & 3];
		if (distances[count] <= walk->limit2)
		{
			tree_prefetch(cursor->arena, &cursor->tree, node_child(name, index));
			count++;
		}
	}

	while (count > 0)
	{
		int		 best = 0;
		unsigned index;

		for (int i = 1; i < count; i++)
			best = distances[i] < distances[best] ? i : best;
		if (distances[best] > walk->limit2)
			break;
		index = indexes[best];
		count--;
		indexes[best] = indexes[count];
		distances[best] = distances[count];
		visit(walk, node_child(name, index), 0);
	}
}

static bool
encloses(NodeName name, const StepRange *range)
{
	int	 shift = node_shift(node_level(name));
	bool inside = true;

	for (int i = 0; i < 3; i++)
		inside &= (range->lo[i] >> shift == node_axis(name, i)) &
				  (range->hi[i] >> shift == node_axis(name, i));
	return inside;
}

void
walk_nearest(Cursor *cursor)
{
	const MapQuery *query = cursor->query;
	Walk	 walk = {.cursor = cursor, .naxes = query->flat ? 2 : 3, .limit = -1};
	NodeName name = frame_leaf(&cursor->tree.frame, query->a);

	tree_prefetch(cursor->arena, &cursor->tree, name);
	tree_prefetch(cursor->arena, &cursor->tree, node_parent(name));
	for (int i = 0; i < 3; i++)
		walk.place[i] = frame_place(&cursor->tree.frame, i, query->a[i]);
	update_limit(&walk);

	visit(&walk, name, 0);
	while (!encloses(name, &walk.range))
	{
		visit(&walk, node_parent(name), (uint64_t) 1 << node_index(name));
		name = node_parent(name);
	}
}
