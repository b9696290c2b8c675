/*
 * node_table.c
 *		Growing and shrinking a table of nodes.
 *
 * An addition gets its memory first, with table_reserve().  A removal needs none:
 * segments merge, and the directory halves, in place.
 */
#include "core/trees/node_table.h"

#include <string.h>

#include "core/base/contract.h"

/* The log2 of the bytes in a segment of the usual size. */
#define SEGMENT_SIZE_BITS 13

/* TableSegment.count has room for no more. */
#define MAX_SEGMENT_BITS 16

/*
 * A lone segment does not shrink below this, so that a few busy rows do not churn
 * it.
 */
#define MIN_SHRUNK_BITS 5

static size_t
slot_count(const TableSegment *segment)
{
	return (size_t) 1 << segment->bits;
}

static int
usual_bits(const NodeTable *table)
{
	return SEGMENT_SIZE_BITS - table_slot_bits(table);
}

/* How many elements of the directory name a segment of this depth. */
static size_t
span_of(const NodeTable *table, int depth)
{
	return (size_t) 1 << (table->depth - depth);
}

static TableSegment *
directory_of(const Arena *arena, const NodeTable *table)
{
	return table_segment(arena, table, 0);
}

/* The first of the elements that name the segment for this hash. */
static TableSegment *
first_element(const Arena *arena, const NodeTable *table, uint64_t hash)
{
	TableSegment *segment = table_segment(arena, table, hash);

	return segment - ((size_t) (segment - directory_of(arena, table)) &
					  (span_of(table, segment->depth) - 1));
}

/* Write a segment to all its elements, of which this is the first. */
static void
publish(const NodeTable *table, TableSegment *first, TableSegment segment)
{
	for (size_t i = 0; i < span_of(table, segment.depth); i++)
		first[i] = segment;
}

static void
copy_node(const NodeTable *table, TreeNode *to, const TreeNode *from)
{
	*to = *from;
	if (table->summarized)
		to->summary[0] = from->summary[0];
}

/* Move all the nodes of one segment to another, and free its slots. */
static void
pour(Arena *arena, const NodeTable *table, TableSegment *to, const TableSegment *from)
{
	for (size_t slot = 0; slot < slot_count(from); slot++)
	{
		const TreeNode *node = segment_slot(arena, table, from, slot);

		if (node->u.children != 0)
			copy_node(table, segment_probe(arena, table, to, node->name), node);
	}
	to->count += from->count;
	arena_free(arena, from->slots);
}

/* Free a slot, and shift the rest of its run back so that no tombstone is needed. */
static void
vacate(const Arena *arena, const NodeTable *table, TableSegment *segment, size_t gap)
{
	size_t last = slot_count(segment) - 1;

	for (size_t slot = (gap + 1) & last;; slot = (slot + 1) & last)
	{
		const TreeNode *next = segment_slot(arena, table, segment, slot);

		if (next->u.children == 0)
			break;
		if (((slot - segment_home(segment, table_hash(next->name))) & last) >=
			((slot - gap) & last))
		{
			copy_node(table, segment_slot(arena, table, segment, gap), next);
			gap = slot;
		}
	}
	segment_slot(arena, table, segment, gap)->u.children = 0;
	segment->count--;
}

static bool
make_segment(Arena *arena, const NodeTable *table, int depth, int bits,
			 TableSegment *segment)
{
	*segment = (TableSegment){
		.slots = arena_alloc_zero(arena, (size_t) 1 << (bits + table_slot_bits(table))),
		.depth = (uint8_t) depth,
		.bits = (uint8_t) bits};
	return segment->slots != ARENA_NULL;
}

static bool
resize_segment(Arena *arena, const NodeTable *table, TableSegment *first, int bits)
{
	TableSegment resized;

	if (!make_segment(arena, table, first->depth, bits, &resized))
		return false;
	if (first->slots != ARENA_NULL)
		pour(arena, table, &resized, first);
	publish(table, first, resized);
	return true;
}

static bool
double_directory(Arena *arena, NodeTable *table)
{
	size_t				length = (size_t) 2 << table->depth;
	ArenaRef			ref = arena_alloc(arena, length * sizeof(TableSegment));
	const TableSegment *old = directory_of(arena, table);

	if (ref == ARENA_NULL)
		return false;
	for (size_t i = 0; i < length; i++)
		((TableSegment *) arena_at(arena, ref))[i] = old[i / 2];
	if (table->depth > 0)
		arena_free(arena, table->directory);
	table->directory = ref;
	table->depth++;
	table->deepest = 0;
	return true;
}

