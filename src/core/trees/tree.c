/*
 * tree.c
 *		Insertion into and removal from the 64-way tree.
 *
 * Both go straight to the leaf.  Ancestors change only when a leaf appears or
 * empties, or its summary changes.  An insertion gets its memory before it
 * changes anything, and a removal needs none.
 */
#include "core/trees/tree.h"

#include "core/trees/summary.h"

/* Half of this holds the nine nodes over one entry. */
#define MIN_TABLE_BITS 5

void
tree_init(Tree *tree, const Frame *frame, unsigned fields)
{
	fields &= ENTRY_LAYERS | ENTRY_REACH;
	*tree = (Tree){.frame = *frame,
				   .bottom = UINT16_MAX,
				   .slot_bits = fields != 0 ? 5 : 4,
				   .fields = (uint8_t) fields};
}

static size_t
table_size(const Tree *tree)
{
	return tree->table == ARENA_NULL
			   ? 0
			   : (size_t) 1 << (tree->table_bits + tree->slot_bits);
}

static void
copy_node(const Tree *tree, TreeNode *to, const TreeNode *from)
{
	*to = *from;
	if (tree->fields != 0)
		to->summary[0] = from->summary[0];
}

static bool
resize_table(Arena *arena, Tree *tree, int bits)
{
	Tree	 old = *tree;
	ArenaRef table = arena_alloc_zero(arena, (size_t) 1 << (bits + tree->slot_bits));

	if (table == ARENA_NULL)
		return false;
	tree->table = table;
	tree->table_bits = (uint8_t) bits;
	tree->bytes += table_size(tree) - table_size(&old);
	if (old.table == ARENA_NULL)
		return true;

	for (size_t slot = 0; slot < (size_t) 1 << old.table_bits; slot++)
	{
		const TreeNode *node = tree_slot(arena, &old, slot);

		if (node->u.children != 0)
			copy_node(tree, tree_probe(arena, tree, node->name), node);
	}
	arena_free(arena, old.table);
	return true;
}

static void
claim_slot(Tree *tree, TreeNode *node, NodeName name)
{
	node->name = name;
	node->detail = 0;
	if (tree->fields != 0)
		node->summary[0] = (NodeSummary){0, 0, 0};
	tree->nodes++;
}

/* Free a slot, and close the gap in its run so that no tombstone is needed. */
static void
vacate_slot(const Arena *arena, Tree *tree, const TreeNode *node)
{
	size_t last = ((size_t) 1 << tree->table_bits) - 1;
	size_t gap = (size_t) ((const char *) node - (char *) tree_slot(arena, tree, 0)) >>
				 tree->slot_bits;

	for (size_t slot = (gap + 1) & last;; slot = (slot + 1) & last)
	{
		const TreeNode *next = tree_slot(arena, tree, slot);

		if (next->u.children == 0)
			break;
		if (((slot - tree_home(tree, next->name)) & last) >= ((slot - gap) & last))
		{
			copy_node(tree, tree_slot(arena, tree, gap), next);
			gap = slot;
		}
	}
	tree_slot(arena, tree, gap)->u.children = 0;
	tree->nodes--;
}

/* Give a leaf room for a quarter more than count, or half more for a growing pile. */
static bool
resize_leaf(Arena *arena, Tree *tree, TreeNode *leaf, size_t count)
{
	size_t spare = count > leaf_capacity(leaf) && count > 4096 ? count / 2 : count / 4;
	size_t size = (count + spare + 1) * sizeof(Mark);
	ArenaRef marks = arena_resize(arena, leaf->u.leaf.marks, size,
								  leaf->u.leaf.count * sizeof(Mark));

	if (marks == ARENA_NULL)
		return false;
	tree->bytes += arena_round(size) - arena_class_size(leaf->detail);
	leaf->u.leaf.marks = marks;
	leaf->detail = arena_class_of(size);
	return true;
}

