/*
 * place.c
 *		Find a place on the mesh: under an item, nearest to one, or at random.
 *
 * Detour lists the polygons to try.  Its own nearest point is the nearest only as seen
 * from above, and its own random point may be anywhere in a polygon that touches the
 * circle, so we choose the point ourselves.
 */
#include <string.h>

#include "core/base/contract.h"
#include "core/base/random.h"

#include "mesh.h"

/* The nearest place is first sought this many cells away, and then twice as far. */
#define FIRST_REACH 8

/* A try hits about half the time, unless the sphere barely touches the mesh. */
#define RANDOM_TRIES 256

/* How far a point is outside a box along one axis. */
static double
outside_by(const GeomBox *box, const double p[3], int axis)
{
	return greater(greater(box->lo[axis] - p[axis], p[axis] - box->hi[axis]), 0);
}

/* The radius of a slice through a sphere, this far from its center. */
static double
slice_radius(double radius, double offset)
{
	return radius > offset ? sqrt((radius - offset) * (radius + offset)) : 0;
}

/* At least the polygons inside a box that are within reach of p, or above or below it. */
static GlueList
polygons_around(const NavMesh *mesh, const double p[3], double reach,
				const GeomBox *box)
{
	GeomBox square = *box;
	float	lo[3];
	float	hi[3];

	reach = slice_radius(reach, outside_by(box, p, 2));
	for (int i = 0; i < 2; i++)
	{
		/* The extra half of a cell is for rounding. */
		double half =
			slice_radius(reach, outside_by(box, p, 1 - i)) + mesh->frame.cell / 2;

		square.lo[i] = greater(box->lo[i], p[i] - half);
		square.hi[i] = lesser(box->hi[i], p[i] + half);
		if (square.lo[i] > square.hi[i])
			return (GlueList){NULL, 0};
	}
	nav_to_glue(mesh, square.lo, lo);
	nav_to_glue(mesh, square.hi, hi);
	return glue_overlapping(mesh->glue, lo, hi);
}

/* Find the place nearest to p, on one island or any, unless it is too far. */
bool
nav_nearest(const NavMesh *mesh, const double p[3], double max_distance,
			uint32_t island, NavPlace *place)
{
	const GeomBox *box = island == NAV_ANY_ISLAND ? &mesh->box : &mesh->islands[island];
	double		   reach = geom_box_distance(box, p) + FIRST_REACH * mesh->frame.cell;
	double		   least = INFINITY;

	for (;;)
	{
		GlueList list = polygons_around(mesh, p, lesser(reach, max_distance), box);

		for (int i = 0; i < list.count; i++)
		{
			const NavPolygon *polygon = &mesh->polygons[list.polygons[i]];
			NavPlace		  here = {.polygon = list.polygons[i]};
			double			  distance;

			host_poll_at(mesh->host, i);
			if ((island != NAV_ANY_ISLAND && polygon->island != island) ||
				geom_box_distance(&polygon->box, p) >= lesser(least, 2 * reach))
				continue;
			distance = nav_nearest_in(mesh, here.polygon, p, here.point);
			if (distance < least)
			{
				least = distance;
				*place = here;
			}
		}
		if (least <= reach || reach >= max_distance)
			return least <= max_distance && least < INFINITY;
		reach = lesser(least, 2 * reach);
	}
}

/*
 * Find the place of an item that may be up to lift above its feet.  One that stands on
 * the mesh keeps its x and y, although on a slope some other place is a little nearer.
 * Otherwise asking again with each result would creep uphill.
 */
bool
nav_locate(const NavMesh *mesh, const double p[3], double max_distance, double lift,
		   NavPlace *place)
{
	const NavFrame *frame = &mesh->frame;
	double			tolerance = lesser(frame->climb + frame->cell, frame->headroom / 2);
	GlueList		list = polygons_around(mesh, p, 0, &mesh->box);
	double			least = INFINITY;

	for (int i = 0; i < list.count; i++)
	{
		double z;
		double gap;

		if (!nav_is_over(mesh, list.polygons[i], p))
			continue;
		z = nav_height(mesh, list.polygons[i], p);
		gap = fabs(p[2] - z);
		if (gap < least && gap <= max_distance &&
			p[2] - z <= greater(lift, 0) + tolerance &&
			p[2] - z >= lesser(lift, 0) - tolerance)
		{
			least = gap;
			*place = (NavPlace){{p[0], p[1], z}, list.polygons[i]};
		}
	}
	return least < INFINITY ||
		   nav_nearest(mesh, p, max_distance, NAV_ANY_ISLAND, place);
}