/* The directory keeps its memory, which is a thousandth of what the table had. */
static void
halve_directory(Arena *arena, NodeTable *table)
{
	TableSegment *directory = directory_of(arena, table);

	table->depth--;
	for (size_t i = 0; i < (size_t) 1 << table->depth; i++)
	{
		directory[i] = directory[2 * i];
		table->deepest += directory[i].depth == table->depth;
	}
	if (table->depth == 0)
	{
		table->only = directory[0];
		arena_free(arena, table->directory);
		table->directory = ARENA_NULL;
	}
}

/* Move to a new segment the nodes whose hashes have the next bit set. */
static bool
split_segment(Arena *arena, NodeTable *table, uint64_t hash)
{
	TableSegment  low = *first_element(arena, table, hash);
	TableSegment  high;
	TableSegment *first;

	if ((low.depth == table->depth && !double_directory(arena, table)) ||
		!make_segment(arena, table, low.depth + 1, low.bits, &high))
		return false;
	first = first_element(arena, table, hash);
	low.depth++;

	for (size_t slot = 0; slot < slot_count(&low); slot++)
	{
		const TreeNode *node = segment_slot(arena, table, &low, slot);

		while (node->u.children != 0 &&
			   (table_hash(node->name) >> (64 - low.depth) & 1))
		{
			copy_node(table, segment_probe(arena, table, &high, node->name), node);
			high.count++;
			vacate(arena, table, &low, slot);
		}
	}
	publish(table, first, low);
	publish(table, first + span_of(table, low.depth), high);
	table->deepest += low.depth == table->depth ? 2 : 0;
	return true;
}

/*
 * Names could be chosen so that their hashes share many leading bits.  Splitting on
 * and on would then cost a huge directory, so we enlarge that one segment instead.
 */
static bool
should_split(const NodeTable *table, const TableSegment *segment)
{
	return segment->bits == MAX_SEGMENT_BITS ||
		   (segment->bits >= usual_bits(table) &&
			(segment->depth < table->depth ||
			 (size_t) 1 << table->depth <= table->count / 16));
}

/*
 * Make room for these few names, which the caller then adds.  False if there is
 * none.
 */
bool
table_reserve(Arena *arena, NodeTable *table, const NodeName *names, int count)
{
	if (table->count == 0)
	{
		int bits = 1;

		while (1 << bits < 2 * count)
			bits++;
		return resize_segment(arena, table, &table->only, bits);
	}

	for (int i = 0; i < count;)
	{
		uint64_t	  hash = table_hash(names[i]);
		TableSegment *segment = first_element(arena, table, hash);

		if (2 * ((size_t) segment->count + count) <= slot_count(segment))
			i++;
		else if (!(should_split(table, segment)
					   ? split_segment(arena, table, hash)
					   : resize_segment(arena, table, segment, segment->bits + 1)))
			return false;
	}
	return true;
}

/* Add a reserved name.  The caller must make u nonzero before using the table again. */
TreeNode *
table_add(const Arena *arena, NodeTable *table, NodeName name)
{
	TableSegment *segment = first_element(arena, table, table_hash(name));
	TreeNode	 *node = segment_probe(arena, table, segment, name);

	CORE_ASSERT(node->u.children == 0 &&
				2 * (size_t) segment->count < slot_count(segment));
	node->name = name;
	node->detail = 0;
	if (table->summarized)
		node->summary[0] = (NodeSummary){0, 0, 0};
	segment->count++;
	table->count++;
	return node;
}

/* Merge a segment with its buddy if they would fill at most 3/8 of one. */
static bool
merge_segment(Arena *arena, NodeTable *table, uint64_t hash)
{
	TableSegment *directory = directory_of(arena, table);
	TableSegment *segment = first_element(arena, table, hash);
	size_t		  span = span_of(table, segment->depth);
	TableSegment *low = directory + ((size_t) (segment - directory) & ~span);
	TableSegment  merged = *low;

	if (segment->depth == 0 || low[0].depth != low[span].depth ||
		8 * ((size_t) low[0].count + low[span].count) > 3 * slot_count(low))
		return false;

	pour(arena, table, &merged, &low[span]);
	table->deepest -= merged.depth == table->depth ? 2 : 0;
	merged.depth--;
	publish(table, low, merged);
	while (table->deepest == 0 && table->depth > 0)
		halve_directory(arena, table);
	return true;
}

