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

#include "types/compare.h"
#include "types/item.h"

static int
planeitem_compare(FunctionCallInfo fcinfo)
{
	PlaneItem *a = PG_GETARG_PLANEITEM(0);
	PlaneItem *b = PG_GETARG_PLANEITEM(1);
	int		   order =
		compare_planes(a->plane, item_plane_length(a), b->plane, item_plane_length(b));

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
