/*
 * orient.h
 *		Exact orientation predicates: on which side of a line or a triangle is a point?
 *
 * A determinant is first computed in floating point, with a bound on its
 * error.  Only when that leaves the sign in doubt is it computed exactly.  This is a
 * floating-point filter, as in the first stage of Shewchuk's orient2d and orient3d.
 */
#ifndef PLANETREE_ORIENT_H
#define PLANETREE_ORIENT_H

#include <math.h>

#include "core/geom/exact.h"

/*
 * Each term of a determinant is rounded at most eight times, by 2^-53 of its
 * size; we allow for sixteen.  A product that underflows is off by at most
 * 2^-1075, and is then multiplied by a difference below 2^500.  An overflow
 * makes the bound infinite or NaN, and then no sign is certain.
 */
#define ORIENT_RELATIVE_ERROR 0x1p-49
#define ORIENT_ABSOLUTE_ERROR 0x1p-560

/* The cross product (q - p) x (r - p), and the size of its terms. */
typedef struct Cross
{
	double value[3];
	double size[3];
} Cross;

/* The true value is within error of value. */
typedef struct Estimate
{
	double value;
	double error;
} Estimate;

static inline Cross
orient_cross(const double p[3], const double q[3], const double r[3])
{
	double ux = q[0] - p[0];
	double uy = q[1] - p[1];
	double uz = q[2] - p[2];
	double vx = r[0] - p[0];
	double vy = r[1] - p[1];
	double vz = r[2] - p[2];

	return (Cross){{uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx},
				   {fabs(uy * vz) + fabs(uz * vy), fabs(uz * vx) + fabs(ux * vz),
					fabs(ux * vy) + fabs(uy * vx)}};
}

/* Estimate the dot product of a cross product with s - p. */
static inline Estimate
orient_estimate(const Cross *cross, const double p[3], const double s[3])
{
	double x = s[0] - p[0];
	double y = s[1] - p[1];
	double z = s[2] - p[2];
	double size =
		cross->size[0] * fabs(x) + cross->size[1] * fabs(y) + cross->size[2] * fabs(z);

	return (Estimate){cross->value[0] * x + cross->value[1] * y + cross->value[2] * z,
					  size * ORIENT_RELATIVE_ERROR + ORIENT_ABSOLUTE_ERROR};
}

/* The same two steps, exactly. */
extern void orient_exact_cross(Exact cross[3], const double p[3], const double q[3],
							   const double r[3]);
extern void orient_exact_dot(Exact *result, const Exact cross[3], const double p[3],
							 const double s[3]);

/* 1 if p, q, r look counter-clockwise from s, -1 if clockwise, 0 if coplanar. */
extern int orient_space(const double p[3], const double q[3], const double r[3],
						const double s[3]);

/* The same, seen from infinitely far up an axis. */
extern int orient_along(int axis, const double p[3], const double q[3],
						const double r[3]);

#endif /* PLANETREE_ORIENT_H */
