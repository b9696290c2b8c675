/*
 * statistics.c
 *		What the values that ANALYZE kept say about a column.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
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

	tuple = SearchSysCache3(STATRELATTINH, relid,
							Int16GetDatum(map->source.layout.attnums[COLUMN_ITEM]),
							BoolGetDatum(false));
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

/* A column of the target's table, as an expression. */
Var *
target_column(const Target *target, AttrNumber attnum)
{
	Oid relid = planner_rt_fetch(target->relid, target->root)->relid;

	return makeVar((int) target->relid, attnum, get_atttype(relid, attnum), -1,
				   InvalidOid, 0);
}

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

/*
 * The median of a measure, over a few of a column's values.  One zone as large as the
 * world would spoil a mean.  -1 if there are no statistics that the user may read.
 */
static double
typical_measure(PlannerInfo *root, Var *column,
				double (*measure)(Datum value, Oid type))
{
	VariableStatData variable;
	AttStatsSlot	 slot;
	double			 sample[TYPICAL_SAMPLE];
	int				 count = 0;

	if (column == NULL)
		return -1;
	examine_variable(root, (Node *) column, 0, &variable);
	if (HeapTupleIsValid(variable.statsTuple) && variable.acl_ok &&
		(get_attstatsslot(&slot, variable.statsTuple, STATISTIC_KIND_HISTOGRAM,
						  InvalidOid, ATTSTATSSLOT_VALUES) ||
		 get_attstatsslot(&slot, variable.statsTuple, STATISTIC_KIND_MCV, InvalidOid,
						  ATTSTATSSLOT_VALUES)))
	{
		Oid type = getBaseType(slot.valuetype);

		count = Min(slot.nvalues, TYPICAL_SAMPLE);
		for (int i = 0; i < count; i++)
			sample[i] =
				measure(slot.values[(2 * i + 1) * slot.nvalues / (2 * count)], type);
		free_attstatsslot(&slot);
	}
	ReleaseVariableStats(variable);
	qsort(sample, count, sizeof(double), compare_doubles);
	return count > 0 ? sample[(count - 1) / 2] : -1;
}

static double
measure_shape(Datum value, Oid type)
{
	GeomBox box;

	if (type != extension_get()->item_types.shape)
		return -1;
	box = shape_bounds(shape_view(DatumGetPlaneShape(value)));
	return sqrt(box.hi[0] - box.lo[0]) * sqrt(box.hi[1] - box.lo[1]) / 2;
}

/* Half the width, from above, of a typical shape of a column, which may be NULL; or -1. */
double
statistics_shape_size(PlannerInfo *root, Var *column)
{
	return typical_measure(root, column, measure_shape);
}

static double
measure_reach(Datum value, Oid type)
{
	return greater(row_number(value, type), 0);
}

/* A typical value of a map's reach column, or 0 if that is unknown. */
double
statistics_reach(PlannerInfo *root, Var *column)
{
	return greater(typical_measure(root, column, measure_reach), 0);
}
