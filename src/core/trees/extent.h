/*
 * extent.h
 *		Choosing a tree's frame from samples of its items.
 *
 * The caller fills in a first, small sample and calls extent_describe().  If that
 * picks any probes, it shows a second sample to extent_meet(), one item at a time.
 * Then extent_revise() decides.  Each call takes some microseconds.
 */
#ifndef PLANETREE_EXTENT_H
#define PLANETREE_EXTENT_H

#include "core/trees/frame.h"

#define EXTENT_MAX_POINTS 640
#define EXTENT_MAX_PROBES 64
#define EXTENT_MAX_NEIGHBOURS 4

typedef struct Neighbour
{
	double gap; /* on the axis where it is greatest */
	double tag; /* tells it from others with that gap */
} Neighbour;

/* A point at which we measure the density of the items. */
typedef struct Probe
{
	double	  pos[3];
	Neighbour nearest[EXTENT_MAX_NEIGHBOURS]; /* in ascending order */
} Probe;

typedef struct ExtentStudy
{
	/* From the caller. */
	bool   is_main;	   /* is the frame a plane's own? */
	bool   must_cover; /* must it hold nine in ten of the items? */
	double items;	   /* how many the samples stand for */
	int	   npoints;
	double points[EXTENT_MAX_POINTS][3];

	/* From extent_describe(). */
	double median[3];
	double mode[3];	   /* the commonest point, */
	double mode_share; /* and its share of the sample */
	double narrowest;  /* limits on the width of a cell */
	double widest;
	double stride;	   /* the second sample is to have one in this many items */
	int	   neighbours; /* that each probe keeps */
	int	   nprobes;
	Probe  probes[EXTENT_MAX_PROBES];
} ExtentStudy;

extern void extent_describe(ExtentStudy *study);
extern void extent_meet(ExtentStudy *study, const double pos[3]);
extern bool extent_revise(const ExtentStudy *study, const Frame *current,
						  Frame *revised);

#endif /* PLANETREE_EXTENT_H */
