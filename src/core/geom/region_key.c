/*
 * region_key.c
 *		Packing and unpacking of region keys.
 *
 * Shifts are done on unsigned values, so nothing depends on how a compiler
 * shifts a negative number.
 */
#include <math.h>
#include <string.h>

#include "core/base/contract.h"
#include "core/geom/region_key.h"

static const int field_bits[3] = {22, 20, 22};
static const int field_shift[3] = {42, 0, 20};

static uint64_t
field_mask(int axis)
{
	return (UINT64_C(1) << field_bits[axis]) - 1;
}

int32_t
region_key_axis_max(int axis)
{
	return (int32_t) (field_mask(axis) >> 1);
}

int32_t
region_key_axis_min(int axis)
{
	return -region_key_axis_max(axis) - 1;
}

/* Can a region key hold this index on this axis?  It cannot hold a NaN. */
bool
region_key_axis_holds(int axis, double index)
{
	return index >= region_key_axis_min(axis) && index <= region_key_axis_max(axis);
}

int64_t
region_key_pack(const int32_t cell[3])
{
	uint64_t bits = 0;
	int64_t	 key;

	for (int i = 0; i < 3; i++)
	{
		CORE_ASSERT(region_key_axis_holds(i, cell[i]));
		bits |= ((uint64_t) cell[i] & field_mask(i)) << field_shift[i];
	}
	memcpy(&key, &bits, sizeof(key));
	return key;
}

void
region_key_unpack(int64_t key, int32_t cell[3])
{
	for (int i = 0; i < 3; i++)
	{
		int32_t field = (int32_t) ((uint64_t) key >> field_shift[i] & field_mask(i));

		cell[i] =
			field > region_key_axis_max(i) ? field + 2 * region_key_axis_min(i) : field;
	}
}

/*
 * floor(coordinate / size), for a positive size.  It is infinite if the
 * quotient overflows.  A negative quotient that underflows is still in cell -1.
 */
double
region_key_cell_index(double coordinate, double size)
{
	double index = floor(coordinate / size);

	CORE_ASSERT(size > 0);

	return index == 0 && coordinate < 0 ? -1 : index;
}
