/*
 * body_test.c
 *		Distances, sweeps, ground and hits in trees, against brute force over all faces.
 */
#include "body_oracle.h"

static long contacts;
static long overlaps;

static void
check_distance(const BspSet *set, Oracle *oracle, Body body, Vec3 at, double tolerance)
{
	double		   distance;
	double		   limited;
	const BspFace *face = bsp_nearest(set, at, body.height, INFINITY, &distance);

	if (!CHECK(face != NULL))
		return;
	CHECK(fabs(oracle_face(&face->face, at, at, 0, body.height) - distance) <=
		  tolerance);
	CHECK(oracle_clearance(oracle, (Body){distance, body.height}, at, at) >=
		  distance - tolerance);
	CHECK(bsp_nearest(set, at, body.height, distance + tolerance, &limited) != NULL &&
		  fabs(limited - distance) <= tolerance);
	CHECK(bsp_nearest(set, at, body.height, distance - tolerance, &limited) == NULL ||
		  distance < tolerance);
	overlaps += distance < body.radius;
}

static void
check_sweep(const BspSet *set, Oracle *oracle, Body body, Vec3 a, Vec3 b,
			double tolerance)
{
	double		expected = oracle_sweep(oracle, body, a, b);
	const Face *face;
	BspHit		hit;
	Vec3		at;
	Vec3		off;
	double		distance;

	if (!bsp_sweep_hit(set, body, (double[3]){a.x, a.y, a.z},
					   (double[3]){b.x, b.y, b.z}, &hit))
	{
		CHECK(expected == 2);
		return;
	}
	contacts++;
	CHECK(fabs(hit.at.fraction - expected) <=
		  1e-9 + 100 * tolerance / vec3_length(vec3_sub(b, a)));

	/* The face that it names is touched there, and the normal leads straight off it. */
	face = &oracle->scene->faces[hit.id - 1].face;
	at = vec3_load(hit.at.point);
	off = vec3_along(at, vec3_load(hit.at.normal), 1);
	distance = oracle_face(face, at, at, 0, body.height);
	CHECK(hit.at.fraction == 0 ? distance <= body.radius + tolerance
							   : fabs(distance - body.radius) <= tolerance);
	CHECK(body.radius == 0 || fabs(oracle_face(face, off, off, 0, body.height) -
								   distance - 1) <= 1e-6 + tolerance);
}

static void
check_ground(const BspSet *set, const Scene *scene, Vec3 at, double reach,
			 double tolerance)
{
	double a[3] = {at.x, at.y, at.z + reach};
	double b[3] = {at.x, at.y, at.z - reach};
	double expected = -INFINITY;
	double z;
	double again;

	for (uint32_t f = 0; f < scene->count; f++)
	{
		FaceHit hit;

		if (!face_blocks(&scene->faces[f].face, a, b))
			continue;
		face_hit(&scene->faces[f].face, a, b, &hit);
		expected = fmax(expected, hit.point[2]);
	}
	if (!CHECK((bsp_ground(set, at.x, at.y, a[2], b[2], &z) != NULL) ==
			   isfinite(expected)) ||
		!isfinite(expected))
		return;
	CHECK(fabs(z - expected) <= tolerance);
	CHECK(bsp_ground(set, at.x, at.y, INFINITY, z, &again) != NULL && again >= z);
	CHECK(bsp_ground(set, at.x, at.y, z, -INFINITY, &again) != NULL && again == z);
}

/* Deal a scene's faces to three trees, and ask them random questions as one. */
static void
check_scene(Scene scene, double size, double tolerance, long rounds)
{
	Oracle oracle = oracle_make(&scene, 0);
	Bsp	   trees[3];
	BspSet set = {trees, 3};

	for (size_t t = 0; t < 3; t++)
	{
		size_t first = scene.count * t / 3;

		trees[t] = scene_build(&(Scene){
			scene.faces + first, (uint32_t) (scene.count * (t + 1) / 3 - first), 0});
	}

	contacts = overlaps = 0;
	for (long round = 0; round < rounds; round++)
	{
		Body body = {round % 11 ? size * random_between(0.05, 1.5) : 0,
					 round % 3 ? size * random_between(0, 4) : 0};
		Vec3 a = random_near_face(&scene, size * 4);
		Vec3 way = {random_between(-1, 1), random_between(-1, 1),
					random_between(-1, 1)};

		if (round % 4 == 1)
			way.z = 0;
		if (round % 4 == 2)
			way.x = way.y = 0;
		check_distance(&set, &oracle, body, a, tolerance);
		check_sweep(&set, &oracle, body, a,
					vec3_along(a, way, size * (round % 10 ? 6 : 40)), tolerance);
		check_ground(&set, &scene, a, size * 3, tolerance);
	}
	CHECK(contacts > rounds / 5 && contacts < rounds && overlaps > rounds / 20);

	for (int t = 0; t < 3; t++)
		free((void *) trees[t].header);
	free(oracle.near);
	free(scene.faces);
}

