/*
 * search.c
 *		Run a query on each tree of its plane.
 */
#include "core/search/search_private.h"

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

/*
 * Copy the seeker's tree from its plane.  Returns whether the other tree has
 * entries too.
 *
 * If the plane has been freed, it had no visible entry, and neither has a new
 * plane of that name.  So it does not matter what a walk finds in that one.
 */
static bool
seeker_load(Seeker *seeker)
{
	ArenaRef ref =
		seeker->search->ended ? ARENA_NULL : plane_find(seeker->forest, seeker->plane);
	const Plane *plane;

	if (ref == ARENA_NULL)
	{
		seeker->tree.table = ARENA_NULL;
		return false;
	}
	plane = forest_plane_at(seeker->forest, ref);
	seeker->tree = plane->trees[seeker->side];
	seeker->search->frame = plane->trees[plane->side].frame;
	return plane->trees[seeker->side ^ 1].count > 0;
}

void
seeker_pause(Seeker *seeker)
{
	Search *search = seeker->search;

	search->work = 0;
	if (!search->ended)
		search->ended = !search->host->pause(search);
	(void) seeker_load(seeker);
}

static void
search_plane(Search *search, const Forest *forest, const MapQuery *query,
			 const PlaneName *plane)
{
	Seeker seeker = {.search = search,
					 .query = query,
					 .forest = forest,
					 .plane = plane,
					 .layout = forest->state->fields,
					 .arena = &forest->arena,
					 .sieve = sieve_fastest(),
					 .fields = query->fields & forest->state->fields};

	for (bool more = true; more && seeker.side < 2; seeker.side++)
	{
		more = seeker_load(&seeker);
		if (seeker.tree.table == ARENA_NULL)
			continue;
		if (query_traits(query).ranked)
			walk_nearest(&seeker);
		else
			walk_region(&seeker);
	}
}

/* Add the hits of the query's plane or, if it names none, of every plane. */
void
search_forest(Search *search, const Forest *forest, const MapQuery *query)
{
	PlaneListing listing = {0};
	PlaneFacts	 facts;

	if (query->plane != NULL)
	{
		search_plane(search, forest, query, query->plane);
		return;
	}
	while (!search->ended && forest_next_plane(forest, &listing, &facts))
	{
		search_plane(search, forest, query, &facts.name);
		if (++search->work > SEARCH_PAUSE_WORK && !search->ended)
		{
			search->work = 0;
			search->ended = !search->host->pause(search);
		}
	}
}
