/*
 * shape_meets.c
 *		The first time at which a motion is within a margin of a shape.
 *
 * A jump is a leg of no duration, and is passed over.  The point that a motion reaches just
 * as it jumps away counts, since the motion comes as near to it as one likes.  A loop has
 * been everywhere after one lap, so no more than that is searched.
 */
#include "core/geom/shape_segment.h"

typedef struct Meeting
{
	const Shape	 *shape;
	const Motion *motion;
	double		  margin;
	GeomBox		  bounds; /* of the shape and the margin */
	void (*poll)(void);
} Meeting;

static bool
comes_near(const Meeting *meeting, const double a[3], const double b[3])
{
	for (int i = 0; i < 3; i++)
	{
		if (greater(a[i], b[i]) < meeting->bounds.lo[i] ||
			lesser(a[i], b[i]) > meeting->bounds.hi[i])
			return false;
	}
	return true;
}

/* Search the legs between two times of the motion's first pass over its points. */
static bool
legs_meet(const Meeting *meeting, double from, double to, double *time)
{
	const Motion   *motion = meeting->motion;
	const Waypoint *last = &motion->points[motion->count - 1];

	for (const Waypoint *a = &motion->points[motion_point_before(motion, from)];
		 a < last && a->time <= to; a++)
	{
		Waypoint start = a[0];
		Waypoint end = a[1];
		double	 fraction;

		if (end.time == start.time || !comes_near(meeting, start.pos, end.pos))
			continue;
		if (from > start.time)
			leg_at(a, a + 1, start.time = from, start.pos);
		if (to < end.time)
			leg_at(a, a + 1, end.time = to, end.pos);
		if (!comes_near(meeting, start.pos, end.pos))
			continue;

		if (meeting->poll != NULL)
			meeting->poll();
		fraction =
			shape_first_contact(meeting->shape, start.pos, end.pos, meeting->margin);
		if (fraction <= 1)
		{
			*time = lesser(start.time + (end.time - start.time) * fraction, end.time);
			return true;
		}
	}
	return false;
}

/* Search a loop between two times, of which the first is past the first lap. */
static bool
laps_meet(const Meeting *meeting, double after, double at, double *time)
{
	const Motion *motion = meeting->motion;
	double		  first = motion->points[motion->loop].time;
	double		  last = motion_last_time(motion);
	double		  phase = motion_fold(motion, after);
	double		  in_next_lap = (at - after) - (last - phase);

	if (legs_meet(meeting, phase, phase + (at - after), time))
		*time = after + (*time - phase);
	else if (in_next_lap >= 0 &&
			 legs_meet(meeting, first, lesser(first + in_next_lap, phase), time))
		*time = after + ((last - phase) + (*time - first));
	else
		return false;
	*time = lesser(*time, at);
	return true;
}

static bool
is_within_at(const Meeting *meeting, double t, double *time)
{
	double pos[3];

	*time = t;
	return motion_at(meeting->motion, t, pos) &&
		   shape_contains(meeting->shape, pos, meeting->margin);
}

bool
shape_meets_polling(const Shape *shape, const Motion *motion, double after, double at,
					double margin, void (*poll)(void), double *time)
{
	Meeting meeting = {shape, motion, margin, shape_bounds(shape), poll};
	double	last = motion_last_time(motion);
	double	later = greater(after, last);

	if (!(after <= at && margin >= 0))
		return false;
	for (int i = 0; i < 3; i++)
	{
		meeting.bounds.lo[i] -= geom_widen(margin);
		meeting.bounds.hi[i] += geom_widen(margin);
	}

	if (is_within_at(&meeting, after, time) || legs_meet(&meeting, after, at, time))
		return true;
	if (at < last)
		return is_within_at(&meeting, at, time);
	if (motion->loop == MOTION_NO_LOOP)
		return is_within_at(&meeting, later, time);
	return (isfinite(later) && laps_meet(&meeting, later, at, time)) ||
		   is_within_at(&meeting, at, time);
}

bool
shape_meets(const Shape *shape, const Motion *motion, double after, double at,
			double margin, double *time)
{
	return shape_meets_polling(shape, motion, after, at, margin, NULL, time);
}
