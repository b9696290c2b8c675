/*
 * triggers.c
 *		Reading a map's triggers.
 *
 * Each is an AFTER ROW trigger that does its work in its WHEN clause:
 *
 *	INSERT	planemap_sync(NEW.tableoid, NULL, NEW.ctid, 'map')
 *	UPDATE	planemap_sync(OLD.tableoid, OLD.ctid, NEW.ctid, 'map')
 *	DELETE	planemap_sync(OLD.tableoid, OLD.ctid, NULL, 'map') AND <definition>
 *
 * The definition is never evaluated.  It takes one of two forms:
 *
 *	planemap_columns(OLD.item, OLD.id, OLD.reach, OLD.layers, OLD.stamp, extent)
 *	planemap_form(2, 'item', OLD.pos, 'height', OLD.tall, 'extent', 100, ...)
 *
 * These are stored formats, which every later release must read.  Anyone who can
 * create a trigger can imitate them, so only an exact match counts.  See
 * capture/README.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "nodes/nodeFuncs.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "map/extension.h"
#include "map/may_query.h"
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
is_value(const Node *node, Oid type)
{
	return IsA(node, Const) && !is_null(node) &&
		   ((const Const *) node)->consttype == type;
}

static bool
is_column(const Node *node, int varno, AttrNumber attnum)
{
	return IsA(node, Var) && ((const Var *) node)->varno == varno &&
		   ((const Var *) node)->varattno == attnum;
}

/* The arguments if this is a call of that function, and otherwise NIL. */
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

/*
 * If the table is not locked, a domain may have been dropped since we read the trigger,
 * and getBaseType() would fail.  The trigger went too, so nobody can open its map.  We
 * let it pass, so that a map which outlives the column is never missing from a list.
 */
static bool
type_fits(Oid type, ColumnRole role)
{
	for (;;)
	{
		HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
		Oid		  base;

		if (!HeapTupleIsValid(tuple))
			return true;
		base = ((Form_pg_type) GETSTRUCT(tuple))->typbasetype;
		ReleaseSysCache(tuple);
		if (!OidIsValid(base))
			return row_type_fits(role, type, &extension_get()->item_types);
		type = base;
	}
}

/* A role takes one user column of a type that fits. */
static bool
parse_column(Node *node, ColumnRole role, MapTrigger *trigger)
{
	Var *column = (Var *) node;

	if (trigger->attnums[role] != 0 || !IsA(node, Var) || column->varattno <= 0 ||
		!type_fits(column->vartype, role))
		return false;
	trigger->attnums[role] = column->varattno;
	return true;
}

static bool
parse_extent(Node *node, MapTrigger *trigger)
{
	if (trigger->extent != 0 || !is_value(node, FLOAT8OID))
		return false;
	trigger->extent = DatumGetFloat8(((Const *) node)->constvalue);
	return trigger->extent >= FRAME_MIN_EXTENT && !isinf(trigger->extent);
}

/* The arguments of planemap_columns(), where NULL stands for an absent part. */
static bool
parse_positional_form(List *args, MapTrigger *trigger)
{
	for (ColumnRole role = 0; role <= LAST_POSITIONAL_ROLE; role++)
	{
		Node *column = list_nth(args, (int) role);

		if (!is_null(column) && !parse_column(column, role, trigger))
			return false;
	}
	return is_null(llast(args)) || parse_extent(llast(args), trigger);
}

static bool
parse_named_part(const char *name, Node *value, MapTrigger *trigger)
{
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (strcmp(name, role_name(role)) == 0)
			return parse_column(value, role, trigger);
	}
	return strcmp(name, "extent") == 0 && parse_extent(value, trigger);
}

/*
 * The arguments of planemap_form(): the form's number, and then pairs of a name
 * and a value.  A part that we do not know could change what the others mean, so
 * it is never skipped.
 */
static bool
parse_named_form(List *args, MapTrigger *trigger)
{
	if (!is_value(linitial(args), INT4OID) ||
		DatumGetInt32(linitial_node(Const, args)->constvalue) != NAMED_FORM ||
		list_length(args) % 2 != 1)
		return false;
	for (int i = 1; i < list_length(args); i += 2)
	{
		Const *name = list_nth(args, i);

		if (!is_value((Node *) name, TEXTOID) ||
			!parse_named_part(TextDatumGetCString(name->constvalue),
							  list_nth(args, i + 1), trigger))
			return false;
	}
	return true;
}

static bool
parse_definition(Node *node, MapTrigger *trigger)
{
	List *positional = call_arguments(node, extension_get()->columns_function);
	List *named = call_arguments(node, extension_get()->form_function);
	bool  understood = positional != NIL
						   ? parse_positional_form(positional, trigger)
						   : named != NIL && parse_named_form(named, trigger);

	understood &= trigger->attnums[COLUMN_ITEM] != 0;
	trigger->unreadable = named != NIL && !understood;
	return understood;
}

