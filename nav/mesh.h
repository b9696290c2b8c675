/*
 * mesh.h
 *		A navigation mesh: the places where a walker can stand.
 *
 * Seen from above, a level is a grid of square tiles, each of TILE_CELLS cells a side.
 * A tile has convex polygons with their corners on the cells' corners, and Detour finds
 * the way through those.  Each polygon is covered by triangles that follow the ground.
 * Heights come from the triangles, in double precision, and never from Detour.
 *
 * Only planenav.c and planenav_io.c include a PostgreSQL header, so that the rest can
 * be tested and fuzzed without a server.
 */
#ifndef PLANETREE_NAV_MESH_H
#define PLANETREE_NAV_MESH_H

#include "core/bsp/bsp.h"

#include "glue.h"

/*
 * Detour's coordinates are floats, measured from the middle.  Within 32,768 cells of
 * that, they are exact to 1/512 of a cell.
 */
#define NAV_MAX_SIDE_CELLS 65536

/* Baking takes time for every cell.  This many take a minute or more. */
#define NAV_MAX_TILES 32768

/* A layer is no higher than a cell, and Recast has GLUE_MAX_LAYER of them. */
#define NAV_MAX_HEIGHT_CELLS 8000

/*
 * Recast has 8 bits for the room above a floor, and for twice the distance to a wall.
 */
#define NAV_MAX_WALKER_CELLS 120

/* A double still resolves 1/4096 of a cell at this many cells from the origin. */
#define NAV_MAX_DISTANCE_CELLS 0x1p40

/* Within these, a product of four lengths neither overflows nor underflows. */
#define NAV_MIN_CELL 1e-20
#define NAV_MAX_CELL 1e20

/*
 * Detour has 16 bits for a corner in a tile, and 22 for a tile and a polygon together.
 */
#define NAV_MAX_TILE_POLYGONS 8192
#define NAV_REF_BITS 22

/* This keeps the text form below 1 GB, and also the loaded form of any one array. */
#define NAV_MAX_BYTES (128 * 1024 * 1024)

/* As many as a planemotion can have. */
#define NAV_MAX_PATH_POINTS 10000

typedef enum NavStatus
{
	NAV_OK,
	NAV_OUT_OF_MEMORY,
	NAV_NO_FLOOR,		 /* no face is level enough */
	NAV_NO_ROOM,		 /* the walker fits nowhere */
	NAV_CELL_TOO_SMALL,	 /* for the level or the walker */
	NAV_TOO_MANY_FLOORS, /* above one another */
	NAV_TOO_INTRICATE,	 /* too many polygons */
	NAV_FAILED			 /* inside Recast or Detour */
} NavStatus;

static inline NavStatus
nav_status_of(GlueStatus status)
{
	switch (status)
	{
		case GLUE_OK:
			return NAV_OK;
		case GLUE_OUT_OF_MEMORY:
			return NAV_OUT_OF_MEMORY;
		case GLUE_TOO_MANY_FLOORS:
			return NAV_TOO_MANY_FLOORS;
		case GLUE_FAILED:
			break;
	}
	return NAV_FAILED;
}

/* Where a mesh is, and what it was made for. */
typedef struct NavFrame
{
	double origin[3]; /* the low corner of the grid, below every floor */
	double cell;
	double headroom;
	double climb;
	int	   grid[2]; /* in tiles */
} NavFrame;

typedef struct NavPolygon
{
	GeomBox	 box;
	uint32_t first_point; /* its points start with its corners, clockwise from above */
	uint32_t first_triangle;
	uint32_t island;
	uint8_t	 ncorners;
	uint8_t	 npoints;
	uint8_t	 ntriangles;
	uint16_t neighbours[POLYGON_MAX_CORNERS]; /* numbered within the tile */
} NavPolygon;

typedef struct NavTile
{
	int		 position[2];
	uint32_t first_polygon;
	uint32_t npolygons;
} NavTile;

typedef struct NavMesh
{
	NavFrame	frame;
	uint32_t	ntiles;
	uint32_t	npolygons;
	NavTile	   *tiles;
	NavPolygon *polygons;
	double (*points)[3];
	uint8_t (*triangles)[3]; /* of a polygon's points, counter-clockwise from above */

	/* The rest is set by nav_connect().  An island is a set of connected polygons. */
	GeomBox		box;
	GeomBox	   *islands;
	GlueMesh   *glue;
	const Host *host;
} NavMesh;

/* A point on the mesh. */
typedef struct NavPlace
{
	double	 point[3];
	uint32_t polygon;
} NavPlace;

