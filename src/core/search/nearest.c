/*
 * nearest.c
 *		Find the k nearest entries.
 *
 * Most searches end with a guess: the density of the point's cell gives a
 * radius, the marks inside it are ranked, and only the best few entries are read.
 *
 * What that leaves open, the walk finishes.  It starts in the point's own cell and
 * climbs.  At each ancestor it visits the other children, nearest first, and it
 * stops at the first ancestor that encloses the k-th distance so far.  The hits
 * are a heap with the last of them on top.
 */
#include "core/search/search_private.h"

/* Marks sieved before the bound is applied to the rest of a leaf. */
#define LEAF_BATCH 32

/* The most that a guess takes on. */
#define GUESS_LEAVES 36
#define GUESS_MARKS 1024

typedef struct NearestWalk
{
	Seeker	 *seeker;
	int		  naxes;
	double	  place[3];	 /* the point, in steps */
	uint32_t  centre[3]; /* the same, rounded and clamped */
	double	  limit;	 /* no hit is farther */
	double	  limit2;	 /* that in steps, widened and squared */
	StepRange range;	 /* the box around that */
	Shell	  shell;	 /* the marks within that, less those offered by the guess */
} NearestWalk;

static void
update_limit(NearestWalk *walk)
{
	const Search   *search = walk->seeker->search;
	const MapQuery *query = walk->seeker->query;
	const Frame	   *frame = &walk->seeker->tree.frame;
	double limit = search->count == query->k ? search->hits[0].distance : query->radius;
	double steps;
	GeomBox box;

	if (limit == walk->limit)
		return;
	walk->limit = limit;
	steps = frame_scale(frame, geom_widen(limit)) + 0.001;
	walk->limit2 = steps * steps;
	walk->shell.outer = seeker_gap_for(walk->seeker, limit);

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
heap_add(Search *search, const MapQuery *query, const Hit *hit)
{
	size_t k = query->k;
	Hit	  *heap = search->hits;
	size_t hole = 0;

	if (search->count < k)
	{
		for (hole = search->count++;
			 hole > 0 && query_ranks_before(query, &heap[(hole - 1) / 2], hit);
			 hole = (hole - 1) / 2)
			heap[hole] = heap[(hole - 1) / 2];
	}
	else
	{
		for (size_t child = 1; child < k; child = 2 * hole + 1)
		{
			child += child + 1 < k &&
					 query_ranks_before(query, &heap[child], &heap[child + 1]);
			if (!query_ranks_before(query, hit, &heap[child]))
				break;
			heap[hole] = heap[child];
			hole = child;
		}
	}
	heap[hole] = *hit;
}

static void
offer_entries(NearestWalk *walk, const ArenaRef *refs, int count)
{
	const Seeker   *seeker = walk->seeker;
	const MapQuery *query = seeker->query;
	Search		   *search = seeker->search;

	for (int i = 0; i < count; i++)
		__builtin_prefetch(arena_at(seeker->arena, refs[i]));
	search_reserve(search, count);
	for (int i = 0; i < count; i++)
	{
		const Entry *entry = arena_at(seeker->arena, refs[i]);
		double		 distance = query_distance(query, entry->pos);
		Hit			 hit;

		if (distance > walk->limit || !seeker_wants_entry(seeker, entry))
			continue;
		hit = seeker_hit(seeker, entry);
		hit.distance = distance;
		if ((search->count < query->k ||
			 query_ranks_before(query, &hit, &search->hits[0])) &&
			(query->after == NULL || query_ranks_before(query, query->after, &hit)) &&
			seeker_sees(seeker, entry))
			heap_add(search, query, &hit);
	}
	search->entries += count;
	search->work += count;
	update_limit(walk);
}

static void
visit_leaf(NearestWalk *walk, const TreeNode *leaf)
{
	Seeker	   *seeker = walk->seeker;
	const Mark *marks = leaf_marks(seeker->arena, leaf);

	leaf_prefetch(seeker->arena, leaf);
	shell_place(&walk->shell, walk->centre, leaf->name);
	seeker->search->work += leaf->u.leaf.count / 4 + 4;
	for (uint32_t done = 0; done < leaf->u.leaf.count; done += LEAF_BATCH)
	{
		uint32_t left = leaf->u.leaf.count - done;
		ArenaRef refs[LEAF_BATCH + SIEVE_SLACK];
		float	 gaps[LEAF_BATCH + SIEVE_SLACK];
		int		 count = seeker->sieve->shell(marks + done,
										  left < LEAF_BATCH ? (int) left : LEAF_BATCH,
											  &walk->shell, refs, gaps);

		if (count > 0)
			offer_entries(walk, refs, count);
	}
}

/* Visit a node, leaving out the children in done. */
static void
visit(NearestWalk *walk, NodeName name, uint64_t done)
{
	Seeker		   *seeker = walk->seeker;
	const TreeNode *node;
	double			gaps[3][4] = {{0}};
	double			distances[64];
	uint8_t			indexes[64];
	int				count = 0;
	uint64_t		children;

	if (seeker->search->work > SEARCH_PAUSE_WORK)
		seeker_pause(seeker);
	node = tree_find(seeker->arena, &seeker->tree, name);
	if (!seeker_wants_node(seeker, node))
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
			tree_prefetch(seeker->arena, &seeker->tree, node_child(name, index));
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

/* Find the leaves within this many steps of the centre.  -1 if they are too many. */
static int
leaves_around(const NearestWalk *walk, uint32_t steps,
			  const TreeNode *leaves[GUESS_LEAVES])
{
	const Seeker *seeker = walk->seeker;
	StepRange	  range;
	NodeName	  names[GUESS_LEAVES];
	int			  count;
	int			  found = 0;

	for (int i = 0; i < 3; i++)
	{
		uint32_t centre = walk->centre[i];

		range.lo[i] = centre > steps ? centre - steps : 0;
		range.hi[i] =
			centre + steps < FRAME_LAST_STEP ? centre + steps : FRAME_LAST_STEP;
	}
	if (seeker->query->flat)
	{
		range.lo[2] = 0;
		range.hi[2] = FRAME_LAST_STEP;
	}
	tree_clip(&seeker->tree, &range);
	count = range_nodes(&range, 0, names, GUESS_LEAVES);
	for (int i = 0; i < count; i++)
		tree_prefetch(seeker->arena, &seeker->tree, names[i]);
	for (int i = 0; i < count; i++)
	{
		const TreeNode *leaf = tree_find(seeker->arena, &seeker->tree, names[i]);

		if (seeker_wants_node(seeker, leaf))
		{
			leaf_prefetch(seeker->arena, leaf);
			leaves[found++] = leaf;
		}
	}
	return count > 0 ? found : -1;
}

/* A bound, at most this one, that takes in the wanted number of gaps and few more. */
static float
bound_for(const float *gaps, int count, int wanted, float bound)
{
	float too_low = 0;

	for (int round = 0; round < 6; round++)
	{
		float middle = (too_low + bound) / 2;
		int	  inside = 0;

		for (int i = 0; i < count; i++)
			inside += gaps[i] <= middle;
		too_low = inside < wanted ? middle : too_low;
		bound = inside < wanted ? bound : middle;
	}
	return bound;
}

/* Offer the marks up to a greater gap, and put the rest first.  Returns their number. */
static int
offer_up_to(NearestWalk *walk, float bound, ArenaRef *refs, float *gaps, int count)
{
	ArenaRef chosen[GUESS_MARKS];
	int		 nchosen = 0;
	int		 left = 0;

	for (int i = 0; i < count; i++)
	{
		bool inside = gaps[i] <= bound;

		chosen[nchosen] = refs[left] = refs[i];
		gaps[left] = gaps[i];
		nchosen += inside;
		left += !inside;
	}
	offer_entries(walk, chosen, nchosen);
	walk->shell.inner = bound;
	return left;
}

/* Offer every mark up to some gap, unless that would be much work. */
static void
guess(NearestWalk *walk, const TreeNode *home)
{
	const Seeker   *seeker = walk->seeker;
	int				wanted = (int) seeker->query->k + 1;
	const TreeNode *leaves[GUESS_LEAVES];
	ArenaRef		refs[GUESS_MARKS + SIEVE_SLACK];
	float			gaps[GUESS_MARKS + SIEVE_SLACK];
	Shell			shell = walk->shell;
	int				nleaves;
	int				count = 0;

	/* At the cell's density, a ball of this radius holds about twice as many. */
	float steps = FRAME_CELL_STEPS *
				  cbrtf(0.5F * (float) (wanted + 1) / (float) home->u.leaf.count);

	shell.outer = fminf(shell.outer, steps * steps);
	nleaves = leaves_around(walk, (uint32_t) sqrtf(shell.outer) + 1, leaves);
	for (int i = 0; i < nleaves; i++)
	{
		if (leaves[i]->u.leaf.count > (uint32_t) (GUESS_MARKS - count))
			return;
		shell_place(&shell, walk->centre, leaves[i]->name);
		count += seeker->sieve->shell(leaf_marks(seeker->arena, leaves[i]),
									  (int) leaves[i]->u.leaf.count, &shell,
									  refs + count, gaps + count);
	}
	if (nleaves < 0)
		return;

	count = offer_up_to(walk, bound_for(gaps, count, wanted, shell.outer), refs, gaps,
						count);
	if (walk->shell.inner < walk->shell.outer)
		(void) offer_up_to(walk, fminf(shell.outer, walk->shell.outer), refs, gaps,
						   count);
}

void
walk_nearest(Seeker *seeker)
{
	const MapQuery *query = seeker->query;
	NearestWalk		walk = {.seeker = seeker,
							.naxes = query->flat ? 2 : 3,
							.limit = -1,
							.shell = {.flat = query->flat, .inner = -1}};
	NodeName		name = frame_leaf(&seeker->tree.frame, query->a);
	const TreeNode *home;

	tree_prefetch(seeker->arena, &seeker->tree, name);
	for (int i = 0; i < 3; i++)
		walk.place[i] = frame_place(&seeker->tree.frame, i, query->a[i]);
	seeker_centre(seeker, walk.centre);
	update_limit(&walk);

	home = tree_find(seeker->arena, &seeker->tree, name);
	if (home != NULL && query->k < GUESS_MARKS)
		guess(&walk, home);
	if (walk.shell.inner >= walk.shell.outer)
		return;

	visit(&walk, name, 0);
	while (!encloses(name, &walk.range))
	{
		visit(&walk, node_parent(name), (uint64_t) 1 << node_index(name));
		name = node_parent(name);
	}
}
