/*
 * step.c
 *		Is what a walker has run into a step, and where is its top?
 *
 * The usual test lifts the body, moves it on, drops it, and looks at what it lands on.
 * But a slow capsule lands on the step's edge, whose contact is as steep as a cliff's.
 * Refusing that stops slow walkers on stairs, and allowing it lets them up any slope a
 * step at a time.  So we judge the obstacle itself, whatever the speed: follow its
 * surface up to a foothold, which is a point that nothing too steep rises from.
 */
#include "core/bsp/step.h"

/* An obstacle whose side has more faces than this, one above another, is not a step. */
#define MAX_FACES_UP 32

/* How many points under a body are searched for the tread that it stands over. */
#define TREAD_PROBES 8

/* Detail that is smaller than this does not count. */
static double
detail(const Terrain *terrain, Vec3 point)
{
	return terrain->radius / 32 + lesser(terrain->step, 1024 * terrain->radius) / 4096 +
		   vec3_magnitude(point) * 0x1p-32 + 0x1p-40;
}

/*
 * A face that rises from this point too steeply to walk on, or NULL.  Such a face comes
 * nearer to a probe just over the point than the steepest floor could.  Sets *probe.
 */
static const BspFace *
face_rising_from(const Terrain *terrain, Vec3 point, Vec3 *probe)
{
	double height = detail(terrain, point);
	double distance;

	*probe = (Vec3){point.x, point.y, point.z + height};
	return bsp_nearest(terrain->set, *probe, 0,
					   height * terrain->min_up * (1 - 0x1p-16), &distance);
}

/*
 * The point must be on a face.  The edge of a stair is a foothold; a cliff's side is
 * not.
 */
bool
step_is_foothold(const Terrain *terrain, Vec3 point)
{
	Vec3 probe;

	return face_rising_from(terrain, point, &probe) == NULL;
}

/*
 * From a point of a face that is too steep to walk on, go straight up it to its edge.
 */
static Vec3
climb_face(const Terrain *terrain, const Face *face, Vec3 point)
{
	Triangle triangle;
	Vec3	 normal;
	Vec3	 uphill;
	double	 way = INFINITY;

	triangle_set(&triangle, face, point);
	normal = triangle.normal;
	if (normal.z >= terrain->min_up)
		return point;
	uphill = vec3_unit(vec3_cross(vec3_cross(normal, (Vec3){0, 0, 1}), normal));

	for (int c = 0; c < 3; c++)
	{
		Vec3   outward = vec3_unit(vec3_cross(triangle.edge[c], normal));
		double rate;

		if (vec3_dot(outward, triangle.edge[(c + 1) % 3]) > 0)
			outward = vec3_scale(outward, -1);

		/* An edge that itself runs about straight up is followed, not crossed. */
		rate = vec3_dot(outward, uphill);
		if (rate > 0x1p-10)
			way = lesser(vec3_dot(outward, triangle.corner[c]) / rate, way);
	}

	/* No higher than the face goes, even if it is a spike. */
	way = lesser(way, greater(greater(triangle.corner[0].z, triangle.corner[1].z),
							  triangle.corner[2].z) /
						  uphill.z);
	return way > 0 && uphill.z > 0 ? vec3_along(point, uphill, way) : point;
}

/*
 * A round foot hangs below the edge that it rests on, so the next stair can be more
 * than a step above the body's lowest point.  Return the height that a point could step
 * up to, on its way from under the axis to just short of the top.
 */
static double
tread_before(const Terrain *terrain, Vec3 feet, Vec3 top, double step)
{
	double level = feet.z;

	for (int i = 0; i < TREAD_PROBES; i++)
	{
		Vec3 probe = vec3_along(feet, vec3_sub(top, feet), (i + 0.5) / TREAD_PROBES);
		const BspFace *face =
			bsp_ground(terrain->set, probe.x, probe.y, level + step, level, &probe.z);
		Triangle triangle;

		if (face == NULL)
			continue;
		triangle_set(&triangle, &face->face, probe);
		if (triangle.normal.z >= terrain->min_up)
			level = probe.z;
	}
	return level;
}

/*
 * A body whose axis stands on base has run into this face.  Find the first foothold
 * above, and return whether it is within a step.
 *
 * The body overlaps some face by the depth sunk.  If that is the ground, even a crest
 * is in its way, and its feet are too low to measure from.  So we look further up for
 * the tread, and allow for a slope's rise between the last probe and the top.
 */
bool
step_find_top(const Terrain *terrain, Vec3 base, double sunk, const Face *face,
			  Vec3 *top)
{
	Vec3   feet = {base.x, base.y, base.z - terrain->radius};
	double step = terrain->step * (1 + 0x1p-20) + fabs(base.z) * 0x1p-44;
	double reach = step + 2 * sunk;
	Vec3   probe = base;

	for (int i = 0; i < MAX_FACES_UP; i++)
	{
		const BspFace *above;

		*top = climb_face(terrain, face, gap_nearest_point(face, probe));
		if (top->z > base.z + reach)
			return false;
		above = face_rising_from(terrain, *top, &probe);
		if (above == NULL)
		{
			double tread;

			if (top->z <= feet.z + step)
				return true;
			tread = tread_before(terrain, feet, *top, reach);
			return top->z <= tread + step + lesser(sunk, tread - feet.z) / 4;
		}
		face = &above->face;
	}
	return false;
}
