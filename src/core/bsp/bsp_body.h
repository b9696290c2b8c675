/*
 * bsp_body.h
 *		What a body is near, what it runs into, and where it can walk, among trees.
 *
 * Here all faces are two-sided.  As for rays, a face without area is not there.
 */
#ifndef PLANETREE_BSP_BODY_H
#define PLANETREE_BSP_BODY_H

#include "core/bsp/bsp.h"
#include "core/geom/body.h"

/* What a walker can climb, and how it comes down.  None is negative or NaN. */
typedef struct Gait
{
	double step;
	double slope; /* in degrees, up to 90 */
	double fall;
} Gait;

/* bsp_body.c */
extern const BspFace *bsp_nearest(const BspSet *set, Vec3 base, double height,
								  double max_distance, double *distance);
extern bool			  bsp_wall_within(const BspSet *set, Vec3 base, double height,
									  double distance);
extern const BspFace *bsp_sweep(const BspSet *set, BodySweep *sweep,
								BodyContact *contact);
extern bool			  bsp_sweep_hit(const BspSet *set, Body body, const double a[3],
									const double b[3], BspHit *hit);

/* walk.c */
extern Vec3 bsp_walk(const BspSet *set, Body body, Gait gait, Vec3 from, Vec3 move);

#endif /* PLANETREE_BSP_BODY_H */
