/*
 * motion_edit.c
 *		The SQL functions that change a motion from some time on.
 *
 * Each checks its arguments and describes a splice, which the core carries out.  A NULL
 * destination leaves the motion as it is, and a NULL keep or at is the default.
 */
#include "postgres.h"

#include "core/geom/motion_edit.h"
#include "types/compare.h"
#include "types/motion.h"

/* Refuse a length of time that is NaN or negative. */
static void
check_span(double span, const char *name)
{
	check_not_nan(span, name);
	if (span < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be negative", name));
}

static double
optional_float8(FunctionCallInfo fcinfo, int n, double otherwise)
{
	return PG_ARGISNULL(n) ? otherwise : PG_GETARG_FLOAT8(n);
}

/* The earliest time to keep.  Argument n is keep, and the next one is at. */
static double
keep_from(FunctionCallInfo fcinfo, int n, double change)
{
	double keep = optional_float8(fcinfo, n, 0);
	double at = optional_float8(fcinfo, n + 1, change);

	check_span(keep, "keep");
	check_not_nan(at, "at");
	return lesser(at, change) - keep;
}

/* Return the first argument as it is, NULL or not. */
static Datum
unchanged(FunctionCallInfo fcinfo)
{
	fcinfo->isnull = PG_ARGISNULL(0);
	return PG_GETARG_DATUM(0);
}

static bool
is_on_plane(const PlaneMotion *motion, const char *plane, int length)
{
	return motion != NULL &&
		   compare_planes(motion_plane(motion), motion_plane_length(motion), plane,
						  length) == 0;
}

/* The old motion between two times, and then the tail, whose points must be valid. */
static PlaneMotion *
join(const PlaneMotion *old, double from, double change, Motion tail)
{
	Splice		 splice = {motion_view(old), from, change, tail};
	int			 room = motion_splice_room(&splice);
	PlaneMotion *stored = motion_allocate(room, motion_plane_length(old), NULL);
	Motion		 result = motion_splice(&splice, stored->points, room);

	stored->count = (uint16) result.count;
	stored->loop = (int16) result.loop;
	motion_seal(stored, motion_plane(old), motion_plane_length(old));
	return stored;
}

/* Likewise, for a tail of one point. */
static PlaneMotion *
join_point(const PlaneMotion *old, double from, double change, Waypoint end)
{
	return join(old, from, change, (Motion){&end, 1, MOTION_NO_LOOP});
}

/* Where a motion is at a time, which must be valid. */
static Waypoint
point_at(const PlaneMotion *stored, double t)
{
	Motion	 motion = motion_view(stored);
	Waypoint point = {.time = t};

	(void) motion_at(&motion, t, point.pos);
	return point;
}

PG_FUNCTION_INFO_V1(planemotion_then);
Datum
planemotion_then(PG_FUNCTION_ARGS)
{
	MotionBuffer	   buffers[2];
	const PlaneMotion *old;
	const PlaneMotion *next;
	double			   from;

	if (PG_ARGISNULL(1))
		return unchanged(fcinfo);
	old = PG_ARGISNULL(0) ? NULL : motion_unpack(PG_GETARG_DATUM(0), &buffers[0]);
	next = motion_unpack(PG_GETARG_DATUM(1), &buffers[1]);
	from = keep_from(fcinfo, 2, next->points[0].time);

	if (!is_on_plane(old, motion_plane(next), motion_plane_length(next)))
		return PG_GETARG_DATUM(1);
	PG_RETURN_POINTER(join(old, from, next->points[0].time, motion_view(next)));
}

PG_FUNCTION_INFO_V1(planemotion_redirect);
Datum
planemotion_redirect(PG_FUNCTION_ARGS)
{
	MotionBuffer	   buffer;
	const PlaneMotion *old;
	const PlaneItem	  *goal;
	double			   t;
	double			   speed;
	Waypoint		   leg[2];

	if (PG_ARGISNULL(2))
		return unchanged(fcinfo);
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(3))
		PG_RETURN_NULL();
	old = motion_unpack(PG_GETARG_DATUM(0), &buffer);
	t = PG_GETARG_FLOAT8(1);
	goal = PG_GETARG_PLANEITEM(2);
	speed = PG_GETARG_FLOAT8(3);

	(void) check_time(t, "t", NULL);
	check_speed(speed);
	if (!is_on_plane(old, goal->plane, item_plane_length(goal)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("goal must be on the same plane as the motion"),
				errdetail("The motion is on \"%.*s\" and the goal on \"%.*s\".",
						  motion_plane_length(old), motion_plane(old),
						  item_plane_length(goal), goal->plane),
				errhint("To move to another plane, use planemotion_record()."));

	leg[0] = point_at(old, t);
	leg[1] = waypoint(t, goal->pos);
	motion_pace(leg, 2, t, speed);
	(void) check_time(leg[1].time, "time of arrival", NULL);
	PG_RETURN_POINTER(join_point(old, keep_from(fcinfo, 4, t), t, leg[1]));
}

PG_FUNCTION_INFO_V1(planemotion_stop);
Datum
planemotion_stop(PG_FUNCTION_ARGS)
{
	MotionBuffer	   buffer;
	const PlaneMotion *old;
	double			   t;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	old = motion_unpack(PG_GETARG_DATUM(0), &buffer);
	t = PG_GETARG_FLOAT8(1);

	(void) check_time(t, "t", NULL);
	PG_RETURN_POINTER(join_point(old, keep_from(fcinfo, 2, t), t, point_at(old, t)));
}

PlaneMotion *
motion_record(const PlaneMotion *motion, double t, const PlaneItem *item,
			  double duration, double keep)
{
	Motion old;
	double start;

	(void) check_time(t, "t", NULL);
	check_span(duration, "duration");
	(void) check_time(t - duration, "t - duration", NULL);
	check_span(keep, "keep");
	if (!is_on_plane(motion, item->plane, item_plane_length(item)))
		return motion_still(item, t);

	old = motion_view(motion);
	start = motion_step_start(&old, t, duration);
	return join_point(motion, start - keep, start, waypoint(t, item->pos));
}

PG_FUNCTION_INFO_V1(planemotion_record);
Datum
planemotion_record(PG_FUNCTION_ARGS)
{
	MotionBuffer buffer;

	if (PG_ARGISNULL(2))
		return unchanged(fcinfo);
	if (PG_ARGISNULL(1) || PG_ARGISNULL(3))
		PG_RETURN_NULL();
	PG_RETURN_POINTER(motion_record(
		PG_ARGISNULL(0) ? NULL : motion_unpack(PG_GETARG_DATUM(0), &buffer),
		PG_GETARG_FLOAT8(1), PG_GETARG_PLANEITEM(2), PG_GETARG_FLOAT8(3),
		optional_float8(fcinfo, 4, 0)));
}
