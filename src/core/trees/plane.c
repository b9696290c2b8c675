/*
 * plane.c
 *		A forest's planes, by name.
 */
#include "core/trees/forest.h"

#include <string.h>

#define MIN_BUCKETS 8

/* Changes to a new plane before its frame is first reviewed. */
#define FIRST_REVIEW 16

/* So wide that every legal coordinate falls in the cell around the origin. */
#define ONE_CELL_EXTENT (GEOM_MAX_COORDINATE * 8 * FRAME_HALF_CELLS)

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

bool
plane_name_equal(const PlaneName *a, const PlaneName *b)
{
	return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

static ArenaRef *
bucket_at(const Forest *forest, uint32_t index)
{
	return (ArenaRef *) arena_at(&forest->arena, forest->state->buckets) + index;
}

/* By the FNV-1a hash. */
static uint32_t
hash_of(const PlaneName *name)
{
	uint32_t hash = 2166136261U;

	for (int i = 0; i < name->length; i++)
		hash = (hash ^ (uint8_t) name->bytes[i]) * 16777619U;
	return (hash ^ hash >> 16) * 0x9e3779b1U;
}

/* Buckets are in the order of their hashes, however many they are. */
static uint32_t
bucket_of(const Forest *forest, const PlaneName *name)
{
	return (uint32_t) ((uint64_t) hash_of(name) * forest->state->nbuckets >> 32);
}

static void
link_plane(const Forest *forest, ArenaRef ref)
{
	Plane	 *plane = forest_plane_at(forest, ref);
	ArenaRef *bucket = bucket_at(forest, bucket_of(forest, &plane->name));

	plane->next = *bucket;
	*bucket = ref;
}

static bool
resize_buckets(Forest *forest, uint32_t count)
{
	ForestState *state = forest->state;
	ArenaRef	 old = state->buckets;
	uint32_t	 old_count = state->nbuckets;
	ArenaRef	 buckets = arena_alloc_zero(&forest->arena, count * sizeof(ArenaRef));

	if (buckets == ARENA_NULL)
		return false;
	state->buckets = buckets;
	state->nbuckets = count;
	for (uint32_t i = 0; i < old_count; i++)
	{
		ArenaRef ref = ((ArenaRef *) arena_at(&forest->arena, old))[i];

		while (ref != ARENA_NULL)
		{
			ArenaRef next = forest_plane_at(forest, ref)->next;

			link_plane(forest, ref);
			ref = next;
		}
	}
	if (old != ARENA_NULL)
		arena_free(&forest->arena, old);
	return true;
}

ArenaRef
plane_find(const Forest *forest, const PlaneName *name)
{
	ArenaRef ref = ARENA_NULL;

	if (forest->state->nplanes > 0)
		ref = *bucket_at(forest, bucket_of(forest, name));
	while (ref != ARENA_NULL &&
		   !plane_name_equal(&forest_plane_at(forest, ref)->name, name))
		ref = forest_plane_at(forest, ref)->next;
	return ref;
}

/* The plane after this one, in no useful order.  ARENA_NULL starts and ends. */
ArenaRef
plane_next(const Forest *forest, ArenaRef ref)
{
	uint32_t index = 0;

	if (ref != ARENA_NULL)
	{
		const Plane *plane = forest_plane_at(forest, ref);

		index = bucket_of(forest, &plane->name) + 1;
		ref = plane->next;
	}
	while (ref == ARENA_NULL && index < forest->state->nbuckets)
		ref = *bucket_at(forest, index++);
	return ref;
}

/* Make a plane for a first item at pos. */
ArenaRef
plane_create(Forest *forest, const PlaneName *name, const double pos[3])
{
	ForestState *state = forest->state;
	Frame		 frame = {{0, 0, 0}, state->fixed_extent};
	int64_t		 countdown = INT64_MAX;
	ArenaRef	 ref;
	Plane		*plane;

	if (state->nplanes == state->nbuckets &&
		!resize_buckets(forest,
						state->nbuckets > 0 ? 2 * state->nbuckets : MIN_BUCKETS))
		return ARENA_NULL;
	ref = arena_alloc_zero(&forest->arena, sizeof(Plane));
	if (ref == ARENA_NULL)
		return ARENA_NULL;

	if (state->fixed_extent == 0)
	{
		countdown = state->loading ? 1 : FIRST_REVIEW;
		frame.extent = state->loading ? ONE_CELL_EXTENT : FRAME_DEFAULT_EXTENT;
		for (int i = 0; i < 3; i++)
			frame.centre[i] = pos[i] - frame.extent / (2 * FRAME_HALF_CELLS);
	}

	plane = forest_plane_at(forest, ref);
	plane->name = *name;
	plane->countdown = countdown;
	tree_init(&plane->trees[0], &frame, state->fields);
	tree_init(&plane->trees[1], &frame, state->fields);
	link_plane(forest, ref);
	state->nplanes++;
	return ref;
}

/* Free a plane that has no entries. */
void
plane_destroy(Forest *forest, ArenaRef ref)
{
	ForestState *state = forest->state;
	Plane		*plane = forest_plane_at(forest, ref);
	ArenaRef	*link = bucket_at(forest, bucket_of(forest, &plane->name));

	while (*link != ref)
		link = &forest_plane_at(forest, *link)->next;
	*link = plane->next;
	plane_set_due(forest, ref, false);
	arena_free(&forest->arena, ref);

	if (--state->nplanes < state->nbuckets / 4 && state->nbuckets > MIN_BUCKETS)
		(void) resize_buckets(forest, state->nbuckets / 2);
}

/* Put a plane on the list for forest_tend(), or take it off. */
void
plane_set_due(Forest *forest, ArenaRef ref, bool due)
{
	ForestState *state = forest->state;
	Plane		*plane = forest_plane_at(forest, ref);

	if (plane->due == due)
		return;
	plane->due = due;
	if (due)
	{
		plane->prev_due = ARENA_NULL;
		plane->next_due = state->due;
	}

	if (plane->next_due != ARENA_NULL)
		forest_plane_at(forest, plane->next_due)->prev_due =
			due ? ref : plane->prev_due;
	if (plane->prev_due != ARENA_NULL)
		forest_plane_at(forest, plane->prev_due)->next_due = plane->next_due;
	else
		state->due = due ? ref : plane->next_due;
}

size_t
plane_bytes(const Forest *forest, const Plane *plane)
{
	return arena_round(sizeof(Plane)) + plane->trees[0].bytes + plane->trees[1].bytes +
		   plane_count(plane) * entry_size(forest->state->fields);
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
 * Describe the next plane that has entries, or return false at the end.  The forest
 * may change in any way between calls.  The order depends on the names alone, so no
 * name comes twice, and no plane that lasts throughout is missed.
 */
bool
forest_next_plane(const Forest *forest, PlaneListing *listing, PlaneFacts *facts)
{
	uint32_t nbuckets = forest->state->nbuckets;

	for (uint32_t i = (uint32_t) (listing->order * nbuckets >> 32); i < nbuckets; i++)
	{
		const Plane *best = NULL;
		PlaneListing least;

		for (ArenaRef ref = *bucket_at(forest, i); ref != ARENA_NULL;
			 ref = forest_plane_at(forest, ref)->next)
		{
			const Plane *plane = forest_plane_at(forest, ref);
			PlaneListing place = {hash_of(&plane->name), plane->name};

			if (listed_before(listing, &place) &&
				(best == NULL || listed_before(&place, &least)))
			{
				best = plane;
				least = place;
			}
		}
		if (best != NULL)
		{
			*listing = least;
			*facts = (PlaneFacts){best->name, best->trees[best->side].frame,
								  plane_count(best), plane_bytes(forest, best)};
			return true;
		}
	}
	return false;
}
