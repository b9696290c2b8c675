/*
 * statistics.c
 *		What the values that ANALYZE kept say about a column.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "planner/statistics.h"
#include "types/motion.h"
#include "types/shape.h"

/* Fewer of the histogram's bounds than this can fall in the smallest region by chance. */
#define MIN_BOUNDS_INSIDE 3

/* The values that stand for a column's, when a typical one is wanted. */
#define TYPICAL_SAMPLE 9

static bool
holds_place(const Region *region, const char *name, int length, const double pos[3])
{
	PlaneName plane;
	ListCell *cell;

	if (!geom_box_contains(&region->box, pos) || !plane_name_set(&plane, name, length))
		return false;
	foreach(cell, region->planes)
	{
		if (plane_name_equal(&plane, lfirst(cell)))
			return true;
	}
	return region->planes == NIL;
}

/* A motion counts as being at its first point, and a shape at its origin. */
static bool
region_holds(const Region *region, unsigned figure, Datum value)
{
	const PlaneItem *item;

	if (figure == ENTRY_MOTION)
	{
		const PlaneMotion *motion = DatumGetPlaneMotion(value);

		return holds_place(region, motion_plane(motion), motion_plane_length(motion),
						   motion->points[0].pos);
	}
	if (figure == ENTRY_SHAPE)
	{
		const PlaneShape *shape = DatumGetPlaneShape(value);

		return holds_place(region, shape_plane(shape), shape_plane_length(shape),
						   shape_view(shape)->origin);
	}
	item = DatumGetPlaneItem(value);
	return holds_place(region, item->plane, item_plane_length(item), item->pos);
}

/*
 * The share of a column's rows that are in a placed region.  The most common values
 * have their own shares, and the histogram's bounds stand for the rest.
 */
static double
share_in_region(const Region *region, unsigned figure, HeapTuple statistics)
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
			if (region_holds(region, figure, slot.values[i]))
				share += slot.numbers[i];
		}
		free_attstatsslot(&slot);
	}
	if (get_attstatsslot(&slot, statistics, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						 ATTSTATSSLOT_VALUES))
	{
		int inside = 0;

		for (int i = 0; i < slot.nvalues; i++)
			inside += region_holds(region, figure, slot.values[i]);
		if (inside >= MIN_BOUNDS_INSIDE)
			share += Max(rest, 0) * inside / slot.nvalues;
		free_attstatsslot(&slot);
	}
	return share;
}

/* The statistics of one of a heap's columns, to be released; or NULL. */
static HeapTuple
find_statistics(const Map *map, ColumnRole role)
{
	return SearchSysCache3(
		STATRELATTINH, ObjectIdGetDatum(map->source.fingerprint.relid),
		Int16GetDatum(map->source.layout.attnums[role]), BoolGetDatum(false));
}

/* As store_estimate(), for a heap with no trees.  A small region counts as empty. */
StoreEstimate
statistics_estimate(const Region *region, const Map *map)
{
	Datum		  relid = ObjectIdGetDatum(map->source.fingerprint.relid);
	HeapTuple	  tuple = SearchSysCache1(RELOID, relid);
	StoreEstimate estimate = {0};

	if (!HeapTupleIsValid(tuple))
		return estimate;
	estimate.entries = Max(((Form_pg_class) GETSTRUCT(tuple))->reltuples, 0);
	ReleaseSysCache(tuple);

	tuple = find_statistics(map, COLUMN_ITEM);
	if (HeapTupleIsValid(tuple))
	{
		if (region->placed)
			estimate.inside =
				share_in_region(region, map->source.layout.figure, tuple) *
				estimate.entries;
		ReleaseSysCache(tuple);
	}
	return estimate;
}

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

/* A reach, or half the width of a shape as seen from above. */
static double
size_of(Datum value, Oid type)
{
	GeomBox box;

	if (type != extension_get()->item_types.shape)
		return greater(row_number(value, type), 0);
	box = shape_bounds(shape_view(DatumGetPlaneShape(value)));
	return sqrt(box.hi[0] - box.lo[0]) * sqrt(box.hi[1] - box.lo[1]) / 2;
}

/*
 * The median size of a few of a column's values.  One zone as large as the
 * world would spoil a mean.  -1 if the statistics have no values.
 */
static double
typical_size(HeapTuple statistics)
{
	AttStatsSlot slot;
	double		 sample[TYPICAL_SAMPLE];
	int			 count;
	Oid			 type;

	if (!get_attstatsslot(&slot, statistics, STATISTIC_KIND_HISTOGRAM, InvalidOid,
						  ATTSTATSSLOT_VALUES) &&
		!get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCV, InvalidOid,
						  ATTSTATSSLOT_VALUES))
		return -1;
	type = getBaseType(slot.valuetype);
	count = Min(slot.nvalues, TYPICAL_SAMPLE);
	for (int i = 0; i < count; i++)
		sample[i] =
			size_of(slot.values[(2 * i + 1) * slot.nvalues / (2 * count)], type);
	free_attstatsslot(&slot);
	qsort(sample, count, sizeof(double), compare_doubles);
	return count > 0 ? sample[(count - 1) / 2] : -1;
}

/*
 * Half the width of a typical shape in a column of the query, which may be NULL.  -1 if
 * there are no statistics that the user may read.
 */
double
statistics_column_size(PlannerInfo *root, Var *column)
{
	VariableStatData variable;
	double			 size = -1;

	if (column == NULL)
		return -1;
	examine_variable(root, (Node *) column, 0, &variable);
	if (HeapTupleIsValid(variable.statsTuple) && variable.acl_ok)
		size = typical_size(variable.statsTuple);
	ReleaseVariableStats(variable);
	return size;
}

/* The same for a heap's column of shapes, or its reach.  The caller checks privileges. */
double
statistics_map_size(const Map *map, ColumnRole role)
{
	HeapTuple tuple = map != NULL ? find_statistics(map, role) : NULL;
	double	  size;

	Assert(map == NULL || role == COLUMN_REACH ||
		   map->source.layout.figure == ENTRY_SHAPE);
	if (!HeapTupleIsValid(tuple))
		return -1;
	size = typical_size(tuple);
	ReleaseSysCache(tuple);
	return size;
}
