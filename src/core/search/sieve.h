/*
 * sieve.h
 *		Picking out the marks of a leaf that lie in a box or in a ball.
 */
#ifndef PLANETREE_SIEVE_H
#define PLANETREE_SIEVE_H

#include "core/trees/cohort.h"

/* A sieve may write this many elements past the last one that it keeps. */
#define SIEVE_SLACK 8

/* A sieve fetches marks this far ahead.  Its caller fetches those before. */
#define SIEVE_LOOKAHEAD 64

/*
 * A shell around a point, in steps from the leaf's low corner.  A mark's gap is
 * its squared distance from the point, and is kept if above inner and at most outer.
 */
typedef struct Shell
{
	int32_t centre[3];
	bool	flat; /* ignore z */
	float	inner;
	float	outer;

	/*
	 * Only for marks with extents (see cohort.h).  Their gap is between two boxes: the one
	 * from centre up to centre + size, and the one that the mark's extents give.
	 */
	int32_t size[3];
	int32_t extents[3][8]; /* in steps, by axis and by the value in the mark */
} Shell;

typedef int (*ShellSieve)(const Mark *marks, int count, const Shell *shell,
						  ArenaRef *kept, float *gaps);

/* Each returns how many marks it kept.  All sieves give the same results. */
typedef struct Sieve
{
	int (*box)(const Mark *marks, int count, uint32_t low, uint32_t high,
			   ArenaRef *kept);
	ShellSieve shell;
	ShellSieve loose; /* for marks with extents */
} Sieve;

extern const Sieve sieve_portable;

extern const Sieve *sieve_fastest(void);

#endif /* PLANETREE_SIEVE_H */
