/*
 * store.c
 *		Finding the slot of a store that fits what a caller knows of the heap.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "store/store_private.h"

/*
 * A database that is dropped and created again from the same template can have the
 * same OID, storage and triggers, and so find its predecessor's stores.  Its row in
 * pg_database cannot tell them apart, because a GRANT replaces that row too.  But each
 * database has a version file, which is written when it is created and never again.
 */
DatabaseMark
store_database_mark(void)
{
	char		path[MAXPGPATH];
	struct stat file;

	snprintf(path, sizeof(path), "%s/PG_VERSION", DatabasePath);
	if (stat(path, &file) != 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not stat file \"%s\": %m", path));
	return (DatabaseMark){file.st_ino, file.st_mtime, StatModifiedNanoseconds(file)};
}

/* False if sessions of another build of the library have used this server. */
bool
stores_are_usable(void)
{
	return root_is_usable();
}

/* The generation in a slot, if it has the source's fingerprint, or else 0. */
uint64
store_match(StoreSource *source, int index)
{
	const Slot *slot = &source->store->slots[index];
	uint64		generation = slot_generation(slot);

	if (generation == 0)
		return 0;
	if (unlikely(generation != source->matched[index]))
	{
		LWLockAcquire(&slot->shared->lock, LW_SHARED);
		generation = slot_generation(slot);
		if (memcmp(&slot->shared->fingerprint, &source->fingerprint,
				   sizeof(Fingerprint)) == 0)
			source->matched[index] = generation;
		LWLockRelease(&slot->shared->lock);
	}
	return generation == source->matched[index] &&
				   generation > pg_atomic_read_u64(&shared_root->last_revoked)
			   ? generation
			   : 0;
}

/*
 * Lock the finished trees that have the source's fingerprint, or return NULL.  This is
 * the only way in for a reader, and nothing that it finds is remembered, so no reader
 * can meet trees that are half built.
 */
Slot *
store_lock_ready(StoreSource *source, LWLockMode mode, uint64 *generation)
{
	changes_flush();
	if (!store_find(source->store) || source->store->shared == NULL)
		return NULL;

	for (int i = 0; i < STORE_SLOTS; i++)
	{
		Slot *slot = &source->store->slots[i];

		*generation = slot_is_ready(slot) ? store_match(source, i) : 0;
		if (*generation == 0 || !slot_lock(slot, *generation, mode))
			continue;
		if (likely(slot_is_ready(slot)))
			return slot;
		slot_unlock(slot);
	}
	return NULL;
}

StoreStatus
store_status(StoreSource *source)
{
	Store *store = source->store;

	if (!store_find(store))
		return STORE_NO_MEMORY;
	if (store->shared == NULL)
		return STORE_UNBUILT;
	for (int i = 0; i < STORE_SLOTS; i++)
	{
		if (slot_is_ready(&store->slots[i]) && store_match(source, i) != 0)
			return STORE_READY;
	}
	return shortage_status(store);
}

/* Is a replacement being built beside the trees that have just been searched? */
bool
store_is_rebuilding(const StoreSource *source)
{
	const Store *store = source->store;

	return store->shared != NULL && slot_generation(&store->slots[0]) != 0 &&
		   slot_generation(&store->slots[1]) != 0;
}

/* Empty a store, whatever it holds, and allow a build at once. */
void
store_reset(Store *store)
{
	if (!store_find(store) || store->shared == NULL)
		return;
	for (int i = 0; i < STORE_SLOTS; i++)
	{
		uint64 generation = slot_generation(&store->slots[i]);

		if (generation != 0)
			slot_discard(&store->slots[i], generation);
	}
	shortage_end(store);
}

void
store_add_usage(Store *store, StoreUsage *usage)
{
	if (!store_find(store) || store->shared == NULL)
		return;
	usage->scans += pg_atomic_read_u64(&store->shared->scans);
	usage->fallback_scans += pg_atomic_read_u64(&store->shared->fallback_scans);
	for (int i = 0; i < STORE_SLOTS; i++)
	{
		SlotShared *shared = store->slots[i].shared;

		LWLockAcquire(&shared->lock, LW_SHARED);
		usage->bytes += shared->forest.arena.live_bytes;
		usage->reserved_bytes += shared->forest.arena.reserved_bytes;
		LWLockRelease(&shared->lock);
	}
}
