/*
 * row.h
 *		From a table's columns to an entry.
 */
#ifndef PLANETREE_ROW_H
#define PLANETREE_ROW_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "catalog/pg_type.h"

#include "core/trees/forest.h"

/* What a column is to a map.  Stored definitions rely on the order of the first five. */
typedef enum ColumnRole
{
	COLUMN_ITEM,
	COLUMN_ID,
	COLUMN_REACH,
	COLUMN_LAYERS,
	COLUMN_STAMP,
	COLUMN_HEIGHT,
	COLUMN_ROLES
} ColumnRole;

typedef struct RowLayout
{
	TupleDesc  desc;
	AttrNumber attnums[COLUMN_ROLES]; /* 0 for a role that has no column */
	Oid		   types[COLUMN_ROLES];	  /* base types */
} RowLayout;

/* The field of a column that entries do not hold, so that no query asks for it. */
#define FIELD_NOT_IN_ENTRY 0x80000000U

/* The optional field for a role, or 0 if every query reads that column. */
static inline unsigned
role_field(ColumnRole role)
{
	static const unsigned fields[COLUMN_ROLES] = {[COLUMN_REACH] = ENTRY_REACH,
												  [COLUMN_LAYERS] = ENTRY_LAYERS,
												  [COLUMN_STAMP] = ENTRY_STAMP,
												  [COLUMN_HEIGHT] = FIELD_NOT_IN_ENTRY};

	return fields[role];
}

/* The value of a column whose base type is one of the integers. */
static inline int64
row_integer(Datum value, Oid type)
{
	if (type == INT8OID)
		return DatumGetInt64(value);
	return type == INT4OID ? DatumGetInt32(value) : DatumGetInt16(value);
}

extern const char *role_name(ColumnRole role);
extern const char *role_types(ColumnRole role);
extern bool		   row_type_fits(ColumnRole role, Oid type, Oid item_type);
extern unsigned	   row_fields(const RowLayout *layout);
extern bool		   row_read(const RowLayout *layout, HeapTuple tuple, ForestRow *row);

#endif /* PLANETREE_ROW_H */
