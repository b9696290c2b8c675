/*
 * prefetch.h
 *		Starting a cache miss early.
 *
 * GCC takes a function that only prefetches for one with no effect, and drops the calls to
 * it, even if it is inline.  The empty volatile statement here counts as an effect.
 */
#ifndef PLANETREE_PREFETCH_H
#define PLANETREE_PREFETCH_H

/* The address need not be valid. */
static inline void
prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

static inline void
prefetch_to_write(const void *address)
{
	__builtin_prefetch(address, 1);
	__asm__ volatile("");
}

#endif /* PLANETREE_PREFETCH_H */
