/*
 * item_compare.c
 *		Ordering and hashing of planeitem and planebox.
 *
 * Items sort by the bytes of their plane, then by x, y and z; boxes by their
 * low corner, then their high one.  Neither holds a NaN or a -0, so equal
 * values have equal bytes and can be hashed as bytes.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "types/item.h"

static int
compare_points(const double a[3], const double b[3])
{
	for (int i = 0; i < 3; i++)
	{
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	}
	return 0;
}

static int
planeitem_compare(FunctionCallInfo fcinfo)
{
	PlaneItem *a = PG_GETARG_PLANEITEM(0);
	PlaneItem *b = PG_GETARG_PLANEITEM(1);
	int		   order =
		memcmp(a->plane, b->plane, Min(item_plane_length(a), item_plane_length(b)));

	if (order == 0)
		order = item_plane_length(a) - item_plane_length(b);
	return order != 0 ? order : compare_points(a->pos, b->pos);
}

static int
planebox_compare(FunctionCallInfo fcinfo)
{
	GeomBox *a = PG_GETARG_PLANEBOX(0);
	GeomBox *b = PG_GETARG_PLANEBOX(1);
	int		 order = compare_points(a->lo, b->lo);

	return order != 0 ? order : compare_points(a->hi, b->hi);
}

/* clang-format off */
#define COMPARISON(name, result) \
	PG_FUNCTION_INFO_V1(name); \
	Datum name(PG_FUNCTION_ARGS) { return (result); } \
	extern int no_such_variable

#define COMPARISONS(type) \
	COMPARISON(type##_lt, BoolGetDatum(type##_compare(fcinfo) < 0)); \
	COMPARISON(type##_le, BoolGetDatum(type##_compare(fcinfo) <= 0)); \
	COMPARISON(type##_eq, BoolGetDatum(type##_compare(fcinfo) == 0)); \
	COMPARISON(type##_ne, BoolGetDatum(type##_compare(fcinfo) != 0)); \
	COMPARISON(type##_ge, BoolGetDatum(type##_compare(fcinfo) >= 0)); \
	COMPARISON(type##_gt, BoolGetDatum(type##_compare(fcinfo) > 0)); \
	COMPARISON(type##_cmp, Int32GetDatum(type##_compare(fcinfo)))
/* clang-format on */

COMPARISONS(planeitem);
COMPARISONS(planebox);

PG_FUNCTION_INFO_V1(planeitem_hash);
Datum
planeitem_hash(PG_FUNCTION_ARGS)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);

	return hash_any((unsigned char *) VARDATA(item), (int) VARSIZE(item) - VARHDRSZ);
}

PG_FUNCTION_INFO_V1(planeitem_hash_extended);
Datum
planeitem_hash_extended(PG_FUNCTION_ARGS)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);

	return hash_any_extended((unsigned char *) VARDATA(item),
							 (int) VARSIZE(item) - VARHDRSZ, PG_GETARG_INT64(1));
}

PG_FUNCTION_INFO_V1(planebox_hash);
Datum
planebox_hash(PG_FUNCTION_ARGS)
{
	return hash_any((unsigned char *) PG_GETARG_PLANEBOX(0), sizeof(GeomBox));
}

PG_FUNCTION_INFO_V1(planebox_hash_extended);
Datum
planebox_hash_extended(PG_FUNCTION_ARGS)
{
	return hash_any_extended((unsigned char *) PG_GETARG_PLANEBOX(0), sizeof(GeomBox),
							 PG_GETARG_INT64(1));
}
