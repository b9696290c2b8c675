/*
 * motion_compare.c
 *		Ordering and hashing of planemotion.
 *
 * Motions sort by the bytes of their plane, then point by point by time, x, y and z,
 * then by the number of points, and then by their loop.  Equal values have equal bytes
 * and can be hashed as bytes.  An index does not reset memory between comparisons, so
 * detoasted copies are freed here.
 */
#include "postgres.h"

#include "types/compare.h"
#include "types/motion.h"

static int
compare_motions(const PlaneMotion *a, const PlaneMotion *b)
{
	int order = compare_planes(motion_plane(a), motion_plane_length(a), motion_plane(b),
							   motion_plane_length(b));

	for (int i = 0; order == 0 && i < Min(a->count, b->count); i++)
	{
		if (a->points[i].time != b->points[i].time)
			return a->points[i].time < b->points[i].time ? -1 : 1;
		order = compare_points(a->points[i].pos, b->points[i].pos);
	}
	if (order == 0)
		order = a->count - b->count;
	return order != 0 ? order : a->loop - b->loop;
}

static int
planemotion_compare(FunctionCallInfo fcinfo)
{
	MotionBuffer	   buffers[2];
	const PlaneMotion *a = motion_unpack(PG_GETARG_DATUM(0), &buffers[0]);
	const PlaneMotion *b = motion_unpack(PG_GETARG_DATUM(1), &buffers[1]);
	int				   order = compare_motions(a, b);

	motion_release(a, PG_GETARG_DATUM(0), &buffers[0]);
	motion_release(b, PG_GETARG_DATUM(1), &buffers[1]);
	return order;
}

COMPARISONS(planemotion);
HASHES(planemotion);
