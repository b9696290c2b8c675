/*
 * shape.c
 *		Constructors and accessors of planeshape.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/geo_decls.h"

#include "types/shape_definition.h"

/* Start a definition whose origin is the first argument. */
static ShapeDefinition
definition_at(FunctionCallInfo fcinfo, ShapeKind kind)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);

	return (ShapeDefinition){.kind = kind,
							 .plane = item->plane,
							 .plane_length = item_plane_length(item),
							 .origin = {item->pos[0], item->pos[1], item->pos[2]}};
}

/* The constructor of a kind whose numbers are just its arguments after the origin. */
static Datum
construct(FunctionCallInfo fcinfo, ShapeKind kind)
{
	ShapeDefinition definition = definition_at(fcinfo, kind);

	for (int i = 0; i < shape_syntax[kind].count; i++)
	{
		if (!PG_ARGISNULL(1 + i))
			definition_set(&definition, i, PG_GETARG_FLOAT8(1 + i));
	}
	PG_RETURN_POINTER(shape_define(&definition, NULL));
}

PG_FUNCTION_INFO_V1(planeshape_sphere);
Datum
planeshape_sphere(PG_FUNCTION_ARGS)
{
	return construct(fcinfo, SHAPE_SPHERE);
}

/* This is not strict, because a NULL height means every height. */
PG_FUNCTION_INFO_V1(planeshape_cylinder);
Datum
planeshape_cylinder(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	return construct(fcinfo, SHAPE_CYLINDER);
}

PG_FUNCTION_INFO_V1(planeshape_box);
Datum
planeshape_box(PG_FUNCTION_ARGS)
{
	return construct(fcinfo, SHAPE_BOX);
}

PG_FUNCTION_INFO_V1(planeshape_prism);
Datum
planeshape_prism(PG_FUNCTION_ARGS)
{
	text		   *plane = PG_GETARG_TEXT_PP(0);
	POLYGON		   *outline = PG_GETARG_POLYGON_P(1);
	ShapeDefinition definition = {.kind = SHAPE_PRISM,
								  .plane = VARDATA_ANY(plane),
								  .plane_length = VARSIZE_ANY_EXHDR(plane)};

	definition_reserve(&definition, outline->npts);
	for (int i = 0; i < outline->npts; i++)
	{
		if (!definition_add_corner(&definition, outline->p[i].x, outline->p[i].y))
			break;
	}
	definition_set(&definition, 0, PG_GETARG_FLOAT8(2));
	definition_set(&definition, 1, PG_GETARG_FLOAT8(3));
	PG_RETURN_POINTER(shape_define(&definition, NULL));
}

PG_FUNCTION_INFO_V1(planeshape_cone);
Datum
planeshape_cone(PG_FUNCTION_ARGS)
{
	ShapeDefinition definition = definition_at(fcinfo, SHAPE_CONE);
	PlaneItem	   *toward = PG_GETARG_PLANEITEM(1);

	check_same_plane(PG_GETARG_PLANEITEM(0), toward);
	for (int i = 0; i < 3; i++)
		definition_set(&definition, i, toward->pos[i]);
	definition_set(&definition, 3, PG_GETARG_FLOAT8(2));
	PG_RETURN_POINTER(shape_define(&definition, NULL));
}

PG_FUNCTION_INFO_V1(planeshape_origin);
Datum
planeshape_origin(PG_FUNCTION_ARGS)
{
	PlaneShape *stored = PG_GETARG_PLANESHAPE(0);

	PG_RETURN_POINTER(item_make(shape_plane(stored), shape_plane_length(stored),
								shape_view(stored)->origin, NULL));
}
