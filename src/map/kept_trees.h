/*
 * kept_trees.h
 *		A whole table in private trees, for as long as its rows stay the same.
 */
#ifndef PLANETREE_KEPT_TREES_H
#define PLANETREE_KEPT_TREES_H

#include "map/access.h"
#include "map/private_forest.h"

/* What is known of the rows that one user sees in some columns of one map. */
typedef struct KeptTrees
{
	double		   rows_read; /* by single queries, since those rows last changed */
	PrivateForest *whole;	  /* or NULL */
	uint64		   version;	  /* changes whenever those rows may have */
} KeptTrees;

extern KeptTrees *kept_trees_find(const MapAccess *access, Relation rel,
								  unsigned fields);
extern void		  kept_trees_set(KeptTrees *kept, PrivateForest *whole);

#endif /* PLANETREE_KEPT_TREES_H */
