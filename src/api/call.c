/*
 * call.c
 *		From the arguments of a planemap_ function to its hits.
 *
 * A query takes a microsecond or two, so the work around it counts.
 */
#include "postgres.h"

#include "api/call.h"

/* Start a query of this kind, which reads these optional fields if the map has them. */
void
call_begin(Call *call, FunctionCallInfo fcinfo, QueryKind kind, unsigned fields)
{
	FmgrInfo *flinfo = fcinfo->flinfo;

	if (unlikely(flinfo->fn_extra == NULL))
	{
		CallSite *site = MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(CallSite));

		site->reader.context = flinfo->fn_mcxt;
		flinfo->fn_extra = site;
	}
	*call = (Call){.fcinfo = fcinfo,
				   .site = flinfo->fn_extra,
				   .query = {.kind = kind, .plane = &call->plane, .fields = fields}};
	geom_box_everywhere(&call->query.box);
}

/* Refuse a query that means nothing for what the map's rows are. */
static void
check_figure(const Call *call, const Map *map)
{
	unsigned figure = map->source.layout.figure;

	if (call->query.kind == QUERY_FILED)
		return;
	if (call->query.kind == QUERY_HOLDS && figure != ENTRY_SHAPE)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("map \"%s\" is not a map of shapes", map->name),
			errhint("To find the rows that are in a shape, use planemap_inside()."));
	if (call->query.kind != QUERY_HOLDS && figure == ENTRY_SHAPE)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("map \"%s\" is a map of shapes, which have no position", map->name),
			errhint("Use planemap_containing()."));
	if (call->twin != NULL && figure == ENTRY_MOTION)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("map \"%s\" is a map of motions, so a query needs a time",
					   map->name),
				errhint("Use %s().", call->twin));
}

/* Open the map for the query's fields.  Set those first. */
void
call_open_map(Call *call, int map)
{
	MapReader *reader = &call->site->reader;

	reader_open(reader, call->fcinfo->args[map], call->query.fields);
	if (unlikely(reader->map->source.layout.attnums[COLUMN_ID] == 0))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("map \"%s\" has no id column", reader->map->name),
			errdetail(
				"Its table has no integer primary key, so it serves plain SQL only."),
			errhint(
				"Filter the table with planeitem_within() or <@, or name a unique integer column in the \"id\" argument of planemap_track()."));
	if (unlikely(reader->map->source.layout.figure != 0 ||
				 call->query.kind == QUERY_HOLDS))
		check_figure(call, reader->map);
}

static bool
map_moves(const Call *call)
{
	return call->site->reader.map->source.layout.figure == ENTRY_MOTION;
}

static void
read_time(Call *call, int at)
{
	double time = call_number(call, at, "at", 0);

	call->query.period = (Period){time, time};
}

/* Set the time of the query, once the map is open.  A map of motions refuses NULL. */
void
call_set_time(Call *call, int at)
{
	if (call->fcinfo->args[at].isnull && map_moves(call))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("map \"%s\" is a map of motions, so a query needs a time",
					   call->site->reader.map->name),
				errhint("Pass one as \"at\"."));
	read_time(call, at);
}

/* With a mask, the query reads the map's layers. */
void
call_set_mask(Call *call, int mask)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	if (!PG_ARGISNULL(mask))
	{
		call->query.fields |= ENTRY_LAYERS;
		call->query.mask = (uint64) PG_GETARG_INT64(mask);
	}
}

/* The arguments from this position are map, mask and exclude. */
void
call_open_with_filters(Call *call, int map)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	call_set_mask(call, map + 1);
	call->query.has_exclude = !PG_ARGISNULL(map + 2);
	if (call->query.has_exclude)
		call->query.exclude = PG_GETARG_INT64(map + 2);
	call_open_map(call, map);
}

/*
 * As call_open_with_filters(), for a function and its twin, which takes a time before the
 * same arguments.  At a NULL time, no motion has a position.  Items ignore the time.
 */
void
call_open_as_either(Call *call, int map, Spelling spelling, const char *twin)
{
	call->twin = spelling == ORIGINAL ? twin : NULL;
	call_open_with_filters(call, map);
	if (spelling == TWIN && map_moves(call))
	{
		read_time(call, 0);
		call->empty |= call->fcinfo->args[0].isnull;
	}
}

/* As in a plain comparison, a name that no plane can have matches nothing. */
void
call_set_plane(Call *call, int plane)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	text			*name = PG_ARGISNULL(plane) ? NULL : PG_GETARG_TEXT_PP(plane);

	if (name == NULL ||
		!plane_name_set(&call->plane, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name)))
		call->empty = true;
}

/* A NULL box matches nothing. */
void
call_set_box(Call *call, int box)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	if (PG_ARGISNULL(box))
		call->empty = true;
	else
		call->query.box = *PG_GETARG_PLANEBOX(box);
}

/* Set the query's plane and its point a from an item. */
void
call_set_centre(Call *call, int item)
{
	FunctionCallInfo fcinfo = call->fcinfo;
	PlaneItem		*centre = PG_ARGISNULL(item) ? NULL : PG_GETARG_PLANEITEM(item);

	if (centre == NULL ||
		!plane_name_set(&call->plane, centre->plane, item_plane_length(centre)))
		call->empty = true;
	else
		memcpy(call->query.a, centre->pos, sizeof(centre->pos));
}

/* A NULL or negative radius matches nothing. */
void
call_set_radius(Call *call, int radius)
{
	call->query.radius = call_number(call, radius, "radius", -1);
	if (call->query.radius < 0)
		call->empty = true;
}

/* A boolean argument, which is false if it is NULL. */
bool
call_flag(const Call *call, int flag)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	return !PG_ARGISNULL(flag) && PG_GETARG_BOOL(flag);
}

/* A float8 argument that must not be NaN, or if_null if it is NULL. */
double
call_number(const Call *call, int number, const char *name, double if_null)
{
	FunctionCallInfo fcinfo = call->fcinfo;

	if (PG_ARGISNULL(number))
		return if_null;
	check_not_nan(PG_GETARG_FLOAT8(number), name);
	return PG_GETARG_FLOAT8(number);
}

/* Fill call->search with the hits, in no order. */
void
call_search(Call *call)
{
	bool null_id = false;

	if (call->empty)
		return;
	cursor_search(&call->site->reader.cursor, &call->query, &call->search);

	for (size_t i = 0; i < call->search.count; i++)
		null_id |= call->search.hits[i].null_id;
	if (unlikely(null_id))
		ereport(
			ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
			errmsg("a row of map \"%s\" has a null id", call->site->reader.map->name),
			errhint("Make the id column NOT NULL again."));
}
