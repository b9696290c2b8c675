/*
 * when.c
 *		Sparing a statement the parsing of our triggers' WHEN clauses.
 *
 * The executor reads each clause from its text, once for every statement, which
 * is a tenth of a single-row UPDATE.  But it keeps a clause that is compiled
 * already, and we know what ours say.  This is only a shortcut: wherever it is
 * not taken, the executor gets the same clause from the catalog.
 *
 * No public call does this, so we fill in ri_TrigWhenExprs, the executor's own
 * cache of compiled clauses.  planetree.precompile_triggers turns that off, in
 * case another extension or a later server should disagree with it.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "map/catalog.h"
#include "map/extension.h"
#include "map/triggers.h"
#include "planetree.h"

static bool precompile_triggers = true;

static ExecutorStart_hook_type next_start_hook;

static Expr *
row_tid(int row, bool present)
{
	return present ? (Expr *) makeVar(row, SelfItemPointerAttributeNumber, TIDOID, -1,
									  InvalidOid, 0)
				   : (Expr *) makeConst(TIDOID, -1, InvalidOid, sizeof(ItemPointerData),
										0, true, false);
}

/*
 * The clause of map/triggers.c, less the definition, which is never evaluated.
 * The executor has OLD as its inner tuple and NEW as its outer.
 */
static Expr *
sync_call(const Map *map, TriggerRole role)
{
	Var *table = makeVar(role == ON_INSERT ? OUTER_VAR : INNER_VAR,
						 TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0);
	Const *name = makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(map->name),
							false, false);
	List  *args = list_make4(table, row_tid(INNER_VAR, role != ON_INSERT),
							 row_tid(OUTER_VAR, role != ON_DELETE), name);

	return (Expr *) makeFuncExpr(extension_get()->sync_function, BOOLOID, args,
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

static void
compile_clauses(ResultRelInfo *target, TriggerRole role)
{
	const TriggerDesc *triggers = target->ri_TrigDesc;
	ListCell		  *cell;

	foreach(cell, catalog_maps(target->ri_RelationDesc))
	{
		const Map *map = lfirst(cell);

		for (int i = 0; i < triggers->numtriggers && map->complete; i++)
		{
			if (triggers->triggers[i].tgoid != map->source.fingerprint.triggers[role])
				continue;
			target->ri_TrigWhenExprs[i] =
				ExecInitQual(list_make1(sync_call(map, role)), NULL);
			elog(DEBUG2, "precompiled the clause of trigger \"%s\"",
				 triggers->triggers[i].tgname);
		}
	}
}

static void
on_executor_start(QueryDesc *query, int flags)
{
	CmdType		   command = query->operation;
	ResultRelInfo *target;
	MemoryContext  caller;

	if (next_start_hook != NULL)
		next_start_hook(query, flags);
	else
		standard_ExecutorStart(query, flags);

	/* Of several partitions, most may never be written. */
	if (!precompile_triggers ||
		(command != CMD_UPDATE && command != CMD_INSERT && command != CMD_DELETE) ||
		(flags & EXEC_FLAG_EXPLAIN_ONLY) ||
		list_length(query->estate->es_opened_result_relations) != 1)
		return;
	target = linitial(query->estate->es_opened_result_relations);
	if (target->ri_TrigDesc == NULL ||
		target->ri_RelationDesc->rd_rel->relkind != RELKIND_RELATION)
		return;

	caller = MemoryContextSwitchTo(query->estate->es_query_cxt);
	compile_clauses(target, command == CMD_UPDATE	? ON_UPDATE
							: command == CMD_INSERT ? ON_INSERT
													: ON_DELETE);
	MemoryContextSwitchTo(caller);
}

void
when_init(void)
{
	DefineCustomBoolVariable(
		"planetree.precompile_triggers",
		"Spares each statement the parsing of a map's trigger conditions.", NULL,
		&precompile_triggers, true, PGC_USERSET, 0, NULL, NULL, NULL);
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = on_executor_start;
}
