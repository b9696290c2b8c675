/*
 * install.c
 *		Creating, enabling and dropping a map's triggers.
 *
 * map/triggers.c has the forms that they take, and reads them back.
 *
 * What a user asks for is done by SQL commands, so that privileges are checked
 * and event triggers fire as for any other trigger.  What we do in the course of
 * another command is done by direct calls, as the server rebuilds an index.
 *
 * A map's triggers are enabled ALWAYS, because they must also fire for logical
 * replication.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/comment.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "parser/parser.h"
#include "partitioning/partdesc.h"
#include "utils/builtins.h"
#include "utils/partcache.h"

#include "capture/install.h"
#include "map/catalog.h"
#include "map/extension.h"
#include "types/item_io.h"

bool installing_triggers = false;

static const struct
{
	const char *event;
	const char *arguments;
} shapes[MAP_TRIGGERS] = {
	[ON_DELETE] = {"delete", "OLD.tableoid, OLD.ctid, NULL::pg_catalog.tid"},
	[ON_INSERT] = {"insert", "NEW.tableoid, NULL::pg_catalog.tid, NEW.ctid"},
	[ON_UPDATE] = {"update", "OLD.tableoid, OLD.ctid, NEW.ctid"},
};

static bool
belongs_to(const MapTrigger *trigger, const char *map)
{
	return trigger->role != NOT_OURS && strcmp(trigger->map, map) == 0;
}

/* A table, and its partitions at every level, which have copies of its triggers. */
static List *
table_and_partitions(Relation rel, LOCKMODE mode)
{
	return rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
			   ? find_all_inheritors(RelationGetRelid(rel), mode, NULL)
			   : list_make1_oid(RelationGetRelid(rel));
}

/*
 * Does a table have all three triggers of a map, enabled ALWAYS, and so does each
 * partition?  The caller has locked the table.  No further lock is kept, so that
 * the caller can let go of its own and take a stronger one without a deadlock.
 */
bool
triggers_are_whole(Relation rel, const char *map)
{
	bool	  whole = true;
	ListCell *part;
	ListCell *cell;

	foreach(part, table_and_partitions(rel, NoLock))
	{
		Relation table = try_table_open(lfirst_oid(part), AccessShareLock);
		bool	 present[MAP_TRIGGERS] = {false};

		if (table == NULL)
			continue;
		foreach(cell, triggers_of_table(lfirst_oid(part)))
		{
			const MapTrigger *trigger = lfirst(cell);

			if (!belongs_to(trigger, map))
				continue;
			present[trigger->role] = true;
			whole &= trigger->enabled == TRIGGER_FIRES_ALWAYS;
		}
		whole &= present[ON_DELETE] && present[ON_INSERT] && present[ON_UPDATE];
		table_close(table, AccessShareLock);
	}
	return whole;
}

/*
 * Enable one trigger ALWAYS, and leave its copies in partitions alone.  ALTER
 * TABLE could do it, but refuses a table that has a cursor or a deferred trigger
 * event open in this session.
 */
static void
enable_always(const MapTrigger *trigger)
{
	Relation rel = table_open(trigger->relid, NoLock);

	Assert(CheckRelationOidLockedByMe(trigger->relid, ShareRowExclusiveLock, true));
	if (trigger->enabled != TRIGGER_FIRES_ALWAYS)
		SetTriggerFiring(rel, NameStr(trigger->name), TRIGGER_FIRES_ALWAYS);
	table_close(rel, NoLock);
}

/* Enable all of one map's triggers, on a table and its partitions. */
static void
enable_map(Relation rel, const char *map)
{
	ListCell *part;
	ListCell *cell;

	foreach(part, table_and_partitions(rel, ShareRowExclusiveLock))
	{
		foreach(cell, triggers_of_table(lfirst_oid(part)))
		{
			if (belongs_to(lfirst(cell), map))
				enable_always(lfirst(cell));
		}
	}
	CommandCounterIncrement();
}

/*
 * After a user's command, make the enabled triggers of every map on a table and
 * its partitions fire under every session_replication_role.  Tables that the
 * command did not lock are left alone.
 */
void
triggers_enable_always(Oid relid)
{
	ListCell *part;
	ListCell *cell;

	foreach(part, find_all_inheritors(relid, NoLock, NULL))
	{
		if (!CheckRelationOidLockedByMe(lfirst_oid(part), ShareRowExclusiveLock, true))
			continue;
		foreach(cell, triggers_of_table(lfirst_oid(part)))
		{
			const MapTrigger *trigger = lfirst(cell);

			if (trigger->role != NOT_OURS && trigger->enabled != TRIGGER_DISABLED)
				enable_always(trigger);
		}
	}
	CommandCounterIncrement();
}

