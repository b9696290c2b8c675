/*
 * segments.h
 *		The shared memory that the trees live in, handed out in chunks.
 *
 * Nothing here may be called before root_attach() has succeeded, except the two
 * functions that tidy up.
 */
#ifndef PLANETREE_SEGMENTS_H
#define PLANETREE_SEGMENTS_H

#include "core/base/arena.h"

typedef enum GrowResult
{
	GROW_DONE,
	GROW_OVER_CAP, /* planetree.max_memory forbids it */
	GROW_REFUSED   /* the system has no room, or this process no address space */
} GrowResult;

/* Its callbacks never raise an error, so they can run under a bank's lock. */
extern const ArenaHost segments_host;

/* These may map or create a segment, so the caller holds no LWLock. */
extern bool		  segments_map_missing(void);
extern GrowResult segments_grow(void);
extern bool		  segments_could_hold(uint64 bytes);

extern uint64 segments_room(void);
extern void	  segments_after_unlock(void);

/* Tidying up.  The caller holds no bank's lock. */
extern void segments_drop_spares(void);
extern void segments_trim(bool eagerly);

#endif /* PLANETREE_SEGMENTS_H */
