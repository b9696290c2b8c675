/*
 * call.c
 *		What the planemap_ query functions share: a reader, options and results.
 *
 * A query takes a microsecond or two, so the work around it counts.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"

#include "api/call.h"

void
call_begin(Call *call, FunctionCallInfo fcinfo, QueryKind kind, unsigned fields)
{
	FmgrInfo *flinfo = fcinfo->flinfo;

	if (unlikely(flinfo->fn_extra == NULL))
	{
		CallSite *site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(CallSite));

		site->reader.context = flinfo->fn_mcxt;
		flinfo->fn_extra = site;
	}
	*call = (Call){.fcinfo = fcinfo,
				   .site = flinfo->fn_extra,
				   .query = {.kind = kind, .plane = &call->plane, .fields = fields}};
	geom_box_everywhere(&call->query.box);
}

void
call_open_map(Call *call, int map)
{
	MapReader *reader = &call->site->reader;

	reader_open(reader, call->fcinfo->args[map], call->query.fields);
	if (unlikely(reader->map->source.layout.attnums[COLUMN_ID] == 0))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("map \"%s\" has no id column", reader->map->name),
			errdetail(
				"Its table has no integer primary key, so it serves plain SQL only."),
			errhint(
				"Filter the table with planeitem_within() or <@, or name a unique integer column in the \"id\" argument of planemap_track()."));
}

/* The arguments from this position are map, mask and exclude. */
void
call_open_with_filters(Call *call, int map)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	if (!PG_ARGISNULL(map + 1))
	{
		call->query.fields |= ENTRY_LAYERS;
		call->query.mask = (uint64) PG_GETARG_INT64(map + 1);
	}
	call->query.has_exclude = !PG_ARGISNULL(map + 2);
	if (call->query.has_exclude)
		call->query.exclude = PG_GETARG_INT64(map + 2);
	call_open_map(call, map);
}

/* As in a plain comparison, a name that no plane can have matches nothing. */
void
call_set_plane(Call *call, int plane)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	text			*name = PG_ARGISNULL(plane) ? NULL : PG_GETARG_TEXT_PP(plane);

	if (name == NULL ||
		!plane_name_set(&call->plane, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name)))
		call->empty = true;
}

void
call_set_box(Call *call, int box)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	if (PG_ARGISNULL(box))
		call->empty = true;
	else
		call->query.box = *PG_GETARG_PLANEBOX(box);
}

void
call_set_centre(Call *call, int item)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	PlaneItem		*centre = PG_ARGISNULL(item) ? NULL : PG_GETARG_PLANEITEM(item);

	if (centre == NULL ||
		!plane_name_set(&call->plane, centre->plane, item_plane_length(centre)))
		call->empty = true;
	else
		memcpy(call->query.a, centre->pos, sizeof(centre->pos));
}

void
call_set_radius(Call *call, int radius)
{
	call->query.radius = call_number(call, radius, "radius", -1);
	if (call->query.radius < 0)
		call->empty = true;
}

bool
call_flag(const Call *call, int flag)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	return !PG_ARGISNULL(flag) && PG_GETARG_BOOL(flag);
}

/* A float8 argument that must not be NaN, or the fallback if it is NULL. */
double
call_number(const Call *call, int number, const char *name, double fallback)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	if (PG_ARGISNULL(number))
		return fallback;
	check_not_nan(PG_GETARG_FLOAT8(number), name);
	return PG_GETARG_FLOAT8(number);
}

void
call_search(Call *call)
{
	bool null_id = false;

	if (call->empty)
		return;
	reader_search(&call->site->reader, &call->query, &call->search);

	for (size_t i = 0; i < call->search.count; i++)
		null_id |= call->search.hits[i].null_id;
	if (unlikely(null_id))
		ereport(
			ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
			errmsg("a row of map \"%s\" has a null id", call->site->reader.map->name),
			errhint("Make the id column NOT NULL again."));
}

static ReturnSetInfo *
result_info(const Call *call)
{
	ReturnSetInfo *info = (ReturnSetInfo *) call->fcinfo->resultinfo;

	if (info == NULL || !IsA(info, ReturnSetInfo) ||
		!(info->allowedModes & SFRM_Materialize))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("set-valued function called in context that cannot accept a set"));
	return info;
}

/* InitMaterializedSRF(), but it works out the row type once and not for each call. */
static void
start_rows(Call *call)
{
	ReturnSetInfo *info = result_info(call);
	CallSite	  *site = call->site;
	MemoryContext  caller = MemoryContextSwitchTo(site->reader.context);

	if (site->desc == NULL)
	{
		TupleDesc desc = info->expectedDesc;

		if (desc == NULL &&
			get_call_result_type(call->fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		site->desc = CreateTupleDescCopy(desc);
		site->desc->tdrefcount = 1; /* or the executor would free it */
	}
	MemoryContextSwitchTo(info->econtext->ecxt_per_query_memory);
	call->rows = tuplestore_begin_heap(
		(info->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
	info->setResult = call->rows;
	info->setDesc = site->desc;
	MemoryContextSwitchTo(caller);
}

static void
make_blank(CallSite *site)
{
	MemoryContext caller = MemoryContextSwitchTo(site->reader.context);
	Datum		 *values = palloc(site->desc->natts * sizeof(Datum));

	for (int i = 0; i < site->desc->natts; i++)
		values[i] = Int64GetDatum(0);
	site->blank =
		heap_form_tuple(site->desc, values, palloc0(site->desc->natts * sizeof(bool)));
	MemoryContextSwitchTo(caller);
}

/* Add a row whose columns are all bigint or float8, and lie side by side. */
void
call_put_packed(Call *call, const void *columns)
{
	CallSite *site = call->site;

	CHECK_FOR_INTERRUPTS();
	if (call->rows == NULL)
		start_rows(call);
	if (unlikely(site->blank == NULL))
		make_blank(site);
	memcpy(GETSTRUCT(site->blank), columns, site->desc->natts * sizeof(int64));
	tuplestore_puttuple(call->rows, site->blank);
}

void
call_put_values(Call *call, Datum *values, bool *nulls)
{
	CHECK_FOR_INTERRUPTS();
	if (call->rows == NULL)
		start_rows(call);
	tuplestore_putvalues(call->rows, call->site->desc, values, nulls);
}

/* Add a row of id, x, y and z, and of the measure if the result has a fifth column. */
void
call_put_hit(Call *call, const Hit *hit, double measure)
{
	struct
	{
		int64  id;
		double pos[3];
		double measure;
	} row = {hit->id, {hit->pos[0], hit->pos[1], hit->pos[2]}, measure};

	call_put_packed(call, &row);
}

/* Return the rows so far, and then one for each hit, with its distance. */
Datum
call_return_hits(Call *call)
{
	for (size_t i = 0; i < call->search.count; i++)
		call_put_hit(call, &call->search.hits[i], call->search.hits[i].distance);
	return call_return(call);
}

Datum
call_return(Call *call)
{
	result_info(call)->returnMode = SFRM_Materialize;
	return (Datum) 0;
}
