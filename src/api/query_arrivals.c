/*
 * query_arrivals.c
 *		planemap_arrivals(): the rows whose motions end in a span of time.
 */
#include "postgres.h"

#include "api/call.h"

enum
{
	ARG_AFTER,
	ARG_AT,
	ARG_MAP,
	ARG_MASK,
	ARG_PLANE
};

PG_FUNCTION_INFO_V1(planemap_arrivals);
Datum
planemap_arrivals(PG_FUNCTION_ARGS)
{
	Call   call;
	double after;

	call_begin(&call, fcinfo, QUERY_ARRIVALS, 0);
	call_set_mask(&call, ARG_MASK);
	call_open_map(&call, ARG_MAP);
	call_set_time(&call, ARG_AT);
	if (PG_ARGISNULL(ARG_PLANE))
		call.query.plane = NULL;
	else
		call_set_plane(&call, ARG_PLANE);

	after = call_number(&call, ARG_AFTER, "after", INFINITY);
	if (PG_ARGISNULL(ARG_AT) || after >= call.query.period.until)
		return call_return(&call);
	call.query.period.from = after;
	call_search(&call);

	hits_sort_by_arrival(&call.search);
	for (size_t i = 0; i < call.search.count; i++)
	{
		struct
		{
			int64  id;
			double arrival;
		} row = {call.search.hits[i].id, call.search.hits[i].arrival};

		call_put_packed(&call, &row);
	}
	return call_return(&call);
}
