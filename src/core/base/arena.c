/*
 * arena.c
 *		Small allocations inside large chunks.
 *
 * A chunk serves one size class and has its own free list, so it can go back to
 * the host when its last object is freed.  New objects go to the fullest chunk
 * that has room, which lets the emptier ones drain as rows move.
 */
#include "core/base/arena.h"

#include <stdlib.h>
#include <string.h>

/* Keeps 64-byte objects on cache lines, if the host aligns its chunks. */
#define HEADER_SIZE 64

#define MIN_CHUNK_SIZE ((size_t) 1024)
#define MAX_CHUNK_SIZE ((size_t) 8 << ARENA_OFFSET_BITS)

typedef struct Chunk
{
	ArenaHandle self;
	ArenaHandle next;
	size_t		size;
	size_t		object_size;
	uint32_t	number;
	uint32_t	size_class;
	uint32_t	capacity; /* objects that fit */
	uint32_t	carved;	  /* objects ever handed out */
	uint32_t	live;
	ArenaRef	free_list;
} Chunk;

static Chunk *
chunk_at(const Arena *arena, uint32_t number)
{
	return (Chunk *) arena->base[number];
}

static bool
reserve_number(Arena *arena, uint32_t number)
{
	uint32_t count = 2 * number + 16;
	char   **base;

	if (number < arena->nbase)
		return true;
	base = realloc(arena->base, count * sizeof(char *));
	if (base == NULL)
		return false;
	memset(base + arena->nbase, 0, (count - arena->nbase) * sizeof(char *));
	arena->base = base;
	arena->nbase = count;
	return true;
}

/*
 * Learn of the chunks that other processes added or removed.  Call it before
 * each use of a shared arena.  False means that malloc failed, or that the host
 * has not mapped a chunk.  The view is then unusable until a later call succeeds.
 */
bool
arena_refresh(Arena *arena)
{
	ArenaHandle handle = arena->state->chunks;

	if (arena->epoch == arena->state->epoch)
		return true;

	for (uint32_t i = 0; i < arena->nbase; i++)
		arena->base[i] = NULL;
	while (handle != 0)
	{
		Chunk *chunk = arena->host->address(handle);

		if (chunk == NULL || !reserve_number(arena, chunk->number))
			return false;
		arena->base[chunk->number] = (char *) chunk;
		handle = chunk->next;
	}
	arena->epoch = arena->state->epoch;
	return true;
}

static Chunk *
add_chunk(Arena *arena, unsigned size_class, size_t size)
{
	ArenaState *state = arena->state;
	size_t		object_size = arena_class_size(size_class);
	uint32_t	number = 1; /* not 0, which means no chunk */
	ArenaHandle handle;
	Chunk	   *chunk;

	while (number < arena->nbase && arena->base[number] != NULL)
		number++;
	if (number >= ARENA_MAX_CHUNKS || !reserve_number(arena, number))
		return NULL;
	handle = arena->host->obtain(size);
	if (handle == 0)
		return NULL;

	chunk = arena->host->address(handle);
	*chunk = (Chunk){.self = handle,
					 .next = state->chunks,
					 .size = size,
					 .object_size = object_size,
					 .number = number,
					 .size_class = size_class,
					 .capacity = (uint32_t) ((size - HEADER_SIZE) / object_size)};
	arena->base[number] = (char *) chunk;
	state->chunks = handle;
	state->reserved_bytes += size;
	arena->epoch = ++state->epoch;
	return chunk;
}

static void
remove_chunk(Arena *arena, Chunk *chunk)
{
	ArenaState	*state = arena->state;
	ArenaHandle *link = &state->chunks;

	for (uint32_t i = 1; *link != chunk->self; i++)
	{
		if (arena->base[i] != NULL)
			link = &chunk_at(arena, i)->next;
	}
	*link = chunk->next;

	if (chunk->size_class < ARENA_SHARED_CLASSES &&
		state->current[chunk->size_class] == chunk->number)
		state->current[chunk->size_class] = 0;
	arena->base[chunk->number] = NULL;
	state->reserved_bytes -= chunk->size;
	arena->epoch = ++state->epoch;
	arena->host->release(chunk->self, chunk->size);
}

/*
 * Choose a class's next chunk.  One with under an eighth free is passed over,
 * or we would soon be searching again.  Chunks grow with their class, so that a
 * small arena stays small.
 */
