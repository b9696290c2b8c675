/*
 * face.c
 *		Triangles, and the definition of what they block.
 *
 * The "height" of a point over a face is measured along the face's normal, and
 * multiplied by twice the face's area.  It is positive in front.  A segment from height
 * ha to height hb reaches height zero at the fraction ha / (ha - hb).
 */
#include "core/geom/face.h"

#include "core/geom/orient.h"
#include "core/geom/vec3.h"

/* Make a face in its stored form.  The caller has checked the coordinates. */
Face
face_make(const double a[3], const double b[3], const double c[3], bool two_sided)
{
	Face face = {.two_sided = two_sided};

	/* Adding zero turns -0 into 0. */
	for (int i = 0; i < 3; i++)
	{
		face.corner[0][i] = a[i] + 0.0;
		face.corner[1][i] = b[i] + 0.0;
		face.corner[2][i] = c[i] + 0.0;
	}
	return face;
}

/* Could face_make() have made this from legal coordinates?  It may be any bytes. */
bool
face_is_valid(const Face *face)
{
	for (int i = 0; i < 9; i++)
	{
		double value = face->corner[i / 3][i % 3];

		if (!(fabs(value) <= GEOM_MAX_COORDINATE) || (value == 0 && signbit(value)))
			return false;
	}
	return face->two_sided <= 1;
}

/* False if the corners lie in one line, so that the face blocks nothing. */
bool
face_has_area(const Face *face)
{
	for (int axis = 0; axis < 3; axis++)
	{
		if (orient_along(axis, face->corner[0], face->corner[1], face->corner[2]) != 0)
			return true;
	}
	return false;
}

/* Order faces in an arbitrary but total way. */
int
face_compare(const Face *a, const Face *b)
{
	for (int i = 0; i < 9; i++)
	{
		double x = a->corner[i / 3][i % 3];
		double y = b->corner[i / 3][i % 3];

		if (x != y)
			return x < y ? -1 : 1;
	}
	return (a->two_sided > b->two_sided) - (a->two_sided < b->two_sided);
}

/* The definition of face_blocks(), as five exact orientation tests. */
static bool
blocks_exactly(const Face *face, const double a[3], const double b[3])
{
	const double *p = face->corner[0];
	const double *q = face->corner[1];
	const double *r = face->corner[2];
	int			  side = orient_space(p, q, r, a);

	if (side == 0 || (side < 0 && !face->two_sided) ||
		orient_space(p, q, r, b) != -side)
		return false;

	/* The line must not pass outside any edge. */
	return orient_space(p, a, b, q) != side && orient_space(q, a, b, r) != side &&
		   orient_space(r, a, b, p) != side;
}

static inline Vec3
between(const double from[3], const double to[3])
{
	return vec3_sub(vec3_load(to), vec3_load(from));
}

/*
 * Estimate the definition's five determinants together, with one coarse bound
 * on their errors, and fold them into one number: by how much the segment
 * misses.  Nearly every call then takes a single, predictable branch.
 *
 * The terms of any determinant add up to less than a quarter of size, and each
 * is rounded at most ten times.  If anything overflows, size does.
 */
bool
face_blocks(const Face *face, const double a[3], const double b[3])
{
	Vec3   u = between(face->corner[0], face->corner[1]);
	Vec3   v = between(face->corner[0], face->corner[2]);
	Vec3   start = between(face->corner[0], a);
	Vec3   way = between(a, b);
	Vec3   normal = vec3_cross(u, v);
	Vec3   moment = vec3_cross(start, way);
	double span = vec3_magnitude(u) + vec3_magnitude(v);
	double reach = vec3_magnitude(start) + vec3_magnitude(way);
	double size = 4 * span * reach * (span + reach);
	double error = size * ORIENT_RELATIVE_ERROR + ORIENT_ABSOLUTE_ERROR;

	double rise = vec3_dot(normal, way);
	double from = vec3_dot(normal, start);
	double to = from + rise;
	double first_edge = vec3_dot(moment, u);
	double last_edge = -vec3_dot(moment, v);
	double far_edge = rise - first_edge - last_edge;

	double same_side = greater(lesser(from, to), -greater(from, to));
	double outside = lesser(greater(greater(first_edge, last_edge), far_edge),
							-lesser(lesser(first_edge, last_edge), far_edge));
	double miss = greater(same_side, outside);

	if (miss > error)
		return false;
	if (miss < -error)
		return face->two_sided || from > 0;
	return blocks_exactly(face, a, b);
}

