/*
 * mesh.c
 *		Hand a checked mesh to Detour, and answer questions about single polygons.
 */
#include <string.h>

#include "core/base/contract.h"

#include "mesh.h"

/* A point this many cells outside a polygon is on its edge, within rounding. */
#define EDGE_TOLERANCE 1e-3

/* Detour's x or y at the grid's low corner.  It has zero in the middle. */
static double
glue_origin(const NavFrame *frame, int axis)
{
	return axis < 2 ? -0.5 * TILE_CELLS * frame->grid[axis] : 0;
}

/* The point must be near the mesh. */
void
nav_to_glue(const NavMesh *mesh, const double point[3], float out[3])
{
	const NavFrame *frame = &mesh->frame;

	for (int i = 0; i < 3; i++)
		out[i] = (float) ((point[i] - frame->origin[i]) / frame->cell +
						  glue_origin(frame, i));
}

void
nav_from_glue(const NavMesh *mesh, const float point[3], double out[3])
{
	const NavFrame *frame = &mesh->frame;

	for (int i = 0; i < 3; i++)
		out[i] = frame->origin[i] + (point[i] - glue_origin(frame, i)) * frame->cell;
}

static GlueStatus
add_tile(NavMesh *mesh, const NavTile *tile, GluePolygon *outlines)
{
	const NavFrame *frame = &mesh->frame;

	for (uint32_t p = 0; p < tile->npolygons; p++)
	{
		const NavPolygon *polygon = &mesh->polygons[tile->first_polygon + p];

		outlines[p].ncorners = polygon->ncorners;
		memcpy(outlines[p].neighbours, polygon->neighbours,
			   sizeof(polygon->neighbours));
		for (int c = 0; c < polygon->ncorners; c++)
		{
			const double *point = mesh->points[polygon->first_point + c];

			for (int i = 0; i < 2; i++)
				outlines[p].corners[c][i] =
					(uint8_t) (lround((point[i] - frame->origin[i]) / frame->cell) -
							   tile->position[i] * TILE_CELLS);
			outlines[p].heights[c] =
				(float) ((point[2] - frame->origin[2]) / frame->cell);
		}
	}
	return glue_add_tile(mesh->glue, tile->position[0], tile->position[1], outlines,
						 (int) tile->npolygons);
}

/* In a forest of disjoint sets, the root of a polygon's tree. */
static uint32_t
root_of(uint32_t *parent, uint32_t polygon)
{
	while (parent[polygon] != polygon)
		polygon = parent[polygon] = parent[parent[polygon]];
	return polygon;
}

static void
find_islands(NavMesh *mesh)
{
	uint32_t *parent = mesh->host->resize(NULL, mesh->npolygons * sizeof(uint32_t));
	uint32_t  nislands = mesh->npolygons;

	for (uint32_t p = 0; p < mesh->npolygons; p++)
		parent[p] = p;
	for (uint32_t p = 0; p < mesh->npolygons; p++)
	{
		GlueList neighbours = glue_neighbours(mesh->glue, p);

		host_poll_at(mesh->host, p);
		for (int i = 0; i < neighbours.count; i++)
		{
			uint32_t a = root_of(parent, p);
			uint32_t b = root_of(parent, neighbours.polygons[i]);

			/* So a root is the first polygon of its island. */
			parent[a > b ? a : b] = a > b ? b : a;
			nislands -= a != b;
		}
	}

	mesh->islands = mesh->host->resize(NULL, nislands * sizeof(GeomBox));
	nislands = 0;
	for (uint32_t p = 0; p < mesh->npolygons; p++)
	{
		NavPolygon *polygon = &mesh->polygons[p];
		uint32_t	root = root_of(parent, p);

		if (root == p)
			mesh->islands[nislands] = geom_box_empty();
		polygon->island = root == p ? nislands++ : mesh->polygons[root].island;
		geom_box_extend(&mesh->islands[polygon->island], polygon->box.lo,
						polygon->box.hi);
	}
	mesh->host->release(parent);
}

