/*
 * condition.c
 *		Translate between planeitem_within and the ball operator, for the planner.
 *
 * One way gives an index its condition.  The other lets the operator borrow the
 * function's selectivity, so that the index is costed for the rows it returns.
 * Objects are found in the schema of the one at hand, never by search_path.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "index/ball.h"
#include "index/index.h"

/* For a ball that the planner cannot see into; the same as contsel(). */
#define DEFAULT_BALL_SELECTIVITY 0.001

static Oid
find_type(Oid schema, const char *name)
{
	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
						   ObjectIdGetDatum(schema));
}

static Oid
find_function(Oid schema, const char *name, const Oid *types, int count)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, count)),
						   ObjectIdGetDatum(schema));
}

static Oid
find_constructor(Oid schema, Oid item_type)
{
	Oid types[2] = {item_type, FLOAT8OID};

	return find_function(schema, "planeball", types, lengthof(types));
}

List *
index_condition_within(SupportRequestIndexCondition *req)
{
	IndexOptInfo *index = req->index;
	Oid			  item_type = index->opcintype[req->indexcol];
	Oid			  schema;
	Oid			  ball_type;
	Oid			  opno;
	Oid			  constructor;
	List		 *args;
	List		 *ball_args;
	Node		 *ball;

	if (index->relam != GIST_AM_OID || !is_funcclause(req->node) || req->indexarg > 1)
		return NIL;

	schema = get_func_namespace(req->funcid);
	ball_type = find_type(schema, "planeball");
	opno = get_opfamily_member(req->opfamily, item_type, ball_type,
							   INDEX_STRATEGY_IN_BALL);
	constructor = find_constructor(schema, item_type);
	if (!OidIsValid(opno) || !OidIsValid(constructor))
		return NIL;

	/* Distance is symmetric to the last bit, so either item may be the centre. */
	args = ((FuncExpr *) req->node)->args;
	ball_args = list_make2(list_nth(args, 1 - req->indexarg), lthird(args));
	ball = (Node *) makeFuncExpr(constructor, ball_type, ball_args, InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
	if (!is_pseudo_constant_for_index(req->root, ball, index))
		return NIL;
	if (IsA(linitial(ball_args), Const) && IsA(lsecond(ball_args), Const))
		ball = eval_const_expressions(req->root, ball);

	req->lossy = false;
	return list_make1(make_opclause(opno, BOOLOID, false, list_nth(args, req->indexarg),
									(Expr *) ball, InvalidOid, InvalidOid));
}

/* The centre and radius of a ball, as expressions, or NIL if it does not show them. */
static List *
ball_arguments(Node *node, Oid schema, Oid item_type)
{
	PlaneBall *ball;

	if (is_funcclause(node) &&
		((FuncExpr *) node)->funcid == find_constructor(schema, item_type))
		return ((FuncExpr *) node)->args;
	if (!IsA(node, Const) || ((Const *) node)->constisnull)
		return NIL;

	ball = DatumGetPlaneBall(((Const *) node)->constvalue);
	return list_make2(makeConst(item_type, -1, InvalidOid, -1,
								PointerGetDatum(ball_center(ball)), false, false),
					  makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
								Float8GetDatum(ball->radius), false, FLOAT8PASSBYVAL));
}

PG_FUNCTION_INFO_V1(planeitem_in_ball_sel);
Datum
planeitem_in_ball_sel(PG_FUNCTION_ARGS)
{
	PlannerInfo *root = (PlannerInfo *) PG_GETARG_POINTER(0);
	List		*args = (List *) PG_GETARG_POINTER(2);
	Oid			 schema = get_func_namespace(fcinfo->flinfo->fn_oid);
	Oid			 item_type = find_type(schema, "planeitem");
	Oid			 types[3] = {item_type, item_type, FLOAT8OID};
	Oid	  within = find_function(schema, "planeitem_within", types, lengthof(types));
	List *ball_args = NIL;

	/* Anyone may name this function as the estimator of an operator of their own. */
	if (list_length(args) == 2 && getBaseType(exprType(linitial(args))) == item_type &&
		exprType(lsecond(args)) == find_type(schema, "planeball"))
		ball_args = ball_arguments(lsecond(args), schema, item_type);
	if (ball_args == NIL || !OidIsValid(within))
		PG_RETURN_FLOAT8(DEFAULT_BALL_SELECTIVITY);

	PG_RETURN_FLOAT8(function_selectivity(
		root, within, list_concat(list_make1(linitial(args)), ball_args), InvalidOid,
		false, PG_GETARG_INT32(3), JOIN_INNER, NULL));
}
