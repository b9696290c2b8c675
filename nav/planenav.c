/*
 * planenav.c
 *		The SQL functions of planetree_nav.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "types/item.h"
#include "walls/walls.h"

#include "planenav.h"

PG_MODULE_MAGIC;

#define DEFAULT_SLOPE 45

/* The default cell is the larger of these parts of the radius and of the headroom. */
#define CELLS_PER_RADIUS 3
#define CELLS_PER_HEADROOM 32

/* What planenav_path keeps between calls. */
typedef struct PathTypes
{
	TupleDesc row;
	Oid		  item;
} PathTypes;

static bool
any_null(FunctionCallInfo fcinfo, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (PG_ARGISNULL(i))
			return true;
	}
	return false;
}

/* A number that is not NaN, or the default for NULL. */
static double
get_number(FunctionCallInfo fcinfo, int n, const char *name, double default_value)
{
	double value = PG_ARGISNULL(n) ? default_value : PG_GETARG_FLOAT8(n);

	check_not_nan(value, name);
	return value;
}

static double
get_lift(FunctionCallInfo fcinfo, int n)
{
	double lift = get_number(fcinfo, n, "lift", 0);

	if (fabs(lift) > GEOM_MAX_COORDINATE)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("lift is out of range: %g", lift));
	return lift;
}

static void
check_argument(bool valid, const char *name, const char *rule)
{
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be %s", name, rule));
}

static NavWalker
get_walker(FunctionCallInfo fcinfo)
{
	NavWalker walker;

	walker.radius = get_number(fcinfo, 1, "radius", 0);
	walker.headroom = get_number(fcinfo, 2, "headroom", 0);
	walker.climb = get_number(fcinfo, 3, "climb", 0);
	walker.slope = get_number(fcinfo, 4, "slope", DEFAULT_SLOPE);
	walker.cell = get_number(
		fcinfo, 5, "cell",
		Max(walker.radius / CELLS_PER_RADIUS, walker.headroom / CELLS_PER_HEADROOM));

	check_argument(walker.radius >= 0 && walker.radius <= NAV_MAX_CELL, "radius",
				   "from 0 to " CppAsString2(NAV_MAX_CELL));
	check_argument(walker.headroom > 0 && walker.headroom <= NAV_MAX_CELL, "headroom",
				   "above 0, and at most " CppAsString2(NAV_MAX_CELL));
	check_argument(walker.climb >= 0, "climb", "at least 0");
	check_argument(walker.slope >= 0 && walker.slope <= 90, "slope",
				   "from 0 to 90 degrees");
	check_argument(walker.cell > 0 && walker.cell <= NAV_MAX_CELL, "cell",
				   "above 0, and at most " CppAsString2(NAV_MAX_CELL));
	return walker;
}

/* Raise the error for a build that has failed. */
static void
report_build(NavStatus status, const NavWalker *walker, const NavPlan *plan)
{
	switch (status)
	{
		case NAV_NO_FLOOR:
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("level has no floor"),
				errdetail("No face is within %g degrees of level and facing up.",
						  walker->slope),
				errhint("Up is z. Check y_up, if the level came from an OBJ file."));
			break;
		case NAV_NO_ROOM:
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("level has no floor that is large enough to stand on"),
				errdetail("The radius is %g, the headroom %g and the cell %g.",
						  walker->radius, walker->headroom, walker->cell),
				errhint(
					"Give these in the level's own units, and check that up is z."));
			break;
		case NAV_CELL_TOO_SMALL:
			/* The factor makes up for rounding to three digits. */
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("cell size %g is too small for this level and walker",
						   walker->cell),
					errdetail(
						"The floors may span %d cells in all, %d along x or y, and %d "
						"along z, within %g cells of the origin. The radius and "
						"the headroom may be %d cells.",
						NAV_MAX_TILES * TILE_CELLS * TILE_CELLS, NAV_MAX_SIDE_CELLS,
						NAV_MAX_HEIGHT_CELLS, NAV_MAX_DISTANCE_CELLS / 2,
						NAV_MAX_WALKER_CELLS),
					errhint("Use a cell of at least %.3g, or build one value for each "
							"region of the level.",
							plan->least_cell * 1.006));
			break;
		case NAV_TOO_MANY_FLOORS:
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("level has more than 63 floors above one another"));
			break;
		case NAV_TOO_INTRICATE:
			ereport(
				ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("navigation mesh would have too many polygons"),
				errhint("Use a larger cell, or build one value for each region of the "
						"level."));
			break;
		case NAV_OK:
		case NAV_OUT_OF_MEMORY:
		case NAV_FAILED:
			planenav_report(status);
			break;
	}
}

