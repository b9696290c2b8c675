/*
 * bsp_body.c
 *		The face that is nearest to a body, and the first that it runs into.
 *
 * The trees only find candidates.  The functions of gap.c and body.c decide.
 */
#include "core/bsp/bsp_body.h"

#include "core/bsp/bsp_traverse.h"

#define RECENT_FACES 64

/*
 * A face is listed in every leaf that it reaches into, and a body covers many leaves.
 * So remember, by their low bits, the indexes of the faces that were tested last.
 */
typedef struct Recent
{
	uint64_t used;
	uint32_t index[RECENT_FACES];
} Recent;

static inline bool
seen_before(Recent *recent, const Bsp *bsp, const BspFace *face)
{
	uint32_t index = (uint32_t) (face - bsp->faces);
	uint32_t slot = index % RECENT_FACES;

	if ((recent->used >> slot & 1) && recent->index[slot] == index)
		return true;
	recent->used |= UINT64_C(1) << slot;
	recent->index[slot] = index;
	return false;
}

/* A lower bound on the distance from a box to a child's cell, in the tree's frame. */
static inline float
distance_to_cell(const Course box[3], const BspNode *node, int child)
{
	double sum = 0;

	for (int i = 0; i < 3; i++)
	{
		double apart =
			greater(greater((double) node->cell[i][0][child] - box[i].latest,
							(double) box[i].earliest - node->cell[i][1][child]),
					0);

		sum += apart * apart;
	}
	return bsp_round_down(sqrt(sum));
}

/*
 * Like ray_next_leaf(), for a box that does not move.  Here the horizon and a visit's
 * "enter" are distances in the tree's frame, and the nearest child is visited first.
 */
static bool
next_near_leaf(Ray *ray)
{
	const Bsp *bsp = ray->bsp;

	while (ray->pending > 0)
	{
		Visit  at = ray->stack[--ray->pending];
		size_t first = ray->pending;

		if (at.enter > ray->horizon || at.link == BSP_EMPTY)
			continue;
		if (at.link & BSP_LEAF)
		{
			ray->ref = at.link & ~BSP_LEAF;
			return true;
		}
		if (at.link >= bsp->header->nnodes || ++ray->work.nodes > bsp->header->nnodes ||
			first + 4 > STACK_SIZE)
		{
			bsp->host->damaged();
			return false;
		}

		for (int c = 0; c < 4; c++)
		{
			const BspNode *node = &bsp->nodes[at.link];
			Visit  child = {distance_to_cell(ray->course, node, c), node->child[c]};
			size_t place = ray->pending;

			if (child.enter > ray->horizon)
				continue;
			for (; place > first && ray->stack[place - 1].enter < child.enter; place--)
				ray->stack[place] = ray->stack[place - 1];
			ray->stack[place] = child;
			ray->pending++;
		}
	}
	return false;
}

/* Is the box around a face farther than this from the box from lo to hi? */
static inline bool
face_is_beyond(const Face *face, Vec3 lo, Vec3 hi, double distance)
{
	Vec3 p = vec3_load(face->corner[0]);
	Vec3 q = vec3_load(face->corner[1]);
	Vec3 r = vec3_load(face->corner[2]);
	Vec3 apart = vec3_max(vec3_max(vec3_sub(vec3_min(vec3_min(p, q), r), hi),
								   vec3_sub(lo, vec3_max(vec3_max(p, q), r))),
						  (Vec3){0, 0, 0});

	return vec3_dot(apart, apart) > distance * distance * (1 + 0x1p-40) + 0x1p-1000;
}

static bool
is_wall(const Face *face)
{
	Triangle triangle;

	triangle_set(&triangle, face, (Vec3){0, 0, 0});
	return triangle.normal.z < BODY_LEVEL;
}

static inline const BspFace *
nearest(const BspSet *set, Vec3 base, double height, double max_distance,
		bool only_walls, double *distance)
{
	const BspFace *best = NULL;
	Vec3		   top = {base.x, base.y, base.z + height};

	top.z += fabs(top.z) * 0x1p-52;
	*distance = max_distance;
	for (int t = 0; t < set->count; t++)
	{
		const Bsp	  *bsp = &set->trees[t];
		const BspFace *next;
		Recent		   recent;
		Ray			   ray;

		host_poll_at(bsp->host, t);
		recent.used = 0;
		ray_begin_box(&ray, bsp, (double[3]){base.x, base.y, base.z},
					  (double[3]){top.x, top.y, top.z}, (double[3]){0, 0, 0});
		ray.horizon = bsp_round_up(*distance * bsp->header->frame.scale);

		while ((ray.ref != BSP_EMPTY || next_near_leaf(&ray)) &&
			   (next = ray_take_face(&ray)) != NULL)
		{
			double apart;

			if (seen_before(&recent, bsp, next) ||
				face_is_beyond(&next->face, base, top, *distance))
				continue;
			apart = gap_distance(&next->face, base, height);
			if (apart > *distance || (only_walls && !is_wall(&next->face)))
				continue;
			best = next;
			*distance = apart;
			if (apart == 0)
				return best;
			ray.horizon = bsp_round_up(apart * bsp->header->frame.scale);
		}
	}
	return best;
}

