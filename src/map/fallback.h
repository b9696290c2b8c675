/*
 * fallback.h
 *		Answering a query from the table.
 */
#ifndef PLANETREE_FALLBACK_H
#define PLANETREE_FALLBACK_H

#include "map/access.h"

extern void fallback_search(const MapAccess *access, const MapQuery *query,
							Search *search);
extern void fallback_select_nothing(Relation rel, const Map *map, unsigned fields);

#endif /* PLANETREE_FALLBACK_H */
