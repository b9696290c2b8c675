/*
 * index_condition.c
 *		Translate between planeitem_within and the ball operator, for the planner.
 *
 * One way gives an index its condition.  The other lets the operator borrow the
 * function's selectivity, so that the index is costed for the rows it returns.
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

#include "gist/ball.h"
#include "gist/strategy.h"
#include "map/extension.h"
#include "planner/index_condition.h"
#include "planner/selectivity.h"

static Oid
find_ball_type(void)
{
	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("planeball"),
						   ObjectIdGetDatum(extension_get()->schema));
}

static Oid
find_constructor(void)
{
	Oid types[2] = {extension_get()->item_types.item, FLOAT8OID};

	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
						   CStringGetDatum("planeball"),
						   PointerGetDatum(buildoidvector(types, lengthof(types))),
						   ObjectIdGetDatum(extension_get()->schema));
}

List *
index_condition_within(SupportRequestIndexCondition *req)
{
	IndexOptInfo *index = req->index;
	Oid			  item_type = index->opcintype[req->indexcol];
	Oid			  ball_type;
	Oid			  opno;
	Oid			  constructor;
	List		 *args;
	List		 *ball_args;
	Node		 *ball;

	if (index->relam != GIST_AM_OID || !is_funcclause(req->node) || req->indexarg > 1)
		return NIL;

	ball_type = find_ball_type();
	opno = get_opfamily_member(req->opfamily, item_type, ball_type,
							   INDEX_STRATEGY_IN_BALL);
	constructor = find_constructor();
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
ball_arguments(Node *node)
{
	PlaneBall *ball;

	if (is_funcclause(node) && ((FuncExpr *) node)->funcid == find_constructor())
		return ((FuncExpr *) node)->args;
	if (!IsA(node, Const) || ((Const *) node)->constisnull)
		return NIL;

	ball = DatumGetPlaneBall(((Const *) node)->constvalue);
	return list_make2(makeConst(extension_get()->item_types.item, -1, InvalidOid, -1,
								PointerGetDatum(ball_center(ball)), false, false),
					  key_radius(ball->radius));
}

PG_FUNCTION_INFO_V1(planeitem_in_ball_sel);
Datum
planeitem_in_ball_sel(PG_FUNCTION_ARGS)
{
	PlannerInfo *root = (PlannerInfo *) PG_GETARG_POINTER(0);
	List		*args = (List *) PG_GETARG_POINTER(2);
	Oid			 within = extension_get()->functions[FUNCTION_ITEM_WITHIN];
	List		*ball_args = NIL;

	/* Anyone may name this function as the estimator of an operator of their own. */
	if (list_length(args) == 2 &&
		getBaseType(exprType(linitial(args))) == extension_get()->item_types.item &&
		exprType(lsecond(args)) == find_ball_type())
		ball_args = ball_arguments(lsecond(args));
	if (ball_args == NIL || !OidIsValid(within))
		PG_RETURN_FLOAT8(DEFAULT_NEARBY_SELECTIVITY);

	PG_RETURN_FLOAT8(function_selectivity(
		root, within, list_concat(list_make1(linitial(args)), ball_args), InvalidOid,
		false, PG_GETARG_INT32(3), JOIN_INNER, NULL));
}
