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

/*
 * The trees in a call's arguments "walls" and "obstacles", less any NULLs.  The result
 * is valid until the next call of this or of walls_from_datum(), and no longer than the
 * arguments.  So call it after anything that can run a user's code, as a search can.
 */
extern BspSet walls_from_arguments(NullableDatum walls, NullableDatum obstacles);

/* Do the trees hide the point this high above pos from the origin? */
extern bool walls_hide(const BspSet *set, const double origin[3], const double pos[3],
					   double height);

/* Open a detoasted value, bypassing the cache and the checksum. */
extern void walls_open(Bsp *bsp, const struct varlena *image);

/* Raise an error with this description of a value's damage, unless it is NULL. */
extern void walls_report(const char *damage);

/* Return a hit as the only row of planebsp_raycast()'s columns, or no row for NULL. */
extern Datum walls_return_hit(FunctionCallInfo fcinfo, const BspHit *hit);

/* Make a planebsp from valid faces, whose array is reordered. */
extern Datum walls_make(BspFace *faces, uint32 count);

/* Make a planeface.  With a soft escontext, returns NULL on failure. */
extern Face *walls_make_face(double corner[3][3], bool two_sided, Node *escontext);

#endif /* PLANETREE_WALLS_H */
