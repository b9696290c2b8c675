/*
 * quickselect.h
 *		Partial sorting.
 */
#ifndef PLANETREE_QUICKSELECT_H
#define PLANETREE_QUICKSELECT_H

#include <stddef.h>

extern void select_rank(void *base, size_t count, size_t width, size_t value_offset,
						size_t rank);

#endif /* PLANETREE_QUICKSELECT_H */
