/*
 * range.c
 *		Find the entries in a box, in a sphere, or along a way.
 *
 * The walk is a pipeline.  The descent queues leaves, the leaves queue the
 * entries whose marks are in range, and those are tested.  Each stage prefetches
 * for the next, so that the cache misses of one query overlap.
 */
#include "core/search/search_private.h"

#define MAX_LEAVES 32
#define MAX_CANDIDATES 256

/* Entries are fetched this far ahead, since a processor can await only so many at once. */
#define PREFETCH_DISTANCE 12

/* A batch of leaves ends once it has this many marks, so that a pause is never far. */
#define MAX_BATCH_MARKS 2048

typedef struct RegionWalk
{
	const Seeker *seeker;
	const Tree	 *tree;
	QueryRegion	  region;
	double		  range_reach; /* the reach that range allows for */
	StepRange	  range;	   /* around the whole query */
	bool		  uses_shell;  /* are marks sieved by their gaps, and not by a range? */
	uint32_t	  centre[3];   /* a sphere's, or a box's low corner, in steps */
	Shell		  shell;	   /* that sphere or box, for the same reach */
	double		  start[3];	   /* a sweep's way, in steps */
	double		  way[3];
	double		  margins[3]; /* the slack, and what rounding may have done to those */
	int			  nleaves;
	int			  ncandidates;
	NodeName	  leaves[MAX_LEAVES];
	ArenaRef	  candidates[MAX_CANDIDATES + SIEVE_SLACK];
} RegionWalk;

/* Work out where in the tree an entry of at most this reach could match. */
static void
set_range(RegionWalk *walk, double reach)
{
	GeomBox box;

	query_bounds(walk->seeker->query, reach, &box);
	if (walk->region == REGION_BALL)
		walk->shell.outer =
			frame_gap_for(&walk->tree->frame, query_ball(walk->seeker->query, reach));
	else if (walk->uses_shell)
	{
		frame_range(&walk->tree->frame, &box, &walk->range);
		for (int i = 0; i < 3; i++)
		{
			walk->centre[i] = walk->range.lo[i];
			walk->shell.size[i] = (int32_t) (walk->range.hi[i] - walk->range.lo[i]);
		}
	}
	seeker_add_slack(walk->seeker, &box);
	frame_range(&walk->tree->frame, &box, &walk->range);
	walk->range_reach = reach;
}

static uint32_t
clamp_step(double place)
{
	if (!(place > 0))
		return 0;
	return place < FRAME_LAST_STEP ? (uint32_t) place : FRAME_LAST_STEP;
}

/*
 * The range around the part of a sweep that passes near a node, if any does.  A
 * node on the edge reaches out without end.
 */
static bool
clip_sweep(const RegionWalk *walk, NodeName name, double reach, StepRange *range)
{
	double radius = frame_scale(&walk->tree->frame,
								geom_widen(walk->seeker->query->radius + reach));
	int	   shift = node_shift(node_level(name));
	double enter = 0;
	double leave = 1;

	for (int i = 0; i < 3; i++)
	{
		double	 margin = radius + walk->margins[i];
		uint32_t first = node_axis(name, i) << shift;
		uint32_t end = first + (1U << shift);
		double	 lo = first == 0 ? -INFINITY : first - margin - walk->start[i];
		double	 hi = end > FRAME_LAST_STEP ? INFINITY : end + margin - walk->start[i];

		if (walk->way[i] != 0)
		{
			double from = (walk->way[i] > 0 ? lo : hi) / walk->way[i];
			double to = (walk->way[i] > 0 ? hi : lo) / walk->way[i];

			enter = from > enter ? from : enter;
			leave = to < leave ? to : leave;
		}
		else if (lo > 0 || hi < 0)
			return false;
	}
	if (enter > leave)
		return false;

	for (int i = 0; i < 3; i++)
	{
		double margin = radius + walk->margins[i];
		double from =
			walk->start[i] + (walk->way[i] > 0 ? enter : leave) * walk->way[i];
		double to = walk->start[i] + (walk->way[i] > 0 ? leave : enter) * walk->way[i];

		range->lo[i] = clamp_step(from - margin);
		range->hi[i] = clamp_step(to + margin);
	}
	return true;
}

