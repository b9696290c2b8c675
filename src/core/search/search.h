/*
 * search.h
 *		Questions to a forest.
 *
 * Each kind of search is defined by a test on one entry, from geom.h.  The trees
 * only choose which entries to test.
 */
#ifndef PLANETREE_SEARCH_H
#define PLANETREE_SEARCH_H

#include "core/trees/forest.h"

typedef enum QueryKind
{
	QUERY_BOX,	   /* in box */
	QUERY_WITHIN,  /* at most radius from a */
	QUERY_SENSE,   /* at most radius + reach from a */
	QUERY_SWEEP,   /* at most radius + reach from the way from a to b */
	QUERY_NEAREST, /* of those within, the first k by distance, then id */
} QueryKind;

typedef struct MapQuery
{
	QueryKind		 kind;
	const PlaneName *plane;
	GeomBox			 box;
	double			 a[3];
	double			 b[3];
	double			 radius; /* not negative, not NaN */
	size_t			 k;		 /* positive */
	bool			 flat;	 /* within and nearest: ignore z */
	bool			 by_key; /* a hit's id is its entry's key */

	/* The optional fields that the query reads, if the forest has them. */
	unsigned fields;
	uint64_t mask;	/* with ENTRY_LAYERS: keep entries that share a bit */
	int64_t	 since; /* with ENTRY_STAMP: see Hit.fresh */
	bool	 has_exclude;
	int64_t	 exclude;

	/* Nearest: go on after an earlier search's last hit. */
	bool	has_after;
	double	after_distance;
	int64_t after_id;
} MapQuery;

typedef struct Hit
{
	int64_t id;
	double	pos[3];
	double	value; /* the distance or fraction; for a box, the reach */
	bool	null_id;
	bool	fresh; /* the stamp is NULL, greater than since, or not asked for */
} Hit;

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
	 * forest_tend() and by removing visible entries.  False ends the search.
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
	Frame			  frame;   /* of the last plane read */
	uint64_t		  nodes;   /* visited */
	uint64_t		  entries; /* read */
	uint64_t		  work;	   /* since the last pause */
	bool			  ended;   /* by pause */
};

/* Order by value, then id. */
static inline bool
hit_precedes(const Hit *a, const Hit *b)
{
	return a->value < b->value || (a->value == b->value && a->id < b->id);
}

/* search.c */
extern void search_forest(Search *search, const Forest *forest, const MapQuery *query);
extern void query_bounds(const MapQuery *query, double reach, GeomBox *box);

/* estimate.c */
extern double forest_estimate(const Forest *forest, const PlaneName *plane,
							  const GeomBox *box);
extern double forest_estimate_around(const Forest *forest, double half_width);

#endif /* PLANETREE_SEARCH_H */
