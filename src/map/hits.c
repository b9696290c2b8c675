/*
 * hits.c
 *		Sorting, finding and counting a search's hits.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "map/hits.h"

#define ST_SORT sort_by_id
#define ST_ELEMENT_TYPE Hit
#define ST_COMPARE(a, b) (((a)->id > (b)->id) - ((a)->id < (b)->id))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT sort_by_value
#define ST_ELEMENT_TYPE Hit
#define ST_COMPARE(a, b) (hit_precedes(a, b) ? -1 : hit_precedes(b, a))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
hits_sort_by_id(Search *search)
{
	if (search->count > 1)
		sort_by_id(search->hits, search->count);
}

/* By value, then id. */
void
hits_sort_by_value(Search *search)
{
	if (search->count > 1)
		sort_by_value(search->hits, search->count);
}

/* In depth-first order, then by id.  Each value becomes the path of its leaf. */
void
hits_sort_by_leaf(Search *search)
{
	for (size_t i = 0; i < search->count; i++)
		search->hits[i].value =
			(double) node_path(frame_leaf(&search->frame, search->hits[i].pos));
	hits_sort_by_value(search);
}

/* The first hit with this id, or NULL.  The hits are sorted by id. */
Hit *
hits_find(const Search *search, int64 id)
{
	size_t first = 0;
	size_t end = search->count;

	while (first < end)
	{
		size_t middle = first + (end - first) / 2;

		if (search->hits[middle].id < id)
			first = middle + 1;
		else
			end = middle;
	}
	return first < search->count && search->hits[first].id == id ? &search->hits[first]
																 : NULL;
}

/* Count the hits inside and outside the frame of the tree that they came from. */
void
hits_classify(const Search *search, size_t counts[FRAME_CLASSES])
{
	memset(counts, 0, FRAME_CLASSES * sizeof(size_t));
	for (size_t i = 0; i < search->count; i++)
		counts[frame_classify(&search->frame, search->hits[i].pos)]++;
}
