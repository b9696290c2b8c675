/*
 * reader.c
 *		Opening a map by name, and running a query on the trees or the table.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "map/access.h"
#include "map/fallback.h"
#include "map/reader.h"

char *
map_name_from_datum(NullableDatum name)
{
	if (name.isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("map name must not be null"));
	return TextDatumGetCString(name.value);
}

static bool
still_open(const MapReader *reader, NullableDatum name, unsigned fields)
{
	text *wanted;

	if (reader->epoch != catalog_epoch || name.isnull ||
		!snapshot_has_stamp(GetActiveSnapshot(), &reader->stamp) ||
		reader->user != GetUserId() || (fields & ~reader->fields) != 0 ||
		strcmp(reader->search_path, namespace_search_path) != 0)
		return false;
	wanted = DatumGetTextPP(name.value);
	return strlen(reader->map->name) == VARSIZE_ANY_EXHDR(wanted) &&
		   memcmp(reader->map->name, VARDATA_ANY(wanted), VARSIZE_ANY_EXHDR(wanted)) ==
			   0;
}

static void
require_column(const Map *map, unsigned fields, ColumnRole role, const char *option,
			   const char *argument)
{
	if ((fields & role_field(role)) && map->source.layout.attnums[role] == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot use \"%s\" on map \"%s\", which has no %s column",
					   option, map->name, argument),
				errhint("Name a column in the \"%s\" argument of planemap_track().",
						argument));
}

/*
 * Find and lock the map, and check that the user may read its id, its item and
 * these fields.  Asking for layers or a stamp that it lacks is an error.
 */
void
reader_open(MapReader *reader, NullableDatum name, unsigned fields)
{
	Relation rel;

	if (likely(still_open(reader, name, fields)))
		return;

	reader->epoch = 0;
	reader->prepared = false;
	rel = map_open(map_name_from_datum(name), AccessShareLock, false, &reader->map);
	if (!access_permitted(rel, reader->map, fields))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(rel));
	require_column(reader->map, fields, COLUMN_LAYERS, "mask", "layers");
	require_column(reader->map, fields, COLUMN_STAMP, "since", "stamp");
	table_close(rel, NoLock);

	if (reader->search_path != NULL)
		pfree(reader->search_path);
	reader->search_path = MemoryContextStrdup(reader->context, namespace_search_path);
	reader->stamp = snapshot_stamp(GetActiveSnapshot());
	reader->user = GetUserId();
	reader->fields = fields;
	reader->epoch = catalog_epoch;
}

/* Find out whether the trees may answer, and build them if need be. */
void
reader_prepare(MapReader *reader)
{
	Relation	  rel = table_open(reader->map->source.fingerprint.relid, NoLock);
	List		 *heaps = NIL;
	MemoryContext caller;

	reader->prepared = false;
	reader->reason =
		access_table(rel, reader->map->name, GetActiveSnapshot(), true, &heaps);
	table_close(rel, NoLock);

	caller = MemoryContextSwitchTo(reader->context);
	list_free(reader->heaps);
	reader->heaps = list_copy(heaps);
	reader->prepared = true;
	MemoryContextSwitchTo(caller);
}

static bool
search_stores(const MapReader *reader, const MapQuery *query, Search *search)
{
	ListCell *cell;

	foreach(cell, reader->heaps)
	{
		if (!store_search(&((Map *) lfirst(cell))->source, query, GetActiveSnapshot(),
						  search))
		{
			search->count = 0;
			return false;
		}
	}
	return true;
}

/* Run a query on one plane.  If a store goes away under it, try once more. */
void
reader_search(MapReader *reader, const MapQuery *query, Search *search)
{
	bool answered = false;

	for (int attempt = 0; attempt < 2 && !answered; attempt++)
	{
		if (!reader->prepared || attempt > 0)
			reader_prepare(reader);
		if (reader->reason != NULL)
			break;
		answered = search_stores(reader, query, search);
	}
	if (!answered)
		fallback_search(reader->map, query, search);
	store_count_scan(reader->map->counters, !answered);
}
