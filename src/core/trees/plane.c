/*
 * plane.c
 *		A forest's planes, by name.
 *
 * The table of planes is a NodeTable, whose keys are hashes of their names.  Planes
 * are also on one list, which a search of them all follows.
 */
#include "core/trees/forest_private.h"

#include <string.h>

/* False if no plane can have this name. */
bool
plane_name_set(PlaneName *name, const char *bytes, size_t length)
{
	if (length == 0 || length > GEOM_MAX_PLANE_NAME)
		return false;
	name->length = (uint8_t) length;
	memcpy(name->bytes, bytes, length);
	return true;
}

/* The FNV-1a hash, folded to the 52 bits of a node's name. */
static NodeName
key_of(const PlaneName *name)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (int i = 0; i < name->length; i++)
		hash = (hash ^ (uint8_t) name->bytes[i]) * 0x100000001b3;
	return (hash ^ hash >> 52) & (((NodeName) 1 << 52) - 1);
}

/* As plane_find(), by way of the table. */
ArenaRef
plane_look_up(const Forest *forest, const PlaneName *name)
{
	const TreeNode *node =
		table_find(&forest->arena, &forest->state->names, key_of(name));
	ArenaRef ref = node != NULL ? node->u.planes : ARENA_NULL;

	while (ref != ARENA_NULL &&
		   !plane_name_equal(&forest_plane_at(forest, ref)->name, name))
		ref = forest_plane_at(forest, ref)->next_alike;
	return ref;
}

/* The tree whose frame is shown as the plane's: the largest that is not draining. */
const Tree *
plane_main_tree(const Forest *forest, const Plane *plane)
{
	const Tree *tree = tree_at(&forest->arena, plane->trees);

	for (ArenaRef ref = tree->next; ref != ARENA_NULL;
		 ref = tree_at(&forest->arena, ref)->next)
	{
		const Tree *other = tree_at(&forest->arena, ref);

		if (tree->draining || (!other->draining && other->total > tree->total))
			tree = other;
	}
	CORE_ASSERT(!tree->draining);
	return tree;
}

/* Its entries, visible or not. */
uint64_t
plane_count(const Forest *forest, const Plane *plane)
{
	uint64_t count = 0;

	for (ArenaRef ref = plane->trees; ref != ARENA_NULL;
		 ref = tree_at(&forest->arena, ref)->next)
		count += tree_at(&forest->arena, ref)->total;
	return count;
}

/*
 * With a fixed extent, a plane is a grid from the start.  Otherwise it is a bin until
 * it has enough items to choose a frame, and shows unit cells around its first.
 */
static ArenaRef
create_first_tree(Forest *forest, ArenaRef plane, const double pos[3])
{
	Frame	 frame = {{0, 0, 0}, forest->state->fixed_extent};
	TreeKind kind = frame.extent != 0 ? TREE_GRID : TREE_BIN;
	ArenaRef ref;

	if (kind == TREE_BIN)
	{
		frame.extent = FRAME_DEFAULT_EXTENT;
		for (int i = 0; i < 3; i++)
			frame.centre[i] = pos[i] - frame.extent / (2 * FRAME_HALF_CELLS);
	}
	ref = nest_create(forest, (TreeSite){.plane = plane}, kind, &frame);
	if (ref != ARENA_NULL && (forest->state->fields & ENTRY_FIGURE))
		pace_start(forest, tree_at(&forest->arena, ref));
	return ref;
}

/*
 * Make a plane for a first item at pos, or return ARENA_NULL for lack of room.  If the
 * item never comes, forest_tend() frees the plane.
 */
ArenaRef
plane_create(Forest *forest, const PlaneName *name, const double pos[3])
{
	ForestState *state = forest->state;
	Arena		*arena = &forest->arena;
	NodeName	 key = key_of(name);
	TreeNode	*node = table_find(arena, &state->names, key);
	ArenaRef	 ref = arena_alloc_zero(arena, plane_size(state->fields));
	Plane		*plane;

	if (ref == ARENA_NULL)
		return ARENA_NULL;
	plane = forest_plane_at(forest, ref);
	if (create_first_tree(forest, ref, pos) == ARENA_NULL ||
		(node == NULL && !table_reserve(arena, &state->names, &key, 1)))
	{
		if (plane->trees != ARENA_NULL)
			nest_destroy(forest, plane->trees);
		arena_free(arena, ref);
		return ARENA_NULL;
	}

	if (node == NULL)
		node = table_add(arena, &state->names, key);
	plane->name = *name;
	plane->next_alike = node->u.planes;
	node->u.planes = ref;
	plane->next = state->planes;
	if (plane->next != ARENA_NULL)
		forest_plane_at(forest, plane->next)->prev = ref;
	state->planes = ref;
	state->nplanes++;
	return ref;
}

/* Free a plane whose last tree is gone. */
void
plane_destroy(Forest *forest, ArenaRef ref)
{
	ForestState *state = forest->state;
	Plane		*plane = forest_plane_at(forest, ref);
	TreeNode	*node = table_get(&forest->arena, &state->names, key_of(&plane->name));
	ArenaRef	*link = &node->u.planes;

	CORE_ASSERT(plane->trees == ARENA_NULL && plane->tree_bytes == 0);
	while (*link != ref)
		link = &forest_plane_at(forest, *link)->next_alike;
	*link = plane->next_alike;
	if (node->u.planes == ARENA_NULL)
		table_remove(&forest->arena, &state->names, node);

	if (plane->next != ARENA_NULL)
		forest_plane_at(forest, plane->next)->prev = plane->prev;
	if (plane->prev != ARENA_NULL)
		forest_plane_at(forest, plane->prev)->next = plane->next;
	else
		state->planes = plane->next;
	if (state->recent_plane == ref)
		state->recent_plane = ARENA_NULL;
	arena_free(&forest->arena, ref);
	state->nplanes--;
}

