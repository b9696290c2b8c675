/*
 * names.c
 *		Finding a map by its name.
 *
 * A map's own name is any string, and is unique in its table's schema.  What a
 * user writes is tried in these ways, in order:
 *
 *	1. as a map's own name, in the schemas of search_path;
 *	2. if search_path names no user schema, as the own name of the one map in the
 *	   database that has it, which serves restores, REFRESH MATERIALIZED VIEW and
 *	   postgres_fdw;
 *	3. as schema.map.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_namespace.h"
#include "parser/scansup.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "map/catalog.h"
#include "map/triggers.h"

/* The longest schema.map: two names, all of doubled quotes, in quotes, and a dot. */
#define MAX_SPELLING (4 * NAMEDATALEN + 1)

/* The maps that a spelling could mean.  Two are enough to call it ambiguous. */
typedef struct Candidates
{
	int		count;
	MapName maps[2];
	bool	in_path; /* the one map is in search_path, which has only usable schemas */
} Candidates;

/*
 * Every MapName in the database, in the current memory context.  No table is
 * locked, and a definition may be of a later form, so catalog_find() can still
 * fail to find one of these.
 */
List *
map_list_names(void)
{
	List	 *names = NIL;
	ListCell *cell;

	foreach(cell, triggers_with_definitions())
	{
		const MapTrigger *trigger = lfirst(cell);
		MapName			 *name = palloc(sizeof(MapName));

		strlcpy(name->name, trigger->map, NAMEDATALEN);
		name->relid = trigger->relid;
		name->schema = get_rel_namespace(trigger->relid);
		names = lappend(names, name);
	}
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

static void
add_candidate(Candidates *candidates, Oid schema, Oid relid, const char *name)
{
	MapName *map = &candidates->maps[0];

	if (!OidIsValid(relid) || isOtherTempNamespace(schema) ||
		candidates->count == lengthof(candidates->maps) ||
		(candidates->count == 1 && map->relid == relid && strcmp(map->name, name) == 0))
		return;
	map = &candidates->maps[candidates->count++];
	strlcpy(map->name, name, NAMEDATALEN);
	map->relid = relid;
	map->schema = schema;
}

static void
find_in_schema(Candidates *candidates, Oid schema, const char *name)
{
	if (OidIsValid(schema))
		add_candidate(candidates, schema, map_table_in(schema, name), name);
}

/*
 * fetch_search_path() would create the temporary schema if the path began with
 * it.  That fails on a standby and in parallel mode, and rules out PREPARE
 * TRANSACTION.
 */
static void
find_in_search_path(Candidates *candidates, const char *name)
{
	SearchPathMatcher *path = GetSearchPathMatcher(CurrentMemoryContext);
	ListCell		  *cell;

	if (path->addTemp)
		find_in_schema(candidates, LookupNamespaceNoError("pg_temp"), name);
	foreach(cell, path->schemas)
	{
		if (candidates->count == 0)
			find_in_schema(candidates, lfirst_oid(cell), name);
	}
	list_free(path->schemas);
	pfree(path);
}

/*
 * This goes by the setting's text.  A path whose only schema is missing, or is
 * closed to the user, must not turn into a search of all the others.
 */
static bool
path_names_user_schema(void)
{
	List	 *names;
	ListCell *cell;

	if (!SplitIdentifierString(pstrdup(namespace_search_path), ',', &names))
		return true;
	foreach(cell, names)
	{
		const char *name = lfirst(cell);

		if (name[0] != '\0' && !IsReservedName(name) &&
			strcmp(name, "information_schema") != 0)
			return true;
	}
	return false;
}

static void
find_anywhere(Candidates *candidates, const char *name)
{
	ListCell *cell;

	foreach(cell, cached_names())
	{
		const MapName *map = lfirst(cell);

		if (strcmp(map->name, name) == 0)
			add_candidate(candidates, map->schema, map->relid, name);
	}
}

/* What a quoted identifier stands for, or NULL if the text is not one. */
static char *
unquote(const char *text)
{
	size_t length = strlen(text);
	char  *result;
	size_t used = 0;

	if (length < 3 || text[0] != '"' || text[length - 1] != '"')
		return NULL;
	result = palloc0(length);
	for (size_t i = 1; i < length - 1; i++)
	{
		if (text[i] == '"' && (text[++i] != '"' || i == length - 1))
			return NULL;
		result[used++] = text[i];
	}
	return result;
}

/* A map's name may be in double quotes, but is never folded to lower case. */
static void
find_in_named_schema(Candidates *candidates, const char *schema_name, const char *map)
{
	Oid schema = strlen(schema_name) < NAMEDATALEN ? LookupNamespaceNoError(schema_name)
												   : InvalidOid;
	const char *unquoted = unquote(map);

	find_in_schema(candidates, schema, map);
	if (unquoted != NULL)
		find_in_schema(candidates, schema, unquoted);
}

/*
 * People write schema.map as they would write a table's name, or by joining two
 * names with a dot.  So try each dot, and the schema both as it stands and as
 * SQL would read it.
 */
static void
find_qualified(Candidates *candidates, const char *spelling)
{
	if (strlen(spelling) > MAX_SPELLING)
		return;
	for (const char *dot = strchr(spelling, '.'); dot != NULL;
		 dot = strchr(dot + 1, '.'))
	{
		int	  length = (int) (dot - spelling);
		char *schema = pnstrdup(spelling, length);
		char *identifier = unquote(schema);

		if (identifier == NULL)
			identifier = downcase_identifier(schema, length, false, false);
		find_in_named_schema(candidates, schema, dot + 1);
		find_in_named_schema(candidates, identifier, dot + 1);
	}
}

/* A table's owner, or InvalidOid if it is gone.  The table need not be locked. */
Oid
table_owner(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	Oid		  owner = InvalidOid;

	if (HeapTupleIsValid(tuple))
	{
		owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
		ReleaseSysCache(tuple);
	}
	return owner;
}

/* The maps that a name could mean.  More than one makes it ambiguous. */
static Candidates
find_candidates(const char *spelling)
{
	Candidates own = {0};
	Candidates qualified = {0};

	find_in_search_path(&own, spelling);
	own.in_path = own.count == 1;
	if (own.in_path && !isTempNamespace(own.maps[0].schema))
		return own;
	if (own.count == 0 && !path_names_user_schema())
		find_anywhere(&own, spelling);

	find_qualified(&qualified, spelling);
	if (own.count == 0)
		return qualified;

	/*
	 * A map that is itself called "a.b" comes first.  But anyone can make one in
	 * a temporary schema or in their own, and it must not silently stand in for
	 * another owner's map, such as one that a SECURITY DEFINER function names.
	 */
	for (int i = 0; i < qualified.count; i++)
	{
		const MapName *map = &qualified.maps[i];

		if (table_owner(map->relid) != table_owner(own.maps[0].relid))
			add_candidate(&own, map->schema, map->relid, map->name);
	}
	return own;
}

/* May the user name the objects of this schema?  False if it is gone. */
bool
schema_is_usable(Oid schema)
{
	return !isOtherTempNamespace(schema) &&
		   SearchSysCacheExists1(NAMESPACEOID, ObjectIdGetDatum(schema)) &&
		   object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_USAGE) ==
			   ACLCHECK_OK;
}

