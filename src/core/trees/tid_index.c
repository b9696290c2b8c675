/*
 * tid_index.c
 *		Growing and shrinking the index of entries by TID.
 */
#include "core/trees/tid_index.h"

#include <string.h>

#include "core/base/contract.h"

/*
 * Enlarge an array to hold this index, and a little more up to a limit, zeroing the new
 * part.  Returns its length, which is the old one if there is no room.
 */
static size_t
grow_array(Arena *arena, ArenaRef *array, size_t length, size_t index, size_t width,
		   size_t limit)
{
	size_t	 wanted = index + index / 8 + 8;
	size_t	 size = arena_round((wanted < limit ? wanted : limit) * width);
	ArenaRef grown = arena_resize(arena, *array, size, length * width);

	if (grown == ARENA_NULL)
		return length;
	*array = grown;
	memset((char *) arena_at(arena, grown) + length * width, 0, size - length * width);
	return size / width;
}

/* The slow path of tid_reserve(). */
TidArray *
tid_grow(Arena *arena, TidIndex *index, uint32_t block, uint16_t offset)
{
	TidArray *entries;
	TidArray *group;
	bool	  was_unused;

	CORE_ASSERT(offset < 32768);

	if (block >= index->nblocks)
		index->nblocks = (uint64_t) block + 1;
	if (block / TID_GROUP_BLOCKS >= index->ngroups)
		index->ngroups =
			(uint32_t) grow_array(arena, &index->groups, index->ngroups,
								  block / TID_GROUP_BLOCKS, sizeof(TidArray), SIZE_MAX);
	group = tid_group(arena, index, block);
	if (group == NULL)
		return NULL;

	if (block % TID_GROUP_BLOCKS >= group->capacity)
		group->capacity = (uint16_t) grow_array(
			arena, &group->elements, group->capacity, block % TID_GROUP_BLOCKS,
			sizeof(TidArray), TID_GROUP_BLOCKS);
	entries = tid_block(arena, index, block);
	if (entries == NULL)
		return NULL;

	was_unused = entries->capacity == 0;
	entries->capacity = (uint16_t) grow_array(
		arena, &entries->elements, entries->capacity, offset, sizeof(ArenaRef), 32768);
	if (offset >= entries->capacity)
		return NULL;
	group->count += was_unused;
	return entries;
}

static void
free_array(Arena *arena, TidArray *array)
{
	arena_free(arena, array->elements);
	*array = (TidArray){ARENA_NULL, 0, 0};
}

static void
free_block(Arena *arena, const TidIndex *index, uint32_t block)
{
	TidArray *group = tid_group(arena, index, block);

	free_array(arena, tid_block(arena, index, block));
	if (--group->count == 0)
		free_array(arena, group);
}

/* Empty the slot of a TID that has an entry, and return that entry. */
ArenaRef
tid_remove(Arena *arena, TidIndex *index, uint32_t block, uint16_t offset)
{
	TidArray *entries = tid_block(arena, index, block);
	ArenaRef *slot = tid_slot(arena, entries, offset);
	ArenaRef  ref;

	CORE_ASSERT(slot != NULL && *slot != ARENA_NULL && entries->count > 0);
	ref = *slot;
	*slot = ARENA_NULL;
	if (--entries->count == 0)
		free_block(arena, index, block);
	return ref;
}

/*
 * Cut a block's array off after its last entry, and move it and the arrays above it
 * out of sparse chunks.  False if there is no room.
 */
bool
tid_compact(Arena *arena, TidIndex *index, uint32_t block)
{
	TidArray *entries = tid_block(arena, index, block);
	size_t	  length;

	if (entries == NULL || entries->capacity == 0)
		return true;
	if (entries->count == 0)
	{
		free_block(arena, index, block);
		return true;
	}

	for (length = entries->capacity;
		 *tid_slot(arena, entries, (uint16_t) (length - 1)) == ARENA_NULL;)
		length--;
	if (2 * length <= entries->capacity)
	{
		size_t	 size = arena_round(length * sizeof(ArenaRef));
		ArenaRef cut = arena_resize(arena, entries->elements, size, size);

		if (cut == ARENA_NULL)
			return false;
		entries->elements = cut;
		entries->capacity = (uint16_t) (size / sizeof(ArenaRef));
	}
	return arena_gather(arena, &entries->elements) &&
		   arena_gather(arena, &tid_group(arena, index, block)->elements) &&
		   arena_gather(arena, &index->groups);
}

/* The block to look at after this one: the next, unless its group has no more. */
uint64_t
tid_next_block(const Arena *arena, const TidIndex *index, uint32_t block)
{
	return (uint64_t) (tid_block(arena, index, block) != NULL
						   ? block
						   : block | (TID_GROUP_BLOCKS - 1)) +
		   1;
}
