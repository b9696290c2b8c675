/*
 * glue.h
 *		The C interface to Recast, which bakes a mesh, and Detour, which searches it.
 *
 * Both libraries compute in single precision with fixed tolerances, so every length
 * here is in cells.  Points have z up, as everywhere in planetree.  Nothing here throws
 * an exception, and nothing that it calls may leave by longjmp.
 */
#ifndef PLANETREE_NAV_GLUE_H
#define PLANETREE_NAV_GLUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

/* The side of a tile, in cells. */
#define TILE_CELLS 64

#define POLYGON_MAX_CORNERS 6

/* In place of a neighbour's number: there is none in this tile. */
#define NO_NEIGHBOUR 0xffff

/* Recast counts heights in layers, and has 13 bits for them. */
#define GLUE_MAX_LAYER 8191

/* The steepest floor that Recast can be told of rises this many layers in a cell. */
#define GLUE_MAX_RISE 63

/* Detour numbers the nodes of a search in 16 bits. */
#define GLUE_MAX_NODES 65535

	typedef enum GlueStatus
	{
		GLUE_OK,
		GLUE_OUT_OF_MEMORY,
		GLUE_TOO_MANY_FLOORS, /* above one another */
		GLUE_FAILED
	} GlueStatus;

	/*
 * The program defines these, and all memory of both libraries comes from them.  The
 * first returns NULL on failure.  After any failure, it is the program that frees what
 * was allocated.
 */
	extern void *glue_allocate(size_t size);
	extern void	 glue_release(void *block);

	/*
 * Baking.  Coordinates are measured from the tile's low corner, at the level's bottom.
 */

	typedef struct GlueRules
	{
		float layer;	/* the height of a layer */
		int	  radius;	/* in cells */
		int	  border;	/* the cells around the tile that are looked at too */
		int	  headroom; /* in layers, like the rest */
		int	  climb;
		int stride; /* the most by which the two cells on either side of one may differ */
	} GlueRules;

	/*
 * A convex polygon, and the triangles that give its height.  Its points start with its
 * corners, which are clockwise from above.
 */
	typedef struct GlueBaked
	{
		int		 ncorners;
		int		 npoints;
		int		 ntriangles;
		uint16_t neighbours[POLYGON_MAX_CORNERS]; /* across the edge from each corner */
		float	 points[UINT8_MAX][3];
		uint8_t	 triangles[UINT8_MAX][3];
	} GlueBaked;

	/* The state of one tile's baking. */
	typedef struct GlueOven GlueOven;

	extern GlueStatus glue_begin_tile(const GlueRules *rules, GlueOven **oven);

	/*
 * Add a triangle.  For a floor, rise is the most layers, from 1 up, by which it can
 * differ between neighbouring cells.  For anything else it is 0.  Floors must come
 * first, or Recast takes the top of a wall for the floor that it stands on.
 */
	extern GlueStatus glue_add_triangle(GlueOven *oven, float corner[3][3], int rise);

	extern GlueStatus glue_bake_tile(GlueOven *oven, int *npolygons);
	extern void glue_get_baked(const GlueOven *oven, int number, GlueBaked *polygon);
	extern void glue_end_tile(GlueOven *oven);

	/*
 * Searching.  Coordinates are measured from the middle of the grid of tiles, at the
 * level's bottom.  Polygons are numbered from 0, in the order in which they were added.
 */

	/* Detour trusts all of this. */
	typedef struct GluePolygon
	{
		int		 ncorners;
		uint8_t	 corners[POLYGON_MAX_CORNERS][2]; /* from the tile's low corner */
		float	 heights[POLYGON_MAX_CORNERS];
		uint16_t neighbours[POLYGON_MAX_CORNERS];
	} GluePolygon;

	typedef struct GlueSize
	{
		int		 grid[2]; /* in tiles */
		uint32_t ntiles;  /* those that have polygons */
		uint32_t npolygons;
		uint32_t most_polygons; /* in one tile */
		float	 height;
		float	 headroom;
	} GlueSize;

	/* Polygons' numbers.  Each search says how long its list lasts. */
	typedef struct GlueList
	{
		const uint32_t *polygons;
		int				count;
	} GlueList;

	/* A turn of a path, and the place in the corridor of the polygon that it enters. */
	typedef struct GlueTurn
	{
		float point[3];
		int	  place;
	} GlueTurn;

	/* A mesh has no destructor: the program frees its memory. */
	typedef struct GlueMesh GlueMesh;

	extern GlueStatus glue_new_mesh(const GlueSize *size, GlueMesh **result);
	extern GlueStatus glue_add_tile(GlueMesh *mesh, int x, int y,
									const GluePolygon *polygons, int count);

	/* These lists last until the next call of any of the four functions. */
	extern GlueList glue_neighbours(GlueMesh *mesh, uint32_t polygon);

	/*
	 * At least the polygons that overlap a rectangle, at any height.  Some may repeat.
	 */
	extern GlueList glue_overlapping(GlueMesh *mesh, const float lo[2],
									 const float hi[2]);

	/* The polygons that can be reached without leaving a circle. */
	extern GlueList glue_flood(GlueMesh *mesh, uint32_t start, const float center[3],
							   float radius);

	/*
	 * The polygons under a straight walk from a to below or above b, or none if it
	 * fails.
	 */
	extern GlueList glue_walk(GlueMesh *mesh, uint32_t start, const float a[3],
							  const float b[3]);

	/*
 * A corridor is the list of polygons that a path crosses.  It ends short of the goal if
 * the search fails, and lasts until the next one.
 */
	extern GlueList glue_corridor(GlueMesh *mesh, uint32_t start, uint32_t goal,
								  const float a[3], const float b[3]);

	/*
	 * The turns of the shortest way through the last corridor.  Returns their number.
	 */
	extern int glue_turns(GlueMesh *mesh, const float a[3], const float b[3],
						  const GlueTurn **turns);

#ifdef __cplusplus
}
#endif

#endif /* PLANETREE_NAV_GLUE_H */