/* A number from 0 up to 1. */
static double
random_fraction(uint64_t *state)
{
	return random_next(state) * 0x1p-32;
}

/* Spread a seed's bits, so that neighbouring seeds give unrelated sequences. */
static uint64_t
scramble(uint64_t seed)
{
	for (int round = 0; round < 3; round++)
	{
		(void) random_next(&seed);
		seed ^= seed >> 32;
	}
	return seed;
}

/* A rectangle around the part of a polygon that is in a sphere.  Returns its area. */
static double
target_of(const NavPolygon *polygon, const double center[3], double radius,
		  GeomBox *target)
{
	const GeomBox *box = &polygon->box;
	double		   reach = slice_radius(radius, outside_by(box, center, 2));
	double		   area = 1;

	for (int i = 0; i < 2; i++)
	{
		target->lo[i] = greater(box->lo[i], center[i] - reach);
		target->hi[i] = lesser(box->hi[i], center[i] + reach);
		area *= greater(target->hi[i] - target->lo[i], 0);
	}
	return area;
}

static bool
lifted_within(const NavPlace *place, double lift, const double center[3], double radius)
{
	double lifted[3] = {place->point[0], place->point[1], place->point[2] + lift};

	return geom_distance(lifted, center) <= radius;
}

/* The first of some ascending sums that is above a value, or else the last. */
static int
first_above(const double *sums, int count, double value)
{
	int lo = 0;
	int hi = count - 1;

	while (lo < hi)
	{
		int middle = (lo + hi) / 2;

		if (sums[middle] > value)
			hi = middle;
		else
			lo = middle + 1;
	}
	return lo;
}

/*
 * Choose a place that can be reached from the center's, and that is within radius of
 * the center once it is lifted.  Points are thrown evenly at the polygons' targets
 * until one hits, so equal areas are equally likely.  If none does, we try the center's
 * own place.
 */
bool
nav_random(const NavMesh *mesh, const double center[3], double radius, uint64_t seed,
		   double lift, NavPlace *place)
{
	double	 feet[3] = {center[0], center[1], center[2] - lift};
	uint64_t state = scramble(seed);
	NavPlace home = {0};
	float	 from[3];
	double	 reach;
	GlueList list;
	double	*sums;
	double	 total = 0;
	GeomBox	 target;
	bool	 found = false;

	if (radius < 0 ||
		!nav_locate(mesh, center, geom_widen(radius + fabs(lift)), lift, &home))
		return false;

	/* A circle around the center's place that holds the one around the center. */
	reach = (radius + geom_flat_distance(center, home.point)) / mesh->frame.cell;
	nav_to_glue(mesh, home.point, from);
	list = glue_flood(mesh->glue, home.polygon, from,
					  (float) lesser(reach, 2 * NAV_MAX_SIDE_CELLS));

	sums = mesh->host->resize(NULL, list.count * sizeof(double));
	for (int i = 0; i < list.count; i++)
	{
		total += target_of(&mesh->polygons[list.polygons[i]], feet, radius, &target);
		sums[i] = total;
	}
	for (int try = 0; try < RANDOM_TRIES && total > 0 && !found; try++)
	{
		place->polygon = list.polygons[first_above(sums, list.count,
												   total * random_fraction(&state))];
		(void) target_of(&mesh->polygons[place->polygon], feet, radius, &target);
		for (int i = 0; i < 2; i++)
			place->point[i] =
				target.lo[i] + (target.hi[i] - target.lo[i]) * random_fraction(&state);
		if (!nav_is_over(mesh, place->polygon, place->point))
			continue;
		place->point[2] = nav_height(mesh, place->polygon, place->point);
		found = lifted_within(place, lift, center, radius);
	}
	mesh->host->release(sums);

	if (!found)
		*place = home;
	return lifted_within(place, lift, center, radius);
}
