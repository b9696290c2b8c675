/*
 * body_oracle.h
 *		Distances between bodies and faces, by the textbook, in extended precision.
 *
 * This shares no code and no method with core/geom.  It has no tree, either: it looks
 * at every face, though it remembers those that were near the last question.
 */
#ifndef PLANETREE_BODY_ORACLE_H
#define PLANETREE_BODY_ORACLE_H

#include "core/bsp/bsp_body.h"
#include "scene.h"

typedef long double Real;

typedef struct Point
{
	Real v[3];
} Point;

typedef struct Oracle
{
	const Scene *scene;
	double		 margin; /* by which "around" is wider than the question that set it */
	GeomBox		 around;
	uint32_t	*near; /* the faces with area whose boxes meet it */
	uint32_t	 count;
} Oracle;

static inline Point
point_mix(Point p, Real weight, Point q)
{
	return (Point){
		{p.v[0] + weight * q.v[0], p.v[1] + weight * q.v[1], p.v[2] + weight * q.v[2]}};
}

static inline Real
point_dot(Point p, Point q)
{
	return p.v[0] * q.v[0] + p.v[1] * q.v[1] + p.v[2] * q.v[2];
}

static inline Point
point_cross(Point p, Point q)
{
	return (Point){{p.v[1] * q.v[2] - p.v[2] * q.v[1],
					p.v[2] * q.v[0] - p.v[0] * q.v[2],
					p.v[0] * q.v[1] - p.v[1] * q.v[0]}};
}

/* The distances below are squared. */
static inline Real
point_to_segment(Point p, Point a, Point b)
{
	Point way = point_mix(b, -1, a);
	Point offset = point_mix(p, -1, a);
	Real  t = point_dot(offset, way);

	if (t > 0)
		offset = point_mix(
			offset, t < point_dot(way, way) ? -t / point_dot(way, way) : -1, way);
	return point_dot(offset, offset);
}

static inline Real
least(Real a, Real b)
{
	return a < b ? a : b;
}

static inline Real
segment_to_segment(Point a, Point b, Point c, Point d)
{
	Point u = point_mix(b, -1, a);
	Point v = point_mix(d, -1, c);
	Point n = point_cross(u, v);
	Real  s = point_dot(point_cross(point_mix(c, -1, a), v), n);
	Real  best = least(least(point_to_segment(a, c, d), point_to_segment(b, c, d)),
					   least(point_to_segment(c, a, b), point_to_segment(d, a, b)));

	if (s > 0 && s < point_dot(n, n))
		best =
			least(best, point_to_segment(point_mix(a, s / point_dot(n, n), u), c, d));
	return best;
}

static inline bool
projects_inside(Point p, const Point t[3], Point normal)
{
	for (int c = 0; c < 3; c++)
	{
		Point side =
			point_cross(point_mix(t[(c + 1) % 3], -1, t[c]), point_mix(p, -1, t[c]));

		if (!(point_dot(side, normal) > 0))
			return false;
	}
	return true;
}

static inline Real
segment_to_triangle(Point a, Point b, const Point t[3])
{
	Point normal = point_cross(point_mix(t[1], -1, t[0]), point_mix(t[2], -1, t[0]));
	Real  ha = point_dot(point_mix(a, -1, t[0]), normal);
	Real  hb = point_dot(point_mix(b, -1, t[0]), normal);
	Real  best = INFINITY;

	if (ha * hb < 0 &&
		projects_inside(point_mix(a, ha / (ha - hb), point_mix(b, -1, a)), t, normal))
		return 0;
	if (projects_inside(a, t, normal))
		best = ha * ha / point_dot(normal, normal);
	if (projects_inside(b, t, normal))
		best = least(best, hb * hb / point_dot(normal, normal));
	for (int c = 0; c < 3; c++)
		best = least(best, segment_to_segment(a, b, t[c], t[(c + 1) % 3]));
	return best;
}

