/*
 * catalog.c
 *		This backend's cache of the maps' definitions.
 *
 * Definitions are read from each table's own triggers.  An invalidation only
 * marks them stale, and a replaced one lives on to the end of the transaction.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "map/catalog.h"
#include "map/extension.h"
#include "map/triggers.h"
#include "planetree.h"

/* Start afresh after this many, so that dropped tables do not pile up. */
#define MAX_INVALIDATIONS 4096

typedef struct TableMaps
{
	Oid			  relid; /* hash key */
	bool		  valid;
	MemoryContext context;
	List		 *maps;
	SnapshotStamp caught_up;
} TableMaps;

uint64 catalog_epoch = 1;

static MemoryContext cache_context;
static HTAB			*tables;
static int			 invalidations;

static void
invalidate_entry(TableMaps *entry)
{
	if (entry != NULL && entry->valid)
	{
		entry->valid = false;
		invalidations++;
	}
}

static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	HASH_SEQ_STATUS scan;
	TableMaps	   *entry;

	catalog_epoch++;
	if (tables == NULL)
		return;
	if (OidIsValid(relid))
	{
		invalidate_entry(hash_search(tables, &relid, HASH_FIND, NULL));
		return;
	}
	hash_seq_init(&scan, tables);
	while ((entry = hash_seq_search(&scan)) != NULL)
		invalidate_entry(entry);
}

static void
on_syscache_invalidation(Datum arg, int cache, uint32 hash)
{
	catalog_epoch++;
	if (cache == PROCOID)
	{
		extension_invalidate();
		on_relcache_invalidation(arg, InvalidOid);
	}
}

static void
on_xact(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_COMMIT && invalidations > MAX_INVALIDATIONS)
	{
		MemoryContextDelete(cache_context);
		tables = NULL;
		invalidations = 0;
		store_close_handles();
	}
}

void
catalog_init(void)
{
	static const int caches[] = {PROCOID, AUTHOID, AUTHMEMROLEMEM, NAMESPACEOID};

	CacheRegisterRelcacheCallback(on_relcache_invalidation, 0);
	for (size_t i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], on_syscache_invalidation, 0);
	RegisterXactCallback(on_xact, NULL);
}

static Oid
topmost_trigger(const MapTrigger *trigger)
{
	const MapTrigger *parent;

	while (OidIsValid(trigger->parent) &&
		   (parent = trigger_by_oid(trigger->parent)) != NULL)
		trigger = parent;
	return trigger->oid;
}

static void
fill_map(Map *map, Relation rel, const MapTrigger *definition, List *triggers)
{
	StoreSource *source = &map->source;
	Fingerprint *print = &source->fingerprint;
	int			 found = 0;
	ListCell	*cell;

	strlcpy(map->name, definition->map, NAMEDATALEN);
	map->counters = store_handle(topmost_trigger(definition), NULL);
	source->store = store_handle(definition->oid, rel);
	source->extent = definition->extent;
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		AttrNumber attnum = definition->attnums[role];

		source->layout.attnums[role] = attnum;
		if (attnum != 0)
			source->layout.types[role] =
				getBaseType(TupleDescAttr(source->layout.desc, attnum - 1)->atttypid);
	}

	print->relid = RelationGetRelid(rel);
	print->locator = rel->rd_locator;
	foreach(cell, triggers)
	{
		const MapTrigger *trigger = lfirst(cell);

		map->volatile_when |= trigger->when_may_query;
		if (trigger->role != NOT_OURS &&
			(trigger->role != ON_DELETE || trigger == definition) &&
			strcmp(trigger->map, map->name) == 0 &&
			!OidIsValid(print->triggers[trigger->role]))
		{
			print->triggers[trigger->role] = trigger->oid;
			print->trigger_xmins[trigger->role] = trigger->xmin;
			found += trigger->enabled == TRIGGER_FIRES_ALWAYS;
		}
	}
	map->complete = found == MAP_TRIGGERS;
}

