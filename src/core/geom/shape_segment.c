/*
 * shape_segment.c
 *		Where a straight segment first comes within a margin of a shape.
 *
 * Along a line, the distance to a convex solid is a convex function.  Newton's method
 * never steps past the first root of such a function, so it cannot skip a solid, however
 * thin.  It reaches a flat face in one step, and at worst, on a graze, halves the way that
 * is left.  A prism, and a cone wider than a hemisphere, are not convex, so they are taken
 * in parts.
 *
 * A point of the segment is rounded, and may miss a surface that the segment goes through.
 * So a gap counts as closed once it is down to the rounding of the coordinates.
 */
#include "core/geom/shape_segment.h"

#include <float.h>

#include "core/base/contract.h"
#include "core/geom/shape_private.h"

#define NO_CONTACT INFINITY

/* Each step divides the product of gap and slope by four, so this is never reached. */
#define MAX_STEPS 200

typedef struct Approach
{
	const Shape	 *shape;
	const double *start;
	double		  way[3];
	double		  margin;
	double		  scale; /* of the coordinates that go into a gap */
	const Corner *edge;	 /* of a prism: the one whose wall is being approached */
} Approach;

/* What is left to go at a point, and its derivative by the fraction. */
typedef struct Gap
{
	double size;
	double slope;
} Gap;

/* The size must be convex along the part of the segment that is searched. */
typedef Gap (*GapFunction)(const Approach *approach, const double p[3]);

static void
point_at(const Approach *approach, double fraction, double p[3])
{
	for (int i = 0; i < 3; i++)
		p[i] = approach->start[i] + approach->way[i] * fraction;
}

static double
tolerance(const Approach *approach)
{
	return 16 * DBL_EPSILON * approach->scale;
}

static double
largest(const double v[3])
{
	return greater(greater(fabs(v[0]), fabs(v[1])), fabs(v[2]));
}

static Gap
gap_at(const Approach *approach, GapFunction measure, double fraction)
{
	double p[3];

	point_at(approach, fraction, p);
	return measure(approach, p);
}

/*
 * Going from one fraction to another, in either direction, where does the gap close?
 *
 * On a shallow approach, rounding can carry a step well past a corner that the segment just
 * touches.  So before giving up, we try a step that aims a little short.
 */
static double
close_gap(const Approach *approach, GapFunction measure, double from, double to)
{
	double direction = to < from ? -1 : 1;
	double fraction = from;
	double short_of = NO_CONTACT;

	for (int step = 0; step < MAX_STEPS; step++)
	{
		Gap gap = gap_at(approach, measure, fraction);

		if (gap.size <= (step == 0 ? 0 : tolerance(approach)))
			return fraction;
		if (fraction == to || !(gap.slope * direction < 0))
			break;
		short_of =
			fraction - greater(gap.size - tolerance(approach) / 2, 0) / gap.slope;
		fraction -= gap.size / gap.slope;
		if ((to - fraction) * direction < 0)
			fraction = to;
	}
	if (short_of != NO_CONTACT && (to - short_of) * direction >= 0 &&
		gap_at(approach, measure, short_of).size <= tolerance(approach))
		return short_of;
	return NO_CONTACT;
}

/* The gap, from two perpendicular parts of the distance and their derivatives. */
static Gap
gap_of_parts(const Approach *approach, double a, double a_slope, double b,
			 double b_slope)
{
	double distance = length_of(a, b);

	return (Gap){distance - approach->margin,
				 distance > 0 ? a / distance * a_slope + b / distance * b_slope : 0};
}

/* The gap to a ball around the end of an offset, which changes by way. */
static Gap
gap_of_offset(const Approach *approach, const double offset[3], const double way[3],
			  double radius)
{
	double length = sqrt(dot(offset, offset));

	return (Gap){length - radius - approach->margin,
				 length > 0 ? dot(offset, way) / length : 0};
}

static Gap
ball_gap(const Approach *approach, const double p[3], double radius)
{
	double offset[3];

	subtract(offset, p, approach->shape->origin);
	return gap_of_offset(approach, offset, approach->way, radius);
}

