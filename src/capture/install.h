/*
 * install.h
 *		Creating, enabling and dropping a map's triggers.
 */
#ifndef PLANETREE_INSTALL_H
#define PLANETREE_INSTALL_H

#include "map/triggers.h"

extern void triggers_create(Relation rel, const char *map,
							const AttrNumber attnums[COLUMN_ROLES], double extent);
extern void triggers_drop(Relation rel, const char *map);
extern void triggers_enable_always(Oid relid);

#endif /* PLANETREE_INSTALL_H */