/* The schema.map that finds a map with any search_path. */
char *
map_qualified_name(Oid schema, const char *name)
{
	const char *schema_name = get_namespace_name_or_temp(schema);

	return psprintf("%s.%s", quote_identifier(schema_name != NULL ? schema_name : "?"),
					strpbrk(name, ".\"") != NULL ? quote_identifier(name) : name);
}

/*
 * Find the map that a user's spelling means, and take no lock.  False if there
 * is none, or map_open() would refuse the spelling.
 */
bool
map_resolve(const char *spelling, MapName *found)
{
	Candidates candidates = find_candidates(spelling);

	*found = candidates.maps[0];
	return candidates.count == 1 &&
		   (candidates.in_path || schema_is_usable(found->schema));
}

/* Raise the error for a spelling that map_resolve() has turned down. */
static void
report_unresolved(const char *spelling)
{
	Candidates	   candidates = find_candidates(spelling);
	const MapName *maps = candidates.maps;

	if (candidates.count > 1)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("map name \"%s\" is ambiguous", spelling),
			errdetail(
				"It could mean %s or %s.",
				quote_literal_cstr(map_qualified_name(maps[0].schema, maps[0].name)),
				quote_literal_cstr(map_qualified_name(maps[1].schema, maps[1].name))),
			errhint("Write the schema in double quotes, a dot, and the map's name."));
	if (candidates.count == 1 && !schema_is_usable(maps[0].schema))
	{
		const char *schema = get_namespace_name(maps[0].schema);

		if (schema != NULL)
			aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SCHEMA, schema);
	}
	ereport(
		ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		errmsg("map \"%s\" does not exist", spelling),
		errhint(
			"Create it with planemap_track(), or add its table's schema to search_path."));
}

void
check_table_owner(Oid relid)
{
	if (!object_ownercheck(RelationRelationId, relid, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

static bool
still_resolves_to(const char *spelling, const MapName *before)
{
	MapName now;

	return map_resolve(spelling, &now) && now.relid == before->relid &&
		   strcmp(now.name, before->name) == 0;
}

/*
 * Find the map that a user's spelling means, and lock and open its table.  As
 * with a table's name, the lookup is repeated if DDL got in while we waited.
 * (*map)->name is the map's own name, with no schema.
 *
 * Taking a lock that we already hold reads no invalidations, and some DDL, such
 * as ATTACH PARTITION and REVOKE, does not wait for a reader's lock.
 */
Relation
map_open(const char *name, LOCKMODE mode, bool must_own, Map **map)
{
	for (bool last_try = false;;)
	{
		uint64	epoch;
		MapName found;

		AcceptInvalidationMessages();
		epoch = catalog_epoch;
		if (map_resolve(name, &found))
		{
			if (must_own)
				check_table_owner(found.relid);
			LockRelationOid(found.relid, mode);
			if (epoch == catalog_epoch || still_resolves_to(name, &found))
			{
				Relation rel = table_open(found.relid, NoLock);

				*map = catalog_find(rel, found.name);
				if (*map != NULL)
					return rel;
				triggers_check_readable(found.relid, found.name);
				table_close(rel, NoLock);
			}
			UnlockRelationOid(found.relid, mode);
		}

		if (last_try && epoch == catalog_epoch)
			report_unresolved(name);
		last_try = true;
		CHECK_FOR_INTERRUPTS();
	}
}
