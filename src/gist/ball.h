/*
 * ball.h
 *		The planeball type: the last two arguments of planeitem_within as one value.
 */
#ifndef PLANETREE_BALL_H
#define PLANETREE_BALL_H

#include "types/item.h"

/* A whole PlaneItem, the centre, follows. */
typedef struct PlaneBall
{
	int32  vl_len_;
	int32  reserved; /* zero */
	double radius;	 /* any value: a ball with a negative or NaN radius is empty */
} PlaneBall;

#define DatumGetPlaneBall(datum) ((PlaneBall *) PG_DETOAST_DATUM(datum))
#define PG_GETARG_PLANEBALL(n) DatumGetPlaneBall(PG_GETARG_DATUM(n))

static inline const PlaneItem *
ball_center(const PlaneBall *ball)
{
	return (const PlaneItem *) (ball + 1);
}

#endif /* PLANETREE_BALL_H */
