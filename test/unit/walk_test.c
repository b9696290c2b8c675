/*
 * walk_test.c
 *		Where a walker gets to in the scenes that controllers are known to get wrong.
 *
 * A scene is described once, and then walked at several angles, places and speeds.
 */
#include "body_oracle.h"

static const Body person = {0.5, 1};
static const Gait usual = {0.3, 45, 0.2};

/* How the scene is placed, and in how many calls a move is made. */
static struct
{
	double angle;
	Vec3   origin;
	double tolerance;
	int	   ticks;
	Scene  scene;
} stage;

static Vec3
turn(Vec3 p, double angle)
{
	return (Vec3){p.x * cos(angle) - p.y * sin(angle),
				  p.x * sin(angle) + p.y * cos(angle), p.z};
}

static Vec3
place(Vec3 p)
{
	return vec3_add(turn(p, stage.angle), stage.origin);
}

/*
 * A parallelogram with a corner at p and sides u and v, cut into so many squared
 * pieces.
 */
static void
add_sheet(Vec3 p, Vec3 u, Vec3 v, int pieces)
{
	for (int i = 0; i < pieces * pieces; i++)
	{
		double corner[4][3];

		for (int c = 0; c < 4; c++)
		{
			int along_u = i / pieces + c % 2;
			int along_v = i % pieces + c / 2;

			vec3_store(corner[c],
					   place(vec3_along(vec3_along(p, u, (double) along_u / pieces), v,
										(double) along_v / pieces)));
		}
		scene_add(&stage.scene, corner[0], corner[1], corner[3]);
		scene_add(&stage.scene, corner[0], corner[3], corner[2]);
	}
}

/* A surface that runs across the scene, from one point of its side view to another. */
static void
add_strip(double x1, double z1, double x2, double z2, int pieces)
{
	add_sheet((Vec3){x1, -20, z1}, (Vec3){x2 - x1, 0, z2 - z1}, (Vec3){0, 40, 0},
			  pieces);
}

static void
add_wall(double x1, double y1, double x2, double y2, int pieces)
{
	add_sheet((Vec3){x1, y1, -1}, (Vec3){x2 - x1, y2 - y1, 0}, (Vec3){0, 0, 12},
			  pieces);
}

/* Start again, with only a floor at z = 0. */
static void
new_scene(int pieces)
{
	stage.scene.count = 0;
	add_strip(-20, 0, 20, 0, pieces);
}

/*
 * Make a move in the stage's number of calls.  None may leave the body deeper in a
 * wall.
 */
static Vec3
walk(Body body, Gait gait, Vec3 from, Vec3 move)
{
	Bsp	   bsp = scene_build(&stage.scene);
	BspSet set = {&bsp, 1};
	Vec3   at = place(from);
	double clearance;
	double distance;

	(void) bsp_nearest(&set, at, body.height, body.radius, &clearance);
	for (int tick = 0; tick < stage.ticks; tick++)
	{
		at = bsp_walk(&set, body, gait, at,
					  vec3_scale(turn(move, stage.angle), 1.0 / stage.ticks));
		(void) bsp_nearest(&set, at, body.height, body.radius, &distance);
		CHECK(distance >= clearance - stage.tolerance / 100);
	}
	free((void *) bsp.header);
	return turn(vec3_sub(at, stage.origin), -stage.angle);
}

static bool
is_within(Vec3 at, Vec3 expected, double tolerance)
{
	if (vec3_length(vec3_sub(at, expected)) <= tolerance)
		return true;
	if (check_failures < 5)
		printf("# at (%.9g,%.9g,%.9g), with angle %g, origin %g and %d ticks\n", at.x,
			   at.y, at.z, stage.angle, stage.origin.x, stage.ticks);
	return false;
}

static bool
is_at(Vec3 at, double x, double y, double z)
{
	return is_within(at, (Vec3){x, y, z}, stage.tolerance);
}

