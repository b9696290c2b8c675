/*
 * capsule.c
 *		The contact of a moving point with an upright capsule.
 */
#include "core/geom/capsule.h"

#include "core/base/contract.h"

/*
 * Does a point come within radius of a capsule's axis on its way from a to b?  If so,
 * set *fraction to the part of the way that it has gone when it first does.  The radius
 * and the height may be infinite.
 *
 * Seen from above, the capsule is a disc.  If the point is level with the axis when it
 * enters the disc, that is the contact.  If it is higher or lower, it can reach the
 * capsule only through the sphere at that end.  So geom_contact() does all the
 * arithmetic: the ends of the way agree with geom_distance(), and on a grid an exact
 * graze is a contact.
 */
bool
capsule_contact(const double base[3], double height, const double a[3],
				const double b[3], double radius, double *fraction)
{
	double entry[3] = {0};
	double nearest[3];

	CORE_ASSERT(height >= 0 && radius >= 0);

	if (height == 0)
		return geom_contact(base, a, b, radius, fraction);

	capsule_nearest(base, height, a, nearest);
	if (geom_distance(nearest, a) <= radius)
	{
		*fraction = 0;
		return true;
	}

	if (!geom_contact((double[3]){base[0], base[1], 0}, (double[3]){a[0], a[1], 0},
					  (double[3]){b[0], b[1], 0}, radius, fraction))
		return false;
	entry[2] = a[2] + (b[2] - a[2]) * *fraction;
	capsule_nearest(base, height, entry, nearest);
	if (nearest[2] == entry[2] || geom_contact(nearest, a, b, radius, fraction))
		return true;

	/* Rounding can lose a graze of that sphere, but must not lose a contact at b. */
	capsule_nearest(base, height, b, nearest);
	return geom_distance(nearest, b) <= radius &&
		   geom_contact(nearest, a, b, radius, fraction);
}
