/*
 * arena.c
 *		Small allocations inside large chunks.
 *
 * This is a slab allocator.  A chunk serves one size class and has its own free
 * list, so it can go back to the host when its last object is freed.  New objects go
 * to one of the fullest chunks that have room, which lets the emptier ones drain as
 * rows move.  Chunks are kept on doubly linked lists, so that neither an allocation
 * nor a release has to search among them.
 */
#include "core/base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/contract.h"

/* Keeps 64-byte objects on cache lines, if the host aligns its chunks. */
#define HEADER_SIZE 64

#define MIN_CHUNK_SIZE ((size_t) 1024)
#define MAX_CHUNK_SIZE ((size_t) 8 << ARENA_OFFSET_BITS)

/*
 * The host touches each page of a new chunk, while its caller holds a lock.  So
 * chunks stay modest until the arena is large enough to be short of numbers.
 */
#define MODEST_CHUNK_SIZE ((size_t) 128 * 1024)
#define MODEST_ARENA_SIZE ((size_t) 512 * 1024 * 1024)

/* The level of a chunk that is on no list of roomy ones. */
#define NOT_LISTED ARENA_FULLNESS_LEVELS

typedef struct Chunk
{
	ArenaHandle self;
	ArenaHandle next; /* among all chunks */
	uint32_t	size;
	uint32_t	object_size;
	uint32_t	capacity; /* objects that fit */
	uint32_t	carved;	  /* objects ever handed out */
	uint32_t	live;
	uint32_t	relist_below; /* with fewer live objects, it belongs on another list */
	ArenaRef	free_list;
	uint16_t	number;
	uint16_t	prev_number; /* among all chunks */
	uint16_t	next_number;
	uint16_t	prev_roomy;
	uint16_t	next_roomy;
	uint8_t		size_class;
	uint8_t		level;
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
 * Enter a chunk in this process's table.  False if it is not mapped, or malloc
 * fails.
 */
static bool
learn_chunk(Arena *arena, Chunk *chunk)
{
	if (chunk == NULL || !reserve_number(arena, chunk->number))
		return false;
	arena->base[chunk->number] = (char *) chunk;
	return true;
}

/* Only the last change to each number counts: an earlier chunk has been released. */
static bool
replay_log(Arena *arena)
{
	const ArenaState *state = arena->state;

	for (uint64_t epoch = arena->epoch; epoch < state->epoch; epoch++)
	{
		uint16_t	number = state->log_numbers[epoch % ARENA_LOG_LENGTH];
		ArenaHandle handle = state->log_handles[epoch % ARENA_LOG_LENGTH];

		for (uint64_t later = epoch + 1; later < state->epoch; later++)
		{
			if (state->log_numbers[later % ARENA_LOG_LENGTH] == number)
				handle = 0;
		}
		if (number < arena->nbase)
			arena->base[number] = NULL;
		if (handle != 0 && !learn_chunk(arena, arena->host->address(handle)))
			return false;
	}
	return true;
}

static bool
read_chunk_list(Arena *arena)
{
	for (uint32_t i = 0; i < arena->nbase; i++)
		arena->base[i] = NULL;
	for (ArenaHandle handle = arena->state->chunks; handle != 0;)
	{
		Chunk *chunk = arena->host->address(handle);

		if (!learn_chunk(arena, chunk))
			return false;
		handle = chunk->next;
	}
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
	uint64_t behind = arena->state->epoch - arena->epoch;

	if (behind == 0)
		return true;
	if (!(behind <= ARENA_LOG_LENGTH ? replay_log(arena) : read_chunk_list(arena)))
		return false;
	arena->epoch = arena->state->epoch;
	return true;
}

static void
log_change(Arena *arena, uint16_t number, ArenaHandle handle)
{
	ArenaState *state = arena->state;

	CORE_ASSERT(arena->epoch == state->epoch);
	state->log_numbers[state->epoch % ARENA_LOG_LENGTH] = number;
	state->log_handles[state->epoch % ARENA_LOG_LENGTH] = handle;
	arena->epoch = ++state->epoch;
}

static void
unlist_chunk(const Arena *arena, Chunk *chunk)
{
	if (chunk->level == NOT_LISTED)
		return;
	if (chunk->next_roomy != 0)
		chunk_at(arena, chunk->next_roomy)->prev_roomy = chunk->prev_roomy;
	if (chunk->prev_roomy != 0)
		chunk_at(arena, chunk->prev_roomy)->next_roomy = chunk->next_roomy;
	else
		arena->state->classes[chunk->size_class].roomy[chunk->level] =
			chunk->next_roomy;
	chunk->level = NOT_LISTED;
}

/*
 * Put a shared chunk that is not current on the list for its fullness.  One with
 * under an eighth free goes on none, or we would soon be changing chunks again.
 */
static void
relist_chunk(const Arena *arena, Chunk *chunk)
{
	uint16_t *head;

	unlist_chunk(arena, chunk);
	chunk->relist_below = chunk->capacity - chunk->capacity / 8;
	if (chunk->live >= chunk->relist_below)
		return;

	chunk->level = (uint8_t) (chunk->live * ARENA_FULLNESS_LEVELS / chunk->capacity);
	chunk->relist_below = (chunk->level * chunk->capacity + ARENA_FULLNESS_LEVELS - 1) /
						  ARENA_FULLNESS_LEVELS;
	head = &arena->state->classes[chunk->size_class].roomy[chunk->level];
	chunk->prev_roomy = 0;
	chunk->next_roomy = *head;
	if (*head != 0)
		chunk_at(arena, *head)->prev_roomy = chunk->number;
	*head = chunk->number;
}

/*
 * Get an empty chunk from the host, under the lowest free number.  NULL if out of room.
 */
static Chunk *
add_chunk(Arena *arena, unsigned size_class, size_t size)
{
	ArenaState *state = arena->state;
	size_t		object_size = arena_class_size(size_class);
	uint32_t	number = state->numbers_taken + 1U; /* not 0, which means no chunk */
	ArenaHandle handle;
	Chunk	   *chunk;

	while (number < arena->nbase && arena->base[number] != NULL)
		number++;
	if (number >= ARENA_MAX_CHUNKS || size > UINT32_MAX ||
		!reserve_number(arena, number))
		return NULL;
	handle = arena->host->obtain(size);
	if (handle == 0)
		return NULL;

	chunk = arena->host->address(handle);
	*chunk = (Chunk){.self = handle,
					 .next = state->chunks,
					 .size = (uint32_t) size,
					 .object_size = (uint32_t) object_size,
					 .capacity = (uint32_t) ((size - HEADER_SIZE) / object_size),
					 .number = (uint16_t) number,
					 .next_number = state->first_chunk,
					 .size_class = (uint8_t) size_class,
					 .level = NOT_LISTED};
	arena->base[number] = (char *) chunk;
	if (state->first_chunk != 0)
		chunk_at(arena, state->first_chunk)->prev_number = chunk->number;
	state->chunks = handle;
	state->first_chunk = state->numbers_taken = chunk->number;
	state->nchunks++;
	state->reserved_bytes += size;
	if (size_class < ARENA_SHARED_CLASSES)
		state->classes[size_class].kilobytes += chunk->size / 1024;
	log_change(arena, chunk->number, handle);
	return chunk;
}

/* Give a chunk back to the host, and free its number. */
static void
remove_chunk(Arena *arena, Chunk *chunk)
{
	ArenaState *state = arena->state;

	if (chunk->next_number != 0)
		chunk_at(arena, chunk->next_number)->prev_number = chunk->prev_number;
	if (chunk->prev_number != 0)
	{
		chunk_at(arena, chunk->prev_number)->next = chunk->next;
		chunk_at(arena, chunk->prev_number)->next_number = chunk->next_number;
	}
	else
	{
		state->chunks = chunk->next;
		state->first_chunk = chunk->next_number;
	}

	if (chunk->size_class < ARENA_SHARED_CLASSES)
	{
		ArenaClass *sizes = &state->classes[chunk->size_class];

		unlist_chunk(arena, chunk);
		sizes->kilobytes -= chunk->size / 1024;
		if (sizes->current == chunk->number)
			sizes->current = 0;
	}
	if (state->numbers_taken >= chunk->number)
		state->numbers_taken = chunk->number - 1;
	arena->base[chunk->number] = NULL;
	state->nchunks--;
	state->reserved_bytes -= chunk->size;
	log_change(arena, chunk->number, 0);
	arena->host->release(chunk->self, chunk->size);
}

/*
 * Give a class whose current chunk is full, or gone, another.  Chunks grow with their
 * class, so that a small arena stays small.
 */
static Chunk *
change_chunk(Arena *arena, unsigned size_class)
{
	ArenaClass *sizes = &arena->state->classes[size_class];
	Chunk	   *chunk = NULL;

	for (int level = ARENA_FULLNESS_LEVELS - 1; level >= 0 && chunk == NULL; level--)
	{
		if (sizes->roomy[level] != 0)
			chunk = chunk_at(arena, sizes->roomy[level]);
	}
	if (chunk == NULL)
	{
		size_t most = arena->state->reserved_bytes < MODEST_ARENA_SIZE
						  ? MODEST_CHUNK_SIZE
						  : MAX_CHUNK_SIZE;
		size_t object_size = arena_class_size(size_class);
		size_t size = MIN_CHUNK_SIZE;

		while ((size < most && size < (size_t) sizes->kilobytes * 1024 / 4) ||
			   size < HEADER_SIZE + 3 * object_size)
			size *= 2;
		CORE_ASSERT(size <= MAX_CHUNK_SIZE);
		if (size_class >= ARENA_SMALL_CLASSES)
			size -= (size - HEADER_SIZE) % object_size;
		chunk = add_chunk(arena, size_class, size);
		if (chunk == NULL)
			return NULL;
	}

	if (sizes->current != 0)
		relist_chunk(arena, chunk_at(arena, sizes->current));
	unlist_chunk(arena, chunk);
	chunk->relist_below = 0;
	sizes->current = chunk->number;
	return chunk;
}

/* Returns ARENA_NULL if there is no room.  Never moves other objects. */
ArenaRef
arena_alloc(Arena *arena, size_t size)
{
	ArenaState *state = arena->state;
	unsigned	size_class = arena_class_of(size);
	Chunk	   *chunk;
	ArenaRef	ref;

	if (size_class >= ARENA_SMALL_CLASSES &&
		(size_class >= ARENA_SHARED_CLASSES || state->nchunks < ARENA_MANY_CHUNKS))
		chunk =
			add_chunk(arena, size_class, HEADER_SIZE + arena_class_size(size_class));
	else
	{
		uint32_t number = state->classes[size_class].current;

		chunk = number != 0 ? chunk_at(arena, number) : NULL;
		if (chunk == NULL || chunk->live == chunk->capacity)
			chunk = change_chunk(arena, size_class);
	}
	if (chunk == NULL)
		return ARENA_NULL;

	ref = chunk->free_list;
	if (ref != ARENA_NULL)
	{
		chunk->free_list = *(ArenaRef *) arena_at(arena, ref);
		if (chunk->free_list != ARENA_NULL)
			prefetch_to_write(arena_at(arena, chunk->free_list));
	}
	else
		ref = (ArenaRef) chunk->number << ARENA_OFFSET_BITS |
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

	CORE_ASSERT(chunk->live > 0 && arena_holds(arena, ref, 0));
	*(ArenaRef *) arena_at(arena, ref) = chunk->free_list;
	chunk->free_list = ref;
	arena->state->live_bytes -= chunk->object_size;
	if (--chunk->live > 0)
	{
		if (chunk->live < chunk->relist_below)
			relist_chunk(arena, chunk);
		return;
	}

	/* Keep a small chunk in use, or one busy object would churn the host. */
	if (chunk->size_class >= ARENA_SMALL_CLASSES || chunk->size > 64 * MIN_CHUNK_SIZE ||
		arena->state->classes[chunk->size_class].current != chunk->number)
		remove_chunk(arena, chunk);
}

/*
 * Is this object in a chunk that is under half full, and that we would like to
 * drain?  A large object never is, because copying many would take too long for one step.
 */
bool
arena_is_stray(const Arena *arena, ArenaRef ref)
{
	const Chunk *chunk = chunk_at(arena, ref >> ARENA_OFFSET_BITS);

	return chunk->level < ARENA_FULLNESS_LEVELS / 2 &&
		   chunk->size_class < ARENA_SMALL_CLASSES;
}

/* Move an object to the current chunk if it is a stray.  False if there is no room. */
bool
arena_gather(Arena *arena, ArenaRef *ref)
{
	size_t	 size = chunk_at(arena, *ref >> ARENA_OFFSET_BITS)->object_size;
	ArenaRef moved =
		arena_is_stray(arena, *ref) ? arena_resize(arena, *ref, size, size) : *ref;

	if (moved == ARENA_NULL)
		return false;
	*ref = moved;
	return true;
}

/*
 * Is it safe to read this many bytes at a reference that is in doubt?  The object may
 * yet be a free one.
 */
bool
arena_holds(const Arena *arena, ArenaRef ref, size_t size)
{
	uint32_t	 number = ref >> ARENA_OFFSET_BITS;
	uint32_t	 offset = (ref & ((1U << ARENA_OFFSET_BITS) - 1)) * 8;
	const Chunk *chunk = number < arena->nbase ? chunk_at(arena, number) : NULL;

	return chunk != NULL && size <= chunk->object_size && offset >= HEADER_SIZE &&
		   (offset - HEADER_SIZE) % chunk->object_size == 0 &&
		   (offset - HEADER_SIZE) / chunk->object_size < chunk->carved;
}

/* Empty an arena in constant time.  The caller passes taken to arena_clear(). */
void
arena_take_chunks(ArenaState *state, ArenaState *taken)
{
	*taken = *state;

	/* Leave every view too far behind to use the log. */
	*state = (ArenaState){.epoch = taken->epoch + ARENA_LOG_LENGTH + 1};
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
