/*
 * query_shot.c
 *		planemap_shot(): the rows and the wall that a moving sphere meets first.
 */
#include "postgres.h"

#include "api/call.h"
#include "core/bsp/bsp_body.h"
#include "core/geom/capsule.h"
#include "walls/walls.h"

enum
{
	ARG_A,
	ARG_B,
	ARG_RADIUS,
	ARG_MAP,
	ARG_MASK,
	ARG_EXCLUDE,
	ARG_AT,
	ARG_K,
	ARG_WALLS,
	ARG_OBSTACLES
};

/* Add a row of the result.  The id goes in the column "wall" if it is a wall's. */
static void
put_contact(Call *call, int64 id, bool is_wall, const FaceHit *at)
{
	Datum values[] = {Int64GetDatum(id),
					  Int64GetDatum(id),
					  Float8GetDatum(at->point[0]),
					  Float8GetDatum(at->point[1]),
					  Float8GetDatum(at->point[2]),
					  Float8GetDatum(at->fraction),
					  Float8GetDatum(at->normal[0]),
					  Float8GetDatum(at->normal[1]),
					  Float8GetDatum(at->normal[2])};
	bool  nulls[lengthof(values)] = {is_wall, !is_wall};

	call_put_values(call, values, nulls);
}

/*
 * Where the sphere's centre is when it meets a row, and the normal from the row's axis
 * to there.  On the axis itself the normal points back along the way, or else up.
 */
static FaceHit
contact_with_row(const MapQuery *query, const Hit *hit)
{
	Vec3 a = vec3_load(query->a);
	Vec3 b = vec3_load(query->b);
	Vec3 zero = {0, 0, 0};
	Vec3 centre = hit->fraction < 1 ? vec3_along(a, vec3_sub(b, a), hit->fraction) : b;
	Vec3 normal;
	FaceHit at = {.fraction = hit->fraction};
	double	nearest[3];

	/* Adding zero turns -0 into 0. */
	vec3_store(at.point, vec3_add(centre, zero));
	capsule_nearest(hit->pos, hit->height, at.point, nearest);
	normal = vec3_sub(centre, vec3_load(nearest));
	if (vec3_magnitude(normal) == 0 || query->radius + hit->reach == 0)
		normal = vec3_sub(a, b);
	if (vec3_magnitude(normal) == 0)
		normal.z = 1;
	vec3_store(at.normal, vec3_add(vec3_unit(normal), zero));
	return at;
}

/*
 * A shot without width is a ray, so it is exact, and passes the backs of one-sided
 * faces.
 */
static bool
find_wall(const Call *call, BspHit *wall)
{
	const MapQuery *query = &call->query;
	BspSet			set = walls_from_arguments(call->fcinfo->args[ARG_WALLS],
											   call->fcinfo->args[ARG_OBSTACLES]);

	if (query->radius == 0)
		return bsp_set_raycast(&set, query->a, query->b, wall);
	return bsp_sweep_hit(&set, body_make(query->radius, 0), query->a, query->b, wall);
}

PG_FUNCTION_INFO_V1(planemap_shot);
Datum
planemap_shot(PG_FUNCTION_ARGS)
{
	int32  k = PG_ARGISNULL(ARG_K) ? 0 : PG_GETARG_INT32(ARG_K);
	Call   call;
	BspHit wall;
	bool   meets_wall;

	if (k < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must not be negative"));

	call_begin(&call, fcinfo, QUERY_SHOT, ENTRY_REACH | ENTRY_HEIGHT);
	call_set_centre(&call, ARG_A);
	call_set_radius(&call, ARG_RADIUS);
	call_open_with_filters(&call, ARG_MAP);
	call_set_time(&call, ARG_AT);
	if (PG_ARGISNULL(ARG_A) || PG_ARGISNULL(ARG_B))
		return call_return(&call);

	check_same_plane(PG_GETARG_PLANEITEM(ARG_A), PG_GETARG_PLANEITEM(ARG_B));
	if (k == 0 || call.empty)
		return call_return(&call);
	memcpy(call.query.b, PG_GETARG_PLANEITEM(ARG_B)->pos, sizeof(call.query.b));

	/*
	 * The search is not cut short at the wall, since that would round each fraction
	 * anew.
	 */
	meets_wall = find_wall(&call, &wall);
	call_search(&call);
	hits_sort_by_fraction(&call.search);

	for (size_t i = 0; i < call.search.count && k > 0; i++, k--)
	{
		const Hit *hit = &call.search.hits[i];
		FaceHit	   at;

		if (meets_wall && hit->fraction >= wall.at.fraction)
			break;
		at = contact_with_row(&call.query, hit);
		put_contact(&call, hit->id, false, &at);
	}
	if (meets_wall && k > 0)
		put_contact(&call, wall.id, true, &wall.at);
	return call_return(&call);
}
