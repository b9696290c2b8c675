/*
 * format.c
 *		Write a mesh's portable form, and read it with no trust.
 *
 * The same bytes are stored, sent and dumped.  They owe nothing to Detour's own layout,
 * which is built from them on loading.  All numbers are big-endian:
 *
 *	 4 bytes	"PNAV"
 *	 4 bytes	version
 *	 8 bytes	checksum of all that follows
 *	48 bytes	origin x, y and z, cell, headroom and climb, as doubles
 *	 4 bytes	the grid's tiles along x and along y
 *	16 bytes	the numbers of tiles, polygons, points and triangles
 *
 * Then come the tiles that have polygons, by y and then x:
 *
 *	 6 bytes	x, y and the number of polygons
 *
 * Each is followed by its polygons:
 *
 *	 3 bytes	the numbers of corners, points and triangles
 *	 2 bytes	for each corner: the neighbour across the edge that starts there
 *	12 bytes	for each point: x and y in subcells, and z as a double
 *	 3 bytes	for each triangle: its points
 *
 * Detour follows indexes without checking them, and its walks end only because polygons
 * are convex and share their edges.  So nav_read() checks all of that.
 */
#include <string.h>

#include "core/base/contract.h"
#include "core/base/portable.h"

#include "mesh.h"

#define NAV_MAGIC 0x504e4156
#define NAV_VERSION 1

#define CHECKSUM_AT 8
#define CONTENTS_AT 16

#define TILE_SIZE 6
#define POLYGON_HEAD_SIZE 3
#define NEIGHBOUR_SIZE 2
#define POINT_SIZE 12
#define TRIANGLE_SIZE 3

#define TOO_SHORT "The value is cut short."
#define BAD_COUNTS "The header's counts do not match the contents."

typedef struct Reader
{
	const unsigned char *next;
	const unsigned char *end;

	/* The header's counts, and how many of each have been read. */
	uint32_t max_polygons;
	uint32_t max_points;
	uint32_t max_triangles;
	uint32_t npoints;
	uint32_t ntriangles;
} Reader;

/* Are the corners those of a convex polygon with some area, clockwise? */
bool
nav_draft_is_convex(const NavDraft *draft)
{
	int n = draft->ncorners;

	for (int edge = 0; edge < n; edge++)
	{
		int64_t sum = 0;

		for (int c = 0; c < n; c++)
		{
			int64_t area = nav_draft_area(draft, edge, (edge + 1) % n, c);

			if (area > 0)
				return false;
			sum += area;
		}
		if (sum == 0)
			return false;
	}
	return n >= 3;
}

static int
bits_for(uint32_t count)
{
	int bits = 0;

	while ((UINT64_C(1) << bits) < count)
		bits++;
	return bits;
}

static bool
detour_can_number(uint32_t ntiles, uint32_t most_polygons)
{
	return most_polygons <= NAV_MAX_TILE_POLYGONS &&
		   bits_for(ntiles) + bits_for(most_polygons) <= NAV_REF_BITS;
}

/* Add room for this many bytes, and return it. */
static unsigned char *
extend(NavWriter *writer, size_t size)
{
	NavBytes *out = writer->out;

	out->data =
		host_reserve(writer->host, out->data, &out->capacity, out->size + size, 1);
	out->size += size;
	return out->data + out->size - size;
}

static unsigned char *
put_double(unsigned char *p, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return put_number(p, bits, 8);
}

void
nav_write_begin(NavWriter *writer, NavBytes *out, const Host *host)
{
	CORE_ASSERT(out->size == 0);

	*writer = (NavWriter){.host = host, .out = out};
	(void) extend(writer, NAV_HEADER_SIZE);
}

/* Start a tile.  Returns false if that makes the mesh too large for Detour. */
bool
nav_write_tile(NavWriter *writer, int x, int y, int npolygons)
{
	unsigned char *p = extend(writer, TILE_SIZE);

	p = put_number(p, x, 2);
	p = put_number(p, y, 2);
	(void) put_number(p, npolygons, 2);

	writer->ntiles++;
	if ((uint32_t) npolygons > writer->most_polygons)
		writer->most_polygons = npolygons;
	return detour_can_number(writer->ntiles, writer->most_polygons);
}

/* The bytes of a polygon after its three counts. */
static size_t
body_size(const NavDraft *draft)
{
	return draft->ncorners * NEIGHBOUR_SIZE + draft->npoints * POINT_SIZE +
		   draft->ntriangles * TRIANGLE_SIZE;
}

