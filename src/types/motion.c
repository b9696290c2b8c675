/*
 * motion.c
 *		Constructors and accessors of planemotion.
 *
 * Every value has passed motion_finish(), or is cut from ones that have, so the formula
 * never meets a NaN or an overflow.  That is what lets planemotion_at() be leakproof.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/tuplestore.h"

#include "core/geom/motion_edit.h"
#include "types/compare.h"
#include "types/motion.h"
#include "types/result.h"

StaticAssertDecl(offsetof(PlaneMotion, points) == 8 && sizeof(Waypoint) == 32,
				 "the stored form of a planemotion has changed");

/* Refuse a NaN, and a time so large that the formula could overflow. */
bool
check_time(double time, const char *name, Node *escontext)
{
	if (isnan(time))
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be NaN", name));
	if (fabs(time) > MOTION_MAX_TIME)
		ereturn(
			escontext, false, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("%s is out of range: %s", name, float8out_internal(time)),
			errdetail("Times are finite, with magnitude at most %g.", MOTION_MAX_TIME));
	return true;
}

/* Refuse a speed at which nothing would arrive.  Infinity makes a jump. */
void
check_speed(double speed)
{
	check_not_nan(speed, "speed");
	if (speed <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("speed must be greater than zero"),
				errhint("To stand still, use planemotion_stop()."));
}

bool
check_point_count(int count, Node *escontext)
{
	if (count < 1)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a planemotion must have at least one point"));
	if (count > MOTION_MAX_POINTS)
		ereturn(
			escontext, false, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a planemotion cannot have more than %d points", MOTION_MAX_POINTS));
	return true;
}

/* Allocate a motion that has this many points, all unset, and no loop. */
PlaneMotion *
motion_allocate(int count, int plane_length, Node *escontext)
{
	PlaneMotion *stored;
	size_t		 size;

	if (!check_plane_length(plane_length, escontext) ||
		!check_point_count(count, escontext))
		return NULL;

	size = offsetof(PlaneMotion, points) + count * sizeof(Waypoint) + plane_length;
	stored = palloc(size);
	SET_VARSIZE(stored, size);
	stored->count = (uint16) count;
	stored->loop = MOTION_NO_LOOP;
	return stored;
}

/*
 * Bring a motion into its stored form, once its points are set.  Its count may have
 * been lowered since it was allocated.
 */
void
motion_seal(PlaneMotion *stored, const char *plane, int length)
{
	char *name = (char *) &stored->points[stored->count];

	Assert(stored->count > 0 && length <= motion_plane_length(stored));

	/* Adding zero turns -0 into 0. */
	for (int i = 0; i < stored->count; i++)
	{
		stored->points[i].time += 0.0;
		for (int axis = 0; axis < 3; axis++)
			stored->points[i].pos[axis] += 0.0;
	}
	memcpy(name, plane, length);
	SET_VARSIZE(stored, name + length - (char *) stored);
}

/* Check the points of a motion from motion_allocate(), and seal it. */
bool
motion_finish(PlaneMotion *stored, const char *plane, Node *escontext)
{
	for (int i = 0; i < stored->count; i++)
	{
		const Waypoint *point = &stored->points[i];

		if (!check_coordinates(point->pos, escontext) ||
			!check_time(point->time, "time", escontext))
			return false;
		if (i > 0 && point->time < point[-1].time)
			ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("times of a planemotion must not decrease"),
					errdetail("Point %d has time %s, and point %d has time %s.", i,
							  float8out_internal(point[-1].time), i + 1,
							  float8out_internal(point->time)));
	}
	motion_seal(stored, plane, motion_plane_length(stored));
	return true;
}

/* Make a finished motion repeat from this time. */
bool
motion_set_loop(PlaneMotion *stored, double time, Node *escontext)
{
	double last = stored->points[stored->count - 1].time;

	for (int i = 0; stored->points[i].time < last; i++)
	{
		if (stored->points[i].time == time)
		{
			stored->loop = (int16) i;
			return true;
		}
	}
	ereturn(
		escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("a planemotion cannot loop from time %s", float8out_internal(time)),
		errdetail(
			"A loop starts at the time of a point, and before the last time, which is %s.",
			float8out_internal(last)));
}

