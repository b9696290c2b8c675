/*
 * walls.h
 *		The planeface and planebsp types.
 */
#ifndef PLANETREE_WALLS_H
#define PLANETREE_WALLS_H

#include "fmgr.h"

#include "compat.h"
#include "core/bsp/bsp.h"

/* A planeface is stored as a Face, and a planebsp as an image (core/bsp/bsp.h). */
#define PG_GETARG_PLANEFACE(n) ((const Face *) PG_GETARG_POINTER(n))

/* Allocates in the current memory context, and reports with ereport(). */
extern const Host walls_host;

/*
 * The tree in a planebsp, which is detoasted and verified only on first use.
 * The result is valid until the next call, and no longer than the datum.
 */
extern const Bsp *walls_from_datum(Datum value);

/* Open a detoasted value, bypassing the cache and the checksum. */
extern void walls_open(Bsp *bsp, const struct varlena *image);

/* Raise an error with this description of a value's damage, unless it is NULL. */
extern void walls_report(const char *damage);

/* Make a planebsp from valid faces, whose array is reordered. */
extern Datum walls_make(BspFace *faces, uint32 count);

/* Make a planeface.  With a soft escontext, returns NULL on failure. */
extern Face *walls_make_face(double corner[3][3], bool two_sided, Node *escontext);

#endif /* PLANETREE_WALLS_H */
