/*
 * directory.c
 *		Finding, creating and dropping the headers of stores.
 *
 * The directory is a shared hash table from a database and a trigger to a header.  It
 * and the headers are in a dynamic shared area of their own, so that no header keeps a
 * large segment alive.  Each backend caches its lookups in handles, and repeats one
 * only after the directory's epoch has moved.  A writer never creates anything here.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "store/store_private.h"

/* With this few stores, every build checks whether their maps are gone. */
#define FEW_STORES 16

/* After failing to map the directory, a process waits this long to try again. */
#define ATTACH_RETRY_MS 1000

typedef struct DirectoryEntry
{
	StoreKey	key;
	dsa_pointer header; /* a StoreShared, or invalid */
} DirectoryEntry;

static dsa_area		*area;
static dshash_table *directory;
static TimestampTz	 attach_failed_at;
static HTAB			*handles;

/*
 * Attach to the directory, creating it if need be.  Until the mapping is pinned, an
 * error undoes everything.
 */
static void
attach_directory(void)
{
	SharedRoot		 *root = shared_root;
	dshash_parameters parameters = {.key_size = sizeof(StoreKey),
									.entry_size = sizeof(DirectoryEntry),
									.compare_function = dshash_memcmp,
									.hash_function = dshash_memhash,
									.tranche_id = root->tranche,
									DSHASH_COPY_BYTES};
	MemoryContext	  caller;
	dshash_table	 *table;

	if (directory != NULL)
		return;
	fault_point(FAULT_DIRECTORY);

	caller = MemoryContextSwitchTo(TopMemoryContext);
	LWLockAcquire(&root->directory_lock, LW_EXCLUSIVE);
	if (root->directory != InvalidDsaPointer)
	{
		area = dsa_attach(root->directory_area);
		table = dshash_attach(area, &parameters, root->directory, NULL);
	}
	else
	{
		area = dsa_create(root->tranche);
		table = dshash_create(area, &parameters, NULL);
		dsa_pin(area);
		root->directory_area = dsa_get_handle(area);
		root->directory = dshash_get_hash_table_handle(table);
	}
	LWLockRelease(&root->directory_lock);
	MemoryContextSwitchTo(caller);

	dsa_pin_mapping(area);
	directory = table;
}

/* Any use of the directory may map a segment of its area, and so may fail. */
static bool
use_directory(void (*action)(void *), void *arg)
{
	if (attach_failed_at != 0 &&
		!TimestampDifferenceExceeds(attach_failed_at, GetCurrentTimestamp(),
									ATTACH_RETRY_MS))
		return false;
	if (run_guarded(action, arg))
		return true;
	attach_failed_at = GetCurrentTimestamp();
	return false;
}

/* Has any backend created a store since the server started? */
static bool
directory_exists(void)
{
	return root_attach() && pg_atomic_read_u64(&shared_root->directory_epoch) != 0;
}

/* Point a handle at a header, or at none. */
static void
set_header(Store *store, StoreShared *shared)
{
	if (shared == store->shared)
		return;
	store->shared = shared;
	for (int i = 0; i < STORE_BANKS; i++)
	{
		Bank *bank = &store->banks[i];

		arena_detach(&bank->forest.arena);
		*bank = (Bank){.store = store};
		if (shared != NULL)
		{
			bank->shared = &shared->banks[i];
			forest_attach(&bank->forest, &bank->shared->forest, &segments_host);
		}
	}
}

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

/*
 * Free every handle.  Only between transactions, with no StoreSource left.  Returns
 * whether store_take_guess() would have been true of any.
 */
bool
store_close_handles(void)
{
	HASH_SEQ_STATUS scan;
	Store		   *store;
	bool			guessed = false;

	if (handles == NULL)
		return false;
	hash_seq_init(&scan, handles);
	while ((store = hash_seq_search(&scan)) != NULL)
	{
		guessed |= store_take_guess(store);
		set_header(store, NULL);
	}
	hash_destroy(handles);
	handles = NULL;
	return guessed;
}

