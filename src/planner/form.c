/*
 * form.c
 *		The forms of clause that a map can serve, and the searches that they become.
 *
 * A search may find more rows than its clause keeps, since the scan tests each one.  It
 * must never find fewer, whatever the values of its keys.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"

#include "planner/form.h"
#include "resize.h"
#include "types/shape.h"

const Form forms[] = {
	{FUNCTION_ITEM_IN_BOX, USE_TRUTH, QUERY_BOX, {ARGUMENT_ROW, KEY_BOX}},
	{FUNCTION_ITEM_WITHIN,
	 USE_TRUTH,
	 QUERY_WITHIN,
	 {ARGUMENT_ROW, KEY_CENTRE, KEY_RADIUS}},
	{FUNCTION_ITEM_WITHIN,
	 USE_TRUTH,
	 QUERY_WITHIN,
	 {KEY_CENTRE, ARGUMENT_ROW, KEY_RADIUS}},
	{FUNCTION_ITEM_DISTANCE, USE_LIMIT, QUERY_WITHIN, {ARGUMENT_ROW, KEY_CENTRE}},
	{FUNCTION_ITEM_DISTANCE, USE_LIMIT, QUERY_WITHIN, {KEY_CENTRE, ARGUMENT_ROW}},
	{FUNCTION_ITEM_CONTACT,
	 USE_NOT_NULL,
	 QUERY_SWEEP,
	 {ARGUMENT_ROW, KEY_CENTRE, KEY_END, KEY_RADIUS}},
	{FUNCTION_SHAPE_CONTAINS,
	 USE_TRUTH,
	 QUERY_INSIDE,
	 {KEY_SHAPE, ARGUMENT_ROW, KEY_RADIUS}},
	{FUNCTION_SHAPE_CONTAINS,
	 USE_TRUTH,
	 QUERY_HOLDS,
	 {ARGUMENT_ROW, KEY_CENTRE, KEY_RADIUS}},
	{FUNCTION_SHAPE_DISTANCE, USE_LIMIT, QUERY_INSIDE, {KEY_SHAPE, ARGUMENT_ROW}},
	{FUNCTION_SHAPE_DISTANCE, USE_LIMIT, QUERY_HOLDS, {ARGUMENT_ROW, KEY_CENTRE}},
};

const int form_count = lengthof(forms);

/* The first form that makes this kind of query. */
const Form *
form_of_kind(QueryKind kind)
{
	for (const Form *form = forms; form < forms + form_count; form++)
	{
		if (form->kind == kind)
			return form;
	}
	elog(ERROR, "no form of clause makes a query of kind %d", kind);
}

/* A key for a radius that the query does not give. */
Node *
key_radius(double radius)
{
	return (Node *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
							  Float8GetDatum(radius), false, FLOAT8PASSBYVAL);
}

/* Take the arguments of a form's function as keys, unchecked.  Returns the row's. */
Node *
form_read(const Form *form, List *args, MapKeys *keys)
{
	Node	 *row = NULL;
	ListCell *cell;

	Assert(list_length(args) <= (int) lengthof(form->arguments));
	*keys = (MapKeys){.form = form};
	foreach(cell, args)
	{
		ScanKeyKind kind = form->arguments[foreach_current_index(cell)];

		if (kind == ARGUMENT_ROW)
			row = lfirst(cell);
		else
			keys->keys[kind] = lfirst(cell);
	}
	return row;
}

static void
add_query(QuerySet *set, const MapQuery *query)
{
	if (set->count == set->capacity)
	{
		set->capacity = 2 * set->capacity + 1;
		set->queries = palloc_resize(set->queries, set->capacity * sizeof(MapQuery));
	}
	set->queries[set->count++] = *query;
}

/* Add a copy of the query for one plane, unless no plane can have that name. */
static void
add_on_plane(QuerySet *set, MapQuery *query, const char *name, size_t length)
{
	PlaneName *plane = palloc(sizeof(PlaneName));

	query->plane = plane;
	if (plane_name_set(plane, name, length))
		add_query(set, query);
}

static void
add_on_named_plane(QuerySet *set, MapQuery *query, Datum value)
{
	text *name = DatumGetTextPP(value);

	add_on_plane(set, query, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));
}