void
nav_write_polygon(NavWriter *writer, const NavDraft *draft)
{
	unsigned char *p = extend(writer, POLYGON_HEAD_SIZE + body_size(draft));

	p = put_number(p, draft->ncorners, 1);
	p = put_number(p, draft->npoints, 1);
	p = put_number(p, draft->ntriangles, 1);
	for (int c = 0; c < draft->ncorners; c++)
		p = put_number(p, draft->neighbours[c], 2);
	for (int i = 0; i < draft->npoints; i++)
	{
		p = put_number(p, draft->xy[i][0], 2);
		p = put_number(p, draft->xy[i][1], 2);
		p = put_double(p, draft->z[i]);
	}
	memcpy(p, draft->triangles, draft->ntriangles * TRIANGLE_SIZE);

	writer->npolygons++;
	writer->npoints += draft->npoints;
	writer->ntriangles += draft->ntriangles;
}

/* Make the checksum right. */
void
nav_seal(unsigned char *bytes, size_t size)
{
	CORE_ASSERT(size >= NAV_HEADER_SIZE);

	(void) put_number(bytes + CHECKSUM_AT,
					  checksum(bytes + CONTENTS_AT, size - CONTENTS_AT), 8);
}

void
nav_write_end(NavWriter *writer, const NavFrame *frame)
{
	unsigned char *p = writer->out->data;

	p = put_number(p, NAV_MAGIC, 4);
	p = put_number(p, NAV_VERSION, 4);
	p = put_number(p, 0, 8);
	for (int i = 0; i < 3; i++)
		p = put_double(p, frame->origin[i]);
	p = put_double(p, frame->cell);
	p = put_double(p, frame->headroom);
	p = put_double(p, frame->climb);
	p = put_number(p, frame->grid[0], 2);
	p = put_number(p, frame->grid[1], 2);
	p = put_number(p, writer->ntiles, 4);
	p = put_number(p, writer->npolygons, 4);
	p = put_number(p, writer->npoints, 4);
	(void) put_number(p, writer->ntriangles, 4);
	nav_seal(writer->out->data, writer->out->size);
}

/* Check that a value is whole.  This guards against accidents, not against forgery. */
const char *
nav_verify(const unsigned char *bytes, size_t size)
{
	if (size < CHECKSUM_AT)
		return TOO_SHORT;
	if (get_word(bytes) >> 32 != NAV_MAGIC)
		return "The value does not start like a planenav.";
	if ((uint32_t) get_word(bytes) != NAV_VERSION)
		return "The value has a format version that this planetree_nav does not know.";
	if (size < NAV_HEADER_SIZE)
		return TOO_SHORT;
	if (size > NAV_MAX_BYTES)
		return "The value is longer than any planenav.";
	if (checksum(bytes + CONTENTS_AT, size - CONTENTS_AT) !=
		get_word(bytes + CHECKSUM_AT))
		return "The checksum does not match the contents.";
	return NULL;
}

static bool
has(const Reader *in, uint64_t size)
{
	return (uint64_t) (in->end - in->next) >= size;
}

static uint32_t
take(Reader *in, int size)
{
	uint32_t value = 0;

	CORE_ASSERT(size <= 4 && has(in, size));
	while (size-- > 0)
		value = value << 8 | *in->next++;
	return value;
}