/*
 * Compact the part of the table of planes that holds this one.  False if out of
 * room.
 */
bool
plane_compact(Forest *forest, const Plane *plane)
{
	return table_compact(&forest->arena, &forest->state->names, key_of(&plane->name));
}

/*
 * Move a plane out of a sparse chunk, or return false for lack of room.  The caller
 * tells its trees.
 */
bool
plane_gather(Forest *forest, ArenaRef *ref)
{
	ForestState *state = forest->state;
	NodeName	 key = key_of(&forest_plane_at(forest, *ref)->name);
	ArenaRef	*link = &table_get(&forest->arena, &state->names, key)->u.planes;
	const Plane *plane;

	while (*link != *ref)
		link = &forest_plane_at(forest, *link)->next_alike;
	if (!arena_gather(&forest->arena, link))
		return false;
	*ref = *link;

	plane = forest_plane_at(forest, *ref);
	if (plane->next != ARENA_NULL)
		forest_plane_at(forest, plane->next)->prev = *ref;
	if (plane->prev != ARENA_NULL)
		forest_plane_at(forest, plane->prev)->next = *ref;
	else
		state->planes = *ref;
	state->recent_plane = ARENA_NULL;
	return true;
}

/* Is a plane where its name says, and where its neighbours in the list say? */
bool
plane_is_sound(const Forest *forest, ArenaRef ref, const PlaneListing *place)
{
	const Plane *plane = forest_plane_at(forest, ref);
	const Arena *arena = &forest->arena;

	return place->order == table_hash(key_of(&plane->name)) &&
		   (plane->next == ARENA_NULL ||
			(arena_holds(arena, plane->next, sizeof(Plane)) &&
			 forest_plane_at(forest, plane->next)->prev == ref)) &&
		   (plane->prev == ARENA_NULL
				? forest->state->planes == ref
				: arena_holds(arena, plane->prev, sizeof(Plane)) &&
					  forest_plane_at(forest, plane->prev)->next == ref);
}

static bool
listed_before(const PlaneListing *a, const PlaneListing *b)
{
	if (a->order != b->order)
		return a->order < b->order;
	if (a->name.length != b->name.length)
		return a->name.length < b->name.length;
	return memcmp(a->name.bytes, b->name.bytes, a->name.length) < 0;
}

/*
 * The first plane after a place in the listing, or also at it if inclusive; the place
 * becomes that plane's.  ARENA_NULL at the end.  Damaged links are not followed.
 */
static ArenaRef
plane_after(const Forest *forest, PlaneListing *listing, bool inclusive)
{
	const Arena	   *arena = &forest->arena;
	uint64_t		from = listing->order;
	const TreeNode *node;

	while ((node = table_next_warily(arena, &forest->state->names, from)) != NULL)
	{
		ArenaRef	 best = ARENA_NULL;
		ArenaRef	 ref = node->u.planes;
		PlaneListing least;

		from = table_hash(node->name);
		for (uint32_t i = 0;
			 i < forest->state->nplanes && arena_holds(arena, ref, sizeof(Plane)); i++)
		{
			PlaneListing place = {from, forest_plane_at(forest, ref)->name};

			if (place.name.length <= GEOM_MAX_PLANE_NAME &&
				(inclusive ? !listed_before(&place, listing)
						   : listed_before(listing, &place)) &&
				(best == ARENA_NULL || listed_before(&place, &least)))
			{
				best = ref;
				least = place;
			}
			ref = forest_plane_at(forest, ref)->next_alike;
		}
		if (best != ARENA_NULL)
		{
			*listing = least;
			return best;
		}
		if (from++ == UINT64_MAX)
			break;
	}
	return ARENA_NULL;
}

/* The next plane in the listing, with or without entries, or ARENA_NULL. */
ArenaRef
plane_next(const Forest *forest, PlaneListing *listing)
{
	return plane_after(forest, listing, false);
}

/*
 * The plane that a tour of the forest is in, or ARENA_NULL once it has been through
 * them all.  When it has finished that plane, the caller clears tour->inside.
 */
ArenaRef
plane_on_tour(const Forest *forest, ForestTour *tour)
{
	PlaneListing last = tour->listing;
	ArenaRef	 ref = plane_after(forest, &tour->listing, tour->inside);

	if (listed_before(&last, &tour->listing))
		tour->trees.stops[0] = (TourStop){0};
	tour->inside = ref != ARENA_NULL;
	return ref;
}

/*
 * Describe the next plane, or return false at the end.  The forest may change in any
 * way between calls.  The order depends on the names alone, so no name comes twice,
 * and no plane that lasts throughout is missed.  A plane that has lost its last entry
 * is listed, with a count of 0, until forest_tend() frees it.
 */
bool
forest_next_plane(const Forest *forest, PlaneListing *listing, PlaneFacts *facts)
{
	ArenaRef	 ref = plane_next(forest, listing);
	const Plane *plane;

	if (ref == ARENA_NULL)
		return false;
	plane = forest_plane_at(forest, ref);
	facts->name = plane->name;
	facts->frame = plane_main_tree(forest, plane)->frame;
	facts->count = plane_count(forest, plane);
	facts->bytes = arena_round(plane_size(forest->state->fields)) + plane->tree_bytes +
				   facts->count * arena_round(entry_size(forest->state->fields));
	return true;
}
