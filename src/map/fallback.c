/*
 * fallback.c
 *		Answering a query from the table.
 *
 * A SELECT runs as the caller, so row-level security, predicate locks,
 * inheritance and foreign partitions all work as they do for any other.  It
 * fetches the rows that could match, through an on-disk index if there is one,
 * into a private forest, and the usual search runs on that.
 *
 * When queries keep coming for the same rows, the whole table is read once and its
 * forest is kept; see kept_trees.c.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/params.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "map/extension.h"
#include "map/fallback.h"
#include "map/hits.h"
#include "map/kept_trees.h"
#include "planetree.h"
#include "types/motion.h"
#include "resize.h"

/* Planning and starting a SELECT costs about as much as reading this many rows. */
#define ROWS_PER_SELECT 200

/* About what a row takes in a private forest. */
#define BYTES_PER_ROW 100

/* Takes the rows of the SELECT: into a forest or, for a ranked query, into its hits. */
typedef struct Loader
{
	DestReceiver   receiver;
	RowLayout	   layout;
	double		   rows;
	PrivateForest *forest;

	MapQuery	  ranked; /* its radius shrinks to the k-th distance so far */
	Search		 *search;
	MemoryContext context;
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
	PARAM_PLANE,
	PARAM_FROM,
	PARAM_UNTIL,
	NPARAMS
};

/* Is there a GiST index that starts with the item column? */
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

/* The size of a table, with its partitions and its TOAST tables, when last vacuumed. */
static double
stored_bytes(Relation rel)
{
	List	 *tables = find_all_inheritors(RelationGetRelid(rel), NoLock, NULL);
	double	  pages = 0;
	ListCell *cell;

	/* The loop reaches the TOAST tables that it appends. */
	foreach(cell, tables)
	{
		HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));
		Form_pg_class form;

		if (!HeapTupleIsValid(tuple))
			continue;
		form = (Form_pg_class) GETSTRUCT(tuple);
		pages += Max(form->relpages, 0);
		if (OidIsValid(form->reltoastrelid))
			tables = lappend_oid(tables, form->reltoastrelid);
		ReleaseSysCache(tuple);
	}
	list_free(tables);
	return pages * BLCKSZ;
}

/*
 * With an index, wait until single queries have cost as much as the whole would.  Motions and
 * shapes can be of any size, so a backend keeps no more of them than the shared trees could.
 */
static bool
worth_reading_whole(Relation rel, bool indexed, const MapQuery *query, unsigned fields,
					const KeptTrees *kept)
{
	double rows = rel->rd_rel->reltuples;
	bool   unbounded = query_traits(query).ranked ? query->flat && isinf(query->radius)
												  : (fields & ENTRY_REACH) != 0;

	if (kept->rows_read == 0 ||
		((fields & ENTRY_FIGURE) && stored_bytes(rel) > planetree_max_memory * 1024.0))
		return false;
	if (unbounded || !indexed)
		return true;
	return kept->rows_read >= rows &&
		   rows * BYTES_PER_ROW <= planetree_max_memory * 1024.0;
}

/* The receiver for a Loader that has a forest. */
static bool
receive_into_forest(TupleTableSlot *slot, DestReceiver *self)
{
	Loader		 *loader = (Loader *) self;
	bool		  copied;
	HeapTuple	  tuple = ExecFetchSlotHeapTuple(slot, false, &copied);
	HeapTupleData row = *tuple;

	ItemPointerSetInvalid(&row.t_self); /* partitions may share TIDs */
	loader->layout.desc = slot->tts_tupleDescriptor;
	private_add(loader->forest, &loader->layout, &row);
	loader->rows++;
	if (copied)
		heap_freetuple(tuple);
	return true;
}

/* Drop all but the k best hits.  No later row that is farther than those can count. */
static void
keep_best(Loader *loader)
{
	Search *search = loader->search;

	if (search->count <= loader->ranked.k)
		return;
	hits_sort_by_rank(search, &loader->ranked);
	search->count = loader->ranked.k;
	loader->ranked.radius = search->hits[search->count - 1].distance;
}

