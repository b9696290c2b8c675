/*
 * validate.c
 *		Check that a forest is consistent with itself.
 *
 * Each function returns a description of the first fault, or NULL.
 */
#include "core/trees/forest.h"

static const char *
validate_leaf(const Forest *forest, ArenaRef plane, int side, const TreeNode *leaf)
{
	const Tree *tree = &forest_plane_at(forest, plane)->trees[side];
	const Mark *marks = leaf_marks(&forest->arena, leaf);
	uint32_t	nlong;

	if (leaf->u.leaf.count == 0 || leaf->u.leaf.count > leaf_capacity(leaf))
		return "a leaf is empty or overfull";
	nlong = tree_count_long(&forest->arena, tree, leaf);

	for (uint32_t slot = 0; slot < leaf->u.leaf.count; slot++)
	{
		const Entry *entry = arena_at(&forest->arena, marks[slot].entry);
		TreeSpot	 spot = tree_spot(tree, entry->pos);

		if (spot.leaf != leaf->name || spot.code != marks[slot].code)
			return "an entry is in the wrong cell";
		if (entry->plane != plane || entry->side != side || entry->slot != slot)
			return "an entry does not lead back to its leaf";
		if (tree_is_long(tree, entry) != (slot < nlong))
			return "a leaf's long reaches do not come first";
		if (forest_find(forest, entry->block, entry->offset) != entry)
			return "an entry cannot be found by its TID";
		if (((tree->fields & ENTRY_LAYERS) &&
			 (*entry_layers(entry, tree->fields) & ~leaf->summary->layers) != 0) ||
			((tree->fields & ENTRY_REACH) &&
			 *entry_reach(entry, tree->fields) >
				 (slot < nlong ? leaf->summary->reach : leaf->summary->other_reach)))
			return "a leaf's summary leaves out an entry";
	}
	return NULL;
}

static const char *
validate_links(const Forest *forest, const Tree *tree, const TreeNode *node)
{
	unsigned		index = node_index(node->name);
	const TreeNode *parent;

	if (tree_find(&forest->arena, tree, node->name) != node)
		return "a node cannot be found by its name";
	for (unsigned i = 0; i < 64 && node_level(node->name) > 0; i++)
	{
		if ((node->u.children >> i & 1) &&
			tree_find(&forest->arena, tree, node_child(node->name, i)) == NULL)
			return "a node's child is missing";
	}
	if (node->name == NODE_ROOT)
		return NULL;

	parent = tree_find(&forest->arena, tree, node_parent(node->name));
	if (parent == NULL || !(parent->u.children >> index & 1))
		return "a node is not in its parent's mask";
	if (tree->fields != 0 &&
		((node->summary->layers & ~parent->summary->layers) != 0 ||
		 node->summary->reach > (index == parent->detail
									 ? parent->summary->reach
									 : parent->summary->other_reach)))
		return "a node's summary leaves out a child";
	return NULL;
}

static const char *
validate_tree(const Forest *forest, ArenaRef plane, int side)
{
	const Tree *tree = &forest_plane_at(forest, plane)->trees[side];
	size_t		slots = tree->table == ARENA_NULL ? 0 : (size_t) 1 << tree->table_bits;
	size_t		bytes = slots << tree->slot_bits;
	uint64_t	entries = 0;
	uint64_t	nodes = 0;

	for (size_t slot = 0; slot < slots; slot++)
	{
		const TreeNode *node = tree_slot(&forest->arena, tree, slot);
		const char	   *fault;

		if (node->u.children == 0)
			continue;
		nodes++;
		fault = validate_links(forest, tree, node);
		if (fault == NULL && node_level(node->name) == 0)
		{
			fault = validate_leaf(forest, plane, side, node);
			entries += node->u.leaf.count;
			bytes += arena_class_size(node->detail);
		}
		if (fault != NULL)
			return fault;
	}
	if (entries != tree->count || nodes != tree->nodes || bytes != tree->bytes)
		return "a tree's counters are wrong";
	return NULL;
}

const char *
forest_validate(const Forest *forest)
{
	const ForestState *state = forest->state;
	uint64_t		   entries = 0;
	uint64_t		   tids = 0;
	uint32_t		   planes = 0;

	for (ArenaRef ref = plane_next(forest, ARENA_NULL); ref != ARENA_NULL;
		 ref = plane_next(forest, ref))
	{
		const Plane *plane = forest_plane_at(forest, ref);
		const char	*fault = validate_tree(forest, ref, 0);

		if (fault == NULL)
			fault = validate_tree(forest, ref, 1);
		if (fault != NULL)
			return fault;
		if (plane_count(plane) == 0 || plane_find(forest, &plane->name) != ref)
			return "a plane is empty or cannot be found by its name";
		entries += plane_count(plane);
		planes++;
	}

	for (size_t block = 0; block < state->npages; block++)
		tids += ((ForestPage *) arena_at(&forest->arena, state->pages))[block].count;
	if (entries != state->count || tids != state->count || planes != state->nplanes)
		return "the forest's counters are wrong";
	return NULL;
}

/* Check some more of the forest, and set progress->done if that was the last. */
const char *
forest_validate_step(const Forest *forest, Validation *progress, int64_t budget)
{
	(void) budget;
	progress->done = true;
	return forest_validate(forest);
}

/* For tests: damage the forest.  False if it has nothing to damage in that way. */
bool
forest_damage(Forest *forest, int kind)
{
	ArenaRef ref = plane_next(forest, ARENA_NULL);
	Plane	*plane;
	Tree	*tree;
	Mark	*mark;

	if (ref == ARENA_NULL || kind < 0 || kind >= FOREST_DAMAGE_KINDS)
		return false;
	plane = forest_plane_at(forest, ref);
	tree = &plane->trees[plane->trees[0].count == 0];
	mark = leaf_marks(&forest->arena, tree_find(&forest->arena, tree,
												tree_first_leaf(&forest->arena, tree)));
	if (kind == 0)
		mark->code ^= 1;
	else if (kind == 1)
		((Entry *) arena_at(&forest->arena, mark->entry))->slot++;
	else
		forest->state->count++;
	return true;
}