/* Where in a node an entry of at most this reach could match; NULL if nowhere. */
static inline const StepRange *
range_in(RegionWalk *walk, NodeName name, double reach, StepRange *scratch)
{
	if (walk->region == REGION_CAPSULE)
		return clip_sweep(walk, name, reach, scratch) ? scratch : NULL;
	if (reach != walk->range_reach)
		set_range(walk, reach);
	return &walk->range;
}

static inline void
prefetch_entry(const Entry *entry, unsigned layout)
{
	prefetch(entry);
	if (layout != 0)
		prefetch(entry + 1);
}

/*
 * Add the entries that are hits.  If they are certain, their coordinates need no
 * test.
 */
void
range_test_entries(const Seeker *shared, const ArenaRef *refs, int count, bool certain)
{
	/* With a copy, the compiler knows that writing a hit changes none of these. */
	const Seeker seeker = *shared;
	Search		*search = seeker.search;
	const Entry *entries[MAX_CANDIDATES];
	Hit			*hit;

	CORE_ASSERT(count <= MAX_CANDIDATES);
	if (count == 0)
		return;
	if (seeker.loose)
	{
		loose_test_entries(shared, refs, count);
		return;
	}
	for (int i = 0; i < count; i++)
		entries[i] = arena_at(seeker.arena, refs[i]);
	for (int i = 0; i < count && i < PREFETCH_DISTANCE; i++)
		prefetch_entry(entries[i], seeker.layout);

	search_reserve(search, count);
	hit = search->hits + search->count;
	for (int i = 0; i < count; i++)
	{
		const Entry *entry = entries[i];

		if (i + PREFETCH_DISTANCE < count)
			prefetch_entry(entries[i + PREFETCH_DISTANCE], seeker.layout);
		seeker_fill_hit(&seeker, entry, hit);
		if ((certain || query_matches(seeker.query, hit)) &&
			seeker_wants_entry(&seeker, entry) && seeker_sees(&seeker, entry))
			hit++;
	}
	search->count = hit - search->hits;
	search->entries += count;
	search->work += count;
}

static void
drain_candidates(RegionWalk *walk, bool certain)
{
	range_test_entries(walk->seeker, walk->candidates, walk->ncandidates, certain);
	walk->ncandidates = 0;
}

/* Strictly inside in steps is inside in coordinates, as the mapping is monotonic. */
static bool
wholly_inside(NodeName leaf, const StepRange *range, const GeomBox *box)
{
	bool inside = true;

	for (int i = 0; i < 3; i++)
	{
		uint32_t first = node_axis(leaf, i) << FRAME_STEP_BITS;

		inside &=
			((range->lo[i] < first) | (box->lo[i] == -INFINITY)) &
			((first + FRAME_CELL_STEPS <= range->hi[i]) | (box->hi[i] == INFINITY));
	}
	return inside;
}

/* Queue those of a leaf's first marks that are in the sphere, or between the codes. */
static void
queue_marks(RegionWalk *walk, const TreeNode *leaf, uint32_t nmarks, uint32_t low,
			uint32_t high, bool certain)
{
	const Sieve *sieve = walk->seeker->sieve;
	const Mark	*marks = leaf_marks(walk->seeker->arena, leaf);
	float		 gaps[MAX_CANDIDATES + SIEVE_SLACK];

	if (walk->uses_shell)
		shell_place(&walk->shell, walk->centre, leaf->name);
	else if (walk->seeker->layout & ENTRY_FIGURE)
	{
		low &= ~CODE_EXTENTS;
		high |= CODE_EXTENTS;
	}
	walk->seeker->search->marks += nmarks;
	walk->seeker->search->work += nmarks / 4 + 4;
	for (uint32_t left = nmarks; left > 0;)
	{
		uint32_t  room = MAX_CANDIDATES - walk->ncandidates;
		int		  count = (int) (left < room ? left : room);
		ArenaRef *kept = walk->candidates + walk->ncandidates;

		walk->ncandidates +=
			walk->uses_shell
				? walk->seeker->shell(marks, count, &walk->shell, kept, gaps)
				: sieve->box(marks, count, low, high, kept);
		if (walk->ncandidates > MAX_CANDIDATES / 2)
			drain_candidates(walk, certain);
		marks += count;
		left -= count;
	}
}

