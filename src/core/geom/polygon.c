/*
 * polygon.c
 *		Cut a polygon into triangles, as a fan or else by ear clipping.
 *
 * The polygon is judged as seen along the axis that shows most of it.  If its
 * outline does not cross itself in that view, the triangles cover it exactly; it
 * may touch itself, as it does to take in a hole.  In every case each of its edges
 * is an edge of a triangle, even if that takes triangles without area, so a closed
 * mesh stays closed however warped its polygons are.
 */
#include "core/geom/polygon.h"

#include "core/base/contract.h"
#include "core/geom/orient.h"

/* What a corner is, from the last to the first that we would clip. */
typedef enum Shape
{
	SHAPE_REFLEX,
	SHAPE_CONVEX,
	SHAPE_EAR, /* convex, and its triangle is inside the polygon */
	SHAPE_FLAT
} Shape;

typedef struct Link
{
	int	  previous;
	int	  next;
	Shape shape;
} Link;

typedef struct Polygon
{
	const double *const *corners;
	int					 axis;
	int					 winding; /* 1 if counter-clockwise along axis, or -1 */
	const Host			*host;
	Link				*ring; /* the corners not yet clipped */
} Polygon;

/*
 * Set the axis along which the polygon shows the most area, and its winding as seen
 * along that axis.  The three areas are the components of its normal by Newell's
 * method.
 */
static void
choose_view(Polygon *polygon, int count)
{
	const double *const *corners = polygon->corners;
	double				 size = 0x1p-1000;
	double				 area[3] = {0, 0, 0};

	/* Scaling keeps the areas from overflowing or vanishing. */
	for (int c = 1; c < count; c++)
	{
		for (int i = 0; i < 3; i++)
			size = fmax(size, fabs(corners[c][i] - corners[0][i]));
	}
	for (int c = 2; c < count; c++)
	{
		double u[3];
		double v[3];

		for (int i = 0; i < 3; i++)
		{
			u[i] = (corners[c - 1][i] - corners[0][i]) / size;
			v[i] = (corners[c][i] - corners[0][i]) / size;
		}
		for (int i = 0; i < 3; i++)
			area[i] +=
				u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3];
	}

	polygon->axis = fabs(area[1]) > fabs(area[0]);
	if (fabs(area[2]) > fabs(area[polygon->axis]))
		polygon->axis = 2;
	polygon->winding = area[polygon->axis] < 0 ? -1 : 1;
}

/* Positive if the three corners turn the way the polygon does. */
static int
turn(const Polygon *polygon, int a, int b, int c)
{
	return polygon->winding * orient_along(polygon->axis, polygon->corners[a],
										   polygon->corners[b], polygon->corners[c]);
}

/* Does the edge from p to q pass through the inside of the triangle? */
static bool
cuts(const Polygon *polygon, const int triangle[3], int p, int q)
{
	bool left = false;
	bool right = false;

	for (int i = 0; i < 3; i++)
	{
		int from = triangle[i];
		int to = triangle[(i + 2) % 3];

		if (turn(polygon, to, from, p) <= 0 && turn(polygon, to, from, q) <= 0)
			return false;
	}
	for (int i = 0; i < 3; i++)
	{
		int side = turn(polygon, p, q, triangle[i]);

		left |= side > 0;
		right |= side < 0;
	}
	return left && right;
}

/*
 * This and crossing() compute the winding number of a point just inside a triangle.
 * That point is the first corner, nudged toward the second, and much less toward the
 * third.  The nudges are symbolic, and keep the point off every line.
 *
 * Is that point higher in the view than the polygon's corner p?
 */
static bool
is_above(const Polygon *polygon, const int triangle[3], int p)
{
	int	   up = (polygon->axis + 2) % 3;
	double level = polygon->corners[p][up];
	int	   i = 0;

	while (i < 2 && polygon->corners[triangle[i]][up] == level)
		i++;
	return polygon->corners[triangle[i]][up] > level;
}

/* What an edge adds to that point's winding number, up to one common sign. */
static int
crossing(const Polygon *polygon, const int triangle[3], int p, int q)
{
	int rise = is_above(polygon, triangle, p) - is_above(polygon, triangle, q);
	int side = 0;

	for (int i = 0; i < 3 && rise != 0 && side == 0; i++)
		side = turn(polygon, p, q, triangle[i]);
	return side == rise ? rise : 0;
}

