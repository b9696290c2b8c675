/*
 * value_cache.h
 *		A backend's cache of large stored values, detoasted and verified.
 *
 * It suits a variable-length type whose values are read in place, and start with a
 * header that tells them apart because it holds a checksum of the rest.  A type without
 * such a header can still cache its toasted values, though not for as long.
 */
#ifndef PLANETREE_VALUE_CACHE_H
#define PLANETREE_VALUE_CACHE_H

#include "lib/ilist.h"

#define VALUE_CACHE_MAX_HEADER 128
#define VALUE_CACHE_BUCKETS 512

/* Each type has a static one, which sets the fields up to load and zeroes the rest. */
typedef struct ValueCache
{
	const char *name;		 /* of the type, for memory context dumps */
	Size		header_size; /* with the length word; 0 if there is no such header */

	/* Raise an error unless a detoasted value is whole, and matches its checksum. */
	void (*verify)(const struct varlena *value);

	/*
	 * NULL, or for a type that is not read in place: make what a verified value stands
	 * for, in the current memory context, which goes when the value leaves the cache.
	 */
	void *(*load)(const struct varlena *value);

	MemoryContext context;
	dlist_head	  slots; /* the most recently used first */
	int			  count;
	Size		  bytes;
	uint64		  round; /* counts the calls of value_cache_release() */
	dlist_head buckets[VALUE_CACHE_BUCKETS]; /* the slots, by the hash of their tags */
} ValueCache;

/*
 * The detoasted form of a datum, which has passed cache->verify().  The result is valid
 * until the next call for the same cache, and no longer than the datum is.
 */
extern const struct varlena *value_cache_get(ValueCache *cache, Datum value);

/*
 * The same for an element of an array.  Earlier results stay valid, so that a caller
 * can use many at once, until the next value_cache_get() or value_cache_release().
 */
extern const struct varlena *value_cache_get_element(ValueCache *cache, Datum value);

/* What cache->load() made of a datum.  It is valid until the next call, likewise. */
extern void *value_cache_load(ValueCache *cache, Datum value);

/* Declare that no earlier result is in use. */
static inline void
value_cache_release(ValueCache *cache)
{
	cache->round++;
}

#endif /* PLANETREE_VALUE_CACHE_H */
