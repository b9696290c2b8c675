/*
 * check.h
 *		TAP output and seeded random numbers for the core's unit tests.
 *
 * A test is a function that calls CHECK.  PLANETREE_SEED changes the seed.
 */
#ifndef PLANETREE_CHECK_H
#define PLANETREE_CHECK_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check_that((condition), #condition, __FILE__, __LINE__)
#define RUN(test) check_run(test, #test)

static uint64_t check_state;
static int		check_tests;
static int		check_failed_tests;
static long		check_assertions;
static long		check_failures;

static inline bool
check_that(bool holds, const char *condition, const char *file, int line)
{
	check_assertions++;
	if (!holds && check_failures++ < 5)
		printf("# %s:%d: %s\n", file, line, condition);
	return holds;
}

/* Each test starts from the seed, and fails if it asserts nothing. */
static inline void
check_run(void (*test)(void), const char *name)
{
	const char *seed = getenv("PLANETREE_SEED");
	bool		passed;

	check_state = seed != NULL ? strtoull(seed, NULL, 10) : 1;
	if (check_tests == 0)
		printf("# seed %" PRIu64 "\n", check_state);
	check_assertions = check_failures = 0;
	test();
	passed = check_assertions > 0 && check_failures == 0;
	check_failed_tests += !passed;
	printf("%s %d - %s\n", passed ? "ok" : "not ok", ++check_tests, name);
	(void) fflush(stdout);
}

static inline int
check_done(void)
{
	printf("1..%d\n", check_tests);
	return check_failed_tests > 0;
}

/* The SplitMix64 sequence. */
static inline uint64_t
random_bits(void)
{
	uint64_t z = check_state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static inline int
random_below(int limit)
{
	return (int) (random_bits() % (uint64_t) limit);
}

static inline double
random_between(double low, double high)
{
	return low + (high - low) * ((double) (random_bits() >> 11) * 0x1p-53);
}

#endif /* PLANETREE_CHECK_H */
