/*
 * extension.c
 *		Naming objects, the extension's own above all, regardless of search_path.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "map/extension.h"

static Extension cached;
static uint64	 invalidations = 1;
static uint64	 cached_at;

void
extension_invalidate(void)
{
	invalidations++;
}

static Oid
find_schema(void)
{
	Relation	catalog = table_open(ExtensionRelationId, AccessShareLock);
	Oid			schema = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("planetree"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return schema;
}

static Oid
find_type(const char *name)
{
	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
						   ObjectIdGetDatum(cached.schema));
}

/* A type that 1.0 lacks.  Under that version's catalog, a user may have the name. */
static Oid
find_own_type(const char *name)
{
	Oid type = find_type(name);

	return OidIsValid(type) && getExtensionOfObject(TypeRelationId, type) ==
								   get_extension_oid("planetree", true)
			   ? type
			   : InvalidOid;
}

static Oid
find_function(const char *name, int nargs, const Oid *types)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, nargs)),
						   ObjectIdGetDatum(cached.schema));
}

/* A type that this version of the catalog lacks is invalid, and so finds no function. */
static void
find_known_functions(void)
{
	Oid item = cached.item_types.item;
	Oid motion = cached.item_types.motion;
	Oid shape = cached.item_types.shape;
	const struct
	{
		const char *name;
		int			nargs;
		Oid			types[4];
	} signatures[NUM_FUNCTIONS] = {
		[FUNCTION_ITEM_PLANE] = {"planeitem_plane", 1, {item}},
		[FUNCTION_ITEM_IN_BOX] = {"planeitem_in_box", 2, {item, cached.box_type}},
		[FUNCTION_ITEM_WITHIN] = {"planeitem_within", 3, {item, item, FLOAT8OID}},
		[FUNCTION_ITEM_DISTANCE] = {"planeitem_distance", 2, {item, item}},
		[FUNCTION_ITEM_CONTACT] = {"planeitem_contact",
								   4,
								   {item, item, item, FLOAT8OID}},
		[FUNCTION_MOTION_AT] = {"planemotion_at", 2, {motion, FLOAT8OID}},
		[FUNCTION_MOTION_PLANE] = {"planemotion_plane", 1, {motion}},
		[FUNCTION_SHAPE_CONTAINS] = {"planeshape_contains",
									 3,
									 {shape, item, FLOAT8OID}},
		[FUNCTION_SHAPE_DISTANCE] = {"planeshape_distance", 2, {shape, item}},
	};

	for (int i = 0; i < NUM_FUNCTIONS; i++)
		cached.functions[i] =
			find_function(signatures[i].name, signatures[i].nargs, signatures[i].types);
}

static void
find_objects(void)
{
	Oid item = find_type("planeitem");
	Oid box = find_type("planebox");

	cached.item_types =
		(ItemTypes){item, find_own_type("planemotion"), find_own_type("planeshape")};
	cached.box_type = box;
	cached.trigger_function = find_function("planemap_trigger", 0, NULL);
	cached.sync_function =
		find_function("planemap_sync", 4, (Oid[]){OIDOID, TIDOID, TIDOID, TEXTOID});
	cached.columns_function =
		find_function("planemap_columns", 6,
					  (Oid[]){ANYOID, ANYOID, ANYOID, ANYOID, ANYOID, FLOAT8OID});
	cached.form_function = find_function("planemap_form", 2, (Oid[]){INT4OID, ANYOID});
	find_known_functions();
}

/* The OIDs of our objects.  Any change to pg_proc makes the next call look again. */
const Extension *
extension_get(void)
{
	while (unlikely(cached_at != invalidations))
	{
		uint64 start = invalidations;

		cached = (Extension){.schema = find_schema()};
		if (OidIsValid(cached.schema))
			find_objects();
		cached_at = start;
	}
	return &cached;
}

const char *
extension_schema_sql(void)
{
	return quote_identifier(get_namespace_name(extension_get()->schema));
}

const char *
table_name_sql(Relation rel)
{
	return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(rel)),
									  RelationGetRelationName(rel));
}

const char *
column_name_sql(Relation rel, AttrNumber attnum)
{
	return quote_identifier(
		pstrdup(NameStr(TupleDescAttr(RelationGetDescr(rel), attnum - 1)->attname)));
}
