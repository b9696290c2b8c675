/*
 * walls_arguments.c
 *		From a function's planebsp and planebsp[] arguments to open trees.
 *
 * A ray takes less than a microsecond, and reading a stored tree can take thousands.
 * So every argument goes through a cache.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/arrayaccess.h"

#include "walls/value_cache.h"
#include "walls/walls.h"

/* The cache's test of a value that it has not seen before. */
static void
verify_image(const struct varlena *image)
{
	Bsp bsp;

	walls_open(&bsp, image);
	walls_report(bsp_verify(&bsp));
}

/*
 * An array has no checksum of its own.  Its elements are verified as they are opened.
 */
static void
accept_array(const struct varlena *array)
{
}

static ValueCache tree_cache = {
	.name = "planebsp", .header_size = sizeof(BspHeader), .verify = verify_image};
static ValueCache array_cache = {.name = "planebsp[]", .verify = accept_array};

const Bsp *
walls_from_datum(Datum value)
{
	static Bsp bsp;

	walls_open(&bsp, value_cache_get(&tree_cache, value));
	return &bsp;
}

/* Only an array that comes from a table's column is costly to read again. */
static AnyArrayType *
open_array(Datum value)
{
	struct varlena *datum = (struct varlena *) DatumGetPointer(value);

	if (VARATT_IS_EXTERNAL_ONDISK(datum) || VARATT_IS_COMPRESSED(datum))
		value = PointerGetDatum(value_cache_get(&array_cache, value));
	return DatumGetAnyArrayP(value);
}

BspSet
walls_from_arguments(NullableDatum walls, NullableDatum obstacles)
{
	AnyArrayType *array = obstacles.isnull ? NULL : open_array(obstacles.value);
	int length = array == NULL ? 0 : ArrayGetNItems(AARR_NDIM(array), AARR_DIMS(array));
	Bsp		  *trees = palloc_extended((length + 1) * sizeof(Bsp), MCXT_ALLOC_HUGE);
	int		   count = 0;
	array_iter iter;

	value_cache_release(&tree_cache);
	if (!walls.isnull)
		walls_open(&trees[count++], value_cache_get(&tree_cache, walls.value));

	if (length > 0)
		array_iter_setup(&iter, array);
	for (int i = 0; i < length; i++)
	{
		bool  isnull;
		Datum tree = array_iter_next(&iter, &isnull, i, -1, false, TYPALIGN_DOUBLE);

		CHECK_FOR_INTERRUPTS();
		if (!isnull)
			walls_open(&trees[count++], value_cache_get_element(&tree_cache, tree));
	}
	return (BspSet){trees, count};
}

bool
walls_hide(const BspSet *set, const double origin[3], const double pos[3],
		   double height)
{
	double raised[3] = {pos[0], pos[1], pos[2] + height};

	for (int i = 0; i < set->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (fabs(raised[2]) > GEOM_MAX_COORDINATE)
			ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("height %g raises a row out of the range of coordinates",
						   height));
		if (bsp_blocks(&set->trees[i], origin, raised))
			return true;
	}
	return false;
}
