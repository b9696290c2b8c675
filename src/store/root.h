/*
 * root.h
 *		The few kilobytes of shared memory from which everything else is found.
 */
#ifndef PLANETREE_ROOT_H
#define PLANETREE_ROOT_H

#include "lib/dshash.h"
#include "port/atomics.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"

/* Segments grow with their total (see segments.c), so this many hold over 1 TB. */
#define MAX_SEGMENTS 160

/* A dynamic shared memory segment that holds chunks.  Sizes are in units of 1 kB. */
typedef struct Segment
{
	uint32	   serial; /* never used for another segment; 0 if there is none here */
	dsm_handle handle;
	uint32	   units;
	uint32	   free_units;
} Segment;

typedef struct SharedRoot
{
	int tranche;

	/* Guards the next three fields. */
	LWLock				directory_lock;
	dsa_handle			directory_area;
	dshash_table_handle directory;
	dsa_pointer			free_headers;

	pg_atomic_uint64 directory_epoch; /* counts changes to the directory */
	pg_atomic_uint32 stores;		  /* in the directory */
	pg_atomic_uint32 builds;		  /* begun since the directory was last pruned */

	pg_atomic_uint64 last_generation; /* the newest that was given to a bank */
	pg_atomic_uint64 last_revoked;	  /* no generation up to this one may be used */

	/* Guards the rest, and each segment's bitmap. */
	LWLock			 segments_lock;
	uint32			 last_serial;
	uint64			 segment_units;	 /* of all segments */
	uint64			 chunk_units;	 /* of those, the ones in use */
	pg_atomic_uint32 segments_freed; /* ever; read without the lock */
	Segment			 segments[MAX_SEGMENTS];
} SharedRoot;

/* Set by root_attach(). */
extern SharedRoot *shared_root;

extern bool root_attach(void);
extern bool root_is_usable(void);
extern void root_note_unseen_write(void);
extern bool run_guarded(void (*action)(void *), void *arg);

#endif /* PLANETREE_ROOT_H */
