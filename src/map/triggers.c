/*
 * triggers.c
 *		Writing and reading a map's triggers.
 *
 * Each is an AFTER ROW trigger that does its work in its WHEN clause:
 *
 *	INSERT	planemap_sync(NEW.tableoid, NULL, NEW.ctid, 'map')
 *	UPDATE	planemap_sync(OLD.tableoid, OLD.ctid, NEW.ctid, 'map')
 *	DELETE	planemap_sync(OLD.tableoid, OLD.ctid, NULL, 'map') AND
 *			planemap_columns(OLD.item, OLD.id, OLD.reach, OLD.layers, OLD.stamp, extent)
 *
 * The clause runs right after the heap write, and is false, so no event is
 * queued.  Because it names the columns, renames and dumps follow them.  This is
 * a stored format: every later release must read it.
 *
 * Anyone who can create a trigger can imitate these, so only an exact match
 * counts.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "map/extension.h"
#include "map/triggers.h"
#include "types/item_io.h"

static const struct
{
	const char *event;
	int16		type;
	const char *arguments;
} shapes[MAP_TRIGGERS] = {
	[ON_DELETE] = {"delete", TRIGGER_TYPE_DELETE,
				   "OLD.tableoid, OLD.ctid, NULL::pg_catalog.tid"},
	[ON_INSERT] = {"insert", TRIGGER_TYPE_INSERT,
				   "NEW.tableoid, NULL::pg_catalog.tid, NEW.ctid"},
	[ON_UPDATE] = {"update", TRIGGER_TYPE_UPDATE, "OLD.tableoid, OLD.ctid, NEW.ctid"},
};

static bool
is_null(const Node *node)
{
	return IsA(node, Const) && ((const Const *) node)->constisnull;
}

static bool
is_column(const Node *node, int varno, AttrNumber attnum)
{
	return IsA(node, Var) && ((const Var *) node)->varno == varno &&
		   ((const Var *) node)->varattno == attnum;
}

static List *
call_arguments(Node *node, Oid function)
{
	return IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid == function
			   ? ((FuncExpr *) node)->args
			   : NIL;
}

static bool
parse_sync(Node *node, TriggerRole role, MapTrigger *trigger)
{
	List  *args = call_arguments(node, extension_get()->sync_function);
	Const *map;
	char  *name;

	if (args == NIL ||
		!is_column(linitial(args), role == ON_INSERT ? PRS2_NEW_VARNO : PRS2_OLD_VARNO,
				   TableOidAttributeNumber) ||
		!(role == ON_INSERT ? is_null(lsecond(args))
							: is_column(lsecond(args), PRS2_OLD_VARNO,
										SelfItemPointerAttributeNumber)) ||
		!(role == ON_DELETE ? is_null(lthird(args))
							: is_column(lthird(args), PRS2_NEW_VARNO,
										SelfItemPointerAttributeNumber)))
		return false;

	map = lfourth(args);
	if (!IsA(map, Const) || map->constisnull)
		return false;
	name = TextDatumGetCString(map->constvalue);
	return strlcpy(trigger->map, name, NAMEDATALEN) < NAMEDATALEN;
}

static bool
parse_columns(Node *node, MapTrigger *trigger)
{
	const Extension *extension = extension_get();
	List			*args = call_arguments(node, extension->columns_function);
	Const			*extent;

	if (args == NIL)
		return false;
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		Var *column = list_nth(args, (int) role);

		if (role != COLUMN_ITEM && is_null((Node *) column))
			continue;
		if (!IsA(column, Var) || column->varattno <= 0 ||
			!row_type_fits(role, getBaseType(column->vartype), extension->item_type))
			return false;
		trigger->attnums[role] = column->varattno;
	}

	extent = llast(args);
	if (!IsA(extent, Const))
		return false;
	if (extent->constisnull)
		return true;
	trigger->extent = DatumGetFloat8(extent->constvalue);
	return trigger->extent >= FRAME_MIN_EXTENT && !isinf(trigger->extent);
}

static TriggerRole
parse_role(Form_pg_trigger form, Node *when, MapTrigger *trigger)
{
	TriggerRole role = ON_DELETE;

	if (form->tgfoid != extension_get()->trigger_function || form->tgattr.dim1 != 0)
		return NOT_OURS;
	while (role != NOT_OURS && form->tgtype != (TRIGGER_TYPE_ROW | shapes[role].type))
		role++;

	if (role == ON_DELETE)
	{
		List *parts = is_andclause(when) ? ((BoolExpr *) when)->args : NIL;

		if (list_length(parts) != 2 || !parse_columns(lsecond(parts), trigger))
			return NOT_OURS;
		when = linitial(parts);
	}
	return role != NOT_OURS && parse_sync(when, role, trigger) ? role : NOT_OURS;
}

static MapTrigger *
parse_trigger(Relation catalog, HeapTuple tuple)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);
	MapTrigger	   *trigger = palloc(sizeof(MapTrigger));
	bool			isnull;
	Datum			qual =
		heap_getattr(tuple, Anum_pg_trigger_tgqual, RelationGetDescr(catalog), &isnull);

	*trigger = (MapTrigger){.oid = form->oid,
							.relid = form->tgrelid,
							.parent = form->tgparentid,
							.xmin = HeapTupleHeaderGetRawXmin(tuple->t_data),
							.enabled = form->tgenabled,
							.name = form->tgname,
							.role = NOT_OURS};
	if (!isnull && TRIGGER_FOR_ROW(form->tgtype) && TRIGGER_FOR_AFTER(form->tgtype))
	{
		Node *when = stringToNode(TextDatumGetCString(qual));

		trigger->role = parse_role(form, when, trigger);
		trigger->volatile_when =
			trigger->role == NOT_OURS && contain_volatile_functions(when);
	}
	return trigger;
}

/* With enable_always, also set that on each of ours that is merely enabled. */
static List *
scan_triggers(Oid index, AttrNumber attnum, Oid value, bool enable_always)
{
	LOCKMODE	mode = enable_always ? RowExclusiveLock : AccessShareLock;
	Relation	catalog = table_open(TriggerRelationId, mode);
	List	   *triggers = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, attnum, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, index, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		MapTrigger *trigger = parse_trigger(catalog, tuple);

		if (enable_always && trigger->role != NOT_OURS &&
			trigger->enabled != TRIGGER_DISABLED &&
			trigger->enabled != TRIGGER_FIRES_ALWAYS)
		{
			HeapTuple copy = heap_copytuple(tuple);

			((Form_pg_trigger) GETSTRUCT(copy))->tgenabled = TRIGGER_FIRES_ALWAYS;
			CatalogTupleUpdate(catalog, &copy->t_self, copy);
			CacheInvalidateRelcacheByRelid(trigger->relid);
		}
		triggers = lappend(triggers, trigger);
	}
	systable_endscan(scan);
	table_close(catalog, mode);
	return triggers;
}

/* All of a table's triggers, ours or not, in order of name. */
List *
triggers_of_table(Oid relid)
{
	return scan_triggers(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, relid,
						 false);
}

MapTrigger *
trigger_by_oid(Oid oid)
{
	List *found = scan_triggers(TriggerOidIndexId, Anum_pg_trigger_oid, oid, false);

	return found != NIL ? linitial(found) : NULL;
}

/* Do we hold a lock on the table in this mode, or in a stronger one? */
bool
table_locked_from(Oid relid, LOCKMODE weakest)
{
	LOCKTAG tag;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	for (LOCKMODE mode = weakest; mode <= AccessExclusiveLock; mode++)
	{
		if (LockHeldInMode(&tag, mode))
			return true;
	}
	return false;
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
			(void) scan_triggers(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid,
								 lfirst_oid(cell), true);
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
