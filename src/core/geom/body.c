/*
 * body.c
 *		The first contact of a moving body with one face.
 *
 * The body cannot touch the face before it has closed the present gap.  So it advances
 * that far, and the gap is measured again.  This is conservative advancement, or
 * Newton's method on the distance, which is convex along the way.  It never overshoots,
 * however long the move.  It takes one step to a flat side, and a few to an edge or a
 * corner.
 */
#include "core/geom/body.h"

#include "core/base/contract.h"

/* A graze is the slowest case, and there each step quarters what is left to close. */
#define MAX_STEPS 200

/* A direction and a normal are this far from square by rounding alone. */
#define LEAST_RATE 0x1p-48

/* A body on its way to a face. */
typedef struct Approach
{
	const BodySweep *sweep;
	Triangle		 triangle;
	double			 travel;
	Gap				 gap;
	double			 grain; /* of that gap */
	double			 rate;	/* at which it closes, for each unit of travel */
} Approach;

BodySweep
body_sweep_make(Body body, Vec3 from, Vec3 to)
{
	Vec3 way = vec3_sub(to, from);

	CORE_ASSERT(body.radius >= 0 && body.height >= 0);

	return (BodySweep){.body = body,
					   .from = from,
					   .direction = vec3_unit(way),
					   .length = vec3_length(way),
					   .clearance = body.radius,
					   .overlap = body.radius};
}

static inline void
set_gap(Approach *at, Gap gap)
{
	at->gap = gap;
	at->grain = triangle_grain(&at->triangle, gap.normal);
	at->rate = -vec3_dot(gap.normal, at->sweep->direction);
}

/*
 * A guarded body that is thinner than rounding is widened, so that it stays on its
 * side.
 */
static inline double
radius_of(const Approach *at)
{
	return greater(at->sweep->body.radius, at->sweep->guarded ? 16 * at->grain : 0);
}

static inline double
skin_of(const Approach *at)
{
	return at->sweep->guarded ? at->sweep->body.radius * 0x1p-30 + 4 * at->grain : 0;
}

/* The gap at which the body stops. */
static inline double
stopping_width(const Approach *at)
{
	return radius_of(at) + skin_of(at);
}

/* The gap at which the body is plainly into the face. */
static inline double
overlapping_width(const Approach *at)
{
	return greater(radius_of(at) - 2 * at->grain, 0);
}

/*
 * Might the gap close to this width, or to within rounding of it, by this much travel?
 */
static inline bool
may_close(const Approach *at, double width, double limit)
{
	return at->gap.width - greater(at->rate, 0) * (limit - at->travel) <=
		   width + at->grain;
}

/* Take one step of Newton's method.  Returns whether it has arrived. */
static inline bool
step_toward(Approach *at, double width)
{
	const BodySweep *sweep = at->sweep;
	Gap				 gap;

	at->travel = lesser(at->travel + (at->gap.width - width) / at->rate, sweep->length);
	gap = gap_widest(&at->triangle, vec3_scale(sweep->direction, at->travel),
					 sweep->body.height);

	/* An axis that has reached the face is on neither side, so keep the last normal. */
	if (gap.width <= triangle_grain(&at->triangle, gap.normal))
	{
		at->gap.width = 0;
		return true;
	}
	set_gap(at, gap);
	return false;
}

/*
 * Advance until the gap has the given width.  False if it is still wider at the limit.
 */
static inline bool
advance(Approach *at, double (*width_of)(const Approach *), double limit)
{
	for (int steps = 0; steps < MAX_STEPS; steps++)
	{
		double width = width_of(at);

		if (at->gap.width <= width + at->grain)
			break;
		if (!may_close(at, width, limit))
			return false;
		if (step_toward(at, width))
			break;
	}
	return true;
}

/*
 * A move along a slanted face ends a rounding nearer to it or farther.  Usually that is
 * forgiven, or nothing could slide.  But it would add up, so it is not forgiven where a
 * guarded body is about to overlap the face, or its axis is about to cross it.
 */
static inline bool
is_tight(const Approach *at)
{
	double depth = radius_of(at) - at->gap.width;

	return at->sweep->guarded && depth > -2 * at->grain &&
		   (depth < 4 * skin_of(at) || at->gap.width < 1024 * at->grain);
}

