/*
 * query_scan.c
 *		planemap_scan() and planemap_ids(), and their twins: the rows in a box.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "api/call.h"

/* In a twin, each comes one later. */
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
scan(Call *call, FunctionCallInfo fcinfo, Spelling first, const char *twin,
	 Hit *special)
{
	static const PlaneName nowhere = {7, "nowhere"};
	Search				  *search = &call->search;
	size_t				   kept = 0;

	call_begin(call, fcinfo, QUERY_BOX, 0);
	call_open_as_either(call, first + ARG_MAP, first, twin);
	call_set_plane(call, first + ARG_PLANE);
	call_set_box(call, first + ARG_BOX);
	if (call_flag(call, first + ARG_OMIT_NOWHERE) &&
		plane_name_equal(&call->plane, &nowhere))
		call->empty = true;
	call_search(call);
	if (call_flag(call, first + ARG_SORTED))
		hits_sort_by_id(search);

	if (PG_ARGISNULL(first + ARG_SPECIAL) || PG_ARGISNULL(first + ARG_PLANE) ||
		PG_ARGISNULL(first + ARG_BOX))
		return false;
	*special =
		(Hit){.id = PG_GETARG_INT64(first + ARG_SPECIAL), .pos = {NAN, NAN, NAN}};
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
static inline Datum
scan_rows(FunctionCallInfo fcinfo, Spelling first)
{
	Call call;
	Hit	 special;

	if (scan(&call, fcinfo, first, "planemap_scan_at", &special))
	{
		if (isnan(special.pos[0]))
			call_put_values(&call, (Datum[4]){Int64GetDatum(special.id)},
							(bool[]){false, true, true, true});
		else
			call_put_hit(&call, &special, 0);
	}
	return call_return_hits(&call);
}
DEFINE_TWINS(planemap_scan, scan_rows);

/* The array is filled in place, which spares a Datum for each id. */
static inline Datum
scan_ids(FunctionCallInfo fcinfo, Spelling first)
{
	Call	   call;
	Hit		   special;
	bool	   has_special = scan(&call, fcinfo, first, "planemap_ids_at", &special);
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
DEFINE_TWINS(planemap_ids, scan_ids);
