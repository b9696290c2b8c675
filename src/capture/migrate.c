/*
 * migrate.c
 *		Carrying maps through the commands that alter or drop their columns.
 *
 * The server refuses to change the type of a column that a trigger names, and
 * drops the trigger along with the column.  So before ALTER TABLE we drop the
 * trigger that holds the definition, and afterwards we create it again from the
 * columns that remain.  Both happen within the command and under its exclusive
 * lock, so no other session sees the map missing, and an error undoes it all.
 *
 * A cascade from some other object gives no such notice.  ddl.c tells us of the
 * triggers that it drops, and we deal with them in the same way at its end.
 *
 * Whenever a map is lost or changed, the user is told, with a command to run.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/comment.h"
#include "commands/tablecmds.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "capture/install.h"
#include "capture/migrate.h"
#include "map/catalog.h"
#include "map/extension.h"
#include "types/item_io.h"

/* What becomes of a map's queries when it loses a column. */
static const char *const consequences[COLUMN_ROLES] = {
	[COLUMN_ITEM] = "A map cannot be kept without its item column.",
	[COLUMN_ID] =
		"Without an id the map serves plain SQL only, and the planemap_ queries fail.",
	[COLUMN_REACH] =
		"Without a reach column every reach counts as 0, so planemap_sense(), planemap_sweep() and planemap_pairs() may find fewer rows.",
	[COLUMN_LAYERS] = "Without a layers column, queries that pass \"mask\" fail.",
	[COLUMN_STAMP] = "Without a stamp column, queries that pass \"since\" fail.",
	[COLUMN_HEIGHT] = "Without a height column every height counts as 0.",
};

/* One of our functions, as the user would have to name it. */
static const char *
function_sql(const char *name)
{
	return FunctionIsVisible(extension_get()->sync_function)
			   ? name
			   : psprintf("%s.%s", extension_schema_sql(), name);
}

static const char *
untrack_sql(Relation rel, const char *map)
{
	return psprintf(
		"SELECT %s(%s)", function_sql("planemap_untrack"),
		quote_literal_cstr(map_qualified_name(RelationGetNamespace(rel), map)));
}

/*
 * The command that defines a map on these columns.  The catalog of 1.0 has only
 * planemap_track(), which needs the name to be free.
 */
static const char *
define_sql(Relation rel, const MapTrigger *trigger, const char *const *columns,
		   bool exists)
{
	bool		   can_define = OidIsValid(extension_get()->form_function);
	StringInfoData sql;

	initStringInfo(&sql);
	if (exists && !can_define)
		appendStringInfo(&sql, "%s; ", untrack_sql(rel, trigger->map));
	appendStringInfo(&sql, "SELECT %s(%s, %s, %s",
					 function_sql(can_define ? "planemap_define" : "planemap_track"),
					 quote_literal_cstr(table_name_sql(rel)),
					 quote_literal_cstr(columns[COLUMN_ITEM]),
					 quote_literal_cstr(trigger->map));
	for (ColumnRole role = COLUMN_ITEM + 1; role < COLUMN_ROLES; role++)
	{
		if (columns[role] != NULL)
			appendStringInfo(&sql, ", %s => %s", role_name(role),
							 quote_literal_cstr(columns[role]));
	}
	if (trigger->extent != 0)
	{
		appendStringInfoString(&sql, ", extent => ");
		io_append_number(&sql, trigger->extent);
	}
	appendStringInfoChar(&sql, ')');
	return sql.data;
}

/* Note what would be lost with a trigger that is about to be dropped. */
LostTrigger *
migrate_remember(const MapTrigger *trigger)
{
	LostTrigger *lost = palloc0(sizeof(LostTrigger));

	Assert(trigger->role != NOT_OURS);
	lost->trigger = *trigger;
	lost->comment = GetComment(trigger->oid, TriggerRelationId, 0);
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (trigger->attnums[role] != 0)
			lost->columns[role] =
				get_attname(trigger->relid, trigger->attnums[role], false);
	}
	return lost;
}

static bool
names_column(const LostTrigger *lost, ColumnRole role, const char *column)
{
	return lost->columns[role] != NULL && strcmp(lost->columns[role], column) == 0;
}

/* Refuse a type that the map cannot read, before the table is rewritten for it. */
static void
check_new_type(Relation rel, const LostTrigger *lost, ColumnRole role,
			   const AlterTableCmd *command)
{
	Oid type = typenameTypeId(NULL, castNode(ColumnDef, command->def)->typeName);
	const char *map = lost->trigger.map;
	const char *others[COLUMN_ROLES];

	if (row_type_fits(role, getBaseType(type), &extension_get()->item_types))
		return;
	for (ColumnRole other = 0; other < COLUMN_ROLES; other++)
		others[other] =
			names_column(lost, other, command->name) ? NULL : lost->columns[other];
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("cannot alter type of column \"%s\" because map \"%s\" uses it",
			   command->name, map),
		errdetail("The map's %s column must have %s%s, not %s. %s", role_name(role),
				  role == COLUMN_ITEM ? "type " : "",
				  role_types(role, &extension_get()->item_types), format_type_be(type),
				  consequences[role]),
		role == COLUMN_ITEM
			? errhint("First drop the map: %s;", untrack_sql(rel, map))
			: errhint(
				  "First drop the map: %s; After altering the table, create it without the column: %s;",
				  untrack_sql(rel, map),
				  define_sql(rel, &lost->trigger, others, false)));
}

