/*
 * entry.h
 *		One version of one row, as the trees hold it.
 *
 * An entry is one cache line, followed by those optional fields that its forest
 * has, packed in the order of their bits.  The set of fields is thus the whole
 * layout, and a forest pays only for the fields that it uses.
 *
 * To add a field, give it a bit, a term in entry_size() and an accessor here, and a
 * member in ForestRow, which forest_put() and forest_copy_row() must copy.
 */
#ifndef PLANETREE_ENTRY_H
#define PLANETREE_ENTRY_H

#include "core/base/arena.h"
#include "core/base/contract.h"

/* The optional fields.  The size of each is a multiple of 8. */
#define ENTRY_LAYERS 0x01
#define ENTRY_REACH 0x02
#define ENTRY_STAMP 0x04

/*
 * Leaves and trees change around an entry without moving it, but compaction does
 * move it.  So whatever outlives a lock names an entry by its TID, which is the
 * row's address in its table, and not by a pointer.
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
	uint32_t block; /* block and offset are its TID */
	uint16_t offset;
	bool	 null_id : 1;
	bool	 null_stamp : 1;
	ArenaRef tree; /* the one that holds its mark */
	uint32_t slot; /* where that mark is; see entry_index() and entry_leaf() */
} Entry;

/* The size of an entry that has these optional fields. */
static inline size_t
entry_size(unsigned fields)
{
	return sizeof(Entry) + (fields & ENTRY_LAYERS ? sizeof(uint64_t) : 0) +
		   (fields & ENTRY_REACH ? sizeof(double) : 0) +
		   (fields & ENTRY_STAMP ? sizeof(int64_t) : 0);
}

/* The address of one field, in an entry of a forest that has these fields. */
static inline void *
entry_field(const Entry *entry, unsigned fields, unsigned field)
{
	CORE_ASSERT(fields & field);
	return (char *) entry + entry_size(fields & (field - 1));
}

static inline uint64_t *
entry_layers(const Entry *entry, unsigned fields)
{
	return entry_field(entry, fields, ENTRY_LAYERS);
}

/* A reach is neither negative nor NaN. */
static inline double *
entry_reach(const Entry *entry, unsigned fields)
{
	return entry_field(entry, fields, ENTRY_REACH);
}

static inline int64_t *
entry_stamp(const Entry *entry, unsigned fields)
{
	return entry_field(entry, fields, ENTRY_STAMP);
}

/* The TID as one number, which sorts in table order. */
static inline int64_t
entry_tid(const Entry *entry)
{
	return (int64_t) entry->block << 16 | entry->offset;
}

#endif /* PLANETREE_ENTRY_H */
