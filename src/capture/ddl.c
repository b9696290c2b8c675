/*
 * ddl.c
 *		Tidying up after DDL.
 *
 * No answer depends on anything here.  It gives memory back sooner than a sweep
 * would, and spares users from mending a map's triggers themselves.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_database.h"
#include "catalog/pg_trigger.h"
#include "commands/event_trigger.h"
#include "utils/memutils.h"

#include "capture/install.h"
#include "map/catalog.h"
#include "planetree.h"

static object_access_hook_type next_object_access_hook;

/* Each MapName that lost its definition, in TopTransactionContext. */
static List	 *dropped;
static uint64 dropped_serial;

static List *
take_dropped(void)
{
	List *names = dropped_serial == xact_serial ? dropped : NIL;

	dropped = NIL;
	dropped_serial = xact_serial;
	return names;
}

static void
on_drop_trigger(Oid oid)
{
	MapTrigger	 *trigger = trigger_by_oid(oid);
	MemoryContext caller;
	MapName		 *name;

	store_drop(MyDatabaseId, oid);
	if (trigger == NULL || trigger->role != ON_DELETE || OidIsValid(trigger->parent))
		return;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	name = palloc0(sizeof(MapName));
	strlcpy(name->name, trigger->map, NAMEDATALEN);
	name->relid = trigger->relid;
	dropped = lappend(take_dropped(), name);
	MemoryContextSwitchTo(caller);
}

/* If the drop is rolled back, the next query builds the trees again. */
static void
on_object_access(ObjectAccessType access, Oid class, Oid object, int subid, void *arg)
{
	if (next_object_access_hook != NULL)
		next_object_access_hook(access, class, object, subid, arg);
	if (access == OAT_DROP && class == TriggerRelationId)
		on_drop_trigger(object);
	else if (access == OAT_DROP && class == DatabaseRelationId)
		store_drop(object, InvalidOid);
}

void
ddl_init(void)
{
	next_object_access_hook = object_access_hook;
	object_access_hook = on_object_access;
}

/* DROP COLUMN ... CASCADE takes only the trigger that names the column. */
static void
drop_leftovers(void)
{
	ListCell *cell;

	foreach(cell, take_dropped())
	{
		MapName *name = lfirst(cell);
		Relation rel = try_table_open(name->relid, AccessShareLock);

		if (rel == NULL)
			continue;
		if (catalog_find(rel, name->name) == NULL)
			triggers_drop(rel, name->name);
		table_close(rel, NoLock);
	}
}

static bool
enables_triggers(const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach(cell, statement->cmds)
	{
		AlterTableType type = lfirst_node(AlterTableCmd, cell)->subtype;

		if (type == AT_EnableTrig || type == AT_EnableReplicaTrig ||
			type == AT_EnableTrigAll || type == AT_EnableTrigUser)
			return true;
	}
	return false;
}

/* Being called at the start of a command loads the library, and so the hook. */
PG_FUNCTION_INFO_V1(planetree_on_ddl);
Datum
planetree_on_ddl(PG_FUNCTION_ARGS)
{
	EventTriggerData *event = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("planetree_on_ddl() must be called as an event trigger"));

	if (strcmp(event->event, "ddl_command_start") == 0)
		(void) take_dropped();
	else if (IsA(event->parsetree, AlterTableStmt))
	{
		AlterTableStmt *statement = (AlterTableStmt *) event->parsetree;
		Oid				relid = enables_triggers(statement)
									? RangeVarGetRelid(statement->relation, NoLock, true)
									: InvalidOid;

		drop_leftovers();
		if (OidIsValid(relid))
			triggers_enable_always(relid);
	}
	PG_RETURN_VOID();
}
