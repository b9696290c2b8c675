/*
 * clause.c
 *		The clauses of a plain query that a map can serve.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "map/extension.h"
#include "planner/clause.h"

/* The table that is to be scanned, and its item column. */
typedef struct Target
{
	PlannerInfo *root;
	RelOptInfo	*rel;
	AttrNumber	 item;
} Target;

/* The column that an expression is, even through a domain, or NULL. */
Var *
clause_column(Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((RelabelType *) node)->arg;
	return IsA(node, Var) && ((Var *) node)->varlevelsup == 0 ? (Var *) node : NULL;
}

/* A key for a radius that the query does not give. */
Node *
clause_radius(double radius)
{
	return (Node *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
							  Float8GetDatum(radius), false, FLOAT8PASSBYVAL);
}

static bool
is_item(const Target *target, Node *node)
{
	Var *column = clause_column(node);

	return column != NULL && (Index) column->varno == target->rel->relid &&
		   column->varattno == target->item;
}

/* Can it be evaluated once for each scan? */
static bool
is_key(const Target *target, Node *node)
{
	return !bms_is_member((int) target->rel->relid, pull_varnos(target->root, node)) &&
		   !contain_volatile_functions(node) && !contain_subplans(node);
}

/* The arguments of a call to this function, by name or through its operator. */
static List *
arguments_of(Node *node, Oid function)
{
	if (IsA(node, OpExpr))
	{
		set_opfuncid((OpExpr *) node);
		return ((OpExpr *) node)->opfuncid == function ? ((OpExpr *) node)->args : NIL;
	}
	return IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == function
			   ? ((FuncExpr *) node)->args
			   : NIL;
}

static bool
is_plane_of_item(const Target *target, Node *node)
{
	List *args = arguments_of(node, extension_get()->plane_function);

	return args != NIL && is_item(target, linitial(args));
}

/* If one of the first two arguments passes the test and the other is a key, that key. */
static Node *
other_side(const Target *target, List *args, bool (*test)(const Target *, Node *))
{
	for (int i = 0; i < 2 && args != NIL; i++)
	{
		if (test(target, list_nth(args, i)) && is_key(target, list_nth(args, 1 - i)))
			return list_nth(args, 1 - i);
	}
	return NULL;
}

/*
 * Find keys among RestrictInfos.  Of several spheres and boxes, only the most
 * selective becomes one.  The plan tests every clause again in any case.
 */
void
clause_match(PlannerInfo *root, RelOptInfo *rel, AttrNumber item, List *clauses,
			 MapKeys *keys)
{
	const Extension *extension = extension_get();
	Target			 target = {root, rel, item};
	RestrictInfo	*shape = NULL;
	ListCell		*cell;

	*keys = (MapKeys){0};
	foreach(cell, clauses)
	{
		RestrictInfo *info = lfirst_node(RestrictInfo, cell);
		Node		 *clause = (Node *) info->clause;
		List		 *within = arguments_of(clause, extension->within_function);
		Node		 *centre = other_side(&target, within, is_item);
		Node		 *box = other_side(
					&target, arguments_of(clause, extension->in_box_function), is_item);
		Node *plane =
			other_side(&target, arguments_of(clause, F_TEXTEQ), is_plane_of_item);

		if (!restriction_is_securely_promotable(info, rel))
			continue;
		if (plane != NULL && OidIsValid(exprInputCollation(clause)) &&
			get_collation_isdeterministic(exprInputCollation(clause)))
		{
			keys->keys[KEY_PLANE] = plane;
			keys->plane_clause = info;
		}
		else if ((box != NULL || (centre != NULL && is_key(&target, lthird(within)))) &&
				 (shape == NULL ||
				  clause_selectivity(root, (Node *) info, (int) rel->relid, JOIN_INNER,
									 NULL) < clause_selectivity(root, (Node *) shape,
																(int) rel->relid,
																JOIN_INNER, NULL)))
		{
			shape = info;
			keys->keys[KEY_BOX] = box;
			keys->keys[KEY_CENTRE] = centre;
			keys->keys[KEY_RADIUS] = centre != NULL ? lthird(within) : NULL;
		}
	}
}

static bool
member_is_plane(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *equivalence,
				EquivalenceMember *member, void *target)
{
	return is_plane_of_item(target, (Node *) member->em_expr);
}

/* A table's join clauses.  The planner keeps those that equate its plane apart. */
List *
clause_joins(PlannerInfo *root, RelOptInfo *rel, AttrNumber item)
{
	Target target = {root, rel, item};

	if (!rel->has_eclass_joins)
		return rel->joininfo;
	return list_concat_copy(rel->joininfo, generate_implied_equalities_for_column(
											   root, rel, member_is_plane, &target,
											   rel->lateral_referencers));
}

/* The point, if the first pathkey is the item's ascending distance from one. */
Node *
clause_match_order(PlannerInfo *root, RelOptInfo *rel, AttrNumber item, List *pathkeys)
{
	Target	  target = {root, rel, item};
	PathKey	 *pathkey = pathkeys != NIL ? linitial(pathkeys) : NULL;
	ListCell *cell;

	if (pathkey == NULL || !PathKeyAscends(pathkey) || pathkey->pk_nulls_first ||
		pathkey->pk_eclass->ec_has_volatile)
		return NULL;

	/* Not some other way of ordering float8. */
	if (get_opfamily_member(pathkey->pk_opfamily, FLOAT8OID, FLOAT8OID,
							BTLessStrategyNumber) != Float8LessOperator)
		return NULL;

	foreach(cell, pathkey->pk_eclass->ec_members)
	{
		EquivalenceMember *member = lfirst(cell);
		Node			  *expr = (Node *) member->em_expr;
		Node			  *point;

		if (member->em_is_child ||
			!bms_equal(member->em_relids,
					   IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids))
			continue;
		if (IS_OTHER_REL(rel))
			expr = AdjustToChild(root, expr, rel);
		point = other_side(
			&target, arguments_of(expr, extension_get()->distance_function), is_item);
		if (point != NULL)
			return point;
	}
	return NULL;
}