/* Make a mesh that nav_read() has accepted ready for searches. */
NavStatus
nav_connect(NavMesh *mesh, const Host *host)
{
	const NavFrame *frame = &mesh->frame;
	GlueSize		size = {.grid = {frame->grid[0], frame->grid[1]},
							.ntiles = mesh->ntiles,
							.npolygons = mesh->npolygons,
							.headroom = (float) (frame->headroom / frame->cell)};
	GluePolygon	   *outlines;
	GlueStatus		status;

	mesh->host = host;
	mesh->box = geom_box_empty();
	for (uint32_t p = 0; p < mesh->npolygons; p++)
		geom_box_extend(&mesh->box, mesh->polygons[p].box.lo, mesh->polygons[p].box.hi);
	size.height = (float) ((mesh->box.hi[2] - frame->origin[2]) / frame->cell + 1);
	for (uint32_t t = 0; t < mesh->ntiles; t++)
	{
		if (mesh->tiles[t].npolygons > size.most_polygons)
			size.most_polygons = mesh->tiles[t].npolygons;
	}

	outlines = host->resize(NULL, size.most_polygons * sizeof(GluePolygon));
	status = glue_new_mesh(&size, &mesh->glue);
	for (uint32_t t = 0; t < mesh->ntiles && status == GLUE_OK; t++)
	{
		host->poll();
		status = add_tile(mesh, &mesh->tiles[t], outlines);
	}
	host->release(outlines);
	if (status == GLUE_OK)
		find_islands(mesh);
	return nav_status_of(status);
}

