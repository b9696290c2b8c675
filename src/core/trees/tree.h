/*
 * tree.h
 *		The 64-way tree: a hash table of nodes, found by name.
 *
 * An inner node is the mask of its children.  A leaf is one contiguous array of
 * 8-byte marks.  A mark holds an entry's place in its cell to a 512th, so a
 * search reads only those entries that are all but certain to match, and a move
 * shifts 8 bytes, not an entry.  Empty nodes do not exist.
 */
#ifndef PLANETREE_TREE_H
#define PLANETREE_TREE_H

#include "core/trees/entry.h"
#include "core/trees/frame.h"

/*
 * A code is three 9-bit steps, each below a clear guard bit.  A subtraction
 * borrows from the guard, which compares all three axes at once.
 */
#define CODE_FIELD_BITS (FRAME_STEP_BITS + 1)
#define CODE_GUARDS 0x20080200U
#define CODE_LAST 0x1ff7fdffU

typedef struct Mark
{
	uint32_t code;
	ArenaRef entry;
} Mark;

static inline uint32_t
code_axis(uint32_t code, int axis)
{
	return code >> (2 - axis) * CODE_FIELD_BITS & (FRAME_CELL_STEPS - 1);
}

static inline bool
code_between(uint32_t code, uint32_t low, uint32_t high)
{
	return (((code | CODE_GUARDS) - low) & ((high | CODE_GUARDS) - code) &
			CODE_GUARDS) == CODE_GUARDS;
}

/* Bounds on everything below a node, in trees with layers or reach. */
typedef struct NodeSummary
{
	uint64_t layers;
	float	 reach;
	float	 other_reach; /* without the child named by detail, or long entries */
} NodeSummary;

/* A slot of the table.  It is free if children, or both leaf fields, are 0. */
typedef struct TreeNode
{
	uint64_t name : 52;
	uint64_t detail : 12; /* a leaf's size class, or the child of longest reach */
	union
	{
		uint64_t children;
		struct
		{
			ArenaRef marks;
			uint32_t count;
		} leaf;
	} u;
	NodeSummary summary[];
} TreeNode;

typedef struct Tree
{
	Frame	 frame;
	size_t	 bytes;		 /* of the table and the marks */
	uint32_t count;		 /* entries */
	uint32_t removals;	 /* ever; wraps around */
	uint32_t nodes;		 /* slots in use; at most half */
	ArenaRef table;		 /* ARENA_NULL while the tree is empty */
	uint16_t bottom;	 /* no leaf has had a lesser z */
	uint16_t top;		 /* nor a greater */
	uint8_t	 table_bits; /* log2 of the number of slots */
	uint8_t	 slot_bits;	 /* log2 of a slot's size */
	uint8_t	 fields;	 /* ENTRY_LAYERS and ENTRY_REACH, if summarized */
} Tree;

static inline size_t
tree_home(const Tree *tree, NodeName name)
{
	uint64_t mixed = (name ^ name >> 23) * 0x9e3779b97f4a7c15;

	return (size_t) (mixed >> (64 - tree->table_bits));
}

static inline TreeNode *
tree_slot(const Arena *arena, const Tree *tree, size_t slot)
{
	return (TreeNode *) ((char *) arena_at(arena, tree->table) +
						 (slot << tree->slot_bits));
}

/* The node with this name, or the free slot for it.  The tree has a table. */
static inline TreeNode *
tree_probe(const Arena *arena, const Tree *tree, NodeName name)
{
	size_t last = ((size_t) 1 << tree->table_bits) - 1;

	for (size_t slot = tree_home(tree, name);; slot = (slot + 1) & last)
	{
		TreeNode *node = tree_slot(arena, tree, slot);

		if (node->u.children == 0 || node->name == name)
			return node;
	}
}

static inline TreeNode *
tree_find(const Arena *arena, const Tree *tree, NodeName name)
{
	TreeNode *node;

	if (tree->table == ARENA_NULL)
		return NULL;
	node = tree_probe(arena, tree, name);
	return node->u.children != 0 ? node : NULL;
}

static inline void
tree_prefetch(const Arena *arena, const Tree *tree, NodeName name)
{
	if (tree->table != ARENA_NULL)
		__builtin_prefetch(tree_slot(arena, tree, tree_home(tree, name)));
}

static inline Mark *
leaf_marks(const Arena *arena, const TreeNode *leaf)
{
	return arena_at(arena, leaf->u.leaf.marks);
}

static inline size_t
leaf_capacity(const TreeNode *leaf)
{
	return arena_class_size(leaf->detail) / sizeof(Mark);
}

/*
 * In each leaf, the entries that reach farther than this come first.  So a
 * distant search can leave out the rest, even if they are a pile.
 */
static inline double
tree_long_reach(const Tree *tree)
{
	return tree->frame.extent * (4.0 / FRAME_HALF_CELLS);
}

static inline bool
tree_is_long(const Tree *tree, const Entry *entry)
{
	return (tree->fields & ENTRY_REACH) &&
		   *entry_reach(entry, tree->fields) > tree_long_reach(tree);
}

/*
 * Cut a range down to the layers of cells that are in use.  Most worlds are thin,
 * so a search that spans every z can then start near the leaves.
 */
static inline void
tree_clip(const Tree *tree, StepRange *range)
{
	uint32_t lo = (uint32_t) tree->bottom << FRAME_STEP_BITS;
	uint32_t hi = (uint32_t) tree->top << FRAME_STEP_BITS;

	range->lo[2] = range->lo[2] < lo ? lo : range->lo[2] > hi ? hi : range->lo[2];
	range->hi[2] = range->hi[2] < lo ? lo : range->hi[2] > hi ? hi : range->hi[2];
}

/* Where an item goes. */
typedef struct TreeSpot
{
	NodeName leaf;
	uint32_t code;
} TreeSpot;

static inline TreeSpot
tree_spot(const Tree *tree, const double pos[3])
{
	TreeSpot spot = {0, 0};

	for (int i = 0; i < 3; i++)
	{
		uint32_t step = frame_step(&tree->frame, i, pos[i]);

		spot.leaf = spot.leaf << 16 | step >> FRAME_STEP_BITS;
		spot.code = spot.code << CODE_FIELD_BITS | (step & (FRAME_CELL_STEPS - 1));
	}
	return spot;
}

extern void		tree_init(Tree *tree, const Frame *frame, unsigned fields);
extern bool		tree_insert(Arena *arena, Tree *tree, ArenaRef ref, TreeSpot spot);
extern void		tree_remove(Arena *arena, Tree *tree, NodeName name, uint32_t slot);
extern uint32_t tree_count_long(const Arena *arena, const Tree *tree,
								const TreeNode *leaf);
extern NodeName tree_first_leaf(const Arena *arena, const Tree *tree);

#endif /* PLANETREE_TREE_H */
