/*
 * compare.h
 *		Pieces of ordering and hashing that the geometric types share.
 */
#ifndef PLANETREE_COMPARE_H
#define PLANETREE_COMPARE_H

#include "fmgr.h"
#include "utils/fmgrprotos.h"

/* Names sort by their bytes, whatever the collation. */
static inline int
compare_planes(const char *a, int a_length, const char *b, int b_length)
{
	int order = memcmp(a, b, Min(a_length, b_length));

	return order != 0 ? order : a_length - b_length;
}

static inline int
compare_points(const double a[3], const double b[3])
{
	for (int i = 0; i < 3; i++)
	{
		if (a[i] != b[i])
			return a[i] < b[i] ? -1 : 1;
	}
	return 0;
}

/* COMPARISONS(type) defines a btree operator class's functions from type_compare(). */
/* clang-format off */
#define COMPARISON(name, result) \
	PG_FUNCTION_INFO_V1(name); \
	Datum name(PG_FUNCTION_ARGS) { return (result); } \
	extern int no_such_variable

#define COMPARISONS(type) \
	COMPARISON(type##_lt, BoolGetDatum(type##_compare(fcinfo) < 0)); \
	COMPARISON(type##_le, BoolGetDatum(type##_compare(fcinfo) <= 0)); \
	COMPARISON(type##_eq, BoolGetDatum(type##_compare(fcinfo) == 0)); \
	COMPARISON(type##_ne, BoolGetDatum(type##_compare(fcinfo) != 0)); \
	COMPARISON(type##_ge, BoolGetDatum(type##_compare(fcinfo) >= 0)); \
	COMPARISON(type##_gt, BoolGetDatum(type##_compare(fcinfo) > 0)); \
	COMPARISON(type##_cmp, Int32GetDatum(type##_compare(fcinfo)))

/* HASHES(type) defines a hash operator class's, for a type whose equal values have equal bytes. */
#define HASHES(type) \
	COMPARISON(type##_hash, hashvarlena(fcinfo)); \
	COMPARISON(type##_hash_extended, hashvarlenaextended(fcinfo))
/* clang-format on */

#endif /* PLANETREE_COMPARE_H */
