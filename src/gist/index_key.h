/*
 * index_key.h
 *		The keys stored in a GiST index on planeitem.
 *
 * The index is an R-tree.  In this folder a "key" is always one of its index keys, and
 * an "entry" is the server's GISTENTRY that carries one.
 *
 * A leaf key is a whole item, so a scan needs no recheck and can skip the heap.
 * An inner key bounds the items beneath it by a box and a range of plane codes.
 * A plane's code is a hash of its name: planes that collide only share subtrees.
 * Nothing is rounded, so the index prunes as well at 1e150 as it does at 1.
 */
#ifndef PLANETREE_INDEX_KEY_H
#define PLANETREE_INDEX_KEY_H

#include "common/hashfn.h"

#include "types/item.h"

/*
 * A leaf key is a PlaneItem with its plane's code in the reserved field.  Codes
 * are never negative, which tells the two kinds of key apart.
 */
#define INDEX_KEY_INNER (-1)

typedef struct Bounds
{
	GeomBox box; /* finite */
	int32	first_code;
	int32	last_code;
} Bounds;

typedef struct InnerIndexKey
{
	int32  vl_len_;
	int32  kind; /* INDEX_KEY_INNER */
	Bounds bounds;
} InnerIndexKey;

/* The code of an item's plane.  Indexes store it, so the hash must never change. */
static inline int32
index_key_plane_code(const PlaneItem *item)
{
	return (int32) (hash_bytes((const unsigned char *) item->plane,
							   item_plane_length(item)) >>
					1);
}

/*
 * The item in a leaf key, or NULL for an inner key.  Keys have plain storage, so they
 * are never toasted and always aligned.
 */
static inline const PlaneItem *
index_key_leaf(Datum key)
{
	const PlaneItem *item = (const PlaneItem *) DatumGetPointer(key);

	return item->reserved == INDEX_KEY_INNER ? NULL : item;
}

/* The bounds of either kind of key.  Those of a leaf are a single point. */
static inline Bounds
index_key_bounds(Datum key)
{
	const PlaneItem *item = index_key_leaf(key);
	Bounds			 bounds;

	if (item == NULL)
		return ((const InnerIndexKey *) DatumGetPointer(key))->bounds;
	for (int i = 0; i < 3; i++)
		bounds.box.lo[i] = bounds.box.hi[i] = item->pos[i];
	bounds.first_code = bounds.last_code = item->reserved;
	return bounds;
}

static inline Datum
index_key_make_inner(const Bounds *bounds)
{
	InnerIndexKey *key = palloc(sizeof(InnerIndexKey));

	Assert(bounds->first_code >= 0 && bounds->first_code <= bounds->last_code);

	SET_VARSIZE(key, sizeof(InnerIndexKey));
	key->kind = INDEX_KEY_INNER;
	key->bounds = *bounds;
	return PointerGetDatum(key);
}

static inline void
bounds_extend(Bounds *bounds, const Bounds *other)
{
	geom_box_extend(&bounds->box, other->box.lo, other->box.hi);
	bounds->first_code = Min(bounds->first_code, other->first_code);
	bounds->last_code = Max(bounds->last_code, other->last_code);
}

#endif /* PLANETREE_INDEX_KEY_H */
