/*
 * capsule_test.c
 *		Contact with an upright capsule, against a search along the way.
 */
#include "core/geom/capsule.h"

#include "check.h"

#define ROUNDS 20000

static double
distance_at(const double base[3], double height, const double a[3], const double b[3],
			double fraction)
{
	double p[3];

	for (int i = 0; i < 3; i++)
		p[i] = a[i] + (b[i] - a[i]) * fraction - base[i];
	return hypot(hypot(p[0], p[1]), p[2] < 0 ? p[2] : fmax(p[2] - height, 0));
}

/* The distance is convex along the way, so a ternary search finds its least value. */
static double
least_distance(const double base[3], double height, const double a[3],
			   const double b[3], double high)
{
	double low = 0;

	for (int i = 0; i < 70; i++)
	{
		double third = (high - low) / 3;

		if (distance_at(base, height, a, b, low + third) <
			distance_at(base, height, a, b, high - third))
			high -= third;
		else
			low += third;
	}
	return distance_at(base, height, a, b, low);
}

static void
agrees_with_a_search(void)
{
	int contacts = 0;

	for (int round = 0; round < ROUNDS; round++)
	{
		bool   grid = round % 2;
		double p[3][3];
		double radius = grid ? random_below(4) : random_between(0, 4);
		double height = round % 7 == 0 ? INFINITY : random_below(5);
		double fraction;
		double sphere;

		for (int i = 0; i < 9; i++)
			p[i / 3][i % 3] = grid ? random_below(9) - 4 : random_between(-5, 5);
		if (!capsule_contact(p[0], height, p[1], p[2], radius, &fraction))
		{
			CHECK(least_distance(p[0], height, p[1], p[2], 1) > radius - 1e-9);
			CHECK(!geom_contact(p[0], p[1], p[2], radius, &sphere));
			continue;
		}
		contacts++;
		CHECK(fraction >= 0 && fraction <= 1);
		CHECK(distance_at(p[0], height, p[1], p[2], fraction) <= radius + 1e-9);
		CHECK(fraction == 0 ||
			  least_distance(p[0], height, p[1], p[2], fraction) >= radius - 1e-9);
		if (height == 0)
			CHECK(geom_contact(p[0], p[1], p[2], radius, &sphere) &&
				  sphere == fraction);
	}
	CHECK(contacts > ROUNDS / 10 && contacts < ROUNDS - ROUNDS / 10);
}

static double
contact(double height, double radius, const double a[3], const double b[3])
{
	double fraction;

	return capsule_contact((double[3]){0}, height, a, b, radius, &fraction) ? fraction
																			: -1;
}

static void
exact_cases(void)
{
	const double far[3] = {1e150, -1e150, 1e150};

	CHECK(contact(4, 1, (double[3]){-5, 0, 3}, (double[3]){3, 0, 3}) == 0.5);
	CHECK(contact(4, 1, (double[3]){0, 0, 9}, (double[3]){0, 0, 1}) == 0.5);
	CHECK(contact(4, 1, (double[3]){0, 0, -3}, (double[3]){0, 0, 1}) == 0.5);

	/* Grazes of the top and along the side, and a shot through a bare axis. */
	CHECK(contact(4, 1, (double[3]){-4, 0, 5}, (double[3]){4, 0, 5}) == 0.5);
	CHECK(contact(4, 1, (double[3]){1, 0, 8}, (double[3]){1, 0, 0}) == 0.5);
	CHECK(contact(4, 0, (double[3]){-1, -1, 0}, (double[3]){1, 1, 4}) == 0.5);
	CHECK(contact(4, 1, (double[3]){-4, 0, 5.001}, (double[3]){4, 0, 5.001}) == -1);

	CHECK(contact(INFINITY, 1, (double[3]){-5, 0, 1e150}, (double[3]){3, 0, 1e150}) ==
		  0.5);
	CHECK(contact(1e308, INFINITY, far, far) == 0);
	CHECK(contact(1e308, 1, far, far) == -1);
}

int
main(void)
{
	RUN(agrees_with_a_search);
	RUN(exact_cases);
	return check_done();
}
