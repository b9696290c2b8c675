/*
 * glue.cpp
 *		The calls of Recast and Detour.  This is the only C++ in planetree.
 *
 * Neither library checks all of its allocations, so a failed one must not return.  Our
 * allocator throws instead, as our handler of their assertions does, and guarded()
 * catches that before it reaches C.  Searches allocate nothing, and need no guard.
 *
 * The libraries have y up.  We swap y and z, which also mirrors the level; that is
 * harmless, because we never ask them which side of a triangle is its front.
 */
#include <float.h>
#include <math.h>
#include <string.h>

#include <DetourAlloc.h>
#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>
#include <RecastAlloc.h>

#include "glue.h"

/* How far a polygon's edge may stray from the cells, as Recast recommends. */
#define EDGE_ERROR 1.3f

/* The spacing of the samples of the ground's height, and the error left at them. */
#define SAMPLE_SPACING 2.0f
#define SAMPLE_ERROR 0.5f

/* Islands of fewer cells are dropped, and regions of fewer are merged if possible. */
#define LEAST_ISLAND 4
#define LEAST_REGION 400

/* Recast marks an edge with this bit if there is no neighbour in the tile. */
#define OUTER_EDGE 0x8000

/* Only a Recast that was compiled with assertions has this. */
void rcAssertFailSetCustom(void (*)(const char *, const char *, int))
	__attribute__((weak));

struct Failure
{
	GlueStatus status;
};

/* Is an exception on its way to guarded()? */
static bool failing;

static void
require(bool success, GlueStatus status = GLUE_FAILED)
{
	if (success)
		return;
	failing = true;
	throw Failure{status};
}

/* The destructor of a half-made object may pass us a pointer that was never set. */
static void
release(void *block)
{
	if (!failing)
		glue_release(block);
}

template <typename T>
static T *
allocate(size_t count = 1)
{
	void *block = glue_allocate(count * sizeof(T));

	require(block != nullptr, GLUE_OUT_OF_MEMORY);
	return static_cast<T *>(block);
}

/* The hooks belong to the whole process, so ours are set only while we use them. */
template <typename Work>
static GlueStatus
guarded(Work work) noexcept
{
	GlueStatus status = GLUE_OK;

	failing = false;
	rcAllocSetCustom([](size_t size, rcAllocHint) -> void *
					 { return allocate<char>(size); },
					 release);
	dtAllocSetCustom([](size_t size, dtAllocHint) -> void *
					 { return allocate<char>(size); },
					 release);
	if (rcAssertFailSetCustom != nullptr)
		rcAssertFailSetCustom([](const char *, const char *, int) { require(false); });
	try
	{
		work();
	}
	catch (const Failure &failure)
	{
		status = failure.status;
	}
	catch (...)
	{
		status = GLUE_FAILED;
	}
	if (rcAssertFailSetCustom != nullptr)
		rcAssertFailSetCustom(nullptr);
	dtAllocSetCustom(nullptr, nullptr);
	rcAllocSetCustom(nullptr, nullptr);
	return status;
}

/* Convert a point in either direction. */
static void
swap_axes(const float from[3], float to[3])
{
	to[0] = from[0];
	to[1] = from[2];
	to[2] = from[1];
}

/* Recast logs some of its failures, and then goes on as if nothing had happened. */
class Log : public rcContext
{
	bool trouble = false;

	void
	doLog(rcLogCategory category, const char *message, int) override
	{
		if (category != RC_LOG_PROGRESS && strstr(message, "Expanding") == nullptr)
			trouble = true;
	}

  public:
	bool
	had_trouble() const
	{
		return trouble;
	}
};

struct GlueOven
{
	GlueRules		  rules;
	Log				  log;
	rcHeightfield	  solid;
	rcPolyMesh		 *polygons;
	rcPolyMeshDetail *detail;
};

