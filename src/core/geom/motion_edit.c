/*
 * motion_edit.c
 *		Joining the past of one motion to the whole of another.
 *
 * A result is written from its end backward: first the tail, and then the old motion,
 * from the change into the past, with each lap of a loop written out.  So the points
 * that do not fit are the oldest, and the work depends only on how much is kept.
 *
 * Points of the past that change no position are left out.  That keeps a motion small
 * when it is stopped or recorded in one place, or edited many times at one instant.
 */
#include "core/geom/motion_edit.h"

#include <float.h>
#include <string.h>

#include "core/base/contract.h"

/*
 * The walk gives up after this many points.  Laps may all fall on one time or in one
 * place, and would then never fill the result.  The factor allows for the point that is
 * left out where two laps meet.
 */
#define MAX_VISITS (2 * MOTION_MAX_POINTS + 2)

/* A result in the making, which is points[first] to points[room - 1]. */
typedef struct Writer
{
	Waypoint *points;
	int		  room;
	int		  first;
	int		  tail; /* the index of the tail's first point */
} Writer;

/* A walk backward over a motion's points, through the laps of its loop. */
typedef struct Walk
{
	const Motion *motion;
	int			  index;	 /* of the next point, or -1 if none is left */
	int			  lap_first; /* the point that a lap sets out from */
	double		  lap;		 /* the lap in which the walk began; the stored one is 0 */
	double		  lap_start; /* the time at which that lap began */
	int			  laps_back; /* how many laps earlier the walk is now */
} Walk;

static bool
same_place(const Waypoint *a, const Waypoint *b)
{
	return a->pos[0] == b->pos[0] && a->pos[1] == b->pos[1] && a->pos[2] == b->pos[2];
}

/* Is b, which comes between a and c, in the middle of a jump or of a rest? */
static bool
is_needless(const Waypoint *a, const Waypoint *b, const Waypoint *c)
{
	return a->time == c->time || (same_place(a, b) && same_place(b, c));
}

/* Put a point before all the others.  Returns false if there is no room for it. */
static bool
prepend(Writer *out, const Waypoint *point)
{
	const Waypoint *next = &out->points[out->first];

	CORE_ASSERT(point->time <= next->time);

	while (out->first < out->tail && is_needless(point, next, next + 1))
		next = &out->points[++out->first];
	if (point->time == next->time && same_place(point, next))
		return true;
	if (out->first == 0)
		return false;
	out->points[--out->first] = *point;
	return true;
}

static double
period(const Motion *motion)
{
	return motion_last_time(motion) - motion->points[motion->loop].time;
}

static bool
has_repeated(const Motion *motion, double t)
{
	return motion->loop != MOTION_NO_LOOP && t >= motion_last_time(motion);
}

/* Start at the last point that the motion has reached by time t. */
static Walk
walk_from(const Motion *motion, double t)
{
	double folded = motion_fold(motion, t);
	Walk   walk = {.motion = motion, .index = motion_point_before(motion, folded)};

	if (folded < motion->points[0].time)
		walk.index = -1;
	if (has_repeated(motion, t))
	{
		double loop_time = motion->points[motion->loop].time;

		walk.lap_first = motion_point_before(motion, loop_time);
		walk.lap = greater(round((t - folded) / period(motion)), 1);
		walk.lap_start = t - (folded - loop_time);
	}
	return walk;
}

/* When did a repeated lap begin, this many laps before the one in which the walk began? */
static double
lap_start(const Walk *walk, int laps_back)
{
	double last = motion_last_time(walk->motion);

	if (walk->lap - laps_back <= 1)
		return last;
	return greater(walk->lap_start - laps_back * period(walk->motion), last);
}

/*
 * Step to the point before *point, or return false if there is none.  In a repeated lap
 * the times are rounded, so they are forced to stay in order, and a lap is made to end
 * exactly when the next begins.
 */
