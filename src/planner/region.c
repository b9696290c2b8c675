/*
 * region.c
 *		What the planner knows of a scan's region, and how many rows that holds.
 *
 * The trees are always current, and know of clusters that ANALYZE would not.  But
 * planning never builds them or waits for them, as the plan may not use them.  Until a
 * query has, the values that ANALYZE kept tell a large region from a small one.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/region.h"
#include "types/item.h"

/* A cube of this half-width holds about as much as the unit sphere, or disc. */
#define CUBE_PER_SPHERE 0.85

/* Fewer of the histogram's bounds than this can fall in the smallest region by chance. */
#define MIN_BOUNDS_INSIDE 3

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

/* A sphere is taken as a cube of like volume.  If there is one, it overrides a box. */
Region
region_describe(PlannerInfo *root, const MapKeys *keys)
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

static bool
region_holds(const Region *region, Datum value)
{
	const PlaneItem *item = DatumGetPlaneItem(value);
	PlaneName		 plane;

	return geom_box_contains(&region->box, item->pos) &&
		   (!region->has_plane ||
			(plane_name_set(&plane, item->plane, item_plane_length(item)) &&
			 plane_name_equal(&plane, &region->plane)));
}

/*
 * The share of a column's rows that are in a placed region.  The most common values
 * have their own shares, and the histogram's bounds stand for the rest.
 */
static double
share_by_statistics(const Region *region, HeapTuple statistics)
{
	double		 rest = 1 - ((Form_pg_statistic) GETSTRUCT(statistics))->stanullfrac;
	double		 share = 0;
	AttStatsSlot slot;

	if (get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCV, InvalidOid,
						 ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS))
	{
		for (int i = 0; i < slot.nvalues; i++)
		{
			rest -= slot.numbers[i];
			if (region_holds(region, slot.values[i]))
				share += slot.numbers[i];
		}
		free_attstatsslot(&slot);
	}
	if (get_attstatsslot(&slot, statistics, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						 ATTSTATSSLOT_VALUES))
	{
		int inside = 0;

		for (int i = 0; i < slot.nvalues; i++)
			inside += region_holds(region, slot.values[i]);
		if (inside >= MIN_BOUNDS_INSIDE)
			share += Max(rest, 0) * inside / slot.nvalues;
		free_attstatsslot(&slot);
	}
	return share;
}

/* As store_estimate(), for a heap with no trees.  A small region counts as empty. */
static StoreEstimate
estimate_by_statistics(const Region *region, const Map *map)
{
	Datum		  relid = ObjectIdGetDatum(map->source.fingerprint.relid);
	HeapTuple	  tuple = SearchSysCache1(RELOID, relid);
	StoreEstimate estimate = {0};

	if (!HeapTupleIsValid(tuple))
		return estimate;
	estimate.entries = Max(((Form_pg_class) GETSTRUCT(tuple))->reltuples, 0);
	ReleaseSysCache(tuple);

	tuple = SearchSysCache3(STATRELATTINH, relid,
							Int16GetDatum(map->source.layout.attnums[COLUMN_ITEM]),
							BoolGetDatum(false));
	if (HeapTupleIsValid(tuple))
	{
		if (region->placed)
			estimate.inside = share_by_statistics(region, tuple) * estimate.entries;
		ReleaseSysCache(tuple);
	}
	return estimate;
}

/*
 * How many rows of these heaps' Maps are in a region, and how many they have in all.
 * -1 if that is unknown.  Old versions count too.
 */
double
region_rows(const Region *region, List *heaps, double *total)
{
	double	  rows = 0;
	bool	  guessed = false;
	ListCell *cell;

	*total = 0;
	if (region->empty || !region->sized)
		return region->empty ? 0 : -1;

	foreach(cell, heaps)
	{
		Map			 *map = lfirst(cell);
		StoreEstimate estimate;

		if (!store_estimate(&map->source, region->has_plane ? &region->plane : NULL,
							region->placed ? &region->box : NULL, region->half_width,
							&estimate))
		{
			estimate = estimate_by_statistics(region, map);
			guessed = true;
		}

		/* An unknown centre is on one plane, which is most often in one partition. */
		rows += region->placed ? estimate.inside : estimate.inside / list_length(heaps);
		*total += estimate.entries;
	}
	return heaps == NIL || (guessed && rows == 0) ? -1 : rows;
}

/* How far an ordered scan's point is from its sphere or box.  0 if that is unknown. */
double
region_gap(PlannerInfo *root, const MapKeys *keys)
{
	Region region = region_describe(root, keys);
	Datum  value;

	if (region.empty || !region.sized || !region.placed ||
		!key_value(root, keys->keys[KEY_ORDER], &region, &value))
		return 0;
	return geom_box_distance(&region.box, DatumGetPlaneItem(value)->pos);
}
