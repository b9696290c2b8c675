/*
 * bsp_traverse.h
 *		Follow a segment, or a moving box, through a BSP tree, near side first.
 *
 * The segment touches a cell if it is between the cell's bounds on all three
 * axes at some one fraction.  This is the slab test.  The fraction at which it enters
 * is rounded down, and the one at which it leaves is rounded up, so no cell that it
 * touches is missed.  A moving box is a segment whose start is only known to lie
 * between bounds.
 *
 * No link is trusted.  An index out of range, a path too deep, or more steps
 * than the tree has nodes or refs, all end the ray.
 */
#ifndef PLANETREE_BSP_TRAVERSE_H
#define PLANETREE_BSP_TRAVERSE_H

#include "core/base/prefetch.h"
#include "core/bsp/bsp_part.h"

/* Each node on a path leaves at most three children waiting. */
#define STACK_SIZE (3 * BSP_MAX_DEPTH + 1)

/* A subtree to visit. */
typedef struct Visit
{
	float	enter;
	BspLink link;
} Visit;

/*
 * The segment, along one axis of the tree's frame.  It reaches a position ahead
 * of it no sooner than the fraction (position - latest) * low, and no later than
 * (position - earliest) * high.  Either product may be NaN, and every comparison
 * is written so that a NaN excludes nothing.
 */
typedef struct Course
{
	float earliest; /* bounds on the start, in the direction of travel */
	float latest;
	float low; /* bounds on the inverse of the distance to go */
	float high;
	int	  falls; /* 1 if it runs toward lower coordinates */
} Course;

/* The state of one segment's traversal of a tree. */
typedef struct Ray
{
	const Bsp *bsp;
	Course	   course[3];
	int		   octant;
	float	   horizon; /* nothing beyond this fraction matters */
	BspWork	   work;
	uint32_t   ref; /* the next in this leaf's list, or BSP_EMPTY */
	size_t	   pending;
	Visit	   stack[STACK_SIZE];
} Ray;

/*
 * Work out the course along one axis of something that starts between two coordinates
 * and moves by way.  The margins cover the conversion to float, the subtraction and the
 * product.  A product that underflows can be off by more, but rounding keeps order.
 */
static inline Course
plot_course(const BspFrame *frame, int axis, double lo, double hi, double way)
{
	double delta = way * frame->scale;
	double sign = copysign(1, delta);
	double one_end = bsp_in_frame(frame, axis, lo) * sign;
	double other_end = bsp_in_frame(frame, axis, hi) * sign;
	double inverse = 1 / fabs(delta);
	double low = lesser(inverse, BSP_HUGE);
	double high = greater(inverse, BSP_TINY);

	if (!(inverse >= BSP_TINY))
		low = 0;
	if (inverse > BSP_HUGE)
		high = INFINITY;
	return (Course){.earliest =
						bsp_round_down(lesser(one_end, other_end)) * (float) sign,
					.latest = bsp_round_up(greater(one_end, other_end)) * (float) sign,
					.low = (float) (low * (1 - 0x1p-22) * sign),
					.high = (float) (high * (1 + 0x1p-22) * sign),
					.falls = sign < 0};
}

/*
 * Aim at the cells that the box from lo to hi touches as it moves by way.  A traversal
 * that leaves its horizon alone may be narrowed by aiming it again.
 */
static inline void
ray_aim(Ray *ray, const double lo[3], const double hi[3], const double way[3])
{
	ray->octant = 0;
	for (int i = 0; i < 3; i++)
	{
		ray->course[i] = plot_course(&ray->bsp->header->frame, i, lo[i], hi[i], way[i]);
		ray->octant |= ray->course[i].falls << i;
	}
}

static inline void
ray_begin_box(Ray *ray, const Bsp *bsp, const double lo[3], const double hi[3],
			  const double way[3])
{
	ray->bsp = bsp;
	ray_aim(ray, lo, hi, way);
	ray->horizon = 1;
	ray->work = (BspWork){0, 0};
	ray->ref = BSP_EMPTY;
	ray->stack[0] = (Visit){0, bsp->header->root};
	ray->pending = 1;
}

static inline void
ray_begin(Ray *ray, const Bsp *bsp, const double a[3], const double b[3])
{
	ray_begin_box(ray, bsp, a, a, (double[3]){b[0] - a[0], b[1] - a[1], b[2] - a[2]});
}