/*
 * Find the shape of a corner.  It is an ear if no edge of the outline passes through
 * its triangle, and the triangle is inside the outline.
 *
 * Looking for corners inside the triangle would be enough if the outline never touched
 * itself.  But it does, at least wherever a hole is joined to it.
 */
static Shape
classify(Polygon *polygon, int corner)
{
	const Link *ring = polygon->ring;
	int			triangle[3] = {ring[corner].previous, corner, ring[corner].next};
	int			sign = turn(polygon, triangle[0], triangle[1], triangle[2]);
	int			winding = 0;
	int			p = corner;

	polygon->host->poll();
	if (sign <= 0)
		return sign == 0 ? SHAPE_FLAT : SHAPE_REFLEX;
	do
	{
		if (cuts(polygon, triangle, p, ring[p].next))
			return SHAPE_CONVEX;
		winding += crossing(polygon, triangle, p, ring[p].next);
		p = ring[p].next;
	} while (p != corner);
	return winding != 0 ? SHAPE_EAR : SHAPE_CONVEX;
}

static void
classify_all(Polygon *polygon, int start)
{
	int c = start;

	do
	{
		polygon->ring[c].shape = classify(polygon, c);
		c = polygon->ring[c].next;
	} while (c != start);
}

/* The corner to clip next: the first from start that has the best shape. */
static int
best_corner(const Polygon *polygon, int start)
{
	const Link *ring = polygon->ring;
	int			best = start;

	for (int c = ring[start].next; c != start; c = ring[c].next)
	{
		if (ring[c].shape > ring[best].shape)
			best = c;
	}
	return best;
}

/*
 * Emit the triangle of one corner after another, and take the corner out of the ring.
 *
 * Clipping a corner changes the shape of its neighbors, and seldom of others.  So all
 * are classified again only when the best turns out to be no ear.  An outline that
 * crosses itself may have no ear at all, so patience limits how often we look for one.
 */
static void
clip_ears(Polygon *polygon, int count, PolygonEmit emit, void *arg)
{
	Link *ring = polygon->host->resize(NULL, count * sizeof(Link));
	int	  patience = 8 * count;
	int	  start = 0;

	polygon->ring = ring;
	for (int c = 0; c < count; c++)
		ring[c] = (Link){(c + count - 1) % count, (c + 1) % count, SHAPE_REFLEX};
	classify_all(polygon, start);

	for (; count >= 3; count--)
	{
		int b = best_corner(polygon, start);
		int a;
		int c;

		if (patience > 0 && classify(polygon, b) < SHAPE_EAR)
		{
			patience -= count;
			classify_all(polygon, start);
			b = best_corner(polygon, start);
		}
		a = ring[b].previous;
		c = ring[b].next;

		emit(arg, polygon->corners[a], polygon->corners[b], polygon->corners[c]);
		ring[a].next = c;
		ring[c].previous = a;
		ring[a].shape = classify(polygon, a);
		ring[c].shape = classify(polygon, c);

		/* Moving on, rather than staying at c, avoids a fan of slivers. */
		start = ring[c].next;
	}
	polygon->host->release(ring);
}

bool
polygon_triangulate(const double *const *corners, int count, const Host *host,
					PolygonEmit emit, void *arg)
{
	Polygon polygon = {.corners = corners, .host = host};
	bool	fan = true;

	CORE_ASSERT(count >= 3);

	/* A fan is right if none of its triangles is turned over. */
	if (count > 3)
	{
		choose_view(&polygon, count);
		for (int c = 2; c < count && fan; c++)
		{
			host_poll_at(host, c);
			fan = turn(&polygon, 0, c - 1, c) >= 0;
		}
	}

	if (fan)
	{
		for (int c = 2; c < count; c++)
		{
			host_poll_at(host, c);
			emit(arg, corners[0], corners[c - 1], corners[c]);
		}
	}
	else if (count <= POLYGON_MAX_CONCAVE)
		clip_ears(&polygon, count, emit, arg);
	else
		return false;
	return true;
}
