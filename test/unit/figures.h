/*
 * figures.h
 *		Random motions and shapes for the rows of a world.
 */
#ifndef PLANETREE_TEST_FIGURES_H
#define PLANETREE_TEST_FIGURES_H

#include <string.h>

#include "check.h"
#include "core/geom/shape.h"
#include "core/trees/entry.h"

/* Every figure lasts until figures_free(). */
typedef struct FigureBlock
{
	struct FigureBlock *next;
	double				bytes[];
} FigureBlock;

static FigureBlock *figure_blocks;

static inline void *
figure_allocate(size_t size)
{
	FigureBlock *block = calloc(1, sizeof(FigureBlock) + size);

	block->next = figure_blocks;
	figure_blocks = block;
	return block->bytes;
}

static inline void
figures_free(void)
{
	while (figure_blocks != NULL)
	{
		FigureBlock *next = figure_blocks->next;

		free(figure_blocks);
		figure_blocks = next;
	}
}

static inline double
random_magnitude(int lowest, int highest)
{
	return pow(10, random_between(lowest, highest));
}

static inline double
legal_coordinate(double value)
{
	return fmax(-GEOM_MAX_COORDINATE, fmin(value, GEOM_MAX_COORDINATE));
}

/*
 * A motion from this point, in a world of this size, around this time.  Some rest, some
 * loop, some jump, and their speeds and lengths span several powers of ten.
 */
static inline Figure
random_motion(const double pos[3], double size, double now, double tick)
{
	int		  choice = random_below(100);
	int		  count = choice < 15	? 1
					  : choice < 55 ? 2
					  : choice < 99 ? 3 + random_below(6)
									: 300;
	Waypoint *points = figure_allocate(count * sizeof(Waypoint));
	double	  stride = size * random_magnitude(random_below(4) ? -3 : -12, 0);
	double	  duration =
		tick * (random_below(20) ? random_magnitude(0, 2) : random_magnitude(-20, 20));
	int axes = random_below(2) ? 2 : 3;
	int loop = random_below(3) == 0 ? random_below(count) : MOTION_NO_LOOP;

	points[0] = (Waypoint){legal_coordinate(now + tick * random_between(-60, 10)),
						   {pos[0], pos[1], pos[2]}};
	for (int i = 1; i < count; i++)
	{
		points[i] = points[i - 1];
		if (random_below(12) > 0)
			points[i].time =
				legal_coordinate(points[i].time + duration * random_between(0.5, 1));
		for (int axis = 0; axis < axes; axis++)
			points[i].pos[axis] =
				legal_coordinate(points[i].pos[axis] + stride * random_between(-1, 1));
	}

	while (loop > 0 && points[loop - 1].time == points[loop].time)
		loop--;
	if (loop != MOTION_NO_LOOP && points[loop].time == points[count - 1].time)
		loop = MOTION_NO_LOOP;
	if (loop != MOTION_NO_LOOP && random_below(2))
		memcpy(points[count - 1].pos, points[loop].pos, sizeof(points->pos));
	return (Figure){points, count * sizeof(Waypoint), loop};
}

/* A shape at this point, of about this size.  Some are endless in z. */
static inline Figure
random_shape(const double pos[3], double size)
{
	void  *shape = figure_allocate(sizeof(ShapeBox) + sizeof(ShapeCylinder));
	double half[3];

	for (int i = 0; i < 3; i++)
		half[i] =
			random_below(20) ? legal_coordinate(size * random_between(0.1, 1)) : 0;
	switch (random_below(4))
	{
		case 0:
			shape_make_sphere(shape, pos, half[0]);
			break;
		case 1:
			shape_make_cylinder(shape, pos, half[0],
								random_below(2) ? SHAPE_EVERY_HEIGHT : INFINITY);
			break;
		case 2:
			shape_make_cylinder(shape, pos, half[0], half[2]);
			break;
		default:
			shape_make_box(shape, pos, half, random_between(0, 360));
	}
	return (Figure){shape, (uint32_t) shape_size(shape), MOTION_NO_LOOP};
}

#endif /* PLANETREE_TEST_FIGURES_H */
