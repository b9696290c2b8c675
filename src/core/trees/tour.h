/*
 * tour.h
 *		Visiting every node of many trees, a few at a time.
 *
 * A tour's position is made of names and serial numbers, never of pointers, so the
 * forest may change in any way between its steps.  A node that lasts throughout is
 * visited once.  An entry that changes trees may be met twice or not at all, which is
 * why searches do not use tours.
 *
 * A tour checks each link before it follows it, so it is safe on a damaged forest.
 */
#ifndef PLANETREE_TOUR_H
#define PLANETREE_TOUR_H

#include "core/trees/damage.h"
#include "core/trees/tree.h"

/* How far a tour has come in one list of trees. */
typedef struct TourStop
{
	uint64_t serial;  /* trees with lesser ones are done */
	uint64_t path;	  /* in that tree, so are the leaves with lesser ones */
	bool	 visited; /* of that leaf, only the nested trees remain */
} TourStop;

/* All zeroes is the start. */
typedef struct Tour
{
	TourStop stops[TREE_MAX_DEPTH + 1]; /* by depth */
} Tour;

/* One step of a tour, and what to do on the way. */
typedef struct Tourist Tourist;
struct Tourist
{
	const Arena *arena;
	Tour		*tour;

	/* Each node costs 1, and the callbacks may charge more. */
	int64_t budget;

	/*
	 * Called for a leaf before its nested trees, and for an inner node after its
	 * children.  It may move the tree's memory.  False ends the step, and the next step
	 * calls it for that node again.
	 */
	bool (*visit)(Tourist *tourist, ArenaRef tree, TreeNode *node);

	/* If not NULL, called likewise after a tree's last node. */
	bool (*leave)(Tourist *tourist, ArenaRef tree);

	void  *context; /* the caller's */
	Damage damage;	/* what ended the step, or DAMAGE_NONE */
};

extern bool tour_tree(Tourist *tourist, ArenaRef ref);
extern bool tour_plane(Tourist *tourist, ArenaRef plane, ArenaRef first);

#endif /* PLANETREE_TOUR_H */
