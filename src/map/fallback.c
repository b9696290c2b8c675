/*
 * fallback.c
 *		Answering a query from the table.
 *
 * A SELECT runs as the caller, so row-level security, predicate locks,
 * inheritance and foreign partitions all work as they do for any other.  It
 * fetches the rows that could match, through an on-disk index if there is one,
 * into a private forest, and the usual search runs on that.
 *
 * When queries keep coming under one snapshot, the whole table is read once and
 * its forest is kept.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/params.h"
#include "utils/float.h"
#include "utils/guc_tables.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "map/access.h"
#include "map/extension.h"
#include "map/fallback.h"
#include "map/private_forest.h"
#include "planetree.h"
#include "types/item.h"

/* Planning and starting a SELECT costs about as much as reading this many rows. */
#define ROWS_PER_SELECT 200

/* About what a row takes in a private forest. */
#define BYTES_PER_ROW 100

/* The queries so far on one map's columns, by one user, under one snapshot. */
typedef struct Reading
{
	Store		  *map;
	unsigned	   fields;
	Oid			   user;
	SnapshotStamp  stamp;
	uint64		   epoch;	  /* of the catalog, which no snapshot holds still */
	Snapshot	   statement; /* registered, under row-level security */
	char		  *settings;  /* that the whole was read with, likewise */
	double		   rows_read;
	PrivateForest *whole; /* or NULL */
} Reading;

typedef struct Loader
{
	DestReceiver receiver;
	RowLayout	 layout;
	PrivateForest *private;
	double rows;
} Loader;

/* The parameters of the SELECT. */
enum
{
	PARAM_CENTRE,
	PARAM_RADIUS,
	PARAM_BOX,
	PARAM_MASK,
	PARAM_EXCLUDE,
	PARAM_LIMIT,
	NPARAMS
};

/* In TopTransactionContext. */
static List *readings;

static void
forget_rows(Reading *reading)
{
	if (reading->whole != NULL)
		private_destroy(reading->whole);
	if (reading->statement != NULL)
		UnregisterSnapshotFromOwner(reading->statement, TopTransactionResourceOwner);
	if (reading->settings != NULL)
		pfree(reading->settings);
	reading->whole = NULL;
	reading->statement = NULL;
	reading->settings = NULL;
	reading->rows_read = 0;
}

/* After an abort, the resource owner lets go of the snapshots. */
static void
on_xact(XactEvent event, void *arg)
{
	ListCell *cell;

	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PARALLEL_COMMIT ||
		event == XACT_EVENT_PRE_PREPARE)
	{
		foreach(cell, readings)
			forget_rows(lfirst(cell));
	}
	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PARALLEL_PRE_COMMIT)
		readings = NIL;
}

void
fallback_init(void)
{
	RegisterXactCallback(on_xact, NULL);
}

/* Everything that this session has SET, as text to compare. */
static char *
describe_settings(void)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "planetree settings", ALLOCSET_DEFAULT_SIZES);
	MemoryContext			caller;
	StringInfoData			text;
	struct config_generic **settings;
	int						count;

	initStringInfo(&text);
	caller = MemoryContextSwitchTo(scratch);
	settings = get_guc_variables(&count);
	for (int i = 0; i < count; i++)
	{
		const char *name = settings[i]->name;
		const char *value = settings[i]->source == PGC_S_SESSION
								? GetConfigOption(name, false, false)
								: NULL;

		if (value != NULL)
			appendStringInfo(&text, "%s=%zu:%s", name, strlen(value), value);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return text.data;
}

static bool
settings_changed(const Reading *reading)
{
	char *now;
	bool  changed;

	if (reading->settings == NULL)
		return false;
	now = describe_settings();
	changed = strcmp(now, reading->settings) != 0;
	pfree(now);
	return changed;
}

/*
 * A policy may depend on more than the snapshot, so its rows are kept for one
 * statement only, and only until a function in it changes a setting.  Each
 * statement has its own copy of the snapshot, and while we hold on to that copy
 * no other can have its address.
 */