PG_FUNCTION_INFO_V1(planenav_build);
Datum
planenav_build(PG_FUNCTION_ARGS)
{
	MemoryContext scratch;
	MemoryContext caller;
	NavWalker	  walker;
	Bsp			  walls;
	NavPlan		  plan;
	NavBytes	  bytes = {0};
	NavStatus	  status;
	Datum		  value;

	if (any_null(fcinfo, 4))
		PG_RETURN_NULL();
	walker = get_walker(fcinfo);

	scratch = AllocSetContextCreate(CurrentMemoryContext, "planenav build",
									ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	walls_open(&walls, PG_GETARG_VARLENA_P(0));
	walls_report(bsp_verify(&walls));
	status = nav_plan(&walls, &walker, &plan);
	if (status == NAV_OK)
		status = nav_bake(&walls, &plan, &bytes);
	MemoryContextSwitchTo(caller);
	report_build(status, &walker, &plan);

	value = planenav_make(bytes.data, bytes.size);
	MemoryContextDelete(scratch);
	PG_RETURN_DATUM(value);
}

/* The item that is lift above a point, on the plane of another item. */
static Datum
lifted_item(const PlaneItem *beside, const double point[3], double lift)
{
	double pos[3] = {point[0], point[1], point[2] + lift};

	return PointerGetDatum(
		item_make(beside->plane, item_plane_length(beside), pos, NULL));
}

static const PathTypes *
get_path_types(FunctionCallInfo fcinfo)
{
	FmgrInfo *flinfo = fcinfo->flinfo;

	if (flinfo->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(flinfo->fn_mcxt);
		PathTypes	 *types = palloc(sizeof(PathTypes));

		if (get_call_result_type(fcinfo, NULL, &types->row) != TYPEFUNC_COMPOSITE)
			elog(ERROR, "return type must be a row type");
		types->row = BlessTupleDesc(types->row);
		types->item = get_element_type(TupleDescAttr(types->row, 1)->atttypid);
		flinfo->fn_extra = types;
		MemoryContextSwitchTo(caller);
	}
	return flinfo->fn_extra;
}

static Datum
path_array(const NavPath *path, const PlaneItem *beside, double lift, Oid item_type)
{
	Datum *items = palloc(path->count * sizeof(Datum));

	for (int i = 0; i < path->count; i++)
		items[i] = lifted_item(beside, path->points[i], lift);
	return PointerGetDatum(
		construct_array(items, path->count, item_type, -1, false, TYPALIGN_DOUBLE));
}

PG_FUNCTION_INFO_V1(planenav_path);
Datum
planenav_path(PG_FUNCTION_ARGS)
{
	const PathTypes *types = get_path_types(fcinfo);
	const NavMesh	*mesh;
	PlaneItem		*a;
	PlaneItem		*b;
	double			 max_distance;
	double			 lift;
	NavPlace		 start;
	NavPlace		 goal;
	const char		*status = "off_mesh";
	Datum			 values[2] = {0};
	bool			 nulls[2] = {false, true};

	if (any_null(fcinfo, 3))
		PG_RETURN_NULL();
	a = PG_GETARG_PLANEITEM(1);
	b = PG_GETARG_PLANEITEM(2);
	check_same_plane(a, b);
	max_distance = get_number(fcinfo, 3, "max_distance", INFINITY);
	lift = get_lift(fcinfo, 4);
	mesh = planenav_from_datum(PG_GETARG_DATUM(0));

	if (nav_locate(mesh, a->pos, max_distance, lift, &start) &&
		nav_locate(mesh, b->pos, max_distance, lift, &goal))
	{
		NavPath path;

		nav_path(mesh, &start, &goal, &path);
		status = path.complete ? "complete" : "partial";
		values[1] = path_array(&path, a, lift, types->item);
		nulls[1] = false;
	}
	values[0] = CStringGetTextDatum(status);
	return HeapTupleGetDatum(heap_form_tuple(types->row, values, nulls));
}

PG_FUNCTION_INFO_V1(planenav_nearest);
Datum
planenav_nearest(PG_FUNCTION_ARGS)
{
	PlaneItem *item;
	double	   max_distance;
	double	   lift;
	NavPlace   place;

	if (any_null(fcinfo, 2))
		PG_RETURN_NULL();
	item = PG_GETARG_PLANEITEM(1);
	max_distance = get_number(fcinfo, 2, "max_distance", INFINITY);
	lift = get_lift(fcinfo, 3);
	if (!nav_locate(planenav_from_datum(PG_GETARG_DATUM(0)), item->pos, max_distance,
					lift, &place))
		PG_RETURN_NULL();
	return lifted_item(item, place.point, lift);
}

PG_FUNCTION_INFO_V1(planenav_random);
Datum
planenav_random(PG_FUNCTION_ARGS)
{
	PlaneItem *center;
	double	   radius;
	double	   lift;
	NavPlace   place;

	if (any_null(fcinfo, 4))
		PG_RETURN_NULL();
	center = PG_GETARG_PLANEITEM(1);
	radius = get_number(fcinfo, 2, "radius", 0);
	lift = get_lift(fcinfo, 4);
	if (!nav_random(planenav_from_datum(PG_GETARG_DATUM(0)), center->pos, radius,
					(uint64) PG_GETARG_INT64(3), lift, &place))
		PG_RETURN_NULL();
	return lifted_item(center, place.point, lift);
}

PG_FUNCTION_INFO_V1(planenav_faces);
Datum
planenav_faces(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	const NavMesh *mesh;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	mesh = planenav_from_datum(PG_GETARG_DATUM(0));
	for (uint32 p = 0; p < mesh->npolygons; p++)
	{
		const NavPolygon *polygon = &mesh->polygons[p];
		double(*points)[3] = &mesh->points[polygon->first_point];

		CHECK_FOR_INTERRUPTS();
		for (int t = 0; t < polygon->ntriangles; t++)
		{
			const uint8 *corner = mesh->triangles[polygon->first_triangle + t];
			Face		 face = face_make(points[corner[0]], points[corner[1]],
										  points[corner[2]], true);
			Datum		 value = PointerGetDatum(&face);
			bool		 null = false;

			tuplestore_putvalues(set->setResult, set->setDesc, &value, &null);
		}
	}
	return (Datum) 0;
}
