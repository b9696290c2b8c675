/*
 * tree.c
 *		Insertion into and removal from one tree.
 *
 * Both go straight to the leaf.  Ancestors change only when a leaf appears or
 * empties, or its summary changes.  An insertion gets its memory before it
 * changes any content, and a removal needs none.
 */
#include "core/trees/tree.h"

#include "core/trees/summary.h"

/* The marks in a full leaf of a pile or a bin, and the numbers of those leaves. */
#define NUMBERED_LEAF_MARKS 128
#define LAST_LEAF_NUMBER (UINT32_MAX >> LEAF_INDEX_BITS)

/* Give a leaf room for about a quarter more than count marks. */
static bool
resize_leaf(Arena *arena, TreeNode *leaf, size_t count)
{
	size_t	 room = count + count / 4 + 1;
	size_t	 size = (room <= LEAF_MAX_MARKS ? room : LEAF_MAX_MARKS + 1) * sizeof(Mark);
	ArenaRef nests = leaf_nests(arena, leaf);
	ArenaRef marks = arena_resize(arena, leaf->u.leaf.marks, size,
								  leaf->u.leaf.count * sizeof(Mark));

	if (marks == ARENA_NULL)
		return false;
	leaf->u.leaf.marks = marks;
	leaf->detail = arena_class_of(size);
	if (leaf->u.leaf.has_nests)
		*leaf_nest_link(arena, leaf) = nests;
	return true;
}

static bool
leaf_is_oversized(const TreeNode *leaf)
{
	return leaf_capacity(leaf) >= 2 * (size_t) leaf->u.leaf.count + 2;
}

/* Shrink a leaf's marks, or move them out of a sparse chunk.  False if out of room. */
bool
tree_compact_leaf(Arena *arena, TreeNode *leaf)
{
	if (leaf_is_oversized(leaf))
		return resize_leaf(arena, leaf, leaf->u.leaf.count);
	return arena_gather(arena, &leaf->u.leaf.marks);
}

/* Add nodes above the root until it covers this leaf.  False if out of room. */
static bool
raise_root(Arena *arena, Tree *tree, NodeName leaf)
{
	while (node_ancestor(leaf, node_level(tree->root)) != tree->root)
	{
		NodeName  name = node_parent(tree->root);
		TreeNode *node;

		if (!table_reserve(arena, &tree->table, &name, 1))
			return false;
		node = table_add(arena, &tree->table, name);
		node->u.children = (uint64_t) 1 << node_index(tree->root);
		if (tree->table.summarized)
			summary_adopt(node, tree_get(arena, tree, tree->root));
		tree->root = name;
	}
	return true;
}

/* Make an empty leaf and the ancestors that it lacks.  NULL if out of room. */
static TreeNode *
create_leaf(Arena *arena, Tree *tree, NodeName name, size_t room)
{
	bool	  is_first = tree_is_vacant(tree);
	NodeName  missing[NODE_ROOT_LEVEL + 1] = {name};
	int		  count = 1;
	ArenaRef  marks;
	TreeNode *leaf;

	if (!is_first && !raise_root(arena, tree, name))
		return NULL;
	while (!is_first && tree_find(arena, tree, node_parent(missing[count - 1])) == NULL)
	{
		missing[count] = node_parent(missing[count - 1]);
		count++;
	}
	marks = arena_alloc(arena, room * sizeof(Mark));
	if (marks == ARENA_NULL)
		return NULL;
	if (!table_reserve(arena, &tree->table, missing, count))
	{
		arena_free(arena, marks);
		return NULL;
	}

	if (is_first)
		tree->root = name;
	else
		tree_get(arena, tree, node_parent(missing[count - 1]))->u.children |=
			(uint64_t) 1 << node_index(missing[count - 1]);
	for (int i = 1; i < count; i++)
		table_add(arena, &tree->table, missing[i])->u.children =
			(uint64_t) 1 << node_index(missing[i - 1]);
	leaf = table_add(arena, &tree->table, name);
	leaf->detail = arena_class_of(room * sizeof(Mark));
	leaf->u.leaf.marks = marks;

	for (int i = 0; i < 3; i++)
	{
		uint16_t cell = (uint16_t) node_axis(name, i);

		tree->lo[i] = is_first || cell < tree->lo[i] ? cell : tree->lo[i];
		tree->hi[i] = is_first || cell > tree->hi[i] ? cell : tree->hi[i];
	}
	return leaf;
}

/*
 * Choose the spot for a new entry of a pile or a bin, and return its leaf if that
 * exists.  Once the numbers have wrapped around, the next leaf may be full too.  We
 * then jump, because full leaves come in long runs.
 */
TreeNode *
tree_open_leaf(const Arena *arena, Tree *tree, TreeSpot *spot)
{
	CORE_ASSERT(tree->kind != TREE_GRID);
	for (uint32_t stride = 1;; stride = 0x4f1bbd)
	{
		TreeNode *leaf;

		*spot = (TreeSpot){numbered_leaf(tree->open_leaf), 0};
		leaf = tree_find(arena, tree, spot->leaf);
		if (leaf == NULL || leaf->u.leaf.count < NUMBERED_LEAF_MARKS)
			return leaf;
		tree->open_leaf = (tree->open_leaf + stride) & LAST_LEAF_NUMBER;
	}
}

