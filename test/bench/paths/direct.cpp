/*
 * direct.cpp
 *		Answer path requests with Detour alone, as a game would, on a planenav's mesh.
 *
 *	 direct paths MESH REQUESTS		each request's status, length and least length
 *	 direct time MESH REQUESTS N	CPU microseconds for a path, over N rounds
 *
 * MESH holds a planenav as text.  Each line of REQUESTS has a's and b's coordinates,
 * and max_distance.  Of planetree_nav, only the reader of the stored form is used.
 */
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <ctime>
#include <fstream>
#include <map>
#include <queue>
#include <string>
#include <vector>

#include <DetourCommon.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>

extern "C"
{
#include "mesh.h"
}

using Point = std::array<float, 3>;

struct Request
{
	Point a;
	Point b;
	float max_distance;
};

static const int	MAX_PATH = 4096;
static const int	CORNERS = POLYGON_MAX_CORNERS;
static const double HEIGHT_UNIT =
	0.125; /* in cells, like all of Detour's lengths here */

static NavMesh		   source;
static dtNavMesh	  *mesh;
static dtNavMeshQuery *query;

static Point
to_detour(const double p[3])
{
	const NavFrame &frame = source.frame;

	return {float((p[0] - frame.origin[0]) / frame.cell),
			float((p[2] - frame.origin[2]) / frame.cell),
			float((p[1] - frame.origin[1]) / frame.cell)};
}

/* The bit of a triangle's edge that says whether it lies on the polygon's outline. */
static int
on_outline(const float *corners, int ncorners, const float *a, const float *b)
{
	for (int c = 0; c < ncorners; c++)
	{
		const float *from = &corners[3 * c];
		const float *to = &corners[3 * ((c + 1) % ncorners)];
		float		 t;

		if (dtDistancePtSegSqr2D(a, from, to, t) < 0.01f &&
			dtDistancePtSegSqr2D(b, from, to, t) < 0.01f)
			return DT_DETAIL_EDGE_BOUNDARY;
	}
	return 0;
}

static uint16_t
portal(const uint16_t *a, const uint16_t *b)
{
	if (a[0] == b[0] && a[0] % TILE_CELLS == 0)
		return a[0] == 0 ? 0x8000 : 0x8002;
	if (a[2] == b[2] && a[2] % TILE_CELLS == 0)
		return a[2] == 0 ? 0x8003 : 0x8001;
	return 0xffff;
}

static void
add_tile(const NavTile &tile)
{
	dtNavMeshCreateParams	   params = {};
	std::vector<uint16_t>	   vertices;
	std::vector<uint16_t>	   lists(2 * CORNERS * size_t(tile.npolygons), 0xffff);
	std::vector<uint16_t>	   flags(tile.npolygons, 1);
	std::vector<unsigned char> areas(tile.npolygons, 0);
	std::vector<unsigned>	   parts;
	std::vector<float>		   points;
	std::vector<unsigned char> triangles;
	unsigned char			  *data;
	int						   size;

	params.bmin[0] = float(tile.position[0] * TILE_CELLS);
	params.bmin[2] = float(tile.position[1] * TILE_CELLS);
	dtVset(params.bmax, params.bmin[0] + TILE_CELLS, GLUE_MAX_LAYER,
		   params.bmin[2] + TILE_CELLS);
	for (uint32_t p = 0; p < tile.npolygons; p++)
	{
		const NavPolygon &polygon = source.polygons[tile.first_polygon + p];
		size_t			  first = vertices.size() / 3;
		size_t			  base = points.size();

		parts.insert(parts.end(), {unsigned(base / 3), polygon.npoints,
								   unsigned(triangles.size() / 4), polygon.ntriangles});
		for (int i = 0; i < polygon.npoints; i++)
		{
			Point point = to_detour(source.points[polygon.first_point + i]);

			points.insert(points.end(), point.begin(), point.end());
			for (int k = 0; k < 3 && i < polygon.ncorners; k++)
				vertices.push_back(std::lround((point[k] - params.bmin[k]) /
											   (k == 1 ? HEIGHT_UNIT : 1)));
		}
		for (int c = 0; c < polygon.ncorners; c++)
		{
			lists[2 * CORNERS * p + c] = first + c;
			lists[2 * CORNERS * p + CORNERS + c] =
				polygon.neighbours[c] != NO_NEIGHBOUR
					? polygon.neighbours[c]
					: portal(&vertices[3 * (first + c)],
							 &vertices[3 * (first + (c + 1) % polygon.ncorners)]);
		}
		for (int t = 0; t < polygon.ntriangles; t++)
		{
			const uint8_t *corner = source.triangles[polygon.first_triangle + t];
			const float	  *own = &points[base];
			int			   edges = 0;

			for (int c = 0; c < 3; c++)
				edges |= on_outline(own, polygon.ncorners, &own[3 * corner[c]],
									&own[3 * corner[(c + 1) % 3]])
						 << 2 * c;
			triangles.insert(triangles.end(),
							 {corner[0], corner[1], corner[2], uint8_t(edges)});
		}
	}

	params.verts = vertices.data();
	params.vertCount = int(vertices.size() / 3);
	params.polys = lists.data();
	params.polyFlags = flags.data();
	params.polyAreas = areas.data();
	params.polyCount = int(tile.npolygons);
	params.nvp = CORNERS;
	params.detailMeshes = parts.data();
	params.detailVerts = points.data();
	params.detailVertsCount = int(points.size() / 3);
	params.detailTris = triangles.data();
	params.detailTriCount = int(triangles.size() / 4);
	params.tileX = tile.position[0];
	params.tileY = tile.position[1];
	params.walkableClimb = float(source.frame.climb / source.frame.cell);
	params.cs = 1;
	params.ch = HEIGHT_UNIT;
	params.buildBvTree = true;
	if (!dtCreateNavMeshData(&params, &data, &size) ||
		dtStatusFailed(mesh->addTile(data, size, DT_TILE_FREE_DATA, 0, nullptr)))
		abort();
}

