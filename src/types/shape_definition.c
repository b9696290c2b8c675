/*
 * shape_definition.c
 *		Check a shape's definition and make its stored form, and the way back.
 *
 * Every planeshape is made here, so the predicates never meet a NaN, an overflow or an
 * outline that is not simple.  That is what lets them be leakproof.
 */
#include "postgres.h"

#include "utils/float.h"

#include "types/shape_definition.h"

StaticAssertDecl(offsetof(PlaneShape, shape) == 8 && sizeof(Shape) == 32 &&
					 sizeof(ShapeSphere) == 40 && sizeof(ShapeCylinder) == 48 &&
					 sizeof(ShapeBox) == 80 && sizeof(ShapePrism) == 80 &&
					 sizeof(ShapeCone) == 120,
				 "the stored form of a planeshape has changed");

/* Room for a closing corner, and for one more that shows the limit to be passed. */
#define MAX_GIVEN_CORNERS (OUTLINE_MAX_CORNERS + 2)

const ShapeSyntax shape_syntax[] = {
	[SHAPE_SPHERE] = {"sphere", 1, 1, {"radius"}, {0}},
	[SHAPE_CYLINDER] =
		{"cylinder", 2, 1, {"radius", "height"}, {0, SHAPE_EVERY_HEIGHT}},
	[SHAPE_BOX] = {"box", 4, 3, {"half_x", "half_y", "half_z", "yaw"}, {0}},
	[SHAPE_PRISM] = {"prism", 2, 0, {"bottom", "top"}, {-INFINITY, INFINITY}},
	[SHAPE_CONE] =
		{"cone", 4, 4, {"toward_x", "toward_y", "toward_z", "half_angle"}, {0}},
};

void
definition_reserve(ShapeDefinition *definition, size_t count)
{
	definition->corners = palloc(Min(count, MAX_GIVEN_CORNERS) * sizeof(Corner));
}

/* A corner that repeats the one before is left out. */
bool
definition_add_corner(ShapeDefinition *definition, double x, double y)
{
	Corner corner = {x + 0.0, y + 0.0};

	Assert(definition->ncorners < MAX_GIVEN_CORNERS);

	if (definition->ncorners == 0 ||
		!corner_equal(corner, definition->corners[definition->ncorners - 1]))
		definition->corners[definition->ncorners++] = corner;
	return definition->ncorners < MAX_GIVEN_CORNERS;
}

/* Refuse one of the numbers unless it is in the range of a coordinate, or may be infinite. */
static bool
check_magnitude(const ShapeDefinition *definition, int index, bool is_height,
				Node *escontext)
{
	double value = definition->numbers[index];

	if (fabs(value) > GEOM_MAX_COORDINATE && !(is_height && isinf(value)))
		ereturn(
			escontext, false, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("%s is out of range: %s",
				   shape_syntax[definition->kind].names[index],
				   float8out_internal(value)),
			is_height
				? errdetail("It must be infinite, or have a magnitude of at most %g.",
							GEOM_MAX_COORDINATE)
				: errdetail("It must be finite, with a magnitude of at most %g.",
							GEOM_MAX_COORDINATE));
	return true;
}

static bool
check_size(const ShapeDefinition *definition, int index, bool is_height,
		   Node *escontext)
{
	if (definition->given[index] && definition->numbers[index] < 0)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must not be negative",
					   shape_syntax[definition->kind].names[index]));
	return check_magnitude(definition, index, is_height, escontext);
}

static bool
check_half_angle(double degrees, Node *escontext)
{
	if (degrees < 0 || degrees > 180)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("half_angle must be from 0 to 180 degrees"),
				errhint("It is the angle from the axis: half of the field of view."));
	return true;
}

static bool
check_levels(double bottom, double top, Node *escontext)
{
	if (bottom > top)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("bottom must not be above top"));
	if (bottom == top && isinf(top))
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("bottom and top must not be the same infinity"));
	return true;
}

void
shape_refuse_outline_size(Node *escontext)
{
	errsave(escontext, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("outline has more than %d corners", OUTLINE_MAX_CORNERS),
			errhint("Simplify the outline, or split it into several prisms."));
}

/* Check a prism's corners, and bring them into their stored order. */
static bool
check_outline(ShapeDefinition *definition, Node *escontext)
{
	Corner		*corners = definition->corners;
	Corner		 culprits[2];
	OutlineFault fault;

	if (definition->ncorners > 1 &&
		corner_equal(corners[0], corners[definition->ncorners - 1]))
		definition->ncorners--;
	if (definition->ncorners > OUTLINE_MAX_CORNERS)
	{
		shape_refuse_outline_size(escontext);
		return false;
	}
	for (int i = 0; i < definition->ncorners; i++)
	{
		if (!check_coordinates((double[3]){corners[i].x, corners[i].y, 0}, escontext))
			return false;
	}

	fault =
		outline_normalize(corners, &definition->ncorners,
						  palloc(outline_scratch_size(definition->ncorners)), culprits);
	if (fault == OUTLINE_NO_AREA)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("outline encloses no area"),
				errdetail("It needs at least three corners that are not on one line."));
	if (fault == OUTLINE_TOUCHES)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("outline must not cross or touch itself"),
				errdetail("It passes through (%s,%s) more than once.",
						  float8out_internal(culprits[0].x),
						  float8out_internal(culprits[0].y)));
	if (fault == OUTLINE_CROSSES)
		ereturn(escontext, false, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("outline must not cross or touch itself"),
				errdetail("The edge from (%s,%s) crosses the edge from (%s,%s).",
						  float8out_internal(culprits[0].x),
						  float8out_internal(culprits[0].y),
						  float8out_internal(culprits[1].x),
						  float8out_internal(culprits[1].y)),
				errhint("List the corners in order around the outline."));
	return true;
}

