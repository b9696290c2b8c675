/*
 * query.h
 *		The kinds of query, and what each one means.
 *
 * A kind is described here and nowhere else: by its traits, its bounding box and
 * its exact test.  The searches and the reading of the table work from those.  No
 * switch on a kind or a region has a default label, so the compiler points out each
 * place that a new one needs.  The searches have shortcuts for the regions that they
 * know, and search any other by its bounding box.
 */
#ifndef PLANETREE_QUERY_H
#define PLANETREE_QUERY_H

#include "core/trees/forest.h"

typedef enum QueryKind
{
	QUERY_BOX,	   /* in box */
	QUERY_WITHIN,  /* at most radius from a */
	QUERY_SENSE,   /* at most radius + reach from a */
	QUERY_SWEEP,   /* at most radius + reach from the segment from a to b */
	QUERY_NEAREST, /* the k nearest of those at most radius from a */
} QueryKind;

/* The number of kinds.  The unit tests draw from all of them. */
#define QUERY_KINDS (QUERY_NEAREST + 1)

/* A part of the plane that holds every match. */
typedef enum QueryRegion
{
	REGION_BOX,		/* box; reach does not widen it */
	REGION_BALL,	/* radius around a */
	REGION_CAPSULE, /* radius around the segment from a to b */
} QueryRegion;

typedef struct QueryTraits
{
	QueryRegion region;
	bool fills_box;	 /* all of a REGION_BOX matches, so rows well inside need no test */
	bool adds_reach; /* each row's reach is added to the radius */
	bool ranked;	 /* only the k nearest matches are wanted; needs REGION_BALL */
} QueryTraits;

/* A row that a query found. */
typedef struct Hit
{
	int64_t	 id;
	double	 pos[3];
	double	 distance; /* from a; 0 unless the region is a ball */
	double	 fraction; /* of the segment, at first contact; 0 unless it is a capsule */
	double	 reach;	   /* 0 unless the query reads ENTRY_REACH */
	uint32_t block;	   /* block and offset are the row's TID */
	uint16_t offset;
	bool	 null_id;
	bool	 changed; /* the stamp is NULL, greater than since, or not asked for */
} Hit;

typedef struct MapQuery
{
	QueryKind		 kind;
	const PlaneName *plane; /* NULL for every plane */
	GeomBox			 box;
	double			 a[3];
	double			 b[3];
	double			 radius; /* not negative, not NaN */
	bool			 flat;	 /* ignore z, in distances and in bounds */

	/* The optional fields that the query reads, if the forest has them. */
	unsigned fields;
	uint64_t mask;	/* with ENTRY_LAYERS: keep entries that share a bit */
	int64_t	 since; /* with ENTRY_STAMP: see Hit.changed */
	bool	 has_exclude;
	int64_t	 exclude;

	/* For a ranked query only. */
	size_t	   k;			/* positive */
	bool	   ties_by_tid; /* rows at equal distances rank by TID, not by id */
	const Hit *after;		/* if not NULL, only rows that rank after this one count */
} MapQuery;

static inline QueryTraits
query_traits(const MapQuery *query)
{
	switch (query->kind)
	{
		case QUERY_BOX:
			return (QueryTraits){.region = REGION_BOX, .fills_box = true};
		case QUERY_WITHIN:
			return (QueryTraits){.region = REGION_BALL};
		case QUERY_SENSE:
			return (QueryTraits){.region = REGION_BALL, .adds_reach = true};
		case QUERY_SWEEP:
			return (QueryTraits){.region = REGION_CAPSULE, .adds_reach = true};
		case QUERY_NEAREST:
			return (QueryTraits){.region = REGION_BALL, .ranked = true};
	}
	__builtin_unreachable();
}

/* A box around everything that can match, among rows of at most this reach. */
static inline void
query_bounds(const MapQuery *query, double reach, GeomBox *box)
{
	switch (query_traits(query).region)
	{
		case REGION_BOX:
			*box = query->box;
			break;
		case REGION_BALL:
			geom_box_around(box, query->a, query->a, query->radius + reach);
			break;
		case REGION_CAPSULE:
			geom_box_around(box, query->a, query->b, query->radius + reach);
			break;
	}
	if (query->flat)
	{
		box->lo[2] = -INFINITY;
		box->hi[2] = INFINITY;
	}
}

static inline double
query_distance(const MapQuery *query, const double pos[3])
{
	return query->flat ? geom_flat_distance(pos, query->a)
					   : geom_distance(pos, query->a);
}

/*
 * The definition of a match, leaving aside k, mask and exclude.  The hit comes with
 * its position and reach, and gets its distance or fraction.
 */
static inline bool
query_matches(const MapQuery *query, Hit *hit)
{
	switch (query->kind)
	{
		case QUERY_BOX:
			return geom_box_contains(&query->box, hit->pos);
		case QUERY_WITHIN:
		case QUERY_NEAREST:
			hit->distance = query_distance(query, hit->pos);
			return hit->distance <= query->radius;
		case QUERY_SENSE:
			hit->distance = query_distance(query, hit->pos);
			return hit->distance <= query->radius + hit->reach;
		case QUERY_SWEEP:
			return geom_contact(hit->pos, query->a, query->b,
								query->radius + hit->reach, &hit->fraction);
	}
	__builtin_unreachable();
}

/* The TID as one number, which sorts in table order. */
static inline int64_t
hit_tid(const Hit *hit)
{
	return (int64_t) hit->block << 16 | hit->offset;
}

/* The order of a ranked query: is a nearer than b, or does it win their tie? */
static inline bool
query_ranks_before(const MapQuery *query, const Hit *a, const Hit *b)
{
	if (a->distance != b->distance)
		return a->distance < b->distance;
	return query->ties_by_tid ? hit_tid(a) < hit_tid(b) : a->id < b->id;
}

#endif /* PLANETREE_QUERY_H */