/* The marks to sieve: all, unless only the long reaches could match from here. */
static uint32_t
marks_in_reach(RegionWalk *walk, const TreeNode *leaf)
{
	const Tree		*tree = walk->tree;
	StepRange		 scratch;
	const StepRange *range;
	uint32_t		 low;
	uint32_t		 high;

	if (!walk->seeker->uses_reach || leaf->summary->reach <= tree->long_reach ||
		leaf->u.leaf.count < MIN_CROWD)
		return leaf->u.leaf.count;
	range = range_in(walk, leaf->name, leaf->summary->other_reach, &scratch);
	if (range != NULL && leaf_codes(leaf->name, range, &low, &high))
		return leaf->u.leaf.count;
	return tree_count_long(walk->seeker->arena, tree, leaf);
}

/* Test the marks of these leaves.  The array is used up. */
static void
sieve_leaves(RegionWalk *walk, const TreeNode **leaves, int count)
{
	const Seeker *seeker = walk->seeker;
	int			  ninside = 0;

	for (int i = 0; i < count; i++)
	{
		const TreeNode	*leaf = leaves[i];
		uint32_t		 nmarks = marks_in_reach(walk, leaf);
		StepRange		 scratch;
		const StepRange *range = range_in(
			walk, leaf->name, seeker->uses_reach ? leaf->summary->reach : 0, &scratch);
		uint32_t low;
		uint32_t high;

		if (!seeker->loose && query_traits(seeker->query).fills_box &&
			wholly_inside(leaf->name, range, &seeker->query->box))
			leaves[ninside++] = leaf;
		else if (range != NULL && leaf_codes(leaf->name, range, &low, &high))
			queue_marks(walk, leaf, nmarks, low, high, false);
	}
	drain_candidates(walk, false);

	if (ninside > 0)
	{
		for (int i = 0; i < ninside; i++)
			queue_marks(walk, leaves[i], leaves[i]->u.leaf.count, 0, CODE_LAST, true);
		drain_candidates(walk, true);
	}
}

/*
 * Search the trees nested in a leaf.  A pile is tested as a mark would be, which spares
 * a sweep the piles that it only passes by.
 */
static void
search_nests(RegionWalk *walk, const TreeNode *leaf)
{
	const Seeker	*seeker = walk->seeker;
	StepRange		 scratch;
	const StepRange *range = range_in(
		walk, leaf->name, seeker->uses_reach ? leaf->summary->reach : 0, &scratch);
	uint32_t low;
	uint32_t high;

	if (range == NULL || !leaf_codes(leaf->name, range, &low, &high))
		return;
	for (ArenaRef ref = leaf_nests(seeker->arena, leaf); ref != ARENA_NULL;)
	{
		const Tree *nest = tree_at(seeker->arena, ref);

		if (nest->kind != TREE_PILE ||
			code_between(grid_spot(walk->tree, nest->frame.centre).code, low, high))
			search_tree(seeker, nest);
		ref = seeker->search->ended ? ARENA_NULL : nest->next;
	}
}

/*
 * Search the queued leaves, in batches.  A leaf with nested trees ends its batch,
 * because searching those can pause, and so that hits come in the order of the leaves.
 */
static void
drain_leaves(RegionWalk *walk)
{
	const Seeker *seeker = walk->seeker;

	for (int next = 0; next < walk->nleaves && seeker_go_on(seeker);)
	{
		const TreeNode *leaves[MAX_LEAVES];
		const TreeNode *host = NULL;
		uint32_t		nmarks = 0;
		int				count = 0;

		while (next < walk->nleaves && host == NULL && nmarks < MAX_BATCH_MARKS)
		{
			const TreeNode *leaf =
				tree_find(seeker->arena, walk->tree, walk->leaves[next++]);

			if (!seeker_wants_node(seeker, leaf))
				continue;
			if (leaf->u.leaf.has_nests)
				host = leaf;
			if (leaf->u.leaf.count > 0)
			{
				leaf_prefetch(seeker->arena, leaf);
				leaves[count++] = leaf;
				nmarks += leaf->u.leaf.count * seeker->effort;
			}
		}
		if (count > 0)
			sieve_leaves(walk, leaves, count);
		if (host != NULL)
			search_nests(walk, host);
	}
	walk->nleaves = 0;
}

