/*
 * shape.h
 *		Closed solids, and the arithmetic that defines every query about them.
 *
 * A shape is one flat block, aligned for a double, that holds no pointer.  It can be
 * copied with memcpy, and it is what a planeshape stores.  Beside the numbers that define
 * it are some that are derived from them.  Those are computed with the basic operations of
 * IEEE 754 alone, so a shape that is dumped and restored on another machine has the same
 * numbers and gives the same answers.  Equal shapes have equal bytes.
 *
 * No function that takes a finished shape allocates memory or fails.
 */
#ifndef PLANETREE_SHAPE_H
#define PLANETREE_SHAPE_H

#include <stdint.h>

#include "core/geom/motion.h"
#include "core/geom/outline.h"

#define SHAPE_MAX_SIZE ((size_t) 256 * 1000)

/* These numbers are stored. */
typedef enum ShapeKind
{
	SHAPE_SPHERE = 1,
	SHAPE_CYLINDER = 2,
	SHAPE_BOX = 3,
	SHAPE_PRISM = 4,
	SHAPE_CONE = 5
} ShapeKind;

/*
 * The start of each of the structs below.  No number in a shape is NaN or -0.  Coordinates
 * and sizes are at most GEOM_MAX_COORDINATE in magnitude, but heights may be infinite.
 */
typedef struct Shape
{
	uint16_t kind;
	uint16_t corners; /* of a prism, and otherwise 0 */
	uint32_t size;	  /* of the whole block, a multiple of 8 */
	double	 origin[3];
} Shape;

typedef struct Turn
{
	double degrees;
	double cos; /* derived */
	double sin; /* derived */
} Turn;

typedef struct ShapeSphere
{
	Shape  shape;
	double radius;
} ShapeSphere;

/* A height that stands for every height, below the base too. */
#define SHAPE_EVERY_HEIGHT (-INFINITY)

typedef struct ShapeCylinder
{
	Shape  shape;
	double radius;
	double height; /* or SHAPE_EVERY_HEIGHT */
} ShapeCylinder;

typedef struct ShapeBox
{
	Shape  shape;
	double half[3];
	Turn   yaw;
} ShapeBox;

typedef struct ShapePrism
{
	Shape	shape; /* its origin is derived */
	double	bottom;
	double	top;
	FlatBox box;	   /* derived */
	Corner	outline[]; /* as outline_store() writes it */
} ShapePrism;

typedef struct ShapeCone
{
	Shape  shape;
	double toward[3];
	Turn   half_angle;
	double range; /* derived */

	/*
	 * Derived.  The axis is scaled by a power of two, not to length 1, so that a point
	 * that is exactly on it, or on a grid and exactly at 45 degrees, is found to be so.
	 */
	double axis[3];
	double axis_length;
} ShapeCone;

static inline size_t
shape_size(const Shape *shape)
{
	return shape->size;
}

static inline void
shape_origin(const Shape *shape, double origin[3])
{
	for (int i = 0; i < 3; i++)
		origin[i] = shape->origin[i];
}

/*
 * The radius of a sphere, or of a cylinder at every height, for which *flat is set.  For any
 * other shape it is 0.
 */
static inline double
shape_as_ball(const Shape *shape, bool *flat)
{
	*flat =
		shape->kind == SHAPE_CYLINDER && ((const ShapeCylinder *) shape)->height < 0;
	if (*flat)
		return ((const ShapeCylinder *) shape)->radius;
	return shape->kind == SHAPE_SPHERE ? ((const ShapeSphere *) shape)->radius : 0;
}

/* shape_make.c.  The caller has checked the numbers. */
extern void shape_make_sphere(ShapeSphere *sphere, const double center[3],
							  double radius);
extern void shape_make_cylinder(ShapeCylinder *cylinder, const double base[3],
								double radius, double height);
extern void shape_make_box(ShapeBox *box, const double center[3], const double half[3],
						   double yaw);
extern void shape_make_cone(ShapeCone *cone, const double apex[3],
							const double toward[3], double half_angle);
extern size_t shape_prism_size(int count);
extern void	  shape_make_prism(ShapePrism *prism, const Corner *corners, int count,
							   double bottom, double top);

/*
 * The box around a shape, which may be infinite in z.  A point whose shape_distance() is
 * at most m is within geom_widen(m) of it on each axis.
 */
extern GeomBox shape_bounds(const Shape *shape);

/* The definition of planeshape_distance(): 0 inside. */
extern double shape_distance(const Shape *shape, const double p[3]);

/* Exactly shape_distance(shape, p) <= margin, so false for a NaN or negative margin. */
extern bool shape_contains(const Shape *shape, const double p[3], double margin);

/*
 * The definition of planemotion_meets().  Is the motion within margin of the shape at some
 * time from after to at?  If so, set *time to the first.
 *
 * It is true whenever shape_contains() is at either end.  It is false unless the box around
 * the motion's positions in that span is within geom_widen(margin) of shape_bounds() on each
 * axis.  No leg is looked at more than three times, however many laps there are.
 */
extern bool shape_meets(const Shape *shape, const Motion *motion, double after,
						double at, double margin, double *time);

/*
 * The same, calling poll before each leg that comes near the shape.  The longest motion,
 * winding through the largest outline, can take seconds.
 */
extern bool shape_meets_polling(const Shape *shape, const Motion *motion, double after,
								double at, double margin, void (*poll)(void),
								double *time);

#endif /* PLANETREE_SHAPE_H */
