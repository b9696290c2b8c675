/*
 * item.h
 *		The planeitem and planebox types.
 */
#ifndef PLANETREE_ITEM_H
#define PLANETREE_ITEM_H

#include "fmgr.h"

#include "compat.h"
#include "core/geom/geom.h"

/*
 * The stored form of a planeitem.  Equal items have equal bytes.  The type's
 * storage is plain, so a value in a tuple is never toasted and always aligned.
 */
typedef struct PlaneItem
{
	int32  vl_len_;
	int32  reserved;					 /* zero */
	double pos[3];						 /* finite, and never -0 */
	char   plane[FLEXIBLE_ARRAY_MEMBER]; /* not terminated */
} PlaneItem;

#define DatumGetPlaneItem(datum) item_from_datum(datum)
#define PG_GETARG_PLANEITEM(n) DatumGetPlaneItem(PG_GETARG_DATUM(n))

/* A planebox is stored as a GeomBox. */
#define DatumGetPlaneBox(datum) ((GeomBox *) DatumGetPointer(datum))
#define PG_GETARG_PLANEBOX(n) DatumGetPlaneBox(PG_GETARG_DATUM(n))

/* This copies only a datum that has been packed or compressed, which is rare. */
static inline PlaneItem *
item_from_datum(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	return (PlaneItem *) (unlikely(VARATT_IS_EXTENDED(value)) ? pg_detoast_datum(value)
															  : value);
}

static inline int
item_plane_length(const PlaneItem *item)
{
	return (int) (VARSIZE(item) - offsetof(PlaneItem, plane));
}

static inline bool
item_same_plane(const PlaneItem *a, const PlaneItem *b)
{
	return VARSIZE(a) == VARSIZE(b) &&
		   memcmp(a->plane, b->plane, item_plane_length(a)) == 0;
}

/* The definition of planeitem_within() and of its operator form. */
static inline bool
item_within(const PlaneItem *a, const PlaneItem *b, double radius)
{
	return item_same_plane(a, b) && geom_distance(a->pos, b->pos) <= radius;
}

/* These check their input.  With a soft escontext they return NULL on failure. */
extern PlaneItem *item_make(const char *plane, int length, const double pos[3],
							Node *escontext);
extern GeomBox	 *box_make(const double a[3], const double b[3], Node *escontext);

/* With a soft escontext, these return false on failure. */
extern bool check_plane_length(int length, Node *escontext);
extern bool check_coordinates(const double pos[3], Node *escontext);

extern void check_not_nan(double value, const char *name);
extern void check_same_plane(const PlaneItem *a, const PlaneItem *b);

#endif /* PLANETREE_ITEM_H */
