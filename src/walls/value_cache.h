/*
 * value_cache.h
 *		A backend's cache of large stored values, detoasted and verified.
 *
 * It suits a variable-length type whose values are read in place, and start with a
 * header that tells them apart because it holds a checksum of the rest.
 */
#ifndef PLANETREE_VALUE_CACHE_H
#define PLANETREE_VALUE_CACHE_H

#include "lib/ilist.h"

#define VALUE_CACHE_MAX_HEADER 128

/* Each type has a static one, which sets the first three fields and zeroes the rest. */
typedef struct ValueCache
{
	const char *name;		 /* of the type, for memory context dumps */
	Size		header_size; /* with the length word */

	/* Raise an error unless a detoasted value is whole, and matches its checksum. */
	void (*verify)(const struct varlena *value);

	MemoryContext context;
	dlist_head	  slots; /* the most recently used first */
	int			  count;
	Size		  bytes;
} ValueCache;

/*
 * The detoasted form of a datum, which has passed cache->verify().  The result is valid
 * until the next call for the same cache, and no longer than the datum is.
 */
extern const struct varlena *value_cache_get(ValueCache *cache, Datum value);

#endif /* PLANETREE_VALUE_CACHE_H */
