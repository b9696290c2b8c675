/*
 * damage.h
 *		The kinds of damage that validation can report.
 */
#ifndef PLANETREE_DAMAGE_H
#define PLANETREE_DAMAGE_H

/* damage_description() says what each one means. */
typedef enum Damage
{
	DAMAGE_NONE = -1,
	DAMAGE_CELL,
	DAMAGE_BACK_LINK,
	DAMAGE_FOREST_COUNTS,
	DAMAGE_TREE_COUNTS,
	DAMAGE_BLOCK_COUNT,
	DAMAGE_LEAF_COUNT,
	DAMAGE_LINK,
	DAMAGE_MISSING_NODE,
	DAMAGE_BOUNDS,
	DAMAGE_TID,
	DAMAGE_TREE_LIST,
	DAMAGE_PLANE,
	DAMAGE_LEAF_SUMMARY,
	DAMAGE_NODE_SUMMARY,
	DAMAGE_LONG_ORDER,
	DAMAGE_SLACK
} Damage;

/* The kinds are numbered from 0 up to this. */
#define FOREST_DAMAGE_KINDS 16
_Static_assert(FOREST_DAMAGE_KINDS == DAMAGE_SLACK + 1, "a kind is not counted");

extern const char *damage_description(Damage damage);

#endif /* PLANETREE_DAMAGE_H */