/* Add a query that has no plane of its own: for each that the keys name, or for all. */
static void
add_on_tested_planes(QuerySet *set, MapQuery *query, const MapKeys *keys,
					 const Datum *values)
{
	if (keys->keys[KEY_PLANE] != NULL)
		add_on_named_plane(set, query, values[KEY_PLANE]);
	else if (keys->keys[KEY_PLANES] != NULL)
	{
		ArrayIterator names =
			array_create_iterator(DatumGetArrayTypeP(values[KEY_PLANES]), 0, NULL);
		Datum name;
		bool  isnull;

		while (array_iterate(names, &name, &isnull))
		{
			if (!isnull)
				add_on_named_plane(set, query, name);
		}
	}
	else if (query->kind == QUERY_FILED)
		set->everything = true;
	else
		add_query(set, query);
}

/*
 * Must every row be tested, whatever its position?  In SQL, every distance is less than
 * NaN, and that to another plane equals Infinity.  A call that is an error must get its
 * chance to say so.
 */
static bool
is_unbounded(const MapKeys *keys, const Datum *values, double radius)
{
	/* A NaN in one part of a sum such as coalesce(reach, 'NaN') need not spoil it. */
	if (keys->reach != REACH_NONE && isnan(radius))
		return true;

	switch (keys->form->use)
	{
		case USE_TRUTH:
			return false;
		case USE_LIMIT:
			return !(radius < INFINITY);
		case USE_NOT_NULL:
			return isnan(radius) ||
				   !item_same_plane(DatumGetPlaneItem(values[KEY_CENTRE]),
									DatumGetPlaneItem(values[KEY_END]));
	}
	pg_unreachable();
}

/*
 * Add the queries for one search's keys to a set: none if no row can match, and several
 * for a list of planes.  This allocates in the current memory context.
 */
void
form_add_queries(const MapKeys *keys, const KeyValues *key_values, QuerySet *set)
{
	const Datum *values = key_values->values;
	double		 radius =
		  keys->keys[KEY_RADIUS] != NULL ? DatumGetFloat8(values[KEY_RADIUS]) : 0;
	double	 time = keys->keys[KEY_TIME] != NULL ? DatumGetFloat8(values[KEY_TIME]) : 0;
	MapQuery query = {.kind = QUERY_FILED};

	/* No motion has a position at such a time. */
	if (isnan(time))
		return;

	/* QUERY_FILED finds even a motion that has no position, which still has a plane. */
	geom_box_everywhere(&query.box);
	if (keys->form == NULL || is_unbounded(keys, values, radius))
	{
		add_on_tested_planes(set, &query, keys, values);
		return;
	}
	if (!(radius >= 0))
		return;

	query.kind = keys->form->kind;
	query.radius = radius;
	query.period = (Period){time, time};
	if (keys->reach != REACH_NONE)
	{
		if (query.kind == QUERY_WITHIN)
			query.kind = QUERY_SENSE;
		Assert(query_traits(&query).adds_reach);
		query.fields = ENTRY_REACH;

		/* Each level of the clause's sum may round once, and each of the key's twice. */
		query.reach_error = 4 * MAX_REACH_DEPTH * DBL_EPSILON;
		if (keys->reach == REACH_SINGLE)
			query.reach_error += MAX_REACH_DEPTH * FLT_EPSILON;
	}
	if (keys->keys[KEY_BOX] != NULL)
		query.box = *DatumGetPlaneBox(values[KEY_BOX]);
	if (keys->keys[KEY_END] != NULL)
		memcpy(query.b, DatumGetPlaneItem(values[KEY_END])->pos, sizeof(query.b));

	if (keys->keys[KEY_CENTRE] != NULL)
	{
		const PlaneItem *centre = DatumGetPlaneItem(values[KEY_CENTRE]);

		memcpy(query.a, centre->pos, sizeof(query.a));
		add_on_plane(set, &query, centre->plane, item_plane_length(centre));
	}
	else if (keys->keys[KEY_SHAPE] != NULL)
	{
		const PlaneShape *shape =
			(PlaneShape *) PG_DETOAST_DATUM_COPY(values[KEY_SHAPE]);

		query_set_shape(&query, shape_view(shape));
		add_on_plane(set, &query, shape_plane(shape), shape_plane_length(shape));
	}
	else
		add_on_tested_planes(set, &query, keys, values);
}
