/*
 * tree.h
 *		One 64-way tree: a hash table of nodes, found by name.
 *
 * An inner node is the mask of its children.  A leaf is one contiguous array of
 * 8-byte marks.  A mark holds an entry's place in its cell to a 512th, so a
 * search reads only those entries that are all but certain to match, and a move
 * shifts 8 bytes, not an entry.  Empty nodes do not exist.
 *
 * No leaf has more than LEAF_MAX_MARKS marks.  What does not fit goes to trees that
 * are nested in the leaf.  The README has a picture.
 */
#ifndef PLANETREE_TREE_H
#define PLANETREE_TREE_H

#include "core/trees/entry.h"
#include "core/trees/node_table.h"

/* With the link to its nested trees, a full leaf takes 4 kB. */
#define LEAF_INDEX_BITS 9
#define LEAF_MAX_MARKS ((1U << LEAF_INDEX_BITS) - 1)

/* A plane's own trees have depth 0.  A tree of this depth is never a grid. */
#define TREE_MAX_DEPTH 7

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

/* Is each of a code's steps between those of low and high, inclusive? */
static inline bool
code_between(uint32_t code, uint32_t low, uint32_t high)
{
	return (((code | CODE_GUARDS) - low) & ((high | CODE_GUARDS) - code) &
			CODE_GUARDS) == CODE_GUARDS;
}

/*
 * Only a grid sorts its entries by place.  The other kinds fill numbered leaves one
 * after another; their codes are 0, and they have no nested trees.
 */
typedef enum TreeKind
{
	TREE_GRID, /* a leaf is a cell of the frame */
	TREE_PILE, /* every entry is exactly at the frame's centre */
	TREE_BIN   /* entries that wait for a frame to be chosen */
} TreeKind;

/* The lists on which a tree can wait for forest_tend(). */
typedef enum TreeQueue
{
	QUEUE_NONE,
	QUEUE_DUE,	 /* to be reviewed or drained */
	QUEUE_VACANT /* to be freed */
} TreeQueue;

typedef struct Tree
{
	Frame	  frame;
	NodeTable table;
	uint8_t	  kind;		/* a TreeKind */
	uint8_t	  fields;	/* the optional fields of its entries */
	uint8_t	  depth;	/* how many trees it is nested in */
	bool	  draining; /* it takes no more entries, and those it has are moving out */
	NodeName  root;		/* a node above all leaves; seldom as high as NODE_ROOT */
	uint16_t  lo[3];	/* the box of the cells that have had leaves */
	uint16_t  hi[3];
	float	  long_reach; /* see tree_is_long() */
	uint32_t  total;	  /* entries, with those of nested trees */
	uint32_t  removals;	  /* ever; wraps around */
	uint32_t  open_leaf;  /* the number of the leaf to fill, unless it is a grid */

	/* Its place in the forest. */
	ArenaRef next; /* in the list of its plane, or of its host leaf */
	ArenaRef plane;
	ArenaRef parent;	/* the tree that it is nested in, if any */
	NodeName host_leaf; /* where in that tree */
	uint64_t serial;	/* unique in the forest, and ascending along a list */

	/* For forest_tend(). */
	uint32_t reviewed;	/* total at the last review */
	uint32_t countdown; /* changes until the next */
	ArenaRef survey;	/* the review in progress, if it takes several steps */
	ArenaRef prev_queued;
	ArenaRef next_queued;
	uint8_t	 queue; /* a TreeQueue */
} Tree;

static inline Tree *
tree_at(const Arena *arena, ArenaRef ref)
{
	return arena_at(arena, ref);
}

/* Has it no nodes?  A tree with no entries may still have empty nested trees. */
static inline bool
tree_is_vacant(const Tree *tree)
{
	return tree->table.count == 0;
}

static inline TreeNode *
tree_find(const Arena *arena, const Tree *tree, NodeName name)
{
	return table_find(arena, &tree->table, name);
}

/* A node that must exist. */
static inline TreeNode *
tree_get(const Arena *arena, const Tree *tree, NodeName name)
{
	TreeNode *node = table_get(arena, &tree->table, name);

	CORE_ASSERT(node->u.children != 0);
	return node;
}

static inline void
tree_prefetch(const Arena *arena, const Tree *tree, NodeName name)
{
	table_prefetch(arena, &tree->table, name);
}

