/*
 * row.h
 *		From a table's columns to an entry.
 */
#ifndef PLANETREE_ROW_H
#define PLANETREE_ROW_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "storage/itemptr.h"

#include "core/trees/forest.h"

/* A map's columns, in the order of planemap_columns()'s arguments. */
typedef enum ColumnRole
{
	COLUMN_ITEM,
	COLUMN_ID,
	COLUMN_REACH,
	COLUMN_LAYERS,
	COLUMN_STAMP,
	COLUMN_ROLES
} ColumnRole;

typedef struct RowLayout
{
	TupleDesc  desc;
	AttrNumber attnums[COLUMN_ROLES]; /* 0 for a role that has no column */
	Oid		   types[COLUMN_ROLES];	  /* base types */
} RowLayout;

/* The optional entry field for a role, or 0. */
static inline unsigned
role_field(ColumnRole role)
{
	if (role == COLUMN_REACH)
		return ENTRY_REACH;
	if (role == COLUMN_LAYERS)
		return ENTRY_LAYERS;
	return role == COLUMN_STAMP ? ENTRY_STAMP : 0;
}

static inline void
key_to_tid(int64 key, ItemPointer tid)
{
	ItemPointerSet(tid, (BlockNumber) (key >> 16), (OffsetNumber) (key & 0xffff));
}

extern bool		row_type_fits(ColumnRole role, Oid type, Oid item_type);
extern unsigned row_fields(const RowLayout *layout);
extern bool		row_read(const RowLayout *layout, HeapTuple tuple, ForestRow *row);

#endif /* PLANETREE_ROW_H */