/* Narrow the fractions at which the segment is in four cells, by one axis. */
static inline void
clip(const Course *course, const float cell[2][4], float enter[4], float leave[4])
{
	const float *first = cell[course->falls];
	const float *last = cell[course->falls ^ 1];

	for (int c = 0; c < 4; c++)
	{
		float in = (first[c] - course->latest) * course->low;
		float out = (last[c] - course->earliest) * course->high;

		enter[c] = in > enter[c] ? in : enter[c];
		leave[c] = out < leave[c] ? out : leave[c];
	}
}

/*
 * Start loading the part of a node that rays read, or of the root if the link is
 * to no node.  Compilers make a conditional here into an unpredictable branch.
 */
static inline void
prefetch_node(const BspNode *nodes, uint32_t nnodes, BspLink link)
{
	const BspNode *node = &nodes[link & -(uint32_t) (link < nnodes)];

	prefetch(node);
	prefetch((const char *) node + 64);
	prefetch(&node->order[7]);
}

/*
 * Go on to the next leaf that the segment touches before its horizon, and point
 * ray->ref at its list.  Returns false if there is none.
 */
static inline bool
ray_next_leaf(Ray *ray)
{
	const BspNode *nodes = ray->bsp->nodes;
	uint32_t	   nnodes = ray->bsp->header->nnodes;
	uint32_t	   steps = ray->work.nodes;
	size_t		   pending = ray->pending;
	const Course   course[3] = {ray->course[0], ray->course[1], ray->course[2]};

	while (pending > 0)
	{
		Visit		   at = ray->stack[--pending];
		float		   enter[4] = {0, 0, 0, 0};
		float		   leave[4] = {1, 1, 1, 1};
		uint32_t	   touches[4];
		const BspNode *node;
		unsigned	   order;

		if (at.enter > ray->horizon || at.link == BSP_EMPTY)
			continue;
		if (at.link & BSP_LEAF)
		{
			ray->ref = at.link & ~BSP_LEAF;
			break;
		}
		if (at.link >= nnodes || ++steps > nnodes || pending + 4 > STACK_SIZE)
		{
			ray->bsp->host->damaged();
			return false;
		}

		node = &nodes[at.link];
#pragma GCC unroll 4
		for (int c = 0; c < 4; c++)
			prefetch_node(nodes, nnodes, node->child[c]);
		clip(&course[0], node->cell[0], enter, leave);
		clip(&course[1], node->cell[1], enter, leave);
		clip(&course[2], node->cell[2], enter, leave);
		for (int c = 0; c < 4; c++)
			touches[c] = enter[c] <= leave[c];

		/* Without branches, which no processor could guess. */
		order = node->order[ray->octant];
#pragma GCC unroll 4
		for (int rank = 0; rank < 4; rank++, order >>= 2)
		{
			ray->stack[pending] = (Visit){enter[order & 3], node->child[order & 3]};
			pending += touches[order & 3];
		}
	}
	ray->pending = pending;
	ray->work.nodes = steps;
	return ray->ref != BSP_EMPTY;
}

/* Take the face that ray->ref names.  Returns NULL if the tree is damaged. */
static inline const BspFace *
ray_take_face(Ray *ray)
{
	const Bsp *bsp = ray->bsp;
	uint32_t   ref;

	if (ray->ref >= bsp->header->nrefs || ++ray->work.faces > bsp->header->nrefs ||
		(bsp->refs[ray->ref] & ~BSP_LAST) >= bsp->header->nfaces)
	{
		bsp->host->damaged();
		return NULL;
	}
	host_poll_at(bsp->host, ray->work.faces);
	ref = bsp->refs[ray->ref];
	ray->ref = ref & BSP_LAST ? BSP_EMPTY : ray->ref + 1;
	return &bsp->faces[ref & ~BSP_LAST];
}

/* The next face that may block the segment, or NULL.  Faces can repeat. */
static inline const BspFace *
ray_next(Ray *ray)
{
	return ray->ref != BSP_EMPTY || ray_next_leaf(ray) ? ray_take_face(ray) : NULL;
}

#endif /* PLANETREE_BSP_TRAVERSE_H */