/* Make a motion of one point, at a time that is known to be valid. */
PlaneMotion *
motion_still(const PlaneItem *item, double time)
{
	PlaneMotion *stored = motion_allocate(1, item_plane_length(item), NULL);

	stored->points[0] = waypoint(time, item->pos);
	motion_seal(stored, item->plane, item_plane_length(item));
	return stored;
}

PG_FUNCTION_INFO_V1(planemotion_from_item);
Datum
planemotion_from_item(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(motion_still(PG_GETARG_PLANEITEM(0), 0));
}

PG_FUNCTION_INFO_V1(planemotion_construct);
Datum
planemotion_construct(PG_FUNCTION_ARGS)
{
	PlaneItem	*a = PG_GETARG_PLANEITEM(0);
	PlaneItem	*b = PG_GETARG_PLANEITEM(1);
	PlaneMotion *stored = motion_allocate(2, item_plane_length(a), NULL);

	check_same_plane(a, b);
	stored->points[0] = waypoint(PG_GETARG_FLOAT8(2), a->pos);
	stored->points[1] = waypoint(PG_GETARG_FLOAT8(3), b->pos);
	(void) motion_finish(stored, a->plane, NULL);
	PG_RETURN_POINTER(stored);
}

/* The length of the array argument of this name, which must be a list with no NULL. */
int
list_argument_length(ArrayType *array, const char *name)
{
	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be a one-dimensional array", name));
	if (array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not contain nulls", name));
	return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
}

/*
 * Allocate a motion through an array's items, and set *first to the first of them.  If
 * it is to be closed, it ends where it began.  The caller sets the times.
 */
static PlaneMotion *
allocate_route(ArrayType *points, bool closed, PlaneItem **first)
{
	int			 count = list_argument_length(points, "points");
	Datum		*items;
	PlaneMotion *stored;

	(void) check_point_count(count, NULL);
	deconstruct_array(points, ARR_ELEMTYPE(points), -1, false, TYPALIGN_DOUBLE, &items,
					  NULL, &count);
	*first = DatumGetPlaneItem(items[0]);
	if (closed &&
		compare_points((*first)->pos, DatumGetPlaneItem(items[count - 1])->pos) == 0)
		closed = false;

	stored = motion_allocate(count + closed, item_plane_length(*first), NULL);
	for (int i = 0; i < stored->count; i++)
	{
		PlaneItem *item = DatumGetPlaneItem(items[i < count ? i : 0]);

		check_same_plane(*first, item);
		stored->points[i] = waypoint(0, item->pos);
	}
	return stored;
}

/* Finish a route.  A loop that takes no time is still, at the route's end. */
static PlaneMotion *
finish_route(PlaneMotion *stored, const PlaneItem *first, bool loop)
{
	const Waypoint *last = &stored->points[stored->count - 1];

	(void) motion_finish(stored, first->plane, NULL);
	if (loop && stored->points[0].time < last->time)
		stored->loop = 0;
	else if (loop)
	{
		stored->points[0] = *last;
		stored->count = 1;
		motion_seal(stored, first->plane, item_plane_length(first));
	}
	return stored;
}

PG_FUNCTION_INFO_V1(planemotion_through);
Datum
planemotion_through(PG_FUNCTION_ARGS)
{
	PlaneItem	*first;
	PlaneMotion *stored = allocate_route(PG_GETARG_ARRAYTYPE_P(0), false, &first);
	ArrayType	*times = PG_GETARG_ARRAYTYPE_P(1);
	int			 count = list_argument_length(times, "times");

	if (count != stored->count)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("points and times must have the same length"),
				errdetail("Their lengths are %d and %d.", stored->count, count));
	for (int i = 0; i < count; i++)
		stored->points[i].time = ((const float8 *) ARR_DATA_PTR(times))[i];
	PG_RETURN_POINTER(finish_route(stored, first, PG_GETARG_BOOL(2)));
}