GlueStatus
glue_begin_tile(const GlueRules *rules, GlueOven **oven)
{
	return guarded(
		[&]
		{
			int	  side = TILE_CELLS + 2 * rules->border;
			float edge = -(float) rules->border;
			float lo[] = {edge, 0, edge};
			float hi[] = {edge + side, GLUE_MAX_LAYER * rules->layer, edge + side};

			*oven = new (rcNewTag(), allocate<GlueOven>()) GlueOven();
			(*oven)->rules = *rules;
			require(rcCreateHeightfield(&(*oven)->log, (*oven)->solid, side, side, lo,
										hi, 1, rules->layer));
		});
}

/* A floor's rise travels through Recast as its area id. */
GlueStatus
glue_add_triangle(GlueOven *oven, float corner[3][3], int rise)
{
	float v[3][3];

	for (int c = 0; c < 3; c++)
		swap_axes(corner[c], v[c]);
	return guarded(
		[&]
		{
			require(rcRasterizeTriangle(&oven->log, v[0], v[1], v[2], rise, oven->solid,
										rcMax(oven->rules.climb, 1)));
		});
}

/*
 * Recast has one limit for steps and for slopes, so a walker that climbs no steps could
 * walk up no ramp.  We give it the generous stride, and here part the neighbouring
 * cells that differ by more than a step and by more than their slope explains.  The
 * upper one is a ledge, which may overhang the floor's true edge, so it is dropped.
 */
static void
part_at_steps(rcCompactHeightfield &open, int climb)
{
	rcScopedDelete<unsigned char> rises(allocate<unsigned char>(open.spanCount));

	memcpy(rises, open.areas, open.spanCount);
	memset(open.areas, RC_WALKABLE_AREA, open.spanCount);
	for (int cell = 0; cell < open.width * open.height; cell++)
	{
		int first = open.cells[cell].index;

		for (int i = first; i < first + (int) open.cells[cell].count; i++)
		{
			for (int side = 0; side < 4; side++)
			{
				rcCompactSpan &span = open.spans[i];
				int beside = rcGetDirOffsetX(side) + rcGetDirOffsetY(side) * open.width;

				if (rcGetCon(span, side) == RC_NOT_CONNECTED)
					continue;

				int j = open.cells[cell + beside].index + rcGetCon(span, side);
				int drop = span.y - open.spans[j].y;

				if (rcAbs(drop) <= rcMax<int>(climb, rcMax(rises[i], rises[j])))
					continue;
				rcSetCon(span, side, RC_NOT_CONNECTED);
				if (drop > 0)
					open.areas[i] = RC_NULL_AREA;
			}
		}
	}
}

/* Cover the regions with polygons, in place of any that an earlier try made. */
static void
make_polygons(GlueOven *oven, rcCompactHeightfield &open)
{
	rcContourSet outlines;

	rcFreePolyMesh(oven->polygons);
	oven->polygons = rcAllocPolyMesh();
	require(rcBuildContours(&oven->log, open, EDGE_ERROR, 0, outlines));
	require(
		rcBuildPolyMesh(&oven->log, outlines, POLYGON_MAX_CORNERS, *oven->polygons));
}

static void
bake(GlueOven *oven)
{
	const GlueRules		&rules = oven->rules;
	Log					*log = &oven->log;
	rcCompactHeightfield open;

	rcFilterLowHangingWalkableObstacles(log, rules.climb, oven->solid);
	rcFilterLedgeSpans(log, rules.headroom, rules.stride, oven->solid);
	rcFilterWalkableLowHeightSpans(log, rules.headroom, oven->solid);
	require(rcBuildCompactHeightfield(log, rules.headroom, rules.stride, oven->solid,
									  open));
	require(!log->had_trouble(), GLUE_TOO_MANY_FLOORS);
	part_at_steps(open, rules.climb);
	require(rcErodeWalkableArea(log, rules.radius, open));

	/* Watershed regions give the better polygons, but only monotone ones never fail. */
	require(rcBuildDistanceField(log, open));
	require(rcBuildRegions(log, open, rules.border, LEAST_ISLAND, LEAST_REGION));
	make_polygons(oven, open);
	if (log->had_trouble())
	{
		require(rcBuildRegionsMonotone(log, open, rules.border, LEAST_ISLAND, 0));
		make_polygons(oven, open);
	}

	oven->detail = rcAllocPolyMeshDetail();
	require(rcBuildPolyMeshDetail(log, *oven->polygons, open, SAMPLE_SPACING,
								  SAMPLE_ERROR, *oven->detail));
}