static void
load(const char *file)
{
	static const Host		   host = {realloc, free, [] {}, abort};
	std::string				   hex;
	std::vector<unsigned char> bytes;
	dtNavMeshParams			   params = {};

	std::ifstream(file) >> hex;
	for (size_t i = 0; i < hex.size(); i += 2)
		bytes.push_back(std::stoi(hex.substr(i, 2), nullptr, 16));
	if (nav_read(bytes.data(), bytes.size(), &host, &source) != nullptr)
		abort();

	params.tileWidth = params.tileHeight = TILE_CELLS;
	params.maxTiles = int(source.ntiles);
	for (uint32_t t = 0; t < source.ntiles; t++)
		params.maxPolys = std::max(params.maxPolys, int(source.tiles[t].npolygons));
	mesh = dtAllocNavMesh();
	query = dtAllocNavMeshQuery();
	mesh->init(&params);
	query->init(mesh, std::min(4 * int(source.npolygons), GLUE_MAX_NODES));
	for (uint32_t t = 0; t < source.ntiles; t++)
		add_tile(source.tiles[t]);
}

struct Answer
{
	const char *status;
	dtPolyRef	start;
	dtPolyRef	goal;
	Point		a;
	Point		b;
	int			count;
	Point		points[MAX_PATH];
};

static double
flat_length(const Point *points, int count)
{
	double length = 0;

	for (int i = 1; i < count; i++)
		length += dtVdist2D(points[i - 1].data(), points[i].data());
	return length * source.frame.cell;
}

/* The least that follows the ground: a point at every edge, with the mesh's height. */
static void
find_path(const Request &request, const dtQueryFilter &filter, Answer &answer)
{
	float	  reach = request.max_distance;
	float	  extent[] = {reach, reach, reach};
	dtPolyRef corridor[MAX_PATH];
	dtPolyRef under[MAX_PATH];
	int		  length;

	query->findNearestPoly(request.a.data(), extent, &filter, &answer.start,
						   answer.a.data());
	query->findNearestPoly(request.b.data(), extent, &filter, &answer.goal,
						   answer.b.data());
	answer.count = 0;
	answer.status = "off_mesh";
	if (answer.start == 0 || answer.goal == 0)
		return;

	query->findPath(answer.start, answer.goal, answer.a.data(), answer.b.data(),
					&filter, corridor, &length, MAX_PATH);
	answer.status = corridor[length - 1] == answer.goal ? "complete" : "partial";
	query->findStraightPath(answer.a.data(), answer.b.data(), corridor, length,
							answer.points[0].data(), nullptr, under, &answer.count,
							MAX_PATH, DT_STRAIGHTPATH_ALL_CROSSINGS);
	for (int i = 1; i < answer.count - 1; i++)
		query->getPolyHeight(under[i], answer.points[i].data(), &answer.points[i][1]);
}

/* A point on the edge through which a search enters a polygon. */
struct Gate
{
	Point	  point;
	dtPolyRef into;
};

