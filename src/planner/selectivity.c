/*
 * selectivity.c
 *		The share of a table's rows that a spatial clause keeps.
 *
 * A good estimate would show in EXPLAIN where rows are, so one is made only for a user
 * who may read all of them.
 */
#include "postgres.h"

#include "access/table.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"

#include "map/access.h"
#include "planner/region.h"
#include "planner/selectivity.h"

/* For a whole plane, with no map to ask. */
#define DEFAULT_PLANE_SELECTIVITY DEFAULT_INEQ_SEL

/* A map on this column, by preference one whose triggers are in order. */
Map *
map_on_column(Relation rel, AttrNumber item)
{
	Map		 *found = NULL;
	ListCell *cell;

	foreach(cell, rel->trigdesc != NULL ? catalog_maps(rel) : NIL)
	{
		Map *map = lfirst(cell);

		if (map->source.layout.attnums[COLUMN_ITEM] == item &&
			(found == NULL || (map->complete && !found->complete)))
			found = map;
	}
	return found;
}

/*
 * Append the Map of each heap that the query reads for a range table entry.  The
 * partitions that the planner has pruned are neither counted nor locked.
 */
static List *
append_heaps(List *heaps, PlannerInfo *root, Index varno, const char *name)
{
	RangeTblEntry *entry = planner_rt_fetch(varno, root);
	ListCell	  *cell;

	if (!entry->inh)
	{
		Relation rel = table_open(entry->relid, NoLock);
		Map		*map = rel->trigdesc != NULL ? catalog_find(rel, name) : NULL;

		table_close(rel, NoLock);
		return map != NULL ? lappend(heaps, map) : heaps;
	}

	check_stack_depth();
	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *child = lfirst(cell);

		if (child->parent_relid == varno)
			heaps = append_heaps(heaps, root, child->child_relid, name);
	}
	return heaps;
}

/* Privileges and policies are those of the table that the query names. */
static bool
may_see_all_rows(PlannerInfo *root, Index varno, const char *name)
{
	Relation   rel;
	const Map *map;
	bool	   permitted;

	while (
		root->append_rel_array != NULL && root->append_rel_array[varno] != NULL &&
		planner_rt_fetch(root->append_rel_array[varno]->parent_relid, root)->rtekind ==
			RTE_RELATION)
		varno = root->append_rel_array[varno]->parent_relid;

	rel = table_open(planner_rt_fetch(varno, root)->relid, NoLock);
	map = catalog_find(rel, name);
	permitted =
		map != NULL && access_permitted(rel, map, 0) && !access_has_row_security(rel);
	table_close(rel, NoLock);
	return permitted;
}

/*
 * The share of a table's rows whose item the keys match.  For a plane test alone,
 * -1 if that is unknown.
 */
Selectivity
estimate_selectivity(PlannerInfo *root, const Var *item, const MapKeys *keys)
{
	RangeTblEntry *entry = item != NULL ? planner_rt_fetch(item->varno, root) : NULL;
	bool   nearby = keys->keys[KEY_RADIUS] != NULL || keys->keys[KEY_BOX] != NULL;
	Region region = region_describe(root, keys);
	bool   endless = keys->keys[KEY_RADIUS] != NULL && region.half_width == INFINITY;
	Selectivity share = nearby ? DEFAULT_NEARBY_SELECTIVITY : -1;
	Relation	rel;
	Map		   *map;

	if (endless)
		share = DEFAULT_PLANE_SELECTIVITY;
	if (entry == NULL || entry->rtekind != RTE_RELATION ||
		root->simple_rel_array[item->varno] == NULL)
		return share;

	rel = table_open(entry->relid, NoLock);
	map = map_on_column(rel, item->varattno);
	if (map != NULL)
	{
		double rows = -1;
		double total = 0;

		if (may_see_all_rows(root, item->varno, map->name))
			rows = region_rows(&region, append_heaps(NIL, root, item->varno, map->name),
							   &total);

		if (rows >= 0)
			share = rows > 0 ? Min(rows / total, 1) : 0;
		else if (nearby && !endless)
			share =
				DEFAULT_NEARBY_ROWS / Max(root->simple_rel_array[item->varno]->tuples,
										  100 * DEFAULT_NEARBY_ROWS);
	}
	table_close(rel, NoLock);
	return share;
}