static void
on_every_stage(void (*scene)(void))
{
	static const int ticks[] = {1, 7, 150};

	for (int i = 0; i < 9; i++)
	{
		stage.angle = i < 3 ? 0 : random_between(0, 2 * M_PI);
		stage.origin = i < 6 ? (Vec3){0, 0, 0} : (Vec3){1e8, -2e7, 3e5};
		stage.tolerance = i < 6 ? 1e-7 : 1e-4;
		stage.ticks = ticks[i % 3];
		scene();
	}
}

#define SCENE(name)                                                                    \
	static void name##_once(void);                                                     \
	static void name(void)                                                             \
	{                                                                                  \
		on_every_stage(name##_once);                                                   \
	}                                                                                  \
	static void name##_once(void)

SCENE(a_floor_of_many_faces_is_crossed_at_full_speed)
{
	new_scene(12);
	CHECK(is_at(walk(person, usual, (Vec3){-15, -9, 0.5}, (Vec3){30, 17, 0}), 15, 8,
				0.5));
	CHECK(
		is_at(walk(person, usual, (Vec3){-15, 0, 0.5}, (Vec3){30, 0, -9}), 15, 0, 0.5));
	CHECK(is_at(walk(person, (Gait){0, 0, 0}, (Vec3){-9, -9, 0.5}, (Vec3){18, 18, 0}),
				9, 9, 0.5));
}

SCENE(a_body_slides_along_a_wall)
{
	new_scene(2);
	add_wall(3, -20, 3, 20, 9);
	CHECK(is_at(walk(person, usual, (Vec3){0, -15, 0.5}, (Vec3){20, 30, 0}), 2.5, 15,
				0.5));
	CHECK(is_at(walk(person, usual, (Vec3){2.5, -15, 0.5}, (Vec3){0, 30, 0}), 2.5, 15,
				0.5));
	CHECK(is_at(walk(person, usual, (Vec3){2.5, 0, 0.5}, (Vec3){9, 0.01, 0}), 2.5, 0.01,
				0.5));
	CHECK(is_at(walk(person, usual, (Vec3){0, 0, 0.5}, (Vec3){9, 4, 3}), 2.5, 4, 3.5));
	CHECK(is_at(walk((Body){0, 0}, usual, (Vec3){0, 0, 0}, (Vec3){9, 4, 0}), 3, 4, 0));
}

/* Time is all that the wall costs it: beyond the end, it takes up its heading again. */
SCENE(a_body_goes_on_past_the_end_of_a_wall)
{
	new_scene(2);
	add_wall(3, -20, 3, 0, 1);
	CHECK(is_within(walk(person, usual, (Vec3){2.5, -5, 0.5}, (Vec3){15, 15, 0}),
					(Vec3){12.335, 10.042, 0.5}, 0.04));
}

SCENE(a_body_rests_in_an_acute_corner)
{
	for (int degrees = 2; degrees < 80; degrees *= 3)
	{
		double half = degrees * M_PI / 180;
		double rest = 10 - 0.5 / sin(half);
		Vec3   at;

		new_scene(2);
		add_wall(10, 0, 10 - 30 * cos(half), 30 * sin(half), 3);
		add_wall(10, 0, 10 - 30 * cos(half), -30 * sin(half), 3);
		at = walk(person, usual, (Vec3){-10, 0.1, 0.5}, (Vec3){40, 1, 0});
		CHECK(is_at(at, rest, 0, 0.5));
		CHECK(is_at(walk(person, usual, at, (Vec3){40, -3, 0}), rest, 0, 0.5));
		CHECK(is_at(walk(person, usual, at, (Vec3){-3, 0, 0}), rest - 3, 0, 0.5));
	}
}

/* Eight stairs from x = 0, whose risers lean back by so much, and then a landing. */
static void
add_stairs(double riser, double tread, double lean)
{
	for (int i = 0; i < 8; i++)
	{
		add_strip(i * tread, i * riser, i * tread + lean, (i + 1) * riser, 1);
		add_strip(i * tread + lean, (i + 1) * riser, i < 7 ? (i + 1) * tread : 20,
				  (i + 1) * riser, 1);
	}
}

SCENE(stairs_are_climbed_at_any_speed)
{
	static const double cases[][4] = {/* radius, riser, tread, lean */
									  {0.5, 0.25, 0.3, 0},	 {0.5, 0.3, 1, 0},
									  {1, 0.3, 0.25, 0},	 {0.15, 0.3, 0.4, 0},
									  {0.5, 0.3, 0.5, 0.15}, {0.3, 0.3, 0.35, -0.05},
									  {0, 0.3, 0.4, 0}};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++)
	{
		Body   body = {cases[i][0], 1};
		double top = 8 * cases[i][1] + body.radius;

		new_scene(1);
		add_stairs(cases[i][1], cases[i][2], cases[i][3]);
		CHECK(is_at(walk(body, usual, (Vec3){-2, 0, body.radius}, (Vec3){12, 5, 0}), 10,
					5, top));
		CHECK(
			is_at(walk(body, (Gait){0.3, 45, 9}, (Vec3){10, 0, top}, (Vec3){-12, 0, 0}),
				  -2, 0, body.radius));
	}
}

