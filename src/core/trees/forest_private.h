/*
 * forest_private.h
 *		The insides of a forest, for the rest of the core.
 */
#ifndef PLANETREE_FOREST_PRIVATE_H
#define PLANETREE_FOREST_PRIVATE_H

#include "core/trees/cohort.h"

/*
 * A plane is a name and a list of trees, of which at least one is not draining.  Only
 * forest_tend() frees or moves a plane or a tree, so a paused search may keep pointers
 * to both.
 */
typedef struct Plane
{
	ArenaRef  trees;
	ArenaRef  next_alike; /* another whose name has the same hash */
	ArenaRef  next;		  /* among all planes */
	ArenaRef  prev;
	size_t	  tree_bytes; /* of its trees, with their nodes, marks and figures */
	PlaneName name;
} Plane;

/* Where a list of trees hangs: on a leaf or, if there is no parent, on the plane. */
typedef struct TreeSite
{
	ArenaRef plane;
	ArenaRef parent;
	NodeName leaf;
} TreeSite;

/*
 * An item on its way down, and the first of the trees that it has come to.  An entry with
 * a figure starts at the very tree that its filing names.
 */
typedef struct Arrival
{
	const double *pos;
	ArenaRef	  trees;
} Arrival;

/* Fewer entries than this are as quickly read as searched. */
#define MIN_CROWD 16

static inline Plane *
forest_plane_at(const Forest *forest, ArenaRef ref)
{
	return arena_at(&forest->arena, ref);
}

static inline PlanePace *
plane_pace(const Plane *plane)
{
	return (PlanePace *) (plane + 1);
}

static inline size_t
plane_size(unsigned fields)
{
	return sizeof(Plane) + (fields & ENTRY_FIGURE ? sizeof(PlanePace) : 0);
}

/* The plane's own tree that a tree is, or is nested in. */
static inline ArenaRef
nest_top(const Arena *arena, ArenaRef ref)
{
	while (tree_at(arena, ref)->parent != ARENA_NULL)
		ref = tree_at(arena, ref)->parent;
	return ref;
}

static inline TreeSite
tree_site(const Tree *tree)
{
	return (TreeSite){tree->plane, tree->parent, tree->host_leaf};
}

/* Charge a plane for what the arena has gained or lost since it had this many bytes. */
static inline void
plane_charge(const Forest *forest, ArenaRef plane, size_t live_bytes)
{
	if (forest->state->arena.live_bytes != live_bytes)
		forest_plane_at(forest, plane)->tree_bytes +=
			forest->state->arena.live_bytes - live_bytes;
}

/* plane.c */
extern ArenaRef	   plane_look_up(const Forest *forest, const PlaneName *name);
extern ArenaRef	   plane_next(const Forest *forest, PlaneListing *listing);
extern ArenaRef	   plane_on_tour(const Forest *forest, ForestTour *tour);
extern ArenaRef	   plane_create(Forest *forest, const PlaneName *name,
								const double pos[3]);
extern void		   plane_destroy(Forest *forest, ArenaRef ref);
extern bool		   plane_compact(Forest *forest, const Plane *plane);
extern bool		   plane_is_sound(const Forest *forest, ArenaRef ref,
								  const PlaneListing *place);
extern const Tree *plane_main_tree(const Forest *forest, const Plane *plane);
extern uint64_t	   plane_count(const Forest *forest, const Plane *plane);
extern bool		   plane_gather(Forest *forest, ArenaRef *ref);

/* nest.c */
extern ArenaRef *nest_list(const Forest *forest, TreeSite site);
extern ArenaRef	 nest_create(Forest *forest, TreeSite site, TreeKind kind,
							 const Frame *frame);
extern void		 nest_destroy(Forest *forest, ArenaRef ref);
extern bool		 nest_file(Forest *forest, ArenaRef plane, ArenaRef ref,
						   const Filing *filing);
extern void nest_unfile(Forest *forest, ArenaRef ref, NodeName leaf, uint32_t index);
extern void nest_prefetch(const Arena *arena, Arrival *arrivals, int count);

/* tend.c */
extern void tend_enqueue(const Forest *forest, ArenaRef ref, TreeQueue queue);

/* compact.c */
extern bool compaction_is_due(const ForestState *state);
extern bool compaction_advance(Forest *forest, int64_t budget);

/* The plane of this name, or ARENA_NULL.  It may have no entries. */
static inline ArenaRef
plane_find(const Forest *forest, const PlaneName *name)
{
	ArenaRef recent = forest->state->recent_plane;

	if (recent != ARENA_NULL &&
		plane_name_equal(&forest_plane_at(forest, recent)->name, name))
		return recent;
	return plane_look_up(forest, name);
}

/* Is it time to ask whether a tree still suits its entries? */
static inline bool
tree_wants_review(const Tree *tree)
{
	return tree->countdown == 0 || tree->total >= 2 * tree->reviewed ||
		   tree->total + MIN_CROWD < tree->reviewed / 4;
}

#endif /* PLANETREE_FOREST_PRIVATE_H */
