/*
 * random.h
 *		Cheap pseudo-random numbers, for samples and pivots.
 */
#ifndef PLANETREE_RANDOM_H
#define PLANETREE_RANDOM_H

#include <stdint.h>

/* The high half of a linear congruential sequence.  Any state will do. */
static inline uint32_t
random_next(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t) (*state >> 32);
}

#endif /* PLANETREE_RANDOM_H */
