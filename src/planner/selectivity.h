/*
 * selectivity.h
 *		Row estimates, from the trees themselves.
 */
#ifndef PLANETREE_SELECTIVITY_H
#define PLANETREE_SELECTIVITY_H

#include "map/catalog.h"
#include "planner/clause.h"

/* The rows assumed for a sphere or box whose size is not known while planning. */
#define DEFAULT_NEARBY_ROWS 10.0

extern Map		  *map_on_column(Relation rel, AttrNumber item);
extern double	   estimate_rows(PlannerInfo *root, List *heaps, const MapKeys *keys,
								 double *total);
extern double	   estimate_gap(PlannerInfo *root, const MapKeys *keys);
extern Selectivity estimate_selectivity(PlannerInfo *root, const Var *item,
										const MapKeys *keys);

#endif /* PLANETREE_SELECTIVITY_H */
