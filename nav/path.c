/*
 * path.c
 *		Turn Detour's corridor into points that follow the ground.
 *
 * Detour gives a path as seen from above: straight legs between turns.  It chooses the
 * corridor by the middles of edges, so on open ground the legs bend for no reason, and
 * we drop each turn that a straight walk can skip.  Then we cut each leg with the
 * triangles under it, and keep the points at which the ground bends.
 */
#include <stdlib.h>
#include <string.h>

#include "core/base/contract.h"

#include "mesh.h"

/* These are in cells.  A leg may pass this far above or below the mesh. */
#define HEIGHT_TOLERANCE 0.125

/* Points this near to a leg, or to each other, coincide but for rounding. */
#define SAME_POINT 0.02

/* The height of the ground at some distance along a leg. */
typedef struct Sample
{
	double along;
	double z;
} Sample;

typedef struct Tracer
{
	const NavMesh *mesh;
	NavPath		  *path;

	/* The current leg, and its direction as seen from above. */
	double from[3];
	double length;
	double direction[2];

	Sample *samples;
	int		nsamples;
	size_t	capacity;
} Tracer;

/* Add a point.  A path that has no more room is left incomplete. */
static void
add_point(Tracer *tracer, const double point[3])
{
	NavPath *path = tracer->path;

	if (path->count == NAV_MAX_PATH_POINTS)
	{
		path->complete = false;
		return;
	}
	path->points = host_reserve(tracer->mesh->host, path->points, &path->capacity,
								path->count + 1, sizeof(path->points[0]));
	memcpy(path->points[path->count++], point, sizeof(path->points[0]));
}

/* Samples come nearly in order, so each is put in its place from the end. */
static void
add_sample(Tracer *tracer, double along, double z)
{
	double same = SAME_POINT * tracer->mesh->frame.cell;
	int	   i = tracer->nsamples;

	if (along <= same || along >= tracer->length - same)
		return;
	while (i > 0 && tracer->samples[i - 1].along > along + same)
		i--;

	/* Two polygons may differ about the height of their edge.  The higher is safer. */
	if (i > 0 && tracer->samples[i - 1].along >= along - same)
	{
		tracer->samples[i - 1].z = greater(tracer->samples[i - 1].z, z);
		return;
	}
	tracer->samples =
		host_reserve(tracer->mesh->host, tracer->samples, &tracer->capacity,
					 tracer->nsamples + 2, sizeof(Sample));
	for (int j = tracer->nsamples++; j > i; j--)
		tracer->samples[j] = tracer->samples[j - 1];
	tracer->samples[i] = (Sample){along, z};
}

/* Sample the ground wherever the leg meets an edge of one of a polygon's triangles. */
static void
sample_polygon(Tracer *tracer, const NavPolygon *polygon)
{
	const NavMesh *mesh = tracer->mesh;
	double(*points)[3] = &mesh->points[polygon->first_point];
	uint8_t(*triangles)[3] = &mesh->triangles[polygon->first_triangle];
	double same = SAME_POINT * mesh->frame.cell;
	double along[UINT8_MAX];
	double left[UINT8_MAX];

	for (int p = 0; p < polygon->npoints; p++)
	{
		double dx = points[p][0] - tracer->from[0];
		double dy = points[p][1] - tracer->from[1];

		along[p] = dx * tracer->direction[0] + dy * tracer->direction[1];
		left[p] = dy * tracer->direction[0] - dx * tracer->direction[1];
		if (fabs(left[p]) <= same)
		{
			left[p] = 0;
			add_sample(tracer, along[p], points[p][2]);
		}
	}
	for (int t = 0; t < polygon->ntriangles; t++)
	{
		for (int c = 0, before = 2; c < 3; before = c++)
		{
			int a = triangles[t][before];
			int b = triangles[t][c];

			if (left[a] * left[b] < 0)
			{
				double f = left[a] / (left[a] - left[b]);

				add_sample(tracer, along[a] + (along[b] - along[a]) * f,
						   points[a][2] + (points[b][2] - points[a][2]) * f);
			}
		}
	}
}

/*
 * Add a point for each sample that a straight line cannot pass closely enough.  The
 * lines from the last point that pass all samples since have gradients from lo to hi.
 */
static void
add_bends(Tracer *tracer, double end_z)
{
	double tolerance = HEIGHT_TOLERANCE * tracer->mesh->frame.cell;
	Sample last = {0, tracer->from[2]};
	double lo = -INFINITY;
	double hi = INFINITY;

	for (int i = 0; i <= tracer->nsamples; i++)
	{
		Sample next =
			i < tracer->nsamples ? tracer->samples[i] : (Sample){tracer->length, end_z};
		double run = next.along - last.along;

		if (i > 0 && (next.z - last.z < lo * run || next.z - last.z > hi * run))
		{
			last = tracer->samples[i - 1];
			add_point(tracer,
					  (double[]){tracer->from[0] + tracer->direction[0] * last.along,
								 tracer->from[1] + tracer->direction[1] * last.along,
								 last.z});
			run = next.along - last.along;
			lo = -INFINITY;
			hi = INFINITY;
		}
		lo = greater(lo, (next.z - last.z - tolerance) / run);
		hi = lesser(hi, (next.z - last.z + tolerance) / run);
	}
}

