/*
 * arena.h
 *		Small allocations inside large chunks, named by 32-bit references.
 *
 * The chunks come from a host, and may sit at another address in every process.
 * So everything in an arena links by ArenaRef, and each process keeps its own
 * table of chunk addresses.  The arena does no locking.
 */
#ifndef PLANETREE_ARENA_H
#define PLANETREE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/prefetch.h"

/* A chunk number, then an offset in 8-byte units: 32768 chunks of 1 MB. */
typedef uint32_t ArenaRef;

#define ARENA_NULL ((ArenaRef) 0)
#define ARENA_OFFSET_BITS 17
#define ARENA_MAX_CHUNKS (1U << (32 - ARENA_OFFSET_BITS))

/*
 * Classes up to 16 kB share chunks.  A larger object has a chunk to itself, but many long
 * motions would then use up the chunk numbers.  So in an arena with many chunks, classes
 * up to 320 kB share them too.
 */
#define ARENA_SMALL_CLASSES 44
#define ARENA_SHARED_CLASSES 61
#define ARENA_MANY_CHUNKS (ARENA_MAX_CHUNKS / 4)

/* The host's name for a chunk, the same in every process; 0 is none. */
typedef uint64_t ArenaHandle;

typedef struct ArenaHost
{
	ArenaHandle (*obtain)(size_t size); /* 0 if there is no room */

	/* NULL if this process has not mapped it yet; never so straight after obtain. */
	void *(*address)(ArenaHandle handle);
	void (*release)(ArenaHandle handle, size_t size);
} ArenaHost;

/* Chunks that have room are listed by class, and by how full they are. */
#define ARENA_FULLNESS_LEVELS 4

/* A view that is at most this many changes behind need not read every chunk. */
#define ARENA_LOG_LENGTH 32

typedef struct ArenaClass
{
	uint16_t current; /* the chunk that new objects go to, or 0 */
	uint16_t roomy[ARENA_FULLNESS_LEVELS];
	uint32_t kilobytes; /* in all its chunks */
} ArenaClass;

/* What all processes share.  All zeroes is an empty arena. */
typedef struct ArenaState
{
	ArenaHandle chunks; /* list of all chunks */
	uint64_t	epoch;	/* counts changes to that list */
	size_t		live_bytes;
	size_t		reserved_bytes;
	size_t		excess_bytes;  /* roughly, what failed attempts to shrink left */
	uint16_t	first_chunk;   /* the number of the list's head */
	uint16_t	numbers_taken; /* every number up to this one has a chunk */
	uint16_t	nchunks;
	ArenaClass	classes[ARENA_SHARED_CLASSES];

	/* The latest changes, by epoch: a number, and its new chunk or 0. */
	uint16_t	log_numbers[ARENA_LOG_LENGTH];
	ArenaHandle log_handles[ARENA_LOG_LENGTH];
} ArenaState;

/* One process's view. */
typedef struct Arena
{
	ArenaState		*state;
	const ArenaHost *host;
	uint64_t		 epoch; /* of the list that base reflects */
	char		   **base;	/* by chunk number; malloc'd */
	uint32_t		 nbase;
} Arena;

/* The address of an object in this process.  It holds until the object is freed. */
static inline void *
arena_at(const Arena *arena, ArenaRef ref)
{
	return arena->base[ref >> ARENA_OFFSET_BITS] +
		   (size_t) (ref & ((1U << ARENA_OFFSET_BITS) - 1)) * 8;
}

/* Sizes go by 8 up to 128 bytes, then in four steps to each doubling. */
static inline unsigned
arena_class_of(size_t size)
{
	unsigned shift;

	if (size <= 128)
		return (unsigned) (size - 1) / 8;
	shift = 61 - __builtin_clzll(size - 1);
	return 4 * shift - 8 + (unsigned) ((size - 1) >> shift);
}

static inline size_t
arena_class_size(unsigned size_class)
{
	if (size_class < 16)
		return ((size_t) size_class + 1) * 8;
	return (size_t) (size_class % 4 + 5) << (size_class / 4 + 1);
}

/* The room that a request for this size really gets. */
static inline size_t
arena_round(size_t size)
{
	return arena_class_size(arena_class_of(size));
}

extern bool		arena_refresh(Arena *arena);
extern ArenaRef arena_alloc(Arena *arena, size_t size);
extern ArenaRef arena_alloc_zero(Arena *arena, size_t size);
extern ArenaRef arena_resize(Arena *arena, ArenaRef ref, size_t size, size_t keep);
extern void		arena_free(Arena *arena, ArenaRef ref);
extern bool		arena_is_stray(const Arena *arena, ArenaRef ref);
extern bool		arena_gather(Arena *arena, ArenaRef *ref);
extern bool		arena_holds(const Arena *arena, ArenaRef ref, size_t size);
extern void		arena_take_chunks(ArenaState *state, ArenaState *taken);
extern bool		arena_clear(ArenaState *state, const ArenaHost *host);
extern void		arena_detach(Arena *arena);

#endif /* PLANETREE_ARENA_H */
