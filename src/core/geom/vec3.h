/*
 * vec3.h
 *		Vectors that are passed and returned by value.
 */
#ifndef PLANETREE_VEC3_H
#define PLANETREE_VEC3_H

#include "core/geom/geom.h"

typedef struct Vec3
{
	double x;
	double y;
	double z;
} Vec3;

static inline Vec3
vec3_load(const double p[3])
{
	return (Vec3){p[0], p[1], p[2]};
}

static inline void
vec3_store(double p[3], Vec3 u)
{
	p[0] = u.x;
	p[1] = u.y;
	p[2] = u.z;
}

static inline Vec3
vec3_add(Vec3 u, Vec3 v)
{
	return (Vec3){u.x + v.x, u.y + v.y, u.z + v.z};
}

static inline Vec3
vec3_sub(Vec3 u, Vec3 v)
{
	return (Vec3){u.x - v.x, u.y - v.y, u.z - v.z};
}

static inline Vec3
vec3_scale(Vec3 u, double factor)
{
	return (Vec3){u.x * factor, u.y * factor, u.z * factor};
}

/* u + v * factor */
static inline Vec3
vec3_along(Vec3 u, Vec3 v, double factor)
{
	return vec3_add(u, vec3_scale(v, factor));
}

static inline double
vec3_dot(Vec3 u, Vec3 v)
{
	return u.x * v.x + u.y * v.y + u.z * v.z;
}

static inline Vec3
vec3_cross(Vec3 u, Vec3 v)
{
	return (Vec3){u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
}

static inline Vec3
vec3_abs(Vec3 u)
{
	return (Vec3){fabs(u.x), fabs(u.y), fabs(u.z)};
}

static inline Vec3
vec3_min(Vec3 u, Vec3 v)
{
	return (Vec3){lesser(u.x, v.x), lesser(u.y, v.y), lesser(u.z, v.z)};
}

static inline Vec3
vec3_max(Vec3 u, Vec3 v)
{
	return (Vec3){greater(u.x, v.x), greater(u.y, v.y), greater(u.z, v.z)};
}

/* The vector as it is seen from above. */
static inline Vec3
vec3_flat(Vec3 u)
{
	return (Vec3){u.x, u.y, 0};
}

/* The sum of the components' sizes, which is a cheap upper bound on the length. */
static inline double
vec3_magnitude(Vec3 u)
{
	return fabs(u.x) + fabs(u.y) + fabs(u.z);
}

/* The length, even where its square would overflow or underflow. */
static inline double
vec3_length(Vec3 u)
{
	double square = vec3_dot(u, u);

	if (square > 0x1p-900 && square < 0x1p900)
		return sqrt(square);
	u = vec3_scale(u, square < 1 ? 0x1p600 : 0x1p-600);
	return sqrt(vec3_dot(u, u)) * (square < 1 ? 0x1p-600 : 0x1p600);
}

/* The unit vector along u, or zero if u is.  It is exact for a vector along an axis. */
static inline Vec3
vec3_unit(Vec3 u)
{
	double length = vec3_length(u);

	return length > 0 ? (Vec3){u.x / length, u.y / length, u.z / length} : u;
}

#endif /* PLANETREE_VEC3_H */
