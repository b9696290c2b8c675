/*
 * move.c
 *		planemap_move(), which moves many rows at once.
 *
 * This file refuses what no UPDATE could be written for.  Any other error, such as a bad
 * coordinate or a missing privilege, is left for the UPDATE to raise.
 */
#include "postgres.h"

#include "access/table.h"

#include "map/reader.h"
#include "move/statement.h"

enum
{
	ARG_IDS, /* x, y and z follow */
	ARG_MAP = 4,
	ARG_STAMP,
	ARG_AT,
	ARG_DURATION,
	ARG_KEEP
};

static void
check_map(const Map *map, const Batch *batch)
{
	const RowLayout	 *layout = &map->source.layout;
	Form_pg_attribute item =
		TupleDescAttr(layout->desc, layout->attnums[COLUMN_ITEM] - 1);

	if (layout->figure == ENTRY_SHAPE)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("map \"%s\" is a map of shapes, which have no position", map->name),
			errhint("Give the rows new shapes with UPDATE."));
	if (item->attgenerated)
		ereport(
			ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
			errmsg("cannot move the rows of map \"%s\"", map->name),
			errdetail("Column \"%s\" is a generated column.", NameStr(item->attname)),
			errhint("Update the columns that it is computed from."));
	if (layout->attnums[COLUMN_ID] == 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("map \"%s\" has no id column", map->name),
			errhint(
				"Name a unique integer column in the \"id\" argument of planemap_define()."));
	if (!batch->stamp.isnull && layout->attnums[COLUMN_STAMP] == 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use \"stamp\" on map \"%s\", which has no stamp column",
				   map->name),
			errhint("Name a column in the \"stamp\" argument of planemap_define()."));
}

/* The arguments of planemotion_record(). */
static void
read_times(FunctionCallInfo fcinfo, const Map *map, Batch *batch)
{
	if (PG_ARGISNULL(ARG_AT) || PG_ARGISNULL(ARG_DURATION))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"map \"%s\" is a map of motions, so a move needs a time and a duration",
				map->name),
			errhint("Pass them as \"at\" and \"duration\"."));
	batch->at = PG_GETARG_FLOAT8(ARG_AT);
	batch->duration = PG_GETARG_FLOAT8(ARG_DURATION);
	batch->keep = PG_ARGISNULL(ARG_KEEP) ? 0 : PG_GETARG_FLOAT8(ARG_KEEP);
}

PG_FUNCTION_INFO_V1(planemap_move);
Datum
planemap_move(PG_FUNCTION_ARGS)
{
	char	*name = map_name_from_datum(fcinfo->args[ARG_MAP]);
	Batch	 batch = {.stamp = fcinfo->args[ARG_STAMP]};
	Map		*map;
	Relation rel;
	uint64	 moved;

	batch_set_arrays(&batch, &fcinfo->args[ARG_IDS]);
	rel = map_open(name, RowExclusiveLock, false, &map);
	check_map(map, &batch);
	if (map->source.layout.figure == ENTRY_MOTION)
		read_times(fcinfo, map, &batch);

	moved = statement_run(rel, map, &batch);
	table_close(rel, NoLock);
	PG_RETURN_INT64((int64) moved);
}
