/*
 * polygon.c
 *		Cut a polygon into triangles.
 *
 * The polygon is judged as seen along the axis that shows most of it.  If it is
 * simple in that view, or has holes joined to its outline by doubled edges, the
 * triangles cover it exactly.  In every case each of its edges is an edge of a
 * triangle, even if that takes triangles without area, so a closed mesh stays
 * closed however warped its polygons are.
 */
#include "core/polygon.h"

#include "core/orient.h"

/* What a corner is, from the last to the first that we would clip. */
typedef enum Shape
{
	SHAPE_REFLEX,
	SHAPE_CONVEX,
	SHAPE_EAR, /* convex, with nothing inside its triangle */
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
	Link				*ring;	  /* the corners not yet clipped */
} Polygon;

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

static bool
coincide(const Polygon *polygon, int a, int b)
{
	int i = (polygon->axis + 1) % 3;
	int j = (polygon->axis + 2) % 3;

	return polygon->corners[a][i] == polygon->corners[b][i] &&
		   polygon->corners[a][j] == polygon->corners[b][j];
}

static Shape
classify(const Polygon *polygon, int b)
{
	const Link *ring = polygon->ring;
	int			a = ring[b].previous;
	int			c = ring[b].next;
	int			sign = turn(polygon, a, b, c);

	if (sign <= 0)
		return sign == 0 ? SHAPE_FLAT : SHAPE_REFLEX;

	for (int p = ring[c].next; p != a; p = ring[p].next)
	{
		if (turn(polygon, c, a, p) >= 0 && turn(polygon, a, b, p) >= 0 &&
			turn(polygon, b, c, p) >= 0 && !coincide(polygon, p, a) &&
			!coincide(polygon, p, b) && !coincide(polygon, p, c))
			return SHAPE_CONVEX;
	}
	return SHAPE_EAR;
}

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

static void
clip_ears(Polygon *polygon, int count, const Host *host, PolygonEmit emit, void *arg)
{
	Link *ring = host->resize(NULL, count * sizeof(Link));
	int	  start = 0;

	polygon->ring = ring;
	for (int c = 0; c < count; c++)
		ring[c] = (Link){(c + count - 1) % count, (c + 1) % count, SHAPE_REFLEX};
	for (int c = 0; c < count; c++)
	{
		host->poll();
		ring[c].shape = classify(polygon, c);
	}

	for (; count >= 3; count--)
	{
		int b = best_corner(polygon, start);
		int a;
		int c;

		/* A flat corner that has gone may have been all that blocked an ear. */
		if (ring[b].shape == SHAPE_CONVEX)
		{
			for (int tries = 0; tries < 8 && classify(polygon, b) != SHAPE_EAR; tries++)
				b = ring[b].next;
		}
		a = ring[b].previous;
		c = ring[b].next;

		host->poll();
		emit(arg, polygon->corners[a], polygon->corners[b], polygon->corners[c]);
		ring[a].next = c;
		ring[c].previous = a;
		ring[a].shape = classify(polygon, a);
		ring[c].shape = classify(polygon, c);

		/* Moving on, rather than staying at c, avoids a fan of slivers. */
		start = ring[c].next;
	}
	host->release(ring);
}

bool
polygon_triangulate(const double *const *corners, int count, const Host *host,
					PolygonEmit emit, void *arg)
{
	Polygon polygon = {.corners = corners};
	bool	fan = true;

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
		clip_ears(&polygon, count, host, emit, arg);
	else
		return false;
	return true;
}
