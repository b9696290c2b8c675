/*
 * geom.c
 *		Bounding boxes, and the contact of a moving sphere with a point.
 */
#include "core/geom/geom.h"

/* Set a box to all of space. */
void
geom_box_everywhere(GeomBox *box)
{
	for (int i = 0; i < 3; i++)
	{
		box->lo[i] = -INFINITY;
		box->hi[i] = INFINITY;
	}
}

/*
 * A box that holds every point that the functions here put within radius of
 * the segment from a to b.  For a sphere, pass its centre twice.
 */
void
geom_box_around(GeomBox *box, const double a[3], const double b[3], double radius)
{
	double margin = geom_widen(radius);

	if (a != b)
		margin += 1e-12 * geom_distance(a, b);
	for (int i = 0; i < 3; i++)
	{
		box->lo[i] = (a[i] < b[i] ? a[i] : b[i]) - margin;
		box->hi[i] = (a[i] < b[i] ? b[i] : a[i]) + margin;
	}
}

/*
 * Does a sphere of this radius touch p as it sweeps from a to b?  If so, set *fraction
 * to the part of the way that it has gone when it first does.
 *
 * The ends agree with geom_distance().  In between, the distance from the line
 * comes from a cross product, which neither cancels on a long shot, as the
 * quadratic formula does, nor misses a point exactly on an integer segment.
 * Roots are taken last, so on a grid an exact graze is a contact, and contacts at
 * the same place get the same fraction.
 */
bool
geom_contact(const double p[3], const double a[3], const double b[3], double radius,
			 double *fraction)
{
	double way[3];
	double to_p[3];
	double cross[3];
	double longest = 0;
	double length2;
	double cross2;
	double along;
	double aside;
	double first;
	int	   exponent;

	if (geom_distance(p, a) <= radius)
	{
		*fraction = 0;
		return true;
	}

	for (int i = 0; i < 3; i++)
		longest = fmax(longest, fabs(b[i] - a[i]));
	if (longest == 0)
		return false;

	/* Scaling by a power of two is exact, and keeps the products in range. */
	(void) frexp(longest, &exponent);
	for (int i = 0; i < 3; i++)
	{
		way[i] = ldexp(b[i] - a[i], -exponent);
		to_p[i] = p[i] - a[i];
	}
	cross[0] = to_p[1] * way[2] - to_p[2] * way[1];
	cross[1] = to_p[2] * way[0] - to_p[0] * way[2];
	cross[2] = to_p[0] * way[1] - to_p[1] * way[0];

	length2 = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
	along = to_p[0] * way[0] + to_p[1] * way[1] + to_p[2] * way[2];
	cross2 = cross[0] * cross[0] + cross[1] * cross[1] + cross[2] * cross[2];
	aside = sqrt(cross2 / length2);

	if (!(geom_distance(p, b) <= radius) &&
		!(aside <= radius && along > 0 && along < ldexp(length2, exponent)))
		return false;

	if (aside < radius)
		along -= sqrt(fmax(radius * radius * length2 - cross2, 0));
	first = along / ldexp(length2, exponent);
	*fraction = first > 0 ? fmin(first, 1) : 0;
	return true;
}
