/*
 * consistent.c
 *		Test the keys of a GiST index on planeitem against a query.
 *
 * A leaf is tested with the arithmetic of the SQL predicates.  An inner key is
 * measured at the point of its box nearest to the centre, with that arithmetic
 * too.  Each step of it rounds monotonically, so no item in the box can come
 * out nearer, and no margin is needed.
 */
#include "postgres.h"

#include "access/gist.h"
#include "access/stratnum.h"
#include "utils/float.h"

#include "gist/ball.h"
#include "gist/index_key.h"
#include "gist/strategy.h"

/*
 * Set *distance to a lower bound on the distance from center to any item under the key,
 * which is exact for a leaf.  Returns false if no such item can be on its plane.
 */
static inline bool
index_key_distance(Datum key, const PlaneItem *center, double *distance)
{
	const PlaneItem *item = index_key_leaf(key);
	const Bounds	*bounds;
	int32			 code;

	if (item != NULL)
	{
		*distance = geom_distance(item->pos, center->pos);
		return item_same_plane(item, center);
	}

	bounds = &((const InnerIndexKey *) DatumGetPointer(key))->bounds;
	*distance = geom_box_distance(&bounds->box, center->pos);
	code = index_key_plane_code(center);
	return code >= bounds->first_code && code <= bounds->last_code;
}

static bool
index_key_meets_box(Datum key, const GeomBox *box)
{
	Bounds bounds = index_key_bounds(key);

	for (int i = 0; i < 3; i++)
	{
		if (bounds.box.hi[i] < box->lo[i] || bounds.box.lo[i] > box->hi[i])
			return false;
	}
	return true;
}

static bool
index_key_meets_ball(Datum key, const PlaneBall *ball)
{
	double distance;

	return index_key_distance(key, ball_center(ball), &distance) &&
		   distance <= ball->radius;
}

PG_FUNCTION_INFO_V1(planeitem_gist_consistent);
Datum
planeitem_gist_consistent(PG_FUNCTION_ARGS)
{
	GISTENTRY	  *entry = (GISTENTRY *) PG_GETARG_POINTER(0);
	StrategyNumber strategy = PG_GETARG_UINT16(2);
	bool		  *recheck = (bool *) PG_GETARG_POINTER(4);

	*recheck = false;
	if (strategy == INDEX_STRATEGY_IN_BOX)
		PG_RETURN_BOOL(index_key_meets_box(entry->key, PG_GETARG_PLANEBOX(1)));
	if (strategy != INDEX_STRATEGY_IN_BALL)
		elog(ERROR, "unrecognized strategy number: %d", strategy);
	PG_RETURN_BOOL(index_key_meets_ball(entry->key, PG_GETARG_PLANEBALL(1)));
}

PG_FUNCTION_INFO_V1(planeitem_gist_distance);
Datum
planeitem_gist_distance(PG_FUNCTION_ARGS)
{
	GISTENTRY	  *entry = (GISTENTRY *) PG_GETARG_POINTER(0);
	StrategyNumber strategy = PG_GETARG_UINT16(2);
	bool		  *recheck = (bool *) PG_GETARG_POINTER(4);
	double		   distance;

	*recheck = false;
	if (strategy != INDEX_STRATEGY_DISTANCE)
		elog(ERROR, "unrecognized strategy number: %d", strategy);
	if (!index_key_distance(entry->key, PG_GETARG_PLANEITEM(1), &distance))
		distance = get_float8_infinity();
	PG_RETURN_FLOAT8(distance);
}
