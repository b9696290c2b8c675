/*
 * pairs.h
 *		All close pairs among the hits of one plane.
 */
#ifndef PLANETREE_PAIRS_H
#define PLANETREE_PAIRS_H

#include "core/search/search.h"

typedef struct PairsJob PairsJob;

/* The callbacks may longjmp: the job holds nothing but its scratch memory. */
struct PairsJob
{
	Hit	  *hits; /* they are reordered */
	size_t count;
	Frame  frame; /* of the tree that they came from */
	double radius;
	bool   flat;

	void *(*resize)(void *memory, size_t size); /* as in SearchHost */
	void (*emit)(PairsJob *job, int64_t a, int64_t b, double distance);
	void (*pause)(void);
	void *context; /* the caller's */
	void *scratch; /* from resize, for the caller to free */
};

extern void pairs_find(PairsJob *job);

#endif /* PLANETREE_PAIRS_H */
