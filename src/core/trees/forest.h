/*
 * forest.h
 *		The trees of all planes of one table, and its entries by TID.
 *
 * Nothing here locks.  The work of each call is bounded by its budget or its batch,
 * whatever the size of the forest.  A function that returns false for lack of room has
 * changed no content, and can be called again once the host has more.
 */
#ifndef PLANETREE_FOREST_H
#define PLANETREE_FOREST_H

#include <string.h>

#include "core/trees/tid_index.h"
#include "core/trees/tour.h"

typedef struct PlaneName
{
	uint8_t length;
	char	bytes[GEOM_MAX_PLANE_NAME]; /* not terminated */
} PlaneName;

/* A place in the listing of planes.  All zeroes is the start. */
typedef struct PlaneListing
{
	uint64_t  order;
	PlaneName name;
} PlaneListing;

/* What others may know of a plane. */
typedef struct PlaneFacts
{
	PlaneName name;
	Frame	  frame; /* its main frame */
	uint64_t  count; /* entries, visible or not */
	size_t	  bytes;
} PlaneFacts;

/* A place in a tour of every plane.  All zeroes is the start. */
typedef struct ForestTour
{
	PlaneListing listing;
	bool		 inside; /* is that plane unfinished? */
	Tour		 trees;
} ForestTour;

/* The progress of compaction. */
typedef struct Compaction
{
	bool	   running;	   /* is a pass under way? */
	uint64_t   block;	   /* it goes through the blocks first, */
	ForestTour tour;	   /* and then through the trees */
	size_t	   live_bytes; /* when the last pass started */
	size_t	   holes_left; /* unused bytes when it ended */
} Compaction;

/* What all processes share. */
typedef struct ForestState
{
	unsigned  fields;		/* optional entry fields */
	bool	  loading;		/* see forest_init() */
	bool	  may_compact;	/* the owner sets it while compaction is welcome */
	double	  fixed_extent; /* 0 lets each plane choose */
	uint64_t  count;		/* entries */
	uint64_t  figure_bytes; /* the sum of their figure_charge() */
	uint64_t  version;		/* rises with each change of structure */
	TidIndex  tids;
	NodeTable names;		/* planes, by the hashes of their names */
	ArenaRef  planes;		/* the list of them all */
	ArenaRef  recent_plane; /* the last one written to, which saves a lookup */
	uint32_t  nplanes;
	uint64_t  serial;	  /* of the newest tree */
	double	  tallest;	  /* no entry has had a greater height */
	double	  widest;	  /* nor a greater finite reach */
	bool	  wild_reach; /* some row's reach has been infinite or NaN */

	/* For forest_tend(). */
	ArenaRef   due;		 /* trees to review or drain, newest first */
	ArenaRef   vacant;	 /* trees to free */
	ArenaRef   wasteful; /* a cohort to review; searches set it, under a shared lock */
	int64_t	   rest;	 /* changes until postponed tending resumes */
	uint64_t   random;	 /* for sampling */
	Compaction compaction;

	ArenaState arena; /* must be last */
} ForestState;

/* One process's view. */
typedef struct Forest
{
	ForestState *state;
	Arena		 arena;
} Forest;

/* A row outside the forest.  Optional fields that the forest lacks are ignored. */
typedef struct ForestRow
{
	Entry	 entry; /* but for tree and slot; with a figure, pos is any point near it */
	uint64_t layers;
	double	 reach; /* not negative, not NaN */
	int64_t	 stamp;
	double	 height;	/* not negative, not NaN */
	bool	 nan_reach; /* the reach is 0 in place of a NaN */
	Figure	 figure;	/* its bytes belong to whoever filled in the row */
	PlaneName plane;
} ForestRow;

/* What a validation has counted so far, in one tree or in the whole forest. */
typedef struct Tally
{
	uint64_t nodes;
	uint64_t entries;
} Tally;

/* The progress of a validation.  All zeroes is the start. */
typedef struct Validation
{
	bool done;

	/* The rest is private to validate.c. */
	bool	   started;
	uint64_t   version; /* of the forest, at the start */
	uint64_t   block;
	ForestTour tour;
	uint64_t   tids;
	uint64_t   planes;
	Tally tallies[TREE_MAX_DEPTH + 2]; /* the forest's, then the open trees' by depth */
} Validation;

/* The most that the prefetching functions take at once. */
#define FOREST_BATCH 64

static inline bool
plane_name_equal(const PlaneName *a, const PlaneName *b)
{
	return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

/* Where an entry's reference is kept, or NULL if its TID has no place yet. */
static inline ArenaRef *
forest_tid_slot(const Forest *forest, uint32_t block, uint16_t offset)
{
	return tid_slot(&forest->arena,
					tid_block(&forest->arena, &forest->state->tids, block), offset);
}

/* The entry with this TID, or NULL. */
static inline Entry *
forest_find(const Forest *forest, uint32_t block, uint16_t offset)
{
	const ArenaRef *slot = forest_tid_slot(forest, block, offset);

	return slot != NULL && *slot != ARENA_NULL ? arena_at(&forest->arena, *slot) : NULL;
}

/* forest.c */
extern void forest_attach(Forest *forest, ForestState *state, const ArenaHost *host);
extern void forest_init(Forest *forest, unsigned fields, double fixed_extent,
						bool loading);
extern void forest_take_chunks(Forest *forest, ArenaState *taken);
extern void forest_clear(Forest *forest);
extern void forest_copy_row(const Forest *forest, const Entry *entry, ForestRow *row);
extern bool forest_put(Forest *forest, const ForestRow *row);
extern void forest_remove(Forest *forest, Entry *const *entries, int count);
extern void forest_prefetch(const Forest *forest, const ForestRow *const *rows,
							int count);

/* plane.c */
extern bool plane_name_set(PlaneName *name, const char *bytes, size_t length);

extern bool forest_next_plane(const Forest *forest, PlaneListing *listing,
							  PlaneFacts *facts);

/* tend.c */
extern bool forest_tend(Forest *forest, int64_t budget);
extern bool forest_needs_tending(const ForestState *state);
extern void forest_postpone_tending(Forest *forest);
extern void forest_resume_tending(Forest *forest);

/* validate.c */
extern const char *forest_validate_step(const Forest *forest, Validation *progress,
										int64_t budget);
extern const char *forest_validate(const Forest *forest);

/* damage.c */
extern bool forest_damage(Forest *forest, int kind);

#endif /* PLANETREE_FOREST_H */