static Gap
sphere_gap(const Approach *approach, const double p[3])
{
	return ball_gap(approach, p, ((const ShapeSphere *) approach->shape)->radius);
}

static Gap
cylinder_gap(const Approach *approach, const double p[3])
{
	const ShapeCylinder *cylinder = (const ShapeCylinder *) approach->shape;
	double				 offset[3];
	double				 length;

	subtract(offset, p, cylinder->shape.origin);
	offset[2] = 0;
	length = length_of(offset[0], offset[1]);
	return gap_of_parts(approach, greater(length - cylinder->radius, 0),
						length > 0 ? dot(offset, approach->way) / length : 0,
						cylinder_beyond(cylinder, p[2]), approach->way[2]);
}

static Gap
box_gap(const Approach *approach, const double p[3])
{
	const ShapeBox *box = (const ShapeBox *) approach->shape;
	double			offset[3];
	double			way[3];

	box_offset(box, p, offset);
	box_unturn(box, approach->way, way);
	return gap_of_offset(approach, offset, way, 0);
}

/* The derivatives of a point's numbers.  On the axis, aside has none, and 0 will do. */
static ConePoint
cone_slopes(const Approach *approach, const double p[3])
{
	const ShapeCone *cone = (const ShapeCone *) approach->shape;
	double			 to_p[3];
	double			 cross[3];
	double			 cross_slope[3];
	double			 length;

	subtract(to_p, p, cone->shape.origin);
	cross_product(cross, to_p, cone->axis);
	cross_product(cross_slope, approach->way, cone->axis);
	length = sqrt(dot(cross, cross));
	return cone_point_of(cone, dot(approach->way, cone->axis),
						 length > 0 ? dot(cross, cross_slope) / length : 0);
}

static Gap
range_gap(const Approach *approach, const double p[3])
{
	return ball_gap(approach, p, ((const ShapeCone *) approach->shape)->range);
}

/* This follows the cases of the distance to a cone. */
static Gap
cone_gap(const Approach *approach, const double p[3])
{
	const ShapeCone *cone = (const ShapeCone *) approach->shape;
	ConePoint		 point = cone_point(cone, p);
	ConePoint		 slopes;

	if (cone_faces(cone, &point))
		return range_gap(approach, p);
	if (point.along <= 0)
		return ball_gap(approach, p, 0);
	slopes = cone_slopes(approach, p);
	return gap_of_parts(approach, point.outside, slopes.outside,
						greater(point.along - cone->range, 0), slopes.along);
}

/* The gap to the part of a wide cone's hollow that is beyond the margin. */
static Gap
hollow_gap(const Approach *approach, const double p[3])
{
	const ShapeCone *cone = (const ShapeCone *) approach->shape;

	return (Gap){approach->margin - cone_point(cone, p).outside,
				 -cone_slopes(approach, p).outside};
}

/*
 * The gap to the circle at a cone's rim.  Its slope is adjusted to give Newton's step for
 * the square of the distance, whose convex and concave stretches are known.
 */
static Gap
rim_gap(const Approach *approach, const double p[3])
{
	const ShapeCone *cone = (const ShapeCone *) approach->shape;
	ConePoint		 point = cone_point(cone, p);
	ConePoint		 slopes = cone_slopes(approach, p);
	Gap				 gap = gap_of_parts(approach, point.outside, slopes.outside,
										point.along - cone->range, slopes.along);

	gap.slope *= 2 * (gap.size + approach->margin) / (gap.size + 2 * approach->margin);
	return gap;
}

static Gap
rim_depth(const Approach *approach, const double p[3])
{
	Gap gap = rim_gap(approach, p);

	return (Gap){-gap.size, -gap.slope};
}

/*
 * The squared distance to a circle of radius r is a quadratic less 2 * r * s, where s is
 * the distance from its axis.  So it is concave only on one stretch, where s cubed is below
 * r * (least s)^2 * (the part of the way that is across the axis)^2.  Within that stretch
 * we search backward from its end, for the way out of the margin.
 */
