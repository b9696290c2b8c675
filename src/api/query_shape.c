/*
 * query_shape.c
 *		planemap_inside() and planemap_containing(), and which rows are in sight.
 *
 * A ray costs far more than a step of a heap.  So with k, the hits go into a heap, and rays
 * are cast only at those that come out of it before k are found to be visible.
 */
#include "postgres.h"

#include "api/query_shape.h"
#include "types/shape.h"
#include "walls/walls.h"

/* Set the query's plane and shape.  A NULL shape matches nothing. */
void
call_set_shape(Call *call, int shape)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	PlaneShape		*stored = PG_ARGISNULL(shape) ? NULL : PG_GETARG_PLANESHAPE(shape);

	if (stored == NULL ||
		!plane_name_set(&call->plane, shape_plane(stored), shape_plane_length(stored)))
		call->empty = true;
	else
		query_set_shape(&call->query, shape_view(stored));
}

/* The arguments from this position are k, walls, height, obstacles and origin. */
Sight
call_get_sight(const Call *call, int k)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	Sight	   sight = {.k = PG_ARGISNULL(k) ? SIZE_MAX : (size_t) PG_GETARG_INT32(k),
						.walls = fcinfo->args[k + 1],
						.height = call_number(call, k + 2, "height", 0),
						.obstacles = fcinfo->args[k + 3]};
	PlaneItem *origin = PG_ARGISNULL(k + 4) ? NULL : PG_GETARG_PLANEITEM(k + 4);
	PlaneName  plane;

	if (!PG_ARGISNULL(k) && PG_GETARG_INT32(k) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must not be negative"));
	if (call->query.shape == NULL)
		return sight;

	if (origin != NULL &&
		(!plane_name_set(&plane, origin->plane, item_plane_length(origin)) ||
		 !plane_name_equal(&plane, &call->plane)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("origin must be on the same plane as the shape"));
	memcpy(sight.origin, origin != NULL ? origin->pos : call->query.shape->origin,
		   sizeof(sight.origin));
	return sight;
}

static inline bool
is_nearer(const Hit *a, const Hit *b)
{
	return a->distance != b->distance ? a->distance < b->distance : a->id < b->id;
}

/*
 * The heap runs backward from the last hit, which is the nearest.  It then shrinks away from
 * the front of the array, where the hits that come out of it are put.
 */
static void
sift_down(Hit *last, size_t count, size_t node)
{
	for (size_t child = 2 * node + 1; child < count; node = child, child = 2 * node + 1)
	{
		if (child + 1 < count && is_nearer(last - child - 1, last - child))
			child++;
		if (!is_nearer(last - child, last - node))
			break;
		swap_hits(last - child, last - node);
	}
}

size_t
sight_choose(const Sight *sight, Hit *hits, size_t count)
{
	bool   ranked = sight->k != SIZE_MAX;
	BspSet walls = {0};
	size_t chosen = 0;

	if (count == 0 || sight->k == 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		hits[i].distance = geom_distance(hits[i].pos, sight->origin);
	if (!sight_limits(sight))
		return count;

	if (!sight->walls.isnull || !sight->obstacles.isnull)
		walls = walls_from_arguments(sight->walls, sight->obstacles);
	for (size_t node = count / 2; ranked && node > 0; node--)
	{
		CHECK_FOR_INTERRUPTS();
		sift_down(&hits[count - 1], count, node - 1);
	}
	for (size_t i = 0; i < count && chosen < sight->k; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (ranked)
		{
			swap_hits(&hits[i], &hits[count - 1]);
			sift_down(&hits[count - 1], count - i - 1, 0);
		}
		if (!walls_hide(&walls, sight->origin, hits[i].pos, sight->height))
			swap_hits(&hits[chosen++], &hits[i]);
	}
	return chosen;
}

/* planemap_inside(shape, map, mask, exclude, at, touching, k, walls, height, obstacles, origin) */
PG_FUNCTION_INFO_V1(planemap_inside);
Datum
planemap_inside(PG_FUNCTION_ARGS)
{
	Call  call;
	Sight sight;

	call_begin(&call, fcinfo, QUERY_INSIDE, 0);
	if (call_flag(&call, 5))
		call.query.fields |= ENTRY_REACH;
	call_set_shape(&call, 0);
	call_open_with_filters(&call, 1);
	call_set_time(&call, 4);
	sight = call_get_sight(&call, 6);
	call.empty |= sight.k == 0;
	call_search(&call);
	call.search.count = sight_choose(&sight, call.search.hits, call.search.count);
	return call_return_hits(&call);
}

/* planemap_containing(item, map, mask, exclude, margin) */
PG_FUNCTION_INFO_V1(planemap_containing);
Datum
planemap_containing(PG_FUNCTION_ARGS)
{
	Call call;

	call_begin(&call, fcinfo, QUERY_HOLDS, 0);
	call_set_centre(&call, 0);
	call_open_with_filters(&call, 1);
	call.query.radius = call_number(&call, 4, "margin", 0);
	call.empty |= call.query.radius < 0;
	call_search(&call);
	for (size_t i = 0; i < call.search.count; i++)
		call_put_packed(&call, &call.search.hits[i].id);
	return call_return(&call);
}
