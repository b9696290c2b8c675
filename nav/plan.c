/*
 * plan.c
 *		Lay a grid of cells and layers over a level, or refuse to.
 *
 * This takes one pass over the faces, so a level past a limit is refused before any
 * baking.  Only floors count toward the limits: a wall may reach anywhere.
 */
#include "core/base/contract.h"

#include "mesh.h"

/* The finest layers.  They cost nothing, but tall levels need coarser ones. */
#define LAYERS_PER_CELL 8

/* A length within this fraction of a limit is taken to be at it. */
#define ROUNDING 1e-9

/*
 * The bottom is this many layers below the lowest floor.  The fraction is odd so that
 * floors at round heights do not lie on the boundary between two layers.
 */
#define LAYERS_BELOW 1.37

/* Whatever the walker's slope, a face that is steeper than this is a wall. */
#define MAX_SLOPE 85

/* Recast's filters look this many cells further than the walker's radius. */
#define EXTRA_BORDER 3

/* Can the walker stand on this face?  If so, set its gradient: rise over run. */
bool
nav_is_floor(const NavPlan *plan, const Face *face, double *gradient)
{
	double u[3];
	double v[3];
	double up;

	for (int i = 0; i < 3; i++)
	{
		u[i] = face->corner[1][i] - face->corner[0][i];
		v[i] = face->corner[2][i] - face->corner[0][i];
	}
	up = u[0] * v[1] - u[1] * v[0];
	if (face->two_sided)
		up = fabs(up);
	if (up <= 0)
		return false;
	*gradient = hypot(u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2]) / up;
	return *gradient <= plan->max_gradient && face_has_area(face);
}

/*
 * The most layers by which a floor of this gradient differs from one cell to the next.
 */
int
nav_rise(const NavPlan *plan, double gradient)
{
	double layers = floor(gradient * plan->frame.cell / plan->layer * 1.001) + 1;

	return (int) lesser(layers, lesser(GLUE_MAX_RISE, plan->rules.headroom));
}

static int
tiles_across(const GeomBox *floors, int axis, double cell)
{
	return (int) ((floors->hi[axis] - floors->lo[axis]) / cell / TILE_CELLS) + 1;
}

/* The smallest cell that keeps the level and the walker within every limit. */
static double
least_cell(const GeomBox *floors, const NavWalker *walker)
{
	double width = floors->hi[0] - floors->lo[0];
	double depth = floors->hi[1] - floors->lo[1];
	double height = floors->hi[2] - floors->lo[2] + walker->headroom;
	double cell = greater(width, depth) / (NAV_MAX_SIDE_CELLS - 1);

	cell = greater(cell, height / NAV_MAX_HEIGHT_CELLS);
	cell =
		greater(cell, greater(walker->radius, walker->headroom) / NAV_MAX_WALKER_CELLS);
	for (int i = 0; i < 3; i++)
		cell = greater(cell, greater(fabs(floors->lo[i]), fabs(floors->hi[i])) /
								 (NAV_MAX_DISTANCE_CELLS / 2));
	cell = greater(cell, NAV_MIN_CELL);
	while (tiles_across(floors, 0, cell) * tiles_across(floors, 1, cell) >
		   NAV_MAX_TILES)
		cell *= 1.001;
	return cell;
}

/* A layer's height.  If it divides the climb, a step of just that height is climbed. */
static double
choose_layer(const GeomBox *floors, const NavWalker *walker, double climb)
{
	double height = floors->hi[2] - floors->lo[2] + walker->headroom;
	double least = walker->cell / LAYERS_PER_CELL;

	least = greater(least, height / NAV_MAX_HEIGHT_CELLS);
	least = greater(least, walker->headroom / NAV_MAX_WALKER_CELLS);
	return climb >= least ? climb / floor(climb / least) : least;
}

/*
 * Over two cells, a walker must be able to rise as the steepest floor does.  On stairs
 * with short treads it must take two steps, unless they are steeper than its slope.
 */
static int
choose_stride(const NavPlan *plan, double steepest)
{
	int climb = plan->rules.climb;
	int stairs = climb + (int) lesser(climb, 2 * nav_rise(plan, plan->max_gradient));

	return (int) greater(stairs, 2 * nav_rise(plan, steepest));
}

NavStatus
nav_plan(const Bsp *walls, const NavWalker *walker, NavPlan *plan)
{
	GeomBox floors = geom_box_empty();
	double	steepest = 0;

	/*
	 * Recast cannot tell which floor is meant by a step that is higher than the walker.
	 */
	double climb = lesser(walker->climb, walker->headroom);

	CORE_ASSERT(walker->radius >= 0 && walker->headroom > 0 && walker->climb >= 0);
	CORE_ASSERT(walker->slope >= 0 && walker->slope <= 90);
	CORE_ASSERT(walker->cell > 0 && walker->cell <= NAV_MAX_CELL);

	plan->max_gradient =
		tan(lesser(walker->slope, MAX_SLOPE) * (M_PI / 180)) * (1 + ROUNDING) +
		ROUNDING;
	for (uint32_t f = 0; f < walls->header->nfaces; f++)
	{
		const Face *face = &walls->faces[f].face;
		double		gradient;

		host_poll_at(walls->host, f);
		if (!nav_is_floor(plan, face, &gradient))
			continue;
		steepest = greater(steepest, gradient);
		for (int c = 0; c < 3; c++)
			geom_box_extend(&floors, face->corner[c], face->corner[c]);
	}
	if (floors.lo[0] > floors.hi[0])
		return NAV_NO_FLOOR;

	plan->least_cell = least_cell(&floors, walker);
	if (walker->cell < plan->least_cell)
		return NAV_CELL_TOO_SMALL;

	plan->layer = choose_layer(&floors, walker, climb);
	plan->frame = (NavFrame){.origin = {floors.lo[0], floors.lo[1],
										floors.lo[2] - LAYERS_BELOW * plan->layer},
							 .cell = walker->cell,
							 .headroom = walker->headroom,
							 .climb = climb,
							 .grid = {tiles_across(&floors, 0, walker->cell),
									  tiles_across(&floors, 1, walker->cell)}};

	/* A floor's last cell may overhang its edge, so at least that one is always cut. */
	plan->rules.radius =
		(int) greater(ceil(walker->radius / walker->cell - ROUNDING), 1);
	plan->rules.border = plan->rules.radius + EXTRA_BORDER;
	plan->rules.layer = (float) (plan->layer / walker->cell);
	plan->rules.headroom = (int) greater(walker->headroom / plan->layer + ROUNDING, 1);
	plan->rules.climb = (int) (climb / plan->layer + ROUNDING);
	plan->rules.stride = choose_stride(plan, steepest);
	return NAV_OK;
}
