/*
 * candidate.h
 *		A map on the table that is being planned, for the files that make its paths.
 */
#ifndef PLANETREE_CANDIDATE_H
#define PLANETREE_CANDIDATE_H

#include "map/catalog.h"
#include "planner/clause.h"

typedef struct Candidate
{
	PlannerInfo *root;
	RelOptInfo	*rel;
	Relation	 table;
	Map			*map;
	Var			*item;
} Candidate;

/* cost.c */
extern void cost_path(const Candidate *candidate, Path *path, const MapKeys *keys,
					  List *clauses, bool shared);

/* plane_estimate.c */
extern void correct_plane_estimate(const Candidate *candidate);

#endif /* PLANETREE_CANDIDATE_H */