/* The header of a store, or NULL. */
static StoreShared *
find_header(const StoreKey *key)
{
	StoreShared	   *shared = NULL;
	DirectoryEntry *entry;

	attach_directory();
	entry = dshash_find(directory, key, false);
	if (entry != NULL)
	{
		shared = dsa_get_address(area, entry->header);
		dshash_release_lock(directory, entry);
	}
	return shared;
}

/* Point a Store at its header.  The epoch is read first, so that no change is missed. */
static void
look_up(void *arg)
{
	Store *store = arg;
	uint64 epoch = pg_atomic_read_u64(&shared_root->directory_epoch);

	set_header(store, find_header(&(StoreKey){MyDatabaseId, store->trigger}));
	store->epoch = epoch;
}

/*
 * Bring store->shared up to date; it is NULL if the store has no header.  False if this
 * process cannot reach the directory, and so cannot tell.  The caller holds no LWLock.
 */
bool
store_find(Store *store)
{
	if (unlikely(shared_root == NULL) && !root_attach())
		return false;
	return likely(pg_atomic_read_u64(&shared_root->directory_epoch) == store->epoch) ||
		   use_directory(look_up, store);
}

/* A header that belongs to no store.  Its banks are empty. */
static dsa_pointer
allocate_header(void)
{
	SharedRoot	*root = shared_root;
	dsa_pointer	 header;
	StoreShared *shared;

	LWLockAcquire(&root->directory_lock, LW_EXCLUSIVE);
	header = root->free_headers;
	if (DsaPointerIsValid(header))
		root->free_headers = ((StoreShared *) dsa_get_address(area, header))->next_free;
	LWLockRelease(&root->directory_lock);
	if (DsaPointerIsValid(header))
		return header;

	header = dsa_allocate0(area, sizeof(StoreShared));
	shared = dsa_get_address(area, header);
	for (int i = 0; i < STORE_BANKS; i++)
		bank_initialize(&shared->banks[i], root->tranche);
	LWLockInitialize(&shared->lock, root->tranche);
	pg_atomic_init_u64(&shared->scans, 0);
	pg_atomic_init_u64(&shared->fallback_scans, 0);
	return header;
}

/* Give a header to another store, or to none, with fresh counters. */
static void
set_key(StoreShared *shared, StoreKey key)
{
	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	shared->key = key;
	shared->shortage.active = false;
	pg_atomic_write_u64(&shared->scans, 0);
	pg_atomic_write_u64(&shared->fallback_scans, 0);
	LWLockRelease(&shared->lock);
}

/*
 * Add a Store's header to the directory, unless another backend just has.  An entry
 * that an error left with no header is used again.
 */
static void
create_header(void *arg)
{
	StoreKey		key = {MyDatabaseId, ((Store *) arg)->trigger};
	DirectoryEntry *entry;
	bool			found;

	fault_point(FAULT_ATTACH);
	attach_directory();
	entry = dshash_find_or_insert(directory, &key, &found);
	if (!found)
	{
		entry->header = InvalidDsaPointer;
		pg_atomic_fetch_add_u32(&shared_root->stores, 1);
	}
	if (!DsaPointerIsValid(entry->header))
	{
		dsa_pointer header = allocate_header();

		set_key(dsa_get_address(area, header), key);
		entry->header = header;
		pg_atomic_fetch_add_u64(&shared_root->directory_epoch, 1);
	}
	dshash_release_lock(directory, entry);
	look_up(arg);
}

/* The store's header, or NULL if there is no room even for that. */
StoreShared *
store_find_or_create(Store *store)
{
	if (!store_find(store) ||
		(unlikely(store->shared == NULL) && !run_guarded(create_header, store)))
		return NULL;
	return store->shared;
}

/* Count a query for planemaps.  This creates the header if need be. */
void
store_count_scan(Store *store, bool fallback)
{
	StoreShared *shared = store_find_or_create(store);

	if (shared != NULL)
		pg_atomic_fetch_add_u64(fallback ? &shared->fallback_scans : &shared->scans, 1);
}

/*
 * Take a store out of the directory.  Its generations must end before the epoch moves,
 * because from then on no writer finds them.
 */