/* Twice the area of a triangle seen from above, positive if counter-clockwise. */
static inline double
flat_area(const double a[2], const double b[2], const double c[2])
{
	return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/* Is a point straight above or below a polygon? */
bool
nav_is_over(const NavMesh *mesh, uint32_t number, const double p[2])
{
	const NavPolygon *polygon = &mesh->polygons[number];
	double(*corners)[3] = &mesh->points[polygon->first_point];
	double tolerance = EDGE_TOLERANCE * mesh->frame.cell;

	for (int i = 0; i < 2; i++)
	{
		if (p[i] < polygon->box.lo[i] - tolerance ||
			p[i] > polygon->box.hi[i] + tolerance)
			return false;
	}
	for (int c = 0, before = polygon->ncorners - 1; c < polygon->ncorners; before = c++)
	{
		double outside = flat_area(corners[before], corners[c], p);

		if (outside > 0 &&
			outside > tolerance * geom_flat_distance(corners[before], corners[c]))
			return false;
	}
	return true;
}

/* The square of the distance from p to a segment, in the first naxes axes. */
static double
nearest_on_edge(const double a[3], const double b[3], const double *p, int naxes,
				double nearest[3])
{
	double along = 0;
	double length = 0;
	double distance = 0;
	double f;

	for (int i = 0; i < naxes; i++)
	{
		along += (p[i] - a[i]) * (b[i] - a[i]);
		length += (b[i] - a[i]) * (b[i] - a[i]);
	}
	f = along <= 0 ? 0 : along >= length ? 1 : along / length;
	for (int i = 0; i < 3; i++)
		nearest[i] = f == 1 ? b[i] : a[i] + (b[i] - a[i]) * f;
	for (int i = 0; i < naxes; i++)
		distance += (p[i] - nearest[i]) * (p[i] - nearest[i]);
	return distance;
}

/*
 * Lower *least to the square of the distance to a triangle's edge, if that is nearer.
 */
static void
try_edges(double (*points)[3], const uint8_t triangle[3], const double *p, int naxes,
		  double *least, double nearest[3])
{
	for (int c = 0; c < 3; c++)
	{
		double point[3];
		double distance = nearest_on_edge(
			points[triangle[c]], points[triangle[(c + 1) % 3]], p, naxes, point);

		if (distance < *least)
		{
			*least = distance;
			memcpy(nearest, point, sizeof(point));
		}
	}
}

/* If a point is straight above or below a triangle, set the triangle's height there. */
static inline bool
triangle_height(double (*points)[3], const uint8_t triangle[3], const double p[2],
				double *z)
{
	const double *a = points[triangle[0]];
	const double *b = points[triangle[1]];
	const double *c = points[triangle[2]];
	double		  wa = flat_area(b, c, p);
	double		  wb = flat_area(c, a, p);
	double		  wc = flat_area(a, b, p);

	if (!(wa >= 0 && wb >= 0 && wc >= 0 && wa + wb + wc > 0))
		return false;
	*z = a[2] + ((b[2] - a[2]) * wb + (c[2] - a[2]) * wc) / (wa + wb + wc);
	return true;
}

/* A polygon's height at a point, or at its nearest edge if the point is beside it. */
double
nav_height(const NavMesh *mesh, uint32_t number, const double p[2])
{
	const NavPolygon *polygon = &mesh->polygons[number];
	double(*points)[3] = &mesh->points[polygon->first_point];
	uint8_t(*triangles)[3] = &mesh->triangles[polygon->first_triangle];
	double least = INFINITY;
	double nearest[3] = {0, 0, polygon->box.lo[2]};

	if (polygon->box.lo[2] == polygon->box.hi[2])
		return nearest[2];

	/* A path turns at corners. */
	for (int c = 0; c < polygon->ncorners; c++)
	{
		if (points[c][0] == p[0] && points[c][1] == p[1])
			return points[c][2];
	}
	for (int t = 0; t < polygon->ntriangles; t++)
	{
		if (triangle_height(points, triangles[t], p, &nearest[2]))
			return nearest[2];
	}
	for (int t = 0; t < polygon->ntriangles; t++)
		try_edges(points, triangles[t], p, 2, &least, nearest);
	return nearest[2];
}

/*
 * Set foot to the point of a triangle's plane that is nearest to p, except for its z.
 */
static void
project(double (*points)[3], const uint8_t triangle[3], const double p[3],
		double foot[3])
{
	const double *a = points[triangle[0]];
	const double *b = points[triangle[1]];
	const double *c = points[triangle[2]];
	double		  normal[3];
	double		  along = 0;
	double		  length = 0;

	for (int i = 0; i < 3; i++)
	{
		int j = (i + 1) % 3;
		int k = (i + 2) % 3;

		normal[i] = (b[j] - a[j]) * (c[k] - a[k]) - (b[k] - a[k]) * (c[j] - a[j]);
		along += (p[i] - a[i]) * normal[i];
		length += normal[i] * normal[i];
	}
	for (int i = 0; i < 2; i++)
		foot[i] = length > 0 ? p[i] - normal[i] * (along / length) : p[i];
}

/* Find the point of a polygon that is nearest to p, and return its distance. */
double
nav_nearest_in(const NavMesh *mesh, uint32_t number, const double p[3],
			   double nearest[3])
{
	const NavPolygon *polygon = &mesh->polygons[number];
	double(*points)[3] = &mesh->points[polygon->first_point];
	uint8_t(*triangles)[3] = &mesh->triangles[polygon->first_triangle];
	double least = INFINITY;

	memcpy(nearest, points[0], sizeof(points[0]));
	for (int t = 0; t < polygon->ntriangles; t++)
	{
		double foot[3];
		double distance;

		project(points, triangles[t], p, foot);
		if (!triangle_height(points, triangles[t], foot, &foot[2]))
		{
			try_edges(points, triangles[t], p, 3, &least, nearest);
			continue;
		}
		distance = geom_distance(p, foot);
		if (distance * distance < least)
		{
			least = distance * distance;
			memcpy(nearest, foot, sizeof(foot));
		}
	}
	return geom_distance(p, nearest);
}
