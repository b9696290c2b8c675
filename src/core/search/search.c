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
 * Copy the cursor's tree from its plane.  Returns whether the other tree has
 * entries too.
 *
 * If the plane has been freed, it had no visible entry, and neither has a new
 * plane of that name.  So it does not matter what a walk finds in that one.
 */
static bool
cursor_load(Cursor *cursor)
{
	ArenaRef	 ref = cursor->search->ended
						   ? ARENA_NULL
						   : plane_find(cursor->forest, cursor->query->plane);
	const Plane *plane;

	if (ref == ARENA_NULL)
	{
		cursor->tree.table = ARENA_NULL;
		return false;
	}
	plane = forest_plane_at(cursor->forest, ref);
	cursor->tree = plane->trees[cursor->side];
	cursor->search->frame = plane->trees[plane->side].frame;
	return plane->trees[cursor->side ^ 1].count > 0;
}

void
cursor_pause(Cursor *cursor)
{
	Search *search = cursor->search;

	search->work = 0;
	if (!search->ended)
		search->ended = !search->host->pause(search);
	(void) cursor_load(cursor);
}

void
search_forest(Search *search, const Forest *forest, const MapQuery *query)
{
	Cursor cursor = {.search = search,
					 .query = query,
					 .forest = forest,
					 .arena = &forest->arena,
					 .sieve = sieve_fastest(),
					 .fields = query->fields & forest->state->fields};

	for (bool more = true; more && cursor.side < 2; cursor.side++)
	{
		more = cursor_load(&cursor);
		if (cursor.tree.table == ARENA_NULL)
			continue;
		if (query_traits(query).ranked)
			walk_nearest(&cursor);
		else
			walk_region(&cursor);
	}
}
