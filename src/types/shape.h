/*
 * shape.h
 *		The planeshape type.
 */
#ifndef PLANETREE_TYPES_SHAPE_H
#define PLANETREE_TYPES_SHAPE_H

#include "core/geom/shape.h"
#include "types/item.h"

/*
 * The stored form of a planeshape.  Equal shapes have equal bytes.  A value in a tuple may
 * be packed, compressed or out of line.
 */
typedef struct PlaneShape
{
	int32 vl_len_;
	int32 reserved; /* zero */
	Shape shape;
	/* The rest of the shape follows, and then the plane's name, not terminated. */
} PlaneShape;

#define DatumGetPlaneShape(datum) ((PlaneShape *) PG_DETOAST_DATUM(datum))
#define PG_GETARG_PLANESHAPE(n) DatumGetPlaneShape(PG_GETARG_DATUM(n))

static inline const Shape *
shape_view(const PlaneShape *stored)
{
	return &stored->shape;
}

static inline const char *
shape_plane(const PlaneShape *stored)
{
	return (const char *) stored + offsetof(PlaneShape, shape) +
		   shape_size(&stored->shape);
}

static inline int
shape_plane_length(const PlaneShape *stored)
{
	return (int) ((const char *) stored + VARSIZE(stored) - shape_plane(stored));
}

static inline bool
shape_is_on_plane(const PlaneShape *stored, const char *plane, int length)
{
	return shape_plane_length(stored) == length &&
		   memcmp(shape_plane(stored), plane, length) == 0;
}

#endif /* PLANETREE_TYPES_SHAPE_H */
