/*
 * query_near.c
 *		The queries by distance: within, nearest, sense, sweep and pairs.
 *
 * Each takes its shape first, then map, mask and exclude, then its own options.
 */
#include "postgres.h"

#include "api/call.h"
#include "core/search/pairs.h"
#include "resize.h"
#include "walls/walls.h"

/* planemap_within(center, radius, map, mask, exclude, flat) */
PG_FUNCTION_INFO_V1(planemap_within);
Datum
planemap_within(PG_FUNCTION_ARGS)
{
	Call call;

	call_begin(&call, fcinfo, QUERY_WITHIN, 0);
	call_set_centre(&call, 0);
	call_set_radius(&call, 1);
	call_open_with_filters(&call, 2);
	call.query.flat = call_flag(&call, 5);
	call_search(&call);
	return call_return_hits(&call);
}

/* planemap_nearest(center, k, map, mask, exclude, flat, max_distance) */
PG_FUNCTION_INFO_V1(planemap_nearest);
Datum
planemap_nearest(PG_FUNCTION_ARGS)
{
	int32 k = PG_ARGISNULL(1) ? 0 : PG_GETARG_INT32(1);
	Call  call;

	if (k < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must not be negative"));

	call_begin(&call, fcinfo, QUERY_NEAREST, 0);
	call_set_centre(&call, 0);
	call_open_with_filters(&call, 2);
	call.query.k = k;
	call.query.flat = call_flag(&call, 5);
	call.query.radius = call_number(&call, 6, "max_distance", INFINITY);
	call.empty |= k == 0 || call.query.radius < 0;
	call_search(&call);
	hits_sort_by_rank(&call.search, &call.query);
	return call_return_hits(&call);
}

/* Remove the hits that walls hide from the origin, aiming this high above each. */
static void
drop_hidden(Call *call, const Bsp *walls, double height)
{
	Search *search = &call->search;
	size_t	kept = 0;

	for (size_t i = 0; i < search->count; i++)
	{
		const Hit *hit = &search->hits[i];
		double	   raised[3] = {hit->pos[0], hit->pos[1], hit->pos[2] + height};

		CHECK_FOR_INTERRUPTS();
		if (fabs(raised[2]) > GEOM_MAX_COORDINATE)
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("height %g raises a row out of the range of coordinates",
						   height));
		if (!bsp_blocks(walls, call->query.a, raised))
			search->hits[kept++] = *hit;
	}
	search->count = kept;
}

/* planemap_sense(origin, radius, map, mask, exclude, walls, height) */
PG_FUNCTION_INFO_V1(planemap_sense);
Datum
planemap_sense(PG_FUNCTION_ARGS)
{
	Call   call;
	double height;

	call_begin(&call, fcinfo, QUERY_SENSE, ENTRY_REACH);
	call_set_centre(&call, 0);
	call_set_radius(&call, 1);
	call_open_with_filters(&call, 2);
	height = call_number(&call, 6, "height", 0);
	call_search(&call);
	if (!PG_ARGISNULL(5) && call.search.count > 0)
		drop_hidden(&call, walls_from_datum(PG_GETARG_DATUM(5)), height);
	return call_return_hits(&call);
}

/* planemap_sweep(a, b, radius, map, mask, exclude) */
PG_FUNCTION_INFO_V1(planemap_sweep);
Datum
planemap_sweep(PG_FUNCTION_ARGS)
{
	Call call;

	call_begin(&call, fcinfo, QUERY_SWEEP, ENTRY_REACH);
	call_set_centre(&call, 0);
	call_set_radius(&call, 2);
	call_open_with_filters(&call, 3);
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		return call_return(&call);

	check_same_plane(PG_GETARG_PLANEITEM(0), PG_GETARG_PLANEITEM(1));
	memcpy(call.query.b, PG_GETARG_PLANEITEM(1)->pos, sizeof(call.query.b));
	call_search(&call);
	hits_sort_by_fraction(&call.search);
	for (size_t i = 0; i < call.search.count; i++)
		call_put_hit(&call, &call.search.hits[i], call.search.hits[i].fraction);
	return call_return(&call);
}

static void
put_pair(PairsJob *job, int64_t a, int64_t b, double distance)
{
	struct
	{
		int64  a;
		int64  b;
		double distance;
	} row = {a, b, distance};

	call_put_packed(job->context, &row);
}

static void
check_for_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}

/* planemap_pairs(plane, radius, map, mask, exclude, flat) */
PG_FUNCTION_INFO_V1(planemap_pairs);
Datum
planemap_pairs(PG_FUNCTION_ARGS)
{
	Call	 call;
	PairsJob job = {.resize = palloc_resize,
					.emit = put_pair,
					.pause = check_for_interrupts,
					.context = &call};

	call_begin(&call, fcinfo, QUERY_BOX, ENTRY_REACH);
	call_set_plane(&call, 0);
	call_set_radius(&call, 1);
	call_open_with_filters(&call, 2);
	call_search(&call);

	job.hits = call.search.hits;
	job.count = call.search.count;
	job.frame = call.search.frame;
	job.radius = call.query.radius;
	job.flat = call_flag(&call, 5);
	pairs_find(&job);
	return call_return(&call);
}