static bool
check_by_kind(ShapeDefinition *definition, Node *escontext)
{
	const double *numbers = definition->numbers;

	switch (definition->kind)
	{
		case SHAPE_SPHERE:
			return check_size(definition, 0, false, escontext);
		case SHAPE_CYLINDER:
			return check_size(definition, 0, false, escontext) &&
				   check_size(definition, 1, true, escontext);
		case SHAPE_BOX:
			return check_size(definition, 0, false, escontext) &&
				   check_size(definition, 1, false, escontext) &&
				   check_size(definition, 2, true, escontext) &&
				   check_magnitude(definition, 3, false, escontext);
		case SHAPE_PRISM:
			return check_magnitude(definition, 0, true, escontext) &&
				   check_magnitude(definition, 1, true, escontext) &&
				   check_levels(numbers[0], numbers[1], escontext) &&
				   check_outline(definition, escontext);
		case SHAPE_CONE:
			return check_coordinates(numbers, escontext) &&
				   check_half_angle(numbers[3], escontext);
	}
	pg_unreachable();
}

/* Allocate a stored form with room for a shape of this size, and return that room. */
static void *
allocate(const ShapeDefinition *definition, size_t size, PlaneShape **stored)
{
	size_t name_offset = offsetof(PlaneShape, shape) + size;
	char  *bytes = palloc(name_offset + definition->plane_length);

	SET_VARSIZE(bytes, name_offset + definition->plane_length);
	memcpy(bytes + name_offset, definition->plane, definition->plane_length);
	*stored = (PlaneShape *) bytes;
	(*stored)->reserved = 0;
	return bytes + offsetof(PlaneShape, shape);
}

static PlaneShape *
make_stored(const ShapeDefinition *definition)
{
	const double *origin = definition->origin;
	const double *numbers = definition->numbers;
	PlaneShape	 *stored = NULL;

	switch (definition->kind)
	{
		case SHAPE_SPHERE:
			shape_make_sphere(allocate(definition, sizeof(ShapeSphere), &stored),
							  origin, numbers[0]);
			break;
		case SHAPE_CYLINDER:
			shape_make_cylinder(allocate(definition, sizeof(ShapeCylinder), &stored),
								origin, numbers[0], numbers[1]);
			break;
		case SHAPE_BOX:
			shape_make_box(allocate(definition, sizeof(ShapeBox), &stored), origin,
						   numbers, numbers[3]);
			break;
		case SHAPE_PRISM:
			shape_make_prism(
				allocate(definition, shape_prism_size(definition->ncorners), &stored),
				definition->corners, definition->ncorners, numbers[0], numbers[1]);
			break;
		case SHAPE_CONE:
			shape_make_cone(allocate(definition, sizeof(ShapeCone), &stored), origin,
							numbers, numbers[3]);
			break;
	}
	return stored;
}

PlaneShape *
shape_define(ShapeDefinition *definition, Node *escontext)
{
	const ShapeSyntax *syntax = &shape_syntax[definition->kind];

	if (!check_plane_length(definition->plane_length, escontext) ||
		!check_coordinates(definition->origin, escontext))
		return NULL;
	for (int i = 0; i < syntax->count; i++)
	{
		Assert(definition->given[i] || i >= syntax->required);
		if (!definition->given[i])
			definition->numbers[i] = syntax->defaults[i];
		if (isnan(definition->numbers[i]))
			ereturn(escontext, NULL, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s must not be NaN", syntax->names[i]));
	}
	return check_by_kind(definition, escontext) ? make_stored(definition) : NULL;
}

ShapeDefinition
shape_describe(const PlaneShape *stored)
{
	const Shape		  *shape = shape_view(stored);
	ShapeDefinition	   definition = {.kind = shape->kind,
									 .plane = shape_plane(stored),
									 .plane_length = shape_plane_length(stored)};
	double			  *numbers = definition.numbers;
	const ShapeSyntax *syntax;

	if (shape->kind < SHAPE_SPHERE || shape->kind > SHAPE_CONE)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("planeshape value is of unknown kind %d", shape->kind));
	syntax = &shape_syntax[shape->kind];
	shape_origin(shape, definition.origin);

	switch (definition.kind)
	{
		case SHAPE_SPHERE:
			numbers[0] = ((const ShapeSphere *) shape)->radius;
			break;
		case SHAPE_CYLINDER:
			numbers[0] = ((const ShapeCylinder *) shape)->radius;
			numbers[1] = ((const ShapeCylinder *) shape)->height;
			break;
		case SHAPE_BOX:
			memcpy(numbers, ((const ShapeBox *) shape)->half, sizeof(double[3]));
			numbers[3] = ((const ShapeBox *) shape)->yaw.degrees;
			break;
		case SHAPE_PRISM:
			numbers[0] = ((const ShapePrism *) shape)->bottom;
			numbers[1] = ((const ShapePrism *) shape)->top;
			definition.corners = (Corner *) ((const ShapePrism *) shape)->outline;
			definition.ncorners = shape->corners;
			break;
		case SHAPE_CONE:
			memcpy(numbers, ((const ShapeCone *) shape)->toward, sizeof(double[3]));
			numbers[3] = ((const ShapeCone *) shape)->half_angle.degrees;
			break;
	}
	for (int i = 0; i < syntax->count; i++)
		definition.given[i] = i < syntax->required || numbers[i] != syntax->defaults[i];
	return definition;
}
