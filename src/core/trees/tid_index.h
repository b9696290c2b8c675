/*
 * tid_index.h
 *		Finding a forest's entries by TID.
 *
 * This is a radix tree of three levels: a directory of groups of blocks, each group's
 * array of blocks, and each block's array of entries, by offset.  Only the directory
 * grows with the table, and it takes 8 bytes for each 8 MB of heap.
 */
#ifndef PLANETREE_TID_INDEX_H
#define PLANETREE_TID_INDEX_H

#include "core/base/arena.h"

#define TID_GROUP_BLOCKS 1024

/* An array that is allocated only while some of its elements are in use. */
typedef struct TidArray
{
	ArenaRef elements;
	uint16_t capacity;
	uint16_t count; /* in use */
} TidArray;

/* All zeroes is an empty index. */
typedef struct TidIndex
{
	ArenaRef groups; /* TidArray of TidArray of ArenaRef */
	uint32_t ngroups;
	uint64_t nblocks; /* no block from this one on has had an entry */
} TidIndex;

/* The group for a block, or NULL. */
static inline TidArray *
tid_group(const Arena *arena, const TidIndex *index, uint32_t block)
{
	if (block / TID_GROUP_BLOCKS >= index->ngroups)
		return NULL;
	return (TidArray *) arena_at(arena, index->groups) + block / TID_GROUP_BLOCKS;
}

/* The array of a block's entries, which may be empty, or NULL. */
static inline TidArray *
tid_block(const Arena *arena, const TidIndex *index, uint32_t block)
{
	const TidArray *group = tid_group(arena, index, block);

	if (group == NULL || block % TID_GROUP_BLOCKS >= group->capacity)
		return NULL;
	return (TidArray *) arena_at(arena, group->elements) + block % TID_GROUP_BLOCKS;
}

/* Where the reference for an offset is kept, or NULL.  The array may be NULL. */
static inline ArenaRef *
tid_slot(const Arena *arena, const TidArray *entries, uint16_t offset)
{
	if (entries == NULL || offset >= entries->capacity)
		return NULL;
	return (ArenaRef *) arena_at(arena, entries->elements) + offset;
}

extern TidArray *tid_grow(Arena *arena, TidIndex *index, uint32_t block,
						  uint16_t offset);
extern ArenaRef	 tid_remove(Arena *arena, TidIndex *index, uint32_t block,
							uint16_t offset);
extern bool		 tid_compact(Arena *arena, TidIndex *index, uint32_t block);
extern uint64_t	 tid_next_block(const Arena *arena, const TidIndex *index,
								uint32_t block);

/*
 * Make sure that a TID has a slot, and return its block's array, or NULL if there is no
 * room.  A caller that fills an empty slot adds one to the array's count.
 */
static inline TidArray *
tid_reserve(Arena *arena, TidIndex *index, uint32_t block, uint16_t offset)
{
	TidArray *entries = tid_block(arena, index, block);

	if (entries != NULL && offset < entries->capacity)
		return entries;
	return tid_grow(arena, index, block, offset);
}

#endif /* PLANETREE_TID_INDEX_H */
