/*
 * clause.h
 *		The clauses of a plain query that a map can serve.
 */
#ifndef PLANETREE_CLAUSE_H
#define PLANETREE_CLAUSE_H

#include "nodes/pathnodes.h"

/* What the trees are asked.  None of these mentions the scanned table. */
typedef enum ScanKeyKind
{
	KEY_CENTRE, /* planeitem_within(item, centre, radius) */
	KEY_RADIUS,
	KEY_BOX,   /* item <@ box */
	KEY_PLANE, /* planeitem_plane(item) = plane */
	KEY_ORDER, /* ORDER BY item <-> order */
	NUM_KEYS
} ScanKeyKind;

typedef struct MapKeys
{
	Node		 *keys[NUM_KEYS]; /* NULL where there is none */
	RestrictInfo *plane_clause;
} MapKeys;

static inline bool
keys_restrict(const MapKeys *keys)
{
	return keys->keys[KEY_CENTRE] != NULL || keys->keys[KEY_BOX] != NULL ||
		   keys->keys[KEY_PLANE] != NULL;
}

extern Var	*clause_column(Node *node);
extern Node *clause_radius(double radius);
extern void	 clause_match(PlannerInfo *root, RelOptInfo *rel, AttrNumber item,
						  List *clauses, MapKeys *keys);
extern List *clause_joins(PlannerInfo *root, RelOptInfo *rel, AttrNumber item);
extern Node *clause_match_order(PlannerInfo *root, RelOptInfo *rel, AttrNumber item,
								List *pathkeys);

#endif /* PLANETREE_CLAUSE_H */
