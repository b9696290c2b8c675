/*
 * search.c
 *		Run a query on each tree of its plane.
 */
#include "core/search/search_private.h"

/* Make room for this many more hits. */
void
search_reserve(Search *search, size_t more)
{
	size_t capacity = search->capacity > 0 ? search->capacity : 64;

	if (search->count + more <= search->capacity)
		return;
	while (capacity < search->count + more)
		capacity *= 2;
	search->hits = search->host->resize(search->hits, capacity * sizeof(Hit));
	search->capacity = capacity;
}

/* Search one tree, and those nested in it. */
void
search_tree(const Seeker *seeker, const Tree *tree)
{
	/* Its bounds are read as a node would be, and may be all that is read. */
	seeker->search->nodes++;
	if (tree->total == 0)
		return;
	if (tree->kind == TREE_PILE && query_traits(seeker->query).ranked)
		unsorted_defer_pile(seeker, tree);
	else if (tree->kind != TREE_GRID)
		unsorted_walk(seeker, tree);
	else if (query_traits(seeker->query).ranked)
		nearest_walk_grid(seeker, tree);
	else
		range_walk_grid(seeker, tree);
}

/* Search a list of trees.  One that is added during a pause has nothing visible. */
void
search_trees(const Seeker *seeker, ArenaRef first)
{
	for (ArenaRef ref = first; ref != ARENA_NULL;
		 ref = tree_at(seeker->arena, ref)->next)
	{
		search_tree(seeker, tree_at(seeker->arena, ref));
		if (seeker->search->ended)
			break;
	}
}

/* Search with a radius that covers the query's reach_error for any entry. */
static __attribute__((noinline)) void
search_wider(Search *search, const Forest *forest, const MapQuery *query)
{
	MapQuery wider = *query;

	wider.radius += query->reach_error * (query->radius + forest->state->widest);
	wider.reach_error = 0;
	search->wild_reach |= forest->state->wild_reach;
	search_forest(search, forest, &wider);
}

/*
 * Add the hits of the query's plane or, if it names none, of every plane.  A plane that
 * is created during a pause goes to the head of the list, and has nothing visible.
 */
void
search_forest(Search *search, const Forest *forest, const MapQuery *query)
{
	unsigned	 fields = query->fields & forest->state->fields;
	bool		 has_figures = (forest->state->fields & ENTRY_FIGURE) != 0;
	WaitingPiles piles;
	Seeker		 seeker = {.search = search,
						   .query = query,
						   .arena = &forest->arena,
						   .sieve = sieve_fastest(),
						   .piles = &piles,
						   .layout = forest->state->fields,
						   .fields = fields,
						   .uses_reach =
							   query_traits(query).adds_reach && (fields & ENTRY_REACH)};
	ArenaRef	 ref =
		query->plane != NULL ? plane_find(forest, query->plane) : forest->state->planes;

	CORE_ASSERT(query->kind < QUERY_KINDS && query->radius >= 0);
	CORE_ASSERT(!query_traits(query).ranked ||
				(query->k > 0 && query_traits(query).region == REGION_BALL));
	CORE_ASSERT(query->period.from <= query->period.until);
	CORE_ASSERT(!(fields & ENTRY_HEIGHT) || query->kind == QUERY_SHOT);
	if (query->reach_error > 0)
	{
		search_wider(search, forest, query);
		return;
	}
	seeker.shell = has_figures ? seeker.sieve->loose : seeker.sieve->shell;
	seeker.loose = has_figures || (fields & ENTRY_HEIGHT);
	if (fields & ENTRY_HEIGHT)
		seeker.slack[2] = geom_widen(forest->state->tallest);
	seeker.effort = 1;
	piles.count = 0;
	while (ref != ARENA_NULL && !search->ended)
	{
		const Plane *plane = forest_plane_at(forest, ref);

		search->frame = plane_main_tree(forest, plane)->frame;
		if (has_figures)
			figures_search(&seeker, forest, plane->trees);
		else
			search_trees(&seeker, plane->trees);
		if (piles.count > 0)
			unsorted_read_piles(&seeker, 0);
		search->work += 4;
		ref = query->plane == NULL && seeker_go_on(&seeker) ? plane->next : ARENA_NULL;
	}
}
