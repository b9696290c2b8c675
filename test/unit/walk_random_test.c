/*
 * walk_random_test.c
 *		Random walks keep the contract, by brute force on every leg that they make.
 *
 * "make check-walks" runs this with a million steps on each real level.
 */
#include "body_oracle.h"

static const BspFace *watched_sweep(const BspSet *set, BodySweep *sweep,
									BodyContact *contact);

/* A second copy of the walk, whose sweeps we see. */
#define bsp_sweep watched_sweep
#define bsp_walk watched_walk
#include "core/bsp/walk.c" /* NOLINT(bugprone-suspicious-include) */
#undef bsp_sweep

static struct
{
	Oracle oracle;
	double tolerance;
	double clearance; /* at the start of this walk */
	Vec3   leg[2];	  /* the last */
	long   legs;
	double deepest; /* by which any leg was nearer than that clearance */
} watch;

/*
 * If set, sizes, starts and moves are multiples of a quarter, so that things coincide.
 */
static bool on_grid;

static double
snap(double value)
{
	return on_grid ? round(value * 4) / 4 : value;
}

static Vec3
snap_point(Vec3 p)
{
	return (Vec3){snap(p.x), snap(p.y), snap(p.z)};
}

/* The body must not jump: it is somewhere on its last leg. */
static void
check_on_last_leg(Vec3 at)
{
	Vec3 a = vec3_sub(watch.leg[0], at);
	Vec3 b = vec3_sub(watch.leg[1], at);

	CHECK(sqrtl(point_to_segment((Point){{0, 0, 0}}, (Point){{a.x, a.y, a.z}},
								 (Point){{b.x, b.y, b.z}})) <= watch.tolerance);
}

static const BspFace *
watched_sweep(const BspSet *set, BodySweep *sweep, BodyContact *contact)
{
	const BspFace *face = bsp_sweep(set, sweep, contact);
	double		   travel = face != NULL ? contact->travel : sweep->length;
	double		   depth;

	check_on_last_leg(sweep->from);
	watch.legs++;
	watch.leg[0] = sweep->from;
	watch.leg[1] = vec3_along(sweep->from, sweep->direction, travel);
	if (travel > 0)
	{
		depth = watch.clearance - oracle_clearance(&watch.oracle, sweep->body,
												   watch.leg[0], watch.leg[1]);
		watch.deepest = fmax(watch.deepest, depth);
		CHECK(depth <= watch.tolerance);
	}
	return face;
}

/* A move that is usually level and a tick long, and often goes on as the last did. */
static Vec3
random_move(double radius, double *heading)
{
	double length = radius * (random_below(50) ? random_between(0, 1.5)
											   : pow(10, random_between(-9, 1.5)));

	if (random_below(8) == 0)
		*heading =
			random_below(4) ? random_between(0, 2 * M_PI) : random_below(8) * M_PI / 4;
	return (Vec3){length * cos(*heading), length * sin(*heading),
				  random_below(10) ? 0 : radius * random_between(-2, 2)};
}

/*
 * Could a body that was stopped dead have made some way, by turning less than 80
 * degrees?
 */
static bool
has_way_on(const BspSet *set, Body body, Vec3 at, Vec3 move)
{
	for (int degrees = -80; degrees <= 80; degrees += 10)
	{
		double angle = atan2(move.y, move.x) + degrees * M_PI / 180;
		double length = body.radius / 10;
		BspHit hit;

		if (!bsp_sweep_hit(set, body, (double[3]){at.x, at.y, at.z},
						   (double[3]){at.x + length * cos(angle),
									   at.y + length * sin(angle), at.z},
						   &hit))
			return true;
	}
	return false;
}

/*
 * Bodies take 100 steps each.  One in five starts wherever it is put, and the others
 * start clear.  The faces are dealt to two trees, as if some were obstacles.
 */