/* Test an item or a motion against the ranked query. */
static bool
value_matches(const Loader *loader, Datum value, Hit *hit)
{
	MotionBuffer	   buffer;
	const PlaneMotion *stored;
	Motion			   motion;
	bool			   matches;

	if (loader->layout.figure == 0)
	{
		memcpy(hit->pos, DatumGetPlaneItem(value)->pos, sizeof(hit->pos));
		return query_matches(&loader->ranked, hit);
	}
	Assert(loader->layout.figure == ENTRY_MOTION);
	stored = motion_unpack(value, &buffer);
	motion = motion_view(stored);
	matches = query_matches_motion(&loader->ranked, &motion, hit);
	motion_release(stored, value, &buffer);
	return matches;
}

/*
 * Most rows are too far to matter, and cost only their distance.  The SELECT has
 * applied the plane, the mask and the exclusion.
 */
static bool
receive_into_hits(TupleTableSlot *slot, DestReceiver *self)
{
	Loader	  *loader = (Loader *) self;
	Search	  *search = loader->search;
	AttrNumber id = loader->layout.attnums[COLUMN_ID];
	bool	   isnull;
	Datum	   value = slot_getattr(slot, loader->layout.attnums[COLUMN_ITEM], &isnull);
	Hit		   hit = {.changed = true};

	Assert(!isnull && id != 0);
	loader->rows++;
	if (!value_matches(loader, value, &hit))
		return true;

	value = slot_getattr(slot, id, &hit.null_id);
	hit.id = hit.null_id ? 0 : row_integer(value, loader->layout.types[COLUMN_ID]);
	if (search->count == search->capacity)
	{
		MemoryContext caller = MemoryContextSwitchTo(loader->context);

		search->capacity = 2 * search->capacity + 64;
		search->hits = palloc_resize(search->hits, search->capacity * sizeof(Hit));
		MemoryContextSwitchTo(caller);
	}
	search->hits[search->count++] = hit;
	if (search->count > 2 * loader->ranked.k + 64)
		keep_best(loader);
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

/* The values of all parameters but the radius and the box. */
static ParamListInfo
make_params(const MapQuery *query)
{
	ParamListInfo params = makeParamList(NPARAMS);

	for (int i = 0; i < NPARAMS; i++)
		params->params[i] = (ParamExternData){.isnull = true, .ptype = INT4OID};
	set_param(params, PARAM_MASK, INT8OID, Int64GetDatum((int64) query->mask));
	set_param(params, PARAM_EXCLUDE, INT8OID, Int64GetDatum(query->exclude));
	set_param(params, PARAM_LIMIT, INT8OID, Int64GetDatum((int64) query->k));
	set_param(params, PARAM_FROM, FLOAT8OID, Float8GetDatum(query->period.from));
	set_param(params, PARAM_UNTIL, FLOAT8OID, Float8GetDatum(query->period.until));
	if (query->plane != NULL)
	{
		set_param(params, PARAM_PLANE, TEXTOID,
				  PointerGetDatum(cstring_to_text_with_len(query->plane->bytes,
														   query->plane->length)));
		set_param(params, PARAM_CENTRE, extension_get()->item_types.item,
				  PointerGetDatum(item_make(query->plane->bytes, query->plane->length,
											query->a, NULL)));
	}
	return params;
}

/*
 * Start a WHERE clause that keeps every row whose item could match, and few others.  Returns
 * whether it describes a sphere.
 */
static bool
append_region(StringInfo sql, ParamListInfo params, const char *item,
			  const MapQuery *query, unsigned fields)
{
	QueryTraits traits = query_traits(query);
	const char *schema = extension_schema_sql();
	GeomBox	   *box = palloc(sizeof(GeomBox));
	bool bounded = !traits.adds_reach || !(fields & (ENTRY_REACH | ENTRY_HEIGHT));
	bool sphere =
		bounded && !query->flat && traits.region == REGION_BALL && query->girth == 0;

	query_bounds(query, 0, box);
	set_param(params, PARAM_RADIUS, FLOAT8OID,
			  Float8GetDatum(sphere ? query->radius : get_float8_infinity()));
	set_param(params, PARAM_BOX, extension_get()->box_type, PointerGetDatum(box));

	/* An infinite radius is the form of a plane test that an index can use. */
	appendStringInfo(sql, " WHERE %s.planeitem_within(%s, $%d, $%d)", schema, item,
					 PARAM_CENTRE + 1, PARAM_RADIUS + 1);
	if (bounded && !sphere)
		appendStringInfo(sql, " AND %s OPERATOR(%s.<@) $%d", item, schema,
						 PARAM_BOX + 1);
	return sphere;
}

/* The same for a column of motions or shapes. */
static void
append_figure_region(StringInfo sql, ParamListInfo params, const char *column,
					 const MapQuery *query, unsigned fields)
{
	const char *schema = extension_schema_sql();

	if (query->kind == QUERY_HOLDS)
	{
		set_param(params, PARAM_RADIUS, FLOAT8OID, Float8GetDatum(query->radius));
		appendStringInfo(sql, " WHERE %s.planeshape_contains(%s, $%d, $%d)", schema,
						 column, PARAM_CENTRE + 1, PARAM_RADIUS + 1);
	}
	else if (fields & ENTRY_SHAPE)
		appendStringInfo(
			sql,
			" WHERE %s.planeitem_plane(%s.planeshape_origin(%s)) OPERATOR(pg_catalog.=) $%d",
			schema, schema, column, PARAM_PLANE + 1);
	else if (query->kind == QUERY_ARRIVALS || query->kind == QUERY_PASSING ||
			 query->kind == QUERY_FILED)
		appendStringInfo(sql,
						 " WHERE %s.planemotion_plane(%s) OPERATOR(pg_catalog.=) $%d",
						 schema, column, PARAM_PLANE + 1);
	else
		(void) append_region(
			sql, params,
			psprintf("%s.planemotion_at(%s, $%d)", schema, column, PARAM_UNTIL + 1),
			query, fields);
}

/* Append clauses that keep every row that could match, and few others. */
static ParamListInfo
append_conditions(StringInfo sql, const char *const *columns, const MapQuery *query,
				  unsigned fields, bool indexed)
{
	const char	 *schema = extension_schema_sql();
	const char	 *item = columns[COLUMN_ITEM];
	ParamListInfo params = make_params(query);
	bool		  sphere = false;

	if (query->plane == NULL)
		appendStringInfo(sql, " WHERE %s IS NOT NULL", item);
	else if (fields & ENTRY_FIGURE)
		append_figure_region(sql, params, item, query, fields);
	else
		sphere = append_region(sql, params, item, query, fields);
	if (query->kind == QUERY_ARRIVALS && (fields & ENTRY_MOTION))
		appendStringInfo(sql,
						 " AND %s.planemotion_arrival(%s) OPERATOR(pg_catalog.>) $%d"
						 " AND %s.planemotion_arrival(%s) OPERATOR(pg_catalog.<=) $%d",
						 schema, item, PARAM_FROM + 1, schema, item, PARAM_UNTIL + 1);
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
	 * in range, it would fetch and sort them all, not read an index in order.  With
	 * no index, sorting them all would cost more than receive_into_hits() does.
	 */
	if (query_traits(query).ranked && sphere && indexed)
		appendStringInfo(
			sql,
			" ORDER BY %s OPERATOR(%s.<->) $%d FETCH FIRST (SELECT $%d) ROWS WITH TIES",
			item, schema, PARAM_CENTRE + 1, PARAM_LIMIT + 1);
	return params;
}

/* Start a SELECT of the item, the id and these fields, and say where each will be. */
static void
append_select(StringInfo sql, Relation rel, const Map *map, unsigned fields,
			  const char **columns, RowLayout *result)
{
	const RowLayout *table = &map->source.layout;
	AttrNumber		 count = 0;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (table->attnums[role] == 0 || (role_field(role) & ~fields) != 0)
			continue;
		columns[role] = column_name_sql(rel, table->attnums[role]);
		appendStringInfo(sql, "%s%s", count == 0 ? "SELECT " : ", ", columns[role]);
		result->attnums[role] = ++count;
		result->types[role] = table->types[role];
	}
	result->figure = table->figure;
	appendStringInfo(sql, " FROM %s", table_name_sql(rel));
}

