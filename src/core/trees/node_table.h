/*
 * node_table.h
 *		A hash table of nodes that grows and shrinks a little at a time.
 *
 * This is extendible hashing.  The leading bits of a name's hash pick a segment of
 * 8 kB through a directory, and within a segment we use open addressing with linear
 * probing.  A segment splits when it is half full, and merges with its buddy when
 * both would fit in one, so no change rehashes more than one segment.  A small table
 * is a single, smaller segment with no directory.
 *
 * A pointer to a node holds only until the table next changes.
 */
#ifndef PLANETREE_NODE_TABLE_H
#define PLANETREE_NODE_TABLE_H

#include "core/base/arena.h"
#include "core/trees/frame.h"

/*
 * Upper bounds on everything below a node, in trees with layers or reach.
 *
 * One entry with a very long reach would make every search open its whole branch.  So
 * we also bound the reach of the rest.  In an inner node, other_reach leaves out the
 * child whose index is in detail.  In a leaf, it leaves out the long entries (see
 * tree_is_long()) and the nested trees.
 */
typedef struct NodeSummary
{
	uint64_t layers;
	float	 reach;
	float	 other_reach;
} NodeSummary;

/* A slot of the table.  It is free if all of u is zero. */
typedef struct TreeNode
{
	uint64_t name : 52;

	/* In a leaf, the size class of its marks.  Otherwise see NodeSummary. */
	uint64_t detail : 12;
	union
	{
		uint64_t children; /* of an inner node, a bit for each */
		struct
		{
			ArenaRef marks;
			uint16_t count;
			uint16_t has_nests; /* 0 or 1; see leaf_nests() */
		} leaf;
		ArenaRef planes; /* in a forest's table of planes, those with this key */
	} u;
	NodeSummary summary[];
} TreeNode;

/*
 * An element of the directory.  A segment that is shallower than its table is named
 * by several adjacent elements, of which only the first has the count.
 */
typedef struct TableSegment
{
	ArenaRef slots;
	uint16_t count; /* of slots in use */
	uint8_t	 depth; /* leading bits that all its hashes share */
	uint8_t	 bits;	/* log2 of the number of slots */
} TableSegment;

/* All zeroes is an empty table without summaries. */
typedef struct NodeTable
{
	TableSegment only;		/* while depth is 0 */
	ArenaRef	 directory; /* otherwise, 1 << depth segments */
	uint32_t	 count;		/* nodes */
	uint32_t	 deepest;	/* segments as deep as the directory */
	uint8_t		 depth;
	bool		 summarized; /* does each node have a summary? */
} NodeTable;

/* Distinct names have distinct hashes, and only the name 0 has the hash 0. */
static inline uint64_t
table_hash(NodeName name)
{
	return (name ^ name >> 23) * 0x9e3779b97f4a7c15;
}

/* The log2 of the size of a slot. */
static inline int
table_slot_bits(const NodeTable *table)
{
	return table->summarized ? 5 : 4;
}

static inline TableSegment *
table_segment(const Arena *arena, const NodeTable *table, uint64_t hash)
{
	if (table->depth == 0)
		return (TableSegment *) &table->only;
	return (TableSegment *) arena_at(arena, table->directory) +
		   (hash >> (64 - table->depth));
}

/* Where probing starts.  The directory does not use these bits. */
static inline size_t
segment_home(const TableSegment *segment, uint64_t hash)
{
	return (uint32_t) (hash >> 12) >> (32 - segment->bits);
}

static inline TreeNode *
segment_slot(const Arena *arena, const NodeTable *table, const TableSegment *segment,
			 size_t slot)
{
	return (TreeNode *) ((char *) arena_at(arena, segment->slots) +
						 (slot << table_slot_bits(table)));
}

/* The node with this name, or the free slot for it. */
static inline TreeNode *
segment_probe(const Arena *arena, const NodeTable *table, const TableSegment *segment,
			  NodeName name)
{
	size_t last = ((size_t) 1 << segment->bits) - 1;

	for (size_t slot = segment_home(segment, table_hash(name));;
		 slot = (slot + 1) & last)
	{
		TreeNode *node = segment_slot(arena, table, segment, slot);

		if (node->u.children == 0 || node->name == name)
			return node;
	}
}

/* The node with this name, which must exist. */
static inline TreeNode *
table_get(const Arena *arena, const NodeTable *table, NodeName name)
{
	return segment_probe(arena, table, table_segment(arena, table, table_hash(name)),
						 name);
}

/* The node with this name, or NULL. */
static inline TreeNode *
table_find(const Arena *arena, const NodeTable *table, NodeName name)
{
	TreeNode *node;

	if (table->count == 0)
		return NULL;
	node = table_get(arena, table, name);
	return node->u.children != 0 ? node : NULL;
}

static inline void
table_prefetch(const Arena *arena, const NodeTable *table, NodeName name)
{
	if (table->count > 0)
	{
		uint64_t			hash = table_hash(name);
		const TableSegment *segment = table_segment(arena, table, hash);

		prefetch(segment_slot(arena, table, segment, segment_home(segment, hash)));
	}
}

extern bool		 table_reserve(Arena *arena, NodeTable *table, const NodeName *names,
							   int count);
extern TreeNode *table_add(const Arena *arena, NodeTable *table, NodeName name);
extern void		 table_remove(Arena *arena, NodeTable *table, const TreeNode *node);
extern bool		 table_compact(Arena *arena, NodeTable *table, NodeName name);
extern TreeNode *table_find_warily(const Arena *arena, const NodeTable *table,
								   NodeName name);
extern TreeNode *table_next_warily(const Arena *arena, const NodeTable *table,
								   uint64_t from);

#endif /* PLANETREE_NODE_TABLE_H */
