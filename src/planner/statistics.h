/*
 * statistics.h
 *		What the values that ANALYZE kept say about a column.
 */
#ifndef PLANETREE_STATISTICS_H
#define PLANETREE_STATISTICS_H

#include "planner/region.h"

extern Var			*target_column(const Target *target, AttrNumber attnum);
extern StoreEstimate statistics_estimate(const Region *region, const Map *map);
extern double		 statistics_shape_size(PlannerInfo *root, Var *column);
extern double		 statistics_reach(PlannerInfo *root, Var *column);

#endif /* PLANETREE_STATISTICS_H */
