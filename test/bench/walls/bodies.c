/*
 * bodies.c
 *		Capsule sweeps beside Bullet, and what a walk costs, as Markdown tables.
 *
 * The moves are recorded from walkers that wander over the level, so they start on
 * floors and run into walls as a game's do.  The contenders take turns on one thread.
 * Bullet works in single precision, and the faster of its two kinds of tree counts.
 */
#include <time.h>

#include "../../unit/body_oracle.h"
#include "bullet.h"

#define MOVES 10000
#define TICKS 100 /* for each walker */
#define ROUNDS 7

typedef struct Move
{
	Vec3   from;
	Vec3   way;
	double a[3]; /* the same move, a little above the floor */
	double b[3];
} Move;

typedef struct Level
{
	const char *name;
	Scene		scene;
	BspSet		set;
	Bullet	   *bullet[2];
	Body		body;
	Gait		gait;
} Level;

static Move moves[MOVES];

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double) time.tv_sec + (double) time.tv_nsec * 1e-9;
}

/* A clear place over a floor, near a random face, so that it is where the detail is. */
static Vec3
random_start(const Level *level)
{
	for (;;)
	{
		Vec3   at = random_near_face(&level->scene, 2 * level->body.radius);
		Gait   drop = {.slope = 45, .step = 8 * level->body.radius};
		Vec3   landed = bsp_walk(&level->set, level->body, drop, at, (Vec3){0, 0, 0});
		double distance;

		if (landed.z < at.z && bsp_nearest(&level->set, at, level->body.height,
										   level->body.radius, &distance) == NULL)
			return landed;
	}
}

/*
 * Record moves of so many radii.  A walker turns every ten ticks or so, and is replaced
 * if it falls.  The sweeps are raised off the floor, or Bullet would report the floor
 * itself.
 */
static void
record_moves(const Level *level, double radii)
{
	double radius = level->body.radius;
	double heading = 0;
	bool   fell = true;
	Vec3   at = {0, 0, 0};

	for (int m = 0; m < MOVES; m++)
	{
		Move *move = &moves[m];

		if (fell || m % TICKS == 0)
			at = random_start(level);
		if (fell || random_below(10) == 0)
			heading = random_between(0, 2 * M_PI);
		move->from = at;
		move->way =
			(Vec3){radii * radius * cos(heading), radii * radius * sin(heading), 0};
		at.z += radius / 10;
		vec3_store(move->a, at);
		vec3_store(move->b, vec3_add(at, move->way));
		at = bsp_walk(&level->set, level->body, level->gait, move->from, move->way);
		fell = at.z == move->from.z - level->gait.fall;
	}
}

static void
race(const Level *level, double radii)
{
	static double ours[MOVES];
	static double theirs[MOVES];
	double		  our_time = INFINITY;
	double		  their_time = INFINITY;
	double		  walk_time = INFINITY;
	int			  blocked = 0;
	int			  differ = 0;

	record_moves(level, radii);
	for (int round = 0; round < ROUNDS; round++)
	{
		double start = now();
		BspHit hit;

		for (int m = 0; m < MOVES; m++)
			ours[m] =
				bsp_sweep_hit(&level->set, level->body, moves[m].a, moves[m].b, &hit)
					? hit.at.fraction
					: 1;
		our_time = fmin(our_time, now() - start);

		start = now();
		for (int m = 0; m < MOVES; m++)
			(void) bsp_walk(&level->set, level->body, level->gait, moves[m].from,
							moves[m].way);
		walk_time = fmin(walk_time, now() - start);

		start = now();
		for (int m = 0; m < MOVES; m++)
			theirs[m] = bullet_sweep(level->bullet[round % 2], moves[m].a, moves[m].b);
		their_time = fmin(their_time, now() - start);
	}
	for (int m = 0; m < MOVES; m++)
	{
		blocked += ours[m] < 1;
		differ += fabs(ours[m] - theirs[m]) * radii > 0.1;
	}
	printf("| %s | %g | %.0f%% | %.2f | %.2f | %.1f | %.1f%% | %.2f | %.1f |\n",
		   level->name, radii, 100.0 * blocked / MOVES, our_time / MOVES * 1e6,
		   their_time / MOVES * 1e6, their_time / our_time, 100.0 * differ / MOVES,
		   walk_time / MOVES * 1e6, walk_time / our_time);
}

static void
compare(const char *name, Scene scene, double radius)
{
	Bsp	   bsp;
	Level  level = {name,
					scene,
					{&bsp, 1},
					{NULL},
					{radius, 1.5 * radius},
					{1.2 * radius, 45, radius}};
	float *corners;

	if (scene.count == 0)
		return;
	bsp = scene_build(&scene);
	corners = scene_resize(NULL, sizeof(float) * 9 * scene.count);
	for (size_t i = 0; i < 9 * (size_t) scene.count; i++)
		corners[i] = (float) scene.faces[i / 9].face.corner[i % 9 / 3][i % 3];
	for (int quantized = 0; quantized < 2; quantized++)
		level.bullet[quantized] = bullet_make(corners, (int) scene.count, quantized,
											  radius, level.body.height);

	race(&level, 0.5);
	race(&level, 2);
	race(&level, 10);

	for (int quantized = 0; quantized < 2; quantized++)
		bullet_free(level.bullet[quantized]);
	free(corners);
	free((void *) bsp.header);
	free(scene.faces);
}

int
main(void)
{
	static const char *const names[] = {"oasago2", "dungeon", "nav_test"};
	Scene					 hills = scene_rough((Vec3){0, 0, 0});

	printf("| level | move, in radii | blocked | sweep, µs | Bullet, µs | ratio "
		   "| answers that differ | walk, µs | walk, in sweeps |\n"
		   "|---|--:|--:|--:|--:|--:|--:|--:|--:|\n");
	for (int i = 0; i < 3; i++)
		compare(names[i], scene_load(real_levels[i].name, real_levels[i].y_up),
				real_levels[i].radius);
	compare("generated hills", hills, 0.5);
	return 0;
}
