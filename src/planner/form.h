/*
 * form.h
 *		The forms of clause that a map can serve, and the searches that they become.
 *
 * A form is described in one place, the table in form.c.  It says which scan key each
 * argument of a function is.  Estimates and searches then work from the keys.
 */
#ifndef PLANETREE_FORM_H
#define PLANETREE_FORM_H

#include "nodes/pathnodes.h"

#include "core/search/query.h"
#include "map/extension.h"

/* A scan key is an operand that does not mention the scanned table. */
typedef enum ScanKeyKind
{
	KEY_CENTRE, /* an item: the centre of a sphere, or the start of a segment */
	KEY_END,	/* an item: the end of that segment */
	KEY_RADIUS, /* a float8: a radius, a margin or a limit on a distance */
	KEY_BOX,
	KEY_SHAPE,
	KEY_PLANE,	/* a name */
	KEY_PLANES, /* an array of names */
	KEY_TIME,	/* a float8: the t of planemotion_at(column, t) */
	NUM_KEYS,

	/* In a form, the argument that is the row's: the column, or its position at a time. */
	ARGUMENT_ROW = NUM_KEYS
} ScanKeyKind;

/* How a clause uses the result of a form's function. */
typedef enum FormUse
{
	USE_TRUTH,	  /* the call is the clause */
	USE_LIMIT,	  /* it is below a limit, which becomes KEY_RADIUS */
	USE_NOT_NULL, /* it is not NULL; a NaN radius is an error */
} FormUse;

typedef struct Form
{
	KnownFunction function;
	FormUse		  use;
	QueryKind	  kind;
	ScanKeyKind	  arguments[4];
} Form;

extern const Form forms[];
extern const int  form_count;

/* Does the clause add the row's reach to the radius, and in what precision? */
typedef enum ReachUse
{
	REACH_NONE,
	REACH_DOUBLE, /* or better */
	REACH_SINGLE
} ReachUse;

/* How deeply such a sum may be nested, which bounds its rounding. */
#define MAX_REACH_DEPTH 16

/* The keys of one search.  A scan returns the rows that any of its searches finds. */
typedef struct MapKeys
{
	const Form	 *form;			  /* NULL for a test of the plane alone */
	Node		 *keys[NUM_KEYS]; /* NULL where there is none */
	ReachUse	  reach;
	RestrictInfo *plane_clause; /* while planning, where the plane's key came from */
} MapKeys;

/* The values of those keys, for one run of a scan. */
typedef struct KeyValues
{
	Datum values[NUM_KEYS]; /* none is NULL */
} KeyValues;

/* The searches of one run.  Their planes and shapes are in the same memory context. */
typedef struct QuerySet
{
	MapQuery *queries;
	int		  count;
	int		  capacity;
	bool	  everything; /* the trees cannot narrow the scan, so ignore the queries */
} QuerySet;

/* Do the keys name a plane by a position or a shape on it? */
static inline bool
keys_imply_plane(const MapKeys *keys)
{
	return keys->keys[KEY_CENTRE] != NULL || keys->keys[KEY_SHAPE] != NULL;
}

static inline bool
keys_test_plane(const MapKeys *keys)
{
	return keys->keys[KEY_PLANE] != NULL || keys->keys[KEY_PLANES] != NULL;
}

/* Do they search a map of shapes for those that hold a point? */
static inline bool
keys_find_shapes(const MapKeys *keys)
{
	return keys->form != NULL && keys->form->kind == QUERY_HOLDS;
}

/* In SQL, a distance to any plane is within a limit that a NaN or infinite reach is in. */
static inline bool
keys_match_wild_reach(const MapKeys *keys)
{
	return keys->reach != REACH_NONE && keys->form->use == USE_LIMIT;
}

extern const Form *form_of_kind(QueryKind kind);
extern Node		  *key_radius(double radius);
extern Node		  *form_read(const Form *form, List *args, MapKeys *keys);
extern void		   form_add_queries(const MapKeys *keys, const KeyValues *values,
									QuerySet *set);

#endif /* PLANETREE_FORM_H */
