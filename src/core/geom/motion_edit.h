/*
 * motion_edit.h
 *		Joining the past of one motion to the whole of another.
 */
#ifndef PLANETREE_MOTION_EDIT_H
#define PLANETREE_MOTION_EDIT_H

#include "core/geom/motion.h"

/*
 * Every edit is a splice: the old motion from keep_from until change, and then the
 * tail.  The tail's points are taken as they are, and none is earlier than change.
 */
typedef struct Splice
{
	Motion old;
	double keep_from; /* at most change, and perhaps -Infinity */
	double change;
	Motion tail;
} Splice;

/* How many points the result may have.  This is at most MOTION_MAX_POINTS. */
extern int motion_splice_room(const Splice *splice);

/* Write the result to the start of an array that has that room, and return a view. */
extern Motion motion_splice(const Splice *splice, Waypoint *points, int room);

/* When a step of this duration, which ends at time t, takes over from the old motion. */
extern double motion_step_start(const Motion *old, double t, double duration);

/* Give each point the time at which it is reached from the first, at one speed. */
extern void motion_pace(Waypoint *points, int count, double depart, double speed);

#endif /* PLANETREE_MOTION_EDIT_H */