/* A growing array of bytes, which starts out zeroed. */
typedef struct NavBytes
{
	unsigned char *data;
	size_t		   size;
	size_t		   capacity;
} NavBytes;

/*
 * plan.c and bake.c
 */

/* All are finite and not negative, and the headroom and the cell are positive. */
typedef struct NavWalker
{
	double radius;
	double headroom;
	double climb;
	double slope; /* in degrees, up to 90 */
	double cell;
} NavWalker;

typedef struct NavPlan
{
	NavFrame  frame;
	GlueRules rules;
	double	  layer;
	double	  max_gradient;
	double	  least_cell; /* the smallest that this level and walker allow */
} NavPlan;

extern NavStatus nav_plan(const Bsp *walls, const NavWalker *walker, NavPlan *plan);
extern bool		 nav_is_floor(const NavPlan *plan, const Face *face, double *gradient);
extern int		 nav_rise(const NavPlan *plan, double gradient);
extern NavStatus nav_bake(const Bsp *walls, const NavPlan *plan, NavBytes *out);

/*
 * format.c.  The functions that return a string describe any damage in a sentence, and
 * return NULL if there is none.
 */

/* The bytes at the start of a value that tell it from any other. */
#define NAV_HEADER_SIZE 84

/*
 * A polygon to be written.  Its x and y are in 1/NAV_SUBCELLS of a cell, in its tile.
 */
#define NAV_SUBCELLS 256

typedef struct NavDraft
{
	int		 ncorners;
	int		 npoints;
	int		 ntriangles;
	uint16_t neighbours[POLYGON_MAX_CORNERS];
	int32_t	 xy[UINT8_MAX][2];
	double	 z[UINT8_MAX];
	uint8_t	 triangles[UINT8_MAX][3];
} NavDraft;

/* Twice the area of a triangle of a draft's points, positive if counter-clockwise. */
static inline int64_t
nav_draft_area(const NavDraft *draft, int a, int b, int c)
{
	const int32_t(*xy)[2] = draft->xy;

	return (int64_t) (xy[b][0] - xy[a][0]) * (xy[c][1] - xy[a][1]) -
		   (int64_t) (xy[b][1] - xy[a][1]) * (xy[c][0] - xy[a][0]);
}

typedef struct NavWriter
{
	const Host *host;
	NavBytes   *out;
	uint32_t	ntiles;
	uint32_t	npolygons;
	uint32_t	npoints;
	uint32_t	ntriangles;
	uint32_t	most_polygons;
} NavWriter;

extern bool nav_draft_is_convex(const NavDraft *draft);
extern void nav_write_begin(NavWriter *writer, NavBytes *out, const Host *host);
extern bool nav_write_tile(NavWriter *writer, int x, int y, int npolygons);
extern void nav_write_polygon(NavWriter *writer, const NavDraft *draft);
extern void nav_write_end(NavWriter *writer, const NavFrame *frame);
extern void nav_seal(unsigned char *bytes, size_t size);

extern const char *nav_verify(const unsigned char *bytes, size_t size);
extern const char *nav_read(const unsigned char *bytes, size_t size, const Host *host,
							NavMesh *mesh);

/*
 * mesh.c, place.c and path.c.  A mesh's memory is the host's to free.
 */

#define NAV_ANY_ISLAND UINT32_MAX

typedef struct NavPath
{
	double (*points)[3];
	int	   count;
	size_t capacity;
	bool   complete;
} NavPath;

extern NavStatus nav_connect(NavMesh *mesh, const Host *host);
extern void		 nav_to_glue(const NavMesh *mesh, const double point[3], float out[3]);
extern void	  nav_from_glue(const NavMesh *mesh, const float point[3], double out[3]);
extern bool	  nav_is_over(const NavMesh *mesh, uint32_t number, const double p[2]);
extern double nav_height(const NavMesh *mesh, uint32_t number, const double p[2]);
extern double nav_nearest_in(const NavMesh *mesh, uint32_t number, const double p[3],
							 double nearest[3]);

extern bool nav_nearest(const NavMesh *mesh, const double p[3], double max_distance,
						uint32_t island, NavPlace *place);
extern bool nav_locate(const NavMesh *mesh, const double p[3], double max_distance,
					   double lift, NavPlace *place);
extern bool nav_random(const NavMesh *mesh, const double center[3], double radius,
					   uint64_t seed, double lift, NavPlace *place);

extern void nav_path(const NavMesh *mesh, const NavPlace *start, const NavPlace *goal,
					 NavPath *path);

#endif /* PLANETREE_NAV_MESH_H */
