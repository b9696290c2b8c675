/*
 * extent.c
 *		Choosing a tree's frame from samples of its items.
 *
 * Searches are fastest when an item shares its cell with about CELL_MATES others.  At
 * each of a few probes, we estimate the width that would give that from the distance
 * to the k-th nearest neighbour in a sample.  This depends neither on the world's units
 * nor on whether it is flat.  A pile counts as one item, since no width would split it.
 *
 * In an uneven world the probes disagree, and we take the width that costs them least.
 * Cells that are far too wide cost little, because they get nested trees.  Nothing
 * makes up for cells that are far too narrow.  So a frame tends to fit the sparse part.
 */
#include "core/trees/extent.h"

#include <string.h>

#include "core/base/contract.h"
#include "core/base/quickselect.h"

#define CELL_MATES 64

/*
 * To cover is to hold MIN_COVER of the items, with a margin.  A new frame holds
 * more.
 */
#define COVER_MARGIN 1.25
#define MIN_COVER 0.90
#define NEW_COVER 0.93

/* In the units of misfit(): going through a nested tree, and a width 1.5 times off. */
#define NEST_COST 2.0
#define TOLERANCE 0.3

/*
 * The median lies this many cells above the centre.  That is the middle of a
 * cell, so a flat world fills one layer of cells and not two, and far from the
 * borders of the upper nodes.
 */
#define MEDIAN_OFFSET 170.5

/* The slots of the hash table that finds equal points. */
#define DISTINCT_BITS 11

/* The Chebyshev distance, whose balls are cubes, as cells are. */
static inline double
widest_gap(const double a[3], const double b[3])
{
	return greater(greater(fabs(a[0] - b[0]), fabs(a[1] - b[1])), fabs(a[2] - b[2]));
}

static size_t
hash_point(const double pos[3], int bits)
{
	uint64_t hash = 0;

	for (int i = 0; i < 3; i++)
	{
		double	 coordinate = pos[i] + 0.0; /* so that both zeroes hash alike */
		uint64_t word;

		memcpy(&word, &coordinate, sizeof(word));
		hash = (hash ^ hash >> 29 ^ word ^ word >> 32) * 0x9e3779b97f4a7c15;
	}
	return (size_t) (hash >> (64 - bits));
}

/* List the first of each set of equal points, and note the largest set. */
static int
find_distinct(ExtentStudy *study, const double **distinct)
{
	uint16_t slots[1 << DISTINCT_BITS]; /* an index into distinct, plus one */
	uint16_t copies[EXTENT_MAX_POINTS];
	int		 bits = study->npoints > CELL_MATES ? DISTINCT_BITS : 8;
	int		 count = 0;
	int		 most = 0;

	memset(slots, 0, sizeof(uint16_t) << bits);
	for (int i = 0; i < study->npoints; i++)
	{
		const double *pos = study->points[i];
		size_t		  slot = hash_point(pos, bits);

		while (slots[slot] != 0 && widest_gap(distinct[slots[slot] - 1], pos) > 0)
			slot = (slot + 1) & ((1U << bits) - 1);
		if (slots[slot] == 0)
		{
			distinct[count] = pos;
			copies[count] = 0;
			slots[slot] = (uint16_t) ++count;
		}
		if (++copies[slots[slot] - 1] > most)
		{
			most++;
			memcpy(study->mode, pos, sizeof(study->mode));
		}
	}
	study->mode_share = (double) most / study->npoints;
	return count;
}

static double
quantile(double *values, int count, double share)
{
	size_t rank = (size_t) (share * count);

	select_rank(values, count, sizeof(double), 0, rank);
	return values[rank];
}

/* Set the limits on a cell's width, from how far the points lie from their median. */
static void
set_limits(ExtentStudy *study, const double **distinct, int ndistinct)
{
	double values[EXTENT_MAX_POINTS];
	double radius;

	for (int i = 0; i < ndistinct; i++)
		values[i] = widest_gap(distinct[i], study->median);
	radius = quantile(values, ndistinct, NEW_COVER);

	/* A small plane may be one cell, but a nested tree is there to part its items. */
	study->widest = radius * (study->is_main ? 2.5 : 0.5);
	if (radius == 0)
		study->widest = FRAME_DEFAULT_EXTENT / FRAME_HALF_CELLS;

	study->narrowest = FRAME_MIN_EXTENT;
	if (!study->must_cover)
		return;
	if (ndistinct < study->npoints)
	{
		for (int i = 0; i < study->npoints; i++)
			values[i] = widest_gap(study->points[i], study->median);
		radius = greater(radius, quantile(values, study->npoints, NEW_COVER));
	}
	study->narrowest =
		greater(radius / (FRAME_HALF_CELLS / COVER_MARGIN - 2 * MEDIAN_OFFSET),
				FRAME_MIN_EXTENT);
}

