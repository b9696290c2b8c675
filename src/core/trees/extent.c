/*
 * extent.c
 *		Choosing a plane's frame from a sample of its items.
 *
 * The cells are made just wide enough that the median item shares its cell with
 * about CELL_MATES others.  That depends neither on the world's units nor on
 * whether it is flat, and a few strays cannot shift a median.  A pile counts as
 * one item, since no width would split it.
 */
#include "core/trees/extent.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/quickselect.h"

#define CELL_MATES 64

/* The frame must cover MIN_COVER of the items; a new one covers NEW_COVER. */
#define MIN_COVER 0.90
#define NEW_COVER 0.93

/* A frame is kept until the best width differs from its own by this factor. */
#define TOLERANCE 1.5

/*
 * The median lies this many cells above the centre.  That is the middle of a
 * cell, so a flat world fills one layer of cells and not two, and far from the
 * borders of the upper nodes.
 */
#define MEDIAN_OFFSET 170.5

typedef struct Counter
{
	uint32_t tag; /* 0 if free */
	uint32_t count;
} Counter;

typedef struct Workspace
{
	double (*distinct)[3];
	size_t	 ndistinct;
	double	*values;
	Counter *counters;
	size_t	 ncounters; /* a power of two */
	double	 median[3];
} Workspace;

/* Enough that the median item has a cell mate in the sample, up to a limit. */
size_t
extent_sample_size(uint64_t items)
{
	uint64_t size = items / 32;

	size = size > 512 ? size : 512;
	return (size_t) (size < 16384 ? size : 16384);
}

/* Count one more of this triple.  The odd hash collision does no harm. */
static uint32_t
count_triple(const Workspace *work, const uint64_t triple[3])
{
	uint64_t hash = 0;
	uint32_t tag;
	size_t	 slot;

	for (int i = 0; i < 3; i++)
	{
		hash = (hash ^ triple[i] ^ triple[i] >> 32) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 29;
	}
	tag = (uint32_t) hash | 1;
	slot = (size_t) (hash >> 32) & (work->ncounters - 1);
	while (work->counters[slot].tag != 0 && work->counters[slot].tag != tag)
		slot = (slot + 1) & (work->ncounters - 1);
	work->counters[slot].tag = tag;
	return ++work->counters[slot].count;
}

static double
quantile(double *values, size_t count, double share)
{
	size_t rank = (size_t) (share * (double) count);

	select_rank(values, count, sizeof(double), 0, rank);
	return values[rank];
}

/* How far from the median, on its worst axis, one must go to cover NEW_COVER. */
static double
covering_radius(const Workspace *work, double (*points)[3], size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		double radius = 0;

		for (int axis = 0; axis < 3; axis++)
		{
			double gap = fabs(points[i][axis] - work->median[axis]);

			radius = gap > radius ? gap : radius;
		}
		work->values[i] = radius;
	}
	return quantile(work->values, count, NEW_COVER);
}

/* The share of the distinct points with this many others in their cell. */
static double
crowded_share(const Workspace *work, double width, uint32_t mates)
{
	double per_unit = 1 / width;
	size_t crowded = 0;

	memset(work->counters, 0, work->ncounters * sizeof(Counter));
	for (size_t i = 0; i < work->ndistinct; i++)
	{
		uint64_t cell[3];
		uint32_t count;

		for (int axis = 0; axis < 3; axis++)
		{
			double place = (work->distinct[i][axis] - work->median[axis]) * per_unit +
						   (0x1p30 + 0.5);

			cell[axis] = place > 0 && place < 0x1p31 ? (uint32_t) place : 0;
		}
		count = count_triple(work, cell);
		if (count > mates)
			crowded += count == mates + 1 ? count : 1;
	}
	return (double) crowded / (double) work->ndistinct;
}

static double
best_width(Workspace *work, const ExtentSample *sample)
{
	double	 expected = CELL_MATES * sample->rate;
	uint32_t mates = expected > 1 ? (uint32_t) (expected + 0.5) : 1;
	double	 wanted = fmin(0.5, -expm1(-expected));
	double	 narrow;
	double	 wide;

	for (size_t i = 0; i < sample->count; i++)
	{
		uint64_t bits[3];

		memcpy(bits, sample->points[i], sizeof(bits));
		if (count_triple(work, bits) == 1)
			memcpy(work->distinct[work->ndistinct++], bits, sizeof(bits));
	}
	for (int axis = 0; axis < 3; axis++)
	{
		for (size_t i = 0; i < work->ndistinct; i++)
			work->values[i] = work->distinct[i][axis];
		work->median[axis] = quantile(work->values, work->ndistinct, 0.5);
	}

	narrow = 1.25 * covering_radius(work, sample->points, sample->count) /
			 (FRAME_HALF_CELLS - MEDIAN_OFFSET);
	wide = 2.5 * covering_radius(work, work->distinct, work->ndistinct);
	if (wide == 0)
		wide = FRAME_DEFAULT_EXTENT / FRAME_HALF_CELLS;
	narrow = fmax(fmax(narrow, wide * 0x1p-18), FRAME_MIN_EXTENT);

	while (wide > 1.15 * narrow)
	{
		double middle = sqrt(narrow) * sqrt(wide);

		if (crowded_share(work, middle, mates) >= wanted)
			wide = middle;
		else
			narrow = middle;
	}
	return fmax(narrow, wide);
}

static bool
still_serves(const Frame *frame, const ExtentSample *sample, double extent)
{
	Frame  margin = *frame;
	size_t inside = 0;

	if (frame->extent > TOLERANCE * extent || extent > TOLERANCE * frame->extent)
		return false;

	margin.extent /= 1.25;
	for (size_t i = 0; i < sample->count; i++)
		inside += frame_classify(&margin, sample->points[i]) == FRAME_INSIDE;
	return (double) inside >= MIN_COVER * (double) sample->count;
}

/* Replace the frame and return true, unless it is good enough or malloc fails. */
bool
extent_revise(const ExtentSample *sample, Frame *frame)
{
	Workspace work = {.ncounters = 16};
	bool	  revised = false;

	if (sample->count == 0)
		return false;
	while (work.ncounters < 2 * sample->count)
		work.ncounters *= 2;
	work.distinct = malloc(sample->count * sizeof(*work.distinct));
	work.values = malloc(sample->count * sizeof(double));
	work.counters = calloc(work.ncounters, sizeof(Counter));

	if (work.distinct != NULL && work.values != NULL && work.counters != NULL)
	{
		double width = best_width(&work, sample);

		revised = !still_serves(frame, sample, width * FRAME_HALF_CELLS);
		if (revised)
		{
			frame->extent = width * FRAME_HALF_CELLS;
			for (int axis = 0; axis < 3; axis++)
				frame->centre[axis] = work.median[axis] - MEDIAN_OFFSET * width;
		}
	}
	free(work.distinct);
	free(work.values);
	free(work.counters);
	return revised;
}