/* Shrink a lone segment that is under 3/16 full.  False if there is no room. */
static bool
shrink_lone_segment(Arena *arena, NodeTable *table)
{
	int bits = table->only.bits;

	if (table->depth > 0)
		return true;
	while (bits > MIN_SHRUNK_BITS && 16 * (size_t) table->count < (size_t) 3 << bits)
		bits--;
	return bits == table->only.bits || resize_segment(arena, table, &table->only, bits);
}

/* Remove a node.  A table that loses its last node holds no memory. */
void
table_remove(Arena *arena, NodeTable *table, const TreeNode *node)
{
	uint64_t	  hash = table_hash(node->name);
	TableSegment *segment = first_element(arena, table, hash);

	vacate(arena, table, segment,
		   (size_t) ((const char *) node - (char *) arena_at(arena, segment->slots)) >>
			   table_slot_bits(table));
	table->count--;
	while (table->depth > 0 && merge_segment(arena, table, hash))
		;

	if (table->count == 0)
	{
		/* A split that failed for lack of room can leave segments unmerged. */
		for (size_t i = 0; i < (size_t) 1 << table->depth;
			 i += span_of(table, segment->depth))
		{
			segment = directory_of(arena, table) + i;
			arena_free(arena, segment->slots);
		}
		if (table->depth > 0)
			arena_free(arena, table->directory);
		*table = (NodeTable){.summarized = table->summarized};
	}
	else if (!shrink_lone_segment(arena, table))
		arena->state->excess_bytes += (size_t) 2 << table_slot_bits(table);
}

/* Shrink and gather the part of a table that holds this name.  False if out of room. */
bool
table_compact(Arena *arena, NodeTable *table, NodeName name)
{
	TableSegment *first;

	if (table->depth > 0 ? !arena_gather(arena, &table->directory)
						 : !shrink_lone_segment(arena, table))
		return false;
	first = first_element(arena, table, table_hash(name));
	if (!arena_gather(arena, &first->slots))
		return false;
	publish(table, first, *first);
	return true;
}

/* The segment for a hash, or NULL if the table is empty or too damaged to read. */
static const TableSegment *
readable_segment(const Arena *arena, const NodeTable *table, uint64_t hash)
{
	const TableSegment *segment;

	if (table->count == 0 || table->depth >= 32 ||
		(table->depth > 0 &&
		 !arena_holds(arena, table->directory, sizeof(TableSegment) << table->depth)))
		return NULL;
	segment = table_segment(arena, table, hash);
	if (segment->bits == 0 || segment->bits > MAX_SEGMENT_BITS ||
		segment->depth > table->depth ||
		!arena_holds(arena, segment->slots,
					 slot_count(segment) << table_slot_bits(table)))
		return NULL;
	return segment;
}

/* As table_find(), but safe on a damaged table. */
TreeNode *
table_find_warily(const Arena *arena, const NodeTable *table, NodeName name)
{
	uint64_t			hash = table_hash(name);
	const TableSegment *segment = readable_segment(arena, table, hash);

	for (size_t i = 0; segment != NULL && i < slot_count(segment); i++)
	{
		TreeNode *node =
			segment_slot(arena, table, segment,
						 (segment_home(segment, hash) + i) & (slot_count(segment) - 1));

		if (node->u.children == 0)
			break;
		if (node->name == name)
			return node;
	}
	return NULL;
}

/*
 * The node with the least hash that is at least from, or NULL.  This order does not
 * change as the table grows or shrinks.  It is safe on a damaged table.
 */
TreeNode *
table_next_warily(const Arena *arena, const NodeTable *table, uint64_t from)
{
	const TableSegment *segment;

	while ((segment = readable_segment(arena, table, from)) != NULL)
	{
		TreeNode *best = NULL;
		uint64_t  least = UINT64_MAX;

		for (size_t slot = 0; slot < slot_count(segment); slot++)
		{
			TreeNode *node = segment_slot(arena, table, segment, slot);
			uint64_t  hash = table_hash(node->name);

			if ((node->u.children != 0) & (hash >= from) & (hash <= least))
			{
				best = node;
				least = hash;
			}
		}
		from |= UINT64_MAX >> segment->depth;
		if (best != NULL || from++ == UINT64_MAX)
			return best;
	}
	return NULL;
}