static void
run_command(const char *command)
{
	bool was_installing = installing_triggers;

	installing_triggers = true;
	PG_TRY();
	{
		SPI_connect();
		if (SPI_execute(command, false, 0) != SPI_OK_UTILITY)
			elog(ERROR, "could not run: %s", command);
		SPI_finish();
	}
	PG_FINALLY();
	{
		installing_triggers = was_installing;
	}
	PG_END_TRY();
}

/* A long map name is cut short, and a hash keeps it apart from its kin. */
static const char *
trigger_name(const char *map, TriggerRole role)
{
	int length = (int) strlen(map);
	int room = NAMEDATALEN - (int) sizeof("planemap__delete");

	if (length > room)
		map = psprintf("%.*s_%08x", pg_mbcliplen(map, length, room - 9), map,
					   hash_bytes((const unsigned char *) map, length));
	return psprintf("planemap_%s_%s", map, shapes[role].event);
}

static void
append_extent(StringInfo command, double extent)
{
	appendStringInfoChar(command, '\'');
	io_append_number(command, extent);
	appendStringInfoString(command, "'::pg_catalog.float8");
}

static void
append_positional_form(StringInfo command, Relation rel,
					   const MapDefinition *definition)
{
	appendStringInfoString(command, "planemap_columns(");
	for (ColumnRole role = 0; role <= LAST_POSITIONAL_ROLE; role++)
	{
		if (definition->attnums[role] != 0)
			appendStringInfo(command, "OLD.%s, ",
							 column_name_sql(rel, definition->attnums[role]));
		else
			appendStringInfoString(command, "NULL::pg_catalog.int4, ");
	}
	if (definition->extent != 0)
		append_extent(command, definition->extent);
	else
		appendStringInfoString(command, "NULL::pg_catalog.float8");
	appendStringInfoChar(command, ')');
}

static void
append_named_form(StringInfo command, Relation rel, const MapDefinition *definition)
{
	appendStringInfo(command, "planemap_form(%d", NAMED_FORM);
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (definition->attnums[role] != 0)
			appendStringInfo(command, ", '%s'::pg_catalog.text, OLD.%s",
							 role_name(role),
							 column_name_sql(rel, definition->attnums[role]));
	}
	if (definition->extent != 0)
	{
		appendStringInfoString(command, ", 'extent'::pg_catalog.text, ");
		append_extent(command, definition->extent);
	}
	appendStringInfoChar(command, ')');
}

/*
 * We write the oldest form that can hold a definition.  So a map that uses nothing
 * new can be written under the catalog of 1.0, and its dump restored there.
 */
static bool
needs_named_form(const MapDefinition *definition)
{
	for (ColumnRole role = LAST_POSITIONAL_ROLE + 1; role < COLUMN_ROLES; role++)
	{
		if (definition->attnums[role] != 0)
			return true;
	}
	return false;
}

static const char *
create_trigger_sql(Relation rel, const MapDefinition *definition, TriggerRole role,
				   const char *name)
{
	const char	  *schema = extension_schema_sql();
	StringInfoData command;

	initStringInfo(&command);
	appendStringInfo(
		&command,
		"CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW WHEN (%s.planemap_sync(%s, %s::pg_catalog.text)",
		quote_identifier(name), shapes[role].event, table_name_sql(rel), schema,
		shapes[role].arguments, quote_literal_cstr(definition->name));
	if (role == ON_DELETE)
	{
		appendStringInfo(&command, " AND %s.", schema);
		if (needs_named_form(definition))
			append_named_form(&command, rel, definition);
		else
			append_positional_form(&command, rel, definition);
	}
	appendStringInfo(&command, ") EXECUTE FUNCTION %s.planemap_trigger()", schema);
	return command.data;
}

/* An overload beats our functions, whose arguments are of any type. */
static void
check_defined(Relation rel, const MapDefinition *definition)
{
	if (catalog_find(rel, definition->name) == NULL)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
				errmsg("cannot track table \"%s\"", RelationGetRelationName(rel)),
				errdetail("Another function in the extension's schema is named %s.",
						  needs_named_form(definition) ? "planemap_form"
													   : "planemap_columns"));
}

/*
 * Create whichever of a map's triggers are missing, and enable all three.  If the
 * table has another definition of the map, the caller drops that first.
 */
