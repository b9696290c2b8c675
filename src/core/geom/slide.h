/*
 * slide.h
 *		Given the surfaces that a body touches, which way does it go?
 *
 * This knows the surfaces only by their unit normals, and nothing of how they are
 * found.
 */
#ifndef PLANETREE_SLIDE_H
#define PLANETREE_SLIDE_H

#include "core/geom/vec3.h"

#define SLIDE_MAX_SURFACES 8

/*
 * A surface is a floor if its normal's z is at least min_up, and a ceiling if it is at
 * most -min_up.  Any other is a wall.
 */
typedef struct Slide
{
	double min_up; /* positive */
	int	   count;
	Vec3   normal[SLIDE_MAX_SURFACES];
} Slide;

extern Vec3 slide_across(const Slide *slide, Vec3 wish);
extern Vec3 slide_freely(const Slide *slide, Vec3 wish);

#endif /* PLANETREE_SLIDE_H */
