/*
 * nearest.c
 *		Find the k nearest entries.
 *
 * Most searches end with a guess: the density of the point's cell gives a
 * radius, the marks inside it are ranked, and only the best few entries are read.
 *
 * What that leaves open, the walk finishes.  It starts in the point's own cell and
 * climbs.  At each ancestor it visits the other children, nearest first, and it
 * stops at the first ancestor that encloses the k-th distance so far.  Once there
 * are k hits, they are kept as a heap with the last of them on top.
 *
 * If trees are nested in the point's cell, they are searched before anything else.  In
 * a dense town that leaves so short a distance that the outer trees add almost nothing.
 */
#include "core/search/search_private.h"

/* Marks sieved before the bound is applied to the rest of a leaf. */
#define LEAF_BATCH 32

/* The most that a guess takes on. */
#define GUESS_LEAVES 36
#define GUESS_MARKS 1024

typedef struct NearestWalk
{
	const Seeker *seeker;
	const Tree	 *tree;
	NodeName	  home; /* the leaf whose nested trees were searched first */
	int			  naxes;
	double		  place[3];	 /* the point, in steps */
	double		  slack[3];	 /* the seeker's, in steps */
	uint32_t	  centre[3]; /* the same, rounded and clamped */
	double		  limit;	 /* no hit is farther */
	double		  limit2;	 /* that in steps, widened and squared */
	StepRange	  range;	 /* the box around that, within the tree's bounds */
	bool		  in_range;	 /* is anything left of that box? */
	Shell		  shell; /* the marks within that, less those offered by the guess */
} NearestWalk;

/* No further hit is farther than this. */
double
nearest_limit(const Seeker *seeker)
{
	const Search *search = seeker->search;

	return search->count == seeker->query->k ? search->hits[0].distance
											 : seeker->query->radius;
}

/* Narrow the walk to what the hits so far leave open. */
static void
update_limit(NearestWalk *walk)
{
	const MapQuery *query = walk->seeker->query;
	const Frame	   *frame = &walk->tree->frame;
	double			limit = nearest_limit(walk->seeker);
	double			steps;
	GeomBox			box;

	if (limit == walk->limit)
		return;
	walk->limit = limit;
	steps = frame_scale(frame, geom_widen(limit)) + 0.001;
	walk->limit2 = steps * steps;
	walk->shell.outer = frame_gap_for(frame, limit);

	geom_box_around(&box, query->a, query->a, limit);
	seeker_add_slack(walk->seeker, &box);
	frame_range(frame, &box, &walk->range);
	if (query->flat)
	{
		walk->range.lo[2] = 0;
		walk->range.hi[2] = FRAME_LAST_STEP;
	}
	walk->in_range = tree_clip(walk->tree, &walk->range);
}

/* The squared gap to the steps from first up to end, less slack.  The edge ones are endless. */
static inline double
gap2(double place, double slack, uint32_t first, uint32_t end)
{
	double below = first == 0 ? 0 : first - place;
	double above = end > FRAME_LAST_STEP ? 0 : place - end;
	double gap = greater(below, above) - slack;

	return gap > 0 ? gap * gap : 0;
}

