/*
 * summary.h
 *		Keeping a tree's summaries, for tree.c.  The tree has layers or reach.
 */
#ifndef PLANETREE_SUMMARY_H
#define PLANETREE_SUMMARY_H

#include "core/trees/tree.h"

extern NodeSummary summary_of_entry(const Tree *tree, const Entry *entry);
extern void		   summary_widen(const Arena *arena, const Tree *tree, TreeNode *node,
								 const Entry *entry);
extern void		   summary_tighten(const Arena *arena, const Tree *tree, NodeName name,
								   NodeSummary lost);

#endif /* PLANETREE_SUMMARY_H */
