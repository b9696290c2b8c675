/*
 * resize.h
 *		realloc() for memory contexts, which is also how the core grows its arrays.
 */
#ifndef PLANETREE_RESIZE_H
#define PLANETREE_RESIZE_H

/* If memory is NULL, allocate in the current context.  The size may exceed 1 GB. */
static inline void *
palloc_resize(void *memory, size_t size)
{
	return memory != NULL ? repalloc_huge(memory, size)
						  : MemoryContextAllocHuge(CurrentMemoryContext, size);
}

#endif /* PLANETREE_RESIZE_H */
