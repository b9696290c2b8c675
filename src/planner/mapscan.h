/*
 * mapscan.h
 *		The PlaneMapScan plan node.
 *
 * Its custom_exprs are the keys that it has, in the order of ScanKeyKind.
 */
#ifndef PLANETREE_MAPSCAN_H
#define PLANETREE_MAPSCAN_H

#include "nodes/extensible.h"

#define MAPSCAN_NAME "PlaneMapScan"

/* The items of custom_private.  A path has all but the last. */
typedef enum MapScanPrivate
{
	PRIVATE_MAP,		 /* String: the map's name */
	PRIVATE_ITEM,		 /* Integer: the item column's number */
	PRIVATE_FIRST_BATCH, /* Integer: how many rows an ordered scan finds at first */
	PRIVATE_KEYS,		 /* Integer: a bit for each key */
} MapScanPrivate;

extern const CustomScanMethods mapscan_methods;

#endif /* PLANETREE_MAPSCAN_H */
