/*
 * shape_compare.c
 *		Ordering and hashing of planeshape.
 *
 * Shapes sort by the bytes of their plane, then by kind, origin, numbers and corners.  Equal
 * values have equal bytes and can be hashed as bytes.  An index does not reset memory between
 * comparisons, so detoasted copies are freed here.
 */
#include "postgres.h"

#include "types/compare.h"
#include "types/shape_definition.h"

static int
compare_numbers(double a, double b)
{
	return (a > b) - (a < b);
}

static int
compare_definitions(const ShapeDefinition *a, const ShapeDefinition *b)
{
	int order = compare_planes(a->plane, a->plane_length, b->plane, b->plane_length);

	if (order == 0)
		order = (int) a->kind - (int) b->kind;
	if (order == 0)
		order = compare_points(a->origin, b->origin);
	for (int i = 0; order == 0 && i < SHAPE_MAX_NUMBERS; i++)
		order = compare_numbers(a->numbers[i], b->numbers[i]);
	if (order == 0)
		order = a->ncorners - b->ncorners;
	for (int i = 0; order == 0 && i < a->ncorners; i++)
	{
		order = compare_numbers(a->corners[i].x, b->corners[i].x);
		if (order == 0)
			order = compare_numbers(a->corners[i].y, b->corners[i].y);
	}
	return order;
}

static int
planeshape_compare(FunctionCallInfo fcinfo)
{
	PlaneShape	   *a = PG_GETARG_PLANESHAPE(0);
	PlaneShape	   *b = PG_GETARG_PLANESHAPE(1);
	ShapeDefinition definitions[2] = {shape_describe(a), shape_describe(b)};
	int				order = compare_definitions(&definitions[0], &definitions[1]);

	PG_FREE_IF_COPY(a, 0);
	PG_FREE_IF_COPY(b, 1);
	return order;
}

COMPARISONS(planeshape);
HASHES(planeshape);
