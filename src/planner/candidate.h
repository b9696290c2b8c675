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
	Target		target;
	RelOptInfo *rel;
	Relation	table;
	Map		   *map;
} Candidate;

/* One way to scan it. */
typedef struct ScanChoice
{
	List	*clauses;  /* RestrictInfos: all that the plan will test */
	List	*searches; /* MapKeys; NIL if only the order uses the map */
	MapOrder order;
	bool shared; /* otherwise the scan will first read the table into private trees */
} ScanChoice;

/* cost.c */
extern void cost_path(Candidate *candidate, Path *path, const ScanChoice *choice);

/* correction.c */
extern void correct_table_estimate(Candidate *candidate);
extern void correct_join_estimates(Candidate *candidate);

#endif /* PLANETREE_CANDIDATE_H */
