/*
 * damage.c
 *		Describing each kind of damage and, for tests, inflicting it.
 */
#include "core/trees/forest_private.h"

const char *
damage_description(Damage damage)
{
	switch (damage)
	{
		case DAMAGE_NONE:
			break;
		case DAMAGE_CELL:
			return "an entry is in the wrong cell";
		case DAMAGE_BACK_LINK:
			return "an entry does not lead back to its leaf";
		case DAMAGE_FOREST_COUNTS:
			return "the forest's counters are wrong";
		case DAMAGE_TREE_COUNTS:
			return "a tree's counters are wrong";
		case DAMAGE_BLOCK_COUNT:
			return "a block's count of entries is wrong";
		case DAMAGE_LEAF_COUNT:
			return "a leaf is empty or overfull";
		case DAMAGE_LINK:
			return "a link leads nowhere";
		case DAMAGE_MISSING_NODE:
			return "a node is missing";
		case DAMAGE_BOUNDS:
			return "a tree's bounds are wrong";
		case DAMAGE_TID:
			return "an entry cannot be found by its TID";
		case DAMAGE_TREE_LIST:
			return "a tree does not lead back to its place";
		case DAMAGE_PLANE:
			return "a plane cannot be found by its name, or in the list of planes";
		case DAMAGE_LEAF_SUMMARY:
			return "a leaf's summary leaves out an entry";
		case DAMAGE_NODE_SUMMARY:
			return "a node's summary leaves out a child";
		case DAMAGE_LONG_ORDER:
			return "a leaf's long reaches do not come first";
		case DAMAGE_SLACK:
			return "an entry strays farther than its tree allows";
	}
	return NULL;
}

/* The leaf to damage, and what is around it. */
typedef struct Victim
{
	Plane	 *plane;
	Tree	 *tree;
	TreeNode *leaf;
	Mark	 *mark;	 /* its last */
	Entry	 *entry; /* that mark's */
} Victim;

static bool
suits_every_kind(const Victim *victim)
{
	return victim->leaf->u.leaf.count > 1 && victim->leaf->name != victim->tree->root;
}

static bool
consider_node(Tourist *tourist, ArenaRef tree, TreeNode *node)
{
	Victim *victim = tourist->context;

	if (node_level(node->name) > 0 || node->u.leaf.count == 0)
		return true;
	victim->tree = tree_at(tourist->arena, tree);
	victim->leaf = node;
	victim->mark = leaf_marks(tourist->arena, node) + node->u.leaf.count - 1;
	victim->entry = arena_at(tourist->arena, victim->mark->entry);
	return !suits_every_kind(victim);
}

/* In the first plane with entries, take the first leaf that suits, or else the last. */
static bool
find_victim(const Forest *forest, Victim *victim)
{
	ArenaRef ref = forest->state->planes;

	for (*victim = (Victim){0}; ref != ARENA_NULL && victim->leaf == NULL;
		 ref = victim->plane->next)
	{
		Tour	tour = {0};
		Tourist tourist = {.arena = &forest->arena,
						   .tour = &tour,
						   .budget = INT64_MAX,
						   .visit = consider_node,
						   .context = victim};

		victim->plane = forest_plane_at(forest, ref);
		(void) tour_plane(&tourist, ref, victim->plane->trees);
	}
	return victim->leaf != NULL;
}

/*
 * Damage a sound forest so that validation reports this kind.  False if it has nothing
 * to damage in that way: all kinds need an entry, those of summaries need layers or
 * reach, that of slack needs figures or heights, and two need more than one leaf or mark.  Afterwards, the forest is fit only
 * to be validated and cleared.
 */
bool
forest_damage(Forest *forest, int kind)
{
	const Arena *arena = &forest->arena;
	Victim		 victim;
	Tree		*tree;

	if (kind < 0 || kind >= FOREST_DAMAGE_KINDS || !find_victim(forest, &victim))
		return false;
	tree = victim.tree;
	switch ((Damage) kind)
	{
		case DAMAGE_NONE:
			return false;
		case DAMAGE_CELL:
			victim.mark->code ^= EXTENT_ANY + 1;
			break;
		case DAMAGE_BACK_LINK:
			victim.entry->slot++;
			break;
		case DAMAGE_FOREST_COUNTS:
			forest->state->count++;
			break;
		case DAMAGE_TREE_COUNTS:
			tree->total++;
			break;
		case DAMAGE_BLOCK_COUNT:
			tid_block(arena, &forest->state->tids, victim.entry->block)->count++;
			break;
		case DAMAGE_LEAF_COUNT:
			victim.leaf->u.leaf.count = UINT16_MAX;
			break;
		case DAMAGE_LINK:
			victim.mark->entry = ~ARENA_NULL;
			break;
		case DAMAGE_MISSING_NODE:
			victim.leaf->name ^= (NodeName) 0xf << 48;
			break;
		case DAMAGE_BOUNDS:
			tree->lo[0] = tree->hi[0] =
				(uint16_t) (node_axis(victim.leaf->name, 0) ^ 1);
			break;
		case DAMAGE_TID:
			victim.entry->offset ^= 0x4000;
			break;
		case DAMAGE_TREE_LIST:
			tree->host_leaf ^= 1;
			break;
		case DAMAGE_PLANE:
			victim.plane->name.bytes[0] ^= 1;
			break;
		case DAMAGE_LEAF_SUMMARY:
			if (!tree->table.summarized)
				return false;
			victim.leaf->summary->reach = -1;
			break;
		case DAMAGE_NODE_SUMMARY:
			if (!tree->table.summarized || victim.leaf->name == tree->root)
				return false;
			tree_get(arena, tree, tree->root)->summary->reach = -1;
			break;
		case DAMAGE_LONG_ORDER:
			if (!(tree->fields & ENTRY_REACH) || victim.leaf->u.leaf.count < 2)
				return false;
			*entry_reach(arena_at(arena, victim.mark[-1].entry), tree->fields) = 0;
			*entry_reach(victim.entry, tree->fields) = INFINITY;
			break;
		case DAMAGE_SLACK:
			if (tree->fields & ENTRY_FIGURE)
				tree_cohort(tree_at(arena, nest_top(arena, victim.entry->tree)))
					->slack[ZONE_EVER][0] = -1;
			else if (tree->fields & ENTRY_HEIGHT)
				forest->state->tallest = -1;
			else
				return false;
			break;
	}
	return true;
}
