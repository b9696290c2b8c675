/*
 * summary.h
 *		Keeping the summaries of a tree that has them.
 */
#ifndef PLANETREE_SUMMARY_H
#define PLANETREE_SUMMARY_H

#include "core/trees/tree.h"

extern NodeSummary summary_of_entry(const Tree *tree, const Entry *entry);
extern NodeSummary summary_of_tree(const Arena *arena, const Tree *tree);
extern void		   summary_adopt(TreeNode *parent, const TreeNode *child);
extern void		   summary_widen(const Arena *arena, const Tree *tree, TreeNode *node,
								 NodeSummary part);
extern void		   summary_tighten(const Arena *arena, const Tree *tree, NodeName name,
								   NodeSummary lost);

#endif /* PLANETREE_SUMMARY_H */
