/*
 * search.h
 *		Questions to a forest.
 *
 * Each kind of search is defined by a test on one entry, in query.h.  The trees
 * only choose which entries to test.
 */
#ifndef PLANETREE_SEARCH_H
#define PLANETREE_SEARCH_H

#include "core/search/query.h"

typedef struct Search Search;

/* The callbacks may longjmp: a search holds nothing but its hits. */
typedef struct SearchHost
{
	/* As realloc, but it does not return on failure. */
	void *(*resize)(void *memory, size_t size);

	/* Asked of each matching entry that has an xmin or an xmax. */
	bool (*visible)(Search *search, const Entry *entry);

	/*
	 * Called every so often.  The forest may change meanwhile, except by
	 * forest_tend() and by removing visible entries.  False ends the search, which
	 * then reads the forest no more.
	 */
	bool (*pause)(Search *search);
} SearchHost;

/* Searches of several forests, for one query, add up in one Search. */
struct Search
{
	const SearchHost *host;
	void			 *context; /* the host's */
	Hit				 *hits;	   /* in no order */
	size_t			  count;
	size_t			  capacity;
	Frame			  frame;   /* the main frame of the last plane read */
	uint64_t		  nodes;   /* visited */
	uint64_t		  marks;   /* sieved */
	uint64_t		  entries; /* read */
	uint64_t		  waste;   /* work that slack cost, in cohorts that are draining */
	uint64_t		  work;	   /* since the last pause */
	bool wild_reach; /* with a reach_error: as in ForestState, of any forest read */
	bool ended;		 /* by pause */
};

/* search.c */
extern void search_forest(Search *search, const Forest *forest, const MapQuery *query);

/* estimate.c */
extern double forest_estimate(const Forest *forest, const PlaneName *plane,
							  const GeomBox *box);
extern double forest_estimate_around(const Forest *forest, double half_width);

#endif /* PLANETREE_SEARCH_H */