SCENE(stairs_are_climbed_while_pushing_at_their_side)
{
	new_scene(1);
	add_stairs(0.25, 0.4, 0);
	add_wall(-20, 1, 20, 1, 4);
	CHECK(is_at(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){8, 6, 0}), 6, 0.5, 2.5));
	CHECK(is_at(walk(person, (Gait){0.3, 45, 0}, (Vec3){-2, 0, 0.5}, (Vec3){8, 0, -4}),
				6, 0, 2.5));
}

/* Stepping up would wedge the body between the wall over a niche and a beam. */
SCENE(a_step_that_leads_nowhere_is_slid_along)
{
	new_scene(1);
	add_strip(0, 0, 0, 0.6, 1);
	add_strip(0, 0.6, 2, 0.6, 1);
	add_strip(0, 1.2, 0, 9, 1);
	add_sheet((Vec3){-5, 1, 2.05}, (Vec3){5, 0, 0}, (Vec3){0, 0, 3}, 1);
	CHECK(
		is_at(walk(person, (Gait){0.7, 45, 0.2}, (Vec3){-0.5, 0, 0.5}, (Vec3){3, 4, 0}),
			  -0.5, 4, 0.5));
}

SCENE(a_ramp_is_climbed_only_up_to_the_slope)
{
	for (int i = 0; i < 8; i++)
	{
		double slope = i < 4 ? 45 : 20;
		double angle = (slope + (i % 2 ? 0.1 : -0.1)) * M_PI / 180;
		Gait   gait = {i & 2 ? 0.4 : 0, slope, 0};
		Vec3   at;

		new_scene(1);
		add_strip(0, 0, 3 / tan(angle), 3, i & 2 ? 7 : 1);
		add_strip(3 / tan(angle), 3, 20, 3, 1);
		at = walk(person, gait, (Vec3){-2, -4, 0.5}, (Vec3){15, 8, 0});
		CHECK(i % 2 ? is_at(at, -0.5 * tan(angle / 2), 4, 0.5) : is_at(at, 13, 4, 3.5));
	}
}

SCENE(a_body_stands_on_a_ramp_and_slides_off_a_cliff)
{
	double steep = M_PI / 3;

	new_scene(1);
	add_strip(0, 0, 8, 6, 3);
	CHECK(is_at(walk(person, usual, (Vec3){4, 0, 4}, (Vec3){0, 0, -30}), 4, 0, 3.625));
	CHECK(is_at(walk(person, usual, (Vec3){4, -5, 3.625}, (Vec3){0, 10, -3}), 4, 5,
				3.625));

	new_scene(1);
	add_strip(0, 0, 4, 4 * tan(steep), 3);
	CHECK(is_at(walk(person, usual, (Vec3){2, 0, 5}, (Vec3){0, 0, -30}),
				-0.5 * tan(steep / 2), 0, 0.5));
}

