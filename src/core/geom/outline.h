/*
 * outline.h
 *		A simple polygon, with an index of its edges.
 *
 * The index is a tree of bounding boxes over runs of consecutive edges.  A box of level
 * 1 holds OUTLINE_FANOUT edges, and a box of a higher level that many boxes of the level
 * below.  Levels are added until one has at most OUTLINE_FANOUT members.  The index only
 * saves time: every answer is what a loop over all the edges would give.
 */
#ifndef PLANETREE_OUTLINE_H
#define PLANETREE_OUTLINE_H

#include <stddef.h>

#include "core/geom/geom.h"
#include "core/geom/orient.h"

/* The corners then take 160 kB, and the four levels of boxes 46 kB. */
#define OUTLINE_MAX_CORNERS 10000
#define OUTLINE_MAX_LEVELS 4

#define OUTLINE_FANOUT_BITS 3
#define OUTLINE_FANOUT (1 << OUTLINE_FANOUT_BITS)

typedef struct Corner
{
	double x;
	double y;
} Corner;

typedef struct FlatBox
{
	Corner lo;
	Corner hi;
} FlatBox;

/*
 * A view of a stored outline, which is its corners, the first corner again, and then the
 * boxes of each level from 1 up.  Edge i runs from corner i to corner i + 1.
 */
typedef struct Outline
{
	const Corner  *corners;
	int			   count;
	int			   top; /* the highest level; 0 is the edges themselves */
	const FlatBox *boxes[OUTLINE_MAX_LEVELS + 1];
} Outline;

typedef enum OutlineFault
{
	OUTLINE_OK,
	OUTLINE_NO_AREA,
	OUTLINE_TOUCHES, /* itself, at the first culprit */
	OUTLINE_CROSSES	 /* itself, in the edges that start at the two culprits */
} OutlineFault;

static inline bool
corner_equal(Corner a, Corner b)
{
	return a.x == b.x && a.y == b.y;
}

/* How many members a level has. */
static inline int
outline_level_size(int count, int level)
{
	return ((count - 1) >> (level * OUTLINE_FANOUT_BITS)) + 1;
}

static inline Outline
outline_view(const Corner *corners, int count)
{
	Outline		   outline = {.corners = corners, .count = count};
	const FlatBox *next = (const FlatBox *) &corners[count + 1];

	while (outline_level_size(count, outline.top) > OUTLINE_FANOUT)
	{
		outline.boxes[++outline.top] = next;
		next += outline_level_size(count, outline.top);
	}
	return outline;
}

/* The end of the group of siblings that starts at this member of a level. */
static inline int
outline_group_end(const Outline *outline, int level, int first)
{
	int size = outline_level_size(outline->count, level);

	return first + OUTLINE_FANOUT < size ? first + OUTLINE_FANOUT : size;
}

/* The box around one member of a level. */
static inline FlatBox
outline_box(const Outline *outline, int level, int index)
{
	const Corner *a = &outline->corners[index];

	if (level > 0)
		return outline->boxes[level][index];
	return (FlatBox){{lesser(a[0].x, a[1].x), lesser(a[0].y, a[1].y)},
					 {greater(a[0].x, a[1].x), greater(a[0].y, a[1].y)}};
}

/* Exactly: 1 if c is left of the line from a to b, -1 if right, and 0 if on it. */
static inline int
corner_side(Corner a, Corner b, Corner c)
{
	return orient_along(2, (double[3]){a.x, a.y, 0}, (double[3]){b.x, b.y, 0},
						(double[3]){c.x, c.y, 0});
}

/* outline.c */
extern size_t  outline_size(int count);
extern FlatBox outline_store(Corner *stored, const Corner *corners, int count);
extern double  outline_edge_distance(const Corner edge[2], Corner p, Corner *away);
extern double  outline_distance(const Outline *outline, Corner p);
extern bool outline_within(const Outline *outline, Corner p, double dz, double margin);

/* outline_check.c */
extern size_t		outline_scratch_size(int count);
extern OutlineFault outline_normalize(Corner *corners, int *count, void *scratch,
									  Corner culprits[2]);

#endif /* PLANETREE_OUTLINE_H */
