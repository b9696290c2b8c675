/*
 * row.c
 *		From a table's columns to an entry.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "store/row.h"
#include "types/item.h"

/* Can a column of this base type play this role? */
bool
row_type_fits(ColumnRole role, Oid type, Oid item_type)
{
	if (role == COLUMN_ITEM)
		return type == item_type;
	if (role == COLUMN_REACH &&
		(type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID))
		return true;
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

unsigned
row_fields(const RowLayout *layout)
{
	unsigned fields = 0;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (layout->attnums[role] != 0)
			fields |= role_field(role);
	}
	return fields;
}

static inline int64
as_integer(Datum value, Oid type)
{
	if (type == INT8OID)
		return DatumGetInt64(value);
	return type == INT4OID ? DatumGetInt32(value) : DatumGetInt16(value);
}

/* NULL counts as 0. */
static inline int64
read_integer(const RowLayout *layout, HeapTuple tuple, ColumnRole role, bool *isnull)
{
	Datum value;

	*isnull = false;
	if (layout->attnums[role] == 0)
		return 0;
	value = heap_getattr(tuple, layout->attnums[role], layout->desc, isnull);
	return *isnull ? 0 : as_integer(value, layout->types[role]);
}

/* NULL, NaN and negative count as 0. */
static double
read_reach(const RowLayout *layout, HeapTuple tuple)
{
	Oid	  type = layout->types[COLUMN_REACH];
	bool  isnull;
	Datum value =
		heap_getattr(tuple, layout->attnums[COLUMN_REACH], layout->desc, &isnull);
	double reach;

	if (isnull)
		return 0;
	if (type == FLOAT8OID)
		reach = DatumGetFloat8(value);
	else if (type == FLOAT4OID)
		reach = DatumGetFloat4(value);
	else if (type == NUMERICOID)
		reach = DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
	else
		reach = (double) as_integer(value, type);
	return reach > 0 ? reach : 0;
}

/*
 * Fill a row from a tuple, with no xids.  False if its item is NULL.  This may
 * detoast, so hold no buffer lock, and use a short-lived memory context.
 */
bool
row_read(const RowLayout *layout, HeapTuple tuple, ForestRow *row)
{
	Entry *entry = &row->entry;
	bool   isnull;
	Datum  value =
		heap_getattr(tuple, layout->attnums[COLUMN_ITEM], layout->desc, &isnull);
	PlaneItem *item;

	if (isnull)
		return false;
	item = DatumGetPlaneItem(value);
	if (!plane_name_set(&row->plane, item->plane, item_plane_length(item)))
		elog(ERROR, "planeitem has a plane name of %d bytes", item_plane_length(item));

	*entry = (Entry){.pos = {item->pos[0], item->pos[1], item->pos[2]},
					 .block = ItemPointerGetBlockNumberNoCheck(&tuple->t_self),
					 .offset = ItemPointerGetOffsetNumberNoCheck(&tuple->t_self)};
	entry->id = read_integer(layout, tuple, COLUMN_ID, &isnull);
	entry->null_id = isnull;
	row->layers = (uint64) read_integer(layout, tuple, COLUMN_LAYERS, &isnull);
	row->stamp = read_integer(layout, tuple, COLUMN_STAMP, &isnull);
	entry->null_stamp = isnull;
	row->reach = layout->attnums[COLUMN_REACH] != 0 ? read_reach(layout, tuple) : 0;
	return true;
}
