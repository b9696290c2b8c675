/*
 * selectivity.c
 *		Row estimates, from the trees themselves.
 *
 * The trees are always current, and know of clusters that ANALYZE would not.  But
 * such estimates would show in EXPLAIN where rows are, so they are made only for
 * a user who may read all of them.
 */
#include "postgres.h"

#include "access/table.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"
#include "utils/snapmgr.h"

#include "map/access.h"
#include "planner/selectivity.h"
#include "types/item.h"

/* A cube of this half-width holds about as much as the unit sphere, or disc. */
#define CUBE_PER_SPHERE 0.85

/* With no map to ask, as contsel() has it. */
#define DEFAULT_NEARBY_SELECTIVITY 0.001
#define DEFAULT_PLANE_SELECTIVITY DEFAULT_INEQ_SEL

/* The keys, as far as they are known while planning. */
typedef struct Region
{
	bool	  empty;
	bool	  sized;  /* otherwise nothing is known */
	bool	  placed; /* box is known; otherwise half_width is */
	bool	  has_plane;
	PlaneName plane;
	GeomBox	  box;
	double	  half_width;
} Region;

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

/* False if there is no such key, or its value is unknown or NULL. */
static bool
key_value(PlannerInfo *root, Node *key, Region *region, Datum *value)
{
	Const *constant =
		key != NULL ? (Const *) estimate_expression_value(root, key) : NULL;

	if (constant == NULL || !IsA(constant, Const))
		return false;
	region->empty |= constant->constisnull;
	*value = constant->constvalue;
	return !constant->constisnull;
}

static Region
describe(PlannerInfo *root, const MapKeys *keys)
{
	Region region = {.sized = true, .placed = true, .half_width = INFINITY};
	Datum  value;

	geom_box_everywhere(&region.box);
	if (keys->keys[KEY_RADIUS] != NULL)
	{
		region.sized = key_value(root, keys->keys[KEY_RADIUS], &region, &value);
		region.half_width = region.sized ? DatumGetFloat8(value) * CUBE_PER_SPHERE : 0;
		region.empty |= !(region.half_width >= 0);
		region.placed = key_value(root, keys->keys[KEY_CENTRE], &region, &value);
		if (region.placed && !region.empty)
		{
			const PlaneItem *centre = DatumGetPlaneItem(value);

			region.has_plane =
				plane_name_set(&region.plane, centre->plane, item_plane_length(centre));
			geom_box_around(&region.box, centre->pos, centre->pos, region.half_width);
		}
		return region;
	}

	if (keys->keys[KEY_BOX] != NULL)
	{
		region.sized = key_value(root, keys->keys[KEY_BOX], &region, &value);
		if (region.sized)
			region.box = *DatumGetPlaneBox(value);
	}
	if (key_value(root, keys->keys[KEY_PLANE], &region, &value))
	{
		text *name = DatumGetTextPP(value);

		region.has_plane =
			plane_name_set(&region.plane, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));
		region.empty |= !region.has_plane;
	}
	else if (keys->keys[KEY_BOX] == NULL)
		region.placed = keys->keys[KEY_PLANE] == NULL;
	return region;
}

/* How many entries of these ready Maps the keys match, and of how many.  -1 if unknown. */
double
estimate_rows(PlannerInfo *root, List *heaps, const MapKeys *keys, double *total)
{
	Region	  region = describe(root, keys);
	double	  rows = 0;
	ListCell *cell;

	*total = 0;
	if (region.empty || !region.sized)
		return region.empty ? 0 : -1;

	foreach(cell, heaps)
	{
		double inside;
		double entries;

		if (!store_estimate(&((Map *) lfirst(cell))->source,
							region.has_plane ? &region.plane : NULL,
							region.placed ? &region.box : NULL, region.half_width,
							&inside, &entries))
			return -1;

		/* An unknown centre is on one plane, which is most often in one partition. */
		rows += region.placed ? inside : inside / list_length(heaps);
		*total += entries;
	}
	return rows;
}

/* How far an ordered scan's point is from its sphere or box.  0 if that is unknown. */
double
estimate_gap(PlannerInfo *root, const MapKeys *keys)
{
	Region region = describe(root, keys);
	Datum  value;

	if (region.empty || !region.sized || !region.placed ||
		!key_value(root, keys->keys[KEY_ORDER], &region, &value))
		return 0;
	return geom_box_distance(&region.box, DatumGetPlaneItem(value)->pos);
}

/* Is it a sphere that takes in its whole plane? */
static bool
is_endless(PlannerInfo *root, const MapKeys *keys)
{
	return keys->keys[KEY_RADIUS] != NULL &&
		   describe(root, keys).half_width == INFINITY;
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
 * -1 if the trees cannot tell.
 */
Selectivity
estimate_selectivity(PlannerInfo *root, const Var *item, const MapKeys *keys)
{
	RangeTblEntry *entry = item != NULL ? planner_rt_fetch(item->varno, root) : NULL;
	bool		nearby = keys->keys[KEY_RADIUS] != NULL || keys->keys[KEY_BOX] != NULL;
	bool		endless = is_endless(root, keys);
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
		List  *heaps = NIL;
		double rows = -1;
		double total = 0;

		if (ActiveSnapshotSet() && may_see_all_rows(root, item->varno, map->name) &&
			access_table(rel, map->name, GetActiveSnapshot(), true, &heaps) == NULL)
			rows = estimate_rows(root, heaps, keys, &total);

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
