/*
 * call_result.c
 *		Returning a set of rows from a planemap_ function.
 *
 * A query takes a microsecond or two, so forming its rows must take less.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"

#include "api/call.h"

/* The caller's ReturnSetInfo, which must accept a tuplestore. */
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

/* A row with no NULL, whose data call_put_packed() overwrites for each row. */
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

/* Add a row of any types. */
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

/* Return the rows so far, if any. */
Datum
call_return(Call *call)
{
	result_info(call)->returnMode = SFRM_Materialize;
	return (Datum) 0;
}
