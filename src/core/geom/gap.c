/*
 * gap.c
 *		How far an upright segment, a body's axis, is from a triangle.
 *
 * The widest gap is across the face, or along the shortest line from one of its edges.
 */
#include "core/geom/gap.h"

#include "core/base/contract.h"

static inline double
clamp(double value, double low, double high)
{
	return lesser(greater(value, low), high);
}

/* Remove from u its part along a line, whose squared length is given. */
static inline Vec3
square_to(Vec3 u, Vec3 line, double length2)
{
	return vec3_along(u, line, -vec3_dot(u, line) / length2);
}

/*
 * A thin triangle's cross product is mostly rounding.  A normal that leans across the
 * triangle does no harm, but one that leans along it would be off by the triangle's
 * whole length.  So make it square to the longest edge.
 */
static Vec3
normal_of(const Vec3 edge[3])
{
	Vec3   cross = vec3_cross(edge[0], edge[1]);
	Vec3   normal = vec3_unit(cross);
	double size[3] = {vec3_magnitude(edge[0]), vec3_magnitude(edge[1]),
					  vec3_magnitude(edge[2])};

	if (4 * vec3_magnitude(cross) < size[0] * size[1])
	{
		int longest = size[1] > size[0];

		if (size[2] > size[longest])
			longest = 2;
		normal = vec3_unit(square_to(normal, vec3_unit(edge[longest]), 1));
	}
	return normal.z < 0 ? vec3_scale(normal, -1) : normal;
}

void
triangle_set(Triangle *triangle, const Face *face, Vec3 origin)
{
	Vec3 extent = {0, 0, 0};

	for (int c = 0; c < 3; c++)
	{
		Vec3 corner = vec3_load(face->corner[c]);

		triangle->corner[c] = vec3_sub(corner, origin);
		triangle->edge[c] = vec3_sub(vec3_load(face->corner[(c + 1) % 3]), corner);
		extent = vec3_max(extent, vec3_abs(triangle->corner[c]));
	}
	triangle->normal = normal_of(triangle->edge);

	/* Sixteen roundings of a corner's offset, and two of a position. */
	triangle->blur = vec3_along(vec3_scale(extent, 0x1p-49), vec3_abs(origin), 0x1p-52);
}

static inline Gap
gap_along(const Triangle *triangle, Vec3 base, double height, Vec3 normal)
{
	double width = INFINITY;

	for (int c = 0; c < 3; c++)
		width = lesser(vec3_dot(normal, vec3_sub(base, triangle->corner[c])), width);
	return (Gap){normal, width + lesser(normal.z, 0) * height};
}

/*
 * The gap along the face's own normal, on the side where it is wider, or else on the
 * upper side.  It is negative if the axis reaches to both sides.
 */
Gap
gap_across_face(const Triangle *triangle, Vec3 base, double height)
{
	Gap above = gap_along(triangle, base, height, triangle->normal);
	Gap below;

	if (above.width > 0)
		return above;
	below = gap_along(triangle, base, height, vec3_scale(triangle->normal, -1));
	return below.width > above.width ? below : above;
}

/* Is the point straight over or under the face, by more than rounding can explain? */
static inline bool
plainly_over(const Triangle *triangle, Vec3 point)
{
	double least = INFINITY;
	double most = -INFINITY;
	double error = 0;

	for (int c = 0; c < 3; c++)
	{
		Vec3   offset = vec3_sub(point, triangle->corner[c]);
		double side = vec3_dot(vec3_cross(triangle->edge[c], offset), triangle->normal);

		least = lesser(side, least);
		most = greater(side, most);
		error += vec3_magnitude(triangle->edge[c]) * vec3_magnitude(offset) * 0x1p-45;
	}
	return least > error || most < -error;
}

/*
 * The shortest vector to a point from an edge, given the point's offsets from the two
 * ends.  Each end is judged by its own offset, and the result is made square to the
 * edge twice, because a lean along a long edge would narrow the gap.
 */
