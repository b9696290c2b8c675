/*
 * travel.h
 *		How far and how fast a motion goes.
 */
#ifndef PLANETREE_TRAVEL_H
#define PLANETREE_TRAVEL_H

#include "core/geom/motion.h"

/* The times from one to another, both included.  Either may be infinite. */
typedef struct Period
{
	double from;
	double until;
} Period;

static inline bool
period_holds(Period outer, Period inner)
{
	return outer.from <= inner.from && inner.until <= outer.until;
}

extern GeomBox travel_bounds(const Motion *motion, Period period);
extern double  travel_speed(const Motion *motion);

#endif /* PLANETREE_TRAVEL_H */
