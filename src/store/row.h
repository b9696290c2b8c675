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
	unsigned   figure; /* ENTRY_MOTION, ENTRY_SHAPE, or 0 for a column of items */
} RowLayout;

/* The types that an item column may have.  The last two are invalid under 1.0's catalog. */
typedef struct ItemTypes
{
	Oid item;
	Oid motion;
	Oid shape;
} ItemTypes;

/* The optional field for a role, or 0 if every query reads that column. */
static inline unsigned
role_field(ColumnRole role)
{
	static const unsigned fields[COLUMN_ROLES] = {[COLUMN_REACH] = ENTRY_REACH,
												  [COLUMN_LAYERS] = ENTRY_LAYERS,
												  [COLUMN_STAMP] = ENTRY_STAMP,
												  [COLUMN_HEIGHT] = ENTRY_HEIGHT};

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

/* The reverse of row_integer().  False if the value is out of the type's range. */
static inline bool
row_make_integer(int64 value, Oid type, Datum *datum)
{
	*datum = type == INT8OID   ? Int64GetDatum(value)
			 : type == INT4OID ? Int32GetDatum((int32) value)
							   : Int16GetDatum((int16) value);
	return row_integer(*datum, type) == value;
}

extern const char *role_name(ColumnRole role);
extern const char *role_types(ColumnRole role, const ItemTypes *types);
extern bool		   row_type_fits(ColumnRole role, Oid type, const ItemTypes *types);
extern double	   row_number(Datum value, Oid type);
extern unsigned	   row_figure(Oid type, const ItemTypes *types);
extern void		   row_read_with(const RowLayout *layout, HeapTuple tuple, Datum item,
								 ForestRow *row);
extern unsigned	   row_fields(const RowLayout *layout);
extern bool		   row_read(const RowLayout *layout, HeapTuple tuple, ForestRow *row);

#endif /* PLANETREE_ROW_H */
