/*
 * index_condition.h
 *		Giving an on-disk index its condition for planeitem_within.
 */
#ifndef PLANETREE_INDEX_CONDITION_H
#define PLANETREE_INDEX_CONDITION_H

#include "nodes/pg_list.h"
#include "nodes/supportnodes.h"

/* The request must be for planeitem_within.  NIL if the index cannot serve it. */
extern List *index_condition_within(SupportRequestIndexCondition *req);

#endif /* PLANETREE_INDEX_CONDITION_H */
