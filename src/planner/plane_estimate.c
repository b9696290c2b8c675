/*
 * plane_estimate.c
 *		Correcting the planner's estimate of planeitem_plane(item) = name.
 *
 * The planner has no statistics on that expression, so it takes every plane for a
 * two-hundredth of the table, and then picks nested loops for a plane that holds most
 * of it.  An extension cannot supply the selectivity of text's "=", and the hooks that
 * supply statistics cover only columns and index expressions.  So we correct the row
 * counts of the table and its paths afterwards, before any join has used them.
 *
 * Only plans depend on this, and planetree.enable_scan turns it off.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#include "planner/candidate.h"
#include "planner/selectivity.h"

/* Scale the row counts of those paths that have no parameters. */
static void
set_rows(List *paths, double factor)
{
	ListCell *cell;

	foreach(cell, paths)
	{
		Path *path = lfirst(cell);

		if (path->param_info == NULL)
			path->rows = clamp_row_est(path->rows * factor);
	}
}

/* A partitioned table's estimate, or a UNION ALL's, is the sum of its members'. */
static void
add_to_parents(PlannerInfo *root, RelOptInfo *rel, double rows)
{
	while (IS_OTHER_REL(rel))
	{
		rel =
			find_base_rel(root, (int) root->append_rel_array[rel->relid]->parent_relid);
		rel->rows = clamp_row_est(rel->rows + rows);
		rel->tuples = Max(rel->tuples, rel->rows);
	}
}

/* Beside a sphere, which names the plane already, the test selects everything. */
void
correct_plane_estimate(const Candidate *candidate)
{
	RelOptInfo *rel = candidate->rel;
	double		before = rel->rows;
	MapKeys		keys;
	Selectivity share = 1;

	clause_match(candidate->root, rel, candidate->item->varattno, rel->baserestrictinfo,
				 &keys);
	if (keys.plane_clause == NULL)
		return;
	keys.keys[KEY_BOX] = NULL;
	if (keys.keys[KEY_CENTRE] == NULL)
		share = estimate_selectivity(candidate->root, candidate->item, &keys);
	if (share < 0)
		return;

	keys.plane_clause->norm_selec = share;
	rel->rows = clamp_row_est(
		rel->tuples * clauselist_selectivity(candidate->root, rel->baserestrictinfo, 0,
											 JOIN_INNER, NULL));
	set_rows(rel->pathlist, rel->rows / before);
	set_rows(rel->partial_pathlist, rel->rows / before);
	add_to_parents(candidate->root, rel, rel->rows - before);
}