/* Read the rows that a query needs or, with none, the whole table. */
static void
load(Loader *loader, Relation rel, const Map *map, const MapQuery *query,
	 unsigned fields, bool indexed)
{
	const char		 *columns[COLUMN_ROLES] = {NULL};
	SPIExecuteOptions options = {.read_only = true, .dest = &loader->receiver};
	StringInfoData	  sql;

	loader->receiver =
		(DestReceiver){loader->forest != NULL ? receive_into_forest : receive_into_hits,
					   loader_startup, loader_nothing, loader_nothing, DestTuplestore};
	SPI_connect();
	initStringInfo(&sql);
	append_select(&sql, rel, map, fields, columns, &loader->layout);
	if (query != NULL)
		options.params = append_conditions(&sql, columns, query, fields, indexed);
	if (SPI_execute_extended(sql.data, &options) < 0)
		elog(ERROR, "could not run: %s", sql.data);
	SPI_finish();
}

/* Run a query under the active snapshot, into an empty search. */
void
fallback_search(const MapAccess *access, const MapQuery *query, Search *search)
{
	const Map *map = access->map;
	Relation   rel = table_open(map->source.fingerprint.relid, NoLock);
	unsigned fields = (query->fields | ENTRY_FIGURE) & row_fields(&map->source.layout);
	KeptTrees *kept = kept_trees_find(access, rel, fields);
	uint64	   version = kept->version;
	Loader	   loader = {
			.ranked = *query, .search = search, .context = CurrentMemoryContext};
	bool indexed;
	bool whole;

	if (kept->whole != NULL)
	{
		private_search(kept->whole, query, search);
		table_close(rel, NoLock);
		return;
	}

	indexed = has_spatial_index(rel, map->source.layout.attnums[COLUMN_ITEM]);
	whole = worth_reading_whole(rel, indexed, query, fields, kept);
	if (whole || !query_traits(query).ranked)
		loader.forest = private_create(fields, map->source.extent);
	load(&loader, rel, map, whole ? NULL : query, fields, indexed);
	if (loader.forest != NULL)
		private_search(loader.forest, query, search);
	else
		keep_best(&loader);

	/* The SELECT may have run a policy's queries, or taken in invalidations. */
	kept = kept_trees_find(access, rel, fields);
	kept->rows_read += ROWS_PER_SELECT + loader.rows;
	if (whole && kept->whole == NULL && kept->version == version)
		kept_trees_set(kept, loader.forest);
	else if (loader.forest != NULL)
		private_destroy(loader.forest);
	table_close(rel, NoLock);
}

/* Run a SELECT of the columns that a query reads, but of no rows. */
void
fallback_select_nothing(Relation rel, const Map *map, unsigned fields)
{
	const char	  *columns[COLUMN_ROLES];
	RowLayout	   layout;
	StringInfoData sql;

	SPI_connect();
	initStringInfo(&sql);
	append_select(&sql, rel, map, fields, columns, &layout);
	appendStringInfoString(&sql, " WHERE false");
	if (SPI_execute(sql.data, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not run: %s", sql.data);
	SPI_finish();
}