static void
remove_entry(void *arg)
{
	SharedRoot	   *root = shared_root;
	Store			store = {0};
	DirectoryEntry *entry;
	dsa_pointer		header;

	attach_directory();
	entry = dshash_find(directory, arg, true);
	if (entry == NULL)
		return;
	header = entry->header;
	if (DsaPointerIsValid(header))
	{
		StoreShared *shared = dsa_get_address(area, header);

		Assert(shared != NULL);
		set_header(&store, shared);
		set_key(shared, (StoreKey){InvalidOid, InvalidOid});
		for (int i = 0; i < STORE_BANKS; i++)
			bank_retire(&store.banks[i], bank_generation(&store.banks[i]));

		LWLockAcquire(&root->directory_lock, LW_EXCLUSIVE);
		shared->next_free = root->free_headers;
		root->free_headers = header;
		LWLockRelease(&root->directory_lock);
	}
	pg_atomic_fetch_add_u64(&root->directory_epoch, 1);
	pg_atomic_fetch_sub_u32(&root->stores, 1);
	dshash_delete_entry(directory, entry);

	for (int i = 0; i < STORE_BANKS && store.shared != NULL; i++)
		(void) bank_reclaim(&store.banks[i]);
	set_header(&store, NULL);
	segments_trim(true);
}

static void
copy_keys(void *arg)
{
	List			**keys = arg;
	dshash_seq_status scan;
	DirectoryEntry	 *entry;

	attach_directory();
	dshash_seq_init(&scan, directory, false);
	while ((entry = dshash_seq_next(&scan)) != NULL)
		*keys = lappend(
			*keys, memcpy(palloc(sizeof(StoreKey)), &entry->key, sizeof(StoreKey)));
	dshash_seq_term(&scan);
}

/* A copy of every StoreKey, to work on with no lock held. */
static List *
list_keys(void)
{
	List *keys = NIL;

	return directory_exists() && use_directory(copy_keys, &keys) ? keys : NIL;
}

/* Drop one store or, with no trigger, all of a database's. */
void
store_drop(Oid database, Oid trigger)
{
	StoreKey  one = {database, trigger};
	ListCell *cell;

	if (OidIsValid(trigger))
	{
		if (directory_exists())
			(void) use_directory(remove_entry, &one);
		return;
	}
	foreach(cell, list_keys())
	{
		if (((StoreKey *) lfirst(cell))->database == database)
			(void) use_directory(remove_entry, lfirst(cell));
	}
}

static void
discard_replacement(void *key)
{
	Store store = {0};

	set_header(&store, find_header(key));
	for (int i = 0; i < STORE_BANKS && store.shared != NULL; i++)
	{
		Bank  *bank = &store.banks[i];
		uint64 generation = bank_generation(bank);

		if (generation != 0 && !bank_is_ready(bank) && bank_is_ready(bank_other(bank)))
			bank_discard(bank, generation);
	}
	set_header(&store, NULL);
}

/* In every store, discard trees that are being built while older ones still serve. */
void
store_discard_replacements(void)
{
	List	 *keys = list_keys();
	ListCell *cell;

	foreach(cell, keys)
		(void) use_directory(discard_replacement, lfirst(cell));
	list_free_deep(keys);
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

/*
 * Drop the stores of databases, and of this database's maps, that are gone.  No hook
 * sees every DROP, because the session that runs it may not have loaded the library.
 */
void
store_prune(void)
{
	List	 *keys = list_keys();
	ListCell *cell;

	foreach(cell, keys)
	{
		StoreKey *key = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (key->database == MyDatabaseId
				? !trigger_exists(key->trigger)
				: !SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(key->database)))
			(void) use_directory(remove_entry, key);
	}
	list_free_deep(keys);
}

/*
 * Call this for each build.  Pruning each time would make many partitions quadratic, so
 * it waits for about as many builds as there are stores.
 */
void
store_prune_now_and_then(void)
{
	if (pg_atomic_add_fetch_u32(&shared_root->builds, 1) + FEW_STORES >
		pg_atomic_read_u32(&shared_root->stores))
	{
		pg_atomic_write_u32(&shared_root->builds, 0);
		store_prune();
	}
}
