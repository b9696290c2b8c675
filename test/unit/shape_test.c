/*
 * shape_test.c
 *		Shapes against independent calculations, in long double and by brute force.
 */
#include <string.h>

#include "check.h"
#include "core/geom/shape_segment.h"

#define MAX_CORNERS 700
#define DEGREE (acosl(-1) / 180)

static double		storage[SHAPE_MAX_SIZE / sizeof(double)];
static double		scratch[OUTLINE_MAX_CORNERS * 4];
static Corner		corners[OUTLINE_MAX_CORNERS];
static Shape *const shape = (Shape *) storage;

/* The size and the place of the current shape, and whether its numbers are whole. */
static double unit;
static double offset;
static bool	  on_grid;

static int
rounds(int usual)
{
	const char *factor = getenv("PLANETREE_ROUNDS");

	return usual * (factor != NULL ? (int) strtol(factor, NULL, 10) : 1);
}

static double
random_length(double low, double high)
{
	double length = random_between(low, high);

	return unit * (on_grid ? round(length) : length);
}

static double
random_size(void)
{
	return random_below(8) == 0 ? 0 : random_length(0, 8);
}

static void
random_point(double p[3], double spread)
{
	for (int i = 0; i < 3; i++)
		p[i] = offset + random_length(-spread, spread);
}

static double
random_angle(double most)
{
	return on_grid ? 15 * round(random_between(0, most / 15)) : random_between(0, most);
}

/* As the type does, drop each corner that repeats the one before. */
static OutlineFault
normalize(int *count)
{
	Corner culprits[2];
	int	   kept = 0;

	for (int i = 0; i < *count; i++)
	{
		if (kept == 0 || !corner_equal(corners[kept - 1], corners[i]))
			corners[kept++] = (Corner){corners[i].x + 0.0, corners[i].y + 0.0};
	}
	*count = kept - (kept > 1 && corner_equal(corners[0], corners[kept - 1]));
	return outline_normalize(corners, count, scratch, culprits);
}

static void
random_prism(void)
{
	double bottom = offset + random_length(-5, 5);
	int	   count;

	do
	{
		count = 3 + random_below(on_grid || random_below(8) > 0 ? 12 : MAX_CORNERS - 3);
		for (int i = 0; i < count; i++)
		{
			double angle = 6.283 * i / count;
			double x = random_between(2, 9) * cos(angle);
			double y = x * tan(angle);

			corners[i] = (Corner){offset + unit * (on_grid ? round(x) : x),
								  offset + unit * (on_grid ? round(y) : y)};
		}
	} while (normalize(&count) != OUTLINE_OK);
	shape_make_prism((ShapePrism *) shape, corners, count,
					 random_below(3) == 0 ? -INFINITY : bottom,
					 random_below(3) == 0 ? INFINITY : bottom + random_size());
}

static void
random_shape(void)
{
	static const double units[] = {1, 1, 1, 0x1p-40, 0x1p-300, 0x1p40, 0x1p460};
	double				origin[3];
	double				other[3];

	unit = units[random_below(7)];
	offset = random_below(4) == 0 ? unit * 1e6 : 0;
	on_grid = random_below(2) == 0;
	random_point(origin, 3);
	switch (random_below(6))
	{
		case 0:
			shape_make_sphere((ShapeSphere *) shape, origin, random_size());
			break;
		case 1:
			shape_make_cylinder((ShapeCylinder *) shape, origin, random_size(),
								random_below(3) > 0	   ? random_size()
								: random_below(2) == 0 ? INFINITY
													   : SHAPE_EVERY_HEIGHT);
			break;
		case 2:
			for (int i = 0; i < 3; i++)
				other[i] = i == 2 && random_below(4) == 0 ? INFINITY : random_size();
			shape_make_box((ShapeBox *) shape, origin, other, random_angle(1440) - 720);
			break;
		case 3:
			random_prism();
			break;
		default:
			random_point(other, 7);
			shape_make_cone((ShapeCone *) shape, origin,
							random_below(30) == 0 ? origin : other, random_angle(180));
	}
}

static long double
outside(long double value, long double lo, long double hi)
{
	return fmaxl(fmaxl(lo - value, value - hi), 0);
}

