/*
 * walk.c
 *		Where a body ends up when it tries to make a move.
 *
 * A walk is a chain of straight legs.  Each is made by go(), which runs a guarded sweep
 * (body.h) and stops at the first contact.  The body is only ever put on such a leg.
 * So whatever the rest of this file decides, the body passes through nothing, ends
 * clear if it started clear, and gets no deeper if it did not.
 *
 * The body first goes straight for its goal.  If something stops it, it makes the rest
 * of the move in parts: up, across, and down.  Each part slides along what it meets
 * (slide.h), and the part across also climbs steps (step.h).  Last, the body sinks.
 */
#include "core/base/contract.h"
#include "core/bsp/step.h"
#include "core/geom/slide.h"

#define RADIANS_PER_DEGREE 0.017453292519943295

/* A ramp that was meant to be at the limit may be a little steeper.  In radians. */
#define SLOPE_TOLERANCE 1e-6

/* An upright wall is never a floor, nor is one that only rounding has tilted. */
#define MAX_SLOPE 89.9

/* No legal position is this far from another. */
#define MAX_MOVE (4 * GEOM_MAX_COORDINATE)

/*
 * A body follows a curve in straight legs, which stray this part of its radius from it.
 */
#define STRAY (1.0 / 64)

/* A face, and how the body touches it. */
typedef struct Touch
{
	const BspFace *face;
	BodyContact	   contact;
} Touch;

typedef struct Walker
{
	Terrain terrain;
	Body	body;
	Vec3	at;
	double	clearance; /* as in BodySweep */
	double	legs_left; /* bounds the time, whatever the faces */

	/* What the body has run into at this very place. */
	Slide slide;
	Touch touch[SLIDE_MAX_SURFACES];

	/* Height that it has been given for a step or a curve, and has to give back. */
	double lift;
} Walker;

/* Does the axis meet a wall?  That needs a search only if it may meet any face. */
static bool
is_in_wall(const Walker *walker)
{
	double near = walker->body.radius / 1024;

	return walker->clearance <= near &&
		   bsp_wall_within(walker->terrain.set, walker->at, walker->body.height, near);
}

/*
 * Go straight toward a point, and return the part of the way that was gone.  Sets
 * touch->face to what stopped the body, or to NULL.
 */
static double
go(Walker *walker, Vec3 to, Touch *touch)
{
	BodySweep sweep = body_sweep_make(walker->body, walker->at, to);

	sweep.guarded = true;
	sweep.clearance = sweep.overlap = walker->clearance;
	sweep.in_wall = is_in_wall(walker);
	touch->face = bsp_sweep(walker->terrain.set, &sweep, &touch->contact);

	/* We learn that the body is sunk in a floor when the floor's next face stops it. */
	if (touch->face != NULL && sweep.overlap < walker->clearance)
	{
		walker->clearance = sweep.clearance = sweep.overlap;
		sweep.in_wall = is_in_wall(walker);
		touch->face = bsp_sweep(walker->terrain.set, &sweep, &touch->contact);
	}

	if (touch->face == NULL || touch->contact.travel > 64 * touch->contact.skin)
		walker->slide.count = 0;
	if (touch->face == NULL)
	{
		walker->at = to;
		return 1;
	}
	walker->at = vec3_along(walker->at, sweep.direction, touch->contact.travel);
	return touch->contact.travel / sweep.length;
}

/* Go straight up, or down.  Returns whether something stopped the body. */
static bool
go_upright(Walker *walker, double rise)
{
	Touch touch;

	(void) go(walker, (Vec3){walker->at.x, walker->at.y, walker->at.z + rise}, &touch);
	walker->slide.count = 0;
	return touch.face != NULL;
}

/* Note a surface to slide along.  Returns false if there are too many: it is wedged. */
static bool
add_surface(Walker *walker, const Touch *touch)
{
	Slide *slide = &walker->slide;

	if (slide->count == SLIDE_MAX_SURFACES)
		return false;
	walker->touch[slide->count] = *touch;
	slide->normal[slide->count++] = touch->contact.gap.normal;
	return true;
}

/* How far the body may get from a face before it stops following it. */
static double
stray_from(const Walker *walker, const Touch *touch)
{
	return walker->body.radius * STRAY + 1024 * touch->contact.skin +
		   vec3_magnitude(walker->at) * 0x1p-44;
}

/*
 * Make one leg of a slide: a part, at most limit, of the given move.  Returns the part
 * that was made.  The leg ends where the body parts from a face that has turned it, or
 * a ramp would go on for ever, and launch it.
 */