static inline Mark *
leaf_marks(const Arena *arena, const TreeNode *leaf)
{
	return arena_at(arena, leaf->u.leaf.marks);
}

static inline size_t
leaf_capacity(const TreeNode *leaf)
{
	return arena_class_size(leaf->detail) / sizeof(Mark) - leaf->u.leaf.has_nests;
}

/* The head of a leaf's list of nested trees, which follows the room for its marks. */
static inline ArenaRef *
leaf_nest_link(const Arena *arena, const TreeNode *leaf)
{
	CORE_ASSERT(leaf->u.leaf.has_nests);
	return &leaf_marks(arena, leaf)[leaf_capacity(leaf)].entry;
}

/* The first of a leaf's nested trees, or ARENA_NULL. */
static inline ArenaRef
leaf_nests(const Arena *arena, const TreeNode *leaf)
{
	return leaf->u.leaf.has_nests ? *leaf_nest_link(arena, leaf) : ARENA_NULL;
}

/*
 * In each leaf, the entries whose reach is more than a few cells come first.  So a
 * distant search can leave out the rest.
 */
static inline bool
tree_is_long(const Tree *tree, const Entry *entry)
{
	return (tree->fields & ENTRY_REACH) &&
		   *entry_reach(entry, tree->fields) > tree->long_reach;
}

/* Does a pile stand on this point? */
static inline bool
tree_is_pile_at(const Tree *tree, const double pos[3])
{
	return tree->kind == TREE_PILE && pos[0] == tree->frame.centre[0] &&
		   pos[1] == tree->frame.centre[1] && pos[2] == tree->frame.centre[2];
}

/*
 * Cut a range down to the cells of a grid that are in use, or return false if it
 * misses them.  Most worlds are thin, so a search that spans every z can then start
 * near the leaves.  What is left lies under the root.
 */
static inline bool
tree_clip(const Tree *tree, StepRange *range)
{
	bool touched = true;

	for (int i = 0; i < 3; i++)
	{
		uint32_t lo = (uint32_t) tree->lo[i] << FRAME_STEP_BITS;
		uint32_t hi = (((uint32_t) tree->hi[i] + 1) << FRAME_STEP_BITS) - 1;

		range->lo[i] = range->lo[i] > lo ? range->lo[i] : lo;
		range->hi[i] = range->hi[i] < hi ? range->hi[i] : hi;
		touched &= range->lo[i] <= range->hi[i];
	}
	return touched;
}

/* Where an item goes. */
typedef struct TreeSpot
{
	NodeName leaf;
	uint32_t code;
} TreeSpot;

static inline TreeSpot
grid_spot(const Tree *tree, const double pos[3])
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

/* In a pile or a bin, the name of a leaf: the one whose node_path() is its number. */
static inline NodeName
numbered_leaf(uint32_t number)
{
	NodeName name = 0;

	for (int level = 0; number != 0; level++, number >>= 6)
		name |= node_name(0, number >> 4 & 3, number >> 2 & 3, number & 3) << 2 * level;
	return name;
}

/* The index of an entry's mark in its leaf. */
static inline uint32_t
entry_index(const Entry *entry)
{
	return entry->slot & LEAF_MAX_MARKS;
}

/* The leaf that has an entry's mark.  Outside a grid, the slot holds its number. */
static inline NodeName
entry_leaf(const Tree *tree, const Entry *entry)
{
	return tree->kind == TREE_GRID ? frame_leaf(&tree->frame, entry->pos)
								   : numbered_leaf(entry->slot >> LEAF_INDEX_BITS);
}

extern TreeNode *tree_open_leaf(const Arena *arena, Tree *tree, TreeSpot *spot);
extern bool		 tree_insert(Arena *arena, Tree *tree, TreeNode *leaf, TreeSpot spot,
							 ArenaRef ref);
extern void		 tree_remove(Arena *arena, Tree *tree, NodeName name, uint32_t index);
extern void		 tree_close_nests(Arena *arena, Tree *tree, TreeNode *leaf);
extern bool		 tree_compact_leaf(Arena *arena, TreeNode *leaf);
extern uint32_t	 tree_count_long(const Arena *arena, const Tree *tree,
								 const TreeNode *leaf);
extern const TreeNode *tree_first_leaf(const Arena *arena, const Tree *tree);

#endif /* PLANETREE_TREE_H */