GlueStatus
glue_bake_tile(GlueOven *oven, int *npolygons)
{
	return guarded(
		[&]
		{
			bake(oven);
			*npolygons = oven->detail->nmeshes;
		});
}

void
glue_get_baked(const GlueOven *oven, int number, GlueBaked *polygon)
{
	const rcPolyMeshDetail &detail = *oven->detail;
	const unsigned int	   *part = &detail.meshes[4 * number];
	const uint16_t *corners = &oven->polygons->polys[2 * POLYGON_MAX_CORNERS * number];
	int				n = 0;

	for (; n < POLYGON_MAX_CORNERS && corners[n] != RC_MESH_NULL_IDX; n++)
	{
		uint16_t neighbour = corners[POLYGON_MAX_CORNERS + n];

		polygon->neighbours[n] = neighbour & OUTER_EDGE ? NO_NEIGHBOUR : neighbour;
	}
	polygon->ncorners = n;
	polygon->npoints = part[1];
	polygon->ntriangles = part[3];
	for (int i = 0; i < polygon->npoints; i++)
		swap_axes(&detail.verts[3 * (part[0] + i)], polygon->points[i]);
	for (int i = 0; i < polygon->ntriangles; i++)
		memcpy(polygon->triangles[i], &detail.tris[4 * (part[2] + i)], 3);
}

void
glue_end_tile(GlueOven *oven)
{
	(void) guarded(
		[&]
		{
			rcFreePolyMeshDetail(oven->detail);
			rcFreePolyMesh(oven->polygons);
			oven->~GlueOven();
			glue_release(oven);
		});
}

/* Detour keeps a corner's height in 16 bits.  It only weighs routes with it. */
#define HEIGHT_UNITS 65000

struct GlueMesh
{
	GlueSize	   size;
	dtNavMesh	   tiles;
	dtNavMeshQuery query;
	dtQueryFilter  filter;

	uint32_t   added; /* polygons so far */
	dtPolyRef *refs;  /* Detour's name for each polygon */
	uint32_t  *first; /* for each tile, the number of its first polygon */

	/* Each of these arrays has this many elements. */
	int		   room;
	dtPolyRef *found_refs;
	uint32_t  *found;
	dtPolyRef *corridor_refs;
	uint32_t  *corridor;
	float (*straight)[3];
	GlueTurn *turns;

	int corridor_length;
};

GlueStatus
glue_new_mesh(const GlueSize *size, GlueMesh **result)
{
	return guarded(
		[&]
		{
			GlueMesh	   *mesh = new (rcNewTag(), allocate<GlueMesh>()) GlueMesh();
			dtNavMeshParams params = {};

			/*
			 * A search has a node for each side of a tile from which it enters a
			 * polygon.
			 */
			int nodes = (int) rcMin<uint32_t>(4 * size->npolygons, GLUE_MAX_NODES);

			params.orig[0] = -0.5f * TILE_CELLS * size->grid[0];
			params.orig[2] = -0.5f * TILE_CELLS * size->grid[1];
			params.tileWidth = params.tileHeight = TILE_CELLS;
			params.maxTiles = size->ntiles;
			params.maxPolys = size->most_polygons;
			require(dtStatusSucceed(mesh->tiles.init(&params)));
			require(dtStatusSucceed(mesh->query.init(&mesh->tiles, nodes)));

			mesh->size = *size;
			mesh->refs = allocate<dtPolyRef>(size->npolygons);
			mesh->first = allocate<uint32_t>(size->ntiles);
			mesh->room = rcMax<int>(nodes, size->npolygons + size->ntiles) + 2;
			mesh->found_refs = allocate<dtPolyRef>(mesh->room);
			mesh->found = allocate<uint32_t>(mesh->room);
			mesh->corridor_refs = allocate<dtPolyRef>(mesh->room);
			mesh->corridor = allocate<uint32_t>(mesh->room);
			mesh->straight = allocate<float[3]>(mesh->room);
			mesh->turns = allocate<GlueTurn>(mesh->room);
			*result = mesh;
		});
}

