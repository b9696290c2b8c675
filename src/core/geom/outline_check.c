/*
 * outline_check.c
 *		Bring an outline into its one stored form, and refuse it unless it is simple.
 *
 * The check is Shamos and Hoey's sweep.  A line moves across the corners in order of x and
 * then y, and the edges that it cuts are kept in order from bottom to top.  Two edges that
 * cross are neighbours in that order at some time before the line reaches the crossing, so
 * only neighbours are compared.  That takes O(n log n) tests, each of which is exact.  The
 * order is an array, since shifting at most 10,000 small integers is quick.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/contract.h"
#include "core/geom/outline.h"

typedef struct Stop
{
	Corner corner;
	int	   index;
} Stop;

typedef struct Sweep
{
	const Corner *corners;
	int			  count;
	uint16_t	 *cut; /* the edges that the line cuts */
	int			  ncut;
	Corner		 *culprits;
} Sweep;

static bool
comes_before(Corner a, Corner b)
{
	return a.x < b.x || (a.x == b.x && a.y < b.y);
}

static int
compare_stops(const void *a, const void *b)
{
	Corner p = ((const Stop *) a)->corner;
	Corner q = ((const Stop *) b)->corner;

	return comes_before(q, p) - comes_before(p, q);
}

static Corner
edge_end(const Sweep *sweep, int edge)
{
	return sweep->corners[(edge + 1) % sweep->count];
}

/* 1 if the point is above the edge's line, -1 if below, and 0 if on it. */
static int
side_of(const Sweep *sweep, int edge, Corner p)
{
	Corner a = sweep->corners[edge];
	Corner b = edge_end(sweep, edge);

	if (corner_equal(p, a) || corner_equal(p, b))
		return 0;
	return comes_before(a, b) ? corner_side(a, b, p) : corner_side(b, a, p);
}

static bool
separates(const Sweep *sweep, int edge, int other)
{
	int start = side_of(sweep, edge, sweep->corners[other]);

	return start != 0 && side_of(sweep, edge, edge_end(sweep, other)) == -start;
}

/* Do the edges just below and at this place in the order cross? */
static bool
neighbours_cross(const Sweep *sweep, int place)
{
	int below;
	int above;

	if (place == 0 || place == sweep->ncut)
		return false;
	below = sweep->cut[place - 1];
	above = sweep->cut[place];
	if (!separates(sweep, below, above) || !separates(sweep, above, below))
		return false;
	sweep->culprits[0] = sweep->corners[below < above ? below : above];
	sweep->culprits[1] = sweep->corners[below < above ? above : below];
	return true;
}

/* The place in the order of the first edge that is not below p. */
static int
find_place(const Sweep *sweep, Corner p)
{
	int low = 0;
	int high = sweep->ncut;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (side_of(sweep, sweep->cut[middle], p) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Move the line past a corner: its edges that end there make way for those that start. */
static OutlineFault
pass_corner(Sweep *sweep, int index)
{
	Corner p = sweep->corners[index];
	int	   edges[2] = {(index + sweep->count - 1) % sweep->count, index};
	Corner ends[2] = {sweep->corners[edges[0]], edge_end(sweep, index)};
	int	   starting = comes_before(p, ends[0]) + comes_before(p, ends[1]);
	int	   ending = 0;
	int	   place = find_place(sweep, p);
	int	   lower = comes_before(p, ends[0]) ? 0 : 1;

	sweep->culprits[0] = p;
	while (place + ending < sweep->ncut &&
		   side_of(sweep, sweep->cut[place + ending], p) == 0)
		ending++;
	if (starting + ending != 2)
		return OUTLINE_TOUCHES;
	if (starting == 2)
	{
		int side = corner_side(p, ends[0], ends[1]);

		if (side == 0)
			return OUTLINE_TOUCHES;
		lower = side > 0 ? 0 : 1;
	}

	if (starting != ending)
		memmove(&sweep->cut[place + starting], &sweep->cut[place + ending],
				(sweep->ncut - place - ending) * sizeof(uint16_t));
	sweep->ncut += starting - ending;
	for (int i = 0; i < starting; i++)
		sweep->cut[place + i] = (uint16_t) edges[(lower + i) % 2];

	if (neighbours_cross(sweep, place) ||
		(starting > 0 && neighbours_cross(sweep, place + starting)))
		return OUTLINE_CROSSES;
	return OUTLINE_OK;
}

static bool
is_on_the_way(Corner from, Corner p, Corner to)
{
	return comes_before(from, p) == comes_before(p, to) &&
		   corner_side(from, p, to) == 0;
}

/* The first corner stays, because it is a prism's origin.  Returns the new count. */
static int
drop_straight_corners(Corner *corners, int count)
{
	int kept = 1;

	for (int i = 1; i < count; i++)
	{
		if (!is_on_the_way(corners[kept - 1], corners[i], corners[(i + 1) % count]))
			corners[kept++] = corners[i];
	}
	return kept;
}

static bool
has_area(const Corner *corners, int count)
{
	for (int i = 2; i < count; i++)
	{
		if (corner_side(corners[0], corners[1], corners[i]) != 0)
			return true;
	}
	return false;
}

/* A simple outline turns the way it winds at its leftmost corner. */
static void
wind_counter_clockwise(Corner *corners, int count, int leftmost)
{
	if (corner_side(corners[(leftmost + count - 1) % count], corners[leftmost],
					corners[(leftmost + 1) % count]) > 0)
		return;
	for (int i = 1, j = count - 1; i < j; i++, j--)
	{
		Corner swapped = corners[i];

		corners[i] = corners[j];
		corners[j] = swapped;
	}
}

size_t
outline_scratch_size(int count)
{
	return count * (sizeof(Stop) + sizeof(uint16_t));
}

/*
 * Check an outline, in which no corner equals the next and none is -0.  If it is simple,
 * leave it counter-clockwise from the same first corner, and without any other corner at
 * which it goes straight on.
 */
OutlineFault
outline_normalize(Corner *corners, int *count, void *scratch, Corner culprits[2])
{
	Stop *stops = scratch;
	Sweep sweep = {.corners = corners, .culprits = culprits};

	CORE_ASSERT(*count <= OUTLINE_MAX_CORNERS);

	if (!has_area(corners, *count))
		return OUTLINE_NO_AREA;
	sweep.count = *count = drop_straight_corners(corners, *count);
	sweep.cut = (uint16_t *) &stops[sweep.count];

	for (int i = 0; i < sweep.count; i++)
		stops[i] = (Stop){corners[i], i};
	qsort(stops, sweep.count, sizeof(Stop), compare_stops);
	for (int i = 0; i < sweep.count; i++)
	{
		OutlineFault fault = OUTLINE_TOUCHES;

		culprits[0] = stops[i].corner;
		if (i + 1 == sweep.count || !corner_equal(stops[i].corner, stops[i + 1].corner))
			fault = pass_corner(&sweep, stops[i].index);
		if (fault != OUTLINE_OK)
			return fault;
	}
	CORE_ASSERT(sweep.ncut == 0);

	wind_counter_clockwise(corners, sweep.count, stops[0].index);
	return OUTLINE_OK;
}
