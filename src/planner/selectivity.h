/*
 * selectivity.h
 *		The share of a table's rows that a spatial clause keeps.
 */
#ifndef PLANETREE_SELECTIVITY_H
#define PLANETREE_SELECTIVITY_H

#include "map/catalog.h"
#include "planner/clause.h"

/* For a sphere or box, with no map to ask; as contsel() has it. */
#define DEFAULT_NEARBY_SELECTIVITY 0.001

/* The rows assumed for a sphere or box whose size is not known while planning. */
#define DEFAULT_NEARBY_ROWS 10.0

extern Map		  *map_on_column(Relation rel, AttrNumber item);
extern Target	   target_of(PlannerInfo *root, Index relid, const Map *map);
extern Selectivity default_selectivity(PlannerInfo *root, const MapKeys *keys);
extern Selectivity estimate_selectivity(Target *target, const MapKeys *keys);
extern void remember_estimate(Target *target, const MapKeys *keys, Selectivity share);
extern Selectivity estimate_search(Target *target, const MapKeys *keys);

#endif /* PLANETREE_SELECTIVITY_H */
