/*
 * cost.c
 *		The cost of a scan of a map.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/spccache.h"

#include "planner/candidate.h"
#include "planner/region.h"
#include "planner/selectivity.h"

/*
 * In operator calls: starting a search, searching one more plane, and putting one row
 * in a private forest.
 */
#define SEARCH_COST 50
#define PLANE_COST 20
#define PRIVATE_ROW_COST 20

/* How often a scan with these parameters is likely to run. */
static double
count_loops(PlannerInfo *root, Relids outer)
{
	double loops = 0;

	for (int relid = -1; (relid = bms_next_member(outer, relid)) >= 0;)
	{
		RelOptInfo *rel =
			relid < root->simple_rel_array_size ? root->simple_rel_array[relid] : NULL;

		if (rel != NULL && rel->rows > 0 && (loops == 0 || rel->rows < loops))
			loops = rel->rows;
	}
	return Max(loops, 1);
}

/* Unordered rows are fetched in table order, much as a bitmap heap scan does. */
static Cost
heap_cost(const Candidate *candidate, double tuples, double loops, bool ordered)
{
	BlockNumber size = Max(candidate->rel->pages, 1);
	double		pages =
		index_pages_fetched(tuples * loops, size, 0, candidate->root) / loops;
	double random_cost;
	double sequential_cost;

	get_tablespace_page_costs(candidate->rel->reltablespace, &random_cost,
							  &sequential_cost);
	if (ordered)
		return pages * random_cost;
	pages = Min(pages, size);
	return pages * (random_cost - (random_cost - sequential_cost) * sqrt(pages / size));
}

/*
 * The rows that the trees will propose.  An ordered scan spreads out from its
 * point, so only a sphere around that point narrows it to less than a plane.
 */
static double
count_proposed(const Candidate *candidate, const MapKeys *keys)
{
	MapKeys		used = *keys;
	Selectivity share = 1;

	if (keys->keys[KEY_ORDER] != NULL &&
		!equal(keys->keys[KEY_ORDER], keys->keys[KEY_CENTRE]))
	{
		used.keys[KEY_BOX] = NULL;
		if (keys->keys[KEY_CENTRE] != NULL)
			used.keys[KEY_RADIUS] = clause_radius(INFINITY);
	}
	if (keys_restrict(&used))
		share = estimate_selectivity(candidate->root, candidate->item, &used);
	if (share < 0)
		share = clause_selectivity(candidate->root, (Node *) keys->plane_clause,
								   (int) candidate->rel->relid, JOIN_INNER, NULL);
	return clamp_row_est(share * candidate->rel->tuples);
}

/* The rows that an ordered scan fetches in vain before it reaches its sphere or box. */
static double
count_passed(const Candidate *candidate, const MapKeys *keys)
{
	double	gap = region_gap(candidate->root, keys);
	MapKeys nearer = {.keys = {[KEY_CENTRE] = keys->keys[KEY_ORDER]}};

	if (gap == 0)
		return 0;
	nearer.keys[KEY_RADIUS] = clause_radius(gap);
	return count_proposed(candidate, &nearer);
}

/* A box with no plane beside it is looked for in the tree of every plane. */
static double
count_planes(const Candidate *candidate, const MapKeys *keys)
{
	if (keys->keys[KEY_CENTRE] != NULL || keys->keys[KEY_PLANE] != NULL ||
		keys->keys[KEY_ORDER] != NULL)
		return 1;
	return Max(store_count_planes(&candidate->map->source), 1);
}

/*
 * Set a path's costs.  The clauses are all that its plan will test.  Unless shared is
 * set, the scan will first read the table into private trees.
 */
void
cost_path(const Candidate *candidate, Path *path, const MapKeys *keys, List *clauses,
		  bool shared)
{
	RelOptInfo *rel = candidate->rel;
	bool		ordered = path->pathkeys != NIL;
	double		loops = count_loops(candidate->root, PATH_REQ_OUTER(path));
	double		tuples = count_proposed(candidate, keys);
	Cost		search =
		tuples * (cpu_index_tuple_cost + cpu_operator_cost * log2(tuples) / 2);
	QualCost quals;

	cost_qual_eval(&quals, clauses, candidate->root);
	path->startup_cost =
		(SEARCH_COST + PLANE_COST * (count_planes(candidate, keys) - 1)) *
			cpu_operator_cost +
		quals.startup + path->pathtarget->cost.startup + (ordered ? 0 : search);
	if (!shared)
		path->startup_cost +=
			(seq_page_cost * rel->pages +
			 (cpu_tuple_cost + PRIVATE_ROW_COST * cpu_operator_cost) * rel->tuples) /
			loops;
	path->total_cost = path->startup_cost + (ordered ? search : 0) +
					   heap_cost(candidate, tuples, loops, ordered) +
					   tuples * (cpu_tuple_cost + quals.per_tuple) +
					   path->rows * path->pathtarget->cost.per_tuple;
	if (ordered)
		path->startup_cost += (path->total_cost - path->startup_cost) *
							  Min(count_passed(candidate, keys) / tuples, 1);
}
