/*
 * bsp_part.h
 *		Which sides of a plane a face belongs to, for the builder and the checker.
 */
#ifndef PLANETREE_BSP_PART_H
#define PLANETREE_BSP_PART_H

#include "core/bsp.h"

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
} BspParts;

typedef struct BspPlane
{
	int	   axis;
	double position;
} BspPlane;

extern BspParts bsp_parts_of(const BspFace *faces, uint32_t count, const Host *host);
extern GeomBox	bsp_parts_bounds(BspParts parts);
extern void		bsp_parts_split(BspParts parts, BspPlane plane, const GeomBox *cell,
								const BspFace *faces, const Host *host, BspParts side[2]);
extern GeomBox	bsp_side_cell(const GeomBox *cell, BspPlane plane, int side);

/* A part that lies in the plane goes to the thinner side, which fewer rays visit. */
static inline int
bsp_thinner_side(const GeomBox *cell, BspPlane plane)
{
	return plane.position - cell->lo[plane.axis] <=
				   cell->hi[plane.axis] - plane.position
			   ? BSP_BACK
			   : BSP_FRONT;
}

#endif /* PLANETREE_BSP_PART_H */
