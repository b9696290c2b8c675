/*
 * face_test.c
 *		Exact arithmetic and the definition of blocking, against integer oracles.
 *
 * The oracle for faces works on a grid, in 128 bits.  Scaling each axis by a
 * power of two changes no answer, which carries it to every legal magnitude.
 */
#include <string.h>

#include "check.h"
#include "core/geom/exact.h"
#include "core/geom/face.h"

#define PRIME 2147483629

typedef __int128 Wide;

/* Three corners, then the two ends of a segment. */
typedef struct Figure
{
	int64_t point[5][3];
} Figure;

static int64_t
power_of_two(int exponent)
{
	int64_t base = exponent < 0 ? (PRIME + 1) / 2 : 2;
	int64_t result = 1;

	for (int n = abs(exponent); n > 0; n /= 2, base = base * base % PRIME)
		result = n % 2 ? result * base % PRIME : result;
	return result;
}

static int64_t
double_residue(double value)
{
	int		exponent;
	int64_t digits = (int64_t) ldexp(frexp(value, &exponent), 53);

	return digits % PRIME * power_of_two(exponent - 53) % PRIME;
}

static int64_t
exact_residue(const Exact *x)
{
	int64_t sum = 0;

	for (int i = x->length - 1; i >= 0; i--)
		sum = (sum * (INT64_C(1) << 32) + x->limb[i]) % PRIME;
	return x->sign * sum * power_of_two(32 * x->scale) % PRIME;
}

static double
any_coordinate(void)
{
	static const double special[] = {0, 1, -1, 1e150, -1e150, 5e-324, -5e-324, 0x1p32};

	if (random_below(3) == 0)
		return special[random_below(8)];
	return ldexp(random_between(-1, 1), random_below(1572) - 1074);
}

static void
arithmetic_agrees_modulo_a_prime(void)
{
	for (int round = 0; round < 5000; round++)
	{
		Exact	total;
		int64_t expected = 1;

		exact_set(&total, 1);
		for (int degree = 0; degree < 6; degree++)
		{
			double a = any_coordinate();
			double b = any_coordinate();
			double c = any_coordinate();
			Exact  factor;
			Exact  product;

			exact_difference(&factor, a, b);
			CHECK(factor.sign == (a > b) - (a < b));
			exact_multiply(&product, &total, &factor);
			exact_set(&factor, c);
			exact_add(&total, &product, &factor);
			expected = (expected * (double_residue(a) - double_residue(b)) +
						double_residue(c)) %
					   PRIME;
			CHECK((exact_residue(&total) - expected) % PRIME == 0);
		}
	}
}

static void
a_representable_quotient_is_exact(void)
{
	for (int round = 0; round < 20000; round++)
	{
		double value = any_coordinate();
		Exact  quotient;
		Exact  divisor;
		Exact  dividend;

		exact_set(&quotient, value);
		exact_difference(&divisor, any_coordinate(), any_coordinate());
		exact_multiply(&dividend, &quotient, &divisor);
		if (divisor.sign != 0)
			CHECK(exact_quotient(&dividend, &divisor) == value);
	}
}

static Wide
volume(const Figure *figure, int p, int q, int r, int s)
{
	const int64_t(*point)[3] = figure->point;
	Wide sum = 0;

	for (int i = 0; i < 3; i++)
	{
		int j = (i + 1) % 3;
		int k = (i + 2) % 3;

		sum += ((Wide) (point[q][j] - point[p][j]) * (point[r][k] - point[p][k]) -
				(Wide) (point[q][k] - point[p][k]) * (point[r][j] - point[p][j])) *
			   (point[s][i] - point[p][i]);
	}
	return sum;
}

static bool
oracle_blocks(const Figure *figure, bool two_sided)
{
	Wide from = volume(figure, 0, 1, 2, 3);
	Wide to = volume(figure, 0, 1, 2, 4);
	bool left = false;
	bool right = false;

	for (int c = 0; c < 3; c++)
	{
		left |= volume(figure, 3, 4, c, (c + 1) % 3) > 0;
		right |= volume(figure, 3, 4, c, (c + 1) % 3) < 0;
	}
	return !(left && right) &&
		   ((from > 0 && to < 0) || (two_sided && from < 0 && to > 0));
}

