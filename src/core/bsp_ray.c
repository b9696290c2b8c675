/*
 * bsp_ray.c
 *		Follow a segment through a BSP tree, near side first.
 *
 * A subtree is visited with the range of fractions for which the segment may
 * be in its cell.  Where the segment crosses a plane is known only between two
 * bounds, so the ranges of the two sides overlap a little, and no cell that
 * the segment touches is missed.  Only face_blocks() decides a hit.
 *
 * No link is trusted.  An index out of range, a path too deep, or more steps
 * than the tree has nodes or entries, all end the ray.
 */
#include "core/bsp.h"

/* A subtree to visit. */
typedef struct Visit
{
	double	enter;
	double	leave;
	BspLink link;
} Visit;

/*
 * On each axis, (position - a) * low and (position - a) * high bracket the
 * fraction at which the segment reaches a position ahead of it.  For one behind
 * it both are negative.  Either may be NaN, if the segment runs in that plane;
 * every comparison is written so that a NaN excludes nothing.
 */
typedef struct Walk
{
	const Bsp *bsp;
	double	   a[3];
	double	   low[3];
	double	   high[3];
	int		   near[3]; /* the side that the segment comes from */
	double	   horizon; /* nothing beyond this fraction matters */
	BspWork	   work;
	uint32_t   entry; /* the next in this leaf's list, or BSP_EMPTY */
	int		   pending;
	Visit	   stack[BSP_MAX_DEPTH + 1];
} Walk;

static inline void
walk_begin(Walk *walk, const Bsp *bsp, const double a[3], const double b[3])
{
	const GeomBox *bounds = &bsp->header->bounds;
	Visit		   root = {0, 1, bsp->header->root};

	for (int i = 0; i < 3; i++)
	{
		double delta = b[i] - a[i];
		double inverse = 1 / delta;
		bool   falls = signbit(delta) != 0;
		double enter;
		double leave;

		/*
		 * The margin covers four roundings.  The fifth, of the product, keeps
		 * order even if it underflows.  The inverse of a denormal can overflow.
		 */
		walk->a[i] = a[i];
		walk->near[i] = falls ? BSP_FRONT : BSP_BACK;
		walk->low[i] = inverse * (1 - 0x1p-50);
		walk->high[i] = inverse * (1 + 0x1p-50);
		if (isinf(inverse) && delta != 0)
			walk->low[i] = copysign(0x1p1023, delta);

		enter = ((falls ? bounds->hi : bounds->lo)[i] - a[i]) * walk->low[i];
		leave = ((falls ? bounds->lo : bounds->hi)[i] - a[i]) * walk->high[i];
		root.enter = enter > root.enter ? enter : root.enter;
		root.leave = leave < root.leave ? leave : root.leave;
	}

	walk->bsp = bsp;
	walk->horizon = 1;
	walk->work = (BspWork){0, 0};
	walk->entry = BSP_EMPTY;
	walk->stack[0] = root;
	walk->pending = root.enter <= root.leave;
}

/* Go on to the next leaf that has faces.  Returns false at the end. */
static inline bool
walk_next_leaf(Walk *walk)
{
	const BspNode *nodes = walk->bsp->nodes;
	uint32_t	   nnodes = walk->bsp->header->nnodes;
	uint32_t	   steps = walk->work.nodes;
	int			   pending = walk->pending;

	while (pending > 0)
	{
		Visit at = walk->stack[--pending];

		if (at.enter > walk->horizon)
			continue;
		while (BSP_KIND(at.link) != BSP_LEAF)
		{
			int			   axis = BSP_KIND(at.link);
			const BspNode *node;
			double		   low;
			double		   high;

			if (BSP_INDEX(at.link) >= nnodes || ++steps > nnodes ||
				pending > BSP_MAX_DEPTH)
			{
				walk->bsp->host->damaged();
				return false;
			}
			node = &nodes[BSP_INDEX(at.link)];
			low = (node->position - walk->a[axis]) * walk->low[axis];
			high = (node->position - walk->a[axis]) * walk->high[axis];

			if (high < at.enter)
				at.link = node->side[!walk->near[axis]];
			else if (low > at.leave)
				at.link = node->side[walk->near[axis]];
			else
			{
				BspLink far = node->side[!walk->near[axis]];

				walk->stack[pending] =
					(Visit){low > at.enter ? low : at.enter, at.leave, far};
				pending += far != BSP_EMPTY;
				at.link = node->side[walk->near[axis]];
				at.leave = high < at.leave ? high : at.leave;
			}
		}
		if (at.link != BSP_EMPTY)
		{
			walk->entry = BSP_INDEX(at.link);
			break;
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
		walk.horizon = high;
	}

	if (best == NULL)
		return false;
	hit->id = best->id;
	face_hit(&best->face, a, b, &hit->at);
	return true;
}