/* Does the whole move narrow the gap? */
static inline bool
deepens(const Approach *at)
{
	return at->rate > LEAST_RATE &&
		   (at->rate * at->sweep->length > 2 * at->grain || is_tight(at));
}

/*
 * Is the axis too near to tell its side?  For a guarded body we lean to the answer that
 * lets it through nothing: it is on a floor that it is barely under, and a very thin
 * one is clear of a wall by any gap that counts beside its radius.
 */
static inline bool
axis_meets_face(const Approach *at)
{
	if (at->sweep->guarded && at->triangle.normal.z < BODY_LEVEL)
		return at->gap.width <= lesser(at->grain, at->sweep->body.radius / 1024);
	return at->gap.width <=
		   at->grain + at->sweep->guarded * at->sweep->body.radius * 0x1p-30;
}

/*
 * Is the gap as wide as the body's clearance, but for what two faces' roundings differ
 * by?
 */
static inline bool
has_clearance(const Approach *at)
{
	return at->gap.width >= at->sweep->clearance - 4 * at->grain - skin_of(at) / 16;
}

/*
 * Given the gap across the face: is this a guarded body whose axis is stuck through
 * some face, and does the axis reach to both sides of this one's plane?  The face may
 * then be more of the same surface.  If its edges stopped the body, there would be no
 * way out.  But a wall is never more of a floor.
 */
static inline bool
is_astride(const Approach *at)
{
	const BodySweep *sweep = at->sweep;

	return sweep->clearance < sweep->body.radius && sweep->clearance <= at->grain &&
		   at->gap.width < -at->grain &&
		   (sweep->in_wall || at->triangle.normal.z >= BODY_LEVEL);
}

/* Given the gap across the face: does the face's whole plane leave the move alone? */
static inline bool
keeps_off(const Approach *at)
{
	double up = at->gap.normal.z;

	if (is_astride(at))
		return up >= BODY_LEVEL ? !deepens(at)
								: up > -BODY_LEVEL || at->sweep->direction.z <= 0;

	/* It may be on this floor, and under it only by rounding. */
	if (at->sweep->guarded && up < 0 && at->rate < -LEAST_RATE && axis_meets_face(at))
		return false;
	return has_clearance(at) && !deepens(at);
}

/*
 * The axis meets the face, so it can come no nearer, and any way is out.  But a guarded
 * body must not sink through a floor, or rise through a ceiling.  The face is a floor
 * if the shorter way out is up.  A ceiling counts as level, so that it never traps the
 * body.  Set the gap accordingly, and return whether the move goes against it.
 */
static bool
sinks_through(Approach *at)
{
	Vec3 up = at->triangle.normal;
	Vec3 raised = vec3_scale(up, triangle_grain(&at->triangle, up) + skin_of(at));
	Gap	 out;

	if (!at->sweep->guarded || up.z < BODY_LEVEL)
		return false;
	out = gap_across_face(&at->triangle, raised, at->sweep->body.height);
	set_gap(at, (Gap){out.normal.z > 0 ? up : (Vec3){0, 0, -1}, 0});
	return deepens(at);
}

/* Given a body that has come to where it would stop: would it go on into the face? */
static bool
goes_in(const Approach *at)
{
	double	 radius = radius_of(at);
	Approach further;

	if (at->travel == 0 && at->gap.width <= radius + 2 * at->grain)
		return deepens(at);

	/* A move may end within the skin. */
	if (!may_close(at, radius + 2 * at->grain, at->sweep->length))
		return false;

	/* Too thin to graze anything. */
	if (radius <= 2 * at->grain)
		return true;

	/* The least depth that its line can reach is that at a corner. */
	if (at->rate > 0 &&
		radius * at->rate * at->rate / 2 > at->gap.width - overlapping_width(at))
		return true;

	further = *at;
	return advance(&further, overlapping_width, at->sweep->length);
}

/*
 * A guarded body that is against a wall, or in it, meets the edges of the wall's other
 * faces, and their normals would turn it aside.  If it may slide along this face's
 * plane, give it the plane's normal.
 */
