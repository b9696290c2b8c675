/*
 * names.c
 *		Finding a map by its name.
 *
 * Every definition depends on planemap_columns(), so pg_depend lists them all.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "map/catalog.h"
#include "map/extension.h"
#include "map/triggers.h"

/* Every MapName in the database, in the current memory context. */
List *
map_list_names(void)
{
	Oid			function = extension_get()->columns_function;
	Relation	catalog = table_open(DependRelationId, AccessShareLock);
	List	   *names = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(ProcedureRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(function));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend dependency = (Form_pg_depend) GETSTRUCT(tuple);
		MapTrigger	  *trigger = dependency->classid == TriggerRelationId
									 ? trigger_by_oid(dependency->objid)
									 : NULL;

		if (trigger != NULL && trigger->role == ON_DELETE &&
			!OidIsValid(trigger->parent))
		{
			MapName *name = palloc(sizeof(MapName));

			strlcpy(name->name, trigger->map, NAMEDATALEN);
			name->relid = trigger->relid;
			name->schema = get_rel_namespace(trigger->relid);
			names = lappend(names, name);
		}
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return names;
}

/* The same, cached.  Valid until the next call. */
static List *
cached_names(void)
{
	static MemoryContext context;
	static List			*names;
	static uint64		 epoch;

	if (context == NULL)
		context = AllocSetContextCreate(CacheMemoryContext, "planetree names",
										ALLOCSET_SMALL_SIZES);
	while (epoch != catalog_epoch)
	{
		uint64		  start = catalog_epoch;
		MemoryContext caller = MemoryContextSwitchTo(context);

		MemoryContextReset(context);
		names = map_list_names();
		epoch = start;
		MemoryContextSwitchTo(caller);
	}
	return names;
}

/* The table of the map with this name in a schema, or InvalidOid. */
Oid
map_table_in(Oid schema, const char *name)
{
	Oid		  relid = InvalidOid;
	ListCell *cell;

	foreach(cell, cached_names())
	{
		const MapName *map = lfirst(cell);

		if (map->schema != schema || strcmp(map->name, name) != 0 ||
			map->relid == relid)
			continue;
		if (OidIsValid(relid))
			ereport(
				ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("map name \"%s\" is ambiguous", name),
				errdetail(
					"Tables \"%s\" and \"%s\" are in one schema, and each has such a map.",
					get_rel_name(relid), get_rel_name(map->relid)),
				errhint("Move one of them to another schema."));
		relid = map->relid;
	}
	return relid;
}

/* The same through search_path. */
Oid
map_table(const char *name)
{
	List	 *path = fetch_search_path(true);
	Oid		  relid = InvalidOid;
	ListCell *cell;

	foreach(cell, path)
	{
		if (!OidIsValid(relid))
			relid = map_table_in(lfirst_oid(cell), name);
	}
	list_free(path);
	return relid;
}

void
check_table_owner(Oid relid)
{
	if (!object_ownercheck(RelationRelationId, relid, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

/*
 * Find a map through search_path, and lock and open its table.  As with a
 * table's name, the lookup is repeated if DDL got in while we waited.
 *
 * Taking a lock that we already hold reads no invalidations, and some DDL, such
 * as ATTACH PARTITION and REVOKE, does not wait for a reader's lock.
 */
Relation
map_open(const char *name, LOCKMODE mode, bool must_own, Map **map)
{
	for (bool last_try = false;;)
	{
		uint64 epoch;
		Oid	   relid;

		AcceptInvalidationMessages();
		epoch = catalog_epoch;
		relid = map_table(name);
		if (OidIsValid(relid))
		{
			if (must_own)
				check_table_owner(relid);
			LockRelationOid(relid, mode);
			if (epoch == catalog_epoch || map_table(name) == relid)
			{
				Relation rel = table_open(relid, NoLock);

				*map = catalog_find(rel, name);
				if (*map != NULL)
					return rel;
				table_close(rel, NoLock);
			}
			UnlockRelationOid(relid, mode);
		}

		if (last_try && epoch == catalog_epoch)
			ereport(
				ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("map \"%s\" does not exist", name),
				errhint(
					"Create it with planemap_track(), or add its table's schema to search_path."));
		last_try = true;
		CHECK_FOR_INTERRUPTS();
	}
}