SCENE(a_ledge_is_climbed_only_up_to_the_step)
{
	for (int thin = 0; thin < 2; thin++)
	{
		new_scene(1);
		add_strip(0, 0, 0, 0.3, 2);
		if (!thin)
			add_strip(0, 0.3, 20, 0.3, 1);
		CHECK(is_at(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){4, 0, 0}), 2, 0,
					thin ? 0.5 : 0.8));
		CHECK(is_at(
			walk(person, (Gait){0.29, 45, 0.2}, (Vec3){-2, 0, 0.5}, (Vec3){4, 3, 0}),
			-sqrt(0.21), 3, 0.5));
	}

	/* Having crossed a low fence is no help with the next, which is twice as high. */
	add_strip(3, 0, 3, 0.55, 1);
	CHECK(is_at(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){9, 0, 0}), 2.5, 0, 0.5));
}

SCENE(a_body_sinks_to_ground_in_reach_and_else_falls)
{
	double fallen = 5 - 0.01 * stage.ticks;

	new_scene(1);
	CHECK(is_at(walk(person, usual, (Vec3){0, 0, 1}, (Vec3){1, 0, 0}), 1, 0, 0.5));
	CHECK(is_at(walk(person, (Gait){0.3, 45, 0.01}, (Vec3){0, 0, 5}, (Vec3){1, 0, 0}),
				1, 0, fallen));
	CHECK(is_at(walk(person, (Gait){0.3, 45, 0}, (Vec3){0, 0, 0.81}, (Vec3){1, 0, 0}),
				1, 0, 0.81));
	CHECK(is_at(walk(person, usual, (Vec3){0, 0, 0.5}, (Vec3){1, 0, 0.1}), 1, 0, 0.6));

	add_strip(-20, 3, 0, 3, 1);
	CHECK(is_at(
		walk(person, (Gait){0.3, 45, INFINITY}, (Vec3){-2, 0, 3.5}, (Vec3){4, 0, 0}), 2,
		0, 0.5));
}

SCENE(a_low_ceiling_stops_only_what_is_taller)
{
	new_scene(1);
	add_strip(0, 2.01, 9, 2.01, 3);
	CHECK(is_at(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){6, 0, 0}), 4, 0, 0.5));
	CHECK(is_at(walk(person, usual, (Vec3){2, 0, 0.5}, (Vec3){3, 0, 5}), 5, 0, 0.51));
	CHECK(is_at(walk((Body){0.5, 1.11}, usual, (Vec3){-2, 0, 0.5}, (Vec3){6, 2, 0}),
				-0.3, 2, 0.5));

	/* There is room for a step of 0.2 under it, though not for the whole of "step". */
	add_strip(2, 0, 2, 0.2, 1);
	add_strip(2, 0.2, 9, 0.2, 1);
	CHECK(is_at(walk((Body){0.5, 0.8}, usual, (Vec3){-2, 0, 0.5}, (Vec3){6, 0, 0}), 4,
				0, 0.7));
	CHECK(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){6, 0, 0}).x < 1.7);

	/* A roof that comes down to the floor, at 3 in 4. */
	new_scene(1);
	add_strip(0, 6, 8, 0, 3);
	CHECK(is_at(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){12, 3, 0}), 31.0 / 6, 3,
				0.5));
}

SCENE(a_slit_stops_only_what_is_wider)
{
	for (int fits = 0; fits < 2; fits++)
	{
		double half = fits ? 0.5001 : 0.4999;

		new_scene(1);
		add_wall(0, half, 0, 20, 1);
		add_wall(0, -half, 0, -20, 1);
		add_wall(0, half, 3, half, 2);
		add_wall(0, -half, 3, -half, 2);
		CHECK(is_within(walk(person, usual, (Vec3){-2, 0, 0.5}, (Vec3){8, 0, 0}),
						(Vec3){fits ? 6 : -0.01, 0, 0.5}, 1e-4));
		CHECK((walk(person, usual, (Vec3){-2, 0.2, 0.5}, (Vec3){8, 0, 0}).x > 4) ==
			  fits);
	}
}

