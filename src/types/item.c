/*
 * item.c
 *		Constructors, accessors and predicates of planeitem and planebox.
 *
 * Every value is made by item_make() or box_make(), so the predicates never
 * meet a NaN or an overflow.  That is what lets them be leakproof.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/geo_decls.h"

#include "types/item.h"

StaticAssertDecl(offsetof(PlaneItem, plane) == 32 && sizeof(GeomBox) == 48,
				 "the stored form of a planeitem or a planebox has changed");

/* Refuse a NaN, and a coordinate so large that a distance could overflow. */
bool
check_coordinates(const double pos[3], Node *escontext)
{
	for (int i = 0; i < 3; i++)
	{
		if (isnan(pos[i]))
			ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("coordinate %c must not be NaN", 'x' + i));
		if (fabs(pos[i]) > GEOM_MAX_COORDINATE)
			ereturn(escontext, false, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
					errmsg("coordinate %c is out of range: %s", 'x' + i,
						   float8out_internal(pos[i])),
					errdetail("Coordinates are finite, with magnitude at most %g.",
							  GEOM_MAX_COORDINATE));
	}
	return true;
}

/* Refuse a plane's name that is empty or too long. */
bool
check_plane_length(int length, Node *escontext)
{
	Assert(length >= 0);

	if (length == 0)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("plane name must not be empty"));
	if (length > GEOM_MAX_PLANE_NAME)
		ereturn(escontext, false, errcode(ERRCODE_NAME_TOO_LONG),
				errmsg("plane name is too long"),
				errdetail("The name has %d bytes, and the limit is %d.", length,
						  GEOM_MAX_PLANE_NAME));
	return true;
}

/*
 * Make an item in its stored form.  The name has length bytes, and need not be
 * terminated.
 */
PlaneItem *
item_make(const char *plane, int length, const double pos[3], Node *escontext)
{
	PlaneItem *item;

	if (!check_plane_length(length, escontext) || !check_coordinates(pos, escontext))
		return NULL;

	item = palloc(offsetof(PlaneItem, plane) + length);
	SET_VARSIZE(item, offsetof(PlaneItem, plane) + length);
	item->reserved = 0;
	for (int i = 0; i < 3; i++)
		item->pos[i] = pos[i] == 0 ? 0 : pos[i];
	memcpy(item->plane, plane, length);
	return item;
}

/* Make the box with these opposite corners, which may be infinite. */
GeomBox *
box_make(const double a[3], const double b[3], Node *escontext)
{
	GeomBox *box = palloc(sizeof(GeomBox));

	for (int i = 0; i < 3; i++)
	{
		if (isnan(a[i]) || isnan(b[i]))
			ereturn(escontext, NULL, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("planebox bound %c must not be NaN", 'x' + i));

		/* Adding zero turns -0 into 0. */
		box->lo[i] = Min(a[i], b[i]) + 0.0;
		box->hi[i] = Max(a[i], b[i]) + 0.0;
	}
	return box;
}

/* Refuse a NaN in the argument of this name. */
void
check_not_nan(double value, const char *name)
{
	if (isnan(value))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be NaN", name));
}

/* Refuse a segment whose ends are on different planes. */
void
check_same_plane(const PlaneItem *a, const PlaneItem *b)
{
	if (!item_same_plane(a, b))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("both ends of a segment must be on the same plane"),
				errdetail("One is on \"%.*s\" and the other on \"%.*s\".",
						  item_plane_length(a), a->plane, item_plane_length(b),
						  b->plane));
}

static void
get_point_args(FunctionCallInfo fcinfo, int first, double pos[3])
{
	for (int i = 0; i < 3; i++)
		pos[i] = PG_GETARG_FLOAT8(first + i);
}

PG_FUNCTION_INFO_V1(planeitem_construct);
Datum
planeitem_construct(PG_FUNCTION_ARGS)
{
	text  *plane = PG_GETARG_TEXT_PP(0);
	double pos[3];

	get_point_args(fcinfo, 1, pos);
	PG_RETURN_POINTER(
		item_make(VARDATA_ANY(plane), VARSIZE_ANY_EXHDR(plane), pos, NULL));
}

