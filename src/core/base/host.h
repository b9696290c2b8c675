/*
 * host.h
 *		What the code for walls needs from the program around it.
 *
 * Any callback may leave by longjmp.  The host then frees what was allocated.
 */
#ifndef PLANETREE_HOST_H
#define PLANETREE_HOST_H

#include <stddef.h>

typedef struct Host
{
	/* Like realloc and free, but never returning NULL. */
	void *(*resize)(void *block, size_t size);
	void (*release)(void *block);

	/* Called now and then in every long loop, so that it can be canceled. */
	void (*poll)(void);

	/* A ray has met a link that leads nowhere.  If this returns, the ray ends. */
	void (*damaged)(void);
} Host;

/*
 * Make room for at least count elements in an array that grows by doubling, and return
 * the array, which may have moved.  It starts as NULL, with a capacity of zero.
 */
static inline void *
host_reserve(const Host *host, void *array, size_t *capacity, size_t count,
			 size_t element_size)
{
	if (count <= *capacity && array != NULL)
		return array;
	*capacity = count + *capacity + 16;
	return host->resize(array, *capacity * element_size);
}

/* Let a long loop be canceled.  The caller passes the number of its current step. */
static inline void
host_poll_at(const Host *host, size_t step)
{
	if (step % 1024 == 1023)
		host->poll();
}

#endif /* PLANETREE_HOST_H */
