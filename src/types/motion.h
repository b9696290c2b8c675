/*
 * motion.h
 *		The planemotion type.
 */
#ifndef PLANETREE_TYPES_MOTION_H
#define PLANETREE_TYPES_MOTION_H

#include "core/geom/motion.h"
#include "types/item.h"

/*
 * The stored form of a planemotion.  Equal motions have equal bytes.  A value in a
 * tuple may be packed, compressed or out of line.
 */
typedef struct PlaneMotion
{
	int32	 vl_len_;
	uint16	 count;							/* of points */
	int16	 loop;							/* as in Motion */
	Waypoint points[FLEXIBLE_ARRAY_MEMBER]; /* finite, and never -0 */
	/* The plane's name follows, not terminated. */
} PlaneMotion;

#define DatumGetPlaneMotion(datum) ((PlaneMotion *) PG_DETOAST_DATUM(datum))
#define PG_GETARG_PLANEMOTION(n) DatumGetPlaneMotion(PG_GETARG_DATUM(n))

static inline Motion
motion_view(const PlaneMotion *stored)
{
	return (Motion){stored->points, stored->count, stored->loop};
}

static inline const char *
motion_plane(const PlaneMotion *stored)
{
	return (const char *) &stored->points[stored->count];
}

static inline int
motion_plane_length(const PlaneMotion *stored)
{
	return (int) ((const char *) stored + VARSIZE(stored) - motion_plane(stored));
}

#endif /* PLANETREE_TYPES_MOTION_H */
