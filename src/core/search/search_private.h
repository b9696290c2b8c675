/*
 * search_private.h
 *		What the region walk and the nearest walk share.
 */
#ifndef PLANETREE_SEARCH_PRIVATE_H
#define PLANETREE_SEARCH_PRIVATE_H

#include "core/search/search.h"
#include "core/search/sieve.h"

/* Marks and entries read between pauses: some tens of microseconds. */
#define SEARCH_PAUSE_WORK 4096

/* A place in a search.  Across a pause, keep node names and no pointers. */
typedef struct Seeker
{
	Search			*search;
	const MapQuery	*query;
	const Forest	*forest;
	const Arena		*arena;
	const Sieve		*sieve;
	unsigned		 fields; /* those of the query's that the forest has */
	unsigned		 layout; /* all that the forest has */
	const PlaneName *plane;
	int				 side;
	Tree			 tree; /* a copy; empty once the search must end */
} Seeker;

static inline bool
seeker_wants_node(const Seeker *seeker, const TreeNode *node)
{
	seeker->search->nodes++;
	return node != NULL && (!(seeker->fields & ENTRY_LAYERS) ||
							(node->summary->layers & seeker->query->mask) != 0);
}

static inline bool
seeker_wants_entry(const Seeker *seeker, const Entry *entry)
{
	const MapQuery *query = seeker->query;

	if ((seeker->fields & ENTRY_LAYERS) &&
		(*entry_layers(entry, seeker->layout) & query->mask) == 0)
		return false;
	return !query->has_exclude || entry->id != query->exclude || entry->null_id;
}

static inline bool
seeker_sees(const Seeker *seeker, const Entry *entry)
{
	return (entry->xmin | entry->xmax) == 0 ||
		   seeker->search->host->visible(seeker->search, entry);
}

/* An entry as a hit, with no distance or fraction yet. */
static inline Hit
seeker_hit(const Seeker *seeker, const Entry *entry)
{
	return (Hit){
		.id = entry->id,
		.pos = {entry->pos[0], entry->pos[1], entry->pos[2]},
		.reach = seeker->fields & ENTRY_REACH ? *entry_reach(entry, seeker->layout) : 0,
		.block = entry->block,
		.offset = entry->offset,
		.null_id = entry->null_id,
		.changed = !(seeker->fields & ENTRY_STAMP) || entry->null_stamp ||
				   *entry_stamp(entry, seeker->layout) > seeker->query->since};
}

/* The codes of a leaf's marks that a range takes in.  False if it misses the leaf. */
static inline bool
leaf_codes(NodeName leaf, const StepRange *range, uint32_t *low, uint32_t *high)
{
	bool touched = true;

	*low = 0;
	*high = 0;
	for (int i = 0; i < 3; i++)
	{
		int first = (int) (node_axis(leaf, i) << FRAME_STEP_BITS);
		int last = (int) FRAME_CELL_STEPS - 1;
		int lo = (int) range->lo[i] - first;
		int hi = (int) range->hi[i] - first;

		touched &= (lo <= last) & (hi >= 0);
		*low = *low << CODE_FIELD_BITS | (uint32_t) (lo > 0 ? lo : 0);
		*high = *high << CODE_FIELD_BITS | (uint32_t) (hi < last ? hi : last);
	}
	return touched;
}

/*
 * No mark of an entry within this distance has a greater gap.  Steps are rounded
 * down, which costs under one on each axis, and clamped, which only brings two
 * points closer.  The factor covers the sieve's float arithmetic.
 */
static inline float
seeker_gap_for(const Seeker *seeker, double distance)
{
	double steps =
		(frame_scale(&seeker->tree.frame, geom_widen(distance)) + 1.75) * (1 + 1e-6);

	return steps < 1e9 ? (float) (steps * steps) : INFINITY;
}

/* The steps of the query's centre. */
static inline void
seeker_centre(const Seeker *seeker, uint32_t centre[3])
{
	for (int i = 0; i < 3; i++)
		centre[i] = frame_step(&seeker->tree.frame, i, seeker->query->a[i]);
}

static inline void
shell_place(Shell *shell, const uint32_t centre[3], NodeName leaf)
{
	for (int i = 0; i < 3; i++)
		shell->centre[i] =
			(int32_t) centre[i] - (int32_t) (node_axis(leaf, i) << FRAME_STEP_BITS);
}

/* Start reading the first few cache lines of a leaf's marks. */
static inline void
leaf_prefetch(const Arena *arena, const TreeNode *leaf)
{
	const Mark *marks = leaf_marks(arena, leaf);
	uint32_t	count = leaf->u.leaf.count < 64 ? leaf->u.leaf.count : 64;

	for (uint32_t i = 0; i < count; i += 8)
		__builtin_prefetch(marks + i);
	__builtin_prefetch(marks + count - 1);
}

extern void search_reserve(Search *search, size_t more);
extern void seeker_pause(Seeker *seeker);
extern void walk_region(Seeker *seeker);
extern void walk_nearest(Seeker *seeker);

#endif /* PLANETREE_SEARCH_PRIVATE_H */
