/*
 * region_key_test.c
 *		Region keys against their layout, written as plain arithmetic.
 */
#include <math.h>

#include "check.h"
#include "core/geom/region_key.h"

static void
check_cell(int32_t x, int32_t y, int32_t z)
{
	int32_t cell[3] = {x, y, z};
	int32_t back[3];
	int64_t key = region_key_pack(cell);

	CHECK(key == x * INT64_C(4398046511104) +
					 (z + 4194304) % 4194304 * INT64_C(1048576) +
					 (y + 1048576) % 1048576);
	region_key_unpack(key, back);
	CHECK(back[0] == x && back[1] == y && back[2] == z);
}

static void
edges_of_every_field(void)
{
	static const int32_t wide[] = {-2097152, -2097151, -1, 0, 1, 2097150, 2097151};
	static const int32_t narrow[] = {-524288, -524287, -1, 0, 1, 524286, 524287};

	for (int i = 0; i < 7 * 7 * 7; i++)
		check_cell(wide[i % 7], narrow[i / 7 % 7], wide[i / 49]);
}

static void
every_key_is_one_cell(void)
{
	for (int i = 0; i < 200000; i++)
	{
		int64_t key = (int64_t) random_bits();
		int32_t cell[3];

		region_key_unpack(key, cell);
		for (int axis = 0; axis < 3; axis++)
			CHECK(region_key_axis_holds(axis, cell[axis]));
		CHECK(region_key_pack(cell) == key);
		check_cell(cell[0], cell[1], cell[2]);
	}
}

static void
ranges(void)
{
	static const double limit[3] = {2097152, 524288, 2097152};

	for (int axis = 0; axis < 3; axis++)
	{
		CHECK(region_key_axis_holds(axis, -limit[axis]));
		CHECK(region_key_axis_holds(axis, limit[axis] - 1));
		CHECK(!region_key_axis_holds(axis, -limit[axis] - 1));
		CHECK(!region_key_axis_holds(axis, limit[axis]));
		CHECK(!region_key_axis_holds(axis, NAN));
		CHECK(!region_key_axis_holds(axis, -INFINITY));
	}
}

static void
cells_round_down(void)
{
	CHECK(region_key_cell_index(0, 16) == 0);
	CHECK(region_key_cell_index(15.99, 16) == 0);
	CHECK(region_key_cell_index(16, 16) == 1);
	CHECK(region_key_cell_index(-0.01, 16) == -1);
	CHECK(region_key_cell_index(-16, 16) == -1);
	CHECK(region_key_cell_index(-16.01, 16) == -2);
	CHECK(region_key_cell_index(-1e-300, 1e100) == -1);
	CHECK(region_key_cell_index(1e-300, 1e100) == 0);
	CHECK(isinf(region_key_cell_index(1e150, 1e-300)));
}

int
main(void)
{
	RUN(edges_of_every_field);
	RUN(every_key_is_one_cell);
	RUN(ranges);
	RUN(cells_round_down);
	return check_done();
}
