/*
 * shape_private.h
 *		A point in each shape's own coordinates, for shape.c and shape_segment.c.
 */
#ifndef PLANETREE_SHAPE_PRIVATE_H
#define PLANETREE_SHAPE_PRIVATE_H

#include "core/geom/shape.h"

/* How far a value is above hi, or, as a negative number, below lo. */
static inline double
beyond(double value, double lo, double hi)
{
	return value - lesser(greater(value, lo), hi);
}

/* Faster than hypot(), and the same on every system.  Our numbers cannot overflow it. */
static inline double
length_of(double a, double b)
{
	return sqrt(a * a + b * b);
}

static inline double
dot(const double a[3], const double b[3])
{
	return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void
subtract(double result[3], const double a[3], const double b[3])
{
	for (int i = 0; i < 3; i++)
		result[i] = a[i] - b[i];
}

static inline void
cross_product(double result[3], const double a[3], const double b[3])
{
	result[0] = a[1] * b[2] - a[2] * b[1];
	result[1] = a[2] * b[0] - a[0] * b[2];
	result[2] = a[0] * b[1] - a[1] * b[0];
}

static inline double
cylinder_beyond(const ShapeCylinder *cylinder, double z)
{
	double base = cylinder->shape.origin[2];

	return cylinder->height < 0 ? 0 : beyond(z, base, base + cylinder->height);
}

/* Turn a vector into the box's axes. */
static inline void
box_unturn(const ShapeBox *box, const double v[3], double result[3])
{
	result[0] = v[0] * box->yaw.cos + v[1] * box->yaw.sin;
	result[1] = v[1] * box->yaw.cos - v[0] * box->yaw.sin;
	result[2] = v[2];
}

/* The vector to p from the nearest point of the box, in the box's axes. */
static inline void
box_offset(const ShapeBox *box, const double p[3], double offset[3])
{
	double to_p[3];

	subtract(to_p, p, box->shape.origin);
	box_unturn(box, to_p, offset);
	for (int i = 0; i < 3; i++)
		offset[i] = beyond(offset[i], -box->half[i], box->half[i]);
}

/*
 * A point in the half-plane through it and a cone's axis.  There the cone is a sector of a
 * circle, and its flank is the sector's straight side.
 */
typedef struct ConePoint
{
	double ahead;	/* along the axis */
	double aside;	/* from the axis */
	double along;	/* along the flank */
	double outside; /* from the flank's line; negative on the cone's side of it */
} ConePoint;

/* The arguments are products with the cone's axis, whose length is not 1. */
static inline ConePoint
cone_point_of(const ShapeCone *cone, double ahead, double aside)
{
	const Turn *turn = &cone->half_angle;

	ahead /= cone->axis_length;
	aside /= cone->axis_length;
	return (ConePoint){ahead, aside, ahead * turn->cos + aside * turn->sin,
					   aside * turn->cos - ahead * turn->sin};
}

static inline ConePoint
cone_point(const ShapeCone *cone, const double p[3])
{
	double to_p[3];
	double cross[3];

	subtract(to_p, p, cone->shape.origin);
	cross_product(cross, to_p, cone->axis);
	return cone_point_of(cone, dot(to_p, cone->axis), sqrt(dot(cross, cross)));
}

/* The second test is for a cone so thin that its flank's line runs back along the axis. */
static inline bool
cone_faces(const ShapeCone *cone, const ConePoint *point)
{
	return point->outside <= 0 && (point->ahead >= 0 || cone->half_angle.cos <= 0);
}

#endif /* PLANETREE_SHAPE_PRIVATE_H */
