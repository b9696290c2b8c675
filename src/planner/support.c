/*
 * support.c
 *		The support and selectivity functions of the predicates on planeitem.
 *
 * Constant folding calls a function's support function.  That loads the library,
 * and its hook, in time for the first query of a session.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "map/extension.h"
#include "planner/index_condition.h"
#include "planner/selectivity.h"

/* The column, if it belongs to this table or none is singled out. */
static Var *
column_of(Node *node, int relid)
{
	Var *column = clause_column(node);

	return column != NULL && (relid == 0 || column->varno == relid) ? column : NULL;
}

/* Does this column, which may be NULL, have a map? */
static bool
is_tracked(PlannerInfo *root, const Var *column)
{
	RangeTblEntry *entry =
		column != NULL ? root->simple_rte_array[column->varno] : NULL;
	Relation rel;
	bool	 tracked;

	if (entry == NULL || entry->rtekind != RTE_RELATION)
		return false;
	rel = table_open(entry->relid, NoLock);
	tracked = map_on_column(rel, column->varattno) != NULL;
	table_close(rel, NoLock);
	return tracked;
}

/* Either item may be the column, and the other is then the centre. */
static Selectivity
within_selectivity(const SupportRequestSelectivity *request)
{
	int side =
		is_tracked(request->root, column_of(linitial(request->args), request->varRelid))
			? 0
			: 1;
	MapKeys keys = {.keys = {[KEY_CENTRE] = list_nth(request->args, 1 - side),
							 [KEY_RADIUS] = lthird(request->args)}};

	return estimate_selectivity(
		request->root, column_of(list_nth(request->args, side), request->varRelid),
		&keys);
}

/* With a relid, only a column of that relation counts as the item. */
static Selectivity
in_box_selectivity(PlannerInfo *root, List *args, int relid)
{
	MapKeys keys = {.keys = {[KEY_BOX] = llast(args)}};

	/* Anyone may name our estimators for an operator of their own. */
	if (getBaseType(exprType(llast(args))) != extension_get()->box_type)
		return DEFAULT_NEARBY_SELECTIVITY;
	return estimate_selectivity(root, column_of(linitial(args), relid), &keys);
}

/* For planeitem_within(), planeitem_plane(), <@ and <->. */
PG_FUNCTION_INFO_V1(planeitem_support);
Datum
planeitem_support(PG_FUNCTION_ARGS)
{
	Node *node = (Node *) PG_GETARG_POINTER(0);

	if (IsA(node, SupportRequestIndexCondition))
	{
		SupportRequestIndexCondition *request = (SupportRequestIndexCondition *) node;

		if (request->funcid == extension_get()->within_function)
			PG_RETURN_POINTER(index_condition_within(request));
	}
	else if (IsA(node, SupportRequestSelectivity))
	{
		SupportRequestSelectivity *request = (SupportRequestSelectivity *) node;

		request->selectivity =
			request->funcid == extension_get()->within_function
				? within_selectivity(request)
				: in_box_selectivity(request->root, request->args, request->varRelid);
		PG_RETURN_POINTER(request);
	}
	PG_RETURN_POINTER(NULL);
}

PG_FUNCTION_INFO_V1(planeitem_in_box_sel);
Datum
planeitem_in_box_sel(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(in_box_selectivity((PlannerInfo *) PG_GETARG_POINTER(0),
										(List *) PG_GETARG_POINTER(2),
										PG_GETARG_INT32(3)));
}

PG_FUNCTION_INFO_V1(planeitem_in_box_joinsel);
Datum
planeitem_in_box_joinsel(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(in_box_selectivity((PlannerInfo *) PG_GETARG_POINTER(0),
										(List *) PG_GETARG_POINTER(2), 0));
}
