/*
 * exact.c
 *		Arithmetic on doubles without rounding, overflow or underflow.
 *
 * Any bit pattern is a number here, even an infinity or a NaN, so a damaged
 * coordinate cannot overrun the limbs.
 */
#include "core/geom/exact.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/base/contract.h"

/* Drop the zero limbs at both ends, which gives each number a single form. */
static void
trim(Exact *x)
{
	int zeros = 0;

	while (x->length > 0 && x->limb[x->length - 1] == 0)
		x->length--;
	while (zeros < x->length && x->limb[zeros] == 0)
		zeros++;
	if (zeros > 0)
	{
		x->length -= zeros;
		x->scale += zeros;
		for (int i = 0; i < x->length; i++)
			x->limb[i] = x->limb[i + zeros];
	}
	if (x->length == 0)
		x->sign = x->scale = 0;
}

void
exact_set(Exact *result, double value)
{
	uint64_t bits;
	uint64_t digits;
	int		 exponent;
	int		 shift;

	memcpy(&bits, &value, sizeof(bits));
	digits = bits & ((UINT64_C(1) << 52) - 1);
	exponent = (int) (bits >> 52 & 0x7ff);
	if (exponent > 0)
		digits |= UINT64_C(1) << 52;
	else
		exponent = 1;

	/* The value is digits * 2^(exponent - 1075), and 1075 is 34 * 32 - 13. */
	shift = (exponent + 13) % 32;
	result->sign = bits >> 63 ? -1 : 1;
	result->scale = (exponent + 13) / 32 - 34;
	result->length = 3;
	result->limb[0] = (uint32_t) (digits << shift);
	result->limb[1] = (uint32_t) (digits >> (32 - shift));
	result->limb[2] = (uint32_t) (digits >> 32 >> (32 - shift));
	trim(result);
}

/* The limb whose weight is 2^(32 * place), which is zero beyond the number's ends. */
static inline int64_t
limb_at(const Exact *x, int place)
{
	return place >= x->scale && place < x->scale + x->length ? x->limb[place - x->scale]
															 : 0;
}

/* Set result to a + b_sign * |b|. */
static void
combine(Exact *result, const Exact *a, const Exact *b, int b_sign)
{
	const Exact *first = a->sign != 0 ? a : b;
	const Exact *second = b->sign != 0 ? b : a;
	int			 low = first->scale < second->scale ? first->scale : second->scale;
	int			 high = first->scale + first->length;
	int64_t		 carry = 0;

	CORE_ASSERT(result != a && result != b);

	if (high < second->scale + second->length)
		high = second->scale + second->length;

	result->sign = 1;
	result->scale = low;
	result->length = high - low + 1;
	CORE_ASSERT(result->length <= EXACT_LIMBS);
	for (int i = 0; i < result->length; i++)
	{
		carry += a->sign * limb_at(a, low + i) + b_sign * limb_at(b, low + i);
		result->limb[i] = (uint32_t) carry;
		carry = (carry - result->limb[i]) / (INT64_C(1) << 32);
	}

	/* A negative sum has come out in two's complement. */
	if (carry < 0)
	{
		result->sign = -1;
		carry = 1;
		for (int i = 0; i < result->length; i++)
		{
			carry += (uint32_t) ~result->limb[i];
			result->limb[i] = (uint32_t) carry;
			carry >>= 32;
		}
	}
	trim(result);
}

void
exact_add(Exact *result, const Exact *a, const Exact *b)
{
	combine(result, a, b, b->sign);
}

void
exact_subtract(Exact *result, const Exact *a, const Exact *b)
{
	combine(result, a, b, -b->sign);
}

/* Set result to a - b. */
void
exact_difference(Exact *result, double a, double b)
{
	double rounded = a - b;
	double b_part = a - rounded;
	Exact  x;
	Exact  y;

	/* Knuth's two-sum gives the rounding error, which is often zero. */
	if ((a - (rounded + b_part)) + (b_part - b) == 0)
	{
		exact_set(result, rounded);
		return;
	}
	exact_set(&x, a);
	exact_set(&y, b);
	exact_subtract(result, &x, &y);
}

/* Set result to a * b, by long multiplication. */
void
exact_multiply(Exact *result, const Exact *a, const Exact *b)
{
	CORE_ASSERT(result != a && result != b);
	CORE_ASSERT(a->length + b->length <= EXACT_LIMBS);

	result->sign = a->sign * b->sign;
	result->scale = a->scale + b->scale;
	result->length = result->sign == 0 ? 0 : a->length + b->length;
	for (int i = 0; i < a->length && result->sign != 0; i++)
	{
		uint64_t carry = 0;

		for (int j = 0; j < b->length; j++)
		{
			carry += (uint64_t) a->limb[i] * b->limb[j];
			if (i > 0)
				carry += result->limb[i + j];
			result->limb[i + j] = (uint32_t) carry;
			carry >>= 32;
		}
		result->limb[i + b->length] = (uint32_t) carry;
	}
	trim(result);
}

void
exact_determinant(Exact *result, const Exact *a, const Exact *b, const Exact *c,
				  const Exact *d)
{
	Exact ad;
	Exact bc;

	exact_multiply(&ad, a, d);
	exact_multiply(&bc, b, c);
	exact_subtract(result, &ad, &bc);
}

/* The place of the highest limb. */
static int
top_place(const Exact *x)
{
	return x->scale + x->length - 1;
}

/* x / 2^(32 * top_place(x)), rounded. */
static double
leading_digits(const Exact *x)
{
	int top = top_place(x);

	return x->sign *
		   ((double) limb_at(x, top) +
			((double) limb_at(x, top - 1) + (double) limb_at(x, top - 2) * 0x1p-32) *
				0x1p-32);
}

/* Estimate a / b from the leading digits of each, to within a few ulps. */
static double
rough_quotient(const Exact *a, const Exact *b)
{
	return ldexp(leading_digits(a) / leading_digits(b),
				 32 * (top_place(a) - top_place(b)));
}

/* Make a rough guess, and correct it once by the exact remainder. */
double
exact_quotient(const Exact *a, const Exact *b)
{
	double guess = rough_quotient(a, b);
	Exact  factor;
	Exact  product;
	Exact  remainder;

	exact_set(&factor, guess);
	exact_multiply(&product, &factor, b);
	exact_subtract(&remainder, a, &product);

	/* Adding zero turns -0 into 0. */
	return guess + rough_quotient(&remainder, b) + 0.0;
}

void
exact_direction(const Exact vector[3], double unit[3])
{
	int	   top = INT_MIN / 64;
	double length;

	for (int i = 0; i < 3; i++)
	{
		if (vector[i].sign != 0 && top_place(&vector[i]) > top)
			top = top_place(&vector[i]);
	}
	for (int i = 0; i < 3; i++)
		unit[i] = ldexp(leading_digits(&vector[i]), 32 * (top_place(&vector[i]) - top));

	length = sqrt(unit[0] * unit[0] + unit[1] * unit[1] + unit[2] * unit[2]);
	for (int i = 0; i < 3; i++)
		unit[i] = unit[i] / length + 0.0;
}
