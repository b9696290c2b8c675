/*
 * statistics.h
 *		What the values that ANALYZE kept say about a column.
 */
#ifndef PLANETREE_STATISTICS_H
#define PLANETREE_STATISTICS_H

#include "planner/region.h"

extern StoreEstimate statistics_estimate(const Region *region, const Map *map);
extern double		 statistics_column_size(PlannerInfo *root, Var *column);
extern double		 statistics_map_size(const Map *map, ColumnRole role);

#endif /* PLANETREE_STATISTICS_H */
