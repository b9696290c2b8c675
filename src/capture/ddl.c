/*
 * ddl.c
 *		Following the DDL commands that bear on maps.
 *
 * Event triggers fire at the start and the end of each such command, and a hook
 * hears of the triggers that it drops in between.  The one at the start also loads
 * the library, and so the hook, which is why no preloading is needed.
 *
 * No answer depends on anything here.  With the event triggers off, the server
 * refuses to alter a map's columns, a map whose triggers are not enabled ALWAYS
 * reads its table, and the memory of a dropped map waits until the directory is
 * pruned.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_database.h"
#include "catalog/pg_trigger.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "utils/evtcache.h"
#include "utils/memutils.h"

#include "capture/install.h"
#include "capture/migrate.h"
#include "planetree.h"

/* A command that has started, and whose end we are going to see. */
typedef struct Command
{
	struct Command	*outer;		/* commands nest, by way of functions */
	const Node		*statement; /* the same pointer at its start and its end */
	SubTransactionId subxact;
	MemoryContext	 context; /* holds this, under TopTransactionContext */
	List			*lost;	  /* each LostTrigger so far */
} Command;

static object_access_hook_type next_object_access_hook;

/* The innermost one, or NULL. */
static Command *running;

static void
forget_command(void)
{
	MemoryContext context = running->context;

	running = running->outer;
	MemoryContextDelete(context);
}

static void
on_subxact(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent,
		   void *arg)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && running != NULL &&
		   running->subxact >= subxact)
		forget_command();
}

/* Should a command's end go unseen after all, it must not cost the user a map. */
static void
check_nothing_set_aside(void)
{
	ListCell *cell;

	for (const Command *command = running; command != NULL; command = command->outer)
	{
		foreach(cell, command->lost)
		{
			const LostTrigger *lost = lfirst(cell);

			if (lost->set_aside)
				ereport(
					ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("could not keep map \"%s\" through a change to its columns",
						   lost->trigger.map),
					errdetail(
						"The event trigger for the end of the command did not fire."));
		}
	}
}

static void
on_xact(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		check_nothing_set_aside();
	else
		running = NULL;
}

/* An internal drop is our own, or the server's as it clears out temporary tables. */
static void
on_drop_trigger(Oid oid, const ObjectAccessDrop *drop)
{
	const MapTrigger *trigger;
	MemoryContext	  caller;

	store_drop(MyDatabaseId, oid);
	if (running == NULL || installing_triggers ||
		(drop->dropflags & PERFORM_DELETION_INTERNAL))
		return;
	trigger = trigger_by_oid(oid);
	if (trigger == NULL || trigger->role == NOT_OURS || OidIsValid(trigger->parent))
		return;

	caller = MemoryContextSwitchTo(running->context);
	running->lost = lappend(running->lost, migrate_remember(trigger));
	MemoryContextSwitchTo(caller);
}

/* If the drop is rolled back, the next query builds the trees again. */
static void
on_object_access(ObjectAccessType access, Oid class, Oid object, int subid, void *arg)
{
	if (next_object_access_hook != NULL)
		next_object_access_hook(access, class, object, subid, arg);
	if (access == OAT_DROP && class == TriggerRelationId)
		on_drop_trigger(object, arg);
	else if (access == OAT_DROP && class == DatabaseRelationId)
		store_drop(object, InvalidOid);
}

void
ddl_init(void)
{
	next_object_access_hook = object_access_hook;
	object_access_hook = on_object_access;
	RegisterXactCallback(on_xact, NULL);
	RegisterSubXactCallback(on_subxact, NULL);
}

/*
 * Will this function also be called at the end of a command with this tag?  The
 * event trigger may be disabled, and the catalog of 1.0 has one only for ALTER TABLE.
 */
static bool
will_see_end(Oid function, CommandTag tag)
{
	char	  firing = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA
						   ? TRIGGER_FIRES_ON_REPLICA
						   : TRIGGER_FIRES_ON_ORIGIN;
	ListCell *cell;

	foreach(cell, EventCacheLookup(EVT_DDLCommandEnd))
	{
		const EventTriggerCacheItem *item = lfirst(cell);

		if (item->fnoid == function && bms_is_member((int) tag, item->tagset) &&
			(item->enabled == TRIGGER_FIRES_ALWAYS || item->enabled == firing))
			return true;
	}
	return false;
}

static void
start_command(Node *statement)
{
	MemoryContext context = AllocSetContextCreate(
		TopTransactionContext, "planetree command", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Command		 *command = palloc(sizeof(Command));

	*command = (Command){.outer = running,
						 .statement = statement,
						 .subxact = GetCurrentSubTransactionId(),
						 .context = context};
	running = command;
	if (IsA(statement, AlterTableStmt))
		command->lost = migrate_set_aside((AlterTableStmt *) statement);
	MemoryContextSwitchTo(caller);
}

/* The table on which a statement created or enabled triggers, or NULL. */
static const RangeVar *
table_with_new_triggers(const Node *statement)
{
	ListCell *cell;

	if (IsA(statement, CreateTrigStmt))
		return ((const CreateTrigStmt *) statement)->relation;
	if (!IsA(statement, AlterTableStmt))
		return NULL;
	foreach(cell, ((const AlterTableStmt *) statement)->cmds)
	{
		AlterTableType type = lfirst_node(AlterTableCmd, cell)->subtype;

		if (type == AT_EnableTrig || type == AT_EnableReplicaTrig ||
			type == AT_EnableTrigAll || type == AT_EnableTrigUser)
			return ((const AlterTableStmt *) statement)->relation;
	}
	return NULL;
}

static void
end_command(const Node *statement)
{
	const RangeVar *table = table_with_new_triggers(statement);
	Oid relid = table != NULL ? RangeVarGetRelid(table, NoLock, true) : InvalidOid;
	ListCell *cell;

	if (running != NULL && running->statement == statement)
	{
		const Command *command = running;

		foreach(cell, command->lost)
			migrate_finish(lfirst(cell), statement);
		if (running == command)
			forget_command();
	}

	/*
	 * ENABLE TRIGGER ALL, as in pg_restore --disable-triggers, loses ALWAYS.  So
	 * does a schema dump that is made of pg_get_triggerdef().
	 */
	if (OidIsValid(relid))
		triggers_enable_always(relid);
}

PG_FUNCTION_INFO_V1(planetree_on_ddl);
Datum
planetree_on_ddl(PG_FUNCTION_ARGS)
{
	EventTriggerData *event = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("planetree_on_ddl() must be called as an event trigger"));

	if (installing_triggers)
		PG_RETURN_VOID();
	if (strcmp(event->event, "ddl_command_end") == 0)
		end_command(event->parsetree);
	else if (strcmp(event->event, "ddl_command_start") == 0 &&
			 will_see_end(fcinfo->flinfo->fn_oid, event->tag))
		start_command(event->parsetree);
	PG_RETURN_VOID();
}
