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
#include "planner/searches.h"
#include "planner/selectivity.h"

/*
 * In operator calls: starting a search, searching one more plane, and putting one row
 * in a private forest.
 */
#define SEARCH_COST 50
#define PLANE_COST 20
#define PRIVATE_ROW_COST 20

/* The same for fetching a row by its TID: in table order, and in order of distance. */
#define FETCH_COST 8
#define ORDERED_FETCH_COST 50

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
		index_pages_fetched(tuples * loops, size, 0, candidate->target.root) / loops;
	double random_cost;
	double sequential_cost;

	get_tablespace_page_costs(candidate->rel->reltablespace, &random_cost,
							  &sequential_cost);
	if (ordered)
		return pages * random_cost;
	pages = Min(pages, size);
	return pages * (random_cost - (random_cost - sequential_cost) * sqrt(pages / size));
}

/* The share of the table that is at most this far from an ordered scan's point. */
static Selectivity
share_around(Target *target, const MapOrder *order, double radius)
{
	MapKeys keys = {
		.keys = {[KEY_CENTRE] = order->point, [KEY_RADIUS] = key_radius(radius)}};

	return estimate_search(target, &keys);
}

/*
 * The share of the table that an ordered scan goes through.  It spreads out from its
 * point, so only a sphere around that point narrows it to less than a plane.
 */
static Selectivity
share_in_order(Target *target, const ScanChoice *choice)
{
	const MapKeys *keys;

	if (choice->searches == NIL)
		return 1;
	keys = linitial(choice->searches);
	if (list_length(choice->searches) == 1 &&
		(keys->form == NULL ||
		 (keys->form->kind == QUERY_WITHIN && keys->reach == REACH_NONE &&
		  equal(keys->keys[KEY_CENTRE], choice->order.point) &&
		  equal(keys->keys[KEY_TIME], choice->order.time))))
		return estimate_search(target, keys);
	return Max(share_around(target, &choice->order, INFINITY),
			   searches_share(target, choice->searches));
}

/* The share that an ordered scan fetches in vain before it reaches what it searches for. */
static Selectivity
share_passed(Target *target, const ScanChoice *choice)
{
	double	  gap = choice->searches != NIL ? INFINITY : 0;
	ListCell *cell;

	foreach(cell, choice->searches)
		gap = fmin(gap, region_gap(target->root, lfirst(cell), choice->order.point));
	return gap > 0 ? share_around(target, &choice->order, gap) : 0;
}

/* In operator calls.  A box with no plane beside it is looked for in every plane's tree. */
static double
starting_cost(const Candidate *candidate, const ScanChoice *choice)
{
	double	  cost = choice->searches == NIL ? SEARCH_COST : 0;
	ListCell *cell;

	foreach(cell, choice->searches)
	{
		const MapKeys *keys = lfirst(cell);

		if (keys_imply_plane(keys) || choice->order.point != NULL)
			cost += SEARCH_COST;
		else if (keys_test_plane(keys))
			cost += SEARCH_COST * region_count_planes(candidate->target.root, keys);
		else
			cost +=
				SEARCH_COST +
				PLANE_COST * fmax(store_count_planes(&candidate->map->source) - 1, 0);
	}
	return cost;
}

/* Set a path's costs, and lower its row count to what the trees will propose. */
void
cost_path(Candidate *candidate, Path *path, const ScanChoice *choice)
{
	Target	   *target = &candidate->target;
	RelOptInfo *rel = candidate->rel;
	bool		ordered = choice->order.point != NULL;
	double		loops = count_loops(target->root, PATH_REQ_OUTER(path));
	double		hits = clamp_row_est(rel->tuples *
									 (ordered ? share_in_order(target, choice)
											  : searches_share(target, choice->searches)));
	double		tuples = Min(hits, Max(rel->tuples, 1));
	Cost search = hits * (cpu_index_tuple_cost + cpu_operator_cost * log2(hits) / 2);
	QualCost quals;

	/* For a parameterized path, the planner ignores the corrected selectivities. */
	if (path->param_info != NULL)
		path->rows = Min(path->rows, tuples);

	cost_qual_eval(&quals, choice->clauses, target->root);
	path->startup_cost = starting_cost(candidate, choice) * cpu_operator_cost +
						 quals.startup + path->pathtarget->cost.startup +
						 (ordered ? 0 : search);
	if (!choice->shared)
		path->startup_cost +=
			(seq_page_cost * rel->pages +
			 (cpu_tuple_cost + PRIVATE_ROW_COST * cpu_operator_cost) * rel->tuples) /
			loops;
	path->total_cost =
		path->startup_cost + (ordered ? search : 0) +
		heap_cost(candidate, tuples, loops, ordered) +
		tuples * (cpu_tuple_cost + quals.per_tuple +
				  cpu_operator_cost * (ordered ? ORDERED_FETCH_COST : FETCH_COST)) +
		path->rows * path->pathtarget->cost.per_tuple;
	if (ordered)
		path->startup_cost +=
			(path->total_cost - path->startup_cost) *
			Min(share_passed(target, choice) * rel->tuples / tuples, 1);
}
