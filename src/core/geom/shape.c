/*
 * shape.c
 *		The distance from a point to a shape, and the box around a shape.
 *
 * Distances are computed from differences to the shape's origin or corners, so their error
 * is a few units in the last place of the shape's size plus the distance, wherever the
 * shape is.  With no margin, a sphere holds exactly what planeitem_within() accepts.
 */
#include "core/base/contract.h"
#include "core/geom/shape_private.h"

static inline double
sphere_distance(const ShapeSphere *sphere, const double p[3])
{
	return greater(geom_distance(p, sphere->shape.origin) - sphere->radius, 0);
}

static inline double
cylinder_distance(const ShapeCylinder *cylinder, const double p[3])
{
	double flat = geom_flat_distance(p, cylinder->shape.origin) - cylinder->radius;

	if (cylinder->height < 0)
		return greater(flat, 0);
	return length_of(greater(flat, 0), cylinder_beyond(cylinder, p[2]));
}

static inline double
box_distance(const ShapeBox *box, const double p[3])
{
	double offset[3];

	box_offset(box, p, offset);
	return sqrt(dot(offset, offset));
}

static inline double
cone_distance(const ShapeCone *cone, const double p[3])
{
	ConePoint point = cone_point(cone, p);
	double	  from_apex = geom_distance(p, cone->shape.origin);

	if (cone_faces(cone, &point))
		return greater(from_apex - cone->range, 0);
	if (point.along <= 0 || cone->range == 0)
		return from_apex;
	return length_of(point.outside, greater(point.along - cone->range, 0));
}

static double
prism_distance(const ShapePrism *prism, const double p[3])
{
	Outline outline = outline_view(prism->outline, prism->shape.corners);

	return length_of(outline_distance(&outline, (Corner){p[0], p[1]}),
					 beyond(p[2], prism->bottom, prism->top));
}

/* Inlined, it would give every kind of shape its stack frame. */
static __attribute__((noinline)) bool
prism_contains(const ShapePrism *prism, const double p[3], double margin)
{
	double	dz = beyond(p[2], prism->bottom, prism->top);
	double	dx = beyond(p[0], prism->box.lo.x, prism->box.hi.x);
	double	dy = beyond(p[1], prism->box.lo.y, prism->box.hi.y);
	Outline outline;

	if (!(length_of(0, dz) <= margin) ||
		greater(fabs(dx), fabs(dy)) > geom_widen(margin))
		return false;
	outline = outline_view(prism->outline, prism->shape.corners);
	return outline_within(&outline, (Corner){p[0], p[1]}, dz, margin);
}

double
shape_distance(const Shape *shape, const double p[3])
{
	switch ((ShapeKind) shape->kind)
	{
		case SHAPE_SPHERE:
			return sphere_distance((const ShapeSphere *) shape, p);
		case SHAPE_CYLINDER:
			return cylinder_distance((const ShapeCylinder *) shape, p);
		case SHAPE_BOX:
			return box_distance((const ShapeBox *) shape, p);
		case SHAPE_PRISM:
			return prism_distance((const ShapePrism *) shape, p);
		case SHAPE_CONE:
			return cone_distance((const ShapeCone *) shape, p);
	}
	CORE_ASSERT(false);
	return INFINITY;
}

/* A search calls this for rows on both sides of the surface, so the usual cases do not branch on which. */
bool
shape_contains(const Shape *shape, const double p[3], double margin)
{
	if (shape->kind == SHAPE_SPHERE)
		return (geom_distance(p, shape->origin) -
					((const ShapeSphere *) shape)->radius <=
				margin) &
			   (margin >= 0);
	if (shape->kind == SHAPE_CYLINDER && ((const ShapeCylinder *) shape)->height < 0)
		return (geom_flat_distance(p, shape->origin) -
					((const ShapeCylinder *) shape)->radius <=
				margin) &
			   (margin >= 0);
	if (shape->kind == SHAPE_PRISM)
		return prism_contains((const ShapePrism *) shape, p, margin);
	return shape_distance(shape, p) <= margin;
}

/*
 * Set one axis of a box to reach so far below and above the origin, and a little farther:
 * for the rounding in a distance to a shape of this size, and in the sums here.
 */
static void
set_axis(GeomBox *bounds, const Shape *shape, int axis, double below, double above,
		 double size)
{
	double origin = shape->origin[axis];
	double slack = size * 1e-14 + fabs(origin) * 0x1p-51 + 1e-150;

	bounds->lo[axis] = origin - (below + slack);
	bounds->hi[axis] = origin + (above + slack);
}

/*
 * How far a cone of range 1 reaches in a direction, given the cosine and the sine of the
 * angle between that and its axis.
 */
static double
cone_reach(const Turn *half_angle, double cosine, double sine)
{
	if (cosine >= half_angle->cos)
		return 1;
	return greater(cosine * half_angle->cos + sine * half_angle->sin, 0);
}

static void
cone_bounds(const ShapeCone *cone, GeomBox *bounds)
{
	for (int i = 0; i < 3; i++)
	{
		double cosine = cone->axis[i] / cone->axis_length;
		double sine = length_of(cone->axis[(i + 1) % 3], cone->axis[(i + 2) % 3]) /
					  cone->axis_length;

		set_axis(bounds, &cone->shape, i,
				 cone->range * cone_reach(&cone->half_angle, -cosine, sine),
				 cone->range * cone_reach(&cone->half_angle, cosine, sine),
				 cone->range);
	}
}

static void
box_bounds(const ShapeBox *box, GeomBox *bounds)
{
	const double *half = box->half;

	for (int i = 0; i < 2; i++)
	{
		double reach = half[i] * fabs(box->yaw.cos) + half[1 - i] * fabs(box->yaw.sin);

		set_axis(bounds, &box->shape, i, reach, reach, half[0] + half[1]);
	}
	set_axis(bounds, &box->shape, 2, half[2], half[2], half[2]);
}

static void
cylinder_bounds(const ShapeCylinder *cylinder, GeomBox *bounds)
{
	double radius = cylinder->radius;
	double base = cylinder->shape.origin[2];

	for (int i = 0; i < 2; i++)
		set_axis(bounds, &cylinder->shape, i, radius, radius, radius);
	bounds->lo[2] = cylinder->height < 0 ? -INFINITY : base;
	bounds->hi[2] = cylinder->height < 0 ? INFINITY : base + cylinder->height;
}

GeomBox
shape_bounds(const Shape *shape)
{
	GeomBox bounds = geom_box_empty();

	switch ((ShapeKind) shape->kind)
	{
		case SHAPE_SPHERE:
		{
			double radius = ((const ShapeSphere *) shape)->radius;

			for (int i = 0; i < 3; i++)
				set_axis(&bounds, shape, i, radius, radius, radius);
			break;
		}
		case SHAPE_CYLINDER:
			cylinder_bounds((const ShapeCylinder *) shape, &bounds);
			break;
		case SHAPE_BOX:
			box_bounds((const ShapeBox *) shape, &bounds);
			break;
		case SHAPE_PRISM:
		{
			const ShapePrism *prism = (const ShapePrism *) shape;

			bounds = (GeomBox){{prism->box.lo.x, prism->box.lo.y, prism->bottom},
							   {prism->box.hi.x, prism->box.hi.y, prism->top}};
			break;
		}
		case SHAPE_CONE:
			cone_bounds((const ShapeCone *) shape, &bounds);
			break;
	}
	return bounds;
}
