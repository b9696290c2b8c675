/*
 * query_scan.c
 *		planemap_scan() and planemap_ids(): the rows in a box.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "api/call.h"

enum
{
	ARG_PLANE,
	ARG_BOX,
	ARG_MAP,
	ARG_MASK,
	ARG_EXCLUDE,
	ARG_SORTED,
	ARG_SPECIAL,
	ARG_OMIT_NOWHERE
};

/*
 * Run the scan.  Returns whether there is a special row to put first; it is then
 * taken out of the hits, and its position is NaN if it was not among them.
 */
static bool
scan(Call *call, FunctionCallInfo fcinfo, Hit *special)
{
	static const PlaneName nowhere = {7, "nowhere"};
	Search				  *search = &call->search;
	size_t				   kept = 0;

	call_begin(call, fcinfo, QUERY_BOX, 0);
	call_open_with_filters(call, ARG_MAP);
	call_set_plane(call, ARG_PLANE);
	call_set_box(call, ARG_BOX);
	if (call_flag(call, ARG_OMIT_NOWHERE) && plane_name_equal(&call->plane, &nowhere))
		call->empty = true;
	call_search(call);
	if (call_flag(call, ARG_SORTED))
		hits_sort_by_id(search);

	if (PG_ARGISNULL(ARG_SPECIAL) || PG_ARGISNULL(ARG_PLANE) || PG_ARGISNULL(ARG_BOX))
		return false;
	*special = (Hit){.id = PG_GETARG_INT64(ARG_SPECIAL), .pos = {NAN, NAN, NAN}};
	for (size_t i = 0; i < search->count; i++)
	{
		if (search->hits[i].id == special->id)
			*special = search->hits[i];
		else
			search->hits[kept++] = search->hits[i];
	}
	search->count = kept;
	return !call->query.has_exclude || call->query.exclude != special->id;
}

/* A special row that is no hit has NULL coordinates. */
PG_FUNCTION_INFO_V1(planemap_scan);
Datum
planemap_scan(PG_FUNCTION_ARGS)
{
	Call call;
	Hit	 special;

	if (scan(&call, fcinfo, &special))
	{
		if (isnan(special.pos[0]))
			call_put_values(&call, (Datum[4]){Int64GetDatum(special.id)},
							(bool[]){false, true, true, true});
		else
			call_put_hit(&call, &special, 0);
	}
	return call_return_hits(&call);
}

/* The array is filled in place, which spares a Datum for each id. */
PG_FUNCTION_INFO_V1(planemap_ids);
Datum
planemap_ids(PG_FUNCTION_ARGS)
{
	Call	   call;
	Hit		   special;
	bool	   has_special = scan(&call, fcinfo, &special);
	size_t	   count = call.search.count + has_special;
	size_t	   size = ARR_OVERHEAD_NONULLS(1) + count * sizeof(int64);
	ArrayType *array;
	int64	  *ids;

	if (count == 0)
		PG_RETURN_ARRAYTYPE_P(construct_empty_array(INT8OID));
	if (!AllocSizeIsValid(size))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%zu ids are too many for an array", count),
				errhint("Use planemap_scan() instead."));

	array = palloc(size);
	SET_VARSIZE(array, size);
	array->ndim = 1;
	array->dataoffset = 0;
	array->elemtype = INT8OID;
	ARR_DIMS(array)[0] = (int) count;
	ARR_LBOUND(array)[0] = 1;

	ids = (int64 *) ARR_DATA_PTR(array);
	if (has_special)
		*ids++ = special.id;
	for (size_t i = 0; i < call.search.count; i++)
		ids[i] = call.search.hits[i].id;
	PG_RETURN_ARRAYTYPE_P(array);
}
