/*
 * motion_literal.c
 *		The text syntax of motions, such as w(0,0,0)@0,(10,0,0)@2.5,loop@0.
 *
 * An item's text is a motion too: one point, whose time is 0.
 */
#include "core/text/motion_literal.h"

#include <string.h>

/* How many points may be read from this text?  All but the first follow an "@". */
int
motion_literal_room(const Literal *in)
{
	int room = 1;

	for (const char *at = strchr(in->next, '@');
		 at != NULL && room <= MOTION_MAX_POINTS; at = strchr(at + 1, '@'))
		room++;
	return room;
}

static bool
read_time(Literal *in, double *time)
{
	if (!literal_accept(in, '@'))
		return literal_fail(in, "Expected \"@\" and a time.");
	return literal_number(in, time);
}

/* Is only white space left?  Unlike literal_end(), this records no error. */
static bool
at_end(const Literal *in)
{
	Literal ahead = *in;

	return literal_end(&ahead);
}

/* Explain why no point starts here, after a comma. */
static bool
fail_after_comma(Literal *in)
{
	char	name[GEOM_MAX_PLANE_NAME];
	size_t	length;
	Literal ahead = *in;

	if (at_end(in))
		return literal_fail(in, "There is a comma after the last point.");
	if (literal_name(&ahead, name, &length) && literal_accept(&ahead, '('))
		return literal_fail(in, "Only the first point has a plane name.");
	return literal_fail(in, "Expected a point or \"loop\" after a comma.");
}

/* Read the whole text as a motion. */
bool
motion_literal_read(Literal *in, MotionLiteral *motion)
{
	Waypoint *point = motion->points;

	motion->count = 1;
	motion->loops = false;
	point->time = 0;
	if (!literal_leading_item(in, motion->plane, &motion->plane_length, point->pos))
		return false;
	if (at_end(in))
		return true;

	while (read_time(in, &point->time))
	{
		Literal ahead;

		if (!literal_accept(in, ','))
			return at_end(in) ||
				   literal_fail(in,
								"Expected \",\" or the end of the text after a time.");

		ahead = *in;
		if (literal_accept_word(&ahead, "loop") && !literal_accept(&ahead, '('))
		{
			*in = ahead;
			motion->loops = true;
			return read_time(in, &motion->loop_time) &&
				   (at_end(in) ||
					literal_fail(in, "There is text after the loop's time."));
		}
		ahead = *in;
		if (!literal_accept(&ahead, '('))
			return fail_after_comma(in);

		if (++motion->count > MOTION_MAX_POINTS)
			return true;
		point++;
		point->pos[2] = 0;
		if (literal_point(in, point->pos) == 0)
			return false;
	}
	return false;
}
