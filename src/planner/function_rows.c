/*
 * function_rows.c
 *		How many rows a call of a planemap_ function will return.
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "map/access.h"
#include "planner/region.h"

/* planemap_nearest() is taken to return k rows if k is at most this. */
#define SMALL_K 100

/* The places of some arguments. */
#define NEAREST_MAX_DISTANCE 6
#define INSIDE_K 6
#define CONTAINING_MARGIN 4
#define SHOT_K 7

/* The arguments of a call, and the place of the map's name among them. */
typedef struct FunctionCall
{
	PlannerInfo *root;
	List		*args;
	int			 map;
} FunctionCall;

/* The value of an argument, or NULL if it is null or not known while planning. */
static Const *
constant_argument(const FunctionCall *call, int n)
{
	Const *value =
		(Const *) estimate_expression_value(call->root, list_nth(call->args, n));

	return IsA(value, Const) && !value->constisnull ? value : NULL;
}

/* The heaps of the call's map, if the user could scan it and no lock is in the way. */
static List *
named_heaps(const FunctionCall *call)
{
	Const *argument = constant_argument(call, call->map);
	char  *name = argument != NULL ? TextDatumGetCString(argument->constvalue) : NULL;
	MapAccess access = {0};
	MapName	  found;
	Relation  rel;
	Map		 *map;

	if (name == NULL || !ActiveSnapshotSet() || !map_resolve(name, &found) ||
		!ConditionalLockRelationOid(found.relid, AccessShareLock) ||
		(rel = try_table_open(found.relid, NoLock)) == NULL)
		return NIL;
	map = catalog_find(rel, found.name);
	if (map != NULL && access_permitted(rel, map, 0) && !access_has_row_security(rel))
	{
		access_init(&access, map, SCOPE_TABLE, false);
		(void) access_check(&access, GetActiveSnapshot());
	}
	table_close(rel, NoLock);
	return access.heaps;
}

/* The rows of the call's map in the region that these scan keys describe, or -1. */
static double
rows_for_keys(const FunctionCall *call, const MapKeys *keys)
{
	List  *heaps = named_heaps(call);
	Region region;
	double total;

	/* A call on the wrong sort of map is an error, but only once it runs. */
	if (heaps != NIL &&
		keys_find_shapes(keys) !=
			(((Map *) linitial(heaps))->source.layout.figure == ENTRY_SHAPE))
		return -1;
	region = region_describe(call->root, keys, heaps);
	return region_rows(&region, heaps, &total);
}

/* The arguments start with a plane and a box. */
static double
rows_in_box(const FunctionCall *call)
{
	MapKeys keys = {
		.keys = {[KEY_PLANE] = linitial(call->args), [KEY_BOX] = lsecond(call->args)}};

	return rows_for_keys(call, &keys);
}

/* They start with a centre and a radius. */
static double
rows_in_ball(const FunctionCall *call)
{
	MapKeys keys = {
		.keys = {
			[KEY_CENTRE] = linitial(call->args), [KEY_RADIUS] = lsecond(call->args)}};

	return rows_for_keys(call, &keys);
}

/* Each row on the plane has as many neighbours as a row that is picked at random. */
static double
rows_of_pairs(const FunctionCall *call)
{
	MapKeys plane = {.keys = {[KEY_PLANE] = linitial(call->args)}};
	MapKeys ball = {.keys = {[KEY_RADIUS] = lsecond(call->args)}};
	double	rows = rows_for_keys(call, &plane);
	double	near = rows_for_keys(call, &ball);

	return rows < 0 || near < 0 ? -1 : rows * Max(near - 1, 0.1) / 2;
}

/* k rows, unless the plane has fewer within max_distance. */
static double
rows_of_nearest(const FunctionCall *call)
{
	Const  *k = constant_argument(call, 1);
	Const  *limit = constant_argument(call, NEAREST_MAX_DISTANCE);
	MapKeys ball = {.keys = {[KEY_CENTRE] = linitial(call->args)}};
	double	rows;

	if (k == NULL)
		return -1;
	if (DatumGetInt32(k->constvalue) <= SMALL_K)
		return DatumGetInt32(k->constvalue);
	ball.keys[KEY_RADIUS] = limit != NULL ? (Node *) limit : key_radius(INFINITY);
	rows = rows_for_keys(call, &ball);
	return rows >= 0 ? Min(DatumGetInt32(k->constvalue), rows)
					 : DatumGetInt32(k->constvalue);
}

/* At most as many rows as this argument says, if it is known. */
static double
limit_rows(const FunctionCall *call, double rows, int k)
{
	Const *limit = constant_argument(call, k);

	return limit != NULL ? Min(rows, Max(DatumGetInt32(limit->constvalue), 0)) : rows;
}

static double
rows_inside(const FunctionCall *call)
{
	MapKeys keys = {
		.keys = {[KEY_SHAPE] = linitial(call->args), [KEY_RADIUS] = key_radius(0)}};

	return limit_rows(call, rows_for_keys(call, &keys), INSIDE_K);
}

static double
rows_containing(const FunctionCall *call)
{
	MapKeys keys = {.form = form_of_kind(QUERY_HOLDS),
					.keys = {[KEY_CENTRE] = linitial(call->args),
							 [KEY_RADIUS] = list_nth(call->args, CONTAINING_MARGIN)}};

	return rows_for_keys(call, &keys);
}

/* A small k needs no look at the trees. */
static double
rows_of_shot(const FunctionCall *call)
{
	double	most = limit_rows(call, INFINITY, SHOT_K);
	MapKeys keys = {.keys = {[KEY_CENTRE] = linitial(call->args),
							 [KEY_END] = lsecond(call->args),
							 [KEY_RADIUS] = lthird(call->args)}};

	return most <= SMALL_K ? most : fmin(rows_for_keys(call, &keys), most);
}

/* Each function that names planemap_support(), but the twins.  An estimate may be -1. */
static const struct
{
	const char *name;
	int			map;
	double (*estimate)(const FunctionCall *call);
} functions[] = {
	{"planemap_scan", 2, rows_in_box},
	{"planemap_within", 2, rows_in_ball},
	{"planemap_sense", 2, rows_in_ball},
	{"planemap_interest", 3, rows_in_ball},
	{"planemap_nearest", 2, rows_of_nearest},
	{"planemap_pairs", 2, rows_of_pairs},
	{"planemap_inside", 1, rows_inside},
	{"planemap_containing", 1, rows_containing},
	{"planemap_shot", 3, rows_of_shot},
};

PG_FUNCTION_INFO_V1(planemap_support);
Datum
planemap_support(PG_FUNCTION_ARGS)
{
	SupportRequestRows *request = (SupportRequestRows *) PG_GETARG_POINTER(0);
	const char		   *name;

	if (!IsA(request, SupportRequestRows) || request->root == NULL ||
		!is_funcclause(request->node))
		PG_RETURN_POINTER(NULL);

	name = get_func_name(request->funcid);
	for (size_t i = 0; i < lengthof(functions); i++)
	{
		FunctionCall call = {request->root, ((FuncExpr *) request->node)->args,
							 functions[i].map};
		size_t		 length = strlen(functions[i].name);

		if (strncmp(name, functions[i].name, length) != 0)
			continue;

		/* Rows are filed near where they are now, so a twin's time makes little difference. */
		if (strcmp(name + length, "_at") == 0)
			call.args = list_copy_tail(call.args, 1);
		else if (name[length] != '\0')
			continue;
		request->rows = functions[i].estimate(&call);
		PG_RETURN_POINTER(request->rows >= 0 ? request : NULL);
	}
	PG_RETURN_POINTER(NULL);
}