static TreeNode *
create_leaf(Arena *arena, Tree *tree, NodeName name)
{
	size_t	  size = 2 * sizeof(Mark);
	ArenaRef  marks = arena_alloc(arena, size);
	TreeNode *leaf;

	if (marks == ARENA_NULL)
		return NULL;
	if (((size_t) tree->nodes + NODE_ROOT_LEVEL + 1) * 2 > (size_t) 1
															   << tree->table_bits &&
		!resize_table(arena, tree,
					  tree->table == ARENA_NULL ? MIN_TABLE_BITS
												: tree->table_bits + 1))
	{
		arena_free(arena, marks);
		return NULL;
	}

	leaf = tree_probe(arena, tree, name);
	claim_slot(tree, leaf, name);
	leaf->detail = arena_class_of(size);
	leaf->u.leaf.marks = marks;
	tree->bytes += size;
	if (node_axis(name, 2) < tree->bottom)
		tree->bottom = (uint16_t) node_axis(name, 2);
	if (node_axis(name, 2) > tree->top)
		tree->top = (uint16_t) node_axis(name, 2);

	for (bool is_new = true; is_new && name != NODE_ROOT; name = node_parent(name))
	{
		TreeNode *parent = tree_probe(arena, tree, node_parent(name));

		is_new = parent->u.children == 0;
		if (is_new)
			claim_slot(tree, parent, node_parent(name));
		parent->u.children |= (uint64_t) 1 << node_index(name);
	}
	return leaf;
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

static void
move_mark(const Arena *arena, Mark *marks, uint32_t from, uint32_t to)
{
	if (from != to)
	{
		marks[to] = marks[from];
		((Entry *) arena_at(arena, marks[to].entry))->slot = to;
	}
}

/* Link an entry in, and set its slot.  False, with no change, if out of room. */
bool
tree_insert(Arena *arena, Tree *tree, ArenaRef ref, TreeSpot spot)
{
	Entry	 *entry = arena_at(arena, ref);
	TreeNode *node = tree_find(arena, tree, spot.leaf);

	if (node == NULL)
	{
		node = create_leaf(arena, tree, spot.leaf);
		if (node == NULL)
			return false;
	}
	else if (node->u.leaf.count == leaf_capacity(node) &&
			 !resize_leaf(arena, tree, node, (size_t) node->u.leaf.count + 1))
		return false;

	entry->slot = tree_is_long(tree, entry) ? tree_count_long(arena, tree, node)
											: node->u.leaf.count;
	move_mark(arena, leaf_marks(arena, node), entry->slot, node->u.leaf.count++);
	leaf_marks(arena, node)[entry->slot] = (Mark){spot.code, ref};
	tree->count++;

	if (tree->fields != 0)
		summary_widen(arena, tree, node, entry);
	return true;
}

/* Remove an empty leaf and the ancestors that it leaves empty. */
static void
destroy_leaf(Arena *arena, Tree *tree, TreeNode *node)
{
	NodeName	name = node->name;
	NodeSummary lost = {0, 0, 0};

	tree->bytes -= arena_class_size(node->detail);
	arena_free(arena, node->u.leaf.marks);
	if (tree->count == 0)
	{
		Frame frame = tree->frame;

		arena_free(arena, tree->table);
		tree_init(tree, &frame, tree->fields);
		return;
	}

	do
	{
		uint64_t bit = (uint64_t) 1 << node_index(name);

		if (tree->fields != 0)
			lost = node->summary[0];
		vacate_slot(arena, tree, node);
		name = node_parent(name);
		node = tree_probe(arena, tree, name);
		node->u.children &= ~bit;
	} while (node->u.children == 0);

	if (tree->fields != 0)
		summary_tighten(arena, tree, name, lost);
	if (tree->table_bits > MIN_TABLE_BITS &&
		(size_t) tree->nodes * 8 < (size_t) 1 << tree->table_bits)
		(void) resize_table(arena, tree, tree->table_bits - 1);
}

/*
 * Unlink the entry in this slot of this leaf.  Only the last of its kind, long or not,
 * and the leaf's last, change places.
 */
void
tree_remove(Arena *arena, Tree *tree, NodeName name, uint32_t slot)
{
	TreeNode	*leaf = tree_probe(arena, tree, name);
	Mark		*marks = leaf_marks(arena, leaf);
	const Entry *entry = arena_at(arena, marks[slot].entry);
	uint32_t	 hole =
		tree_is_long(tree, entry) ? tree_count_long(arena, tree, leaf) - 1 : slot;
	uint32_t count = --leaf->u.leaf.count;

	tree->count--;
	tree->removals++;
	if (count == 0)
	{
		destroy_leaf(arena, tree, leaf);
		return;
	}

	move_mark(arena, marks, hole, slot);
	move_mark(arena, marks, count, hole);
	if (leaf_capacity(leaf) >= 2 * (size_t) count + 2)
		(void) resize_leaf(arena, tree, leaf, count);
	if (tree->fields != 0)
		summary_tighten(arena, tree, name, summary_of_entry(tree, entry));
}

/* The first leaf in depth-first order.  The tree is not empty. */
NodeName
tree_first_leaf(const Arena *arena, const Tree *tree)
{
	NodeName name = NODE_ROOT;

	while (node_level(name) > 0)
		name = node_child(name,
						  __builtin_ctzll(tree_probe(arena, tree, name)->u.children));
	return name;
}
