/*
 * path.c
 *		Offering the planner a scan of a map.
 *
 * The trees only propose rows.  Every clause stays in the plan's qual, so
 * rechecks at READ COMMITTED and row-level security need no code here.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_am.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/snapmgr.h"
#include "utils/spccache.h"

#include "map/access.h"
#include "map/extension.h"
#include "planetree.h"
#include "planner/mapscan.h"
#include "planner/selectivity.h"

/* In operator calls: starting a search, and putting one row in a private forest. */
#define SEARCH_COST 50
#define PRIVATE_ROW_COST 20

#define DEFAULT_FIRST_BATCH 16
#define MAX_FIRST_BATCH 65536

/* One map on the table being planned. */
typedef struct Candidate
{
	PlannerInfo *root;
	RelOptInfo	*rel;
	Relation	 table;
	const Map	*map;
	Var			*item;
} Candidate;

static set_rel_pathlist_hook_type next_pathlist_hook;

/* The keys are found again, as a partitionwise join may have rewritten the clauses. */
static Plan *
plan_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist,
		  List *clauses, List *plans)
{
	CustomScan *plan = makeNode(CustomScan);
	AttrNumber item = (AttrNumber) intVal(list_nth(path->custom_private, PRIVATE_ITEM));
	MapKeys	   keys;
	int		   present = 0;

	clause_match(root, rel, item, clauses, &keys);
	keys.keys[KEY_ORDER] = clause_match_order(root, rel, item, path->path.pathkeys);
	for (int kind = 0; kind < NUM_KEYS; kind++)
	{
		if (keys.keys[kind] == NULL)
			continue;
		plan->custom_exprs = lappend(plan->custom_exprs, copyObject(keys.keys[kind]));
		present |= 1 << kind;
	}

	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = extract_actual_clauses(clauses, false);
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->custom_private =
		lappend(list_copy(path->custom_private), makeInteger(present));
	plan->methods = &mapscan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = MAPSCAN_NAME,
											   .PlanCustomPath = plan_path};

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
	double	gap = estimate_gap(candidate->root, keys);
	MapKeys nearer = {.keys = {[KEY_CENTRE] = keys->keys[KEY_ORDER]}};

	if (gap == 0)
		return 0;
	nearer.keys[KEY_RADIUS] = clause_radius(gap);
	return count_proposed(candidate, &nearer);
}

static void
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
	path->startup_cost = SEARCH_COST * cpu_operator_cost + quals.startup +
						 path->pathtarget->cost.startup + (ordered ? 0 : search);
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

/* Would the shared trees answer now?  The plan asks again each time it runs. */
static bool
trees_are_shared(const Candidate *candidate)
{
	Map		   *map;
	const char *reason;

	if (!ActiveSnapshotSet())
		return true;
	reason = access_heap(candidate->table, candidate->map->name, GetActiveSnapshot(),
						 true, &map);
	if (reason == reason_no_memory)
		candidate->root->glob->transientPlan = true;
	return reason == NULL;
}

/*
 * A plan that reads the whole table for want of the trees must not be kept: a later
 * transaction may not be SERIALIZABLE, and a standby may be promoted.
 */
static void
pass_over_map(const Candidate *candidate)
{
	ListCell *cell;

	foreach(cell, candidate->rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (path->param_info == NULL && path->pathtype != T_SeqScan)
			return;
	}
	if (!RelationUsesLocalBuffers(candidate->table))
		candidate->root->glob->transientPlan = true;
}