static double
rim_contact(const Approach *approach)
{
	const ShapeCone *cone = (const ShapeCone *) approach->shape;
	double			 to_start[3];
	double			 start[3];
	double			 way[3];
	double			 speed;
	double			 first = 1;
	double			 last = 1;
	double			 fraction;
	double			 p[3];

	subtract(to_start, approach->start, cone->shape.origin);
	cross_product(start, to_start, cone->axis);
	cross_product(way, approach->way, cone->axis);
	speed = sqrt(dot(way, way));
	if (speed > 0)
	{
		double across =
			speed / cone->axis_length / sqrt(dot(approach->way, approach->way));
		double nearest =
			lesser(greater(-dot(start, way) / speed / speed, -1e300), 1e300);
		double least;
		double widest;
		double half;

		for (int i = 0; i < 3; i++)
			p[i] = start[i] + way[i] * nearest;
		least = sqrt(dot(p, p)) / cone->axis_length;
		widest = cbrt(cone->range * cone->half_angle.sin) *
				 cbrt(least * across * least * across);

		/* A segment that crosses the axis has a kink there, which this keeps inside. */
		half =
			(sqrt(greater(widest * widest - least * least, 0)) + tolerance(approach)) *
			cone->axis_length / speed;
		first = lesser(greater(nearest - half, 0), 1);
		last = lesser(greater(nearest + half, 0), 1);
	}

	fraction = close_gap(approach, rim_gap, 0, first);
	if (fraction <= 1)
		return fraction;
	if (gap_at(approach, rim_gap, last).size <= 0)
		return lesser(close_gap(approach, rim_depth, last, first), last);
	return close_gap(approach, rim_gap, last, 1);
}

static bool
touches_at(const Approach *approach, double fraction)
{
	double p[3];

	if (fraction > 1)
		return false;
	point_at(approach, fraction, p);
	return shape_contains(approach->shape, p,
						  approach->margin + 2 * tolerance(approach));
}

/*
 * A cone that is wider than a hemisphere is a ball with a convex hollow.  It is met from
 * outside the ball, or on the way out of the hollow, or at the rim between the two.
 */
static double
wide_cone_contact(const Approach *approach)
{
	double fraction = close_gap(approach, range_gap, 0, 1);

	if (fraction > 1 || touches_at(approach, fraction))
		return fraction;
	fraction = close_gap(approach, hollow_gap, 1, 0);
	if (!touches_at(approach, fraction))
		fraction = NO_CONTACT;
	return approach->margin > 0 ? lesser(fraction, rim_contact(approach)) : fraction;
}

/* The gap to the upright wall on one edge of a prism. */
static Gap
wall_gap(const Approach *approach, const double p[3])
{
	const ShapePrism *prism = (const ShapePrism *) approach->shape;
	Corner			  away;
	double flat = outline_edge_distance(approach->edge, (Corner){p[0], p[1]}, &away);

	return gap_of_parts(approach, flat,
						away.x * approach->way[0] + away.y * approach->way[1],
						beyond(p[2], prism->bottom, prism->top), approach->way[2]);
}

/* Narrow a span of fractions to where one coordinate is from lo to hi. */
static inline bool
clip(const Approach *approach, int axis, double lo, double hi, double span[2])
{
	double start = approach->start[axis];
	double way = approach->way[axis];

	if (way == 0)
		return start >= lo && start <= hi;
	span[0] = greater(span[0], ((way > 0 ? lo : hi) - start) / way);
	span[1] = lesser(span[1], ((way > 0 ? hi : lo) - start) / way);
	return span[0] <= span[1];
}

