/*
 * support.c
 *		The planner support function of planeitem_within.
 */
#include "postgres.h"

#include "fmgr.h"

#include "index/index.h"

/* As contsel() assumes for <@. */
#define DEFAULT_WITHIN_SELECTIVITY 0.001

PG_FUNCTION_INFO_V1(planeitem_support);
Datum
planeitem_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestIndexCondition))
		PG_RETURN_POINTER(
			index_condition_within((SupportRequestIndexCondition *) request));
	if (IsA(request, SupportRequestSelectivity))
	{
		((SupportRequestSelectivity *) request)->selectivity =
			DEFAULT_WITHIN_SELECTIVITY;
		PG_RETURN_POINTER(request);
	}
	PG_RETURN_POINTER(NULL);
}