static Reading *
find_reading(Relation rel, const Map *map, unsigned fields)
{
	Snapshot  snapshot = GetActiveSnapshot();
	Snapshot  statement = access_has_row_security(rel) ? snapshot : NULL;
	Reading	 *reading = NULL;
	ListCell *cell;

	foreach(cell, readings)
	{
		Reading *known = lfirst(cell);

		if (known->map == map->source.store && known->fields == fields &&
			known->user == GetUserId())
			reading = known;
	}
	if (reading == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

		reading = palloc(sizeof(Reading));
		*reading =
			(Reading){.map = map->source.store, .fields = fields, .user = GetUserId()};
		readings = lappend(readings, reading);
		MemoryContextSwitchTo(caller);
	}

	if (!snapshot_has_stamp(snapshot, &reading->stamp) ||
		reading->epoch != catalog_epoch || reading->statement != statement ||
		settings_changed(reading))
	{
		forget_rows(reading);
		reading->stamp = snapshot_stamp(snapshot);
		reading->epoch = catalog_epoch;
		reading->statement =
			RegisterSnapshotOnOwner(statement, TopTransactionResourceOwner);
	}
	return reading;
}

static bool
has_spatial_index(Relation rel, AttrNumber item)
{
	bool	  found = false;
	ListCell *cell;

	foreach(cell, RelationGetIndexList(rel))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		found |= index->rd_rel->relam == GIST_AM_OID && index->rd_index->indisvalid &&
				 index->rd_index->indkey.values[0] == item;
		index_close(index, NoLock);
	}
	return found;
}

/* With an index, wait until single queries have cost as much as the whole would. */
static bool
worth_reading_whole(Relation rel, const Map *map, const MapQuery *query,
					const Reading *reading)
{
	double rows = rel->rd_rel->reltuples;
	bool   unbounded = query->kind == QUERY_NEAREST
						   ? query->flat && isinf(query->radius)
						   : (reading->fields & ENTRY_REACH) != 0;

	if (reading->rows_read == 0)
		return false;
	if (unbounded || !has_spatial_index(rel, map->source.layout.attnums[COLUMN_ITEM]))
		return true;
	return reading->rows_read >= rows &&
		   rows * BYTES_PER_ROW <= planetree_max_memory * 1024.0;
}

static bool
loader_receive(TupleTableSlot *slot, DestReceiver *self)
{
	Loader		 *loader = (Loader *) self;
	bool		  copied;
	HeapTuple	  tuple = ExecFetchSlotHeapTuple(slot, false, &copied);
	HeapTupleData row = *tuple;

	ItemPointerSetInvalid(&row.t_self); /* partitions may share TIDs */
	loader->layout.desc = slot->tts_tupleDescriptor;
	private_add(loader->private, &loader->layout, &row);
	loader->rows++;
	if (copied)
		heap_freetuple(tuple);
	return true;
}

static void
loader_startup(DestReceiver *self, int operation, TupleDesc desc)
{
}

static void
loader_nothing(DestReceiver *self)
{
}

static void
set_param(ParamListInfo params, int index, Oid type, Datum value)
{
	params->params[index] = (ParamExternData){value, false, PARAM_FLAG_CONST, type};
}

