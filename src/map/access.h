/*
 * access.h
 *		Deciding whether the shared trees may answer.
 *
 * A reason is a phrase that says why they may not.  NULL means that they may.
 */
#ifndef PLANETREE_ACCESS_H
#define PLANETREE_ACCESS_H

#include "map/catalog.h"

extern const char reason_building[];
extern const char reason_locked[];
extern const char reason_no_memory[];

extern bool		   access_permitted(Relation rel, const Map *map, unsigned fields);
extern bool		   access_has_row_security(Relation rel);
extern const char *access_heap(Relation rel, const char *name, Snapshot snapshot,
							   bool wait, Map **map);
extern const char *access_table(Relation rel, const char *name, Snapshot snapshot,
								bool wait, List **maps);

#endif /* PLANETREE_ACCESS_H */