/* For each polygon, the gates that lead out of it, at most two cells apart. */
static void
make_gates(std::vector<Gate> &gates, std::map<dtPolyRef, std::pair<int, int>> &ranges)
{
	for (int t = 0; t < mesh->getMaxTiles(); t++)
	{
		const dtMeshTile *tile = static_cast<const dtNavMesh *>(mesh)->getTile(t);

		for (int p = 0; p < tile->header->polyCount; p++)
		{
			const dtPoly &poly = tile->polys[p];
			int			  first = int(gates.size());

			for (unsigned l = poly.firstLink; l != DT_NULL_LINK;
				 l = tile->links[l].next)
			{
				const dtLink &link = tile->links[l];
				const float	 *a = &tile->verts[3 * poly.verts[link.edge]];
				const float	 *b =
					&tile->verts[3 * poly.verts[(link.edge + 1) % poly.vertCount]];
				float lo = link.side == 0xff ? 0 : link.bmin / 255.0f;
				float hi = link.side == 0xff ? 1 : link.bmax / 255.0f;
				int	  steps = int(dtVdist2D(a, b) * (hi - lo) / 2) + 1;

				for (int i = 0; i <= steps; i++)
				{
					gates.push_back({{}, link.ref});
					dtVlerp(gates.back().point.data(), a, b,
							lo + (hi - lo) * i / steps);
				}
			}
			ranges[mesh->getPolyRefBase(tile) | p] = {first, int(gates.size())};
		}
	}
}

/*
 * The length of the shortest path on the mesh, as seen from above.  A search among the
 * gates finds its corridor, unless another is within a cell or so of being as short.
 */
static double
shortest(const Answer &answer)
{
	static std::vector<Gate>						gates;
	static std::map<dtPolyRef, std::pair<int, int>> ranges;

	if (ranges.empty())
		make_gates(gates, ranges);

	using Entry = std::pair<float, int>;
	std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
	std::vector<float>	   cost(gates.size(), INFINITY);
	std::vector<int>	   parent(gates.size(), -1);
	std::vector<bool>	   closed(gates.size());
	std::vector<dtPolyRef> corridor;
	Gate				   here = {answer.a, answer.start};
	int					   at = -1;

	while (here.into != answer.goal)
	{
		for (int g = ranges[here.into].first, end = ranges[here.into].second; g < end;
			 g++)
		{
			const float *point = gates[g].point.data();
			float total = (at < 0 ? 0 : cost[at]) + dtVdist2D(here.point.data(), point);

			if (total < cost[g] && !closed[g])
			{
				cost[g] = total;
				parent[g] = at;
				open.push({total + dtVdist2D(point, answer.b.data()), g});
			}
		}
		while (closed[open.top().second])
			open.pop();
		at = open.top().second;
		closed[at] = true;
		here = gates[at];
	}
	for (; at >= 0; at = parent[at])
		corridor.push_back(gates[at].into);
	corridor.push_back(answer.start);
	std::reverse(corridor.begin(), corridor.end());

	std::vector<Point> points(MAX_PATH);
	int				   count;

	query->findStraightPath(answer.a.data(), answer.b.data(), corridor.data(),
							int(corridor.size()), points[0].data(), nullptr, nullptr,
							&count, MAX_PATH);
	return flat_length(points.data(), count);
}

int
main(int argc, char **argv)
{
	static Answer		 answer;
	std::vector<Request> requests;
	dtQueryFilter		 filter;
	double				 v[7];

	if (argc < 4)
		return 2;
	load(argv[2]);
	for (std::ifstream in(argv[3]);
		 in >> v[0] >> v[1] >> v[2] >> v[3] >> v[4] >> v[5] >> v[6];)
		requests.push_back(
			{to_detour(v), to_detour(v + 3), float(v[6] / source.frame.cell)});

	if (strcmp(argv[1], "time") == 0 && argc == 5)
	{
		long	rounds = strtol(argv[4], nullptr, 10);
		clock_t start = clock();

		for (long round = 0; round < rounds; round++)
		{
			for (const Request &request : requests)
				find_path(request, filter, answer);
		}
		printf("%g\n", 1e6 * double(clock() - start) / CLOCKS_PER_SEC /
						   double(rounds * requests.size()));
		return 0;
	}
	for (size_t i = 0; i < requests.size(); i++)
	{
		find_path(requests[i], filter, answer);
		printf("%zu\t%s\t%g\t%g\n", i + 1, answer.status,
			   flat_length(answer.points, answer.count),
			   strcmp(answer.status, "complete") == 0 ? shortest(answer) : 0);
	}
	return 0;
}
