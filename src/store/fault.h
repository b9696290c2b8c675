/*
 * fault.h
 *		Failures on request, for tests.
 */
#ifndef PLANETREE_FAULT_H
#define PLANETREE_FAULT_H

typedef enum FaultPoint
{
	FAULT_NONE,
	FAULT_SYNC,		 /* a trigger, after the heap write */
	FAULT_FLUSH,	 /* before each change to a store, under its lock */
	FAULT_SETTLE,	 /* amid a batch of settling, under the lock */
	FAULT_SCAN,		 /* a scan, under the lock */
	FAULT_PAUSE,	 /* a long scan or check, with the lock released */
	FAULT_BUILD,	 /* a build, between reading a page and entering it */
	FAULT_BUILD_END, /* a build, after the last page */
	FAULT_ATTACH,	 /* creating a map's shared header */
	FAULT_GROW,		 /* getting a chunk of shared memory */
	FAULT_MAP,		 /* mapping a segment that another process created */
	FAULT_DIRECTORY, /* mapping the directory of stores */

	/* These two take the action "on". */
	FAULT_OTHER_BUILD, /* pass for another build; with an N, for version 1.0 */
	FAULT_DAMAGE, /* planemap_check() first inflicts the kind of damage numbered N */
} FaultPoint;

extern FaultPoint fault_armed;

extern void fault_strike(void);
extern int	fault_number(void);

/* Do what planetree.inject_fault says, if it names this point. */
static inline void
fault_point(FaultPoint point)
{
	if (unlikely(fault_armed == point))
		fault_strike();
}

#endif /* PLANETREE_FAULT_H */
