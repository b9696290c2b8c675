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
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/snapmgr.h"

#include "map/access.h"
#include "map/extension.h"
#include "planetree.h"
#include "planner/candidate.h"
#include "planner/mapscan.h"
#include "planner/selectivity.h"

#define DEFAULT_FIRST_BATCH 16
#define MAX_FIRST_BATCH 65536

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

/*
 * Would the shared trees answer now, once they were built?  Building them is left to
 * the plan, if it is chosen.  That also asks again each time it runs.
 */
static bool
trees_are_shared(const Candidate *candidate)
{
	MapAccess access;

	if (!ActiveSnapshotSet())
		return true;
	access_init(&access, candidate->map, SCOPE_HEAP, false);
	if (access_check(&access, GetActiveSnapshot()) != NULL)
		return false;
	if (store_status(&candidate->map->source) != STORE_NO_MEMORY)
		return true;
	candidate->root->glob->transientPlan = true;
	return false;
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
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION | CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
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

/* Offer each way of scanning one map: by its own clauses, in a join, and in order. */
static void
offer_paths(Candidate *candidate, AttrNumber item)
{
	PlannerInfo *root = candidate->root;
	RelOptInfo	*rel = candidate->rel;

	candidate->item = makeVar((int) rel->relid, item, extension_get()->item_types.item,
							  -1, InvalidOid, 0);
	correct_plane_estimate(candidate);
	offer_path(candidate, rel->lateral_relids, NIL);
	offer_join_paths(candidate);
	if (clause_match_order(root, rel, item, root->query_pathkeys) != NULL)
		offer_path(candidate, rel->lateral_relids,
				   list_make1(linitial(root->query_pathkeys)));
}

/*
 * The planner has made its paths for a relation.  Add ours, for each column with a map.
 */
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
