/*
 * select.h
 *		Partial sorting.
 */
#ifndef PLANETREE_SELECT_H
#define PLANETREE_SELECT_H

#include <stddef.h>

extern void select_rank(void *base, size_t count, size_t width, size_t key_offset,
						size_t rank);

#endif /* PLANETREE_SELECT_H */
