/*
 * support.c
 *		The support and selectivity functions of the predicates that a map serves.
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
#include "planner/few_rows.h"
#include "planner/index_condition.h"
#include "planner/reach.h"
#include "planner/selectivity.h"

/*
 * Does this argument come from a column whose map is worth asking?  If so, fill in the target.  With a
 * relid, only a column of that relation counts.
 */
static bool
find_target(PlannerInfo *root, Node *row, int relid, Target *target)
{
	Node		  *time;
	Var			  *column = clause_row_column(row, &time);
	RangeTblEntry *entry =
		column != NULL ? root->simple_rte_array[column->varno] : NULL;
	Relation   rel;
	const Map *map;

	if (entry == NULL || entry->rtekind != RTE_RELATION ||
		(relid != 0 && column->varno != relid) ||
		root->simple_rel_array[column->varno] == NULL)
		return false;
	rel = table_open(entry->relid, NoLock);
	map = map_on_column(rel, column->varattno);
	if (map != NULL &&
		index_names_few_rows(root, root->simple_rel_array[column->varno]))
		map = NULL;
	if (map != NULL)
		*target = target_of(root, column->varno, map);
	table_close(rel, NoLock);
	return map != NULL;
}

/* Ask the map of the first of the function's forms that has one. */
static Selectivity
call_selectivity(PlannerInfo *root, Oid function, List *args, int relid)
{
	MapKeys keys = {0};

	for (const Form *form = forms; form < forms + form_count; form++)
	{
		Target target;

		if (extension_get()->functions[form->function] == function &&
			find_target(root, form_read(form, args, &keys), relid, &target))
		{
			reach_take_out(&target, &keys);
			return estimate_selectivity(&target, &keys);
		}
	}
	return keys.form != NULL ? default_selectivity(root, &keys)
							 : DEFAULT_NEARBY_SELECTIVITY;
}

static Selectivity
in_box_selectivity(PlannerInfo *root, List *args, int relid)
{
	/* Anyone may name our estimators for an operator of their own. */
	if (list_length(args) != 2 ||
		getBaseType(exprType(llast(args))) != extension_get()->box_type)
		return DEFAULT_NEARBY_SELECTIVITY;
	return call_selectivity(root, extension_get()->functions[FUNCTION_ITEM_IN_BOX],
							args, relid);
}

/* For the function of each form, and for those that give a row's plane. */
PG_FUNCTION_INFO_V1(planeitem_support);
Datum
planeitem_support(PG_FUNCTION_ARGS)
{
	Node *node = (Node *) PG_GETARG_POINTER(0);

	if (IsA(node, SupportRequestIndexCondition))
	{
		SupportRequestIndexCondition *request = (SupportRequestIndexCondition *) node;

		if (request->funcid == extension_get()->functions[FUNCTION_ITEM_WITHIN])
			PG_RETURN_POINTER(index_condition_within(request));
	}
	else if (IsA(node, SupportRequestSelectivity))
	{
		SupportRequestSelectivity *request = (SupportRequestSelectivity *) node;

		request->selectivity = call_selectivity(request->root, request->funcid,
												request->args, request->varRelid);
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
