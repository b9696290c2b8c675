/*
 * row.c
 *		From a table's columns to an entry.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "store/row.h"
#include "types/motion.h"
#include "types/shape.h"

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
role_types(ColumnRole role, const ItemTypes *types)
{
	if (role == COLUMN_ITEM)
		return OidIsValid(types->motion) ? "planeitem, planemotion or planeshape"
										 : "planeitem";
	return is_length(role) ? "a numeric type" : "an integer type";
}

/* The figure that entries get from an item column of this base type, if any. */
unsigned
row_figure(Oid type, const ItemTypes *types)
{
	Assert(OidIsValid(type));
	if (type == types->motion)
		return ENTRY_MOTION;
	return type == types->shape ? ENTRY_SHAPE : 0;
}

/* Can a column of this base type play this role? */
bool
row_type_fits(ColumnRole role, Oid type, const ItemTypes *types)
{
	if (role == COLUMN_ITEM)
		return type == types->item || row_figure(type, types) != 0;
	if (is_length(role) &&
		(type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID))
		return true;
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* The optional fields that the entries of this layout have. */
unsigned
row_fields(const RowLayout *layout)
{
	unsigned fields = layout->figure;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (layout->attnums[role] != 0)
			fields |= role_field(role);
	}
	return fields;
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

/* The value of a column whose base type is one of those that a length may have. */
double
row_number(Datum value, Oid type)
{
	if (type == FLOAT8OID)
		return DatumGetFloat8(value);
	if (type == FLOAT4OID)
		return DatumGetFloat4(value);
	if (type == NUMERICOID)
		return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
	return (double) row_integer(value, type);
}

/* NULL counts as 0, and so does a role that has no column. */
static inline double
read_number(const RowLayout *layout, HeapTuple tuple, ColumnRole role)
{
	bool  isnull;
	Datum value;

	if (layout->attnums[role] == 0)
		return 0;
	value = heap_getattr(tuple, layout->attnums[role], layout->desc, &isnull);
	return isnull ? 0 : row_number(value, layout->types[role]);
}

static inline void
set_place(ForestRow *row, const char *plane, int length, const double pos[3])
{
	if (!plane_name_set(&row->plane, plane, length))
		elog(ERROR, "stored value has a plane name of %d bytes", length);
	row->entry = (Entry){.pos = {pos[0], pos[1], pos[2]}};
}

/* Start a row from a motion or a shape.  Its figure is a copy, which outlasts the tuple. */
static void
read_figure(unsigned figure, Datum value, ForestRow *row)
{
	void *stored = PG_DETOAST_DATUM_COPY(value);

	if (figure == ENTRY_MOTION)
	{
		Motion motion = motion_view(stored);

		set_place(row, motion_plane(stored), motion_plane_length(stored),
				  motion.points[0].pos);
		row->figure =
			(Figure){motion.points, motion.count * sizeof(Waypoint), motion.loop};
	}
	else
	{
		const Shape *shape = shape_view(stored);

		set_place(row, shape_plane(stored), shape_plane_length(stored), shape->origin);
		row->figure = (Figure){shape, (uint32) shape_size(shape), MOTION_NO_LOOP};
	}
}

/* As row_read(), given the value of the tuple's item column. */
void
row_read_with(const RowLayout *layout, HeapTuple tuple, Datum item, ForestRow *row)
{
	Entry *entry = &row->entry;
	bool   isnull;

	if (layout->figure != 0)
		read_figure(layout->figure, item, row);
	else
	{
		const PlaneItem *point = DatumGetPlaneItem(item);

		set_place(row, point->plane, item_plane_length(point), point->pos);
		row->figure = (Figure){0};
	}

	entry->block = ItemPointerGetBlockNumberNoCheck(&tuple->t_self);
	entry->offset = ItemPointerGetOffsetNumberNoCheck(&tuple->t_self);
	entry->id = read_integer(layout, tuple, COLUMN_ID, &isnull);
	entry->null_id = isnull;
	row->layers = (uint64) read_integer(layout, tuple, COLUMN_LAYERS, &isnull);
	row->stamp = read_integer(layout, tuple, COLUMN_STAMP, &isnull);
	entry->null_stamp = isnull;

	/* NaN and negative lengths count as 0. */
	row->reach = read_number(layout, tuple, COLUMN_REACH);
	row->nan_reach = isnan(row->reach);
	row->reach = greater(row->reach, 0);
	row->height = greater(read_number(layout, tuple, COLUMN_HEIGHT), 0);
}

/*
 * Fill a row from a tuple, with no xids.  False if its item is NULL.  This may detoast, so
 * hold no buffer lock.  A figure, and any garbage, is left in the current memory context.
 */
bool
row_read(const RowLayout *layout, HeapTuple tuple, ForestRow *row)
{
	bool  isnull;
	Datum item =
		heap_getattr(tuple, layout->attnums[COLUMN_ITEM], layout->desc, &isnull);

	if (!isnull)
		row_read_with(layout, tuple, item, row);
	return !isnull;
}