static void
walk_about(const char *name, Scene scene, double size, double tolerance, long steps)
{
	uint32_t half = scene.count / 4 * 3;
	Bsp		 trees[2] = {scene_build(&(Scene){scene.faces, half, 0}),
						 scene_build(&(Scene){scene.faces + half, scene.count - half, 0})};
	BspSet	 set = {trees, 2};
	GeomBox	 bounds = scene_bounds(scene.faces, scene.count);
	long	 made = 0;
	long	 made_clear = 0;
	long	 blocked = 0;
	long	 stuck = 0;
	long	 most_legs = 0;

	watch.oracle = oracle_make(&scene, size * 8);
	watch.tolerance = tolerance;
	watch.deepest = 0;

	for (long bodies = 0; made_clear < steps; bodies++)
	{
		Body body = {snap(size * random_between(0.3, 1.3)),
					 random_below(4) ? size * 2 : 0};
		Gait gait = {random_below(4) ? snap(size * random_between(0, 1.5)) : 0,
					 random_below(2) ? 45 : random_between(0, 90),
					 random_below(4) ? snap(size * random_between(0, 2)) : 0};
		double heading = random_between(0, 2 * M_PI);
		bool   clear;
		Vec3   at;

		do
		{
			at = snap_point(random_near_face(&scene, size * 2));
			watch.clearance = oracle_clearance(&watch.oracle, body, at, at);
			clear = watch.clearance == body.radius;
		} while (!clear && bodies % 5 != 4);

		/* The clearance is never reset, so the tolerance cannot add up. */
		for (int tick = 0; tick < 100 && at.z > bounds.lo[2] - size; tick++)
		{
			Vec3   move = snap_point(random_move(body.radius, &heading));
			Vec3   goal = vec3_add(at, move);
			Vec3   end;
			BspHit hit;

			watch.leg[0] = watch.leg[1] = at;
			watch.legs = 0;
			end = watched_walk(&set, body, gait, at, move);
			check_on_last_leg(end);
			most_legs = watch.legs > most_legs ? watch.legs : most_legs;

			/*
			 * It is never taken farther, nor against its wish, unless it slides off a
			 * slope.
			 */
			CHECK(move.z != 0 ||
				  (vec3_length(vec3_flat(vec3_sub(end, at))) <=
					   vec3_length(move) + size * 1e-7 + 10 * tolerance &&
				   vec3_dot(vec3_sub(end, at), vec3_unit(move)) >=
					   -size * 1e-7 - 10 * tolerance));

			if (bsp_sweep_hit(&set, body, (double[3]){at.x, at.y, at.z},
							  (double[3]){goal.x, goal.y, goal.z}, &hit))
			{
				blocked++;
				if (move.z == 0 && vec3_length(move) > size / 100 &&
					vec3_length(vec3_sub(end, at)) < vec3_length(move) * 1e-3)
				{
					stuck++;
					/* A gap that it fits exactly may be too narrow. */
					CHECK(!clear || on_grid || !has_way_on(&set, body, at, move));
				}
			}
			else if (watch.clearance > 0)
			{
				double slack = size * 1e-8 + 10 * tolerance;

				CHECK(vec3_length(vec3_flat(vec3_sub(end, goal))) <= slack);
				CHECK(end.z <= goal.z + slack &&
					  end.z >=
						  goal.z -
							  (move.z > 0 ? 0 : (gait.step + gait.fall) * (1 + 1e-6)) -
							  slack);
			}
			at = end;
			made++;
			made_clear += clear;
		}
	}
	CHECK(blocked > made / 20 && stuck < blocked / 3 * 2);
	printf("# %s: %ld steps, %ld from a clear start, %ld blocked, %ld stopped dead; "
		   "at most %ld legs; deepest %g\n",
		   name, made, made_clear, blocked, stuck, most_legs, watch.deepest);

	free((void *) trees[0].header);
	free((void *) trees[1].header);
	free(watch.oracle.near);
	free(scene.faces);
}

static void
on_rough_ground(void)
{
	walk_about("near the origin", scene_rough((Vec3){0, 0, 0}), 0.5, 1e-12,
			   1500 * effort());
	walk_about("far out", scene_rough((Vec3){1e9, -3e8, 1e7}), 0.5, 1e-6,
			   1000 * effort());
}

/* Bodies fit gaps exactly, touch several faces at once, and run straight at edges. */
static void
among_blocks_on_a_grid(void)
{
	Scene scene = {0};

	scene_add_block(&scene, (double[3]){0, 0, 3}, (double[3]){6, 6, 3}, 0);
	for (int i = 0; i < 40; i++)
	{
		double corner[3][3];

		for (int j = 0; j < 9; j++)
			corner[j / 3][j % 3] = j < 3
									   ? random_below(j < 2 ? 11 : 3) - (j < 2 ? 5 : 0)
									   : corner[0][j % 3] + random_below(5) - 2;
		if (i % 2)
			scene_add(&scene, corner[0], corner[1], corner[2]);
		else
			scene_add_block(&scene, corner[0],
							(double[3]){0.5, 0.5, 0.25 * (1 + i % 3)}, 0);
	}
	on_grid = true;
	walk_about("on a grid", scene, 0.5, 1e-10, 1500 * effort());
	on_grid = false;
}

static void
on_real_levels(void)
{
	for (size_t i = 0; i < 3; i++)
		walk_about(real_levels[i].name,
				   scene_load(real_levels[i].name, real_levels[i].y_up),
				   real_levels[i].radius, 1e-10, 2000 * effort());
}

int
main(void)
{
	const char *data = getenv("PLANETREE_DATA");

	RUN(on_rough_ground);
	RUN(among_blocks_on_a_grid);
	if (data != NULL && *data != '\0')
		RUN(on_real_levels);
	return check_done();
}
