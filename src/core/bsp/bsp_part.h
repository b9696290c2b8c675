/*
 * bsp_part.h
 *		How faces are dealt to cells, for the builder, the checker and rays.
 */
#ifndef PLANETREE_BSP_PART_H
#define PLANETREE_BSP_PART_H

#include "core/bsp/bsp.h"

/* A box around the points of a face that one subtree answers for. */
typedef struct BspPart
{
	GeomBox	 box;
	uint32_t face;
} BspPart;

/* The parts are in the order of their faces. */
typedef struct BspParts
{
	BspPart *part;
	uint32_t count;
	GeomBox	 bounds; /* their cell; inside out if there are none */
} BspParts;

typedef struct BspSplit
{
	int	   axis;
	double position;
} BspSplit;

extern BspParts bsp_parts_of(const BspFace *faces, uint32_t count, const Host *host);
extern void bsp_parts_split(const BspParts *parts, BspSplit split, const BspFace *faces,
							const Host *host, BspParts side[2]);

extern BspNode bsp_node_make(const BspFrame *frame, const BspSplit split[3],
							 const BspParts child[4]);

/* Floats stay well inside their range, so that rounding is always relative. */
#define BSP_HUGE 0x1p100
#define BSP_TINY 0x1p-100

/*
 * Convert to a float that is no greater than value, nor than the exact result that was
 * rounded to give value.
 */
static inline float
bsp_round_down(double value)
{
	value = lesser(value, BSP_HUGE);
	value -= fabs(value) * 0x1p-23 + BSP_TINY;
	return value < -2 * BSP_HUGE ? -INFINITY : (float) value;
}

static inline float
bsp_round_up(double value)
{
	return -bsp_round_down(-value);
}

/* Convert a coordinate to the origin and scale in which cells are stored. */
static inline double
bsp_in_frame(const BspFrame *frame, int axis, double coordinate)
{
	return (coordinate - frame->origin[axis]) * frame->scale;
}

/* A part that lies in the split goes to the thinner side, which fewer rays visit. */
static inline int
bsp_thinner_side(const GeomBox *cell, BspSplit split)
{
	return split.position - cell->lo[split.axis] <=
				   cell->hi[split.axis] - split.position
			   ? BSP_BACK
			   : BSP_FRONT;
}

#endif /* PLANETREE_BSP_PART_H */