/* Put a hit into a hole of a heap of k, moving the hole down as far as it must go. */
static void
sift_down(Hit *heap, const MapQuery *query, size_t hole, const Hit *hit)
{
	size_t k = query->k;

	for (size_t child = 2 * hole + 1; child < k; child = 2 * hole + 1)
	{
		child +=
			child + 1 < k && query_ranks_before(query, &heap[child], &heap[child + 1]);
		if (!query_ranks_before(query, hit, &heap[child]))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = *hit;
}

/* Keep the hit that has been written just past the others. */
static void
keep_hit(Search *search, const MapQuery *query)
{
	Hit *heap = search->hits;

	if (search->count == query->k)
		sift_down(heap, query, 0, &heap[search->count]);
	else if (++search->count == query->k)
	{
		for (size_t i = query->k / 2; i-- > 0;)
		{
			Hit hit = heap[i];

			sift_down(heap, query, i, &hit);
		}
	}
}

/* Is the match that has been written just past the hits among the k best so far? */
static inline bool
hit_ranks(const Search *search, const MapQuery *query)
{
	const Hit *hit = &search->hits[search->count];

	return (search->count < query->k ||
			query_ranks_before(query, hit, &search->hits[0])) &&
		   (query->after == NULL || query_ranks_before(query, query->after, hit));
}

/* Keep that match, of this entry, if it is among them and visible. */
void
nearest_offer_hit(const Seeker *seeker, const Entry *entry)
{
	if (hit_ranks(seeker->search, seeker->query) && seeker_sees(seeker, entry))
		keep_hit(seeker->search, seeker->query);
}

/* Add those of these entries that rank among the k best so far. */
void
nearest_offer_entries(const Seeker *shared, const ArenaRef *refs, int count)
{
	const Seeker	seeker = *shared;
	const MapQuery *query = seeker.query;
	Search		   *search = seeker.search;

	if (seeker.loose)
	{
		loose_test_entries(shared, refs, count);
		return;
	}
	for (int i = 0; i < count; i++)
		prefetch(arena_at(seeker.arena, refs[i]));
	search_reserve(search, count);
	for (int i = 0; i < count; i++)
	{
		const Entry *entry = arena_at(seeker.arena, refs[i]);
		Hit			*hit = &search->hits[search->count];

		seeker_fill_hit(&seeker, entry, hit);
		if (query_matches(query, hit) && hit_ranks(search, query) &&
			seeker_wants_entry(&seeker, entry) && seeker_sees(&seeker, entry))
			keep_hit(search, query);
	}
	search->entries += count;
	search->work += count;
}

static void
offer_entries(NearestWalk *walk, const ArenaRef *refs, int count)
{
	nearest_offer_entries(walk->seeker, refs, count);
	update_limit(walk);
}

/* Search the trees nested in a leaf.  This can pause. */
static void
visit_nests(NearestWalk *walk, const TreeNode *leaf)
{
	search_trees(walk->seeker, leaf_nests(walk->seeker->arena, leaf));
	if (!walk->seeker->search->ended)
		update_limit(walk);
}

static void
visit_leaf(NearestWalk *walk, const TreeNode *leaf)
{
	const Seeker *seeker = walk->seeker;
	const Mark	 *marks = leaf_marks(seeker->arena, leaf);

	leaf_prefetch(seeker->arena, leaf);
	shell_place(&walk->shell, walk->centre, leaf->name);
	seeker->search->marks += leaf->u.leaf.count;
	seeker->search->work += leaf->u.leaf.count / 4 + 4;
	for (uint32_t done = 0; done < leaf->u.leaf.count; done += LEAF_BATCH)
	{
		uint32_t left = leaf->u.leaf.count - done;
		ArenaRef refs[LEAF_BATCH + SIEVE_SLACK];
		float	 gaps[LEAF_BATCH + SIEVE_SLACK];
		int		 count =
			seeker->shell(marks + done, left < LEAF_BATCH ? (int) left : LEAF_BATCH,
						  &walk->shell, refs, gaps);

		if (count > 0)
			offer_entries(walk, refs, count);
	}
	if (leaf->u.leaf.has_nests && leaf->name != walk->home)
		visit_nests(walk, leaf);
}

/* Visit a node, leaving out the children in done. */
static void
visit(NearestWalk *walk, NodeName name, uint64_t done)
{
	const Seeker   *seeker = walk->seeker;
	const TreeNode *node;
	double			gaps[3][4] = {{0}};
	double			distances[64];
	uint8_t			indexes[64];
	int				count = 0;
	uint64_t		children;

	if (!seeker_go_on(seeker))
		return;
	node = tree_find(seeker->arena, walk->tree, name);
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

			gaps[axis][i] = gap2(walk->place[axis], walk->slack[axis], first,
								 first + (1U << shift));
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
			tree_prefetch(seeker->arena, walk->tree, node_child(name, index));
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

/* Does a range lie wholly under a node? */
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

/* Find the leaves whose marks can have a gap of this many steps.  -1 if they are too many. */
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
		uint32_t wide = steps;

		if (seeker->loose)
			wide += (uint32_t) walk->shell.extents[i][EXTENT_ANY] + EXTENT_ANY;
		range.lo[i] = centre > wide ? centre - wide : 0;
		range.hi[i] = centre + wide < FRAME_LAST_STEP ? centre + wide : FRAME_LAST_STEP;
	}
	if (seeker->query->flat)
	{
		range.lo[2] = 0;
		range.hi[2] = FRAME_LAST_STEP;
	}
	if (!tree_clip(walk->tree, &range))
		return 0;
	count = range_nodes(&range, 0, names, GUESS_LEAVES);
	for (int i = 0; i < count; i++)
		tree_prefetch(seeker->arena, walk->tree, names[i]);
	for (int i = 0; i < count; i++)
	{
		const TreeNode *leaf = tree_find(seeker->arena, walk->tree, names[i]);

		if (seeker_wants_node(seeker, leaf))
		{
			leaf_prefetch(seeker->arena, leaf);
			leaves[found++] = leaf;
		}
	}
	return count > 0 ? found : -1;
}

