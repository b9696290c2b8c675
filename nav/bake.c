/*
 * bake.c
 *		Feed a level to Recast one tile at a time, and write down what comes back.
 *
 * Only one tile's cells are in memory at once, and the host is polled between the
 * calls of Recast.  Each tile has its own origin, so single precision loses nothing
 * however large the level is, or however far away.
 */
#include <string.h>

#include "core/base/contract.h"

#include "mesh.h"

/* A face is cut off this many cells from the tile, before it is rounded to floats. */
#define FAR_CELLS 16384.0

/* Each of the six cuts adds at most one corner, but rounding could double them. */
#define CUT_MAX_CORNERS (3 << 6)

/* Recast leaves slivers along edges.  Those this many subcells thin are dropped. */
#define SLIVER 4

/* A face that matters, and the tiles that it may reach. */
typedef struct Piece
{
	uint32_t face;
	uint16_t first[2];
	uint16_t last[2];
	uint8_t	 rise; /* as for glue_add_triangle() */
} Piece;

typedef struct Baker
{
	const Bsp	  *walls;
	const NavPlan *plan;
	NavWriter	   writer;
	double		   origin[3]; /* of the current tile */
} Baker;

/* Find the tiles of a face.  Returns false if there are none. */
static bool
place_piece(const NavPlan *plan, const Face *face, Piece *piece)
{
	const NavFrame *frame = &plan->frame;
	GeomBox			box = geom_box_empty();
	double			margin = plan->rules.border + 1;

	for (int c = 0; c < 3; c++)
		geom_box_extend(&box, face->corner[c], face->corner[c]);
	for (int i = 0; i < 2; i++)
	{
		double lo =
			((box.lo[i] - frame->origin[i]) / frame->cell - margin) / TILE_CELLS;
		double hi =
			((box.hi[i] - frame->origin[i]) / frame->cell + margin) / TILE_CELLS;

		if (hi < 0 || lo >= frame->grid[i])
			return false;
		piece->first[i] = (uint16_t) greater(lo, 0);
		piece->last[i] = (uint16_t) lesser(hi, frame->grid[i] - 1);
	}
	return true;
}

/* List the faces that matter, floors first.  Returns their number. */
static uint32_t
list_pieces(const Baker *baker, Piece *pieces)
{
	const Bsp *walls = baker->walls;
	uint32_t   count = 0;

	for (int floors = 1; floors >= 0; floors--)
	{
		for (uint32_t f = 0; f < walls->header->nfaces; f++)
		{
			const Face *face = &walls->faces[f].face;
			double		gradient;

			host_poll_at(walls->host, f);
			if (nav_is_floor(baker->plan, face, &gradient) != floors ||
				!face_has_area(face) || !place_piece(baker->plan, face, &pieces[count]))
				continue;
			pieces[count].face = f;
			pieces[count++].rise = floors ? nav_rise(baker->plan, gradient) : 0;
		}
	}
	return count;
}

/* Copy the pieces that reach one row or column of tiles.  Returns their number. */
static uint32_t
select_pieces(const Piece *pieces, uint32_t count, int axis, int tile, Piece *selected)
{
	uint32_t nselected = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		if (pieces[i].first[axis] <= tile && tile <= pieces[i].last[axis])
			selected[nselected++] = pieces[i];
	}
	return nselected;
}

/* Keep the part of a convex polygon where sign * coordinate is at most FAR_CELLS. */
static int
cut_off(double (*corners)[3], int count, int axis, double sign)
{
	double kept[CUT_MAX_CORNERS][3];
	int	   nkept = 0;

	for (int c = 0; c < count; c++)
	{
		const double *a = corners[c];
		const double *b = corners[(c + 1) % count];
		bool		  inside = sign * a[axis] <= FAR_CELLS;

		if (inside)
			memcpy(kept[nkept++], a, sizeof(kept[0]));
		if (inside != (sign * b[axis] <= FAR_CELLS))
		{
			const double *in = inside ? a : b;
			const double *out = inside ? b : a;
			double		  f = (sign * FAR_CELLS - in[axis]) / (out[axis] - in[axis]);

			for (int i = 0; i < 3; i++)
				kept[nkept][i] = in[i] + (out[i] - in[i]) * f;
			kept[nkept++][axis] = sign * FAR_CELLS;
		}
	}
	memcpy(corners, kept, nkept * sizeof(kept[0]));
	return nkept;
}