/* By angles, and the law of cosines in its stable form. */
static long double
reference_cone(const ShapeCone *cone, const long double d[3])
{
	long double axis[3];
	long double length = hypotl(hypotl(d[0], d[1]), d[2]);
	long double range;
	long double sum = 0;
	long double difference = 0;
	long double angle;
	long double foot;

	for (int i = 0; i < 3; i++)
		axis[i] = (long double) cone->toward[i] - cone->shape.origin[i];
	range = hypotl(hypotl(axis[0], axis[1]), axis[2]);
	if (range == 0 || length == 0)
		return length;
	for (int i = 0; i < 3; i++)
	{
		sum = hypotl(sum, d[i] / length + axis[i] / range);
		difference = hypotl(difference, d[i] / length - axis[i] / range);
	}
	angle = fmaxl(2 * atan2l(difference, sum) - cone->half_angle.degrees * DEGREE, 0);
	foot = fminl(fmaxl(length * cosl(angle), 0), range);
	return hypotl(length - foot, 2 * sqrtl(length * foot) * sinl(angle / 2));
}

/* By the sum of the angles that the edges subtend, and a projection onto each. */
static long double
reference_prism(const ShapePrism *prism, const double p[3])
{
	long double winding = 0;
	long double flat = INFINITY;

	for (const Corner *c = prism->outline; c < prism->outline + prism->shape.corners;
		 c++)
	{
		long double ax = (long double) c[0].x - p[0];
		long double ay = (long double) c[0].y - p[1];
		long double wx = (long double) c[1].x - c[0].x;
		long double wy = (long double) c[1].y - c[0].y;
		long double f = fminl(fmaxl(-(ax * wx + ay * wy) / (wx * wx + wy * wy), 0), 1);

		winding += atan2l(ax * wy - ay * wx, ax * (ax + wx) + ay * (ay + wy));
		flat = fminl(flat, hypotl(ax + wx * f, ay + wy * f));
	}
	return hypotl(winding > 3 ? 0 : flat, outside(p[2], prism->bottom, prism->top));
}

static long double
reference_distance(const double p[3])
{
	const ShapeCylinder *cylinder = (const ShapeCylinder *) shape;
	const ShapeBox		*box = (const ShapeBox *) shape;
	long double			 d[3];
	long double			 flat;
	long double			 angle;

	for (int i = 0; i < 3; i++)
		d[i] = (long double) p[i] - shape->origin[i];
	flat = hypotl(d[0], d[1]);
	switch ((ShapeKind) shape->kind)
	{
		case SHAPE_SPHERE:
			return outside(hypotl(flat, d[2]), 0,
						   ((const ShapeSphere *) shape)->radius);
		case SHAPE_CYLINDER:
			return hypotl(outside(flat, 0, cylinder->radius),
						  cylinder->height < 0 ? 0
											   : outside(d[2], 0, cylinder->height));
		case SHAPE_BOX:
			angle = atan2l(d[1], d[0]) - box->yaw.degrees * DEGREE;
			return hypotl(
				hypotl(outside(flat * cosl(angle), -box->half[0], box->half[0]),
					   outside(flat * sinl(angle), -box->half[1], box->half[1])),
				outside(d[2], -box->half[2], box->half[2]));
		case SHAPE_PRISM:
			return reference_prism((const ShapePrism *) shape, p);
		case SHAPE_CONE:
			return reference_cone((const ShapeCone *) shape, d);
	}
	return NAN;
}

static double
rounding(void)
{
	return 1e-13 * unit + 1e-14 * offset;
}

static void
distances_agree(void)
{
	for (int round = 0; round < rounds(1200); round++)
	{
		GeomBox bounds;

		random_shape();
		bounds = shape_bounds(shape);
		for (int n = 0; n < 20; n++)
		{
			double p[3];
			double distance;

			random_point(p, n < 10 ? 5 : 14);
			distance = shape_distance(shape, p);
			CHECK(fabsl(distance - reference_distance(p)) <= rounding());
			CHECK(shape_contains(shape, p, distance));
			CHECK(!shape_contains(shape, p, nextafter(distance, -1)));
			CHECK(shape_contains(shape, p, 0) == (distance == 0));
			CHECK(shape_contains(shape, p, INFINITY) && !shape_contains(shape, p, NAN));
			for (int i = 0; i < 3; i++)
				CHECK(outside(p[i], bounds.lo[i], bounds.hi[i]) <=
					  geom_widen(distance));
		}
	}
}

/* Seen from far along an axis, the shape is as far away as that face of its bounds. */
static void
bounds_are_tight(void)
{
	for (int round = 0; round < rounds(500); round++)
	{
		GeomBox bounds;

		random_shape();
		bounds = shape_bounds(shape);
		for (int face = 0; face < 6; face++)
		{
			double p[3];
			double side = face < 3 ? bounds.lo[face] : bounds.hi[face - 3];

			if (isinf(side))
				continue;
			for (int i = 0; i < 3; i++)
				p[i] = lesser(greater(offset, bounds.lo[i]), bounds.hi[i]);
			p[face % 3] = side + (face < 3 ? -1e8 : 1e8) * unit;
			CHECK(fabs(shape_distance(shape, p) / unit - 1e8) < 1e-4);
		}
	}
}