/*
 * What lies across an edge, in Recast's code: a polygon, one of four tiles, or a wall.
 */
static uint16_t
across(const GluePolygon &polygon, int edge)
{
	const uint8_t *a = polygon.corners[edge];
	const uint8_t *b = polygon.corners[(edge + 1) % polygon.ncorners];

	if (polygon.neighbours[edge] != NO_NEIGHBOUR)
		return polygon.neighbours[edge];
	if (a[0] == b[0] && a[0] % TILE_CELLS == 0)
		return OUTER_EDGE | (a[0] == 0 ? 0 : 2);
	if (a[1] == b[1] && a[1] % TILE_CELLS == 0)
		return OUTER_EDGE | (a[1] == 0 ? 3 : 1);
	return RC_MESH_NULL_IDX;
}

static void
add_tile(GlueMesh *mesh, int x, int y, const GluePolygon *polygons, int count)
{
	const int			  most = POLYGON_MAX_CORNERS;
	dtNavMeshCreateParams params = {};
	uint16_t			 *vertices = allocate<uint16_t>(3 * most * count);
	uint16_t			 *lists = allocate<uint16_t>(2 * most * count);
	uint16_t			 *flags = allocate<uint16_t>(count);
	unsigned char		 *areas = allocate<unsigned char>(count);
	unsigned char		 *data;
	int					  size;
	dtTileRef			  tile;

	params.cs = 1;
	params.ch = mesh->size.height / HEIGHT_UNITS;
	memset(lists, 0xff, 2 * most * count * sizeof(uint16_t));
	for (int p = 0; p < count; p++)
	{
		for (int c = 0; c < polygons[p].ncorners; c++)
		{
			uint16_t *vertex = &vertices[3 * params.vertCount];

			vertex[0] = polygons[p].corners[c][0];
			vertex[1] = (uint16_t) (polygons[p].heights[c] / params.ch);
			vertex[2] = polygons[p].corners[c][1];
			lists[2 * most * p + c] = params.vertCount++;
			lists[2 * most * p + most + c] = across(polygons[p], c);
		}
		flags[p] = 1;
		areas[p] = 0;
	}

	params.verts = vertices;
	params.polys = lists;
	params.polyFlags = flags;
	params.polyAreas = areas;
	params.polyCount = count;
	params.nvp = most;
	params.tileX = x;
	params.tileY = y;
	params.bmin[0] = mesh->tiles.getParams()->orig[0] + (float) (x * TILE_CELLS);
	params.bmin[2] = mesh->tiles.getParams()->orig[2] + (float) (y * TILE_CELLS);
	params.bmax[0] = params.bmin[0] + TILE_CELLS;
	params.bmax[1] = mesh->size.height;
	params.bmax[2] = params.bmin[2] + TILE_CELLS;
	params.buildBvTree = true;

	/* Edges of two tiles are joined within twice this.  Floors are further apart. */
	params.walkableClimb = 0.45f * mesh->size.headroom;

	require(dtCreateNavMeshData(&params, &data, &size));
	require(dtStatusSucceed(mesh->tiles.addTile(data, size, 0, 0, &tile)));
	mesh->first[mesh->tiles.decodePolyIdTile(tile)] = mesh->added;
	for (int p = 0; p < count; p++)
		mesh->refs[mesh->added++] = tile + p;

	glue_release(vertices);
	glue_release(lists);
	glue_release(flags);
	glue_release(areas);
}

GlueStatus
glue_add_tile(GlueMesh *mesh, int x, int y, const GluePolygon *polygons, int count)
{
	return guarded([&] { add_tile(mesh, x, y, polygons, count); });
}

