/*
 * fallback_sql.h
 *		Writing the SELECT with which a query reads its table.
 */
#ifndef PLANETREE_FALLBACK_SQL_H
#define PLANETREE_FALLBACK_SQL_H

#include "lib/stringinfo.h"
#include "nodes/params.h"

#include "map/catalog.h"

/* The first fills in the columns' quoted names, by role, and the second reads them. */
extern void fallback_append_select(StringInfo sql, Relation rel, const Map *map,
								   unsigned fields, const char **columns,
								   RowLayout *result);
extern ParamListInfo fallback_append_conditions(StringInfo		   sql,
												const char *const *columns,
												const MapQuery *query, unsigned fields,
												bool indexed);

#endif /* PLANETREE_FALLBACK_SQL_H */
