/*
 * main.c
 *		Time the contenders on one world, in turns, and compare their answers.
 *
 *		core ROWS uniform|clustered
 *
 * Each line of output is one sample: contender, work and figure, between tabs.
 * The worlds have the shape of those in worlds.py.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "contender.h"

#define ROUNDS 5
#define PROBES 10000
#define MOVES 10000
#define WANTED_HITS 20
#define CLUSTER_ROWS 2000
#define STEP 3

typedef enum Work
{
	WORK_BOX,
	WORK_WITHIN,
	WORK_NEAREST,
	WORK_COUNT
} Work;

static const char *const work_names[] = {"box", "radius", "10 nearest"};

static const Contender *const contenders[] = {
	&planetree_contender,
#ifdef WITH_BOOST
	&rstar_contender,
#endif
};
static const int ncontenders = sizeof(contenders) / sizeof(const Contender *);

static Point *points;
static size_t npoints;
static Point  probes[PROBES];

static double
cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double) now.tv_sec * 1e6 + (double) now.tv_nsec / 1e3;
}

static void
report(const Contender *contender, const char *work, double total, size_t count)
{
	printf("%s\t%s\t%g\n", contender->name, work, total / (double) count);
}

/* Nearly normal, with a standard deviation of 1. */
static double
bell(void)
{
	return (drand48() + drand48() + drand48() - 1.5) * 2;
}

static void
make_world(bool clustered)
{
	double side = 30 * sqrt((double) npoints);
	Point  center = {{0}};

	for (size_t i = 0; i < npoints; i++)
	{
		size_t other = lrand48() % (i + 1);

		if (!clustered || i % CLUSTER_ROWS == 0)
			center = (Point){
				{(drand48() - 0.5) * side, (drand48() - 0.5) * side, drand48() * 100}};
		points[i] = points[other];
		points[other] = center;
		for (int axis = 0; clustered && axis < 3; axis++)
			points[other].at[axis] += bell() * (axis < 2 ? 100 : 10);
	}
}

static void
draw_probes(void)
{
	for (int i = 0; i < PROBES; i++)
		probes[i] = points[lrand48() % npoints];
}

static Answer
ask(const Contender *contender, Work work, double size, int count)
{
	Answer answer = {0};

	for (int i = 0; i < count; i++)
	{
		if (work == WORK_BOX)
			contender->box(&probes[i], size, &answer);
		else if (work == WORK_WITHIN)
			contender->within(&probes[i], size, &answer);
		else
			contender->nearest(&probes[i], size, &answer);
	}
	return answer;
}

/* The half-width or radius that gives the wanted hits. */
static double
calibrate(Work work)
{
	double size = 10;

	draw_probes();
	for (int i = 0; i < 12; i++)
		size *= cbrt(WANTED_HITS * 1000.0 /
					 (double) ask(contenders[0], work, size, 1000).count);
	return size;
}

static void
time_queries(Work work, double size, const char *state)
{
	Answer first = {0};
	char   label[64];

	snprintf(label, sizeof(label), "%s%s", work_names[work], state);
	draw_probes();
	for (int i = 0; i < ncontenders; i++)
	{
		double start = cpu_microseconds();
		Answer answer = ask(contenders[i], work, size, PROBES);

		report(contenders[i], label, cpu_microseconds() - start, PROBES);
		if (i == 0)
			first = answer;
		if (answer.count != first.count || answer.id_sum != first.id_sum)
		{
			fprintf(stderr, "the answers to %s differ\n", label);
			exit(EXIT_FAILURE);
		}
	}
}

/* Move distinct points, spread over all ids. */
static void
time_moves(const char *label, bool batched)
{
	static Move moves[MOVES];
	size_t		count = npoints / 10 < MOVES ? npoints / 10 : MOVES;
	size_t		stride = npoints / count;
	size_t		batch = batched ? count : 1;

	for (size_t i = 0; i < count; i++)
	{
		uint32_t id = i * stride + lrand48() % stride;

		moves[i] = (Move){.id = id, .from = points[id]};
		points[id].at[0] += (drand48() * 2 - 1) * STEP;
		points[id].at[1] += (drand48() * 2 - 1) * STEP;
		moves[i].to = points[id];
	}
	for (int i = 0; i < ncontenders; i++)
	{
		double start = cpu_microseconds();

		for (size_t done = 0; done < count; done += batch)
			contenders[i]->move(moves + done, batch);
		report(contenders[i], label, cpu_microseconds() - start, count);
	}
}

int
main(int argc, char **argv)
{
	double sizes[WORK_COUNT] = {[WORK_NEAREST] = 10};

	npoints = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
	points = npoints >= 100 ? calloc(npoints, sizeof(Point)) : NULL;
	if (points == NULL)
	{
		fputs("usage: core ROWS uniform|clustered, with at least 100 rows\n", stderr);
		return EXIT_FAILURE;
	}
	srand48(1);
	make_world(strcmp(argv[2], "clustered") == 0);
	for (int i = 0; i < ncontenders; i++)
	{
		double start = cpu_microseconds();

		contenders[i]->load(points, npoints);
		report(contenders[i], "load, a row", cpu_microseconds() - start, npoints);
		report(contenders[i], "bytes a row", (double) contenders[i]->bytes(), npoints);
	}
	sizes[WORK_BOX] = calibrate(WORK_BOX);
	sizes[WORK_WITHIN] = calibrate(WORK_WITHIN);

	for (int round = 0; round < ROUNDS; round++)
	{
		for (Work work = 0; work < WORK_COUNT; work++)
			time_queries(work, sizes[work], "");
	}
	for (int round = 0; round < ROUNDS; round++)
	{
		time_moves("batched move", true);
		time_moves("single move", false);
		time_queries(WORK_BOX, sizes[WORK_BOX], ", moving");
	}
	return EXIT_SUCCESS;
}
