/*
 * body.h
 *		The first contact of a moving body with one face.
 *
 * A body is an upright capsule, and its position is the base of its axis.  A face stops
 * the body where they first touch, but only if the body would otherwise go into it.  So
 * a body that slides along a floor is stopped neither by the face that it stands on nor
 * by the edge of the next one.
 */
#ifndef PLANETREE_BODY_H
#define PLANETREE_BODY_H

#include "core/geom/gap.h"

/* For an axis that meets it, a face whose normal has less z than this is a wall. */
#define BODY_LEVEL 0.5

typedef struct Body
{
	double radius;
	double height;
} Body;

/* Both sizes may be infinite, but neither negative nor NaN. */
static inline Body
body_make(double radius, double height)
{
	return (Body){lesser(radius, GAP_MAX_HEIGHT), lesser(height, GAP_MAX_HEIGHT)};
}

/* A body's straight move. */
typedef struct BodySweep
{
	Body   body;
	Vec3   from;
	Vec3   direction; /* unit */
	double length;

	/*
	 * A guarded sweep is one whose end is the start of the next.  It stops a skin's
	 * width short of a face, so that rounding leaves the body clear, and it does not
	 * let a body creep into a face by many moves that are each too small to notice.
	 */
	bool guarded;

	/*
	 * The radius or, for a guarded body that overlaps some face, its least distance
	 * from any.  It may slide this near to other faces, such as the rest of the same
	 * floor.
	 */
	double clearance;

	/* Is a guarded body's axis stuck in a wall, and not just in a floor or a ceiling? */
	bool in_wall;

	/*
	 * Lowered to the distance of each face that the body plainly overlaps at the start.
	 */
	double overlap;
} BodySweep;

typedef struct BodyContact
{
	double travel; /* how far the body gets */
	Gap	   gap;	   /* from the face to the axis, there */
	double skin;   /* 0 unless the sweep is guarded */
	bool   tight;  /* is it so near that any rounding toward the face is a contact? */
} BodyContact;

extern BodySweep body_sweep_make(Body body, Vec3 from, Vec3 to);
extern bool		 body_contact(BodySweep *sweep, const Face *face, double limit,
							  BodyContact *contact);
extern double body_parting(const BodySweep *sweep, const Face *face, double distance);

#endif /* PLANETREE_BODY_H */
