/*
 * slide.c
 *		Given the surfaces that a body touches, which way does it go?
 *
 * Of the moves that go into no surface, it makes the one that is nearest to the move
 * that it wishes for.  That move lies along one surface or along the crease of two, so
 * we try them all.  Each is a projection of the wish itself, never of an earlier
 * answer.  So a body never moves against its wish, and cannot jitter in a corner.
 */
#include "core/geom/slide.h"

#include "core/base/contract.h"

/* The best move so far.  Of two projections of one wish, the longer is the nearer. */
typedef struct Choice
{
	Vec3   move;
	double length;
} Choice;

/* Keep a move if it is the best so far, and goes into no surface. */
static void
consider(Choice *choice, const Slide *slide, Vec3 move, double length)
{
	double rounding = vec3_magnitude(move) * 0x1p-44;

	if (length <= choice->length)
		return;
	for (int i = 0; i < slide->count; i++)
	{
		if (vec3_dot(slide->normal[i], move) < -rounding)
			return;
	}
	*choice = (Choice){move, length};
}

/*
 * Consider the wish's part along a line, raised over every floor and under every
 * ceiling.
 */
static void
consider_heading(Choice *choice, const Slide *slide, Vec3 wish, Vec3 heading)
{
	double speed = vec3_dot(wish, heading);
	Vec3   move = vec3_scale(heading, speed);
	double lowest = -INFINITY;
	double highest = INFINITY;

	for (int i = 0; i < slide->count; i++)
	{
		Vec3 normal = slide->normal[i];

		if (normal.z >= slide->min_up)
			lowest = greater(-vec3_dot(normal, move) / normal.z, lowest);
		else if (normal.z <= -slide->min_up)
			highest = lesser(-vec3_dot(normal, move) / normal.z, highest);
	}
	move.z = greater(lesser(0, highest), lowest);
	consider(choice, slide, move, fabs(speed));
}

/*
 * Slide a level wish, as a walker does.  Nearness is judged from above: floors and
 * ceilings change the move's height, but do not slow it or turn it.  A wall never
 * changes its height, so no steep slope can be climbed by pushing at it.
 */
Vec3
slide_across(const Slide *slide, Vec3 wish)
{
	const Vec3 up = {0, 0, 1};
	Choice	   choice = {{0, 0, 0}, 0};

	CORE_ASSERT(wish.z == 0 && slide->min_up > 0);

	consider_heading(&choice, slide, wish, vec3_unit(wish));
	if (choice.length > 0)
		return choice.move;

	for (int i = 0; i < slide->count; i++)
	{
		consider_heading(&choice, slide, wish,
						 vec3_unit(vec3_cross(slide->normal[i], up)));
		for (int j = 0; j < slide->count; j++)
		{
			if (j != i && fabs(slide->normal[j].z) >= slide->min_up)
				consider_heading(&choice, slide, wish,
								 vec3_unit(vec3_flat(
									 vec3_cross(slide->normal[i], slide->normal[j]))));
		}
	}
	return choice.move;
}

static void
consider_line(Choice *choice, const Slide *slide, Vec3 wish, Vec3 line)
{
	Vec3   unit = vec3_unit(line);
	double speed = vec3_dot(wish, unit);

	consider(choice, slide, vec3_scale(unit, speed), fabs(speed));
}

/* Slide any wish, with all surfaces alike and no friction. */
Vec3
slide_freely(const Slide *slide, Vec3 wish)
{
	Choice choice = {{0, 0, 0}, 0};

	consider_line(&choice, slide, wish, wish);
	for (int i = 0; i < slide->count; i++)
	{
		Vec3 normal = slide->normal[i];

		consider_line(&choice, slide, wish,
					  vec3_cross(vec3_cross(normal, vec3_unit(wish)), normal));
		for (int j = 0; j < i; j++)
			consider_line(&choice, slide, wish, vec3_cross(normal, slide->normal[j]));
	}
	return choice.move;
}