/*
 * Find a face that is nearest to the axis that stands on base, and set *distance.
 * Returns NULL if none is within max_distance.
 */
const BspFace *
bsp_nearest(const BspSet *set, Vec3 base, double height, double max_distance,
			double *distance)
{
	return nearest(set, base, height, max_distance, false, distance);
}

/* Is there a wall, as BODY_LEVEL defines it, within this distance of that axis? */
bool
bsp_wall_within(const BspSet *set, Vec3 base, double height, double distance)
{
	return nearest(set, base, height, distance, true, &distance) != NULL;
}

/* Start to follow the box around a body, with room for its skin and for rounding. */
static inline void
begin_sweep(Ray *ray, const Bsp *bsp, const BodySweep *sweep)
{
	Vec3   from = sweep->from;
	Vec3   way = vec3_scale(sweep->direction, sweep->length);
	double margin = sweep->body.radius * (1 + 0x1p-20) + vec3_magnitude(from) * 0x1p-44;

	ray_begin_box(ray, bsp,
				  (double[3]){from.x - margin, from.y - margin, from.z - margin},
				  (double[3]){from.x + margin, from.y + margin,
							  from.z + (sweep->body.height + margin)},
				  (double[3]){way.x, way.y, way.z});
}

/* Of contacts at one place, the lowest id wins, and then the face that is nearest. */
static inline bool
comes_first(const BspFace *face, const BodyContact *contact, const BspFace *rival,
			const BodyContact *rivals)
{
	if (contact->travel != rivals->travel)
		return contact->travel < rivals->travel;
	if (face->id == rival->id && contact->gap.width != rivals->gap.width)
		return contact->gap.width < rivals->gap.width;
	return bsp_face_compare(face, rival) < 0;
}

/* Find the first face that stops a body, or return NULL. */
const BspFace *
bsp_sweep(const BspSet *set, BodySweep *sweep, BodyContact *contact)
{
	const BspFace *best = NULL;
	double		   limit = sweep->length;

	for (int t = 0; t < set->count && sweep->length > 0; t++)
	{
		const Bsp	  *bsp = &set->trees[t];
		const BspFace *next;
		BodyContact	   found;
		Recent		   recent;
		Ray			   ray;

		host_poll_at(bsp->host, t);
		recent.used = 0;
		begin_sweep(&ray, bsp, sweep);
		if (best != NULL)
			ray.horizon = bsp_round_up(limit / sweep->length);

		while ((next = ray_next(&ray)) != NULL)
		{
			if (seen_before(&recent, bsp, next) ||
				!body_contact(sweep, &next->face, limit, &found) ||
				found.travel > limit ||
				(best != NULL && !comes_first(next, &found, best, contact)))
				continue;
			best = next;
			*contact = found;
			limit = found.travel;

			/*
			 * A walker takes surfaces one at a time, so any that it already touches
			 * will do.
			 */
			if (sweep->guarded && limit == 0 && sweep->overlap == sweep->clearance)
				return best;
			ray.horizon = bsp_round_up(limit / sweep->length);
		}
	}
	return best;
}

/* The same for a move from a to b, in the terms of bsp_raycast(). */
bool
bsp_sweep_hit(const BspSet *set, Body body, const double a[3], const double b[3],
			  BspHit *hit)
{
	BodySweep	   sweep = body_sweep_make(body, vec3_load(a), vec3_load(b));
	BodyContact	   contact;
	const BspFace *face = bsp_sweep(set, &sweep, &contact);
	Vec3		   zero = {0, 0, 0};
	Vec3		   point;

	if (face == NULL)
		return false;
	point = contact.travel < sweep.length
				? vec3_along(sweep.from, sweep.direction, contact.travel)
				: vec3_load(b);

	/* Adding zero turns -0 into 0. */
	hit->id = face->id;
	hit->at.fraction = contact.travel / sweep.length;
	vec3_store(hit->at.point, vec3_add(point, zero));
	vec3_store(hit->at.normal, vec3_add(contact.gap.normal, zero));
	return true;
}
