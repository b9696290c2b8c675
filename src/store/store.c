/*
 * store.c
 *		A store as a whole: finding the bank that fits what a caller knows of the heap,
 *		and resetting or measuring both banks.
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

/* The generation in a bank, if it has the source's fingerprint, or else 0. */
uint64
store_match(StoreSource *source, int index)
{
	const Bank *bank = &source->store->banks[index];
	uint64		generation = bank_generation(bank);

	if (generation == 0)
		return 0;
	if (unlikely(generation != source->matched[index]))
	{
		LWLockAcquire(&bank->shared->lock, LW_SHARED);
		generation = bank_generation(bank);
		if (memcmp(&bank->shared->fingerprint, &source->fingerprint,
				   sizeof(Fingerprint)) == 0)
			source->matched[index] = generation;
		LWLockRelease(&bank->shared->lock);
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
Bank *
store_lock_ready(StoreSource *source, LWLockMode mode, uint64 *generation)
{
	changes_flush();
	if (!store_find(source->store) || source->store->shared == NULL)
		return NULL;

	for (int i = 0; i < STORE_BANKS; i++)
	{
		Bank *bank = &source->store->banks[i];

		*generation = bank_is_ready(bank) ? store_match(source, i) : 0;
		if (*generation == 0 || !bank_lock(bank, *generation, mode))
			continue;
		if (likely(bank_is_ready(bank)))
			return bank;
		bank_unlock(bank);
	}
	return NULL;
}

/* This builds nothing, and takes no lock that a build holds for long. */
StoreStatus
store_status(StoreSource *source)
{
	Store *store = source->store;

	if (!store_find(store))
		return STORE_NO_MEMORY;
	if (store->shared == NULL)
		return STORE_UNBUILT;
	for (int i = 0; i < STORE_BANKS; i++)
	{
		if (bank_is_ready(&store->banks[i]) && store_match(source, i) != 0)
			return STORE_READY;
	}
	return shortage_status(store);
}

/* Has this backend's planner lacked this store's trees since the last call? */
bool
store_take_guess(Store *store)
{
	bool guessed = store->guessed;

	store->guessed = false;
	return guessed;
}

/* Empty a store, whatever it holds, and allow a build at once. */
void
store_reset(Store *store)
{
	if (!store_find(store) || store->shared == NULL)
		return;
	for (int i = 0; i < STORE_BANKS; i++)
	{
		uint64 generation = bank_generation(&store->banks[i]);

		if (generation != 0)
			bank_discard(&store->banks[i], generation);
	}
	shortage_end(store);
}

/* Add a store's counters, and the memory of both its banks, to the totals. */
void
store_add_usage(Store *store, StoreUsage *usage)
{
	if (!store_find(store) || store->shared == NULL)
		return;
	usage->scans += pg_atomic_read_u64(&store->shared->scans);
	usage->fallback_scans += pg_atomic_read_u64(&store->shared->fallback_scans);
	for (int i = 0; i < STORE_BANKS; i++)
	{
		BankShared *shared = store->banks[i].shared;

		LWLockAcquire(&shared->lock, LW_SHARED);
		usage->bytes += shared->forest.arena.live_bytes;
		usage->reserved_bytes += shared->forest.arena.reserved_bytes;
		LWLockRelease(&shared->lock);
	}
}