/*
 * The least distance from a face to an axis as it goes this part of the way from a to
 * b.
 */
static inline double
oracle_face(const Face *face, Vec3 a, Vec3 b, double part, double height)
{
	Point way = {{((Real) b.x - a.x) * part, ((Real) b.y - a.y) * part,
				  ((Real) b.z - a.z) * part}};
	Point up = {{0, 0, height}};
	Point swept[5] = {{{0, 0, 0}}, up, point_mix(way, 1, up), way, {{0, 0, 0}}};
	Point t[3];
	Real  best;

	for (int c = 0; c < 3; c++)
		t[c] =
			(Point){{(Real) face->corner[c][0] - a.x, (Real) face->corner[c][1] - a.y,
					 (Real) face->corner[c][2] - a.z}};
	best = segment_to_triangle(swept[0], swept[1], t);
	if (part == 0)
		return (double) sqrtl(best);

	for (int side = 1; side < 4; side++)
		best = least(best, segment_to_triangle(swept[side], swept[side + 1], t));
	for (int i = 0; i < 6 && height > 0 && (way.v[0] != 0 || way.v[1] != 0); i++)
		best = least(best,
					 segment_to_triangle(t[i % 3], t[(i + 1) % 3], &swept[i / 3 * 2]));
	return (double) sqrtl(best);
}

static inline bool
face_meets_box(const Face *face, const GeomBox *box)
{
	for (int i = 0; i < 3; i++)
	{
		double p = face->corner[0][i];
		double q = face->corner[1][i];
		double r = face->corner[2][i];

		if ((p < box->lo[i] && q < box->lo[i] && r < box->lo[i]) ||
			(p > box->hi[i] && q > box->hi[i] && r > box->hi[i]))
			return false;
	}
	return true;
}

/* The caller frees oracle.near. */
static inline Oracle
oracle_make(const Scene *scene, double margin)
{
	return (Oracle){scene, margin, geom_box_empty(),
					scene_resize(NULL, (scene->count + 1) * sizeof(uint32_t)), 0};
}

/*
 * Return the box that a moving body stays in, and list at least the faces that meet it.
 */
static inline GeomBox
oracle_focus(Oracle *oracle, Body body, Vec3 a, Vec3 b)
{
	double	reach = body.radius * 1.001 + vec3_magnitude(a) * 1e-12;
	GeomBox box;

	vec3_store(box.lo, vec3_sub(vec3_min(a, b), (Vec3){reach, reach, reach}));
	vec3_store(box.hi,
			   vec3_add(vec3_max(a, b), (Vec3){reach, reach, reach + body.height}));
	if (geom_box_contains(&oracle->around, box.lo) &&
		geom_box_contains(&oracle->around, box.hi))
		return box;

	for (int i = 0; i < 3; i++)
	{
		oracle->around.lo[i] = box.lo[i] - oracle->margin;
		oracle->around.hi[i] = box.hi[i] + oracle->margin;
	}
	oracle->count = 0;
	for (uint32_t f = 0; f < oracle->scene->count; f++)
	{
		const Face *face = &oracle->scene->faces[f].face;

		if (face_meets_box(face, &oracle->around) && face_has_area(face))
			oracle->near[oracle->count++] = f;
	}
	return box;
}

/*
 * The least distance from any face to an axis that goes from a to b, or the radius if
 * less.
 */
static inline double
oracle_clearance(Oracle *oracle, Body body, Vec3 a, Vec3 b)
{
	GeomBox box = oracle_focus(oracle, body, a, b);
	double	part = a.x != b.x || a.y != b.y || a.z != b.z;
	double	best = body.radius;

	for (uint32_t i = 0; i < oracle->count; i++)
	{
		const Face *face = &oracle->scene->faces[oracle->near[i]].face;

		if (face_meets_box(face, &box))
			best = fmin(best, oracle_face(face, a, b, part, body.height));
	}
	return best;
}

