/*
 * gap.h
 *		How far an upright segment, a body's axis, is from a triangle.
 *
 * The gap along a unit vector is the width of the empty slab, square to that vector,
 * between the triangle and the axis.  No gap is wider than the distance, and the widest
 * equals it.  So we measure the gap along the few directions that can be the widest.  A
 * direction that rounding has spoiled then gives too narrow a gap, and never too wide a
 * one.  This is why a sliver of a triangle cannot let a body through.
 */
#ifndef PLANETREE_GAP_H
#define PLANETREE_GAP_H

#include "core/geom/face.h"
#include "core/geom/vec3.h"

/* An axis of this height reaches from any legal point past every other. */
#define GAP_MAX_HEIGHT (8 * GEOM_MAX_COORDINATE)

/* A face, measured from an origin near the body so that little is lost to rounding. */
typedef struct Triangle
{
	Vec3 corner[3];
	Vec3 edge[3]; /* from each corner to the next */
	Vec3 normal;  /* unit, and not downward; zero if the face is too thin to tell */
	Vec3 blur;	  /* bounds the rounding along each axis; see triangle_grain() */
} Triangle;

typedef struct Gap
{
	Vec3   normal; /* unit, from the triangle toward the axis */
	double width;  /* not positive if the axis meets the triangle */
} Gap;

extern void triangle_set(Triangle *triangle, const Face *face, Vec3 origin);

/*
 * The grain is the least change that means anything in a gap along this direction.  It
 * covers the rounding of the gap, and that of a position near the origin.
 */
static inline double
triangle_grain(const Triangle *triangle, Vec3 normal)
{
	return vec3_dot(vec3_abs(normal), triangle->blur) + 1e-150;
}

/*
 * These take the base of the axis, measured from the triangle's origin, and its height.
 */
extern Gap gap_across_face(const Triangle *triangle, Vec3 base, double height);
extern Gap gap_widest(const Triangle *triangle, Vec3 base, double height);

extern double gap_distance(const Face *face, Vec3 base, double height);
extern Vec3	  gap_nearest_point(const Face *face, Vec3 point);

#endif /* PLANETREE_GAP_H */
