/*
 * install.c
 *		Creating, enabling and dropping a map's triggers.
 *
 * map/triggers.c has the form that they take, and reads them back.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "capture/install.h"
#include "map/extension.h"
#include "types/item_io.h"

static const struct
{
	const char *event;
	const char *arguments;
} shapes[MAP_TRIGGERS] = {
	[ON_DELETE] = {"delete", "OLD.tableoid, OLD.ctid, NULL::pg_catalog.tid"},
	[ON_INSERT] = {"insert", "NEW.tableoid, NULL::pg_catalog.tid, NEW.ctid"},
	[ON_UPDATE] = {"update", "OLD.tableoid, OLD.ctid, NEW.ctid"},
};

static void
enable_always(Oid relid)
{
	Relation  rel = table_open(relid, NoLock);
	ListCell *cell;

	foreach(cell, triggers_of_table(relid))
	{
		const MapTrigger *trigger = lfirst(cell);

		if (trigger->role != NOT_OURS && trigger->enabled != TRIGGER_DISABLED &&
			trigger->enabled != TRIGGER_FIRES_ALWAYS)
			SetTriggerFiring(rel, NameStr(trigger->name), TRIGGER_FIRES_ALWAYS);
	}
	table_close(rel, NoLock);
}

/*
 * Make the enabled triggers of a table and its partitions fire under every
 * session_replication_role.  Tables that the command did not lock are left alone.
 */
void
triggers_enable_always(Oid relid)
{
	ListCell *cell;

	CommandCounterIncrement();
	foreach(cell, find_all_inheritors(relid, NoLock, NULL))
	{
		if (table_locked_from(lfirst_oid(cell), ShareRowExclusiveLock))
			enable_always(lfirst_oid(cell));
	}
	CommandCounterIncrement();
}

static void
run_command(const char *command)
{
	SPI_connect();
	if (SPI_execute(command, false, 0) != SPI_OK_UTILITY)
		elog(ERROR, "could not run: %s", command);
	SPI_finish();
}

/* A long map name is cut short, and a hash keeps it apart from its kin. */
static const char *
trigger_name_sql(const char *map, TriggerRole role)
{
	int length = (int) strlen(map);
	int room = NAMEDATALEN - (int) sizeof("planemap__delete");

	if (length > room)
		map = psprintf("%.*s_%08x", pg_mbcliplen(map, length, room - 9), map,
					   hash_bytes((const unsigned char *) map, length));
	return quote_identifier(psprintf("planemap_%s_%s", map, shapes[role].event));
}

static void
append_columns(StringInfo command, Relation rel, const AttrNumber attnums[COLUMN_ROLES],
			   double extent)
{
	appendStringInfo(command, " AND %s.planemap_columns(", extension_schema_sql());
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (attnums[role] != 0)
			appendStringInfo(command, "OLD.%s, ", column_name_sql(rel, attnums[role]));
		else
			appendStringInfoString(command, "NULL::pg_catalog.int4, ");
	}
	if (extent == 0)
		appendStringInfoString(command, "NULL)");
	else
	{
		appendStringInfoChar(command, '\'');
		io_append_number(command, extent);
		appendStringInfoString(command, "')");
	}
}

void
triggers_create(Relation rel, const char *map, const AttrNumber attnums[COLUMN_ROLES],
				double extent)
{
	const char *schema = extension_schema_sql();

	for (TriggerRole role = 0; role < MAP_TRIGGERS; role++)
	{
		StringInfoData command;

		initStringInfo(&command);
		appendStringInfo(
			&command,
			"CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW WHEN (%s.planemap_sync(%s, %s::pg_catalog.text)",
			trigger_name_sql(map, role), shapes[role].event, table_name_sql(rel),
			schema, shapes[role].arguments, quote_literal_cstr(map));
		if (role == ON_DELETE)
			append_columns(&command, rel, attnums, extent);
		appendStringInfo(&command, ") EXECUTE FUNCTION %s.planemap_trigger()", schema);
		run_command(command.data);
	}
	triggers_enable_always(RelationGetRelid(rel));
}

/* Drop whichever of a map's triggers are there. */
void
triggers_drop(Relation rel, const char *map)
{
	ListCell *cell;

	foreach(cell, triggers_of_table(RelationGetRelid(rel)))
	{
		MapTrigger *trigger = lfirst(cell);

		if (trigger->role != NOT_OURS && !OidIsValid(trigger->parent) &&
			strcmp(trigger->map, map) == 0)
			run_command(psprintf("DROP TRIGGER %s ON %s",
								 quote_identifier(NameStr(trigger->name)),
								 table_name_sql(rel)));
	}
}
