/*
 * capsule.h
 *		Upright capsules, and the contact of a moving point with one.
 *
 * A capsule is every point within a radius of its axis, which is the segment from its
 * base up to a height above it.  With a height of 0 it is a sphere.
 */
#ifndef PLANETREE_CAPSULE_H
#define PLANETREE_CAPSULE_H

#include "core/geom/geom.h"

/* Set nearest to the point of a capsule's axis that is nearest to p. */
static inline void
capsule_nearest(const double base[3], double height, const double p[3],
				double nearest[3])
{
	nearest[0] = base[0];
	nearest[1] = base[1];
	nearest[2] = greater(base[2], lesser(p[2], base[2] + height));
}

extern bool capsule_contact(const double base[3], double height, const double a[3],
							const double b[3], double radius, double *fraction);

#endif /* PLANETREE_CAPSULE_H */
