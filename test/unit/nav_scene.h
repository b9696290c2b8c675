/*
 * nav_scene.h
 *		Memory like the server's, and a small level, for the tests of planetree_nav.
 *
 * Every block is on a list, so that all can be freed after a failure.
 */
#ifndef PLANETREE_NAV_SCENE_H
#define PLANETREE_NAV_SCENE_H

#include "mesh.h"
#include "scene.h"

typedef struct Block
{
	struct Block *previous;
	struct Block *next;
} Block;

static Block blocks = {&blocks, &blocks};

/* Recast's or Detour's allocation of this number fails.  They are counted from 1. */
static long failing_allocation;
static long glue_allocations;

static inline void
unlink_block(Block *block)
{
	block->previous->next = block->next;
	block->next->previous = block->previous;
}

static inline void *
listed_resize(void *data, size_t size)
{
	Block *block = data != NULL ? (Block *) data - 1 : NULL;

	if (block != NULL)
		unlink_block(block);
	block = scene_resize(block, sizeof(Block) + size);
	*block = (Block){&blocks, blocks.next};
	blocks.next = blocks.next->previous = block;
	return block + 1;
}

static inline void
listed_release(void *data)
{
	if (data == NULL)
		return;
	unlink_block((Block *) data - 1);
	free((Block *) data - 1);
}

/* Free every block, and return their number. */
static inline int
release_all(void)
{
	int count = 0;

	for (Block *block = blocks.next, *next; block != &blocks; block = next, count++)
	{
		next = block->next;
		free(block);
	}
	blocks = (Block){&blocks, &blocks};
	return count;
}

static const Host listed_host = {listed_resize, listed_release, scene_poll, abort};

void *
glue_allocate(size_t size)
{
	return ++glue_allocations == failing_allocation ? NULL : listed_resize(NULL, size);
}

void
glue_release(void *block)
{
	listed_release(block);
}

/* Bake a scene's faces.  The bytes are on the list. */
static inline NavStatus
bake_scene(Scene *scene, const NavWalker *walker, NavBytes *bytes)
{
	Bsp		  walls = scene_build(scene);
	NavPlan	  plan;
	NavStatus status;

	walls.host = &listed_host;
	*bytes = (NavBytes){0};
	status = nav_plan(&walls, walker, &plan);
	if (status == NAV_OK)
		status = nav_bake(&walls, &plan, bytes);
	free((void *) walls.header);
	return status;
}

/* Two tiles of a yard, with a turned pillar, a step, and a ramp up to a deck. */
static inline NavStatus
bake_yard(NavBytes *bytes)
{
	Scene	  scene = {0};
	NavStatus status;

	scene_add_block(&scene, (double[]){20, 6, -1}, (double[]){20, 6, 1}, 0);
	scene_add_block(&scene, (double[]){8, 6, 2}, (double[]){2, 2, 2}, 0.5);
	scene_add_block(&scene, (double[]){36, 3, 0}, (double[]){4, 3, 0.3}, 0);
	scene_add_block(&scene, (double[]){30, 9, 2.9}, (double[]){6, 3, 0.1}, 0);
	scene_add(&scene, (double[]){14, 4, 0}, (double[]){24, 6, 3},
			  (double[]){24, 12, 3});
	scene_add(&scene, (double[]){14, 4, 0}, (double[]){24, 12, 3},
			  (double[]){14, 12, 0});
	status = bake_scene(&scene, &(NavWalker){0.5, 2, 0.4, 45, 0.5}, bytes);
	free(scene.faces);
	return status;
}

static inline bool
near_mesh(const NavMesh *mesh, const double point[3])
{
	return geom_box_distance(&mesh->box, point) <= mesh->frame.cell;
}

/*
 * Run every search from a to b, which are given as fractions of the mesh's box.
 * Returns whether they kept the promises that hold for any mesh that nav_read()
 * accepts.
 */
static inline bool
search_everything(const NavMesh *mesh, const double a[3], const double b[3])
{
	const GeomBox *box = &mesh->box;
	double		   from[3];
	double		   to[3];
	NavPlace	   start;
	NavPlace	   goal;
	NavPlace	   place;
	NavPath		   path;
	bool		   good;

	for (int i = 0; i < 3; i++)
	{
		from[i] = box->lo[i] + (box->hi[i] - box->lo[i]) * a[i];
		to[i] = box->lo[i] + (box->hi[i] - box->lo[i]) * b[i];
	}
	if (!nav_locate(mesh, from, INFINITY, 0, &start) ||
		!nav_locate(mesh, to, INFINITY, 0, &goal))
		return false;

	nav_path(mesh, &start, &goal, &path);
	good =
		path.count > 0 && geom_distance(path.points[0], start.point) == 0 &&
		(!path.complete || geom_distance(path.points[path.count - 1], goal.point) == 0);
	for (int i = 0; i < path.count; i++)
		good &= near_mesh(mesh, path.points[i]);
	mesh->host->release(path.points);

	if (nav_random(mesh, from, geom_distance(from, to), path.count, 0, &place))
		good &= near_mesh(mesh, place.point) &&
				geom_distance(place.point, from) <= geom_distance(from, to) &&
				mesh->polygons[place.polygon].island ==
					mesh->polygons[start.polygon].island;
	return good;
}

#endif /* PLANETREE_NAV_SCENE_H */
