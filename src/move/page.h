/*
 * page.h
 *		Bringing a page into the processor's cache.
 */
#ifndef PLANETREE_MOVE_PAGE_H
#define PLANETREE_MOVE_PAGE_H

#include "storage/bufpage.h"

#define CACHE_LINE 64

/*
 * Read a byte of each line of a pinned page.  These misses overlap, whereas those of code
 * that follows line pointers come one at a time.  Prefetching would not do, because a
 * processor may drop such a burst.
 */
static inline void
page_warm(Page page)
{
	for (int offset = 0; offset < BLCKSZ; offset += CACHE_LINE)
		(void) ((const volatile char *) page)[offset];
}

#endif /* PLANETREE_MOVE_PAGE_H */
