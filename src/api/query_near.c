/*
 * query_near.c
 *		The queries by distance: within, nearest, sense, sweep and pairs.
 *
 * Each takes its shape first, then map, mask and exclude, then its own options.  Its twin
 * takes a time before all those.
 */
#include "postgres.h"

#include "api/call.h"
#include "core/search/pairs.h"
#include "resize.h"
#include "walls/walls.h"

/* planemap_within(center, radius, map, mask, exclude, flat) */
static inline Datum
within(FunctionCallInfo fcinfo, Spelling first)
{
	Call call;

	call_begin(&call, fcinfo, QUERY_WITHIN, 0);
	call_set_centre(&call, first);
	call_set_radius(&call, first + 1);
	call_open_as_either(&call, first + 2, first, "planemap_within_at");
	call.query.flat = call_flag(&call, first + 5);
	call_search(&call);
	return call_return_hits(&call);
}
DEFINE_TWINS(planemap_within, within);

/* planemap_nearest(center, k, map, mask, exclude, flat, max_distance) */
static inline Datum
nearest(FunctionCallInfo fcinfo, Spelling first)
{
	int32 k = PG_ARGISNULL(first + 1) ? 0 : PG_GETARG_INT32(first + 1);
	Call  call;

	if (k < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must not be negative"));

	call_begin(&call, fcinfo, QUERY_NEAREST, 0);
	call_set_centre(&call, first);
	call_open_as_either(&call, first + 2, first, "planemap_nearest_at");
	call.query.k = k;
	call.query.flat = call_flag(&call, first + 5);
	call.query.radius = call_number(&call, first + 6, "max_distance", INFINITY);
	call.empty |= k == 0 || call.query.radius < 0;
	call_search(&call);
	hits_sort_by_rank(&call.search, &call.query);
	return call_return_hits(&call);
}
DEFINE_TWINS(planemap_nearest, nearest);

/* Remove the hits that walls hide from the origin, aiming this high above each. */
static void
drop_hidden(Call *call, const Bsp *walls, double height)
{
	Search *search = &call->search;
	BspSet	set = {walls, 1};
	size_t	kept = 0;

	for (size_t i = 0; i < search->count; i++)
	{
		if (!walls_hide(&set, call->query.a, search->hits[i].pos, height))
			search->hits[kept++] = search->hits[i];
	}
	search->count = kept;
}

/* planemap_sense(origin, radius, map, mask, exclude, walls, height) */
static inline Datum
sense(FunctionCallInfo fcinfo, Spelling first)
{
	Call   call;
	double height;

	call_begin(&call, fcinfo, QUERY_SENSE, ENTRY_REACH);
	call_set_centre(&call, first);
	call_set_radius(&call, first + 1);
	call_open_as_either(&call, first + 2, first, "planemap_sense_at");
	height = call_number(&call, first + 6, "height", 0);
	call_search(&call);
	if (!PG_ARGISNULL(first + 5) && call.search.count > 0)
		drop_hidden(&call, walls_from_datum(PG_GETARG_DATUM(first + 5)), height);
	return call_return_hits(&call);
}
DEFINE_TWINS(planemap_sense, sense);

/* planemap_sweep(a, b, radius, map, mask, exclude) */
static inline Datum
sweep(FunctionCallInfo fcinfo, Spelling first)
{
	Call call;

	call_begin(&call, fcinfo, QUERY_SWEEP, ENTRY_REACH);
	call_set_centre(&call, first);
	call_set_radius(&call, first + 2);
	call_open_as_either(&call, first + 3, first, "planemap_sweep_at");
	if (PG_ARGISNULL(first) || PG_ARGISNULL(first + 1))
		return call_return(&call);

	check_same_plane(PG_GETARG_PLANEITEM(first), PG_GETARG_PLANEITEM(first + 1));
	memcpy(call.query.b, PG_GETARG_PLANEITEM(first + 1)->pos, sizeof(call.query.b));
	call_search(&call);
	hits_sort_by_fraction(&call.search);
	for (size_t i = 0; i < call.search.count; i++)
		call_put_hit(&call, &call.search.hits[i], call.search.hits[i].fraction);
	return call_return(&call);
}
DEFINE_TWINS(planemap_sweep, sweep);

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
static inline Datum
pairs(FunctionCallInfo fcinfo, Spelling first)
{
	Call	 call;
	PairsJob job = {.resize = palloc_resize,
					.emit = put_pair,
					.pause = check_for_interrupts,
					.context = &call};

	call_begin(&call, fcinfo, QUERY_BOX, ENTRY_REACH);
	call_set_plane(&call, first);
	call_set_radius(&call, first + 1);
	call_open_as_either(&call, first + 2, first, "planemap_pairs_at");
	call_search(&call);

	job.hits = call.search.hits;
	job.count = call.search.count;
	job.frame = call.search.frame;
	job.radius = call.query.radius;
	job.flat = call_flag(&call, first + 5);
	pairs_find(&job);
	return call_return(&call);
}
DEFINE_TWINS(planemap_pairs, pairs);
