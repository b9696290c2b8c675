/*
 * fallback_sql.c
 *		Writing the SELECT with which a query reads its table.
 *
 * Names are quoted and qualified, and every value is a parameter.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/float.h"

#include "map/extension.h"
#include "map/fallback_sql.h"
#include "types/item.h"

/* The parameters of the SELECT. */
enum
{
	PARAM_CENTRE,
	PARAM_RADIUS,
	PARAM_BOX,
	PARAM_MASK,
	PARAM_EXCLUDE,
	PARAM_LIMIT,
	PARAM_PLANE,
	PARAM_FROM,
	PARAM_UNTIL,
	NPARAMS
};

static void
set_param(ParamListInfo params, int index, Oid type, Datum value)
{
	params->params[index] = (ParamExternData){value, false, PARAM_FLAG_CONST, type};
}

/* The values of all parameters but the radius and the box. */
static ParamListInfo
make_params(const MapQuery *query)
{
	ParamListInfo params = makeParamList(NPARAMS);

	for (int i = 0; i < NPARAMS; i++)
		params->params[i] = (ParamExternData){.isnull = true, .ptype = INT4OID};
	set_param(params, PARAM_MASK, INT8OID, Int64GetDatum((int64) query->mask));
	set_param(params, PARAM_EXCLUDE, INT8OID, Int64GetDatum(query->exclude));
	set_param(params, PARAM_LIMIT, INT8OID, Int64GetDatum((int64) query->k));
	set_param(params, PARAM_FROM, FLOAT8OID, Float8GetDatum(query->period.from));
	set_param(params, PARAM_UNTIL, FLOAT8OID, Float8GetDatum(query->period.until));
	if (query->plane != NULL)
	{
		set_param(params, PARAM_PLANE, TEXTOID,
				  PointerGetDatum(cstring_to_text_with_len(query->plane->bytes,
														   query->plane->length)));
		set_param(params, PARAM_CENTRE, extension_get()->item_types.item,
				  PointerGetDatum(item_make(query->plane->bytes, query->plane->length,
											query->a, NULL)));
	}
	return params;
}

/*
 * Start a WHERE clause that keeps every row whose item could match, and few others.  Returns
 * whether it describes a sphere.
 */
static bool
append_region(StringInfo sql, ParamListInfo params, const char *item,
			  const MapQuery *query, unsigned fields)
{
	QueryTraits traits = query_traits(query);
	const char *schema = extension_schema_sql();
	GeomBox	   *box = palloc(sizeof(GeomBox));
	bool bounded = !traits.adds_reach || !(fields & (ENTRY_REACH | ENTRY_HEIGHT));
	bool sphere =
		bounded && !query->flat && traits.region == REGION_BALL && query->girth == 0;

	query_bounds(query, 0, box);
	set_param(params, PARAM_RADIUS, FLOAT8OID,
			  Float8GetDatum(sphere ? query->radius : get_float8_infinity()));
	set_param(params, PARAM_BOX, extension_get()->box_type, PointerGetDatum(box));

	/* An infinite radius is the form of a plane test that an index can use. */
	appendStringInfo(sql, " WHERE %s.planeitem_within(%s, $%d, $%d)", schema, item,
					 PARAM_CENTRE + 1, PARAM_RADIUS + 1);
	if (bounded && !sphere)
		appendStringInfo(sql, " AND %s OPERATOR(%s.<@) $%d", item, schema,
						 PARAM_BOX + 1);
	return sphere;
}

