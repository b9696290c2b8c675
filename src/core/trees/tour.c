/*
 * tour.c
 *		Visiting every node of many trees, a few at a time.
 *
 * This is a depth-first walk in Morton order.  A step starts from the top, and skips
 * whatever sorts before the tour's position.  Each function returns true if it has
 * finished its part, and false if the step ended there.
 */
#include "core/trees/tour.h"

static bool tour_list(Tourist *tourist, ArenaRef first, const Tree *expected);

static bool
stop_at_damage(Tourist *tourist, Damage damage)
{
	tourist->damage = damage;
	return false;
}

/*
 * Visit a leaf, unless an earlier step has, and then its nested trees.  False if the
 * tour must stop here.
 */
static bool
tour_leaf(Tourist *tourist, ArenaRef ref, TreeNode *leaf, uint64_t path)
{
	const Arena *arena = tourist->arena;
	const Tree	*tree = tree_at(arena, ref);
	TourStop	*stop = &tourist->tour->stops[tree->depth];
	NodeName	 name = leaf->name;
	bool		 has_nests = leaf->u.leaf.has_nests;

	if (leaf->detail >= ARENA_SMALL_CLASSES ||
		!arena_holds(arena, leaf->u.leaf.marks, arena_class_size(leaf->detail)))
		return stop_at_damage(tourist, DAMAGE_LINK);
	if (leaf->u.leaf.has_nests > 1 || leaf->u.leaf.count > leaf_capacity(leaf) ||
		leaf->u.leaf.count > LEAF_MAX_MARKS || (leaf->u.leaf.count == 0 && !has_nests))
		return stop_at_damage(tourist, DAMAGE_LEAF_COUNT);
	if (has_nests && (tree->kind != TREE_GRID || tree->depth == TREE_MAX_DEPTH))
		return stop_at_damage(tourist, DAMAGE_TREE_LIST);

	if (stop->path != path || !stop->visited)
	{
		stop->path = path;
		stop->visited = false;
		if (tourist->budget <= 0 || !tourist->visit(tourist, ref, leaf))
			return false;
		tourist->budget--;
		stop->visited = true;
		if (tree->depth < TREE_MAX_DEPTH)
			stop[1] = (TourStop){0};
	}
	return !has_nests ||
		   tour_list(tourist, leaf_nests(arena, tree_get(arena, tree, name)),
					 &(Tree){.depth = tree->depth + 1,
							 .plane = tree->plane,
							 .parent = ref,
							 .host_leaf = name});
}

/* path is that of the first leaf that could be under the node. */
static bool
tour_node(Tourist *tourist, ArenaRef ref, NodeName name, uint64_t path)
{
	const Arena	   *arena = tourist->arena;
	const Tree	   *tree = tree_at(arena, ref);
	const TourStop *stop = &tourist->tour->stops[tree->depth];
	TreeNode	   *node;

	if (path + ((uint64_t) 1 << 6 * node_level(name)) <= stop->path)
		return true;
	node = table_find_warily(arena, &tree->table, name);
	if (node == NULL)
		return stop_at_damage(tourist, DAMAGE_MISSING_NODE);
	if (node_level(name) == 0)
		return tour_leaf(tourist, ref, node, path);

	for (uint64_t children = node->u.children; children != 0; children &= children - 1)
	{
		unsigned index = __builtin_ctzll(children);

		if (!tour_node(tourist, ref, node_child(name, index),
					   path | (uint64_t) index << 6 * (node_level(name) - 1)))
			return false;
	}
	tourist->budget--;
	return tourist->visit(tourist, ref, tree_get(arena, tree, name));
}

/* Go on with a tour of one tree, and of the trees nested in it. */
bool
tour_tree(Tourist *tourist, ArenaRef ref)
{
	const Tree *tree = tree_at(tourist->arena, ref);
	TourStop   *stop = &tourist->tour->stops[tree->depth];
	NodeName	corner = tree->root;

	if (stop->serial != tree->serial)
		*stop = (TourStop){.serial = tree->serial};
	if (!tree_is_vacant(tree))
	{
		if (tree->root > NODE_ROOT)
			return stop_at_damage(tourist, DAMAGE_MISSING_NODE);
		while (node_level(corner) > 0)
			corner = node_child(corner, 0);
		if (!tour_node(tourist, ref, tree->root, node_path(corner)))
			return false;
	}
	if (tourist->leave != NULL && !tourist->leave(tourist, ref))
		return false;
	*stop = (TourStop){.serial = tree->serial + 1};
	return true;
}

/* Each tree of the list must agree with expected about where it is. */
static bool
tour_list(Tourist *tourist, ArenaRef first, const Tree *expected)
{
	uint64_t serial = 0;
	ArenaRef ref = first;

	do
	{
		const Tree *tree;

		if (!arena_holds(tourist->arena, ref, sizeof(Tree)))
			return stop_at_damage(tourist, DAMAGE_LINK);
		tree = tree_at(tourist->arena, ref);
		if (tree->serial <= serial || tree->depth != expected->depth ||
			tree->plane != expected->plane || tree->parent != expected->parent ||
			tree->host_leaf != expected->host_leaf)
			return stop_at_damage(tourist, DAMAGE_TREE_LIST);
		serial = tree->serial;
		if (serial >= tourist->tour->stops[tree->depth].serial &&
			!tour_tree(tourist, ref))
			return false;
		ref = tree->next;
	} while (ref != ARENA_NULL);
	return true;
}

/* Go on with a tour of a plane, whose list of trees starts with first. */
bool
tour_plane(Tourist *tourist, ArenaRef plane, ArenaRef first)
{
	return tour_list(tourist, first, &(Tree){.plane = plane});
}