static GlueList
numbers_of(const GlueMesh *mesh, const dtPolyRef *refs, int count, uint32_t *numbers)
{
	for (int i = 0; i < count; i++)
		numbers[i] = mesh->first[mesh->tiles.decodePolyIdTile(refs[i])] +
					 mesh->tiles.decodePolyIdPoly(refs[i]);
	return GlueList{numbers, count};
}

GlueList
glue_neighbours(GlueMesh *mesh, uint32_t polygon)
{
	const dtMeshTile *tile;
	const dtPoly	 *poly;
	int				  count = 0;

	mesh->tiles.getTileAndPolyByRefUnsafe(mesh->refs[polygon], &tile, &poly);
	for (unsigned i = poly->firstLink; i != DT_NULL_LINK && count < mesh->room;
		 i = tile->links[i].next)
		mesh->found_refs[count++] = tile->links[i].ref;
	return numbers_of(mesh, mesh->found_refs, count, mesh->found);
}

GlueList
glue_overlapping(GlueMesh *mesh, const float lo[2], const float hi[2])
{
	float center[] = {(lo[0] + hi[0]) / 2, 0, (lo[1] + hi[1]) / 2};
	float half[] = {(hi[0] - lo[0]) / 2, mesh->size.height, (hi[1] - lo[1]) / 2};
	int	  count = 0;

	mesh->query.queryPolygons(center, half, &mesh->filter, mesh->found_refs, &count,
							  mesh->room);
	return numbers_of(mesh, mesh->found_refs, count, mesh->found);
}

GlueList
glue_flood(GlueMesh *mesh, uint32_t start, const float center[3], float radius)
{
	float from[3];
	int	  count = 0;

	swap_axes(center, from);
	mesh->query.findPolysAroundCircle(mesh->refs[start], from, radius, &mesh->filter,
									  mesh->found_refs, nullptr, nullptr, &count,
									  mesh->room);
	return numbers_of(mesh, mesh->found_refs, count, mesh->found);
}

GlueList
glue_walk(GlueMesh *mesh, uint32_t start, const float a[3], const float b[3])
{
	float		 from[3];
	float		 to[3];
	dtRaycastHit hit = {};

	swap_axes(a, from);
	swap_axes(b, to);
	hit.path = mesh->found_refs;
	hit.maxPath = mesh->room;
	mesh->query.raycast(mesh->refs[start], from, to, &mesh->filter, 0, &hit);

	/* A walk to a point on the mesh's edge may hit that edge, within rounding. */
	return numbers_of(mesh, hit.path, hit.t >= 1 - 4 * FLT_EPSILON ? hit.pathCount : 0,
					  mesh->found);
}

GlueList
glue_corridor(GlueMesh *mesh, uint32_t start, uint32_t goal, const float a[3],
			  const float b[3])
{
	float from[3];
	float to[3];

	swap_axes(a, from);
	swap_axes(b, to);
	mesh->query.findPath(mesh->refs[start], mesh->refs[goal], from, to, &mesh->filter,
						 mesh->corridor_refs, &mesh->corridor_length, mesh->room);
	return numbers_of(mesh, mesh->corridor_refs, mesh->corridor_length, mesh->corridor);
}

int
glue_turns(GlueMesh *mesh, const float a[3], const float b[3], const GlueTurn **turns)
{
	float from[3];
	float to[3];
	int	  npoints = 0;
	int	  count = 0;
	int	  place = 0;

	swap_axes(a, from);
	swap_axes(b, to);
	mesh->query.findStraightPath(from, to, mesh->corridor_refs, mesh->corridor_length,
								 mesh->straight[0], nullptr, mesh->found_refs, &npoints,
								 mesh->room);

	/* The first point is the start.  The last is the end, which enters no polygon. */
	for (int i = 1; i < npoints - 1; i++)
	{
		while (place < mesh->corridor_length - 1 &&
			   mesh->corridor_refs[place] != mesh->found_refs[i])
			place++;
		swap_axes(mesh->straight[i], mesh->turns[count].point);
		mesh->turns[count++].place = place;
	}
	*turns = mesh->turns;
	return count;
}