/* The children that could match, for entries of at most this reach. */
static uint64_t
children_in_range(RegionWalk *walk, NodeName name, uint64_t children, double reach)
{
	StepRange		 scratch;
	const StepRange *range = range_in(walk, name, reach, &scratch);

	children &= range != NULL ? node_touched(name, range) : 0;
	if (walk->region == REGION_CAPSULE)
	{
		for (uint64_t rest = children; rest != 0; rest &= rest - 1)
		{
			if (!clip_sweep(walk, node_child(name, __builtin_ctzll(rest)), reach,
							&scratch))
				children &= ~(rest & -rest);
		}
	}
	return children;
}

static inline void
queue_leaf(RegionWalk *walk, NodeName name)
{
	if (walk->nleaves == MAX_LEAVES)
		drain_leaves(walk);
	if (!walk->seeker->search->ended)
	{
		walk->leaves[walk->nleaves++] = name;
		tree_prefetch(walk->seeker->arena, walk->tree, name);
	}
}

/* Queue the leaves under an inner node that could match. */
static void
descend(RegionWalk *walk, NodeName name)
{
	const Seeker   *seeker = walk->seeker;
	const TreeNode *node;
	uint64_t		children;

	if (!seeker_go_on(seeker))
		return;
	node = tree_find(seeker->arena, walk->tree, name);
	if (!seeker_wants_node(seeker, node))
		return;

	/* One long reach opens only its own child, not that child's siblings. */
	children = children_in_range(walk, name, node->u.children,
								 seeker->uses_reach ? node->summary->other_reach : 0);
	if (seeker->uses_reach && node->summary->reach > node->summary->other_reach)
		children |= children_in_range(walk, name,
									  node->u.children & (uint64_t) 1 << node->detail,
									  node->summary->reach);

	for (; children != 0; children &= children - 1)
	{
		NodeName child = node_child(name, __builtin_ctzll(children));

		if (node_level(child) == 0)
			queue_leaf(walk, child);
		else
			descend(walk, child);
	}
}

/* Put a sweep into the steps of the tree's frame. */
static void
place_sweep(RegionWalk *walk)
{
	const MapQuery *query = walk->seeker->query;
	const Frame	   *frame = &walk->tree->frame;
	double			rounding = 1;

	for (int i = 0; i < 3; i++)
	{
		walk->start[i] = frame_place(frame, i, query->a[i]);
		walk->way[i] = frame_scale(frame, query->b[i] - query->a[i]);
		rounding += 1e-12 * (fabs(walk->start[i]) + fabs(walk->way[i]));
	}
	for (int i = 0; i < 3; i++)
		walk->margins[i] = rounding + frame_scale(frame, walk->seeker->slack[i]);
}

/* Search a grid that has entries. */
void
range_walk_grid(const Seeker *seeker, const Tree *tree)
{
	const MapQuery *query = seeker->query;
	const Frame	   *frame = &tree->frame;
	RegionWalk		walk;
	StepRange		used;
	NodeName		starts[COVER_NODES];
	int				count;

	walk.seeker = seeker;
	walk.tree = tree;
	walk.region = query_traits(query).region;
	walk.uses_shell = walk.region == REGION_BALL || (walk.region != REGION_CAPSULE &&
													 (seeker->layout & ENTRY_FIGURE));
	if (walk.uses_shell)
		shell_begin(&walk.shell, seeker, frame);
	if (walk.region == REGION_BALL)
		frame_steps(frame, query->a, walk.centre);
	if (walk.region == REGION_CAPSULE)
		place_sweep(&walk);
	walk.nleaves = 0;
	walk.ncandidates = 0;

	set_range(&walk, seeker->uses_reach
						 ? tree_get(seeker->arena, tree, tree->root)->summary->reach
						 : 0);
	used = walk.range;
	if (!tree_clip(tree, &used))
		return;
	count = range_cover(&used, starts);
	if (node_level(starts[0]) == 0)
	{
		for (int i = 0; i < count; i++)
			queue_leaf(&walk, starts[i]);
	}
	else
	{
		for (int i = 0; i < count; i++)
			tree_prefetch(seeker->arena, tree, starts[i]);
		for (int i = 0; i < count; i++)
			descend(&walk, starts[i]);
	}
	drain_leaves(&walk);
}
