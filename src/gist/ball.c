/*
 * ball.c
 *		The planeball type and its operator.
 *
 * The planner puts these in place of planeitem_within, so they too must never
 * raise an error.  The text form is "overworld(10,20,0),30".
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/float.h"

#include "gist/ball.h"
#include "types/item_io.h"

extern PGDLLEXPORT Datum planeitem_in(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum planeitem_out(PG_FUNCTION_ARGS);

/* Make a ball, with a copy of its center.  Any radius is accepted. */
static PlaneBall *
ball_make(const PlaneItem *center, double radius)
{
	Size	   size = sizeof(PlaneBall) + VARSIZE(center);
	PlaneBall *ball = palloc(size);

	SET_VARSIZE(ball, size);
	ball->reserved = 0;
	ball->radius = radius;
	memcpy(ball + 1, center, VARSIZE(center));
	return ball;
}

PG_FUNCTION_INFO_V1(planeball_in);
Datum
planeball_in(PG_FUNCTION_ARGS)
{
	char *input = PG_GETARG_CSTRING(0);
	char *comma = strrchr(input, ',');
	Datum center;
	Datum radius;

	if (comma == NULL || strchr(comma, ')') != NULL)
		ereturn(fcinfo->context, (Datum) 0,
				errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid input syntax for type %s: \"%s\"", "planeball", input),
				errdetail("Expected an item, a comma and a radius."));
	if (!DirectInputFunctionCallSafe(planeitem_in, pnstrdup(input, comma - input),
									 InvalidOid, -1, fcinfo->context, &center) ||
		!DirectInputFunctionCallSafe(float8in, comma + 1, InvalidOid, -1,
									 fcinfo->context, &radius))
		return (Datum) 0;
	PG_RETURN_POINTER(ball_make(DatumGetPlaneItem(center), DatumGetFloat8(radius)));
}

PG_FUNCTION_INFO_V1(planeball_out);
Datum
planeball_out(PG_FUNCTION_ARGS)
{
	PlaneBall	  *ball = PG_GETARG_PLANEBALL(0);
	Datum		   center = PointerGetDatum(ball_center(ball));
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfo(&out, "%s,",
					 DatumGetCString(DirectFunctionCall1(planeitem_out, center)));
	io_append_number(&out, ball->radius);
	PG_RETURN_CSTRING(out.data);
}

PG_FUNCTION_INFO_V1(planeball_construct);
Datum
planeball_construct(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(ball_make(PG_GETARG_PLANEITEM(0), PG_GETARG_FLOAT8(1)));
}

PG_FUNCTION_INFO_V1(planeitem_in_ball);
Datum
planeitem_in_ball(PG_FUNCTION_ARGS)
{
	PlaneItem *item = PG_GETARG_PLANEITEM(0);
	PlaneBall *ball = PG_GETARG_PLANEBALL(1);

	PG_RETURN_BOOL(item_within(item, ball_center(ball), ball->radius));
}