void
triggers_install(Relation rel, const MapDefinition *definition)
{
	bool	  present[MAP_TRIGGERS] = {false};
	ListCell *cell;

	Assert(
		CheckRelationOidLockedByMe(RelationGetRelid(rel), ShareRowExclusiveLock, true));
	foreach(cell, triggers_of_table(RelationGetRelid(rel)))
	{
		const MapTrigger *trigger = lfirst(cell);

		if (belongs_to(trigger, definition->name))
			present[trigger->role] = true;
	}
	for (TriggerRole role = 0; role < MAP_TRIGGERS; role++)
	{
		if (!present[role])
			run_command(create_trigger_sql(rel, definition, role,
										   trigger_name(definition->name, role)));
	}
	check_defined(rel, definition);
	enable_map(rel, definition->name);
}

/* The triggers of a map that were created on this table, and are not copies. */
List *
triggers_of_map(Relation rel, const char *map)
{
	List	 *triggers = NIL;
	ListCell *cell;

	foreach(cell, triggers_of_table(RelationGetRelid(rel)))
	{
		MapTrigger *trigger = lfirst(cell);

		if (belongs_to(trigger, map) && !OidIsValid(trigger->parent))
			triggers = lappend(triggers, trigger);
	}
	return triggers;
}

/* Drop whichever of a map's triggers are there. */
void
triggers_drop(Relation rel, const char *map)
{
	ListCell *cell;

	Assert(
		CheckRelationOidLockedByMe(RelationGetRelid(rel), AccessExclusiveLock, true));
	foreach(cell, triggers_of_map(rel, map))
	{
		const MapTrigger *trigger = lfirst(cell);

		run_command(psprintf("DROP TRIGGER %s ON %s",
							 quote_identifier(NameStr(trigger->name)),
							 table_name_sql(rel)));
	}
}

/* Drop a trigger in the course of another command, with no check of privileges. */
void
trigger_remove(const MapTrigger *trigger)
{
	ObjectAddress address;

	Assert(CheckRelationOidLockedByMe(trigger->relid, AccessExclusiveLock, true));
	ObjectAddressSet(address, TriggerRelationId, trigger->oid);
	performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

/*
 * Open a partitioned table and every partitioned table below it, load their
 * partition keys, and append them to a list.  Loading a key folds the constants in
 * its expressions, which can call a user's function.  While a table is open, its key
 * is not loaded again, and it cannot gain a partition.
 */
static List *
pin_partition_keys(List *pinned, Oid relid)
{
	Relation	  rel = table_open(relid, ShareRowExclusiveLock);
	PartitionDesc partitions;

	check_stack_depth();
	(void) RelationGetPartitionKey(rel);
	partitions = RelationGetPartitionDesc(rel, false);
	for (int i = 0; i < partitions->nparts; i++)
	{
		if (!partitions->is_leaf[i])
			pinned = pin_partition_keys(pinned, partitions->oids[i]);
	}
	return lappend(pinned, rel);
}

/*
 * In the course of another command, put a definition in the place of the dropped
 * trigger "old".  It gets the same name, and the comment, which may be NULL.  If
 * that trigger was disabled, so is this.
 *
 * The user needs no privilege for what only puts back a trigger: whoever drops a
 * type, for one, need not own the tables that use it.  But the server records the
 * clause's dependencies only on the path that checks privileges, so we take that
 * path as a superuser.  It must run no user's code: no event trigger fires, the
 * clause is only analyzed, and the partition keys are loaded beforehand.  An abort
 * restores the user.
 */
void
trigger_restore(Relation rel, const MapDefinition *definition, const MapTrigger *old,
				const char *comment)
{
	List	   *pinned = rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
							 ? pin_partition_keys(NIL, RelationGetRelid(rel))
							 : NIL;
	const char *sql =
		create_trigger_sql(rel, definition, ON_DELETE, NameStr(old->name));
	RawStmt		 *parsed = linitial(raw_parser(sql, RAW_PARSE_DEFAULT));
	ObjectAddress address;
	Oid			  user;
	int			  security;
	ListCell	 *cell;

	Assert(old->role == ON_DELETE);
	Assert(
		CheckRelationOidLockedByMe(RelationGetRelid(rel), AccessExclusiveLock, true));
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, security |
													  SECURITY_LOCAL_USERID_CHANGE |
													  SECURITY_RESTRICTED_OPERATION);
	address = CreateTriggerFiringOn(
		castNode(CreateTrigStmt, parsed->stmt), sql, RelationGetRelid(rel), InvalidOid,
		InvalidOid, InvalidOid, InvalidOid, InvalidOid, NULL, false, false,
		old->enabled == TRIGGER_DISABLED ? TRIGGER_DISABLED : TRIGGER_FIRES_ALWAYS);
	SetUserIdAndSecContext(user, security);
	foreach(cell, pinned)
		table_close(lfirst(cell), NoLock);

	CreateComments(address.objectId, TriggerRelationId, 0, comment);
	CommandCounterIncrement();
	check_defined(rel, definition);
}
