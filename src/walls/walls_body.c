/*
 * walls_body.c
 *		Bodies against a planebsp: distance, sweep, ground and walk.
 *
 * None of these is strict, because a NULL option stands for its default, and NULL walls
 * block nothing.
 */
#include "postgres.h"

#include "core/bsp/bsp_body.h"
#include "types/item.h"
#include "walls/walls.h"

/* A float8 argument that must not be NaN, or if_null if it is NULL. */
static double
number_argument(FunctionCallInfo fcinfo, int n, const char *name, double if_null)
{
	if (PG_ARGISNULL(n))
		return if_null;
	check_not_nan(PG_GETARG_FLOAT8(n), name);
	return PG_GETARG_FLOAT8(n);
}

/* The same, for one that must not be negative either. */
static double
size_argument(FunctionCallInfo fcinfo, int n, const char *name, double if_null)
{
	double value = number_argument(fcinfo, n, name, if_null);

	if (value < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be negative", name));
	return value;
}

/* One component of a move, which is 0 if it is NULL. */
static double
move_argument(FunctionCallInfo fcinfo, int n, const char *name)
{
	double value = number_argument(fcinfo, n, name, 0);

	if (isinf(value))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("%s must be finite", name));
	return value;
}

/* The set whose only tree is the function's first argument, which is not NULL. */
static BspSet
walls_argument(FunctionCallInfo fcinfo)
{
	return (BspSet){walls_from_datum(PG_GETARG_DATUM(0)), 1};
}

static Datum
item_moved_to(const PlaneItem *item, Vec3 to)
{
	return PointerGetDatum(item_make(item->plane, item_plane_length(item),
									 (double[3]){to.x, to.y, to.z}, NULL));
}

/* planebsp_distance(walls, item, height, max_distance) */
PG_FUNCTION_INFO_V1(planebsp_distance);
Datum
planebsp_distance(PG_FUNCTION_ARGS)
{
	Body   body = body_make(0, size_argument(fcinfo, 2, "height", 0));
	double max_distance = number_argument(fcinfo, 3, "max_distance", INFINITY);
	BspSet set;
	double distance;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || max_distance < 0)
		PG_RETURN_NULL();
	set = walls_argument(fcinfo);
	if (bsp_nearest(&set, vec3_load(PG_GETARG_PLANEITEM(1)->pos), body.height,
					max_distance, &distance) == NULL)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(distance);
}

/* planebsp_sweep(walls, a, b, radius, height) */
PG_FUNCTION_INFO_V1(planebsp_sweep);
Datum
planebsp_sweep(PG_FUNCTION_ARGS)
{
	double	   radius = number_argument(fcinfo, 3, "radius", -1);
	double	   height = size_argument(fcinfo, 4, "height", 0);
	PlaneItem *a;
	PlaneItem *b;
	BspSet	   set;
	BspHit	   hit;
	bool	   found;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return walls_return_hit(fcinfo, NULL);
	a = PG_GETARG_PLANEITEM(1);
	b = PG_GETARG_PLANEITEM(2);
	check_same_plane(a, b);

	set = walls_argument(fcinfo);
	found = radius >= 0 &&
			bsp_sweep_hit(&set, body_make(radius, height), a->pos, b->pos, &hit);
	return walls_return_hit(fcinfo, found ? &hit : NULL);
}

/* planebsp_ground(walls, item, up, down, lift) */
PG_FUNCTION_INFO_V1(planebsp_ground);
Datum
planebsp_ground(PG_FUNCTION_ARGS)
{
	double	   up = number_argument(fcinfo, 2, "up", 0);
	double	   down = number_argument(fcinfo, 3, "down", INFINITY);
	double	   lift = number_argument(fcinfo, 4, "lift", 0);
	PlaneItem *item;
	BspSet	   set;
	Vec3	   at;
	double	   level;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	item = PG_GETARG_PLANEITEM(1);
	at = vec3_load(item->pos);
	set = walls_argument(fcinfo);
	if (bsp_ground(&set, at.x, at.y, at.z + up, at.z - down, &level) == NULL)
		PG_RETURN_NULL();
	return item_moved_to(item, (Vec3){at.x, at.y, level + lift});
}

/*
 * planebsp_walk(walls, item, dx, dy, radius, height, step, slope, fall, obstacles, dz)
 */
PG_FUNCTION_INFO_V1(planebsp_walk);
Datum
planebsp_walk(PG_FUNCTION_ARGS)
{
	Vec3	   move;
	Body	   body;
	Gait	   gait;
	PlaneItem *item;
	BspSet	   set;

	move.x = move_argument(fcinfo, 2, "dx");
	move.y = move_argument(fcinfo, 3, "dy");
	move.z = move_argument(fcinfo, 10, "dz");
	body.radius = size_argument(fcinfo, 4, "radius", 0);
	body = body_make(body.radius, size_argument(fcinfo, 5, "height", 0));
	gait.step = size_argument(fcinfo, 6, "step", 0);
	gait.slope = size_argument(fcinfo, 7, "slope", 45);
	gait.fall = size_argument(fcinfo, 8, "fall", 0);
	if (gait.slope > 90)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("slope must not be more than 90 degrees"));

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2) || PG_ARGISNULL(3) || PG_ARGISNULL(4))
		PG_RETURN_NULL();
	item = PG_GETARG_PLANEITEM(1);
	set = walls_from_arguments(fcinfo->args[0], fcinfo->args[9]);
	return item_moved_to(item, bsp_walk(&set, body, gait, vec3_load(item->pos), move));
}
