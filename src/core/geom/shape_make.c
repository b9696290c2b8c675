/*
 * shape_make.c
 *		Fill in a shape, with the numbers that are derived from its definition.
 *
 * Derived numbers are stored, and equality compares them.  So the arithmetic here is part
 * of the stored format, and must never change.  Adding zero turns -0 into 0.
 */
#include "core/base/contract.h"
#include "core/geom/shape.h"

#define RADIANS_PER_DEGREE 0.017453292519943295

/* For angles up to 45 degrees, later terms of the Taylor series are below 1e-20. */
#define TAYLOR_TERMS 9

/*
 * An angle with its cosine and sine.  The C library's differ from one system to the next
 * in the last bit.  These do not, and they are exact wherever the true value is rational.
 */
static Turn
make_turn(double degrees)
{
	double within_turn = fmod(degrees, 360);
	double quarters = round(within_turn / 90);
	double rest = within_turn - 90 * quarters;
	double x = rest * RADIANS_PER_DEGREE;
	double cosine = 1;
	double sine = 1;

	for (int n = 2 * TAYLOR_TERMS; n > 0; n -= 2)
	{
		cosine = 1 - x * x / ((n - 1) * n) * cosine;
		sine = 1 - x * x / (n * (n + 1)) * sine;
	}
	sine *= x;
	if (fabs(rest) == 30 || fabs(rest) == 45)
	{
		double square = fabs(rest) == 30 ? 0.25 : 0.5;

		sine = copysign(sqrt(square), rest);
		cosine = sqrt(1 - square);
	}
	for (int i = ((int) quarters + 4) % 4; i > 0; i--)
	{
		double turned = -sine;

		sine = cosine;
		cosine = turned;
	}
	return (Turn){degrees + 0.0, cosine + 0.0, sine + 0.0};
}

static Shape
make_header(ShapeKind kind, size_t size, const double origin[3])
{
	CORE_ASSERT(size <= SHAPE_MAX_SIZE && size % sizeof(double) == 0);
	return (Shape){.kind = kind,
				   .size = (uint32_t) size,
				   .origin = {origin[0] + 0.0, origin[1] + 0.0, origin[2] + 0.0}};
}

void
shape_make_sphere(ShapeSphere *sphere, const double center[3], double radius)
{
	CORE_ASSERT(radius >= 0);
	sphere->shape = make_header(SHAPE_SPHERE, sizeof(*sphere), center);
	sphere->radius = radius + 0.0;
}

void
shape_make_cylinder(ShapeCylinder *cylinder, const double base[3], double radius,
					double height)
{
	CORE_ASSERT(radius >= 0 && (height >= 0 || height == SHAPE_EVERY_HEIGHT));
	cylinder->shape = make_header(SHAPE_CYLINDER, sizeof(*cylinder), base);
	cylinder->radius = radius + 0.0;
	cylinder->height = height + 0.0;
}

void
shape_make_box(ShapeBox *box, const double center[3], const double half[3], double yaw)
{
	CORE_ASSERT(half[0] >= 0 && half[1] >= 0 && half[2] >= 0 && isfinite(yaw));
	box->shape = make_header(SHAPE_BOX, sizeof(*box), center);
	for (int i = 0; i < 3; i++)
		box->half[i] = half[i] + 0.0;
	box->yaw = make_turn(yaw);
}

void
shape_make_cone(ShapeCone *cone, const double apex[3], const double toward[3],
				double half_angle)
{
	static const double zero[3] = {0, 0, 0};
	double				longest = 0;
	int					exponent;

	CORE_ASSERT(half_angle >= 0 && half_angle <= 180);
	cone->shape = make_header(SHAPE_CONE, sizeof(*cone), apex);
	cone->half_angle = make_turn(half_angle);
	cone->range = geom_distance(apex, toward);

	for (int i = 0; i < 3; i++)
		longest = greater(longest, fabs(toward[i] - apex[i]));
	(void) frexp(longest, &exponent);
	for (int i = 0; i < 3; i++)
	{
		cone->toward[i] = toward[i] + 0.0;
		cone->axis[i] = ldexp(toward[i] - apex[i], -exponent) + 0.0;
	}

	/* A cone of no range is a point, and any axis will do. */
	if (longest == 0)
		cone->axis[0] = 1;
	cone->axis_length = geom_distance(cone->axis, zero);
}

size_t
shape_prism_size(int count)
{
	return sizeof(ShapePrism) + outline_size(count);
}

/* The corners are as outline_normalize() left them. */
void
shape_make_prism(ShapePrism *prism, const Corner *corners, int count, double bottom,
				 double top)
{
	double origin[3] = {corners[0].x, corners[0].y, lesser(greater(0, bottom), top)};

	CORE_ASSERT(bottom <= top && isfinite(origin[2]));
	prism->shape = make_header(SHAPE_PRISM, shape_prism_size(count), origin);
	prism->shape.corners = (uint16_t) count;
	prism->bottom = bottom + 0.0;
	prism->top = top + 0.0;
	prism->box = outline_store(prism->outline, corners, count);
}