static bool
alters_column(const AlterTableCmd *command)
{
	return command->subtype == AT_AlterColumnType || command->subtype == AT_DropColumn;
}

/* Does the statement alter or drop a column of this map?  If so, can the map follow? */
static bool
check_statement(Relation rel, const LostTrigger *lost, const AlterTableStmt *statement)
{
	bool	  touched = false;
	ListCell *cell;

	foreach(cell, statement->cmds)
	{
		const AlterTableCmd *command = lfirst_node(AlterTableCmd, cell);

		for (ColumnRole role = 0; role < COLUMN_ROLES && alters_column(command); role++)
		{
			if (!names_column(lost, role, command->name))
				continue;
			touched = true;
			if (command->subtype == AT_AlterColumnType)
				check_new_type(rel, lost, role, command);
		}
	}
	return touched;
}

/* Drop one table's definitions that are in the way, and append a LostTrigger for each. */
static List *
set_aside_in_table(List *set_aside, Relation rel, const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach(cell, triggers_of_table(RelationGetRelid(rel)))
	{
		const MapTrigger *trigger = lfirst(cell);
		LostTrigger		 *lost;

		/* A partition's copy goes, and comes back, with the original. */
		if (trigger->role != ON_DELETE || OidIsValid(trigger->parent))
			continue;
		lost = migrate_remember(trigger);
		if (!check_statement(rel, lost, statement))
			continue;
		trigger_remove(trigger);
		lost->set_aside = true;
		set_aside = lappend(set_aside, lost);
	}
	return set_aside;
}

/* The tables that have a map and were created OF this composite type. */
static List *
typed_tables(Oid type)
{
	List	 *tables = NIL;
	ListCell *cell;

	foreach(cell, map_list_names())
	{
		Oid		  relid = ((const MapName *) lfirst(cell))->relid;
		HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));

		if (!HeapTupleIsValid(tuple))
			continue;
		if (((Form_pg_class) GETSTRUCT(tuple))->reloftype == type)
			tables = list_append_unique_oid(tables, relid);
		ReleaseSysCache(tuple);
	}
	return tables;
}

/* The tables that have a map, among those that a command on this relation reaches. */
static List *
mapped_tables(Oid relid, bool recurses, bool cascades, LOCKMODE mode)
{
	List	 *reached;
	List	 *tables = NIL;
	ListCell *cell;

	if (!OidIsValid(relid))
		return NIL;
	if (get_rel_relkind(relid) == RELKIND_COMPOSITE_TYPE)
		return cascades ? typed_tables(get_rel_type_id(relid)) : NIL;
	reached = recurses ? find_all_inheritors(relid, mode, NULL) : list_make1_oid(relid);
	foreach(cell, map_list_names())
	{
		Oid table = ((const MapName *) lfirst(cell))->relid;

		if (list_member_oid(reached, table))
			tables = list_append_unique_oid(tables, table);
	}
	return tables;
}

/*
 * The tables with a map whose columns a statement may alter or drop.
 *
 * A statement that reaches no map is none of our business, so we first look without
 * a lock.  Should a map be created just after that, the server refuses to change the
 * type of its column, and we hear of a cascade as of any other.  If there is a map,
 * we check ownership and lock the tables, as the statement itself is about to.
 */
static List *
altered_tables(AlterTableStmt *statement)
{
	bool	  recurses = statement->relation->inh;
	bool	  alters = false;
	bool	  cascades = false;
	ListCell *cell;

	foreach(cell, statement->cmds)
	{
		const AlterTableCmd *command = lfirst_node(AlterTableCmd, cell);

		alters |= alters_column(command);
		cascades |= alters_column(command) && command->behavior == DROP_CASCADE;
	}
	if (!alters)
		return NIL;
	AcceptInvalidationMessages();
	if (mapped_tables(RangeVarGetRelid(statement->relation, NoLock, true), recurses,
					  cascades, NoLock) == NIL)
		return NIL;
	return mapped_tables(AlterTableLookupRelation(statement, AccessExclusiveLock),
						 recurses, cascades, AccessExclusiveLock);
}

/*
 * Drop the definitions that would get in a statement's way, and return a
 * LostTrigger for each.  The caller must pass each to migrate_finish().
 */
List *
migrate_set_aside(AlterTableStmt *statement)
{
	List	 *set_aside = NIL;
	ListCell *cell;

	foreach(cell, altered_tables(statement))
	{
		Relation rel = try_relation_open(lfirst_oid(cell), AccessExclusiveLock);

		if (rel == NULL)
			continue;
		set_aside = set_aside_in_table(set_aside, rel, statement);
		relation_close(rel, NoLock);
	}
	return set_aside;
}

