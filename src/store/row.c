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

/* The name of a role in a stored definition, and as an argument of planemap_define(). */
const char *
role_name(ColumnRole role)
{
	static const char *const names[COLUMN_ROLES] = {
		[COLUMN_ITEM] = "item",	  [COLUMN_ID] = "id",
		[COLUMN_REACH] = "reach", [COLUMN_LAYERS] = "layers",
		[COLUMN_STAMP] = "stamp", [COLUMN_HEIGHT] = "height"};

	return names[role];
}

static bool
is_length(ColumnRole role)
{
	return role == COLUMN_REACH || role == COLUMN_HEIGHT;
}

/* The types that row_type_fits() accepts, as a phrase for messages. */
const char *
role_types(ColumnRole role)
{
	if (role == COLUMN_ITEM)
		return "planeitem";
	return is_length(role) ? "a numeric type" : "an integer type";
}

/* Can a column of this base type play this role? */
bool
row_type_fits(ColumnRole role, Oid type, Oid item_type)
{
	if (role == COLUMN_ITEM)
		return type == item_type;
	if (is_length(role) &&
		(type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID))
		return true;
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* The optional fields that the entries of this layout have. */
unsigned
row_fields(const RowLayout *layout)
{
	unsigned fields = 0;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (layout->attnums[role] != 0)
			fields |= role_field(role);
	}
	return fields & ~FIELD_NOT_IN_ENTRY;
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
	return *isnull ? 0 : row_integer(value, layout->types[role]);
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
		reach = (double) row_integer(value, type);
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
