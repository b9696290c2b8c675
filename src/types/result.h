/*
 * result.h
 *		Returning one row from a function with OUT parameters.
 */
#ifndef PLANETREE_RESULT_H
#define PLANETREE_RESULT_H

#include "access/htup_details.h"
#include "funcapi.h"

/*
 * Form the row that a function with OUT parameters returns.  The row type is worked out
 * on the first call and kept in fn_extra, so the function must not use that for
 * anything else.
 */
static inline Datum
result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	FmgrInfo *flinfo = fcinfo->flinfo;

	if (flinfo->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
		TupleDesc	  desc;

		if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		flinfo->fn_extra = BlessTupleDesc(desc);
		MemoryContextSwitchTo(caller);
	}
	return HeapTupleGetDatum(heap_form_tuple(flinfo->fn_extra, values, nulls));
}

#endif /* PLANETREE_RESULT_H */