/* The same for a column of motions or shapes. */
static void
append_figure_region(StringInfo sql, ParamListInfo params, const char *column,
					 const MapQuery *query, unsigned fields)
{
	const char *schema = extension_schema_sql();

	if (query->kind == QUERY_HOLDS)
	{
		set_param(params, PARAM_RADIUS, FLOAT8OID, Float8GetDatum(query->radius));
		appendStringInfo(sql, " WHERE %s.planeshape_contains(%s, $%d, $%d)", schema,
						 column, PARAM_CENTRE + 1, PARAM_RADIUS + 1);
	}
	else if (fields & ENTRY_SHAPE)
		appendStringInfo(
			sql,
			" WHERE %s.planeitem_plane(%s.planeshape_origin(%s)) OPERATOR(pg_catalog.=) $%d",
			schema, schema, column, PARAM_PLANE + 1);
	else if (query->kind == QUERY_ARRIVALS || query->kind == QUERY_PASSING ||
			 query->kind == QUERY_FILED)
		appendStringInfo(sql,
						 " WHERE %s.planemotion_plane(%s) OPERATOR(pg_catalog.=) $%d",
						 schema, column, PARAM_PLANE + 1);
	else
		(void) append_region(
			sql, params,
			psprintf("%s.planemotion_at(%s, $%d)", schema, column, PARAM_UNTIL + 1),
			query, fields);
}

/* Append clauses that keep every row that could match, and few others. */
ParamListInfo
fallback_append_conditions(StringInfo sql, const char *const *columns,
						   const MapQuery *query, unsigned fields, bool indexed)
{
	const char	 *schema = extension_schema_sql();
	const char	 *item = columns[COLUMN_ITEM];
	ParamListInfo params = make_params(query);
	bool		  sphere = false;

	if (query->plane == NULL)
		appendStringInfo(sql, " WHERE %s IS NOT NULL", item);
	else if (fields & ENTRY_FIGURE)
		append_figure_region(sql, params, item, query, fields);
	else
		sphere = append_region(sql, params, item, query, fields);
	if (query->kind == QUERY_ARRIVALS && (fields & ENTRY_MOTION))
		appendStringInfo(sql,
						 " AND %s.planemotion_arrival(%s) OPERATOR(pg_catalog.>) $%d"
						 " AND %s.planemotion_arrival(%s) OPERATOR(pg_catalog.<=) $%d",
						 schema, item, PARAM_FROM + 1, schema, item, PARAM_UNTIL + 1);
	if (fields & ENTRY_LAYERS)
		appendStringInfo(
			sql,
			" AND (%s::pg_catalog.int8 OPERATOR(pg_catalog.&) $%d) OPERATOR(pg_catalog.<>) 0",
			columns[COLUMN_LAYERS], PARAM_MASK + 1);
	if (query->has_exclude)
		appendStringInfo(
			sql, " AND (%s::pg_catalog.int8 OPERATOR(pg_catalog.=) $%d) IS NOT TRUE",
			columns[COLUMN_ID], PARAM_EXCLUDE + 1);

	/*
	 * The subquery hides k from the planner.  Were k above its guess at the rows
	 * in range, it would fetch and sort them all, not read an index in order.  With
	 * no index, sorting them all would cost more than receive_into_hits() does.
	 */
	if (query_traits(query).ranked && sphere && indexed)
		appendStringInfo(
			sql,
			" ORDER BY %s OPERATOR(%s.<->) $%d FETCH FIRST (SELECT $%d) ROWS WITH TIES",
			item, schema, PARAM_CENTRE + 1, PARAM_LIMIT + 1);
	return params;
}

/* Start a SELECT of the item, the id and these fields, and say where each will be. */
void
fallback_append_select(StringInfo sql, Relation rel, const Map *map, unsigned fields,
					   const char **columns, RowLayout *result)
{
	const RowLayout *table = &map->source.layout;
	AttrNumber		 count = 0;

	for (ColumnRole role = 0; role < COLUMN_ROLES; role++)
	{
		if (table->attnums[role] == 0 || (role_field(role) & ~fields) != 0)
			continue;
		columns[role] = column_name_sql(rel, table->attnums[role]);
		appendStringInfo(sql, "%s%s", count == 0 ? "SELECT " : ", ", columns[role]);
		result->attnums[role] = ++count;
		result->types[role] = table->types[role];
	}
	result->figure = table->figure;
	appendStringInfo(sql, " FROM %s", table_name_sql(rel));
}
