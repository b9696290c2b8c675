/*
 * placement.c
 *		Decide where keys go in a GiST index on planeitem.
 *
 * Only speed depends on this file.  Planes are kept apart first, and then boxes
 * are kept small.  A box is measured by its girth, the sum of its sides: volume
 * is zero in a flat world, and overflows in a large one.
 */
#include "postgres.h"

#include <limits.h>

#include "access/gist.h"
#include "port/pg_bitutils.h"
#include "utils/sortsupport.h"

#include "gist/index_key.h"

/* A split within a plane leaves at least this share of the keys on each side. */
#define MIN_SPLIT_SHARE 0.35

/* Splits are tried along x, y and z, or else along this axis. */
#define AXIS_OF_PLANES 3

typedef enum PenaltyClass
{
	PENALTY_FITS = 1,
	PENALTY_GROWS_BOX,
	PENALTY_ADDS_PLANE
} PenaltyClass;

typedef struct SplitKey
{
	Bounds		 bounds;
	OffsetNumber offset;
} SplitKey;

/*
 * The sum of a box's sides, which is what the R*-tree calls its margin, up to a factor.
 */
static double
girth(const Bounds *bounds)
{
	const GeomBox *box = &bounds->box;

	return (box->hi[0] - box->lo[0]) + (box->hi[1] - box->lo[1]) +
		   (box->hi[2] - box->lo[2]);
}

/* The bits of a double without its sign.  They order as its magnitude does. */
static uint64
magnitude_bits(double value)
{
	uint64 bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits & PG_INT64_MAX;
}

/*
 * A float that orders by class, then by amount.  A cast would overflow, so it is
 * put together from two bits of class and the amount's leading 28.
 */
static float
make_penalty(PenaltyClass class, double amount)
{
	uint32 bits = (uint32) class << 28 | (uint32) (magnitude_bits(amount) >> 35);
	float  penalty;

	Assert(amount >= 0);

	memcpy(&penalty, &bits, sizeof(penalty));
	return penalty;
}

/*
 * What it costs to put a new key under an existing one.  Adding a plane is worst, and
 * growing the box comes next.  Of the keys that it already fits, the smallest is best.
 */
PG_FUNCTION_INFO_V1(planeitem_gist_penalty);
Datum
planeitem_gist_penalty(PG_FUNCTION_ARGS)
{
	Bounds before = index_key_bounds(((GISTENTRY *) PG_GETARG_POINTER(0))->key);
	Bounds after = index_key_bounds(((GISTENTRY *) PG_GETARG_POINTER(1))->key);
	float *penalty = (float *) PG_GETARG_POINTER(2);
	int32  added_codes;
	double growth = 0;

	bounds_extend(&after, &before);
	added_codes =
		(after.last_code - after.first_code) - (before.last_code - before.first_code);
	for (int i = 0; i < 3; i++)
		growth +=
			(before.box.lo[i] - after.box.lo[i]) + (after.box.hi[i] - before.box.hi[i]);

	if (added_codes > 0)
		*penalty = make_penalty(PENALTY_ADDS_PLANE, added_codes);
	else if (growth > 0)
		*penalty = make_penalty(PENALTY_GROWS_BOX, growth);
	else
		*penalty = make_penalty(PENALTY_FITS, girth(&before));
	PG_RETURN_POINTER(penalty);
}

/* Twice the middle of the bounds on an axis, which is only ever compared. */
static inline double
middle(const Bounds *bounds, int axis)
{
	if (axis == AXIS_OF_PLANES)
		return (double) bounds->first_code + bounds->last_code;
	return bounds->box.lo[axis] + bounds->box.hi[axis];
}

static inline int
compare_on_axis(const SplitKey *a, const SplitKey *b, const int *axis)
{
	double first = middle(&a->bounds, *axis);
	double second = middle(&b->bounds, *axis);

	return (first > second) - (first < second);
}

#define ST_SORT sort_on_axis
#define ST_ELEMENT_TYPE SplitKey
#define ST_COMPARE(a, b, axis) compare_on_axis(a, b, axis)
#define ST_COMPARE_ARG_TYPE int
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/*
 * Sort the keys by plane, and return how many precede the change of plane that
 * is nearest the middle, or 0 if there is none.  This split may be lopsided, but
 * only where one plane has most of a page, and it gives that plane its own.
 */
static int
split_between_planes(SplitKey *keys, int count)
{
	int axis = AXIS_OF_PLANES;
	int best = 0;

	sort_on_axis(keys, count, &axis);
	for (int i = 1; i < count; i++)
	{
		if (compare_on_axis(&keys[i - 1], &keys[i], &axis) != 0 &&
			abs(2 * i - count) < abs(2 * best - count))
			best = i;
	}
	return best;
}

