/*
 * shape_measure.c
 *		The functions that test an item or a motion against a shape.
 *
 * A join may ask about one shape many times, and a prism of more than about a hundred corners
 * is stored out of line.  So such a value is fetched once, and kept in a ValueCache.
 */
#include "postgres.h"

#include "utils/float.h"

#include "types/motion.h"
#include "types/shape.h"
#include "walls/value_cache.h"

/* A shape has no checksum, and is trusted as any other stored value is. */
static void
verify_nothing(const struct varlena *value)
{
}

static ValueCache shape_cache = {.name = "planeshape", .verify = verify_nothing};

/* The result is valid until the next call. */
static inline const PlaneShape *
get_shape(Datum datum)
{
	if (VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(datum)))
		return (const PlaneShape *) value_cache_get(&shape_cache, datum);
	return DatumGetPlaneShape(datum);
}

PG_FUNCTION_INFO_V1(planeshape_distance);
Datum
planeshape_distance(PG_FUNCTION_ARGS)
{
	const PlaneShape *shape = get_shape(PG_GETARG_DATUM(0));
	PlaneItem		 *item = PG_GETARG_PLANEITEM(1);

	if (!shape_is_on_plane(shape, item->plane, item_plane_length(item)))
		PG_RETURN_FLOAT8(get_float8_infinity());
	PG_RETURN_FLOAT8(shape_distance(shape_view(shape), item->pos));
}

/* Like planeitem_within(), this is false for a NaN margin, so that it is leakproof. */
PG_FUNCTION_INFO_V1(planeshape_contains);
Datum
planeshape_contains(PG_FUNCTION_ARGS)
{
	const PlaneShape *shape = get_shape(PG_GETARG_DATUM(0));
	PlaneItem		 *item = PG_GETARG_PLANEITEM(1);

	PG_RETURN_BOOL(shape_is_on_plane(shape, item->plane, item_plane_length(item)) &&
				   shape_contains(shape_view(shape), item->pos, PG_GETARG_FLOAT8(2)));
}

static void
check_for_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}

PG_FUNCTION_INFO_V1(planemotion_meets);
Datum
planemotion_meets(PG_FUNCTION_ARGS)
{
	PlaneMotion		 *stored = PG_GETARG_PLANEMOTION(0);
	Motion			  motion = motion_view(stored);
	const PlaneShape *shape = get_shape(PG_GETARG_DATUM(1));
	double			  after = PG_GETARG_FLOAT8(2);
	double			  at = PG_GETARG_FLOAT8(3);
	double			  margin = PG_GETARG_FLOAT8(4);
	double			  time;

	check_not_nan(after, "after");
	check_not_nan(at, "at");
	check_not_nan(margin, "margin");
	if (!shape_is_on_plane(shape, motion_plane(stored), motion_plane_length(stored)) ||
		!shape_meets_polling(shape_view(shape), &motion, after, at, margin,
							 check_for_interrupts, &time))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(time);
}
