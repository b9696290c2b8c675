/*
 * install.h
 *		Creating, enabling and dropping a map's triggers.
 */
#ifndef PLANETREE_INSTALL_H
#define PLANETREE_INSTALL_H

#include "map/triggers.h"

/* Is the DDL that is now running one of our own commands? */
extern bool installing_triggers;

extern List *triggers_of_map(Relation rel, const char *map);
extern bool	 triggers_are_whole(Relation rel, const char *map);

/* At a user's request. */
extern void triggers_install(Relation rel, const MapDefinition *definition);
extern void triggers_drop(Relation rel, const char *map);

/* In the course of another command. */
extern void triggers_enable_always(Oid relid);
extern void trigger_remove(const MapTrigger *trigger);
extern void trigger_restore(Relation rel, const MapDefinition *definition,
							const MapTrigger *old, const char *comment);

#endif /* PLANETREE_INSTALL_H */