static double
take_double(Reader *in)
{
	uint64_t bits;
	double	 value;

	CORE_ASSERT(has(in, sizeof(bits)));
	bits = get_word(in->next);
	in->next += sizeof(bits);
	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* This is false for a NaN. */
static bool
between(double value, double least, double most)
{
	return value >= least && value <= most;
}

static bool
read_frame(Reader *in, NavFrame *frame)
{
	for (int i = 0; i < 3; i++)
		frame->origin[i] = take_double(in);
	frame->cell = take_double(in);
	frame->headroom = take_double(in);
	frame->climb = take_double(in);
	for (int i = 0; i < 2; i++)
		frame->grid[i] = (int) take(in, 2);

	for (int i = 0; i < 3; i++)
	{
		if (!between(fabs(frame->origin[i]), 0, NAV_MAX_DISTANCE_CELLS * frame->cell) ||
			!between(frame->grid[i % 2] * TILE_CELLS, 1, NAV_MAX_SIDE_CELLS))
			return false;
	}
	return frame->grid[0] * frame->grid[1] <= NAV_MAX_TILES &&
		   between(frame->cell, NAV_MIN_CELL, NAV_MAX_CELL) &&
		   between(frame->headroom, 0, (NAV_MAX_WALKER_CELLS + 1) * frame->cell) &&
		   between(frame->climb, 0, frame->headroom);
}

static const char *
read_draft(Reader *in, const NavFrame *frame, NavDraft *draft)
{
	double top = frame->origin[2] + GLUE_MAX_LAYER * frame->cell;

	if (!has(in, POLYGON_HEAD_SIZE))
		return TOO_SHORT;
	draft->ncorners = (int) take(in, 1);
	draft->npoints = (int) take(in, 1);
	draft->ntriangles = (int) take(in, 1);
	if (!between(draft->ncorners, 3, POLYGON_MAX_CORNERS) ||
		draft->npoints < draft->ncorners || draft->ntriangles == 0)
		return "A polygon has an invalid number of corners, points or triangles.";
	if (!has(in, body_size(draft)))
		return TOO_SHORT;

	for (int c = 0; c < draft->ncorners; c++)
		draft->neighbours[c] = (uint16_t) take(in, 2);
	for (int p = 0; p < draft->npoints; p++)
	{
		for (int i = 0; i < 2; i++)
		{
			draft->xy[p][i] = (int32_t) take(in, 2);
			if (draft->xy[p][i] > TILE_CELLS * NAV_SUBCELLS ||
				(p < draft->ncorners && draft->xy[p][i] % NAV_SUBCELLS != 0))
				return "A point is outside its tile, or a corner is off the grid.";
		}
		draft->z[p] = take_double(in);
		if (!between(draft->z[p], frame->origin[2], top))
			return "A point has an invalid height.";
	}
	if (!nav_draft_is_convex(draft))
		return "A polygon is not convex and clockwise.";

	for (int t = 0; t < draft->ntriangles; t++)
	{
		uint8_t *corner = draft->triangles[t];

		for (int c = 0; c < 3; c++)
		{
			corner[c] = (uint8_t) take(in, 1);
			if (corner[c] >= draft->npoints)
				return "A triangle names a point that does not exist.";
		}
		if (nav_draft_area(draft, corner[0], corner[1], corner[2]) <= 0)
			return "A triangle is not counter-clockwise.";
	}
	return NULL;
}

static const char *
read_polygon(Reader *in, const NavTile *tile, NavMesh *mesh)
{
	const NavFrame *frame = &mesh->frame;
	NavPolygon	   *polygon = &mesh->polygons[mesh->npolygons];
	NavDraft		draft;
	const char	   *damage = read_draft(in, frame, &draft);

	if (damage != NULL)
		return damage;
	if (mesh->npolygons == in->max_polygons ||
		in->npoints + draft.npoints > in->max_points ||
		in->ntriangles + draft.ntriangles > in->max_triangles)
		return BAD_COUNTS;

	*polygon = (NavPolygon){.box = geom_box_empty(),
							.first_point = in->npoints,
							.first_triangle = in->ntriangles,
							.ncorners = draft.ncorners,
							.npoints = draft.npoints,
							.ntriangles = draft.ntriangles};
	memcpy(polygon->neighbours, draft.neighbours, draft.ncorners * sizeof(uint16_t));
	for (int p = 0; p < draft.npoints; p++)
	{
		double *point = mesh->points[in->npoints++];

		for (int i = 0; i < 2; i++)
		{
			double cells =
				tile->position[i] * TILE_CELLS + (double) draft.xy[p][i] / NAV_SUBCELLS;

			point[i] = frame->origin[i] + cells * frame->cell;
		}
		point[2] = draft.z[p];
		geom_box_extend(&polygon->box, point, point);
	}
	memcpy(mesh->triangles[in->ntriangles], draft.triangles,
		   draft.ntriangles * TRIANGLE_SIZE);
	in->ntriangles += draft.ntriangles;
	mesh->npolygons++;
	return NULL;
}

static const double *
corner_of(const NavMesh *mesh, const NavPolygon *polygon, int corner)
{
	return mesh->points[polygon->first_point + corner % polygon->ncorners];
}

/* Does the neighbour across an edge have that edge too, and lead back? */
static bool
edge_is_shared(const NavMesh *mesh, const NavTile *tile, uint32_t number, int edge)
{
	const NavPolygon *polygon = &mesh->polygons[tile->first_polygon + number];
	const double	 *a = corner_of(mesh, polygon, edge);
	const double	 *b = corner_of(mesh, polygon, edge + 1);
	const NavPolygon *other;

	if (polygon->neighbours[edge] >= tile->npolygons)
		return false;
	other = &mesh->polygons[tile->first_polygon + polygon->neighbours[edge]];
	for (int c = 0; c < other->ncorners; c++)
	{
		const double *from = corner_of(mesh, other, c);
		const double *to = corner_of(mesh, other, c + 1);

		if (other->neighbours[c] == number && from[0] == b[0] && from[1] == b[1] &&
			to[0] == a[0] && to[1] == a[1])
			return true;
	}
	return false;
}

static const char *
read_tile(Reader *in, const Host *host, NavTile *tile, NavMesh *mesh)
{
	if (!has(in, TILE_SIZE))
		return TOO_SHORT;
	for (int i = 0; i < 2; i++)
	{
		tile->position[i] = (int) take(in, 2);
		if (tile->position[i] >= mesh->frame.grid[i])
			return "A tile is outside the grid.";
	}
	tile->first_polygon = mesh->npolygons;
	tile->npolygons = take(in, 2);
	if (tile->npolygons == 0 || !detour_can_number(mesh->ntiles, tile->npolygons))
		return "A tile has no polygons, or too many.";

	for (uint32_t p = 0; p < tile->npolygons; p++)
	{
		const char *damage = read_polygon(in, tile, mesh);

		if (damage != NULL)
			return damage;
		host_poll_at(host, mesh->npolygons);
	}
	for (uint32_t p = 0; p < tile->npolygons; p++)
	{
		const NavPolygon *polygon = &mesh->polygons[tile->first_polygon + p];

		for (int c = 0; c < polygon->ncorners; c++)
		{
			if (polygon->neighbours[c] != NO_NEIGHBOUR &&
				!edge_is_shared(mesh, tile, p, c))
				return "A polygon names a neighbour that does not share its edge.";
		}
	}
	return NULL;
}

/* Check everything about a value, and fill in the first part of a mesh. */
const char *
nav_read(const unsigned char *bytes, size_t size, const Host *host, NavMesh *mesh)
{
	const char *damage = nav_verify(bytes, size);
	Reader		in = {.next = bytes, .end = bytes + size};
	int			previous = -1;

	if (damage != NULL)
		return damage;
	in.next += CONTENTS_AT;
	*mesh = (NavMesh){0};
	if (!read_frame(&in, &mesh->frame))
		return "The header has an invalid position or size.";
	mesh->ntiles = take(&in, 4);
	in.max_polygons = take(&in, 4);
	in.max_points = take(&in, 4);
	in.max_triangles = take(&in, 4);

	/* So what we allocate is in proportion to the value, whatever its header says. */
	if (mesh->ntiles == 0 || mesh->ntiles > NAV_MAX_TILES ||
		in.max_polygons < mesh->ntiles || in.max_polygons > in.max_points / 3 ||
		!has(&in, (uint64_t) in.max_points * POINT_SIZE +
					  (uint64_t) in.max_triangles * TRIANGLE_SIZE))
		return BAD_COUNTS;
	mesh->tiles = host->resize(NULL, mesh->ntiles * sizeof(NavTile));
	mesh->polygons = host->resize(NULL, in.max_polygons * sizeof(NavPolygon));
	mesh->points = host->resize(NULL, in.max_points * sizeof(mesh->points[0]));
	mesh->triangles = host->resize(NULL, in.max_triangles * sizeof(mesh->triangles[0]));

	for (uint32_t t = 0; t < mesh->ntiles; t++)
	{
		NavTile *tile = &mesh->tiles[t];
		int		 rank;

		damage = read_tile(&in, host, tile, mesh);
		if (damage != NULL)
			return damage;
		rank = tile->position[1] * mesh->frame.grid[0] + tile->position[0];
		if (rank <= previous)
			return "The tiles are out of order.";
		previous = rank;
	}
	if (in.next != in.end || mesh->npolygons != in.max_polygons ||
		in.npoints != in.max_points || in.ntriangles != in.max_triangles)
		return BAD_COUNTS;
	return NULL;
}
