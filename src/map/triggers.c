/*
 * triggers.c
 *		Reading a map's triggers.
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
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "map/extension.h"
#include "map/triggers.h"

static const int16 trigger_types[MAP_TRIGGERS] = {[ON_DELETE] = TRIGGER_TYPE_DELETE,
												  [ON_INSERT] = TRIGGER_TYPE_INSERT,
												  [ON_UPDATE] = TRIGGER_TYPE_UPDATE};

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
	while (role != NOT_OURS && form->tgtype != (TRIGGER_TYPE_ROW | trigger_types[role]))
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
		trigger->when_may_query =
			trigger->role == NOT_OURS && contain_volatile_functions(when);
	}
	return trigger;
}

static List *
scan_triggers(Oid index, AttrNumber attnum, Oid value)
{
	Relation	catalog = table_open(TriggerRelationId, AccessShareLock);
	List	   *triggers = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, attnum, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, index, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		triggers = lappend(triggers, parse_trigger(catalog, tuple));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return triggers;
}

/* All of a table's triggers, ours or not, in order of name. */
List *
triggers_of_table(Oid relid)
{
	return scan_triggers(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, relid);
}

MapTrigger *
trigger_by_oid(Oid oid)
{
	List *found = scan_triggers(TriggerOidIndexId, Anum_pg_trigger_oid, oid);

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
