/*
 * entry.h
 *		One version of one row, as the trees hold it.
 */
#ifndef PLANETREE_ENTRY_H
#define PLANETREE_ENTRY_H

#include "core/base/arena.h"

/* The optional fields of an Entry. */
#define ENTRY_LAYERS 0x01
#define ENTRY_REACH 0x02
#define ENTRY_STAMP 0x04

/*
 * An entry is allocated only up to the last optional field that its forest has.
 * Without any, it is one cache line.
 *
 * Leaves and trees change around an entry without moving it.  But forest_put()
 * of its key replaces it with a copy elsewhere, which is how a store is compacted.
 * So whatever outlives a lock names an entry by its key, not by its address.
 *
 * xmin and xmax mean nothing to the core, except that an entry with neither is
 * visible to everyone.
 */
typedef struct Entry
{
	double	 pos[3];
	int64_t	 id;
	uint64_t xmin;
	uint64_t xmax;
	uint32_t block; /* block and offset are its key */
	uint16_t offset;
	bool	 null_id : 1;
	bool	 null_stamp : 1;
	uint8_t	 side; /* which of its plane's two trees holds it */
	ArenaRef plane;
	uint32_t slot; /* where in its leaf */

	uint64_t layers;
	double	 reach; /* not negative, not NaN */
	int64_t	 stamp;
} Entry;

static inline size_t
entry_size(unsigned fields)
{
	if (fields & ENTRY_STAMP)
		return sizeof(Entry);
	if (fields & ENTRY_REACH)
		return offsetof(Entry, stamp);
	return fields & ENTRY_LAYERS ? offsetof(Entry, reach) : offsetof(Entry, layers);
}

/* The key as one number, which sorts in table order. */
static inline int64_t
entry_key(const Entry *entry)
{
	return (int64_t) entry->block << 16 | entry->offset;
}

#endif /* PLANETREE_ENTRY_H */