static void
flatten_seam(const Approach *at, BodyContact *contact)
{
	const BodySweep *sweep = at->sweep;
	Approach		 across = *at;

	set_gap(&across,
			gap_across_face(&at->triangle, vec3_scale(sweep->direction, at->travel),
							sweep->body.height));
	if ((has_clearance(&across) ||
		 (is_astride(&across) && across.gap.normal.z >= BODY_LEVEL)) &&
		across.rate > 0)
	{
		contact->gap.normal = across.gap.normal;
		contact->tight |= is_tight(&across);
	}
}

/* Is the face, on some axis, beyond all that the body passes up to the limit? */
static inline bool
out_of_reach(const BodySweep *sweep, const Face *face, double limit)
{
	Vec3 p = vec3_sub(vec3_load(face->corner[0]), sweep->from);
	Vec3 q = vec3_sub(vec3_load(face->corner[1]), sweep->from);
	Vec3 r = vec3_sub(vec3_load(face->corner[2]), sweep->from);
	Vec3 way = vec3_scale(sweep->direction, limit);
	Vec3 zero = {0, 0, 0};
	Vec3 ahead = vec3_sub(vec3_min(vec3_min(p, q), r), vec3_max(way, zero));
	Vec3 behind = vec3_sub(vec3_min(way, zero), vec3_max(vec3_max(p, q), r));
	Vec3 apart;

	ahead.z -= sweep->body.height;
	apart = vec3_max(ahead, behind);
	return greater(greater(apart.x, apart.y), apart.z) >
		   sweep->body.radius * (1 + 0x1p-20) +
			   (vec3_magnitude(sweep->from) + vec3_magnitude(p) + limit) * 0x1p-44;
}

/*
 * Does the face stop the body?  If so, describe the contact.  This may return false if
 * the contact comes after more travel than the limit, but the limit changes nothing
 * else.
 */
bool
body_contact(BodySweep *sweep, const Face *face, double limit, BodyContact *contact)
{
	const Vec3 start = {0, 0, 0};
	Approach   at;

	CORE_ASSERT(limit >= 0 && limit <= sweep->length);

	if (out_of_reach(sweep, face, limit))
		return false;

	at.sweep = sweep;
	at.travel = 0;
	triangle_set(&at.triangle, face, sweep->from);
	set_gap(&at, gap_across_face(&at.triangle, start, sweep->body.height));
	if (!may_close(&at, stopping_width(&at), limit) ||
		(vec3_magnitude(at.gap.normal) > 0 && keeps_off(&at)))
		return false;

	set_gap(&at, gap_widest(&at.triangle, start, sweep->body.height));
	if (at.gap.width < sweep->body.radius - at.grain)
		sweep->overlap = lesser(greater(at.gap.width, 0), sweep->overlap);

	if (axis_meets_face(&at))
	{
		if (!sinks_through(&at))
			return false;
	}
	else if (!advance(&at, stopping_width, limit) || !goes_in(&at))
		return false;

	/* Close the last of the gap, so that a flat side is met exactly. */
	if (at.travel > 0 && at.rate > 0x1p-20 && at.gap.width > stopping_width(&at))
		at.travel = lesser(at.travel + (at.gap.width - stopping_width(&at)) / at.rate,
						   sweep->length);

	*contact = (BodyContact){at.travel, at.gap, skin_of(&at), is_tight(&at)};
	if (sweep->guarded && at.gap.width > at.grain)
		flatten_seam(&at, contact);
	return true;
}

/*
 * The axis starts well within this distance of the face.  How far does it travel before
 * it is farther than that, or the sweep ends?  We come at that point from beyond it.
 */
double
body_parting(const BodySweep *sweep, const Face *face, double distance)
{
	double	  beyond = 0;
	BodySweep back = {.body = {distance, sweep->body.height},
					  .direction = vec3_scale(sweep->direction, -1)};
	Approach  at = {.sweep = &back};

	for (int c = 0; c < 3; c++)
		beyond = greater(vec3_dot(vec3_sub(vec3_load(face->corner[c]), sweep->from),
								  sweep->direction),
						 beyond);
	beyond += distance - lesser(sweep->direction.z, 0) * sweep->body.height;

	back.length = lesser(beyond, sweep->length);
	back.from = vec3_along(sweep->from, sweep->direction, back.length);
	triangle_set(&at.triangle, face, back.from);
	set_gap(&at, gap_widest(&at.triangle, (Vec3){0, 0, 0}, back.body.height));
	return advance(&at, stopping_width, back.length) ? back.length - at.travel : 0;
}