PG_FUNCTION_INFO_V1(planeitem_move);
Datum
planeitem_move(PG_FUNCTION_ARGS)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);
	double	   pos[3];

	for (int i = 0; i < 3; i++)
		pos[i] = item->pos[i] + PG_GETARG_FLOAT8(1 + i);
	PG_RETURN_POINTER(item_make(item->plane, item_plane_length(item), pos, NULL));
}

PG_FUNCTION_INFO_V1(planeitem_plane);
Datum
planeitem_plane(PG_FUNCTION_ARGS)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);

	PG_RETURN_TEXT_P(cstring_to_text_with_len(item->plane, item_plane_length(item)));
}

PG_FUNCTION_INFO_V1(planeitem_x);
Datum
planeitem_x(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(PG_GETARG_PLANEITEM(0)->pos[0]);
}

PG_FUNCTION_INFO_V1(planeitem_y);
Datum
planeitem_y(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(PG_GETARG_PLANEITEM(0)->pos[1]);
}

PG_FUNCTION_INFO_V1(planeitem_z);
Datum
planeitem_z(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(PG_GETARG_PLANEITEM(0)->pos[2]);
}

PG_FUNCTION_INFO_V1(planeitem_distance);
Datum
planeitem_distance(PG_FUNCTION_ARGS)
{
	PlaneItem *a = PG_GETARG_PLANEITEM(0);
	PlaneItem *b = PG_GETARG_PLANEITEM(1);

	PG_RETURN_FLOAT8(item_same_plane(a, b) ? geom_distance(a->pos, b->pos)
										   : get_float8_infinity());
}

PG_FUNCTION_INFO_V1(planeitem_within);
Datum
planeitem_within(PG_FUNCTION_ARGS)
{
	PlaneItem *a = PG_GETARG_PLANEITEM(0);
	PlaneItem *b = PG_GETARG_PLANEITEM(1);

	PG_RETURN_BOOL(item_within(a, b, PG_GETARG_FLOAT8(2)));
}

/* Returns NULL if the sphere never touches the item on its way from a to b. */
PG_FUNCTION_INFO_V1(planeitem_contact);
Datum
planeitem_contact(PG_FUNCTION_ARGS)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);
	PlaneItem *a = PG_GETARG_PLANEITEM(1);
	PlaneItem *b = PG_GETARG_PLANEITEM(2);
	double	   radius = PG_GETARG_FLOAT8(3);
	double	   fraction;

	check_not_nan(radius, "radius");
	check_same_plane(a, b);
	if (!item_same_plane(item, a) ||
		!geom_contact(item->pos, a->pos, b->pos, radius, &fraction))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(fraction);
}

PG_FUNCTION_INFO_V1(planeitem_in_box);
Datum
planeitem_in_box(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		geom_box_contains(PG_GETARG_PLANEBOX(1), PG_GETARG_PLANEITEM(0)->pos));
}

PG_FUNCTION_INFO_V1(planebox_construct);
Datum
planebox_construct(PG_FUNCTION_ARGS)
{
	double a[3];
	double b[3];

	get_point_args(fcinfo, 0, a);
	get_point_args(fcinfo, 3, b);
	PG_RETURN_POINTER(box_make(a, b, NULL));
}

/* The cast from the built-in box, whose result spans all heights. */
PG_FUNCTION_INFO_V1(planebox_from_box);
Datum
planebox_from_box(PG_FUNCTION_ARGS)
{
	BOX	  *flat = PG_GETARG_BOX_P(0);
	double a[3] = {flat->low.x, flat->low.y, -INFINITY};
	double b[3] = {flat->high.x, flat->high.y, INFINITY};

	PG_RETURN_POINTER(box_make(a, b, NULL));
}
