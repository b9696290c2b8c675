/*
 * few_rows.h
 *		Telling that an ordinary index leaves a map nothing to gain.
 */
#ifndef PLANETREE_FEW_ROWS_H
#define PLANETREE_FEW_ROWS_H

#include "nodes/pathnodes.h"

extern bool index_names_few_rows(PlannerInfo *root, RelOptInfo *rel);

#endif /* PLANETREE_FEW_ROWS_H */