/* The first fraction at which a face stops a body, by bisection, or 2 if none does. */
static inline double
oracle_sweep(Oracle *oracle, Body body, Vec3 a, Vec3 b)
{
	GeomBox box = oracle_focus(oracle, body, a, b);
	double	best = 2;

	for (uint32_t i = 0; i < oracle->count; i++)
	{
		const Face *face = &oracle->scene->faces[oracle->near[i]].face;
		double		low = 0;
		double		high = fmin(best, 1);
		double		reached;
		double		start;

		if (!face_meets_box(face, &box) ||
			(reached = oracle_face(face, a, b, high, body.height)) >
				body.radius + 1e-13)
			continue;
		start = oracle_face(face, a, b, 0, body.height);
		if (start <= body.radius)
		{
			if (reached < start - 1e-12)
				return 0;
			continue;
		}
		while (high - low > 1e-11)
		{
			double middle = (low + high) / 2;

			if (oracle_face(face, a, b, middle, body.height) <= body.radius + 1e-13)
				high = middle;
			else
				low = middle;
		}
		best = high;
	}
	return best;
}

/* A point within this distance, on each axis, of a random point of a random face. */
static inline Vec3
random_near_face(const Scene *scene, double spread)
{
	const Face *face = &scene->faces[(size_t) random_between(0, scene->count)].face;
	double		u = sqrt(random_between(0, 1));
	double		v = random_between(0, u);
	double		p[3];

	for (int i = 0; i < 3; i++)
		p[i] = face->corner[0][i] * (1 - u) + face->corner[1][i] * (u - v) +
			   face->corner[2][i] * v + random_between(-spread, spread);
	return vec3_load(p);
}

/* The real levels, and the radius of a player in each.  They need $PLANETREE_DATA. */
static const struct
{
	const char *name;
	bool		y_up;
	double		radius;
} real_levels[] = {{"openarena_oasago2.obj", false, 15},
				   {"recast_dungeon.obj", true, 0.6},
				   {"recast_nav_test.obj", true, 0.6}};

/* Hills, crates and loose slivers in a square of side 24, around this center. */
static inline Scene
scene_rough(Vec3 center)
{
	Scene  scene = {0};
	double grid[13][13][3];

	for (int i = 0; i < 13 * 13; i++)
	{
		int	   x = i / 13;
		int	   y = i % 13;
		double z = random_below(3) ? 0 : random_between(-1, 2.5);

		vec3_store(grid[x][y], vec3_add(center, (Vec3){x * 2 - 12, y * 2 - 12, z}));
	}
	for (int i = 0; i < 12 * 12; i++)
	{
		int x = i / 12;
		int y = i % 12;

		scene_add(&scene, grid[x][y], grid[x + 1][y], grid[x + 1][y + 1]);
		scene_add(&scene, grid[x][y], grid[x + 1][y + 1], grid[x][y + 1]);
	}
	for (int i = 0; i < 12; i++)
	{
		double corner[3][3];
		Vec3   p = random_near_face(&scene, 1);
		Vec3   q = random_near_face(&scene, 1);

		vec3_store(corner[0], p);
		vec3_store(corner[1], q);
		vec3_store(corner[2], vec3_along(p, vec3_sub(q, p), 0.3));
		corner[2][i % 3] += pow(10, -i);
		scene_add(&scene, corner[0], corner[1], corner[2]);

		vec3_store(corner[0], random_near_face(&scene, 0.5));
		scene_add_block(&scene, corner[0],
						(double[3]){random_between(0.1, 2), random_between(0.1, 2),
									random_between(0.1, 1)},
						i % 2 ? random_between(0, 3) : 0);
	}
	return scene;
}

/* How many times more work to do than a quick test does: $PLANETREE_EFFORT, or 1. */
static inline long
effort(void)
{
	const char *text = getenv("PLANETREE_EFFORT");

	return text != NULL ? strtol(text, NULL, 10) : 1;
}

#endif /* PLANETREE_BODY_ORACLE_H */