/* With the definition out of the way, the server could not demand CASCADE, so we do. */
static void
require_cascade(Relation rel, const LostTrigger *lost, ColumnRole role,
				const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach(cell, statement->cmds)
	{
		const AlterTableCmd *command = lfirst_node(AlterTableCmd, cell);

		if (command->subtype == AT_DropColumn && command->behavior != DROP_CASCADE &&
			names_column(lost, role, command->name))
			ereport(
				ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg(
					"cannot drop column \"%s\" of table \"%s\" because map \"%s\" uses it",
					command->name, RelationGetRelationName(rel), lost->trigger.map),
				errdetail("%s", consequences[role]),
				role == COLUMN_ITEM
					? errhint(
						  "Use DROP ... CASCADE to drop the map too, or first run: %s;",
						  untrack_sql(rel, lost->trigger.map))
					: errhint(
						  "Use DROP ... CASCADE to keep the map without the column, or first give it another with planemap_define()."));
	}
}

/* One of the two triggers that say nothing of the definition was dropped. */
static void
report_incomplete(Relation rel, const LostTrigger *lost)
{
	ListCell *cell;

	foreach(cell, triggers_of_map(rel, lost->trigger.map))
	{
		const MapTrigger *trigger = lfirst(cell);

		if (trigger->role == ON_DELETE && !triggers_are_whole(rel, trigger->map))
			ereport(NOTICE,
					errmsg("map \"%s\" has lost trigger \"%s\"", trigger->map,
						   NameStr(lost->trigger.name)),
					errdetail("Its queries will read table \"%s\", which is slower.",
							  RelationGetRelationName(rel)),
					errhint("To mend the map, run: %s;",
							define_sql(rel, trigger, migrate_remember(trigger)->columns,
									   true)));
	}
}

/*
 * DROP TRIGGER took the definition.  The other two triggers stay, because a
 * script that drops one is likely to drop those next.
 */
static void
report_undefined(Relation rel, const LostTrigger *lost)
{
	ereport(NOTICE,
			errmsg("map \"%s\" was dropped with trigger \"%s\"", lost->trigger.map,
				   NameStr(lost->trigger.name)),
			errdetail("That trigger held the map's definition."),
			errhint("To have the map again, run: %s;",
					define_sql(rel, &lost->trigger, lost->columns, false)));
}

/* The hint has the whole of the old definition, for when the column is back. */
static void
report_dropped_column(Relation rel, const LostTrigger *lost, ColumnRole role)
{
	bool kept = role != COLUMN_ITEM;

	ereport(
		WARNING,
		kept
			? errmsg("map \"%s\" of table \"%s\" has lost its %s column \"%s\"",
					 lost->trigger.map, RelationGetRelationName(rel), role_name(role),
					 lost->columns[role])
			: errmsg(
				  "map \"%s\" of table \"%s\" was dropped with its item column \"%s\"",
				  lost->trigger.map, RelationGetRelationName(rel), lost->columns[role]),
		errdetail("%s", consequences[role]),
		errhint("Once the table has such a column again, run: %s;",
				define_sql(rel, &lost->trigger, lost->columns, kept)));
}

/* Bring back a lost definition, less its dropped columns, if that can be done. */
static void
finish_definition(Relation rel, const LostTrigger *lost, const Node *statement)
{
	MapDefinition definition = trigger_definition(&lost->trigger);
	bool		  dropped[COLUMN_ROLES] = {false};
	bool		  any_dropped = false;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		AttrNumber attnum = definition.attnums[role];

		if (attnum == 0 ||
			!TupleDescAttr(RelationGetDescr(rel), attnum - 1)->attisdropped)
			continue;
		if (lost->set_aside)
			require_cascade(rel, lost, role, (const AlterTableStmt *) statement);
		definition.attnums[role] = 0;
		dropped[role] = any_dropped = true;
	}
	if (!any_dropped && !lost->set_aside)
	{
		report_undefined(rel, lost);
		return;
	}

	if (dropped[COLUMN_ITEM])
	{
		ListCell *cell;

		foreach(cell, triggers_of_map(rel, definition.name))
			trigger_remove(lfirst(cell));
	}
	else
		trigger_restore(rel, &definition, &lost->trigger, lost->comment);

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (dropped[role] && (role == COLUMN_ITEM || !dropped[COLUMN_ITEM]))
			report_dropped_column(rel, lost, role);
	}
}

/*
 * At the end of the statement that lost a trigger, keep its map or say what
 * happened.  A map that went with its table needs no word.
 */
void
migrate_finish(const LostTrigger *lost, const Node *statement)
{
	Relation rel = try_table_open(lost->trigger.relid, AccessExclusiveLock);

	Assert(!lost->set_aside || IsA(statement, AlterTableStmt));
	if (rel == NULL)
		return;
	if (lost->trigger.role != ON_DELETE)
		report_incomplete(rel, lost);
	else if (catalog_find(rel, lost->trigger.map) == NULL)
		finish_definition(rel, lost, statement);
	table_close(rel, NoLock);
}