PG_FUNCTION_INFO_V1(planemotion_along);
Datum
planemotion_along(PG_FUNCTION_ARGS)
{
	double		 depart = PG_GETARG_FLOAT8(1);
	double		 speed = PG_GETARG_FLOAT8(2);
	bool		 loop = PG_GETARG_BOOL(3);
	PlaneItem	*first;
	PlaneMotion *stored;

	(void) check_time(depart, "depart", NULL);
	check_speed(speed);
	stored = allocate_route(PG_GETARG_ARRAYTYPE_P(0), loop, &first);
	motion_pace(stored->points, stored->count, depart, speed);
	(void) check_time(stored->points[stored->count - 1].time, "time of arrival", NULL);
	PG_RETURN_POINTER(finish_route(stored, first, loop));
}

/*
 * This runs for every row of a scan, so it makes the item without item_make()'s checks.
 * A position lies between two valid ones, and the formula never gives -0.
 */
PG_FUNCTION_INFO_V1(planemotion_at);
Datum
planemotion_at(PG_FUNCTION_ARGS)
{
	MotionBuffer	   buffer;
	const PlaneMotion *stored = motion_unpack(PG_GETARG_DATUM(0), &buffer);
	Motion			   motion = motion_view(stored);
	int				   length = motion_plane_length(stored);
	PlaneItem		  *item = palloc(offsetof(PlaneItem, plane) + length);

	SET_VARSIZE(item, offsetof(PlaneItem, plane) + length);
	item->reserved = 0;
	memcpy(item->plane, motion_plane(stored), length);
	fcinfo->isnull = !motion_at(&motion, PG_GETARG_FLOAT8(1), item->pos);
	motion_release(stored, PG_GETARG_DATUM(0), &buffer);
	PG_RETURN_POINTER(item);
}

PG_FUNCTION_INFO_V1(planemotion_arrival);
Datum
planemotion_arrival(PG_FUNCTION_ARGS)
{
	MotionBuffer buffer;
	Motion		 motion = motion_view(motion_unpack(PG_GETARG_DATUM(0), &buffer));

	PG_RETURN_FLOAT8(motion_arrival(&motion));
}

PG_FUNCTION_INFO_V1(planemotion_plane);
Datum
planemotion_plane(PG_FUNCTION_ARGS)
{
	MotionBuffer	   buffer;
	const PlaneMotion *stored = motion_unpack(PG_GETARG_DATUM(0), &buffer);

	PG_RETURN_TEXT_P(
		cstring_to_text_with_len(motion_plane(stored), motion_plane_length(stored)));
}

PG_FUNCTION_INFO_V1(planemotion_bounds);
Datum
planemotion_bounds(PG_FUNCTION_ARGS)
{
	MotionBuffer buffer;
	Motion		 motion = motion_view(motion_unpack(PG_GETARG_DATUM(0), &buffer));
	GeomBox		*box = palloc(sizeof(GeomBox));

	*box = motion_bounds(&motion);
	PG_RETURN_POINTER(box);
}

/* Returns NULL where planemotion_at() does. */
PG_FUNCTION_INFO_V1(planemotion_velocity);
Datum
planemotion_velocity(PG_FUNCTION_ARGS)
{
	MotionBuffer buffer;
	Motion		 motion = motion_view(motion_unpack(PG_GETARG_DATUM(0), &buffer));
	double		 velocity[3];
	Datum		 values[3];
	bool		 nulls[3] = {0};

	if (!motion_velocity(&motion, PG_GETARG_FLOAT8(1), velocity))
		PG_RETURN_NULL();
	for (int i = 0; i < 3; i++)
		values[i] = Float8GetDatum(velocity[i] + 0.0);
	return result_row(fcinfo, values, nulls);
}

PG_FUNCTION_INFO_V1(planemotion_points);
Datum
planemotion_points(PG_FUNCTION_ARGS)
{
	const PlaneMotion *stored = PG_GETARG_PLANEMOTION(0);
	ReturnSetInfo	  *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < stored->count; i++)
	{
		const Waypoint *point = &stored->points[i];
		Datum values[4] = {Float8GetDatum(point->time), Float8GetDatum(point->pos[0]),
						   Float8GetDatum(point->pos[1]),
						   Float8GetDatum(point->pos[2])};
		bool  nulls[4] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	PG_RETURN_VOID();
}
