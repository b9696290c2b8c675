/*
 * fallback.h
 *		Answering a query from the table.
 */
#ifndef PLANETREE_FALLBACK_H
#define PLANETREE_FALLBACK_H

#include "map/catalog.h"

extern void fallback_search(const Map *map, const MapQuery *query, Search *search);

#endif /* PLANETREE_FALLBACK_H */
