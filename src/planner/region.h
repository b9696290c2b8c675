/*
 * region.h
 *		What the planner knows of a scan's region, and how many rows that holds.
 */
#ifndef PLANETREE_REGION_H
#define PLANETREE_REGION_H

#include "map/catalog.h"
#include "planner/clause.h"

/* The scan keys, as far as their values are known while planning. */
typedef struct Region
{
	bool	empty;
	bool	sized;	/* otherwise nothing is known */
	bool	placed; /* box is known; otherwise half_width is */
	List   *planes; /* PlaneNames, which may be a sample; NIL for every plane */
	GeomBox box;
	double	half_width;
	double	scale; /* the rows that match, for each that is counted */
} Region;

extern Region region_describe(PlannerInfo *root, const MapKeys *keys, List *heaps);
extern double region_rows(const Region *region, List *heaps, double *total);
extern double region_gap(PlannerInfo *root, const MapKeys *keys, Node *point);
extern double region_count_planes(PlannerInfo *root, const MapKeys *keys);

#endif /* PLANETREE_REGION_H */