static GlueStatus
add_piece(const Baker *baker, GlueOven *oven, const Piece *piece)
{
	const Face *face = &baker->walls->faces[piece->face].face;
	double		corners[CUT_MAX_CORNERS][3];
	int			count = 3;
	bool		far = false;
	GlueStatus	status = GLUE_OK;

	for (int c = 0; c < 3; c++)
	{
		for (int i = 0; i < 3; i++)
		{
			corners[c][i] =
				(face->corner[c][i] - baker->origin[i]) / baker->plan->frame.cell;
			far |= fabs(corners[c][i]) > FAR_CELLS;
		}
	}
	for (int side = 0; far && side < 6; side++)
		count = cut_off(corners, count, side / 2, side % 2 ? 1 : -1);

	for (int c = 2; c < count && status == GLUE_OK; c++)
	{
		float triangle[3][3];

		for (int i = 0; i < 3; i++)
		{
			triangle[0][i] = (float) corners[0][i];
			triangle[1][i] = (float) corners[c - 1][i];
			triangle[2][i] = (float) corners[c][i];
		}
		status = glue_add_triangle(oven, triangle, piece->rise);
	}
	return status;
}

/*
 * Look down for a floor that explains a height which Recast has rounded up to top: by
 * less than a layer, and by the floor's own rise over this many cells.
 */
static bool
find_floor(const Baker *baker, double x, double y, double top, int cells, double *z)
{
	const NavPlan *plan = baker->plan;
	double		   cell = plan->frame.cell;
	double		   a[3] = {baker->origin[0] + x * cell, baker->origin[1] + y * cell,
						   top + plan->layer};
	double		   b[3] = {a[0], a[1], top - plan->frame.headroom - 2 * plan->layer};
	BspHit		   hit;
	double		   run;
	double		   rise;

	if (!bsp_raycast(baker->walls, a, b, &hit))
		return false;
	*z = hit.at.point[2];
	run = hit.at.normal[2];
	rise = hypot(hit.at.normal[0], hit.at.normal[1]);
	return rise <= plan->max_gradient * run && *z >= baker->origin[2] &&
		   (top - *z - 1.01 * plan->layer) * run <= cells * cell * rise;
}

/*
 * The height of the ground at a point that Recast made.  Recast takes the highest
 * ground in the neighbouring cells, rounds that up to a layer, and adds one more.  We
 * go back to the face's own height, so that a plain floor is met exactly.  Beside a
 * step we stay at the upper level, because a path that floats is better than one that
 * sinks.
 */
static double
ground_at(const Baker *baker, const float point[3])
{
	const NavPlan *plan = baker->plan;
	double		   cell = plan->frame.cell;
	double		   top = greater(point[2] * cell - plan->layer, plan->layer);
	double		   z;

	top = baker->origin[2] + lesser(top, (GLUE_MAX_LAYER - 8) * cell);
	if (find_floor(baker, point[0], point[1], top, 2, &z))
		return z;
	for (int corner = 0; corner < 4; corner++)
	{
		if (find_floor(baker, point[0] + (corner & 1 ? 1 : -1),
					   point[1] + (corner & 2 ? 1 : -1), top, 0, &z))
			return z;
	}
	return top;
}

static void
draft_outline(const GlueBaked *baked, NavDraft *draft)
{
	CORE_ASSERT(baked->ncorners >= 0 && baked->ncorners <= baked->npoints);

	*draft = (NavDraft){.ncorners = baked->ncorners, .npoints = baked->npoints};
	for (int p = 0; p < baked->npoints; p++)
	{
		for (int i = 0; i < 2; i++)
			draft->xy[p][i] = (int32_t) lround(
				greater(lesser(baked->points[p][i], TILE_CELLS), 0) * NAV_SUBCELLS);
	}
}

/* Add a triangle, turned counter-clockwise, unless it is thinner than this. */
static void
draft_triangle(NavDraft *draft, const uint8_t corner[3], double least_width)
{
	int64_t area = nav_draft_area(draft, corner[0], corner[1], corner[2]);
	double	longest = 0;

	for (int c = 0; c < 3; c++)
	{
		const int32_t *a = draft->xy[corner[c]];
		const int32_t *b = draft->xy[corner[(c + 1) % 3]];

		longest = greater(longest, hypot(a[0] - b[0], a[1] - b[1]));
	}
	if (fabs((double) area) > least_width * longest)
	{
		uint8_t *triangle = draft->triangles[draft->ntriangles++];

		triangle[0] = corner[0];
		triangle[1] = corner[area > 0 ? 1 : 2];
		triangle[2] = corner[area > 0 ? 2 : 1];
	}
}

static void
draft_ground(const Baker *baker, const GlueBaked *baked, NavDraft *draft)
{
	for (int p = 0; p < baked->npoints; p++)
		draft->z[p] = ground_at(baker, baked->points[p]);

	for (int t = 0; t < baked->ntriangles; t++)
		draft_triangle(draft, baked->triangles[t], SLIVER);
	if (draft->ntriangles > 0)
		return;
	for (int c = 2; c < draft->ncorners; c++)
		draft_triangle(draft, (uint8_t[]){0, c - 1, c}, 0);
}

/*
 * The number that a polygon's neighbour will have.  Where an outline touches itself,
 * Recast may name a neighbour that does not name this polygon in turn.
 */
