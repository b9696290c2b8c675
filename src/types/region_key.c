/*
 * region_key.c
 *		The SQL functions for region keys.
 *
 * A cell out of range is an error.  Wrapping or clamping it would give two
 * cells one key.
 */
#include "postgres.h"

#include "utils/float.h"

#include "core/geom/region_key.h"
#include "types/item.h"
#include "types/result.h"

/* Pack three whole numbers into a region key, or raise an error that names the axis. */
static int64
pack_checked(const double index[3])
{
	int32 cell[3];

	for (int i = 0; i < 3; i++)
	{
		if (!region_key_axis_holds(i, index[i]))
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("region key %c is out of range: %s is not between %d and %d",
						   'x' + i, float8out_internal(index[i]),
						   region_key_axis_min(i), region_key_axis_max(i)));
		cell[i] = (int32) index[i];
	}
	return region_key_pack(cell);
}

/* The number of the item's cell on one axis, which may still be too large for a key. */
static double
cell_index_checked(const PlaneItem *item, int axis, double size)
{
	double index = region_key_cell_index(item->pos[axis], size);

	if (isinf(index))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("region key %c is out of range: %s / %s overflows", 'x' + axis,
					   float8out_internal(item->pos[axis]), float8out_internal(size)),
				errhint("Use a larger cell."));
	return index;
}

PG_FUNCTION_INFO_V1(planekey_pack);
Datum
planekey_pack(PG_FUNCTION_ARGS)
{
	double index[3];

	for (int i = 0; i < 3; i++)
		index[i] = PG_GETARG_INT32(i);
	PG_RETURN_INT64(pack_checked(index));
}

PG_FUNCTION_INFO_V1(planekey_unpack);
Datum
planekey_unpack(PG_FUNCTION_ARGS)
{
	int32 cell[3];
	Datum values[3];
	bool  nulls[3] = {false, false, false};

	region_key_unpack(PG_GETARG_INT64(0), cell);
	for (int i = 0; i < 3; i++)
		values[i] = Int32GetDatum(cell[i]);
	return result_row(fcinfo, values, nulls);
}

PG_FUNCTION_INFO_V1(planekey_in_range);
Datum
planekey_in_range(PG_FUNCTION_ARGS)
{
	for (int i = 0; i < 3; i++)
	{
		if (!region_key_axis_holds(i, PG_GETARG_INT32(i)))
			PG_RETURN_BOOL(false);
	}
	PG_RETURN_BOOL(true);
}

/* Not strict: a NULL cell or origin stands for its default. */
PG_FUNCTION_INFO_V1(planekey_from_item);
Datum
planekey_from_item(PG_FUNCTION_ARGS)
{
	double size = PG_ARGISNULL(1) ? 1 : PG_GETARG_FLOAT8(1);
	double index[3];

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (!(size > 0 && isfinite(size)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cell must be positive and finite, not %s",
					   float8out_internal(size)));

	/* Whole numbers that differ by little enough for a key subtract exactly. */
	for (int i = 0; i < 3; i++)
	{
		index[i] = cell_index_checked(PG_GETARG_PLANEITEM(0), i, size);
		if (!PG_ARGISNULL(2))
			index[i] -= cell_index_checked(PG_GETARG_PLANEITEM(2), i, size);
	}
	PG_RETURN_INT64(pack_checked(index));
}