/*
 * Sort the keys along the best axis, and return how many go to the left.  The
 * best split has the least girth per key.  A pile is cut in half.
 */
static int
split_within_plane(SplitKey *keys, int count)
{
	int		fewest = Max(1, (int) (count * MIN_SPLIT_SHARE));
	double *right_girth = palloc(count * sizeof(double));
	double	best_cost = INFINITY;
	int		best_axis = 0;
	int		best = 0;

	Assert(count >= 2);

	for (int axis = 0; axis < 3; axis++)
	{
		Bounds side;

		sort_on_axis(keys, count, &axis);
		side = keys[count - 1].bounds;
		for (int i = count - 1; i >= fewest; i--)
		{
			bounds_extend(&side, &keys[i].bounds);
			right_girth[i] = girth(&side);
		}

		side = keys[0].bounds;
		for (int i = 1; i <= count - fewest; i++)
		{
			double cost;

			bounds_extend(&side, &keys[i - 1].bounds);
			if (i < fewest)
				continue;
			cost = girth(&side) * i + right_girth[i] * (count - i);
			if (cost < best_cost ||
				(cost == best_cost && abs(2 * i - count) < abs(2 * best - count)))
			{
				best_cost = cost;
				best_axis = axis;
				best = i;
			}
		}
	}
	sort_on_axis(keys, count, &best_axis);
	return best;
}

/* List the keys' offsets, and return their union. */
static Datum
make_side(const SplitKey *keys, int count, OffsetNumber *offsets)
{
	Bounds all = keys[0].bounds;

	Assert(count > 0);

	for (int i = 0; i < count; i++)
	{
		offsets[i] = keys[i].offset;
		bounds_extend(&all, &keys[i].bounds);
	}
	return index_key_make_inner(&all);
}

/* Split a page between planes if it has several, and otherwise along an axis. */
PG_FUNCTION_INFO_V1(planeitem_gist_picksplit);
Datum
planeitem_gist_picksplit(PG_FUNCTION_ARGS)
{
	GistEntryVector *entries = (GistEntryVector *) PG_GETARG_POINTER(0);
	GIST_SPLITVEC	*split = (GIST_SPLITVEC *) PG_GETARG_POINTER(1);
	int				 count = entries->n - FirstOffsetNumber;
	SplitKey		*keys = palloc(count * sizeof(SplitKey));
	int				 left;

	for (int i = 0; i < count; i++)
	{
		keys[i].offset = FirstOffsetNumber + i;
		keys[i].bounds = index_key_bounds(entries->vector[keys[i].offset].key);
	}

	left = split_between_planes(keys, count);
	if (left == 0)
		left = split_within_plane(keys, count);

	split->spl_left = palloc(entries->n * sizeof(OffsetNumber));
	split->spl_right = palloc(entries->n * sizeof(OffsetNumber));
	split->spl_nleft = left;
	split->spl_nright = count - left;
	split->spl_ldatum = make_side(keys, left, split->spl_left);
	split->spl_rdatum = make_side(keys + left, count - left, split->spl_right);
	PG_RETURN_POINTER(split);
}

/*
 * The place of the highest bit in which two numbers differ, were they written in
 * fixed point with the sign above all.  Zero if they are equal.
 */
static inline int
highest_difference(double a, double b)
{
	uint64 first = magnitude_bits(a);
	uint64 second = magnitude_bits(b);
	int	   exponent = (int) (Max(first, second) >> 52);

	if (a == b)
		return 0;
	if ((a < 0) != (b < 0))
		return INT_MAX;
	return Max(exponent, 1) + Min(pg_leftmost_one_pos64(first ^ second), 52);
}

/*
 * The order of a sorted build: by plane, and then in Morton order (Z-order).  No Morton
 * code is computed, so the order needs no scale or origin.  The axis on which two
 * points differ in the highest bit decides.
 */
static int
compare_leaves(Datum first, Datum second, SortSupport support)
{
	const PlaneItem *a = (const PlaneItem *) DatumGetPointer(first);
	const PlaneItem *b = (const PlaneItem *) DatumGetPointer(second);
	int				 highest = 0;
	int				 axis = 0;

	if (a->reserved != b->reserved)
		return a->reserved < b->reserved ? -1 : 1;
	for (int i = 0; i < 3; i++)
	{
		int place = highest_difference(a->pos[i], b->pos[i]);

		if (place > highest)
		{
			highest = place;
			axis = i;
		}
	}
	return (a->pos[axis] > b->pos[axis]) - (a->pos[axis] < b->pos[axis]);
}

PG_FUNCTION_INFO_V1(planeitem_gist_sortsupport);
Datum
planeitem_gist_sortsupport(PG_FUNCTION_ARGS)
{
	((SortSupport) PG_GETARG_POINTER(0))->comparator = compare_leaves;
	PG_RETURN_VOID();
}