static double
go_along(Walker *walker, Vec3 move, double limit, Touch *touch)
{
	double	  speed = vec3_length(move);
	BodySweep leg = {.body = walker->body,
					 .from = walker->at,
					 .direction = vec3_unit(move),
					 .length = speed * limit};
	Vec3	  push = {0, 0, 0};
	Vec3	  way;

	for (int i = 0; i < walker->slide.count; i++)
	{
		const Touch *along = &walker->touch[i];
		Gap			 gap = along->contact.gap;
		double		 stray = stray_from(walker, along);

		/*
		 * Aim a skin off this face and into no other, or rounding would undo the slide.
		 */
		if (along->contact.tight)
		{
			Vec3 off = slide_freely(&walker->slide, gap.normal);

			push = vec3_along(
				push, off, along->contact.skin / greater(vec3_dot(off, off), 0x1p-10));
		}

		if (leg.length > stray && vec3_dot(gap.normal, leg.direction) < 0x1p-20)
			leg.length = greater(
				body_parting(&leg, &along->face->face, gap.width + stray), stray);
	}
	if (leg.length < speed * limit)
		limit = leg.length / speed;

	/* A floor would not notice so slight a dip, and a thin body would end up under it. */
	way = vec3_along(push, move, limit);
	if (way.z < 0 && -way.z < vec3_magnitude(way) * 0x1p-46)
		way.z = 0;

	walker->terrain.set->trees->host->poll();
	return limit * go(walker, vec3_add(walker->at, way), touch);
}

/* Does this contact end a move straight down, or straight up? */
static bool
holds(const Walker *walker, const Touch *touch, double rise)
{
	Gap gap = touch->contact.gap;

	if (rise > 0)
		return gap.normal.z <= -walker->slide.min_up;
	return gap.normal.z >= walker->slide.min_up ||
		   step_is_foothold(&walker->terrain,
							vec3_along(walker->at, gap.normal, -gap.width));
}

/* Move up or down, sliding off whatever is too steep to hold the body. */
static void
move_upright(Walker *walker, double rise)
{
	double left = 1;

	walker->slide.count = 0;
	while (left > 0 && walker->legs_left-- > 0)
	{
		Vec3  move = slide_freely(&walker->slide, (Vec3){0, 0, rise});
		Touch touch;

		if (move.z == 0)
			break;
		left -= go_along(walker, move, left, &touch);
		if (touch.face != NULL &&
			(holds(walker, &touch, rise) || !add_surface(walker, &touch)))
			break;
	}
	walker->slide.count = 0;
}

/*
 * If the body has run into a step, lift its feet to the top.  It is then no higher than
 * if it stood there, so nothing that it does next can take it higher than it may go.
 * Returns the part of the move that takes it well past the edge, or 0 if it stays down.
 */
static double
step_up(Walker *walker, const Touch *touch, Vec3 move)
{
	Vec3   inward = vec3_unit(vec3_scale(vec3_flat(touch->contact.gap.normal), -1));
	double stray = stray_from(walker, touch);
	double before = walker->at.z;
	double speed = vec3_dot(move, inward);
	int	   surfaces = walker->slide.count;
	double sunk = walker->body.radius - walker->clearance;
	double rise;
	Vec3   top;

	if (walker->terrain.step + sunk == 0 || !(speed > 0) ||
		fabs(touch->contact.gap.normal.z) >= walker->slide.min_up ||
		!step_find_top(&walker->terrain, walker->at, sunk, &touch->face->face, &top))
		return 0;

	rise = top.z + walker->body.radius - before;
	if (rise < -touch->contact.skin)
		return 0;

	/* Rounding must leave the feet above the top. */
	rise += 2 * touch->contact.skin + (fabs(top.z) + fabs(before)) * 0x1p-48;
	if (go_upright(walker, rise) && walker->at.z - before <= stray / 16)
	{
		/* There is no headroom. */
		walker->at.z = before;
		walker->slide.count = surfaces;
		return 0;
	}
	walker->lift = walker->at.z - before;
	return (greater(vec3_dot(vec3_sub(top, walker->at), inward), 0) +
			walker->body.radius + stray) /
		   speed;
}

/* Give back the lift, and forget what the body touched up there. */
static void
come_down(Walker *walker, Touch *touch)
{
	(void) go_upright(walker, -walker->lift);
	walker->lift = 0;
	touch->face = NULL;
}

