/*
 * install.h
 *		Creating, enabling and dropping a map's triggers.
 */
#ifndef PLANETREE_INSTALL_H
#define PLANETREE_INSTALL_H

#include "map/triggers.h"

/* Is the DDL that is now running one of our own commands? */
extern bool installing_triggers;

extern bool triggers_are_whole(Relation rel, const char *map);
extern void triggers_install(Relation rel, const MapDefinition *definition);
extern void triggers_restore_definition(Relation rel, const MapDefinition *definition,
										const MapTrigger *old, const char *comment);
extern void triggers_enable_always(Oid relid);
extern void triggers_drop(Relation rel, const char *map);
extern void trigger_drop(Relation rel, const MapTrigger *trigger);

#endif /* PLANETREE_INSTALL_H */
