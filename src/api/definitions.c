/*
 * definitions.c
 *		The function behind the view planemap_definitions.
 *
 * It reads only the catalog, so it builds nothing and waits for no table's lock.
 * Like information_schema, it lists the maps whose table the user owns or may
 * read some part of.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "funcapi.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "map/catalog.h"
#include "map/triggers.h"

/* The view's columns. */
enum
{
	OUT_SCHEMA,
	OUT_MAP,
	OUT_TABLE,
	OUT_ITEM,
	OUT_ID,
	OUT_REACH,
	OUT_LAYERS,
	OUT_STAMP,
	OUT_EXTENT,
	OUT_HEIGHT,
	OUT_COLUMNS
};

static const int role_columns[COLUMN_ROLES] = {
	[COLUMN_ITEM] = OUT_ITEM,	[COLUMN_ID] = OUT_ID,
	[COLUMN_REACH] = OUT_REACH, [COLUMN_LAYERS] = OUT_LAYERS,
	[COLUMN_STAMP] = OUT_STAMP, [COLUMN_HEIGHT] = OUT_HEIGHT};

/* The table is not locked, so it may be gone. */
static bool
may_see(Oid relid)
{
	Oid	 user = GetUserId();
	Oid	 owner = table_owner(relid);
	bool missing = false;

	return OidIsValid(owner) && schema_is_usable(get_rel_namespace(relid)) &&
		   (has_privs_of_role(user, owner) ||
			pg_class_aclcheck_ext(relid, user, ACL_SELECT, &missing) == ACLCHECK_OK ||
			pg_attribute_aclcheck_all(relid, user, ACL_SELECT, ACLMASK_ANY) ==
				ACLCHECK_OK);
}

static void
set_name(Datum *values, bool *nulls, int column, const char *name)
{
	nulls[column] = name == NULL;
	if (name != NULL)
		values[column] = DirectFunctionCall1(namein, CStringGetDatum(name));
}

/* NULL for no column, or for one that has just been dropped. */
static const char *
column_name(Oid relid, AttrNumber attnum)
{
	HeapTuple tuple = SearchSysCacheCopyAttNum(relid, attnum);

	return HeapTupleIsValid(tuple)
			   ? NameStr(((Form_pg_attribute) GETSTRUCT(tuple))->attname)
			   : NULL;
}

static void
put_definition(ReturnSetInfo *result, const MapTrigger *trigger)
{
	Datum values[OUT_COLUMNS] = {[OUT_MAP] = CStringGetTextDatum(trigger->map),
								 [OUT_TABLE] = ObjectIdGetDatum(trigger->relid),
								 [OUT_EXTENT] = Float8GetDatum(trigger->extent)};
	bool  nulls[OUT_COLUMNS] = {[OUT_EXTENT] = trigger->extent == 0};

	set_name(values, nulls, OUT_SCHEMA,
			 get_namespace_name(get_rel_namespace(trigger->relid)));
	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
		set_name(values, nulls, role_columns[role],
				 column_name(trigger->relid, trigger->attnums[role]));
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

PG_FUNCTION_INFO_V1(planetree_definitions);
Datum
planetree_definitions(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, triggers_with_definitions())
	{
		const MapTrigger *trigger = lfirst(cell);

		if (!trigger->unreadable && may_see(trigger->relid))
			put_definition((ReturnSetInfo *) fcinfo->resultinfo, trigger);
	}
	return (Datum) 0;
}
