/*
 * searches.h
 *		Choosing the searches that serve a scan's clauses.
 */
#ifndef PLANETREE_SEARCHES_H
#define PLANETREE_SEARCHES_H

#include "planner/clause.h"

extern List		  *searches_choose(Target *target, List *clauses);
extern Selectivity searches_share(Target *target, List *searches);
extern List		  *searches_arm_clauses(Node *arm);

#endif /* PLANETREE_SEARCHES_H */
