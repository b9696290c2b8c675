/*
 * may_query.c
 *		Deciding whether an expression could run a query.
 *
 * Another trigger's WHEN clause can run after a row is written and before the
 * map hears of it.  A query from there, with a new snapshot, sees the row in the
 * table, so the trees must not answer it.  A function's label proves nothing,
 * since a STABLE or IMMUTABLE function may call a VOLATILE one.
 *
 * So this lists what is known to be harmless, and suspects everything else.  A
 * false alarm costs only speed.  The verdict holds until pg_proc or the table
 * changes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "map/may_query.h"

static bool node_may_query(Node *node, void *context);

/* Does it stand for many types, as "any", anyelement and record do? */
static bool
is_generic_type(Oid type)
{
	return type != CSTRINGOID && get_typtype(type) == TYPTYPE_PSEUDO;
}

/*
 * Most STABLE built-ins only read a setting or a catalog.  The exceptions are
 * known by their signatures, so that those of later servers are caught too:
 *
 * - table_to_xml() and its kin, which run queries, return xml;
 * - those that make a value of any type, such as array_in() and
 *	 json_populate_record(), check the constraints of domains;
 * - those that take a value of any type, such as to_json(), may call a user's
 *	 cast, unless they only print it, for an output function must be in C.
 *
 * pg_input_is_valid() and pg_input_error_info() take the type's name as text.
 */
static bool
stable_builtin_may_query(Form_pg_proc function)
{
	if (function->prorettype == XMLOID || is_generic_type(function->prorettype) ||
		strncmp(NameStr(function->proname), "pg_input_", strlen("pg_input_")) == 0)
		return true;
	if (function->prorettype == CSTRINGOID || function->prorettype == TEXTOID)
		return false;
	for (int i = 0; i < function->pronargs; i++)
	{
		if (is_generic_type(function->proargtypes.values[i]))
			return true;
	}
	return false;
}

/* An extension's function in C is trusted only if it is IMMUTABLE. */
static bool
function_may_query(Oid oid, void *context)
{
	HeapTuple	 tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(oid));
	Form_pg_proc function;
	bool		 suspect;
	bool		 no_defaults;
	Datum		 defaults;

	if (!HeapTupleIsValid(tuple))
		return true;
	function = (Form_pg_proc) GETSTRUCT(tuple);
	if (function->provolatile == PROVOLATILE_IMMUTABLE)
		suspect =
			function->prolang != INTERNALlanguageId && function->prolang != ClanguageId;
	else
		suspect = function->provolatile == PROVOLATILE_VOLATILE ||
				  function->prolang != INTERNALlanguageId ||
				  stable_builtin_may_query(function);

	/* A stored call lacks the arguments that were left to their defaults. */
	defaults =
		SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargdefaults, &no_defaults);
	if (!suspect && !no_defaults)
		suspect = node_may_query(stringToNode(TextDatumGetCString(defaults)), NULL);
	ReleaseSysCache(tuple);
	return suspect;
}

/*
 * Comparing rows, arrays or ranges calls the default operator class of each
 * part's type, which no expression names.
 */
static bool
comparison_may_query(Oid type)
{
	TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_CMP_PROC |
							   TYPECACHE_RANGE_INFO | TYPECACHE_MULTIRANGE_INFO);
	Oid	 element = get_element_type(entry->type_id);
	bool suspect =
		(OidIsValid(entry->eq_opr) &&
		 function_may_query(get_opcode(entry->eq_opr), NULL)) ||
		(OidIsValid(entry->cmp_proc) && function_may_query(entry->cmp_proc, NULL));

	check_stack_depth();
	if (OidIsValid(element))
		suspect |= comparison_may_query(element);
	else if (entry->typtype == TYPTYPE_MULTIRANGE)
		suspect |= comparison_may_query(entry->rngtype->type_id);
	else if (entry->typtype == TYPTYPE_RANGE)
		suspect |= function_may_query(entry->rng_cmp_proc_finfo.fn_oid, NULL) ||
				   comparison_may_query(entry->rngelemtype->type_id);
	else if (entry->typtype == TYPTYPE_COMPOSITE)
	{
		TupleDesc desc = lookup_rowtype_tupdesc_copy(entry->type_id, -1);

		for (int i = 0; i < desc->natts && !suspect; i++)
			suspect = !TupleDescAttr(desc, i)->attisdropped &&
					  comparison_may_query(TupleDescAttr(desc, i)->atttypid);
		FreeTupleDesc(desc);
	}
	return suspect;
}

/*
 * Could evaluating this expression run a query?  Any node that we do not know could.
 */
static bool
node_may_query(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_List:
			break;

			/* These run no code but the functions that they name, and comparisons. */
		case T_ArrayCoerceExpr:
		case T_ArrayExpr:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_Const:
		case T_ConvertRowtypeExpr:
		case T_DistinctExpr:
		case T_FieldSelect:
		case T_FuncExpr:
		case T_MinMaxExpr:
		case T_NamedArgExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowCompareExpr:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SQLValueFunction:
		case T_SubscriptingRef:
		case T_Var:
			if (check_functions_in_node(node, function_may_query, NULL) ||
				comparison_may_query(exprType(node)))
				return true;
			break;

			/* This includes a cast to a domain, which may gain a constraint later. */
		default:
			return true;
	}
	return expression_tree_walker(node, node_may_query, context);
}

/* The expression is as the catalog stores it, before any planning. */
bool
expression_may_query(Node *expression)
{
	return node_may_query(expression, NULL);
}
