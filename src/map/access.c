/*
 * access.c
 *		Deciding whether the shared trees may answer.
 *
 * They may when the triggers have provably seen every change that the snapshot
 * sees.  In any doubt, the caller reads the table.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "partitioning/partdesc.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "map/access.h"
#include "map/remote.h"

/* A store that is discarded this often while we open it is not worth the wait. */
#define MAX_ATTEMPTS 3

const char reason_building[] = "another session is building the trees";
const char reason_locked[] = "locked";
const char reason_no_memory[] = "out of shared memory";

static const char reason_triggers[] = "a trigger of the map is missing or disabled";

/* May the user SELECT the item, the id and these optional fields? */
bool
access_permitted(Relation rel, const Map *map, unsigned fields)
{
	if (pg_class_aclcheck(RelationGetRelid(rel), GetUserId(), ACL_SELECT) ==
		ACLCHECK_OK)
		return true;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		AttrNumber attnum = map->source.layout.attnums[role];

		if (attnum != 0 && (role_field(role) & ~fields) == 0 &&
			pg_attribute_aclcheck(RelationGetRelid(rel), attnum, GetUserId(),
								  ACL_SELECT) != ACLCHECK_OK)
			return false;
	}
	return true;
}

bool
access_has_row_security(Relation rel)
{
	return rel->rd_rel->relrowsecurity &&
		   check_enable_rls(RelationGetRelid(rel), InvalidOid, true) == RLS_ENABLED;
}

static const char *
session_reason(Snapshot snapshot)
{
	if (RecoveryInProgress())
		return "the server is a standby";
	if (IsolationIsSerializable())
		return "the transaction is SERIALIZABLE";
	if (OldSnapshotsExpire())
		return "old_snapshot_threshold is set";

	/* A worker does not know of its leader's buffered changes. */
	if (IsParallelWorker() || snapshot->snapshot_type != SNAPSHOT_MVCC)
		return "the query runs in a parallel worker or in logical decoding";
	return NULL;
}

static const char *
storage_reason(Relation rel)
{
	if (rel->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		return "the table is foreign or has a foreign partition";
	if (rel->rd_rel->relam != HEAP_TABLE_AM_OID)
		return "the table's access method is not heap";
	if (rel->rd_rel->relpersistence == RELPERSISTENCE_TEMP)
		return "the table is temporary";

	/* A second TRUNCATE in one transaction leaves the fingerprint as it was. */
	if (rel->rd_createSubid != InvalidSubTransactionId ||
		rel->rd_firstRelfilelocatorSubid != InvalidSubTransactionId)
		return "this transaction created or rewrote the table";
	return remote_reason(rel);
}

static const char *
trigger_reason(Relation rel, const Map *map)
{
	if (map == NULL)
		return reason_triggers;

	/* So does a second DISABLE and ENABLE. */
	for (int i = 0; i < MAP_TRIGGERS; i++)
	{
		if (TransactionIdIsCurrentTransactionId(
				map->source.fingerprint.trigger_xmins[i]))
			return "this transaction changed the map's triggers";
	}
	if (!map->complete)
	{
		store_reset(map->source.store);
		return reason_triggers;
	}
	if (map->volatile_when && TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		CheckRelationLockedByMe(rel, RowExclusiveLock, true))
		return "this transaction wrote to a table that has a trigger with a volatile WHEN clause";
	return NULL;
}

/*
 * Get one heap's store ready for a snapshot, building it if need be.  *map is
 * set whenever the heap has the map.
 */
const char *
access_heap(Relation rel, const char *name, Snapshot snapshot, bool wait, Map **map)
{
	const char *reason = session_reason(snapshot);

	if (reason == NULL)
		reason = storage_reason(rel);
	if (reason != NULL)
	{
		*map = catalog_find(rel, name);
		return reason;
	}

	catalog_catch_up(rel, snapshot);
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		StoreStatus status;

		*map = catalog_find(rel, name);
		reason = trigger_reason(rel, *map);
		if (reason != NULL)
			return reason;

		status = store_status(&(*map)->source);
		if (status == STORE_MISMATCH && catalog_recheck(rel))
			continue;
		if (status != STORE_READY && status != STORE_NO_MEMORY)
			status = store_build(&(*map)->source, rel, wait);

		if (status == STORE_READY)
			return NULL;
		if (status == STORE_NO_MEMORY)
			return reason_no_memory;
		if (status == STORE_BUILDING && !wait)
			return reason_building;
	}
	return "the trees were discarded as soon as they were built";
}

static const char *
access_heaps(Relation rel, const char *name, Snapshot snapshot, bool wait, List **maps)
{
	const char	 *reason = NULL;
	PartitionDesc partitions;
	List		 *children = NIL;
	ListCell	 *cell;

	if (rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
	{
		Map *map;

		reason = access_heap(rel, name, snapshot, wait, &map);
		if (map != NULL)
			*maps = lappend(*maps, map);
		return reason;
	}

	/* Copy them, as taking a lock may rebuild the descriptor. */
	check_stack_depth();
	partitions = RelationGetPartitionDesc(rel, true);
	for (int i = 0; i < partitions->nparts; i++)
		children = lappend_oid(children, partitions->oids[i]);

	foreach(cell, children)
	{
		Relation child;

		if (!wait && !ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock))
			return reason_locked;
		child = try_table_open(lfirst_oid(cell), AccessShareLock);
		if (child == NULL)
			continue;
		reason = access_heaps(child, name, snapshot, wait, maps);
		table_close(child, NoLock);
		if (reason != NULL)
			break;
	}
	list_free(children);
	return reason;
}

/*
 * The same for a whole table, as SELECT would read it.  Appends the Map of each
 * heap, up to the first that gives a reason.
 */
const char *
access_table(Relation rel, const char *name, Snapshot snapshot, bool wait, List **maps)
{
	if (access_has_row_security(rel))
		return "row-level security applies";
	if (rel->rd_rel->relkind == RELKIND_RELATION && rel->rd_rel->relhassubclass &&
		find_inheritance_children(RelationGetRelid(rel), NoLock) != NIL)
		return "the table has inheritance children";
	return access_heaps(rel, name, snapshot, wait, maps);
}
