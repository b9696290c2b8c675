/*
 * support.c
 *		The planner's support and selectivity functions.
 *
 * Constant folding calls a function's support function.  That loads the library,
 * and its hook, in time for the first query of a session.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "gist/strategy.h"
#include "map/access.h"
#include "map/extension.h"
#include "planner/selectivity.h"

/* Of planemap_nearest(): the place of max_distance, and a k that needs no estimate. */
#define NEAREST_MAX_DISTANCE 6
#define SMALL_K 100

/* The column, if it belongs to this table or none is singled out. */
static Var *
column_of(Node *node, int relid)
{
	Var *column = clause_column(node);

	return column != NULL && (relid == 0 || column->varno == relid) ? column : NULL;
}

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

static Selectivity
in_box_selectivity(PlannerInfo *root, List *args, int relid)
{
	MapKeys keys = {.keys = {[KEY_BOX] = llast(args)}};

	/* Anyone may name our estimators for an operator of their own. */
	if (getBaseType(exprType(llast(args))) != extension_get()->box_type)
		return estimate_selectivity(root, NULL, &keys);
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

static Const *
constant_argument(PlannerInfo *root, List *args, int n)
{
	Const *value = (Const *) estimate_expression_value(root, list_nth(args, n));

	return IsA(value, Const) && !value->constisnull ? value : NULL;
}

/* The ready heaps of the map that an argument names, if the user could scan it. */
static List *
named_heaps(const Const *argument)
{
	char	*name = argument != NULL ? TextDatumGetCString(argument->constvalue) : NULL;
	MapName	 found;
	Relation rel = name != NULL && ActiveSnapshotSet() && map_resolve(name, &found)
					   ? try_table_open(found.relid, AccessShareLock)
					   : NULL;
	List	*heaps = NIL;
	Map		*map;

	if (rel == NULL)
		return NIL;
	map = catalog_find(rel, found.name);
	if (map == NULL || !access_permitted(rel, map, 0) ||
		access_table(rel, found.name, GetActiveSnapshot(), true, &heaps) != NULL)
		heaps = NIL;
	table_close(rel, NoLock);
	return heaps;
}

/* Each row on the plane has as many neighbours as a row that is picked at random. */
static double
estimate_pairs(PlannerInfo *root, List *heaps, List *args)
{
	MapKeys plane = {.keys = {[KEY_PLANE] = linitial(args)}};
	MapKeys sphere = {.keys = {[KEY_RADIUS] = lsecond(args)}};
	double	total;
	double	rows = estimate_rows(root, heaps, &plane, &total);
	double	near = estimate_rows(root, heaps, &sphere, &total);

	return rows < 0 || near < 0 ? -1 : rows * Max(near - 1, 0.1) / 2;
}

/* k rows, unless the plane has fewer within max_distance. */
static double
estimate_nearest(PlannerInfo *root, List *args)
{
	Const  *k = constant_argument(root, args, 1);
	Const  *limit = constant_argument(root, args, NEAREST_MAX_DISTANCE);
	MapKeys sphere = {.keys = {[KEY_CENTRE] = linitial(args)}};
	List   *heaps;
	double	total;
	double	rows;

	if (k == NULL)
		return -1;
	if (DatumGetInt32(k->constvalue) <= SMALL_K)
		return DatumGetInt32(k->constvalue);
	sphere.keys[KEY_RADIUS] = limit != NULL ? (Node *) limit : clause_radius(INFINITY);
	heaps = named_heaps(constant_argument(root, args, 2));
	rows = heaps != NIL ? estimate_rows(root, heaps, &sphere, &total) : INFINITY;
	return Min(DatumGetInt32(k->constvalue), rows);
}

/* The first two arguments give the shape, and the next text one the map. */
static double
estimate_call(PlannerInfo *root, List *args)
{
	bool	by_plane = exprType(linitial(args)) == TEXTOID;
	Oid		second = exprType(lsecond(args));
	MapKeys keys = {0};
	List   *heaps;
	double	total;

	if (second == INT4OID)
		return estimate_nearest(root, args);

	heaps = named_heaps(
		constant_argument(root, args, exprType(lthird(args)) == TEXTOID ? 2 : 3));
	if (heaps == NIL)
		return -1;
	if (by_plane && second == FLOAT8OID)
		return estimate_pairs(root, heaps, args);
	keys.keys[by_plane ? KEY_PLANE : KEY_CENTRE] = linitial(args);
	keys.keys[by_plane ? KEY_BOX : KEY_RADIUS] = lsecond(args);
	return estimate_rows(root, heaps, &keys, &total);
}

/* For the set-returning planemap_ functions, other than planemap_sweep(). */
PG_FUNCTION_INFO_V1(planemap_support);
Datum
planemap_support(PG_FUNCTION_ARGS)
{
	SupportRequestRows *request = (SupportRequestRows *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestRows) || request->root == NULL ||
		!is_funcclause(request->node))
		PG_RETURN_POINTER(NULL);
	request->rows = estimate_call(request->root, ((FuncExpr *) request->node)->args);
	PG_RETURN_POINTER(request->rows >= 0 ? request : NULL);
}
