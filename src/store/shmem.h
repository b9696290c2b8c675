/*
 * shmem.h
 *		The cluster's shared memory: a tiny root and two dynamic areas.
 */
#ifndef PLANETREE_SHMEM_H
#define PLANETREE_SHMEM_H

#include "lib/dshash.h"
#include "port/atomics.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"

#include "core/base/arena.h"

typedef struct StoreKey
{
	Oid database;
	Oid trigger; /* the one that holds the map's definition */
} StoreKey;

typedef struct DirectoryEntry
{
	StoreKey	key;
	dsa_pointer header; /* a StoreShared, or invalid */
} DirectoryEntry;

typedef struct ShmemRoot
{
	int tranche;

	/* Guards the handles and free_headers. */
	LWLock				lock;
	dsa_handle			directory_area;
	dsa_handle			chunk_area;
	dshash_table_handle directory;
	dsa_pointer			free_headers;

	/* Held from setting the chunk area's size limit to allocating under it. */
	LWLock grow_lock;

	pg_atomic_uint64 chunk_bytes;
	uint64			 peak_bytes;  /* their most since shmem_trim(); under grow_lock */
	pg_atomic_uint64 generations; /* the last one given to a store */
	pg_atomic_uint64 epoch;		  /* counts changes to the directory */
} ShmemRoot;

/* Set by shmem_attach(). */
extern dsa_area		*shmem_directory_area;
extern dshash_table *shmem_directory;

/* Has this backend freed a chunk since it last called shmem_trim()? */
extern bool shmem_released;

extern const ArenaHost shmem_host;

extern ShmemRoot *shmem_root(void);
extern bool		  shmem_attach(bool create);
extern bool		  shmem_guard(void (*action)(void *), void *arg);
extern bool		  shmem_grow(void);
extern void		  shmem_drop_spares(void);
extern void		  shmem_trim(bool eagerly);

#endif /* PLANETREE_SHMEM_H */