/* A point that is exactly on an edge is inside, even where its products are rounded. */
static void
edges_are_inside(void)
{
	for (int round = 0; round < rounds(300); round++)
	{
		double x = random_below(1 << 30) + 1;
		double y = random_below(1 << 30) + 1;
		double k = random_below(1 << 20);
		int	   count = 3;

		corners[0] = (Corner){-x * 0x1p-20, -y * 0x1p-20};
		corners[1] = (Corner){x * 0x1p20, y * 0x1p20};
		corners[2] = (Corner){0, 0x1p60};
		CHECK(normalize(&count) == OUTLINE_OK);
		shape_make_prism((ShapePrism *) shape, corners, count, 0, 0);
		CHECK(shape_distance(shape, (double[3]){x * k, y * k, 0}) == 0);
	}
}

static bool
on_edge(Corner a, Corner b, Corner p)
{
	return corner_side(a, b, p) == 0 && (p.x - a.x) * (p.x - b.x) <= 0 &&
		   (p.y - a.y) * (p.y - b.y) <= 0;
}

static bool
is_simple(int count)
{
	for (int i = 0; i < count; i++)
	{
		Corner a = corners[i];
		Corner b = corners[(i + 1) % count];

		for (int j = 0; j < count; j++)
		{
			Corner c = corners[j];
			Corner d = corners[(j + 1) % count];

			if (j != i && j != (i + 1) % count && on_edge(a, b, c))
				return false;
			if (corner_side(a, b, c) * corner_side(a, b, d) < 0 &&
				corner_side(c, d, a) * corner_side(c, d, b) < 0)
				return false;
		}
	}
	return true;
}

static double
twice_area(int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += corners[i].x * corners[(i + 1) % count].y -
			   corners[i].y * corners[(i + 1) % count].x;
	return sum;
}

/* A small grid makes every kind of touching common. */
static void
sweep_finds_every_fault(void)
{
	int simple = 0;

	for (int round = 0; round < rounds(10000); round++)
	{
		int	   count = 3 + random_below(round % 2 == 0 ? 5 : 20);
		Corner first;
		bool   expected;
		double area;

		for (int i = 0; i < count; i++)
		{
			double radius = round % 2 == 0 ? 0 : 2 + random_below(9);

			do
				corners[i] = (Corner){
					rint(radius * cos(6.283 * i / count)) + random_below(4) + 0.0,
					rint(radius * sin(6.283 * i / count)) + random_below(4) + 0.0};
			while (i > 0 && (corner_equal(corners[i], corners[i - 1]) ||
							 (i == count - 1 && corner_equal(corners[i], corners[0]))));
		}
		first = corners[0];
		expected = is_simple(count);
		area = twice_area(count);
		CHECK((normalize(&count) == OUTLINE_OK) == expected);
		if (expected)
			CHECK(corner_equal(corners[0], first) && twice_area(count) == fabs(area));
		simple += expected;
	}
	CHECK(simple > rounds(1000) && simple < rounds(9000));
}

/* The line cuts nearly every edge of this comb at once. */
static void
largest_outline_fits(void)
{
	int count = OUTLINE_MAX_CORNERS;

	for (int i = 0; i < count - 2; i++)
		corners[i] = (Corner){i % 2 == 0 ? 1 : 1000, i};
	corners[count - 2] = (Corner){0, count};
	corners[count - 1] = (Corner){0, 0};
	CHECK(normalize(&count) == OUTLINE_OK && count == OUTLINE_MAX_CORNERS);
	CHECK(shape_prism_size(count) <= SHAPE_MAX_SIZE);
	shape_make_prism((ShapePrism *) shape, corners, count, 0, 1);
	for (int y = 0; y < count - 2; y += 7)
		CHECK(shape_contains(shape, (double[3]){500, y, 0}, 0) == (y % 2 == 1));

	corners[5001].y += 4;
	CHECK(normalize(&count) == OUTLINE_CROSSES);
}

static double
distance_at(const double a[3], const double b[3], double fraction)
{
	double p[3];

	for (int i = 0; i < 3; i++)
		p[i] = a[i] + (b[i] - a[i]) * fraction;
	return shape_distance(shape, p);
}

/*
 * A contact is on the margin, and no sample before it is inside.  Half the margins are the
 * least distance of any sample, which makes the segment graze.
 */
