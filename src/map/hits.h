/*
 * hits.h
 *		Sorting, finding and counting a search's hits.
 */
#ifndef PLANETREE_HITS_H
#define PLANETREE_HITS_H

#include "core/search/search.h"

extern void hits_sort_by_id(Search *search);
extern void hits_sort_by_value(Search *search);
extern void hits_sort_by_leaf(Search *search);
extern Hit *hits_find(const Search *search, int64 id);
extern void hits_classify(const Search *search, size_t counts[FRAME_CLASSES]);

#endif /* PLANETREE_HITS_H */
