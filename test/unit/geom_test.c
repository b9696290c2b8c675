/*
 * geom_test.c
 *		Contact against exact integer arithmetic, and the margins that let a
 *		tree prune without losing a row.
 */
#include "core/geom/geom.h"

#include "check.h"

#define ROUNDS 100000

static void
random_point(double p[3], const double center[3], double spread)
{
	for (int i = 0; i < 3; i++)
		p[i] = center[i] + random_between(-spread, spread);
}

static double
random_magnitude(void)
{
	return pow(10, random_between(-320, 149));
}

static void
point_on_way(double p[3], const double a[3], const double b[3], double fraction)
{
	for (int i = 0; i < 3; i++)
		p[i] = a[i] + fraction * (b[i] - a[i]);
}

static void
distances(void)
{
	const double a[3] = {1, 2, 3};
	const double b[3] = {4, 6, 15};
	const double low[3] = {-GEOM_MAX_COORDINATE, -GEOM_MAX_COORDINATE,
						   -GEOM_MAX_COORDINATE};
	const double high[3] = {GEOM_MAX_COORDINATE, GEOM_MAX_COORDINATE,
							GEOM_MAX_COORDINATE};
	GeomBox		 box;

	CHECK(geom_distance(a, b) == 13);
	CHECK(geom_flat_distance(a, b) == 5);
	CHECK(isfinite(geom_distance(low, high)));
	geom_box_everywhere(&box);
	CHECK(geom_box_contains(&box, low) && geom_box_contains(&box, high));
}

static void
box_is_closed(void)
{
	const GeomBox box = {{0, 0, 0}, {1, 1, 1}};

	for (int i = 0; i < 3; i++)
	{
		for (int side = 0; side <= 1; side++)
		{
			double p[3] = {0.5, 0.5, 0.5};

			p[i] = side;
			CHECK(geom_box_contains(&box, p));
			p[i] = nextafter(side, side ? 2 : -1);
			CHECK(!geom_box_contains(&box, p));
		}
	}
}

/* Even when the radius is the computed distance itself, at any magnitude. */
static void
box_holds_sphere(void)
{
	const double origin[3] = {0, 0, 0};

	for (int round = 0; round < ROUNDS; round++)
	{
		double	center[3];
		double	p[3];
		double	spread = random_magnitude();
		GeomBox box;

		random_point(center, origin, round % 2 ? spread : random_magnitude());
		random_point(p, center, spread);
		if (round % 3 == 0)
		{
			p[1] = center[1];
			p[2] = center[2];
		}
		geom_box_around(&box, center, center, geom_distance(p, center));
		CHECK(geom_box_contains(&box, p));
	}
}

static void
box_holds_sweep(void)
{
	const double origin[3] = {0, 0, 0};
	int			 hits = 0;

	for (int round = 0; round < ROUNDS; round++)
	{
		double	length = random_magnitude();
		double	radius = round % 2 ? random_magnitude() : length * 1e-16;
		double	a[3];
		double	b[3];
		double	p[3];
		double	fraction;
		GeomBox box;

		random_point(a, origin, round % 3 ? length : random_magnitude());
		random_point(b, a, length);
		point_on_way(p, a, b, round % 5 ? random_between(0, 1) : 1);
		random_point(p, p, radius);
		if (!geom_contact(p, a, b, radius, &fraction))
			continue;
		hits++;
		geom_box_around(&box, a, b, radius);
		CHECK(geom_box_contains(&box, p));
		CHECK(fraction >= 0 && fraction <= 1);
	}
	CHECK(hits > ROUNDS / 4);
}

static double
dot(const double u[3], const double v[3])
{
	return u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
}

/* On a small grid every product below is exact, so no tolerance is needed. */
static void
contact_on_grid(void)
{
	int hits = 0;

	for (int round = 0; round < ROUNDS; round++)
	{
		double radius = random_below(5);
		double a[3];
		double b[3];
		double p[3];
		double way[3];
		double to_p[3];
		double fraction;
		double excess;
		bool   hit;

		for (int i = 0; i < 3; i++)
		{
			a[i] = random_below(9) - 4;
			b[i] = random_below(9) - 4;
			p[i] = random_below(9) - 4;
			way[i] = b[i] - a[i];
			to_p[i] = p[i] - a[i];
		}
		hit = geom_contact(p, a, b, radius, &fraction);
		excess = (dot(to_p, to_p) - radius * radius) * dot(way, way) -
				 dot(to_p, way) * dot(to_p, way);

		if (geom_distance(p, a) <= radius)
			CHECK(hit && fraction == 0);
		else if (geom_distance(p, b) <= radius)
			CHECK(hit);
		else if (dot(to_p, way) <= 0 || dot(to_p, way) >= dot(way, way))
			CHECK(!hit);
		else
			CHECK(hit == (excess <= 0));

		/* The smaller root of the quadratic. */
		if (hit && geom_distance(p, a) > radius)
		{
			hits++;
			CHECK(fraction == (dot(to_p, way) - sqrt(-excess)) / dot(way, way));
		}
	}
	CHECK(hits > ROUNDS / 20);
}

/* A level shot in any direction grazes a point one radius above its middle. */
static void
contact_grazes(void)
{
	const double a[3] = {0, 0, 0};

	for (int round = 0; round < ROUNDS; round++)
	{
		const double p[3] = {1 + random_below(1000), random_below(1000),
							 random_below(100) / 2.0};
		const double b[3] = {2 * p[0], 2 * p[1], 0};
		double		 fraction;

		CHECK(geom_contact(p, a, b, p[2], &fraction) && fraction == 0.5);
		CHECK(!geom_contact(p, a, b, nextafter(p[2], -1), &fraction));
	}
}

static void
contact_at_any_scale(void)
{
	for (int exponent = -480; exponent <= 490; exponent++)
	{
		double		 unit = ldexp(1, exponent);
		const double a[3] = {0, 0, 0};
		const double b[3] = {16 * unit, 0, 0};
		const double p[3] = {8 * unit, 3 * unit, 0};
		double		 fraction;

		CHECK(geom_contact(p, a, b, 5 * unit, &fraction) && fraction == 0.25);
		CHECK(!geom_contact(p, a, b, 2.999 * unit, &fraction));
		CHECK(!geom_contact(p, a, b, -unit, &fraction));
	}
}

int
main(void)
{
	RUN(distances);
	RUN(box_is_closed);
	RUN(box_holds_sphere);
	RUN(box_holds_sweep);
	RUN(contact_on_grid);
	RUN(contact_grazes);
	RUN(contact_at_any_scale);
	return check_done();
}