/* Make a level move, over floors and steps and along walls. */
static void
move_across(Walker *walker, Vec3 wish, const Touch *first)
{
	double left = 1;
	double lifted = 0; /* the part of the wish for which the body stays lifted */
	bool   may_step = true;
	Vec3   move = wish;
	Touch  touch = *first;

	while (left > 0 && walker->legs_left-- > 0)
	{
		double before;
		double made;

		if (touch.face != NULL)
		{
			double over = may_step ? step_up(walker, &touch, move) : 0;

			if (over > 0)
				lifted = over;
			else if (!add_surface(walker, &touch))
				break;
		}

		move = walker->slide.count > 0 ? slide_across(&walker->slide, wish) : wish;
		if (move.x == 0 && move.y == 0)
		{
			if (lifted <= 0)
				break;

			/* It is wedged up here, but there may be a way along the foot of the step. */
			come_down(walker, &touch);
			lifted = 0;
			may_step = false;
			continue;
		}
		before = walker->at.z;
		made = go_along(walker, move, lifted > 0 ? lesser(lifted, left) : left, &touch);
		left -= made;
		may_step |= touch.face == NULL;

		/* Over a crest, the last leg ends a little above the ground. */
		if (walker->at.z > before)
		{
			double secant = vec3_length(move) / vec3_length(vec3_flat(move));
			double above = 2 * STRAY * walker->body.radius * secant;

			walker->lift = greater(lesser(walker->at.z - before, above), walker->lift);
		}

		/* Come down behind a step, or the next could be climbed from the air. */
		if (lifted > 0 && (lifted -= made) <= 0 && left > 0)
			come_down(walker, &touch);
	}
}

/*
 * Give back any lift.  Then sink to the ground if it is within reach, and else by fall.
 */
static void
sink(Walker *walker, double reach, double fall)
{
	double start = walker->at.z;

	if (reach + walker->lift == 0)
		return;

	/* A stair that is exactly a step high must be in reach, whatever the rounding. */
	reach = (reach + walker->lift) * (1 + 0x1p-20) + fabs(start) * 0x1p-44;
	if (!go_upright(walker, -lesser(reach, MAX_MOVE)))
		walker->at.z = start - (walker->lift + fall);
}

/*
 * The sweep widens a point by an amount that differs from face to face, so that it
 * could catch on the edge of a floor that it stands on.  Give it one width for all
 * instead.
 */
static double
least_radius(const BspSet *set, Vec3 at)
{
	double face_size = 0;

	for (int t = 0; t < set->count; t++)
		face_size = greater(1 / set->trees[t].header->frame.scale, face_size);
	return vec3_magnitude(at) * 0x1p-46 + face_size * 0x1p-40;
}

/*
 * Try to move a body, and return where it ends up.  The move must be finite.  The
 * result can be out of the range of coordinates, and is infinitely low after an endless
 * fall.
 */
Vec3
bsp_walk(const BspSet *set, Body body, Gait gait, Vec3 from, Vec3 move)
{
	double min_up =
		cos(lesser(gait.slope, MAX_SLOPE) * RADIANS_PER_DEGREE + SLOPE_TOLERANCE);
	double longest = greater(greater(fabs(move.x), fabs(move.y)), fabs(move.z));
	Walker walker;
	Touch  touch;
	double left;

	CORE_ASSERT(isfinite(longest) && gait.step >= 0 && gait.slope >= 0 &&
				gait.fall >= 0);

	body.radius = greater(least_radius(set, from), body.radius);
	walker.terrain = (Terrain){set, body.radius, lesser(gait.step, MAX_MOVE), min_up};
	walker.body = body;
	walker.at = from;
	walker.clearance = body.radius;
	walker.slide.min_up = min_up;
	walker.slide.count = 0;
	walker.lift = 0;

	if (longest > MAX_MOVE)
		move = vec3_scale(move, MAX_MOVE / longest);
	left = 1 - go(&walker, vec3_add(from, move), &touch);

	if (touch.face != NULL)
	{
		/* Rounding an edge takes about twenty legs, and nothing else takes as many. */
		walker.legs_left = 256;
		for (int t = 0; t < set->count; t++)
			walker.legs_left += 32.0 * set->trees[t].header->nfaces;

		if (move.z != 0)
			touch.face = NULL;
		if (move.z > 0)
			move_upright(&walker, move.z * left);
		move_across(&walker, vec3_scale(vec3_flat(move), left), &touch);
		if (move.z < 0)
		{
			move_upright(&walker, move.z * left - walker.lift);
			walker.lift = 0;
		}
	}

	if (move.z > 0)
		sink(&walker, 0, 0);
	else
		sink(&walker, gait.step + gait.fall, gait.fall);
	return walker.at;
}
