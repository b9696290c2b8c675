/*
 * sync.c
 *		The functions that a map's triggers call.
 *
 * Every writer needs EXECUTE on planemap_sync(), so anyone can call it, with any
 * arguments.  They only say where to look.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "fmgr.h"

#include "map/catalog.h"
#include "map/triggers.h"
#include "store/fault.h"

/*
 * The maps that could have a store, on a table that we have locked for writing.  The
 * last answer is kept.  It rests on the catalog, and on a lock that only the end of a
 * transaction or the abort of a subtransaction releases.
 */
static List *
maps_to_sync(Oid relid)
{
	static Oid	  known_relid;
	static uint64 known_epoch;
	static uint64 known_serial;
	static List	 *known_maps;
	Relation	  rel;

	if (likely(relid == known_relid && catalog_epoch == known_epoch &&
			   xact_serial == known_serial))
		return known_maps;

	/* A move between partitions also makes a call with no table. */
	if (!CheckRelationOidLockedByMe(relid, RowExclusiveLock, true) ||
		(rel = try_relation_open(relid, NoLock)) == NULL)
		return NIL;
	known_maps = rel->rd_rel->relkind == RELKIND_RELATION &&
						 rel->rd_rel->relam == HEAP_TABLE_AM_OID
					 ? catalog_maps(rel)
					 : NIL;
	known_relid = relid;
	known_epoch = catalog_epoch;
	known_serial = xact_serial;
	relation_close(rel, NoLock);
	return known_maps;
}

static ItemPointer
tid_argument(FunctionCallInfo fcinfo, int n)
{
	return PG_ARGISNULL(n) ? NULL : (ItemPointer) PG_GETARG_POINTER(n);
}

/* planemap_sync(table, old TID, new TID, map) is always false. */
PG_FUNCTION_INFO_V1(planemap_sync);
Datum
planemap_sync(PG_FUNCTION_ARGS)
{
	text	 *name;
	size_t	  length;
	ListCell *cell;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(3) || IsInParallelMode() ||
		!TransactionIdIsValid(GetTopTransactionIdIfAny()))
		PG_RETURN_BOOL(false);
	name = PG_GETARG_TEXT_PP(3);
	length = VARSIZE_ANY_EXHDR(name);

	store_note_write();
	fault_point(FAULT_SYNC);
	foreach(cell, maps_to_sync(PG_GETARG_OID(0)))
	{
		Map *map = lfirst(cell);

		if (length >= NAMEDATALEN || map->name[length] != '\0' ||
			memcmp(map->name, VARDATA_ANY(name), length) != 0)
			continue;
		store_note_change(&map->source, tid_argument(fcinfo, 1),
						  tid_argument(fcinfo, 2));
	}
	PG_RETURN_BOOL(false);
}

/* Only its arguments matter, and only in the catalog. */
PG_FUNCTION_INFO_V1(planemap_columns);
Datum
planemap_columns(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(false);
}

/* A trigger must name a function, but the WHEN clause keeps it from running. */
PG_FUNCTION_INFO_V1(planemap_trigger);
Datum
planemap_trigger(PG_FUNCTION_ARGS)
{
	ereport(
		ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
		errmsg(
			"planemap_trigger() is only for the triggers that planemap_track() creates"));
}