/* Read a table's maps into a new child of the current memory context. */
static List *
load_maps(Relation rel, MemoryContext *context)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "planetree triggers", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;
	List		 *triggers;
	List		 *maps = NIL;
	TupleDesc	  desc = NULL;
	ListCell	 *cell;

	*context = AllocSetContextCreate(CurrentMemoryContext, "planetree table",
									 ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	triggers = triggers_of_table(RelationGetRelid(rel));
	foreach(cell, triggers)
	{
		const MapTrigger *trigger = lfirst(cell);
		Map				 *map;

		if (trigger->role != ON_DELETE)
			continue;
		MemoryContextSwitchTo(*context);
		if (desc == NULL)
			desc = CreateTupleDescCopyConstr(RelationGetDescr(rel));
		map = palloc0(sizeof(Map));
		map->source.layout.desc = desc;
		maps = lappend(maps, map);
		MemoryContextSwitchTo(scratch);
		fill_map(map, rel, trigger, triggers);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return maps;
}

static TableMaps *
table_entry(Relation rel)
{
	Oid		   relid = RelationGetRelid(rel);
	TableMaps *entry;
	bool	   found;

	if (unlikely(tables == NULL))
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(TableMaps)};

		control.hcxt = cache_context = AllocSetContextCreate(
			CacheMemoryContext, "planetree maps", ALLOCSET_SMALL_SIZES);
		tables = hash_create("planetree tables", 16, &control,
							 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	entry = hash_search(tables, &relid, HASH_ENTER, &found);
	if (!found)
		*entry = (TableMaps){.relid = relid};

	/* Reading the catalog can bring in news that outdates what was read. */
	while (!entry->valid)
	{
		uint64		  epoch = catalog_epoch;
		MemoryContext context;
		List		 *maps = load_maps(rel, &context);

		if (entry->context != NULL)
			MemoryContextSetParent(entry->context, TopTransactionContext);
		MemoryContextSetParent(context, cache_context);
		entry->context = context;
		entry->maps = maps;
		entry->valid = epoch == catalog_epoch;
	}
	return entry;
}

/*
 * A table's maps.  They are current for a caller that holds RowExclusiveLock,
 * which keeps trigger DDL out.  A reader calls catalog_catch_up() first.
 */
List *
catalog_maps(Relation rel)
{
	return table_entry(rel)->maps;
}

Map *
catalog_find(Relation rel, const char *name)
{
	ListCell *cell;

	foreach(cell, catalog_maps(rel))
	{
		Map *map = lfirst(cell);

		if (strcmp(map->name, name) == 0)
			return map;
	}
	return NULL;
}

static bool
same_maps(List *known, List *fresh)
{
	ListCell *a;
	ListCell *b;

	forboth(a, known, b, fresh)
	{
		if (memcmp(&((Map *) lfirst(a))->source.fingerprint,
				   &((Map *) lfirst(b))->source.fingerprint, sizeof(Fingerprint)) != 0)
			return false;
	}
	return list_length(known) == list_length(fresh);
}

/* Compare the cache with the catalog itself.  Returns whether it was behind. */
bool
catalog_recheck(Relation rel)
{
	List		 *known = catalog_maps(rel);
	MemoryContext context;
	bool		  behind;

	InvalidateCatalogSnapshot();
	behind = !same_maps(known, load_maps(rel, &context));
	MemoryContextDelete(context);
	if (behind)
		on_relcache_invalidation(0, RelationGetRelid(rel));
	return behind;
}

/*
 * Make the cache at least as new as a snapshot.
 *
 * Trigger DDL does not block readers, and its commit is visible before its
 * invalidations are sent.  But it releases its lock only after that.  So if we
 * can get a conflicting lock, the invalidations that matter have reached us.
 */
void
catalog_catch_up(Relation rel, Snapshot snapshot)
{
	if (snapshot_has_stamp(snapshot, &table_entry(rel)->caught_up))
		return;

	if (ConditionalLockRelationOid(RelationGetRelid(rel), RowExclusiveLock))
		UnlockRelationOid(RelationGetRelid(rel), RowExclusiveLock);
	else
		(void) catalog_recheck(rel);
	table_entry(rel)->caught_up = snapshot_stamp(snapshot);
}
