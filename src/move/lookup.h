/*
 * lookup.h
 *		Finding the rows of many sorted ids in a btree.
 */
#ifndef PLANETREE_MOVE_LOOKUP_H
#define PLANETREE_MOVE_LOOKUP_H

#include "storage/itemptr.h"
#include "utils/rel.h"

/* An entry of an index.  No version of its row need be visible. */
typedef struct Match
{
	ItemPointerData tid;
	int				place; /* of its id, among those that were sought */
	int				heap;  /* the caller's number for the table */
} Match;

typedef struct Matches
{
	Match *items;
	size_t count;
	size_t capacity;
} Matches;

extern bool lookup_can_use(Relation index, AttrNumber id);
extern void lookup_ids(Relation index, const int64 *ids, int count, int heap,
					   Matches *matches);
extern void lookup_sort(Matches *matches, int count);

#endif /* PLANETREE_MOVE_LOOKUP_H */