static inline Vec3
from_line_segment(Vec3 edge, Vec3 from_start, Vec3 from_end)
{
	double length2 = vec3_dot(edge, edge);

	if (vec3_dot(from_start, edge) <= 0 || length2 < 0x1p-1000)
		return from_start;
	if (vec3_dot(from_end, edge) >= 0)
		return from_end;
	return square_to(square_to(from_start, edge, length2), edge, length2);
}

/*
 * The shortest vector to the axis from the edge that starts at corner c.  Find the
 * point of the edge that is nearest when seen from above.  If the axis does not reach
 * the height of that point, the end of the axis on that side is nearest.
 */
static inline Vec3
from_edge(const Triangle *triangle, int c, Vec3 base, double height)
{
	Vec3 edge = triangle->edge[c];
	Vec3 from_start = vec3_sub(base, triangle->corner[c]);
	Vec3 from_end = vec3_sub(base, triangle->corner[(c + 1) % 3]);

	if (height > 0)
	{
		Vec3   flat = vec3_flat(edge);
		double part = clamp(vec3_dot(from_start, flat) / vec3_dot(flat, flat), 0, 1);
		double rise = part < 1 ? edge.z * part - from_start.z : -from_end.z;

		if (rise >= height)
		{
			from_start.z += height;
			from_end.z += height;
		}
		else if (rise > 0)
			return from_line_segment(flat, vec3_flat(from_start), vec3_flat(from_end));
	}
	return from_line_segment(edge, from_start, from_end);
}

/*
 * The widest gap.  Also set *distance to the same number, but as a plain root where an
 * edge is nearest, so that it is exact on a grid.
 */
static inline Gap
measure(const Triangle *triangle, Vec3 base, double height, double *distance)
{
	Gap	   best = gap_across_face(triangle, base, height);
	Vec3   end = {base.x, base.y, best.normal.z < 0 ? base.z + height : base.z};
	Vec3   line[3];
	double length2[3];
	double least2 = INFINITY;
	double width_across = best.width;

	CORE_ASSERT(height >= 0 && height <= GAP_MAX_HEIGHT);

	*distance = greater(best.width, 0);
	if (best.width >= 0 && plainly_over(triangle, end))
		return best;

	for (int c = 0; c < 3; c++)
	{
		line[c] = from_edge(triangle, c, base, height);
		length2[c] = vec3_dot(line[c], line[c]);
		least2 = lesser(length2[c], least2);
	}

	/* Of lines that are about as short, rounding may not favor the right one. */
	for (int c = 0; c < 3; c++)
	{
		if (length2[c] > 0 && length2[c] <= least2 * (1 + 0x1p-10))
		{
			Gap gap = gap_along(triangle, base, height, vec3_unit(line[c]));

			if (gap.width > best.width)
				best = gap;
		}
	}
	if (best.width > greater(width_across, 0))
		*distance = best.width > sqrt(least2) - triangle_grain(triangle, best.normal)
						? sqrt(least2)
						: best.width;
	return best;
}

Gap
gap_widest(const Triangle *triangle, Vec3 base, double height)
{
	double distance;

	return measure(triangle, base, height, &distance);
}

/* The distance from a face to the axis that stands on base. */
double
gap_distance(const Face *face, Vec3 base, double height)
{
	Triangle triangle;
	double	 distance;

	triangle_set(&triangle, face, base);
	(void) measure(&triangle, (Vec3){0, 0, 0}, height, &distance);
	return distance;
}

/* The point of a face that is nearest to the given one. */
Vec3
gap_nearest_point(const Face *face, Vec3 point)
{
	Triangle triangle;
	Gap		 gap;

	triangle_set(&triangle, face, point);
	gap = gap_widest(&triangle, (Vec3){0, 0, 0}, 0);
	return vec3_along(point, gap.normal, -greater(gap.width, 0));
}
