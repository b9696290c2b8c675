/*
 * step.h
 *		Is what a walker has run into a step, and where is its top?
 */
#ifndef PLANETREE_STEP_H
#define PLANETREE_STEP_H

#include "core/bsp/bsp_body.h"

/* The walls, as one walker judges them. */
typedef struct Terrain
{
	const BspSet *set;
	double		  radius;
	double		  step;
	double min_up; /* the least z of the normal of a surface that it can walk on */
} Terrain;

extern bool step_is_foothold(const Terrain *terrain, Vec3 point);
extern bool step_find_top(const Terrain *terrain, Vec3 base, double sunk,
						  const Face *face, Vec3 *top);

#endif /* PLANETREE_STEP_H */