/*
 * Find by bisection a gap that at least the wanted number of these gaps do not exceed,
 * and few more than that number.  If they are too few, the result is bound, which none
 * exceeds.
 */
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

/*
 * Offer the entries whose gaps are at most bound, and note that the walk need not offer
 * those again.  The others move to the front of both arrays; returns their number.
 */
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

/*
 * Offer every mark up to some gap, unless that would be much work.  Returns whether
 * that has settled the search of this tree.
 */
static bool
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
	bool			met_nests = false;

	/* At the cell's density, a ball of this radius holds about twice as many. */
	float steps = FRAME_CELL_STEPS *
				  cbrtf(0.5F * (float) (wanted + 1) / (float) home->u.leaf.count);

	shell.outer = fminf(shell.outer, steps * steps);
	nleaves = leaves_around(walk, (uint32_t) sqrtf(shell.outer) + 1, leaves);
	for (int i = 0; i < nleaves; i++)
	{
		if (leaves[i]->u.leaf.count > (uint32_t) (GUESS_MARKS - count))
			return false;
		met_nests |= leaves[i]->u.leaf.has_nests && leaves[i]->name != walk->home;
		seeker->search->marks += leaves[i]->u.leaf.count;
		shell_place(&shell, walk->centre, leaves[i]->name);
		count += seeker->shell(leaf_marks(seeker->arena, leaves[i]),
							   (int) leaves[i]->u.leaf.count, &shell, refs + count,
							   gaps + count);
	}
	if (nleaves < 0)
		return false;

	count = offer_up_to(walk, bound_for(gaps, count, wanted, shell.outer), refs, gaps,
						count);
	if (walk->shell.inner < walk->shell.outer)
		(void) offer_up_to(walk, fminf(shell.outer, walk->shell.outer), refs, gaps,
						   count);
	return walk->shell.inner >= walk->shell.outer && !met_nests;
}

/* The cell within a tree's bounds that is nearest to another. */
static NodeName
nearest_cell(const Tree *tree, NodeName cell)
{
	uint32_t axes[3];

	for (int i = 0; i < 3; i++)
	{
		axes[i] = node_axis(cell, i) > tree->lo[i] ? node_axis(cell, i) : tree->lo[i];
		axes[i] = axes[i] < tree->hi[i] ? axes[i] : tree->hi[i];
	}
	return node_name(0, axes[0], axes[1], axes[2]);
}

/* Search a grid that has entries. */
void
nearest_walk_grid(const Seeker *seeker, const Tree *tree)
{
	const MapQuery *query = seeker->query;
	const Search   *search = seeker->search;
	NearestWalk		walk = {.seeker = seeker,
							.tree = tree,
							.home = frame_leaf(&tree->frame, query->a),
							.naxes = query->flat ? 2 : 3,
							.limit = -1};
	NodeName		name = nearest_cell(tree, walk.home);
	NodeName		root = tree->root; /* all that is visible stays under this one */
	const TreeNode *home;

	tree_prefetch(seeker->arena, tree, name);
	for (int i = 0; i < 3; i++)
	{
		walk.place[i] = frame_place(&tree->frame, i, query->a[i]);
		if (seeker->loose)
			walk.slack[i] = frame_scale(&tree->frame, seeker->slack[i]);
	}
	shell_begin(&walk.shell, seeker, &tree->frame);
	frame_steps(&tree->frame, query->a, walk.centre);
	update_limit(&walk);
	if (!walk.in_range)
		return;

	home = tree_find(seeker->arena, tree, walk.home);
	if (home != NULL && home->u.leaf.has_nests)
	{
		visit_nests(&walk, home);
		if (search->ended)
			return;
		home = tree_find(seeker->arena, tree, walk.home);
	}
	if (home != NULL && home->u.leaf.count > 0 && query->k < GUESS_MARKS &&
		guess(&walk, home))
		return;

	visit(&walk, name, 0);
	while (name != root && walk.in_range && !encloses(name, &walk.range))
	{
		visit(&walk, node_parent(name), (uint64_t) 1 << node_index(name));
		name = node_parent(name);
	}
}
