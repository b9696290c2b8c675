/*
 * directory.c
 *		Finding, creating and dropping the headers of stores.
 *
 * The directory maps a database and a trigger to a header.  Each backend caches
 * its lookups in handles, and repeats one only after the directory's epoch has
 * moved.  A writer never creates anything here, so it cannot run out of room.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/syscache.h"

#include "store/store_private.h"

static HTAB *handles;

/* rel is the trigger's table, or NULL if only the counters are needed. */
Store *
store_handle(Oid trigger, Relation rel)
{
	Store *store;
	bool   found;

	if (handles == NULL)
	{
		HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(Store)};

		handles = hash_create("planetree stores", 16, &control, HASH_ELEM | HASH_BLOBS);
	}
	store = hash_search(handles, &trigger, HASH_ENTER, &found);
	if (!found)
		*store = (Store){.trigger = trigger};
	if (rel != NULL && rel->rd_rel->relkind == RELKIND_RELATION)
		store->horizon = GlobalVisTestFor(rel);
	return store;
}

/* Free every handle.  Only between transactions, with no StoreSource left. */
void
store_close_handles(void)
{
	HASH_SEQ_STATUS scan;
	Store		   *store;

	if (handles == NULL)
		return;
	hash_seq_init(&scan, handles);
	while ((store = hash_seq_search(&scan)) != NULL)
		arena_detach(&store->forest.arena);
	hash_destroy(handles);
	handles = NULL;
}

/* The store's header, or NULL. */
StoreShared *
store_find(Store *store)
{
	uint64			epoch = pg_atomic_read_u64(&shmem_root()->epoch);
	StoreKey		key = {MyDatabaseId, store->trigger};
	StoreShared	   *shared = NULL;
	DirectoryEntry *entry;

	if (likely(epoch == store->epoch) || !shmem_attach(false))
		return store->shared;

	entry = dshash_find(shmem_directory, &key, false);
	if (entry != NULL)
	{
		shared = dsa_get_address(shmem_directory_area, entry->header);
		dshash_release_lock(shmem_directory, entry);
	}
	if (shared != store->shared)
	{
		arena_detach(&store->forest.arena);
		if (shared != NULL)
			forest_attach(&store->forest, &shared->forest, &shmem_host);
		store->shared = shared;
	}
	store->epoch = epoch;
	return shared;
}

static dsa_pointer
allocate_header(void)
{
	ShmemRoot	*root = shmem_root();
	dsa_pointer	 header;
	StoreShared *shared;

	LWLockAcquire(&root->lock, LW_EXCLUSIVE);
	header = root->free_headers;
	if (DsaPointerIsValid(header))
		root->free_headers =
			((StoreShared *) dsa_get_address(shmem_directory_area, header))->next_free;
	LWLockRelease(&root->lock);
	if (DsaPointerIsValid(header))
		return header;

	header = dsa_allocate0(shmem_directory_area, sizeof(StoreShared));
	shared = dsa_get_address(shmem_directory_area, header);
	LWLockInitialize(&shared->lock, root->tranche);
	LWLockInitialize(&shared->gate, root->tranche);
	pg_atomic_init_u32(&shared->writer_waiting, 0);
	pg_atomic_init_u32(&shared->paused_scans, 0);
	pg_atomic_init_u32(&shared->building, 0);
	pg_atomic_init_u64(&shared->generation, 0);
	pg_atomic_init_u64(&shared->scans, 0);
	pg_atomic_init_u64(&shared->fallback_scans, 0);
	return header;
}

/* Empty a header and give it to this key. */
static StoreShared *
assign_header(dsa_pointer header, StoreKey key)
{
	StoreShared *shared = dsa_get_address(shmem_directory_area, header);

	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	store_clear(shared);
	shared->key = key;
	shared->retry_time = 0;
	pg_atomic_write_u64(&shared->scans, 0);
	pg_atomic_write_u64(&shared->fallback_scans, 0);
	LWLockRelease(&shared->lock);
	return shared;
}

static void
create_header(void *arg)
{
	StoreKey		key = {MyDatabaseId, ((Store *) arg)->trigger};
	DirectoryEntry *entry;
	bool			found;

	fault_point(FAULT_ATTACH);
	(void) shmem_attach(true);
	entry = dshash_find_or_insert(shmem_directory, &key, &found);
	if (!found)
		entry->header = InvalidDsaPointer;
	if (!DsaPointerIsValid(entry->header))
	{
		dsa_pointer header = allocate_header();

		(void) assign_header(header, key);
		entry->header = header;
		pg_atomic_fetch_add_u64(&shmem_root()->epoch, 1);
	}
	dshash_release_lock(shmem_directory, entry);
}

/* NULL if there is no room even for a header. */
StoreShared *
store_find_or_create(Store *store)
{
	if (unlikely(store_find(store) == NULL) && shmem_guard(create_header, store))
		return store_find(store);
	return store->shared;
}

void
store_count_scan(Store *store, bool fallback)
{
	StoreShared *shared = store_find_or_create(store);

	if (shared != NULL)
		pg_atomic_fetch_add_u64(fallback ? &shared->fallback_scans : &shared->scans, 1);
}

static void
drop_key(StoreKey key)
{
	ShmemRoot	   *root = shmem_root();
	DirectoryEntry *entry = dshash_find(shmem_directory, &key, true);

	if (entry == NULL)
		return;
	if (DsaPointerIsValid(entry->header))
	{
		StoreShared *shared =
			assign_header(entry->header, (StoreKey){InvalidOid, InvalidOid});

		LWLockAcquire(&root->lock, LW_EXCLUSIVE);
		shared->next_free = root->free_headers;
		root->free_headers = entry->header;
		LWLockRelease(&root->lock);
	}
	pg_atomic_fetch_add_u64(&root->epoch, 1);
	dshash_delete_entry(shmem_directory, entry);
	shmem_trim(true);
}

/* A copy of every key, to work on with no lock held. */
static List *
list_keys(void)
{
	List			 *keys = NIL;
	dshash_seq_status scan;
	DirectoryEntry	 *entry;

	if (!shmem_attach(false))
		return NIL;
	dshash_seq_init(&scan, shmem_directory, false);
	while ((entry = dshash_seq_next(&scan)) != NULL)
		keys = lappend(keys,
					   memcpy(palloc(sizeof(StoreKey)), &entry->key, sizeof(StoreKey)));
	dshash_seq_term(&scan);
	return keys;
}

/* Drop one store or, with no trigger, all of a database's. */
void
store_drop(Oid database, Oid trigger)
{
	ListCell *cell;

	if (OidIsValid(trigger))
	{
		if (shmem_attach(false))
			drop_key((StoreKey){database, trigger});
		return;
	}
	foreach(cell, list_keys())
	{
		StoreKey *key = lfirst(cell);

		if (key->database == database)
			drop_key(*key);
	}
}

static bool
trigger_exists(Oid trigger)
{
	Relation	catalog = table_open(TriggerRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool		found;

	ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(trigger));
	scan = systable_beginscan(catalog, TriggerOidIndexId, true, NULL, 1, &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* Drop the stores of databases, and of this database's maps, that are gone. */
void
store_sweep(void)
{
	List	 *keys = list_keys();
	ListCell *cell;

	foreach(cell, keys)
	{
		StoreKey *key = lfirst(cell);

		if (key->database == MyDatabaseId
				? !trigger_exists(key->trigger)
				: !SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(key->database)))
			drop_key(*key);
	}
	list_free_deep(keys);
}