/* Append clauses that keep every row that could match, and few others. */
static ParamListInfo
append_conditions(StringInfo sql, const char *const *columns, const MapQuery *query,
				  unsigned fields)
{
	const char	 *schema = extension_schema_sql();
	const char	 *item = columns[COLUMN_ITEM];
	ParamListInfo params = makeParamList(NPARAMS);
	GeomBox		 *box = palloc(sizeof(GeomBox));
	bool		  bounded = query->kind == QUERY_BOX || !(fields & ENTRY_REACH);
	bool		  sphere = bounded && !query->flat && query->kind != QUERY_BOX &&
				  query->kind != QUERY_SWEEP;

	query_bounds(query, 0, box);
	set_param(params, PARAM_CENTRE, extension_get()->item_type,
			  PointerGetDatum(item_make(query->plane->bytes, query->plane->length,
										query->a, NULL)));
	set_param(params, PARAM_RADIUS, FLOAT8OID,
			  Float8GetDatum(sphere ? query->radius : get_float8_infinity()));
	set_param(params, PARAM_BOX, extension_get()->box_type, PointerGetDatum(box));
	set_param(params, PARAM_MASK, INT8OID, Int64GetDatum((int64) query->mask));
	set_param(params, PARAM_EXCLUDE, INT8OID, Int64GetDatum(query->exclude));
	set_param(params, PARAM_LIMIT, INT8OID, Int64GetDatum((int64) query->k));

	/* An infinite radius is the form of a plane test that an index can use. */
	appendStringInfo(sql, " WHERE %s.planeitem_within(%s, $%d, $%d)", schema, item,
					 PARAM_CENTRE + 1, PARAM_RADIUS + 1);
	if (bounded && !sphere)
		appendStringInfo(sql, " AND %s OPERATOR(%s.<@) $%d", item, schema,
						 PARAM_BOX + 1);
	if (fields & ENTRY_LAYERS)
		appendStringInfo(
			sql,
			" AND (%s::pg_catalog.int8 OPERATOR(pg_catalog.&) $%d) OPERATOR(pg_catalog.<>) 0",
			columns[COLUMN_LAYERS], PARAM_MASK + 1);
	if (query->has_exclude)
		appendStringInfo(
			sql, " AND (%s::pg_catalog.int8 OPERATOR(pg_catalog.=) $%d) IS NOT TRUE",
			columns[COLUMN_ID], PARAM_EXCLUDE + 1);

	/*
	 * The subquery hides k from the planner.  Were k above its guess at the rows
	 * in range, it would fetch and sort them all, not read an index in order.
	 */
	if (query->kind == QUERY_NEAREST && sphere)
		appendStringInfo(
			sql,
			" ORDER BY %s OPERATOR(%s.<->) $%d FETCH FIRST (SELECT $%d) ROWS WITH TIES",
			item, schema, PARAM_CENTRE + 1, PARAM_LIMIT + 1);
	return params;
}

/* Read the rows that a query needs or, with none, the whole table. */
static void
load(Loader *loader, Relation rel, const Map *map, const MapQuery *query,
	 unsigned fields)
{
	const RowLayout	 *table = &map->source.layout;
	const char		 *columns[COLUMN_ROLES] = {NULL};
	SPIExecuteOptions options = {.read_only = true, .dest = &loader->receiver};
	StringInfoData	  sql;
	AttrNumber		  count = 0;

	*loader = (Loader){.receiver = {loader_receive, loader_startup, loader_nothing,
									loader_nothing, DestTuplestore},
					   .private = private_create(fields, map->source.extent)};

	SPI_connect();
	initStringInfo(&sql);
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (table->attnums[role] == 0 || (role_field(role) & ~fields) != 0)
			continue;
		columns[role] = column_name_sql(rel, table->attnums[role]);
		appendStringInfo(&sql, "%s%s", count == 0 ? "SELECT " : ", ", columns[role]);
		loader->layout.attnums[role] = ++count;
		loader->layout.types[role] = table->types[role];
	}
	appendStringInfo(&sql, " FROM %s", table_name_sql(rel));
	if (query != NULL)
		options.params = append_conditions(&sql, columns, query, fields);

	if (SPI_execute_extended(sql.data, &options) < 0)
		elog(ERROR, "could not run: %s", sql.data);
	SPI_finish();
}

/* Run a query on one plane under the active snapshot.  The table is locked. */
void
fallback_search(const Map *map, const MapQuery *query, Search *search)
{
	Relation rel = table_open(map->source.fingerprint.relid, NoLock);
	unsigned fields = query->fields & row_fields(&map->source.layout);
	Reading *reading = find_reading(rel, map, fields);

	if (reading->whole != NULL)
		private_search(reading->whole, query, search);
	else
	{
		bool   whole = worth_reading_whole(rel, map, query, reading);
		uint64 epoch = catalog_epoch;
		Loader loader;

		load(&loader, rel, map, whole ? NULL : query, fields);
		private_search(loader.private, query, search);

		/* A policy's own queries may have used the reading meanwhile. */
		reading = find_reading(rel, map, fields);
		reading->rows_read += ROWS_PER_SELECT + loader.rows;
		if (whole && reading->whole == NULL && epoch == catalog_epoch)
		{
			if (reading->statement != NULL)
				reading->settings =
					MemoryContextStrdup(TopTransactionContext, describe_settings());
			private_keep(loader.private, TopTransactionContext);
			reading->whole = loader.private;
		}
		else
			private_destroy(loader.private);
	}
	table_close(rel, NoLock);
}