SCENE(an_overlapping_body_walks_out)
{
	new_scene(6);
	add_wall(3, -20, 3, 20, 7);
	CHECK(
		is_at(walk(person, usual, (Vec3){2.8, 0, 0.5}, (Vec3){-2, 0, 0}), 0.8, 0, 0.5));
	CHECK(is_at(walk(person, usual, (Vec3){2.8, -9, 0.5}, (Vec3){5, 18, 0}), 2.8, 9,
				0.5));
	for (int dx = -2; dx <= 2 && stage.angle == 0; dx += 4)
		CHECK(is_at(walk(person, usual, (Vec3){3, 1, 0.5}, (Vec3){dx, 0, 0}), 3 + dx, 1,
					0.5));

	/*
	 * Sunk in the floor, even to its item or past it, it is still stopped by the wall.
	 */
	for (int tenths = -1; tenths < 5; tenths++)
		CHECK(is_within(
			walk(person, usual, (Vec3){-15, -9, tenths * 0.1}, (Vec3){30, 18, 0}),
			(Vec3){2.5, 9, tenths * 0.1}, stage.tolerance));

	/* With its head through a sloping roof, it can walk either way, but not rise. */
	add_strip(-15, 1.4, -5, 1.3, 5);
	for (int dx = -7; dx <= 7; dx += 14)
		CHECK(is_at(walk(person, usual, (Vec3){-10, 9, 0.5}, (Vec3){dx, 0, 0}), dx - 10,
					9, 0.5));
	CHECK(
		is_at(walk(person, usual, (Vec3){-10, 9, 0.5}, (Vec3){0, 0, 3}), -10, 9, 0.5));

	/* Between walls that have closed on it. */
	add_wall(2.2, -20, 2.2, 5, 5);
	CHECK(is_within(walk(person, usual, (Vec3){2.6, -5, 0.5}, (Vec3){0.1, 15, 0}),
					(Vec3){2.6, 10, 0.5}, stage.tolerance));
}

/* An item that was put on the ground, with no lift, has its axis in it. */
SCENE(a_body_without_lift_crosses_a_hill)
{
	Vec3 at;

	stage.scene.count = 0;
	add_strip(-20, 0, 0, 0, 2);
	add_strip(0, 0, 3, 1, 2);
	add_strip(3, 1, 6, 1.2, 2);
	add_strip(6, 1.2, 9, 0, 2);
	add_strip(9, 0, 20, 0, 2);
	add_wall(15, -20, 15, 20, 2);
	at = walk(person, (Gait){0, 45, 2}, (Vec3){1.5, 0, 0.5}, (Vec3){16, 1, 0});
	CHECK(is_at(at, 14.5, 1, fmin(fmax(at.z, 0), 0.5)));
}

/* Below the floor, its axis reaches behind the wall's plane.  That is no way through. */
SCENE(a_sunken_body_is_stopped_by_a_leaning_wall)
{
	Vec3 at = {0, 0, -1};

	new_scene(2);
	add_strip(3, 0, 5, 4, 3);
	for (int push = 0; push < 3; push++)
		at = walk((Body){0.2, 3}, usual, at, (Vec3){6, 1, 0});
	CHECK(is_within(at, (Vec3){2.8, 3, -1}, 1e-3));
}

/* It is aimed a little off the wall, and so a little into the floor. */
SCENE(a_point_stays_on_the_floor_under_an_overhang)
{
	Vec3 at = {0, -15, 0};

	new_scene(1);
	add_strip(3, 0, 2.8, 4, 1);
	for (int push = 0; push < 3; push++)
		at = walk((Body){0, 0}, usual, at, (Vec3){6, 10, 0});
	CHECK(is_within(at, (Vec3){3, 15, 0}, 1e-3));
}