static bool
walk_back(Walk *walk, Waypoint *point)
{
	const Motion *motion = walk->motion;
	double		  later = point->time;

	if (walk->laps_back < walk->lap && walk->index < walk->lap_first)
	{
		walk->laps_back++;
		walk->index = motion->count - 1;
	}
	if (walk->index < 0)
		return false;

	*point = motion->points[walk->index--];
	if (walk->laps_back < walk->lap && point->time == motion_last_time(motion))
		point->time = later;
	else if (walk->laps_back < walk->lap)
		point->time =
			lesser(later, lap_start(walk, walk->laps_back) +
							  (point->time - motion->points[motion->loop].time));
	return true;
}

/* Write the old motion from the change back to keep_from, or as far as it fits. */
static void
prepend_past(Writer *out, const Splice *splice)
{
	Walk	 walk = walk_from(&splice->old, splice->change);
	Waypoint point = {.time = splice->change};

	(void) motion_at(&splice->old, splice->change, point.pos);
	for (int visits = 0; visits < MAX_VISITS; visits++)
	{
		Waypoint later = point;

		if (!prepend(out, &point) || point.time <= splice->keep_from ||
			!walk_back(&walk, &point))
			break;
		if (point.time < splice->keep_from)
		{
			Waypoint earlier = point;

			point.time = splice->keep_from;
			leg_at(&earlier, &later, point.time, point.pos);
		}
	}

	/* A motion waits at its first point anyway. */
	while (out->first < out->tail &&
		   same_place(&out->points[out->first], &out->points[out->first + 1]))
		out->first++;
}

int
motion_splice_room(const Splice *splice)
{
	const Motion *old = &splice->old;
	double		  past = 1; /* the point at the change */

	if (splice->keep_from < splice->change)
	{
		double laps = 1;

		/* The first and the last lap may be partial, and rounding may add another. */
		if (has_repeated(old, splice->change))
			laps = 4 + (splice->change -
						greater(splice->keep_from, motion_last_time(old))) /
						   period(old);
		past += laps * old->count;
	}
	return (int) lesser(past + splice->tail.count, MOTION_MAX_POINTS);
}

Motion
motion_splice(const Splice *splice, Waypoint *points, int room)
{
	const Motion *tail = &splice->tail;
	Writer		  out = {points, room, room - tail->count, room - tail->count};
	Motion		  result = {points, 0, tail->loop};

	CORE_ASSERT(fabs(splice->change) <= MOTION_MAX_TIME);
	CORE_ASSERT(splice->keep_from <= splice->change);
	CORE_ASSERT(tail->count > 0 && splice->change <= tail->points[0].time);
	CORE_ASSERT(room == motion_splice_room(splice));

	memcpy(&points[out.tail], tail->points, tail->count * sizeof(Waypoint));
	prepend_past(&out, splice);
	result.count = room - out.first;
	memmove(points, &points[out.first], result.count * sizeof(Waypoint));

	if (result.loop != MOTION_NO_LOOP)
	{
		result.loop += out.tail - out.first;
		while (result.loop > 0 &&
			   points[result.loop - 1].time == points[result.loop].time)
			result.loop--;
	}
	return result;
}

/*
 * This is t - duration, unless that misses the old motion's last time only by rounding,
 * as 0.3 - 0.1 misses 0.2.  Starting a little late would add a point for every step.
 * Starting a little early would undo a teleport that ended the old motion.
 */
double
motion_step_start(const Motion *old, double t, double duration)
{
	double start = t - duration;
	double last = motion_last_time(old);
	double miss = fabs(start - last);

	if (miss <= 2 * DBL_EPSILON * greater(fabs(t), fabs(last)) &&
		miss < duration / 1024)
		return last;
	return start;
}

/* Distances are summed, not times, so that a late departure adds no rounding. */
void
motion_pace(Waypoint *points, int count, double depart, double speed)
{
	double distance = 0;

	CORE_ASSERT(count > 0 && speed > 0);

	points[0].time = depart;
	for (int i = 1; i < count; i++)
	{
		distance += geom_distance(points[i - 1].pos, points[i].pos);
		points[i].time = depart + distance / speed;
	}
}