/* On a tiny grid everything coincides.  On a large one we arrange near misses. */
static Figure
random_figure(void)
{
	int	   size = random_below(2) ? 2 : 1 << 30;
	int	   weight[3] = {random_below(3), random_below(3), random_below(2)};
	int	   total = weight[0] + weight[1] + weight[2];
	int	   beyond = random_below(3);
	Figure figure;
	int64_t(*point)[3] = figure.point;

	for (int i = 0; i < 15; i++)
		point[i / 3][i % 3] = (int64_t) random_below(size + 1) - size / 2;
	for (int i = 0; i < 3 && size > 2 && total > 0; i++)
	{
		int64_t target = 0;

		for (int c = 0; c < 3; c++)
		{
			target += point[c][i] * weight[c];
			point[c][i] *= total;
		}
		point[4][i] = target + beyond * (target - point[3][i]) + (random_below(6) == 0);
	}
	return figure;
}

static void
blocking_is_exact_at_every_scale(void)
{
	static const int exponents[] = {-1074, -1040, -560, -370, -200, 0, 0, 0, 320, 460};
	int				 blocked = 0;

	for (int round = 0; round < 100000; round++)
	{
		Figure	figure = random_figure();
		bool	two_sided = random_below(2);
		bool	expected = oracle_blocks(&figure, two_sided);
		int		exponent = 0;
		double	point[5][3];
		Face	face;
		FaceHit hit;
		double	fraction;
		double	low;
		double	high;

		for (int i = 0; i < 3; i++)
		{
			if (i == 0 || round % 2)
				exponent = exponents[random_below(10)];
			for (int p = 0; p < 5; p++)
				point[p][i] = ldexp((double) figure.point[p][i], exponent);
		}
		face = face_make(point[0], point[1], point[2], two_sided);
		CHECK(face_is_valid(&face));
		if (!CHECK(face_blocks(&face, point[3], point[4]) == expected) || !expected)
			continue;

		blocked++;
		fraction = (double) volume(&figure, 0, 1, 2, 3) /
				   (double) (volume(&figure, 0, 1, 2, 3) - volume(&figure, 0, 1, 2, 4));
		face_hit(&face, point[3], point[4], &hit);
		face_fraction_bounds(&face, point[3], point[4], &low, &high);
		CHECK(fabs(hit.fraction - fraction) <= fraction * 1e-15);
		CHECK(low <= hit.fraction && hit.fraction <= high);
		CHECK(fabs(geom_distance(hit.normal, (double[3]){0, 0, 0}) - 1) < 1e-15);
	}
	CHECK(blocked > 10000);
}

static void
the_extremes_meet_in_one_face(void)
{
	Face	floor = face_make((double[3]){0, 0, 0}, (double[3]){1e150, 0, 0},
							  (double[3]){0, 1e150, 0}, true);
	FaceHit hit;

	CHECK(face_blocks(&floor, (double[3]){5e-324, 0, 5e-324},
					  (double[3]){-5e-324, 0, -5e-324}));
	CHECK(!face_blocks(&floor, (double[3]){5e-324, 0, 5e-324},
					   (double[3]){-1e-323, 0, -5e-324}));
	CHECK(face_blocks(&floor, (double[3]){1e150, 0, 1}, (double[3]){1e150, 0, -1}));
	CHECK(
		!face_blocks(&floor, (double[3]){1e150, 5e-324, 1}, (double[3]){1e150, 0, -1}));

	face_hit(&floor, (double[3]){1, 2, -5e-324}, (double[3]){1, 2, 1e150}, &hit);
	CHECK(hit.fraction == 0 && hit.point[0] == 1 && hit.point[1] == 2 &&
		  hit.point[2] == 0);
	CHECK(hit.normal[0] == 0 && hit.normal[1] == 0 && hit.normal[2] == -1);
}

static Face
wall_at(double x, double size)
{
	return face_make((double[3]){x, -size, -size}, (double[3]){x, size, -size},
					 (double[3]){x, 0, size}, true);
}

static void
hits_are_ordered_exactly(void)
{
	for (int round = 0; round < 5000; round++)
	{
		double x = any_coordinate() / 2;
		double y = random_below(2) ? x : nextafter(x, random_between(-1e150, 1e150));
		double way = random_below(2) ? 1 : -1;
		double a[3] = {-1e150 * way, 0.1, 0.2};
		double b[3] = {1e150 * way, 0.3, -0.1};
		Face   first = wall_at(x, random_between(1, 9));
		Face   second = wall_at(y, random_below(2) ? 1e150 : -3);

		CHECK(face_blocks(&first, a, b) && face_blocks(&second, a, b));
		CHECK(face_compare_hits(&first, &second, a, b) == way * ((x > y) - (x < y)));
	}
}

int
main(void)
{
	RUN(arithmetic_agrees_modulo_a_prime);
	RUN(a_representable_quotient_is_exact);
	RUN(blocking_is_exact_at_every_scale);
	RUN(the_extremes_meet_in_one_face);
	RUN(hits_are_ordered_exactly);
	return check_done();
}
