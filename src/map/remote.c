/*
 * remote.c
 *		Recognizing tables whose rows another extension keeps elsewhere.
 *
 * To the catalog, a Citus table or a TimescaleDB hypertable is an ordinary heap.
 * But that heap is empty or out of date, and the extension's planner hook sends
 * each query to the shards or chunks.  Only a SELECT gets the right rows.
 *
 * We read those extensions' own catalogs, so as not to link with them.  A verdict
 * is kept until catalog_epoch moves, which any relcache invalidation makes it do.
 * Citus sends one for the table when it adds a row to pg_dist_partition, and
 * TimescaleDB sends one for a proxy table when its list of hypertables changes.
 * The second is why the verdict cannot be kept with the table's own maps.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"

#include "map/catalog.h"
#include "map/remote.h"

typedef struct Verdict
{
	Oid			relid; /* hash key */
	const char *reason;
} Verdict;

/* All of these date from known_epoch. */
static uint64 known_epoch;
static Oid	  citus_tables;
static Oid	  hypertables;
static HTAB	 *verdicts;

static Oid
find_table(Oid schema, const char *name)
{
	Oid relid = OidIsValid(schema) ? get_relname_relid(name, schema) : InvalidOid;

	return OidIsValid(relid) && get_rel_relkind(relid) == RELKIND_RELATION ? relid
																		   : InvalidOid;
}

/* Make a key for "column = value".  False if there is no such column of that type. */
static bool
make_key(ScanKey key, Oid relid, const char *column, Oid type, RegProcedure equal,
		 Datum value)
{
	AttrNumber attnum = get_attnum(relid, column);

	ScanKeyInit(key, attnum, BTEqualStrategyNumber, equal, value);
	return attnum > 0 && get_atttype(relid, attnum) == type;
}

/* The index may be InvalidOid. */
static bool
has_row(Oid relid, Oid index, int nkeys, ScanKey keys)
{
	Relation	catalog = try_table_open(relid, AccessShareLock);
	SysScanDesc scan;
	bool		found;

	if (catalog == NULL)
		return false;
	scan = systable_beginscan(catalog, index, OidIsValid(index), NULL, nkeys, keys);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* Distributed, reference and managed local tables all keep their rows in shards. */
static bool
is_citus_table(Oid relid)
{
	ScanKeyData key;

	return OidIsValid(citus_tables) &&
		   make_key(&key, citus_tables, "logicalrelid", REGCLASSOID, F_OIDEQ,
					ObjectIdGetDatum(relid)) &&
		   has_row(citus_tables,
				   get_relname_relid("pg_dist_partition_logical_relid_index",
									 PG_CATALOG_NAMESPACE),
				   1, &key);
}

static bool
is_hypertable(Oid relid)
{
	const char *table_name = get_rel_name(relid);
	const char *schema_name = get_namespace_name(get_rel_namespace(relid));
	NameData	table;
	NameData	schema;
	ScanKeyData keys[2];

	if (table_name == NULL || schema_name == NULL)
		return false;
	namestrcpy(&table, table_name);
	namestrcpy(&schema, schema_name);
	return make_key(&keys[0], hypertables, "table_name", NAMEOID, F_NAMEEQ,
					NameGetDatum(&table)) &&
		   make_key(&keys[1], hypertables, "schema_name", NAMEOID, F_NAMEEQ,
					NameGetDatum(&schema)) &&
		   has_row(hypertables, InvalidOid, 2, keys);
}

/*
 * A chunk inherits from its hypertable, and gets copies of its triggers.
 * Compression moves a chunk's rows out of its heap and back, and fires none.
 */
static bool
is_chunk(Oid relid)
{
	Relation	catalog = table_open(InheritsRelationId, AccessShareLock);
	bool		found = false;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, NULL, 1, &key);
	while (!found && HeapTupleIsValid(tuple = systable_getnext(scan)))
		found = is_hypertable(((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

static const char *
judge_table(Oid relid)
{
	if (is_citus_table(relid))
		return "Citus keeps the table's rows in shards";
	if (OidIsValid(hypertables) && (is_hypertable(relid) || is_chunk(relid)))
		return "the table is a TimescaleDB hypertable or chunk";
	return NULL;
}

static void
forget_verdicts(void)
{
	uint64 epoch = catalog_epoch;

	hash_destroy(verdicts);
	verdicts = NULL;
	citus_tables = find_table(PG_CATALOG_NAMESPACE, "pg_dist_partition");
	hypertables =
		find_table(get_namespace_oid("_timescaledb_catalog", true), "hypertable");
	known_epoch = epoch;
}

/*
 * Why a locked table's heap does not hold its rows, or NULL if it does.  In a
 * database that has neither extension, this costs three comparisons.
 */
const char *
remote_reason(Relation rel)
{
	Oid			relid = RelationGetRelid(rel);
	Verdict	   *verdict;
	const char *reason;

	while (unlikely(known_epoch != catalog_epoch))
		forget_verdicts();
	if (likely(!OidIsValid(citus_tables) && !OidIsValid(hypertables)))
		return NULL;

	if (verdicts == NULL)
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(Verdict)};

		verdicts = hash_create("planetree remote tables", 16, &control,
							   HASH_ELEM | HASH_BLOBS);
	}
	verdict = hash_search(verdicts, &relid, HASH_FIND, NULL);
	if (verdict != NULL)
		return verdict->reason;

	/* An error while judging must not leave an entry behind. */
	reason = judge_table(relid);
	verdict = hash_search(verdicts, &relid, HASH_ENTER, NULL);
	verdict->reason = reason;
	return reason;
}
