/*
 * planenav.h
 *		The planenav type.
 *
 * A value is a length word and then the portable form of format.c.
 */
#ifndef PLANETREE_PLANENAV_H
#define PLANETREE_PLANENAV_H

#include "fmgr.h"

#include "mesh.h"

/*
 * The mesh in a planenav, which is checked and loaded only on first use.  The result is
 * valid until the next call.
 */
extern const NavMesh *planenav_from_datum(Datum value);

/* Make a planenav of bytes that are known to be valid. */
extern Datum planenav_make(const unsigned char *bytes, size_t size);

/* Raise the error for a lack of memory, or for a failure of Recast or Detour. */
extern void planenav_report(NavStatus status);

#endif /* PLANETREE_PLANENAV_H */