/* How many of a leaf's entries have a long reach. */
uint32_t
tree_count_long(const Arena *arena, const Tree *tree, const TreeNode *leaf)
{
	uint32_t low = 0;
	uint32_t high = leaf->u.leaf.count;

	while (low < high)
	{
		uint32_t middle = low + (high - low) / 2;

		if (tree_is_long(tree, arena_at(arena, leaf_marks(arena, leaf)[middle].entry)))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The part of an entry's slot that is the same throughout its leaf. */
static uint32_t
slot_base(const Tree *tree, NodeName leaf)
{
	return tree->kind == TREE_GRID ? 0 : (uint32_t) node_path(leaf) << LEAF_INDEX_BITS;
}

static void
move_mark(const Arena *arena, Mark *marks, uint32_t base, uint32_t from, uint32_t to)
{
	if (from != to)
	{
		marks[to] = marks[from];
		((Entry *) arena_at(arena, marks[to].entry))->slot = base | to;
	}
}

/*
 * Give an entry a mark at a spot, and set its slot.  leaf is the spot's, and not full,
 * or NULL if there is none yet.  False, with no change of content, if out of room.
 */
bool
tree_insert(Arena *arena, Tree *tree, TreeNode *leaf, TreeSpot spot, ArenaRef ref)
{
	Entry	*entry = arena_at(arena, ref);
	uint32_t base = tree->kind == TREE_GRID ? 0 : tree->open_leaf << LEAF_INDEX_BITS;
	uint32_t index;

	CORE_ASSERT(!tree->draining && base == slot_base(tree, spot.leaf));
	if (leaf == NULL)
	{
		/* A pile or a bin that has filled one leaf will probably fill the next. */
		leaf = create_leaf(arena, tree, spot.leaf, base != 0 ? NUMBERED_LEAF_MARKS : 2);
		if (leaf == NULL)
			return false;
	}
	else if (leaf->u.leaf.count == leaf_capacity(leaf) &&
			 !resize_leaf(arena, leaf, (size_t) leaf->u.leaf.count + 1))
		return false;
	CORE_ASSERT(leaf->name == spot.leaf && leaf->u.leaf.count < LEAF_MAX_MARKS &&
				leaf->u.leaf.count < leaf_capacity(leaf));

	index = tree_is_long(tree, entry) ? tree_count_long(arena, tree, leaf)
									  : leaf->u.leaf.count;
	move_mark(arena, leaf_marks(arena, leaf), base, index, leaf->u.leaf.count++);
	leaf_marks(arena, leaf)[index] = (Mark){spot.code, ref};
	entry->slot = base | index;

	if (tree->table.summarized)
		summary_widen(arena, tree, leaf, summary_of_entry(tree, entry));
	return true;
}

/* Remove a leaf that holds nothing, and the ancestors that it leaves childless. */
static void
destroy_leaf(Arena *arena, Tree *tree, TreeNode *node)
{
	NodeName	name = node->name;
	NodeSummary lost = {0, 0, 0};

	arena_free(arena, node->u.leaf.marks);
	for (;;)
	{
		uint64_t bit = (uint64_t) 1 << node_index(name);

		if (tree->table.summarized)
			lost = node->summary[0];
		table_remove(arena, &tree->table, node);
		if (name == tree->root)
		{
			CORE_ASSERT(tree_is_vacant(tree));
			return;
		}
		name = node_parent(name);
		node = tree_get(arena, tree, name);
		if (node->u.children != bit)
		{
			node->u.children &= ~bit;
			break;
		}
	}
	if (tree->table.summarized)
		summary_tighten(arena, tree, name, lost);
}

/*
 * Remove the mark at this index of this leaf.  Only the last of its kind, long or not,
 * and the leaf's last, change places.  The mark's entry is not written to.
 */
void
tree_remove(Arena *arena, Tree *tree, NodeName name, uint32_t index)
{
	TreeNode	*leaf = tree_get(arena, tree, name);
	Mark		*marks = leaf_marks(arena, leaf);
	const Entry *entry = arena_at(arena, marks[index].entry);
	uint32_t	 hole =
		tree_is_long(tree, entry) ? tree_count_long(arena, tree, leaf) - 1 : index;
	uint32_t count = --leaf->u.leaf.count;

	CORE_ASSERT(index <= hole && hole <= count && count < LEAF_MAX_MARKS);
	tree->removals++;
	if (count == 0 && !leaf->u.leaf.has_nests)
	{
		destroy_leaf(arena, tree, leaf);
		return;
	}

	if (index != count)
	{
		uint32_t base = slot_base(tree, name);

		move_mark(arena, marks, base, hole, index);
		move_mark(arena, marks, base, count, hole);
	}
	if (leaf_is_oversized(leaf) && !resize_leaf(arena, leaf, count))
		arena->state->excess_bytes += 2 * sizeof(Mark);
	if (tree->table.summarized)
		summary_tighten(arena, tree, name, summary_of_entry(tree, entry));
}

/* A leaf's last nested tree is gone.  The leaf goes too, unless it has marks. */
void
tree_close_nests(Arena *arena, Tree *tree, TreeNode *leaf)
{
	CORE_ASSERT(*leaf_nest_link(arena, leaf) == ARENA_NULL);
	leaf->u.leaf.has_nests = 0;
	if (leaf->u.leaf.count == 0)
		destroy_leaf(arena, tree, leaf);
}

/* The first leaf in Morton order.  The tree is not vacant. */
const TreeNode *
tree_first_leaf(const Arena *arena, const Tree *tree)
{
	const TreeNode *node = tree_get(arena, tree, tree->root);

	while (node_level(node->name) > 0)
		node = tree_get(arena, tree,
						node_child(node->name, __builtin_ctzll(node->u.children)));
	return node;
}
