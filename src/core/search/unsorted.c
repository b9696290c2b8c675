/*
 * unsorted.c
 *		Search a pile or a bin, whose entries are not sorted by place.
 *
 * Every entry of a bin has to be tested.  Those of a pile share one point, so a node
 * can be left out if that point would not match with the longest reach below it.
 */
#include "core/search/search_private.h"

#define ENTRY_BATCH 128

/* Could an entry of at most this reach match, in this tree? */
static bool
could_match(const Seeker *seeker, const Tree *tree, double reach)
{
	const MapQuery *query = seeker->query;
	QueryTraits		traits = query_traits(query);
	GeomBox			box;

	if (tree->kind != TREE_PILE)
		return true;
	if (traits.region == REGION_BALL)
	{
		double limit = traits.ranked ? nearest_limit(seeker) : query_ball(query, reach);

		if (seeker->loose)
			limit = geom_widen(limit + seeker->slack[0] + seeker->slack[1] +
							   seeker->slack[2]);
		return query_distance(query, tree->frame.centre) <= limit;
	}
	query_bounds(query, reach, &box);
	seeker_add_slack(seeker, &box);
	return geom_box_contains(&box, tree->frame.centre);
}

static void
read_leaf(const Seeker *seeker, const Tree *tree, const TreeNode *leaf)
{
	const Mark *marks = leaf_marks(seeker->arena, leaf);
	uint32_t	nmarks = leaf->u.leaf.count;

	if (seeker->uses_reach && !could_match(seeker, tree, leaf->summary->other_reach))
		nmarks = tree_count_long(seeker->arena, tree, leaf);
	for (uint32_t done = 0; done < nmarks;)
	{
		ArenaRef refs[ENTRY_BATCH];
		int		 count = 0;

		while (done < nmarks && count < ENTRY_BATCH)
			refs[count++] = marks[done++].entry;
		if (query_traits(seeker->query).ranked)
			nearest_offer_entries(seeker, refs, count);
		else
			range_test_entries(seeker, refs, count, false);
	}
}

static void
visit(const Seeker *seeker, const Tree *tree, NodeName name)
{
	const TreeNode *node;
	uint64_t		children;

	if (!seeker_go_on(seeker))
		return;
	node = tree_find(seeker->arena, tree, name);
	if (!seeker_wants_node(seeker, node) ||
		!could_match(seeker, tree, seeker->uses_reach ? node->summary->reach : 0))
		return;
	if (node_level(name) == 0)
	{
		read_leaf(seeker, tree, node);
		return;
	}

	children = node->u.children;
	if (seeker->uses_reach && !could_match(seeker, tree, node->summary->other_reach))
		children &= (uint64_t) 1 << node->detail;
	for (; children != 0; children &= children - 1)
		visit(seeker, tree, node_child(name, __builtin_ctzll(children)));
}

/* Search a pile or a bin that has entries. */
void
unsorted_walk(const Seeker *seeker, const Tree *tree)
{
	visit(seeker, tree, tree->root);
}

/*
 * Put off a pile that a ranked search has met.  All its entries tie, so if one may rank
 * then all must be read.  It is better to look for nearer rows first.
 */
void
unsorted_defer_pile(const Seeker *seeker, const Tree *pile)
{
	WaitingPiles *piles = seeker->piles;

	if (!could_match(seeker, pile, 0))
		return;
	piles->trees[piles->count++] = pile;
	if (piles->count == MAX_WAITING_PILES)
		unsorted_read_piles(seeker, MAX_WAITING_PILES / 2);
}

/* Read or rule out the waiting piles, nearest first, until only keep are left. */
void
unsorted_read_piles(const Seeker *seeker, int keep)
{
	const MapQuery *query = seeker->query;
	WaitingPiles   *piles = seeker->piles;

	while (piles->count > keep && !seeker->search->ended)
	{
		const Tree *pile;
		int			best = 0;

		for (int i = 1; i < piles->count; i++)
		{
			if (query_distance(query, piles->trees[i]->frame.centre) <
				query_distance(query, piles->trees[best]->frame.centre))
				best = i;
		}
		pile = piles->trees[best];
		piles->trees[best] = piles->trees[--piles->count];
		unsorted_walk(seeker, pile);
	}
}