/* Go straight on from the last leg's end, over these polygons. */
static void
add_leg(Tracer *tracer, const double to[3], GlueList under)
{
	const NavPolygon *polygons = tracer->mesh->polygons;
	bool			  level = to[2] == tracer->from[2];

	tracer->length = geom_flat_distance(tracer->from, to);
	if (tracer->length == 0 && level)
		return;
	for (int i = 0; i < under.count && level; i++)
	{
		const GeomBox *box = &polygons[under.polygons[i]].box;

		level = box->lo[2] == to[2] && box->hi[2] == to[2];
	}
	if (!level && tracer->length > 0)
	{
		for (int i = 0; i < 2; i++)
			tracer->direction[i] = (to[i] - tracer->from[i]) / tracer->length;
		tracer->nsamples = 0;
		for (int i = 0; i < under.count; i++)
		{
			host_poll_at(tracer->mesh->host, i);
			sample_polygon(tracer, &polygons[under.polygons[i]]);
		}
		add_bends(tracer, to[2]);
	}
	add_point(tracer, to);
	memcpy(tracer->from, to, sizeof(tracer->from));
}

/* The polygons under a straight walk from one place to another, or none if it fails. */
static GlueList
walk(const NavMesh *mesh, const NavPlace *from, const NavPlace *to)
{
	float	 a[3];
	float	 b[3];
	GlueList under;
	uint32_t last;

	nav_to_glue(mesh, from->point, a);
	nav_to_glue(mesh, to->point, b);
	under = glue_walk(mesh->glue, from->polygon, a, b);
	if (under.count == 0)
		return under;

	/* The walk may have ended on another floor. */
	last = under.polygons[under.count - 1];
	if (last != to->polygon && fabs(nav_height(mesh, last, to->point) - to->point[2]) >
								   lesser(mesh->frame.cell, mesh->frame.headroom / 2))
		under.count = 0;
	return under;
}

static NavPlace
place_of_turn(const NavMesh *mesh, const GlueTurn *turn, GlueList corridor)
{
	NavPlace place = {.polygon = corridor.polygons[turn->place]};

	nav_from_glue(mesh, turn->point, place.point);
	place.point[2] = nav_height(mesh, place.polygon, place.point);
	return place;
}

/* Add the legs of the way through the last corridor, skipping what turns we can. */
static void
follow(Tracer *tracer, const NavPlace *start, const NavPlace *end, GlueList corridor)
{
	const NavMesh  *mesh = tracer->mesh;
	const GlueTurn *turns;
	int				nturns;
	float			a[3];
	float			b[3];
	NavPlace		from = *start; /* the start of the leg that we try to lengthen */
	NavPlace		to;			   /* and its end so far */
	GlueList		under = corridor;
	uint32_t *kept = NULL; /* a copy of a walk's list, which the next overwrites */
	size_t	  capacity = 0;

	nav_to_glue(mesh, start->point, a);
	nav_to_glue(mesh, end->point, b);
	nturns = glue_turns(mesh->glue, a, b, &turns);
	to = nturns > 0 ? place_of_turn(mesh, &turns[0], corridor) : *end;
	if (nturns > 0)
		under.count = turns[0].place + 1;

	for (int i = 1; i <= nturns; i++)
	{
		NavPlace next = i < nturns ? place_of_turn(mesh, &turns[i], corridor) : *end;
		GlueList shortcut = walk(mesh, &from, &next);

		mesh->host->poll();
		if (shortcut.count > 0)
		{
			kept = host_reserve(mesh->host, kept, &capacity, shortcut.count,
								sizeof(uint32_t));
			memcpy(kept, shortcut.polygons, shortcut.count * sizeof(uint32_t));
			under = (GlueList){kept, shortcut.count};
		}
		else
		{
			int first = turns[i - 1].place;
			int last = i < nturns ? turns[i].place : corridor.count - 1;

			add_leg(tracer, to.point, under);
			from = to;
			under = (GlueList){corridor.polygons + first, last - first + 1};
		}
		to = next;
	}
	add_leg(tracer, to.point, under);
	mesh->host->release(kept);
}

/*
 * Find a path of at least one point.  If the goal cannot be reached, it leads to the
 * nearest place that can.  The caller releases path->points.
 */
void
nav_path(const NavMesh *mesh, const NavPlace *start, const NavPlace *goal,
		 NavPath *path)
{
	uint32_t island = mesh->polygons[start->polygon].island;
	Tracer	 tracer = {.mesh = mesh, .path = path};
	NavPlace end = *goal;
	GlueList polygons;

	*path = (NavPath){.complete = mesh->polygons[goal->polygon].island == island};
	if (!path->complete)
		(void) nav_nearest(mesh, goal->point, INFINITY, island, &end);
	memcpy(tracer.from, start->point, sizeof(tracer.from));
	add_point(&tracer, start->point);

	polygons = walk(mesh, start, &end);
	if (polygons.count > 0)
		add_leg(&tracer, end.point, polygons);
	else
	{
		float	 a[3];
		float	 b[3];
		uint32_t last;

		nav_to_glue(mesh, start->point, a);
		nav_to_glue(mesh, end.point, b);
		polygons = glue_corridor(mesh->glue, start->polygon, end.polygon, a, b);
		CORE_ASSERT(polygons.count > 0);

		/* The search stops short if it runs out of nodes. */
		last = polygons.polygons[polygons.count - 1];
		if (last != end.polygon)
		{
			path->complete = false;
			end.polygon = last;
			(void) nav_nearest_in(mesh, last, goal->point, end.point);
		}
		follow(&tracer, start, &end, polygons);
	}
	mesh->host->release(tracer.samples);
}