static uint16_t
renumber_neighbour(const GlueOven *oven, const GlueBaked *baked, int number, int edge,
				   const uint16_t *renumbered)
{
	const float *a = baked->points[edge];
	const float *b = baked->points[(edge + 1) % baked->ncorners];
	uint16_t	 neighbour = baked->neighbours[edge];
	GlueBaked	 other;

	if (neighbour == NO_NEIGHBOUR || neighbour == number)
		return NO_NEIGHBOUR;
	glue_get_baked(oven, neighbour, &other);
	for (int c = 0; c < other.ncorners; c++)
	{
		const float *from = other.points[c];
		const float *to = other.points[(c + 1) % other.ncorners];

		if (other.neighbours[c] == number && from[0] == b[0] && from[1] == b[1] &&
			to[0] == a[0] && to[1] == a[1])
			return renumbered[neighbour];
	}
	return NO_NEIGHBOUR;
}

/* Write a baked tile, without any polygon that Recast left flat or inside out. */
static NavStatus
write_tile(Baker *baker, const GlueOven *oven, int x, int y, int npolygons)
{
	uint16_t  renumbered[NAV_MAX_TILE_POLYGONS];
	int		  nkept = 0;
	GlueBaked baked;
	NavDraft  draft;

	if (npolygons > NAV_MAX_TILE_POLYGONS)
		return NAV_TOO_INTRICATE;
	for (int p = 0; p < npolygons; p++)
	{
		glue_get_baked(oven, p, &baked);
		draft_outline(&baked, &draft);
		renumbered[p] = nav_draft_is_convex(&draft) ? nkept++ : NO_NEIGHBOUR;
	}
	if (nkept == 0)
		return NAV_OK;
	if (!nav_write_tile(&baker->writer, x, y, nkept))
		return NAV_TOO_INTRICATE;

	for (int p = 0; p < npolygons; p++)
	{
		baker->walls->host->poll();
		if (renumbered[p] == NO_NEIGHBOUR)
			continue;
		glue_get_baked(oven, p, &baked);
		draft_outline(&baked, &draft);
		draft_ground(baker, &baked, &draft);
		for (int c = 0; c < baked.ncorners; c++)
			draft.neighbours[c] = renumber_neighbour(oven, &baked, p, c, renumbered);
		nav_write_polygon(&baker->writer, &draft);
	}
	return baker->writer.out->size <= NAV_MAX_BYTES ? NAV_OK : NAV_TOO_INTRICATE;
}

static NavStatus
bake_tile(Baker *baker, int x, int y, const Piece *pieces, uint32_t count)
{
	const NavFrame *frame = &baker->plan->frame;
	GlueOven	   *oven;
	int				npolygons = 0;
	GlueStatus		status = glue_begin_tile(&baker->plan->rules, &oven);
	NavStatus		written;

	baker->origin[0] = frame->origin[0] + x * TILE_CELLS * frame->cell;
	baker->origin[1] = frame->origin[1] + y * TILE_CELLS * frame->cell;
	baker->origin[2] = frame->origin[2];
	for (uint32_t i = 0; i < count && status == GLUE_OK; i++)
	{
		baker->walls->host->poll();
		status = add_piece(baker, oven, &pieces[i]);
	}
	if (status == GLUE_OK)
		status = glue_bake_tile(oven, &npolygons);
	if (status != GLUE_OK)
		return nav_status_of(status);

	written = write_tile(baker, oven, x, y, npolygons);
	glue_end_tile(oven);
	return written;
}

/*
 * Append a level's mesh to some bytes, in the form of format.c.  Memory comes from the
 * walls' host, which after a failure must free it.
 */
NavStatus
nav_bake(const Bsp *walls, const NavPlan *plan, NavBytes *out)
{
	Baker	  baker = {.walls = walls, .plan = plan};
	size_t	  nfaces = walls->header->nfaces;
	Piece	 *all = walls->host->resize(NULL, 3 * nfaces * sizeof(Piece));
	Piece	 *row = all + nfaces;
	Piece	 *tile = row + nfaces;
	uint32_t  nall = list_pieces(&baker, all);
	NavStatus status = NAV_OK;

	nav_write_begin(&baker.writer, out, walls->host);
	for (int y = 0; y < plan->frame.grid[1] && status == NAV_OK; y++)
	{
		uint32_t nrow = select_pieces(all, nall, 1, y, row);

		for (int x = 0; x < plan->frame.grid[0] && status == NAV_OK; x++)
		{
			uint32_t ntile = select_pieces(row, nrow, 0, x, tile);

			walls->host->poll();
			if (ntile > 0 && tile[0].rise > 0)
				status = bake_tile(&baker, x, y, tile, ntile);
		}
	}
	walls->host->release(all);

	if (status != NAV_OK)
		return status;
	if (baker.writer.ntiles == 0)
		return NAV_NO_ROOM;
	nav_write_end(&baker.writer, &plan->frame);
	return NAV_OK;
}
