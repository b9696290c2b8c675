/*
 * extension.h
 *		Naming objects, the extension's own above all, regardless of search_path.
 */
#ifndef PLANETREE_EXTENSION_H
#define PLANETREE_EXTENSION_H

#include "utils/rel.h"

#include "store/row.h"

/* The functions that the planner recognizes.  Version 1.0 has only those on items. */
typedef enum KnownFunction
{
	FUNCTION_ITEM_PLANE,
	FUNCTION_ITEM_IN_BOX,
	FUNCTION_ITEM_WITHIN,
	FUNCTION_ITEM_DISTANCE,
	FUNCTION_ITEM_CONTACT,
	FUNCTION_MOTION_AT,
	FUNCTION_MOTION_PLANE,
	FUNCTION_SHAPE_CONTAINS,
	FUNCTION_SHAPE_DISTANCE,
	NUM_FUNCTIONS
} KnownFunction;

/* All are invalid if the extension is not installed. */
typedef struct Extension
{
	Oid		  schema;
	ItemTypes item_types;
	Oid		  box_type;
	Oid		  trigger_function;
	Oid		  sync_function;
	Oid		  columns_function;
	Oid		  form_function; /* invalid under the catalog of version 1.0 */
	Oid		  functions[NUM_FUNCTIONS];
} Extension;

extern const Extension *extension_get(void);
extern void				extension_invalidate(void);

/* Names, qualified and quoted for use in a command. */
extern const char *extension_schema_sql(void);
extern const char *table_name_sql(Relation rel);
extern const char *column_name_sql(Relation rel, AttrNumber attnum);

#endif /* PLANETREE_EXTENSION_H */
