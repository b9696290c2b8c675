/*
 * reach.c
 *		Recognizing a radius that includes the row's own reach.
 *
 * The radius may be a sum of scan keys and the map's reach column, in any numeric types,
 * with coalesce(), greatest() and least().  Each of those is at most the sum of the
 * positive parts of its operands, counting NULL as 0, and that is also how the trees count
 * a reach.  So the search takes the sum of the keys' positive parts for its radius.  That
 * leaves rounding, for which form.c allows, and NaN: see keys_match_wild_reach().
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"

#include "planner/reach.h"

/* Functions that are, to within rounding, the sum of their one or two arguments. */
static const Oid sums[] = {
	F_FLOAT8PL,	   F_FLOAT4PL,	  F_FLOAT48PL,	  F_FLOAT84PL,		F_NUMERIC_ADD,
	F_INT2PL,	   F_INT24PL,	  F_INT28PL,	  F_INT42PL,		F_INT4PL,
	F_INT48PL,	   F_INT82PL,	  F_INT84PL,	  F_INT8PL,			F_FLOAT8_FLOAT4,
	F_FLOAT8_INT2, F_FLOAT8_INT4, F_FLOAT8_INT8,  F_FLOAT8_NUMERIC, F_FLOAT4_INT2,
	F_FLOAT4_INT4, F_FLOAT4_INT8, F_NUMERIC_INT2, F_NUMERIC_INT4,	F_NUMERIC_INT8,
	F_INT4_INT2,   F_INT8_INT2,	  F_INT8_INT4};

static const Oid differences[] = {F_FLOAT8MI,	 F_FLOAT4MI, F_FLOAT48MI, F_FLOAT84MI,
								  F_NUMERIC_SUB, F_INT2MI,	 F_INT24MI,	  F_INT28MI,
								  F_INT42MI,	 F_INT4MI,	 F_INT48MI,	  F_INT82MI,
								  F_INT84MI,	 F_INT8MI};

/* What has been found in a radius so far. */
typedef struct Sum
{
	const Target *target;
	Node		 *rest; /* the sum of the keys' positive parts, or NULL */
	int			  reaches;
	bool		  single;  /* some step is rounded to a float4 */
	bool		  guarded; /* the part at hand is one that a coalesce() may skip */
} Sum;

static bool
is_among(Oid function, const Oid *functions, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		if (functions[i] == function)
			return true;
	}
	return false;
}

static Node *
call_float8(Oid function, List *args)
{
	return (Node *) makeFuncExpr(function, FLOAT8OID, args, InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

/* Is it a value that is already known, so that evaluating it raises no error? */
static bool
is_plain_value(Node *node)
{
	node = strip_implicit_coercions(node);
	return IsA(node, Const) || IsA(node, Var) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN);
}

/* Add greatest(key, 0), or greatest(-key, 0).  That is 0 for a NULL. */
static bool
add_key(Sum *sum, Node *key, bool negate)
{
	MinMaxExpr *part = makeNode(MinMaxExpr);

	/* The scan evaluates every key, even one that the clause never would. */
	if (sum->guarded && !is_plain_value(key))
		return false;
	key = coerce_to_target_type(NULL, key, exprType(key), FLOAT8OID, -1,
								COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
	if (key == NULL)
		return false;
	part->minmaxtype = FLOAT8OID;
	part->op = IS_GREATEST;
	part->args = list_make2(negate ? call_float8(F_FLOAT8UM, list_make1(key)) : key,
							key_radius(0));
	part->location = -1;
	sum->rest = sum->rest == NULL
					? (Node *) part
					: call_float8(F_FLOAT8PL, list_make2(sum->rest, part));
	return true;
}

/* Add an expression's parts to the sum.  False if it is not made of such parts. */
static bool
add_parts(Sum *sum, Node *node, int depth)
{
	const Var *column = clause_column(node);
	Oid		   function = InvalidOid;
	bool	   guarded = sum->guarded;
	List	  *args;
	ListCell  *cell;

	if (clause_is_key(sum->target, node))
		return add_key(sum, node, false);
	if (column != NULL)
		return column->varattno == sum->target->reach && sum->reaches++ == 0;
	if (depth == MAX_REACH_DEPTH)
		return false;

	if (IsA(node, CoalesceExpr))
		args = ((CoalesceExpr *) node)->args;
	else if (IsA(node, MinMaxExpr))
		args = ((MinMaxExpr *) node)->args;
	else if (IsA(node, FuncExpr))
	{
		function = ((FuncExpr *) node)->funcid;
		args = ((FuncExpr *) node)->args;
	}
	else if (IsA(node, OpExpr))
	{
		set_opfuncid((OpExpr *) node);
		function = ((OpExpr *) node)->opfuncid;
		args = ((OpExpr *) node)->args;
	}
	else
		return false;

	sum->single |= exprType(node) == FLOAT4OID;
	if (is_among(function, differences, lengthof(differences)))
		return clause_is_key(sum->target, lsecond(args)) &&
			   add_key(sum, lsecond(args), true) &&
			   add_parts(sum, linitial(args), depth + 1);
	if (OidIsValid(function) && !is_among(function, sums, lengthof(sums)))
		return false;
	foreach(cell, args)
	{
		if (!add_parts(sum, lfirst(cell), depth + 1))
			return false;
		sum->guarded |= IsA(node, CoalesceExpr);
	}
	sum->guarded = guarded;
	return true;
}

/*
 * If the keys' radius includes the row's reach, replace it with a key for the rest, and
 * say so in keys->reach.  The search for the shapes that hold a point adds no reach.
 */
void
reach_take_out(const Target *target, MapKeys *keys)
{
	Node *radius = keys->keys[KEY_RADIUS];
	Sum	  sum = {.target = target};

	if (target->reach == 0 || radius == NULL || keys_find_shapes(keys) ||
		clause_is_key(target, radius) || !add_parts(&sum, radius, 0))
		return;
	Assert(sum.reaches == 1);
	keys->keys[KEY_RADIUS] = sum.rest != NULL ? sum.rest : key_radius(0);
	keys->reach = sum.single ? REACH_SINGLE : REACH_DOUBLE;
}