SCENE(an_overlap_makes_no_step_higher)
{
	new_scene(2);
	add_wall(-20, 5, 20, 5, 2);
	add_strip(3, 0, 3, 0.6, 2);

	/* It is in the side wall, and then in the floor.  The fence stops it either way. */
	CHECK(is_at(walk(person, usual, (Vec3){0, 4.9, 0.5}, (Vec3){6, 0, 0}), 2.5, 4.9,
				0.5));
	CHECK(is_at(walk(person, usual, (Vec3){0, 0, 0.1}, (Vec3){6, 0, 0}), 2.5, 0, 0.1));

	/* A step is measured from the floor, and not from the feet that are under it. */
	CHECK(walk(person, (Gait){0.6, 45, 0.2}, (Vec3){0, 0, 0.1}, (Vec3){6, 0, 0}).x > 5);
}

SCENE(no_move_is_too_long_for_a_room)
{
	new_scene(1);
	add_wall(-9, -9, 9, -9, 1);
	add_wall(-9, 9, 9, 9, 1);
	add_wall(-9, -9, -9, 9, 1);
	add_wall(9, -9, 9, 9, 1);
	for (int power = 2; power < 308; power *= 3)
		CHECK(is_at(walk(person, usual, (Vec3){1, 2, 0.5},
						 vec3_scale((Vec3){1, -0.3, 0}, pow(10, power))),
					8.5, -8.5, 0.5));
}

/* This move is clear, but only by less than a skin.  A crease must not turn it aside. */
static void
a_move_may_end_within_the_skin(void)
{
	stage.angle = 0;
	stage.origin = (Vec3){0, 0, 0};
	stage.ticks = 1;
	stage.tolerance = 1e-12;
	stage.scene.count = 0;
	add_strip(-20, -0.002, 20, 0.002, 1);
	add_strip(-20, 0.9, 20, 0.9, 1);
	CHECK(is_at(walk((Body){0.5, 0}, (Gait){0, 45, 0}, (Vec3){0, 0, 0.5000000029},
					 (Vec3){2e-6, 2e-6, 0}),
				2e-6, 2e-6, 0.5000000029));
}

/* Each push is less than any tolerance, and together they are far more. */
static void
tiny_pushes_do_not_add_up(void)
{
	stage.angle = 0.7;
	stage.origin = (Vec3){1e12, 1e12, 0};
	stage.ticks = 5000;
	stage.tolerance = 0.1;
	new_scene(1);
	add_wall(3, -20, 3, 20, 3);
	CHECK(walk(person, usual, (Vec3){2.49, -10, 0.5}, (Vec3){1, 20, 0}).x < 2.501);
	CHECK(walk(person, usual, (Vec3){2.49, 0, 0.5}, (Vec3){1, 0, 0}).x < 2.501);
}

int
main(void)
{
	RUN(a_floor_of_many_faces_is_crossed_at_full_speed);
	RUN(a_body_slides_along_a_wall);
	RUN(a_body_goes_on_past_the_end_of_a_wall);
	RUN(a_body_rests_in_an_acute_corner);
	RUN(stairs_are_climbed_at_any_speed);
	RUN(stairs_are_climbed_while_pushing_at_their_side);
	RUN(a_step_that_leads_nowhere_is_slid_along);
	RUN(a_ramp_is_climbed_only_up_to_the_slope);
	RUN(a_body_stands_on_a_ramp_and_slides_off_a_cliff);
	RUN(a_ledge_is_climbed_only_up_to_the_step);
	RUN(a_body_sinks_to_ground_in_reach_and_else_falls);
	RUN(a_low_ceiling_stops_only_what_is_taller);
	RUN(a_slit_stops_only_what_is_wider);
	RUN(an_overlapping_body_walks_out);
	RUN(a_body_without_lift_crosses_a_hill);
	RUN(a_sunken_body_is_stopped_by_a_leaning_wall);
	RUN(a_point_stays_on_the_floor_under_an_overhang);
	RUN(an_overlap_makes_no_step_higher);
	RUN(no_move_is_too_long_for_a_room);
	RUN(a_move_may_end_within_the_skin);
	RUN(tiny_pushes_do_not_add_up);
	free(stage.scene.faces);
	return check_done();
}
