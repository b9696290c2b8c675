/*
 * forest.h
 *		The trees of all planes of one table, and its entries by TID.
 *
 * Nothing here locks.  A function that returns false for lack of room has
 * changed no content, and can be called again once the host has more.
 */
#ifndef PLANETREE_FOREST_H
#define PLANETREE_FOREST_H

#include "core/trees/tree.h"

typedef struct PlaneName
{
	uint8_t length;
	char	bytes[GEOM_MAX_PLANE_NAME]; /* not terminated */
} PlaneName;

/*
 * A plane exists while it has entries.  New ones go to trees[side].  The other
 * tree is empty, except while its entries move over to a revised frame.
 */
typedef struct Plane
{
	Tree	  trees[2];
	uint8_t	  side;
	bool	  due;		 /* is it in the list of planes to tend? */
	int64_t	  countdown; /* changes until its frame is reviewed */
	ArenaRef  next;		 /* in its bucket */
	ArenaRef  prev_due;
	ArenaRef  next_due;
	PlaneName name;
} Plane;

/* The entries of one block, by offset. */
typedef struct ForestPage
{
	ArenaRef entries;
	uint16_t capacity;
	uint16_t count;
} ForestPage;

/* The progress of compaction. */
typedef struct Compaction
{
	size_t blocks_left; /* in this pass; 0 if there is none */
	size_t holes_left;	/* unused bytes that the last pass did not free */
} Compaction;

/* What all processes share. */
typedef struct ForestState
{
	unsigned   fields;		/* optional entry fields */
	bool	   loading;		/* see forest_init() */
	bool	   may_compact; /* the owner sets it while compaction is welcome */
	int64_t	   rest;		/* changes until postponed tending resumes */
	Compaction compaction;
	double	   fixed_extent; /* 0 lets each plane choose */
	uint64_t   count;		 /* entries */
	uint64_t   random;		 /* for sampling */
	ArenaRef   buckets;		 /* planes, by name */
	uint32_t   nbuckets;
	uint32_t   nplanes;
	ArenaRef   due;	  /* planes that forest_tend() has work on */
	ArenaRef   pages; /* ForestPage, by block */
	size_t	   npages;
	ArenaState arena;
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
	Entry	  entry;
	uint64_t  layers;
	double	  reach; /* not negative, not NaN */
	int64_t	  stamp;
	PlaneName plane;
} ForestRow;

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

/* The progress of a validation.  All zeroes is the start. */
typedef struct Validation
{
	bool done;
} Validation;

/* The kinds of damage are numbered from 0 up to this. */
#define FOREST_DAMAGE_KINDS 3

/* The most that the prefetching functions take at once. */
#define FOREST_BATCH 64

static inline Plane *
forest_plane_at(const Forest *forest, ArenaRef ref)
{
	return arena_at(&forest->arena, ref);
}

static inline uint64_t
plane_count(const Plane *plane)
{
	return (uint64_t) plane->trees[0].count + plane->trees[1].count;
}

/* Where an entry's reference is kept, or NULL if its TID has no place yet. */
static inline ArenaRef *
forest_tid_slot(const Forest *forest, uint32_t block, uint16_t offset)
{
	const ForestPage *page;

	if (block >= forest->state->npages)
		return NULL;
	page = (ForestPage *) arena_at(&forest->arena, forest->state->pages) + block;
	if (offset >= page->capacity)
		return NULL;
	return (ArenaRef *) arena_at(&forest->arena, page->entries) + offset;
}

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
extern void forest_clear(Forest *forest);
extern void forest_take_chunks(Forest *forest, ArenaState *taken);
extern void forest_copy_row(const Forest *forest, const Entry *entry, ForestRow *row);
extern bool forest_put(Forest *forest, const ForestRow *row);
extern void forest_remove(Forest *forest, Entry *const *entries, int count);
extern void forest_prefetch(const Forest *forest, const ForestRow *const *rows,
							int count);

/* plane.c */
extern bool		plane_name_set(PlaneName *name, const char *bytes, size_t length);
extern bool		plane_name_equal(const PlaneName *a, const PlaneName *b);
extern ArenaRef plane_find(const Forest *forest, const PlaneName *name);
extern ArenaRef plane_next(const Forest *forest, ArenaRef ref);
extern ArenaRef plane_create(Forest *forest, const PlaneName *name,
							 const double pos[3]);
extern void		plane_destroy(Forest *forest, ArenaRef ref);
extern void		plane_set_due(Forest *forest, ArenaRef ref, bool due);
extern bool		forest_next_plane(const Forest *forest, PlaneListing *listing,
								  PlaneFacts *facts);
extern size_t	plane_bytes(const Forest *forest, const Plane *plane);

/* reframe.c */
extern bool forest_tend(Forest *forest, int64_t budget);
extern bool forest_needs_tending(const ForestState *state);
extern void forest_postpone_tending(Forest *forest);
extern void forest_resume_tending(Forest *forest);

/* compact.c */
extern bool compaction_is_due(const ForestState *state);
extern bool compaction_advance(Forest *forest, int64_t budget);

/* validate.c */
extern const char *forest_validate(const Forest *forest);
extern const char *forest_validate_step(const Forest *forest, Validation *progress,
										int64_t budget);
extern bool		   forest_damage(Forest *forest, int kind);

#endif /* PLANETREE_FOREST_H */
