/*
 * survey.h
 *		Drawing the samples from which a tree's frame is chosen, a few at a time.
 */
#ifndef PLANETREE_SURVEY_H
#define PLANETREE_SURVEY_H

#include "core/trees/extent.h"
#include "core/trees/tour.h"

typedef struct Survey
{
	Tour		tour;
	bool		second_pass;
	bool		skip_deleted;
	int			ndeleted; /* versions, kept at the end of the first sample */
	uint64_t	random;
	double		stride;	   /* one entry is drawn from each run of this many */
	double		run_start; /* counted from the next leaf's first mark, */
	double		next_draw; /* as this is */
	ExtentStudy study;
} Survey;

extern void survey_begin(Survey *survey, const Tree *tree, uint64_t seed);
extern bool survey_advance(Survey *survey, const Arena *arena, ArenaRef tree,
						   int64_t *budget);

#endif /* PLANETREE_SURVEY_H */
