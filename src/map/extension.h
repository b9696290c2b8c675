/*
 * extension.h
 *		Naming objects, the extension's own above all, regardless of search_path.
 */
#ifndef PLANETREE_EXTENSION_H
#define PLANETREE_EXTENSION_H

#include "utils/rel.h"

#include "store/row.h"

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
	Oid		  plane_function;
	Oid		  within_function;
	Oid		  in_box_function;
	Oid		  distance_function;
} Extension;

extern const Extension *extension_get(void);
extern void				extension_invalidate(void);

/* Names, qualified and quoted for use in a command. */
extern const char *extension_schema_sql(void);
extern const char *table_name_sql(Relation rel);
extern const char *column_name_sql(Relation rel, AttrNumber attnum);

#endif /* PLANETREE_EXTENSION_H */
