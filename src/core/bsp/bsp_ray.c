/*
 * bsp_ray.c
 *		Follow a segment through a BSP tree, near side first.
 *
 * The segment touches a cell if it is between the cell's bounds on all three
 * axes at some one fraction.  Each entry is rounded down and each exit up, so no
 * cell that it touches is missed.  Only face_blocks() decides a hit.
 *
 * No link is trusted.  An index out of range, a path too deep, or more steps
 * than the tree has nodes or entries, all end the ray.
 */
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

typedef struct Walk
{
	const Bsp *bsp;
	Course	   course[3];
	int		   octant;
	float	   horizon; /* nothing beyond this fraction matters */
	BspWork	   work;
	uint32_t   entry; /* the next in this leaf's list, or BSP_EMPTY */
	size_t	   pending;
	Visit	   stack[STACK_SIZE];
} Walk;

/*
 * The margins cover the conversion to float, the subtraction and the product.
 * A product that underflows can be off by more, but rounding keeps order.
 */
static inline Course
plot_course(const BspFrame *frame, int axis, double from, double to)
{
	double delta = (to - from) * frame->scale;
	double sign = copysign(1, delta);
	double start = bsp_in_frame(frame, axis, from) * sign;
	double inverse = 1 / fabs(delta);
	double low = lesser(inverse, BSP_HUGE);
	double high = greater(inverse, BSP_TINY);

	if (!(inverse >= BSP_TINY))
		low = 0;
	if (inverse > BSP_HUGE)
		high = INFINITY;
	return (Course){.earliest = bsp_round_down(start) * (float) sign,
					.latest = bsp_round_up(start) * (float) sign,
					.low = (float) (low * (1 - 0x1p-22) * sign),
					.high = (float) (high * (1 + 0x1p-22) * sign),
					.falls = sign < 0};
}

static inline void
walk_begin(Walk *walk, const Bsp *bsp, const double a[3], const double b[3])
{
	walk->octant = 0;
	for (int i = 0; i < 3; i++)
	{
		walk->course[i] = plot_course(&bsp->header->frame, i, a[i], b[i]);
		walk->octant |= walk->course[i].falls << i;
	}
	walk->bsp = bsp;
	walk->horizon = 1;
	walk->work = (BspWork){0, 0};
	walk->entry = BSP_EMPTY;
	walk->stack[0] = (Visit){0, bsp->header->root};
	walk->pending = 1;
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
prefetch(const BspNode *nodes, uint32_t nnodes, BspLink link)
{
	const BspNode *node = &nodes[link & -(uint32_t) (link < nnodes)];

	__builtin_prefetch(node);
	__builtin_prefetch((const char *) node + 64);
	__builtin_prefetch(&node->order[7]);
}

/* Go on to the next leaf.  Returns false at the end. */
static inline bool
walk_next_leaf(Walk *walk)
{
	const BspNode *nodes = walk->bsp->nodes;
	uint32_t	   nnodes = walk->bsp->header->nnodes;
	uint32_t	   steps = walk->work.nodes;
	size_t		   pending = walk->pending;
	const Course   course[3] = {walk->course[0], walk->course[1], walk->course[2]};

	while (pending > 0)
	{
		Visit		   at = walk->stack[--pending];
		float		   enter[4] = {0, 0, 0, 0};
		float		   leave[4] = {1, 1, 1, 1};
		uint32_t	   touches[4];
		const BspNode *node;
		unsigned	   order;

		if (at.enter > walk->horizon || at.link == BSP_EMPTY)
			continue;
		if (at.link & BSP_LEAF)
		{
			walk->entry = at.link & ~BSP_LEAF;
			break;
		}
		if (at.link >= nnodes || ++steps > nnodes || pending + 4 > STACK_SIZE)
		{
			walk->bsp->host->damaged();
			return false;
		}

		node = &nodes[at.link];
#pragma GCC unroll 4
		for (int c = 0; c < 4; c++)
			prefetch(nodes, nnodes, node->child[c]);
		clip(&course[0], node->cell[0], enter, leave);
		clip(&course[1], node->cell[1], enter, leave);
		clip(&course[2], node->cell[2], enter, leave);
		for (int c = 0; c < 4; c++)
			touches[c] = enter[c] <= leave[c];

		/* Without branches, which no processor could guess. */
		order = node->order[walk->octant];
#pragma GCC unroll 4
		for (int rank = 0; rank < 4; rank++, order >>= 2)
		{
			walk->stack[pending] = (Visit){enter[order & 3], node->child[order & 3]};
			pending += touches[order & 3];
		}
	}
	walk->pending = pending;
	walk->work.nodes = steps;
	return walk->entry != BSP_EMPTY;
}

/* The next face that may block the segment, or NULL.  Faces can repeat. */
static inline const BspFace *
walk_next(Walk *walk)
{
	const Bsp *bsp = walk->bsp;
	uint32_t   entry;

	if (walk->entry == BSP_EMPTY && !walk_next_leaf(walk))
		return NULL;

	if (walk->entry >= bsp->header->nentries ||
		++walk->work.faces > bsp->header->nentries ||
		(bsp->entries[walk->entry] & ~BSP_LAST) >= bsp->header->nfaces)
	{
		bsp->host->damaged();
		return NULL;
	}
	host_poll_at(bsp->host, walk->work.faces);
	entry = bsp->entries[walk->entry];
	walk->entry = entry & BSP_LAST ? BSP_EMPTY : walk->entry + 1;
	return &bsp->faces[entry & ~BSP_LAST];
}

static bool
find_any(Walk *walk, const Bsp *bsp, const double a[3], const double b[3])
{
	const BspFace *next;

	walk_begin(walk, bsp, a, b);
	while ((next = walk_next(walk)) != NULL)
	{
		if (face_blocks(&next->face, a, b))
			return true;
	}
	return false;
}

bool
bsp_blocks(const Bsp *bsp, const double a[3], const double b[3])
{
	Walk walk;

	return find_any(&walk, bsp, a, b);
}

/* What bsp_blocks() has to do for this segment. */
BspWork
bsp_work(const Bsp *bsp, const double a[3], const double b[3])
{
	Walk walk;

	(void) find_any(&walk, bsp, a, b);
	return walk.work;
}

/* Of faces hit at the very same point, the first by bsp_face_compare() wins. */
bool
bsp_raycast(const Bsp *bsp, const double a[3], const double b[3], BspHit *hit)
{
	const BspFace *best = NULL;
	const BspFace *next;
	double		   best_low = 0;
	Walk		   walk;

	walk_begin(&walk, bsp, a, b);
	while ((next = walk_next(&walk)) != NULL)
	{
		double low;
		double high;

		if (next == best || !face_blocks(&next->face, a, b))
			continue;
		face_fraction_bounds(&next->face, a, b, &low, &high);
		if (low > walk.horizon)
			continue;
		if (best != NULL && high >= best_low)
		{
			int order = face_compare_hits(&next->face, &best->face, a, b);

			if (order > 0 || (order == 0 && bsp_face_compare(next, best) >= 0))
				continue;
		}
		best = next;
		best_low = low;
		walk.horizon = bsp_round_up(high);
	}

	if (best == NULL)
		return false;
	hit->id = best->id;
	face_hit(&best->face, a, b, &hit->at);
	return true;
}