/* Decide which of a map's triggers this is, if any, and fill in what it says. */
static TriggerRole
parse_role(Form_pg_trigger form, Node *when, MapTrigger *trigger)
{
	TriggerRole role = ON_DELETE;
	List	   *parts;

	if (form->tgfoid != extension_get()->trigger_function || form->tgattr.dim1 != 0)
		return NOT_OURS;
	while (role != NOT_OURS && form->tgtype != (TRIGGER_TYPE_ROW | trigger_types[role]))
		role++;
	if (role != ON_DELETE)
		return role != NOT_OURS && parse_sync(when, role, trigger) ? role : NOT_OURS;

	parts = is_andclause(when) ? ((BoolExpr *) when)->args : NIL;
	return list_length(parts) == 2 && parse_sync(linitial(parts), role, trigger) &&
				   parse_definition(lsecond(parts), trigger)
			   ? role
			   : NOT_OURS;
}

/* With judge_others, also work out when_may_query. */
static MapTrigger *
parse_trigger(Relation catalog, HeapTuple tuple, bool judge_others)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);
	MapTrigger	   *trigger = palloc(sizeof(MapTrigger));
	bool			isnull;
	Datum			qual =
		heap_getattr(tuple, Anum_pg_trigger_tgqual, RelationGetDescr(catalog), &isnull);

	*trigger = (MapTrigger){.oid = form->oid,
							.relid = form->tgrelid,
							.parent = form->tgparentid,
							.tid = tuple->t_self,
							.xmin = HeapTupleHeaderGetRawXmin(tuple->t_data),
							.enabled = form->tgenabled,
							.name = form->tgname,
							.role = NOT_OURS};
	if (!isnull && TRIGGER_FOR_ROW(form->tgtype) && TRIGGER_FOR_AFTER(form->tgtype))
	{
		Node *when = stringToNode(TextDatumGetCString(qual));

		trigger->role = parse_role(form, when, trigger);
		trigger->when_may_query = judge_others && trigger->role == NOT_OURS &&
								  trigger->enabled != TRIGGER_DISABLED &&
								  expression_may_query(when);
	}
	return trigger;
}

/* With a NULL snapshot, read the catalog as it is now. */
static List *
scan_triggers(Oid index, AttrNumber attnum, Oid value, Snapshot snapshot,
			  bool judge_others)
{
	Relation	catalog = table_open(TriggerRelationId, AccessShareLock);
	List	   *triggers = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, attnum, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, index, true, snapshot, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		triggers = lappend(triggers, parse_trigger(catalog, tuple, judge_others));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return triggers;
}

/*
 * All of a table's triggers, ours or not, in order of name.  They come from the
 * catalog itself and not from a cache.  The caller has the table locked.
 */
List *
triggers_of_table(Oid relid)
{
	return scan_triggers(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, relid, NULL,
						 true);
}

/*
 * One trigger, or NULL if it is gone.  Its table need not be locked, and so
 * when_may_query is not worked out.
 */
MapTrigger *
trigger_by_oid(Oid oid)
{
	List *found =
		scan_triggers(TriggerOidIndexId, Anum_pg_trigger_oid, oid, NULL, false);

	return found != NIL ? linitial(found) : NULL;
}

/* Append the definitions that call this function, which pg_depend records. */
static List *
append_definitions(List *definitions, Oid function, Snapshot snapshot)
{
	Relation	catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(ProcedureRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(function));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, snapshot, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend dependency = (Form_pg_depend) GETSTRUCT(tuple);
		List		  *found = dependency->classid == TriggerRelationId
								   ? scan_triggers(TriggerOidIndexId, Anum_pg_trigger_oid,
												   dependency->objid, snapshot, false)
								   : NIL;
		MapTrigger	  *trigger = found != NIL ? linitial(found) : NULL;

		if (trigger != NULL && (trigger->role == ON_DELETE || trigger->unreadable) &&
			!OidIsValid(trigger->parent))
			definitions = lappend(definitions, trigger);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return definitions;
}

/*
 * The trigger that defines each map in the database, unreadable ones too, but not
 * their copies in partitions.  No table is locked.  All are read under one
 * snapshot, so a map that is being replaced is there once, as the old or the new.
 */
List *
triggers_with_definitions(void)
{
	Oid		 positional = extension_get()->columns_function;
	Oid		 named = extension_get()->form_function;
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(TriggerRelationId));
	List	*definitions = append_definitions(NIL, positional, snapshot);

	definitions = append_definitions(definitions, named, snapshot);
	UnregisterSnapshot(snapshot);
	return definitions;
}

MapDefinition
trigger_definition(const MapTrigger *trigger)
{
	MapDefinition definition = {.extent = trigger->extent};

	Assert(trigger->role == ON_DELETE);
	strlcpy(definition.name, trigger->map, NAMEDATALEN);
	memcpy(definition.attnums, trigger->attnums, sizeof(definition.attnums));
	return definition;
}

/* Raise an error if a locked table defines this map in a form that we cannot read. */
void
triggers_check_readable(Oid relid, const char *map)
{
	ListCell *cell;

	foreach(cell, triggers_of_table(relid))
	{
		const MapTrigger *trigger = lfirst(cell);

		if (trigger->unreadable && strcmp(trigger->map, map) == 0)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot read the definition of map \"%s\"", map),
				errdetail(
					"Trigger \"%s\" on table \"%s\" has a form that this version of planetree does not know.",
					NameStr(trigger->name), get_rel_name(relid)),
				errhint(
					"Install the version that wrote it, or drop the trigger and define the map again."));
	}
}
