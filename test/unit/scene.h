/*
 * scene.h
 *		Sets of faces, and a Host, for the tests and benchmarks of walls.
 */
#ifndef PLANETREE_SCENE_H
#define PLANETREE_SCENE_H

#include <string.h>

#include "check.h"
#include "core/bsp/bsp.h"
#include "core/text/obj.h"

typedef struct Scene
{
	BspFace *faces;
	uint32_t count;
	size_t	 capacity;
} Scene;

static long scene_polls;
static long scene_damage;

static inline void *
scene_resize(void *block, size_t size)
{
	void *resized = realloc(block, size);

	if (resized == NULL)
		abort();
	return resized;
}

static inline void
scene_poll(void)
{
	scene_polls++;
}

static inline void
scene_damaged(void)
{
	scene_damage++;
}

static const Host scene_host = {scene_resize, free, scene_poll, scene_damaged};

/* Add a two-sided face, numbered from 1.  This is a PolygonEmit. */
static inline void
scene_add(void *arg, const double a[3], const double b[3], const double c[3])
{
	Scene *scene = arg;

	scene->faces = host_reserve(&scene_host, scene->faces, &scene->capacity,
								scene->count + 1, sizeof(BspFace));
	scene->faces[scene->count] = (BspFace){face_make(a, b, c, true), scene->count + 1};
	scene->count++;
}

/* A closed block around a center, turned about z. */
static inline void
scene_add_block(Scene *scene, const double center[3], const double half[3],
				double angle)
{
	static const int sides[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
									{2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
	double			 corner[8][3];

	for (int c = 0; c < 8; c++)
	{
		double x = c & 1 ? half[0] : -half[0];
		double y = c & 2 ? half[1] : -half[1];

		corner[c][0] = center[0] + x * cos(angle) - y * sin(angle);
		corner[c][1] = center[1] + x * sin(angle) + y * cos(angle);
		corner[c][2] = center[2] + (c & 4 ? half[2] : -half[2]);
	}
	for (int s = 0; s < 6; s++)
	{
		scene_add(scene, corner[sides[s][0]], corner[sides[s][1]], corner[sides[s][2]]);
		scene_add(scene, corner[sides[s][0]], corner[sides[s][2]], corner[sides[s][3]]);
	}
}

/* Houses at a fixed density, a third of them at an angle, until there are count faces. */
static inline Scene
scene_town(uint32_t count)
{
	Scene  scene = {0};
	double width = 10 * sqrt(count);

	while (scene.count + 12 <= count)
	{
		double half[3] = {random_between(2, 10), random_between(2, 10),
						  random_between(2, 10)};
		double center[3] = {random_between(0, width), random_between(0, width),
							half[2]};

		scene_add_block(&scene, center, half,
						random_below(3) == 0 ? random_between(0, 3) : 0);
	}
	return scene;
}

/* Read a file in $PLANETREE_DATA.  The scene is empty if that is not set. */
static inline Scene
scene_load(const char *name, bool y_up)
{
	const char *directory = getenv("PLANETREE_DATA");
	Scene		scene = {0};
	ObjOptions	options = {y_up, true, scene_add, &scene};
	ObjError	error;
	char		path[4096];
	char	   *text;
	size_t		size;
	FILE	   *file;

	if (directory == NULL || *directory == '\0')
		return scene;
	snprintf(path, sizeof(path), "%s/%s", directory, name);
	file = fopen(path, "rb");
	if (file == NULL || fseek(file, 0, SEEK_END) != 0)
	{
		perror(path);
		exit(1);
	}
	size = (size_t) ftell(file);
	text = scene_resize(NULL, size);
	rewind(file);
	if (fread(text, 1, size, file) != size ||
		!obj_read(text, size, &options, &scene_host, &error))
		abort();
	fclose(file);
	free(text);
	return scene;
}

/* The caller frees the header. */
static inline Bsp
scene_build(const Scene *scene)
{
	BspHeader *image = bsp_build(scene->faces, scene->count, &scene_host);
	Bsp		   bsp;

	if (bsp_open(&bsp, image, bsp_size(image), &scene_host) != NULL)
		abort();
	return bsp;
}

static inline GeomBox
scene_bounds(const BspFace *faces, uint32_t count)
{
	GeomBox box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

	for (uint32_t f = 0; f < count; f++)
	{
		for (int i = 0; i < 9; i++)
		{
			box.lo[i % 3] = fmin(box.lo[i % 3], faces[f].face.corner[i / 3][i % 3]);
			box.hi[i % 3] = fmax(box.hi[i % 3], faces[f].face.corner[i / 3][i % 3]);
		}
	}
	return box;
}

static inline void
random_point_in(const GeomBox *box, double point[3])
{
	for (int i = 0; i < 3; i++)
		point[i] = random_between(box->lo[i], box->hi[i]);
}

#endif /* PLANETREE_SCENE_H */