/*
 * Bound the fraction of the way from a to b at which the segment meets the face.  This
 * is cheap, and usually spares the exact face_compare_hits().
 */
void
face_fraction_bounds(const Face *face, const double a[3], const double b[3],
					 double *low, double *high)
{
	Cross	 cross = orient_cross(face->corner[0], face->corner[1], face->corner[2]);
	Estimate from = orient_estimate(&cross, face->corner[0], a);
	Estimate to = orient_estimate(&cross, face->corner[0], b);
	double	 ha = fabs(from.value);
	double	 hb = fabs(to.value);
	double	 least = ha > from.error ? ha - from.error : 0;
	double	 most = ha + from.error;

	*low = 0;
	*high = 1;
	if (!(most + hb + to.error < 1e300))
		return;

	/* The margins cover the rounding and the underflow of these very lines. */
	*low = least / (least + hb + to.error) * (1 - 0x1p-48) - 0x1p-1000;
	if (hb > to.error)
		*high = most / (most + (hb - to.error)) * (1 + 0x1p-48) + 0x1p-1000;
}

/* A face's normal, and the heights of a segment's ends over it. */
typedef struct Crossing
{
	Exact normal[3];
	Exact from;
	Exact to;
} Crossing;

static void
measure(Crossing *crossing, const Face *face, const double a[3], const double b[3])
{
	orient_exact_cross(crossing->normal, face->corner[0], face->corner[1],
					   face->corner[2]);
	orient_exact_dot(&crossing->from, crossing->normal, face->corner[0], a);
	orient_exact_dot(&crossing->to, crossing->normal, face->corner[0], b);
}

/* Negative if the segment meets first before second, zero if at the same point. */
int
face_compare_hits(const Face *first, const Face *second, const double a[3],
				  const double b[3])
{
	Crossing x;
	Crossing y;
	Exact	 order;

	measure(&x, first, a, b);
	measure(&y, second, a, b);

	/* The fraction grows with |ha / hb|. */
	exact_determinant(&order, &x.from, &x.to, &y.from, &y.to);
	return order.sign * x.from.sign * y.to.sign;
}

/* Find where the segment meets the face.  Each number is rounded only at the end. */
void
face_hit(const Face *face, const double a[3], const double b[3], FaceHit *hit)
{
	Crossing crossing;
	Exact	 drop;

	measure(&crossing, face, a, b);
	exact_subtract(&drop, &crossing.from, &crossing.to);
	hit->fraction = exact_quotient(&crossing.from, &drop);

	/* Not a + fraction * (b - a), which would miss even an axis-aligned wall. */
	for (int i = 0; i < 3; i++)
	{
		Exact start;
		Exact end;
		Exact weighted;

		exact_set(&start, a[i]);
		exact_set(&end, b[i]);
		exact_determinant(&weighted, &crossing.from, &crossing.to, &start, &end);
		hit->point[i] = exact_quotient(&weighted, &drop);
		crossing.normal[i].sign *= crossing.from.sign;
	}
	exact_direction(crossing.normal, hit->normal);
}

/*
 * Does the upright line through x and y meet the face, edges and corners included, at a
 * single point?  If so, set *z to the height of that point, rounded only at the end.
 */
bool
face_level_at(const Face *face, double x, double y, double *z)
{
	const double *p = face->corner[0];
	const double *q = face->corner[1];
	const double *r = face->corner[2];
	const double  foot[3] = {x, y, 0};
	int			  winding = orient_along(2, p, q, r);
	Exact		  normal[3];
	Exact		  height;

	if (winding == 0 || orient_along(2, p, q, foot) == -winding ||
		orient_along(2, q, r, foot) == -winding ||
		orient_along(2, r, p, foot) == -winding)
		return false;

	*z = p[2];
	if (q[2] != p[2] || r[2] != p[2])
	{
		orient_exact_cross(normal, p, q, r);
		orient_exact_dot(&height, normal, foot, p);
		*z = exact_quotient(&height, &normal[2]);
	}
	return true;
}
