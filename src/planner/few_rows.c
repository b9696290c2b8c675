/*
 * few_rows.c
 *		Telling that an ordinary index leaves a map nothing to gain.
 *
 * Counting a large region in the trees can take longer than fetching a few rows by their
 * keys.  Such a query must not pay for a map that it will not use.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"

#include "planner/few_rows.h"

/* Testing so many rows takes about as long as one search. */
#define FEW_ROWS 24

/* Does the clause compare the index's first column with a constant or a parameter? */
static bool
bounds_index(RestrictInfo *info, IndexOptInfo *index)
{
	Node *clause = (Node *) info->clause;
	List *args;
	Oid	  opno;

	if (IsA(clause, OpExpr))
	{
		args = ((OpExpr *) clause)->args;
		opno = ((OpExpr *) clause)->opno;
	}
	else if (IsA(clause, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) clause)->useOr)
	{
		args = ((ScalarArrayOpExpr *) clause)->args;
		opno = ((ScalarArrayOpExpr *) clause)->opno;
	}
	else
		return false;

	for (int i = 0; i < 2 && list_length(args) == 2; i++)
	{
		if (match_index_to_operand(list_nth(args, i), 0, index))
			return !contain_var_clause(list_nth(args, 1 - i)) &&
				   op_in_opfamily(opno, index->opfamily[0]) &&
				   restriction_is_securely_promotable(info, index->rel);
	}
	return false;
}

/* Will a btree or a hash index find no more than a few of the table's rows? */
bool
index_names_few_rows(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		List		 *bounds = NIL;
		ListCell	 *clause;

		if ((index->relam != BTREE_AM_OID && index->relam != HASH_AM_OID) ||
			index->indpred != NIL)
			continue;
		foreach(clause, rel->baserestrictinfo)
		{
			if (bounds_index(lfirst(clause), index))
				bounds = lappend(bounds, lfirst(clause));
		}
		if (bounds != NIL &&
			rel->tuples * clauselist_selectivity(root, bounds, 0, JOIN_INNER, NULL) <=
				FEW_ROWS)
			return true;
	}
	return false;
}
