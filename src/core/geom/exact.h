/*
 * exact.h
 *		Arithmetic on doubles without rounding, overflow or underflow.
 *
 * The usual way to be exact is Shewchuk's expansions, which are sums of doubles.  They
 * fail where a product leaves the range of a double, as the cube of a legal coordinate
 * can.  So these are multiple-precision floating-point numbers instead.  They carry
 * their own exponent, and cost only as many digits as they have.
 */
#ifndef PLANETREE_EXACT_H
#define PLANETREE_EXACT_H

#include <stdint.h>

/*
 * A difference of two doubles spans at most 2,100 bits, or 68 limbs when not
 * aligned.  The longest number is a sum of products of six differences.
 */
#define EXACT_LIMBS (6 * 68 + 8)

/* sign * sum(limb[i] * 2^(32 * (scale + i))); neither end limb is zero. */
typedef struct Exact
{
	int		 sign;
	int		 scale;
	int		 length;
	uint32_t limb[EXACT_LIMBS];
} Exact;

/* A result must not be one of the operands. */
extern void exact_set(Exact *result, double value);
extern void exact_difference(Exact *result, double a, double b);
extern void exact_add(Exact *result, const Exact *a, const Exact *b);
extern void exact_subtract(Exact *result, const Exact *a, const Exact *b);
extern void exact_multiply(Exact *result, const Exact *a, const Exact *b);

/* result = a * d - b * c */
extern void exact_determinant(Exact *result, const Exact *a, const Exact *b,
							  const Exact *c, const Exact *d);

/* a / b to within an ulp, and exactly if a double can hold it.  b is not zero. */
extern double exact_quotient(const Exact *a, const Exact *b);

/* The unit vector along a vector that is not zero. */
extern void exact_direction(const Exact vector[3], double unit[3]);

#endif /* PLANETREE_EXACT_H */
