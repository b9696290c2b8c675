/*
 * extent.h
 *		Choosing a plane's frame from a sample of its items.
 */
#ifndef PLANETREE_EXTENT_H
#define PLANETREE_EXTENT_H

#include "core/trees/frame.h"

typedef struct ExtentSample
{
	double (*points)[3];
	size_t count;
	double rate; /* the chance that each item had of being drawn */
} ExtentSample;

extern size_t extent_sample_size(uint64_t items);
extern bool	  extent_revise(const ExtentSample *sample, Frame *frame);

#endif /* PLANETREE_EXTENT_H */