/* Work out all that the first sample tells, and choose the probes from it. */
void
extent_describe(ExtentStudy *study)
{
	const double *distinct[EXTENT_MAX_POINTS];
	double		  values[EXTENT_MAX_POINTS];
	int			  ndistinct;

	CORE_ASSERT(study->npoints > 0 && study->npoints <= EXTENT_MAX_POINTS);
	ndistinct = find_distinct(study, distinct);
	for (int axis = 0; axis < 3; axis++)
	{
		for (int i = 0; i < ndistinct; i++)
			values[i] = distinct[i][axis];
		study->median[axis] = quantile(values, ndistinct, 0.5);
	}
	set_limits(study, distinct, ndistinct);

	/*
	 * A cube that holds the k nearest of the sample holds, at the median, about k - 0.4
	 * strides of items.  A smaller k is noisier, but needs a smaller sample.
	 */
	study->neighbours = study->items < 65536 ? EXTENT_MAX_NEIGHBOURS : 2;
	study->stride = CELL_MATES / (study->neighbours - 0.4);
	study->nprobes = study->items > CELL_MATES ? (ndistinct + 3) / 4 : 0;
	if (study->nprobes > EXTENT_MAX_PROBES)
		study->nprobes = EXTENT_MAX_PROBES;
	for (int i = 0; i < study->nprobes; i++)
	{
		Probe *probe = &study->probes[i];

		memcpy(probe->pos, distinct[(2 * i + 1) * ndistinct / (2 * study->nprobes)],
			   sizeof(probe->pos));
		for (int k = 0; k < EXTENT_MAX_NEIGHBOURS; k++)
			probe->nearest[k] = (Neighbour){INFINITY, 0};
	}
}

/* Enter a neighbour that is nearer than the last, unless the probe knows it already. */
static void
add_neighbour(Probe *probe, int last, Neighbour added)
{
	for (int k = 0; k < last; k++)
	{
		if (probe->nearest[k].gap == added.gap && probe->nearest[k].tag == added.tag)
			return;
	}
	for (; last > 0 && probe->nearest[last - 1].gap > added.gap; last--)
		probe->nearest[last] = probe->nearest[last - 1];
	probe->nearest[last] = added;
}

/* Show the probes one item of the second sample. */
void
extent_meet(ExtentStudy *study, const double pos[3])
{
	int last = study->neighbours - 1;

	for (int i = 0; i < study->nprobes; i++)
	{
		Probe *probe = &study->probes[i];
		double gap;

		/* One axis rules out nearly all. */
		if (fabs(probe->pos[0] - pos[0]) >= probe->nearest[last].gap)
			continue;
		gap = widest_gap(probe->pos, pos);
		if (gap < probe->nearest[last].gap && gap > 0)
			add_neighbour(probe, last,
						  (Neighbour){gap, (pos[0] - probe->pos[0]) +
											   0.618 * (pos[1] - probe->pos[1]) +
											   0.414 * (pos[2] - probe->pos[2])});
	}
}

/*
 * What it costs a probe that its cells are wider than it would like, by this many
 * doublings, or narrower if negative.  Wide cells cost a nested tree, and a little more
 * the less they part.  Narrow cells do moderate harm until the items are alone in them,
 * and then each doubling adds nodes for every item.
 */
static inline double
misfit(double doublings)
{
	if (doublings > -1)
		return lesser(doublings * doublings, NEST_COST + 0.1 * doublings);
	return lesser(greater(0.5 - 0.5 * doublings, -10.5 - 6 * doublings), 40);
}

/* What the probes want of a frame. */
typedef struct Wishes
{
	int	   count;
	double log_widths[EXTENT_MAX_PROBES];
	double gaps[EXTENT_MAX_PROBES]; /* from the frame's centre */
} Wishes;

/* The mean cost of a width.  Items beyond the extent tend to crowd a few edge cells. */
static double
cost_of(const Wishes *wishes, double width)
{
	double log_width = log2(width);
	double sum = 0;

	for (int i = 0; i < wishes->count; i++)
		sum += wishes->gaps[i] > width * FRAME_HALF_CELLS
				   ? NEST_COST
				   : misfit(log_width - wishes->log_widths[i]);
	return sum / wishes->count;
}

static bool
covers_enough(const Frame *frame, const ExtentStudy *study)
{
	int inside = 0;

	for (int i = 0; i < study->npoints; i++)
		inside +=
			widest_gap(study->points[i], frame->centre) < frame->extent / COVER_MARGIN;
	return inside >= MIN_COVER * study->npoints;
}

/*
 * Work out the best frame, and return whether it is worth moving to from the current
 * one.  It always is if current is NULL.
 */
bool
extent_revise(const ExtentStudy *study, const Frame *current, Frame *revised)
{
	Wishes wishes = {.count = study->nprobes > 0 ? study->nprobes : 1};
	double widths[EXTENT_MAX_PROBES] = {study->widest};
	double best_width = study->narrowest;
	double best_cost = INFINITY;

	for (int i = 0; i < study->nprobes; i++)
	{
		widths[i] = lesser(2 * study->probes[i].nearest[study->neighbours - 1].gap,
						   study->widest);
		wishes.gaps[i] = widest_gap(study->probes[i].pos, study->median);
	}
	for (int i = 0; i < wishes.count; i++)
		wishes.log_widths[i] = log2(greater(widths[i], FRAME_MIN_EXTENT));
	for (int i = 0; i < wishes.count; i++)
	{
		double width = greater(widths[i], study->narrowest);
		double cost = cost_of(&wishes, width);

		if (cost < best_cost)
		{
			best_cost = cost;
			best_width = width;
		}
	}
	revised->extent = best_width * FRAME_HALF_CELLS;
	for (int axis = 0; axis < 3; axis++)
		revised->centre[axis] = study->median[axis] - MEDIAN_OFFSET * best_width;

	if (current == NULL || (study->must_cover && !covers_enough(current, study)))
		return true;
	for (int i = 0; i < study->nprobes; i++)
		wishes.gaps[i] = widest_gap(study->probes[i].pos, current->centre);
	return cost_of(&wishes, current->extent / FRAME_HALF_CELLS) > best_cost + TOLERANCE;
}