static void
contacts_are_first(void)
{
	enum
	{
		SAMPLES = 64
	};
	int contacts = 0;

	for (int round = 0; round < rounds(4000); round++)
	{
		double a[3];
		double b[3];
		double distances[SAMPLES + 1];
		double least = INFINITY;
		double margin;
		double fraction;

		if (round % 4 == 0)
			random_shape();
		random_point(a, 10);
		random_point(b, 10);
		for (int i = 0; i <= SAMPLES; i++)
			least =
				lesser(least, distances[i] = distance_at(a, b, (double) i / SAMPLES));
		margin =
			round % 2 == 0 ? least + (least > 0) * 2 * rounding() : random_size() / 4;

		fraction = shape_first_contact(shape, a, b, margin);
		if (fraction <= 1)
			CHECK(fraction >= 0 &&
				  distance_at(a, b, fraction) <= margin + 4 * rounding());
		for (int i = 0; i <= SAMPLES && i < (fraction - 1e-6) * SAMPLES; i++)
			CHECK(distances[i] > (fraction <= 1 ? margin - rounding() : margin) &&
				  (distances[i] > 0 || margin > 0));
		contacts += fraction > 0 && fraction <= 1;
	}
	CHECK(contacts > rounds(1000));
}

/* A segment through the origin, which every shape holds, meets even a shape of no size. */
static void
nothing_is_too_thin(void)
{
	for (int round = 0; round < rounds(2000); round++)
	{
		double a[3];
		double b[3];

		do
			random_shape();
		while (!on_grid);
		for (int i = 0; i < 3; i++)
		{
			double way = random_length(-1000, 1000);

			a[i] = shape->origin[i] - 3 * way;
			b[i] = shape->origin[i] + 4 * way;
		}
		CHECK(shape_first_contact(shape, a, b, 0) <= 3.0 / 7 + 1e-7);
	}
}

static void
motions_meet_first(void)
{
	int meetings = 0;

	for (int round = 0; round < rounds(2000); round++)
	{
		Waypoint points[6];
		Motion	 motion = {points, 1 + random_below(6), MOTION_NO_LOOP};
		double	 after = random_below(30) / 2.0 - 3;
		double	 at = after + random_below(round % 2 == 0 ? 6 : 40) / 2.0;
		double	 margin;
		double	 time = INFINITY;
		double	 p[3];
		double	 q[3];

		random_shape();
		margin = random_size() / 4;
		for (int i = 0; i < motion.count; i++)
		{
			points[i].time = i == 0 ? 0 : points[i - 1].time + random_below(4);
			random_point(points[i].pos, 10);
		}
		for (int i = 0; i < motion.count; i++)
		{
			if (points[i].time < motion_last_time(&motion) && random_below(3) == 0 &&
				(i == 0 || points[i - 1].time < points[i].time))
				motion.loop = i;
		}

		if (!shape_meets(shape, &motion, after, at, margin, &time))
			time = INFINITY;
		else if (CHECK(motion_at(&motion, time + (time < at) * 1e-9, p) &&
					   motion_at(&motion, time - (time > after) * 1e-9, q)))
			CHECK(time >= after && time <= at &&
				  lesser(shape_distance(shape, p), shape_distance(shape, q)) <=
					  margin + 1e-6 * unit);
		for (int i = 0; after + i / 8.0 <= lesser(at, time - 1e-6); i++)
			CHECK(motion_at(&motion, after + i / 8.0, p) &&
				  !shape_contains(shape, p, margin - (time <= at) * rounding()));
		meetings += time > after && time <= at;
	}
	CHECK(meetings > rounds(100));
}

static void
laps_are_not_counted(void)
{
	Waypoint points[] = {{0, {0, 0, 0}}, {10, {10, 0, 0}}, {20, {0, 0, 0}}};
	Motion	 motion = {points, 3, 0};
	double	 time;

	shape_make_sphere((ShapeSphere *) shape, (double[3]){5, 0, 0}, 1);
	CHECK(shape_meets(shape, &motion, 1e12 + 17, INFINITY, 0, &time) &&
		  time == 1e12 + 24);
	CHECK(shape_meets(shape, &motion, -INFINITY, INFINITY, 0, &time) && time == 4);
	CHECK(!shape_meets(shape, &motion, INFINITY, INFINITY, 0, &time));
	shape_make_sphere((ShapeSphere *) shape, (double[3]){5, 2, 0}, 1);
	CHECK(!shape_meets(shape, &motion, 0, 1e300, 0, &time));
}

int
main(void)
{
	RUN(distances_agree);
	RUN(bounds_are_tight);
	RUN(edges_are_inside);
	RUN(sweep_finds_every_fault);
	RUN(largest_outline_fits);
	RUN(contacts_are_first);
	RUN(nothing_is_too_thin);
	RUN(motions_meet_first);
	RUN(laps_are_not_counted);
	return check_done();
}
