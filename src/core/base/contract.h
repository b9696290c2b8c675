/*
 * contract.h
 *		Assertions for the core, which cannot use the server's Assert().
 *
 * They are compiled in by the same switch, USE_ASSERT_CHECKING.  The C library's
 * assert() would not do, because the server is built without NDEBUG.
 */
#ifndef PLANETREE_CONTRACT_H
#define PLANETREE_CONTRACT_H

#ifdef USE_ASSERT_CHECKING

#include <stdio.h>
#include <stdlib.h>

#define CORE_ASSERT(condition)                                                         \
	((condition) ? (void) 0                                                            \
				 : (fprintf(stderr, "TRAP: failed CORE_ASSERT(\"%s\") at %s:%d\n",     \
							#condition, __FILE__, __LINE__),                           \
					abort()))

#else

/* The condition is not evaluated, but its variables still count as used. */
#define CORE_ASSERT(condition) ((void) (0 && (condition)))

#endif

#endif /* PLANETREE_CONTRACT_H */