/* Without the shared trees, only a scan that is repeated is worth private ones. */
static void
offer_path(const Candidate *candidate, Relids outer, List *pathkeys)
{
	PlannerInfo	  *root = candidate->root;
	RelOptInfo	  *rel = candidate->rel;
	ParamPathInfo *parameters = get_baserel_parampathinfo(root, rel, outer);
	List		  *clauses = list_concat_copy(
				 rel->baserestrictinfo, parameters != NULL ? parameters->ppi_clauses : NIL);
	int batch = root->limit_tuples > 0 ? (int) Min(root->limit_tuples, MAX_FIRST_BATCH)
									   : DEFAULT_FIRST_BATCH;
	CustomPath *path;
	MapKeys		keys;
	bool		shared;

	clause_match(root, rel, candidate->item->varattno, clauses, &keys);
	keys.keys[KEY_ORDER] =
		clause_match_order(root, rel, candidate->item->varattno, pathkeys);
	if (pathkeys == NIL && !keys_restrict(&keys))
		return;
	shared = trees_are_shared(candidate);
	if (!shared && parameters == NULL)
	{
		pass_over_map(candidate);
		return;
	}

	path = makeNode(CustomPath);
	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = rel->reltarget;
	path->path.param_info = parameters;
	path->path.rows = parameters != NULL ? parameters->ppi_rows : rel->rows;
	path->path.pathkeys = pathkeys;
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;

	/* A sort on further keys must see one row more to know that a tie has ended. */
	batch += list_length(root->query_pathkeys) > 1;
	path->custom_private =
		list_make3(makeString(pstrdup(candidate->map->name)),
				   makeInteger(candidate->item->varattno), makeInteger(batch));
	cost_path(candidate, &path->path, &keys, clauses, shared);
	add_path(rel, &path->path);
}

/* One path for each join clause that a map can serve, and one for all of them. */
static void
offer_join_paths(const Candidate *candidate)
{
	RelOptInfo *rel = candidate->rel;
	Relids		all = NULL;
	Relids		last = NULL;
	List	   *joins = clause_joins(candidate->root, rel, candidate->item->varattno);
	ListCell   *cell;

	foreach(cell, joins)
	{
		RestrictInfo *info = lfirst_node(RestrictInfo, cell);
		MapKeys		  keys;

		clause_match(candidate->root, rel, candidate->item->varattno, list_make1(info),
					 &keys);
		if (!keys_restrict(&keys) || !join_clause_is_movable_to(info, rel))
			continue;
		last = bms_del_member(bms_union(info->clause_relids, rel->lateral_relids),
							  (int) rel->relid);
		if (bms_is_empty(last))
			continue;
		offer_path(candidate, last, NIL);
		all = bms_union(all, last);
	}
	if (!bms_equal(all, last))
		offer_path(candidate, all, NIL);
}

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

/*
 * The planner has no statistics on planeitem_plane(), and no hook for the
 * selectivity of "=", so it took a plane for a two-hundredth of the table.
 * Beside a sphere, which names the plane already, the test selects everything.
 */
static void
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

/* Nothing beats a unique key, and WHERE CURRENT OF needs its own kind of scan. */
static bool
names_one_row(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		if (IsA(lfirst_node(RestrictInfo, cell)->clause, CurrentOfExpr))
			return true;
	}
	return relation_has_unique_index_for(root, rel, NIL, NIL, NIL);
}

static void
offer_paths(Candidate *candidate, AttrNumber item)
{
	PlannerInfo *root = candidate->root;
	RelOptInfo	*rel = candidate->rel;

	candidate->item =
		makeVar((int) rel->relid, item, extension_get()->item_type, -1, InvalidOid, 0);
	correct_plane_estimate(candidate);
	offer_path(candidate, rel->lateral_relids, NIL);
	offer_join_paths(candidate);
	if (clause_match_order(root, rel, item, root->query_pathkeys) != NULL)
		offer_path(candidate, rel->lateral_relids,
				   list_make1(linitial(root->query_pathkeys)));
}

static void
on_pathlist(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	Candidate candidate = {.root = root, .rel = rel};
	ListCell *cell;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, index, entry);
	if (!planetree_enable_scan || entry->rtekind != RTE_RELATION ||
		entry->relkind != RELKIND_RELATION || entry->inh ||
		entry->tablesample != NULL || IS_DUMMY_REL(rel))
		return;

	candidate.table = table_open(entry->relid, NoLock);
	if (candidate.table->trigdesc != NULL &&
		candidate.table->rd_rel->relam == HEAP_TABLE_AM_OID &&
		!names_one_row(root, rel))
	{
		Bitmapset *done = NULL;

		foreach(cell, catalog_maps(candidate.table))
		{
			AttrNumber item =
				((Map *) lfirst(cell))->source.layout.attnums[COLUMN_ITEM];

			candidate.map = map_on_column(candidate.table, item);
			if (candidate.map != NULL && !bms_is_member(item, done))
				offer_paths(&candidate, item);
			done = bms_add_member(done, item);
		}
	}
	table_close(candidate.table, NoLock);
}

void
planner_init(void)
{
	RegisterCustomScanMethods(&mapscan_methods);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = on_pathlist;
}
