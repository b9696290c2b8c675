/*
 * motion_literal.h
 *		The text syntax of motions.
 */
#ifndef PLANETREE_MOTION_LITERAL_H
#define PLANETREE_MOTION_LITERAL_H

#include "core/geom/motion.h"
#include "core/text/literal.h"

/* What a motion's text says.  As in literal.h, the caller checks the values. */
typedef struct MotionLiteral
{
	char	  plane[GEOM_MAX_PLANE_NAME];
	size_t	  plane_length; /* the true length, which may be more than fits */
	Waypoint *points;		/* the caller's array, of motion_literal_room() elements */
	int		  count;		/* reading stops once this is past MOTION_MAX_POINTS */
	bool	  loops;
	double	  loop_time;
} MotionLiteral;

extern int	motion_literal_room(const Literal *in);
extern bool motion_literal_read(Literal *in, MotionLiteral *motion);

#endif /* PLANETREE_MOTION_LITERAL_H */