static Chunk *
choose_chunk(Arena *arena, unsigned size_class)
{
	Chunk *best = NULL;
	size_t class_bytes = 0;
	size_t size = MIN_CHUNK_SIZE;

	for (uint32_t i = 1; i < arena->nbase; i++)
	{
		Chunk *chunk = chunk_at(arena, i);

		if (chunk == NULL || chunk->size_class != size_class)
			continue;
		class_bytes += chunk->size;
		if (chunk->capacity - chunk->live > chunk->capacity / 8 &&
			(best == NULL || (uint64_t) chunk->live * best->capacity >
								 (uint64_t) best->live * chunk->capacity))
			best = chunk;
	}
	if (best != NULL)
		return best;

	while (size < MAX_CHUNK_SIZE &&
		   (size < class_bytes / 4 ||
			size < HEADER_SIZE + 3 * arena_class_size(size_class)))
		size *= 2;
	return add_chunk(arena, size_class, size);
}

/* Returns ARENA_NULL if there is no room.  Never moves other objects. */
ArenaRef
arena_alloc(Arena *arena, size_t size)
{
	ArenaState *state = arena->state;
	unsigned	size_class = arena_class_of(size);
	Chunk	   *chunk;
	ArenaRef	ref;

	if (size_class >= ARENA_SHARED_CLASSES)
		chunk =
			add_chunk(arena, size_class, HEADER_SIZE + arena_class_size(size_class));
	else
	{
		uint32_t number = state->current[size_class];

		chunk = number != 0 ? chunk_at(arena, number) : NULL;
		if (chunk == NULL || chunk->live == chunk->capacity)
		{
			chunk = choose_chunk(arena, size_class);
			if (chunk != NULL)
				state->current[size_class] = (uint16_t) chunk->number;
		}
	}
	if (chunk == NULL)
		return ARENA_NULL;

	ref = chunk->free_list;
	if (ref != ARENA_NULL)
	{
		chunk->free_list = *(ArenaRef *) arena_at(arena, ref);
		if (chunk->free_list != ARENA_NULL)
			__builtin_prefetch(arena_at(arena, chunk->free_list), 1);
	}
	else
		ref = chunk->number << ARENA_OFFSET_BITS |
			  (ArenaRef) ((HEADER_SIZE + chunk->carved++ * chunk->object_size) / 8);
	chunk->live++;
	state->live_bytes += chunk->object_size;
	return ref;
}

ArenaRef
arena_alloc_zero(Arena *arena, size_t size)
{
	ArenaRef ref = arena_alloc(arena, size);

	if (ref != ARENA_NULL)
		memset(arena_at(arena, ref), 0, size);
	return ref;
}

/*
 * Move the first keep bytes of an object, or of none, into a new one.  On
 * failure the old object stays.
 */
ArenaRef
arena_resize(Arena *arena, ArenaRef ref, size_t size, size_t keep)
{
	ArenaRef moved = arena_alloc(arena, size);

	if (moved != ARENA_NULL && ref != ARENA_NULL)
	{
		memcpy(arena_at(arena, moved), arena_at(arena, ref), keep);
		arena_free(arena, ref);
	}
	return moved;
}

void
arena_free(Arena *arena, ArenaRef ref)
{
	Chunk *chunk = chunk_at(arena, ref >> ARENA_OFFSET_BITS);

	*(ArenaRef *) arena_at(arena, ref) = chunk->free_list;
	chunk->free_list = ref;
	arena->state->live_bytes -= chunk->object_size;
	if (--chunk->live > 0)
		return;

	/* Keep a small chunk in use, or one busy object would churn the host. */
	if (chunk->size_class >= ARENA_SHARED_CLASSES ||
		chunk->size > 64 * MIN_CHUNK_SIZE ||
		arena->state->current[chunk->size_class] != chunk->number)
		remove_chunk(arena, chunk);
}

/* Empty an arena in constant time.  The caller passes taken to arena_clear(). */
void
arena_take_chunks(ArenaState *state, ArenaState *taken)
{
	*taken = *state;
	*state = (ArenaState){.epoch = taken->epoch + 1};
}

/*
 * Give back the chunks that arena_take_chunks() took.  This reads only their list,
 * so it works on an arena whose objects are in doubt.  False means that the host
 * has not mapped the next chunk, state->chunks; a later call goes on from there.
 */
bool
arena_clear(ArenaState *state, const ArenaHost *host)
{
	while (state->chunks != 0)
	{
		Chunk *chunk = host->address(state->chunks);

		if (chunk == NULL)
			return false;
		state->chunks = chunk->next;
		state->reserved_bytes -= chunk->size;
		host->release(chunk->self, chunk->size);
	}
	return true;
}

/* Free this process's view.  The chunks stay. */
void
arena_detach(Arena *arena)
{
	free(arena->base);
	arena->base = NULL;
	arena->nbase = 0;
	arena->epoch = 0;
}