static void
agrees_on_rough_ground(void)
{
	check_scene(scene_rough((Vec3){0, 0, 0}), 0.5, 1e-11, 200 * effort());
	check_scene(scene_rough((Vec3){3e7, -1e8, 1e6}), 0.5, 2e-7, 100 * effort());
}

static void
agrees_on_real_levels(void)
{
	for (size_t i = 0; i < 3; i++)
	{
		Scene scene = scene_load(real_levels[i].name, real_levels[i].y_up);

		check_scene(scene, real_levels[i].radius, 1e-9, 100 * effort());
	}
}

/* Without the seam rule, the edge of each next face would be a contact. */
static void
a_seam_is_no_contact(void)
{
	for (int round = 0; round < 300; round++)
	{
		Vec3   u = vec3_unit((Vec3){1, random_between(-1, 1), random_between(-1, 1)});
		Vec3   normal = vec3_unit(vec3_cross(u, (Vec3){0, 1, 0}));
		Vec3   v = vec3_cross(normal, u);
		Vec3   origin = {round % 2 ? 1e6 : 0, 0, 0};
		Body   body = {0.5, round % 3};
		Scene  scene = {0};
		double a[3];
		double b[3];
		BspHit hit;
		Bsp	   bsp;

		/* Far out, only a level floor can be flat to within the rounding of a move. */
		if (round % 2)
			u = (Vec3){0.6, 0.8, 0}, v = (Vec3){-0.8, 0.6, 0}, normal = (Vec3){0, 0, 1};
		for (int i = 0; i < 8; i++)
		{
			double corner[4][3];

			for (int c = 0; c < 4; c++)
				vec3_store(corner[c], vec3_along(vec3_along(origin, u, i + c % 2), v,
												 c < 2 ? -2 : 2));
			scene_add(&scene, corner[0], corner[1], corner[3]);
			scene_add(&scene, corner[0], corner[3], corner[2]);
		}
		bsp = scene_build(&scene);
		origin = vec3_along(origin, normal, body.radius);
		vec3_store(a, vec3_along(origin, u, 0.3));
		vec3_store(b, vec3_along(vec3_along(origin, u, 7.7), v, random_between(-1, 1)));
		CHECK(!bsp_sweep_hit(&(BspSet){&bsp, 1}, body, a, b, &hit));
		b[2] -= 1e-6;
		CHECK(bsp_sweep_hit(&(BspSet){&bsp, 1}, body, a, b, &hit) &&
			  hit.at.fraction < 1e-6);
		free((void *) bsp.header);
		free(scene.faces);
	}
}

/*
 * From inside a box, every long move hits it: at every scale, and through every edge.
 */
static void
nothing_leaks_at_any_scale(void)
{
	for (int round = 0; round < 600; round++)
	{
		double size = pow(10, random_between(-100, 140));
		double length = size * pow(10, random_between(1, 9));
		Body   body = {size * (round % 3 ? 0.25 : 0), size * (round % 2 ? 0.25 : 0)};
		Scene  scene = {0};
		double b[3];
		double distance;
		BspHit hit;
		Bsp	   bsp;

		scene_add_block(&scene, (double[3]){0, 0, 0}, (double[3]){size, size, size},
						round % 5 ? 0 : 1);
		bsp = scene_build(&scene);
		for (int i = 0; i < 3; i++)
			b[i] = length * (i == round % 3 ? 1 : random_below(3) - 1);
		if (CHECK(
				bsp_sweep_hit(&(BspSet){&bsp, 1}, body, (double[3]){0, 0, 0}, b, &hit)))
			CHECK(bsp_nearest(&(BspSet){&bsp, 1}, vec3_load(hit.at.point), body.height,
							  INFINITY, &distance) != NULL &&
				  fabs(distance - body.radius) <= size * 1e-12);
		free((void *) bsp.header);
		free(scene.faces);
	}
}

int
main(void)
{
	const char *data = getenv("PLANETREE_DATA");

	RUN(agrees_on_rough_ground);
	if (data != NULL && *data != '\0')
		RUN(agrees_on_real_levels);
	RUN(a_seam_is_no_contact);
	RUN(nothing_leaks_at_any_scale);
	return check_done();
}