/* A quick test: does the whole segment stay more than reach to one side of an edge's line? */
static inline bool
stays_aside(const Approach *approach, const Corner edge[2], double reach)
{
	Corner way = {edge[1].x - edge[0].x, edge[1].y - edge[0].y};
	double clear = reach * (fabs(way.x) + fabs(way.y)) + DBL_MIN;
	double start = way.x * (approach->start[1] - edge[0].y) -
				   way.y * (approach->start[0] - edge[0].x);
	double end = start + (way.x * approach->way[1] - way.y * approach->way[0]);

	return lesser(start, end) > clear || greater(start, end) < -clear;
}

/* The least of best and the contacts with the walls of a group, within a span. */
static double
walls_contact(Approach *approach, const Outline *outline, int level, int first,
			  const double span[2], double best)
{
	double reach = approach->margin + 2 * tolerance(approach);

	for (int i = first; i < outline_group_end(outline, level, first); i++)
	{
		FlatBox box = outline_box(outline, level, i);
		double	part[2] = {span[0], lesser(span[1], best)};

		if (level == 0 && stays_aside(approach, &outline->corners[i], reach))
			continue;
		if (!clip(approach, 0, box.lo.x - reach, box.hi.x + reach, part) ||
			!clip(approach, 1, box.lo.y - reach, box.hi.y + reach, part) ||
			part[0] > part[1])
			continue;
		if (level > 0)
			best = walls_contact(approach, outline, level - 1, i * OUTLINE_FANOUT, part,
								 best);
		else
		{
			approach->edge = &outline->corners[i];
			best = lesser(close_gap(approach, wall_gap, 0, lesser(best, 1)), best);
		}
	}
	return best;
}

/* A prism is met at its top or bottom, or else at one of its walls. */
static double
prism_contact(Approach *approach)
{
	const ShapePrism *prism = (const ShapePrism *) approach->shape;
	Outline			  outline = outline_view(prism->outline, prism->shape.corners);
	double			  reach;
	double			  span[2] = {0, 1};
	double			  p[3];

	if (clip(approach, 2, prism->bottom - approach->margin,
			 prism->top + approach->margin, span))
	{
		point_at(approach, span[0], p);
		if (outline_within(&outline, (Corner){p[0], p[1]}, 0, 0))
			return span[0];
	}

	approach->scale +=
		greater(prism->box.hi.x - prism->box.lo.x, prism->box.hi.y - prism->box.lo.y);
	reach = approach->margin + 2 * tolerance(approach);
	span[0] = 0;
	span[1] = 1;
	if (!clip(approach, 2, prism->bottom - reach, prism->top + reach, span))
		return NO_CONTACT;
	return walls_contact(approach, &outline, outline.top, 0, span, NO_CONTACT);
}

static double
contact_by_kind(Approach *approach)
{
	switch ((ShapeKind) approach->shape->kind)
	{
		case SHAPE_SPHERE:
			return close_gap(approach, sphere_gap, 0, 1);
		case SHAPE_CYLINDER:
			return close_gap(approach, cylinder_gap, 0, 1);
		case SHAPE_BOX:
			return close_gap(approach, box_gap, 0, 1);
		case SHAPE_PRISM:
			return prism_contact(approach);
		case SHAPE_CONE:
			if (((const ShapeCone *) approach->shape)->half_angle.cos < 0)
				return wide_cone_contact(approach);
			return close_gap(approach, cone_gap, 0, 1);
	}
	CORE_ASSERT(false);
	return NO_CONTACT;
}

double
shape_first_contact(const Shape *shape, const double a[3], const double b[3],
					double margin)
{
	Approach approach = {.shape = shape, .start = a, .margin = margin};
	double	 fraction;

	CORE_ASSERT(margin >= 0);

	if (shape_contains(shape, a, margin))
		return 0;
	subtract(approach.way, b, a);
	if (largest(approach.way) == 0)
		return NO_CONTACT;

	/* A prism's origin may be at a height that has no bearing on any gap. */
	approach.scale = greater(largest(a), largest(b)) + margin +
					 (shape->kind == SHAPE_PRISM ? 0 : largest(shape->origin));
	fraction = contact_by_kind(&approach);
	return fraction > 1 && shape_contains(shape, b, margin) ? 1 : fraction;
}
