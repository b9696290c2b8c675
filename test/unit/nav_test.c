/*
 * nav_test.c
 *		Meshes when memory runs out or bytes are damaged, and nearest places.
 */
#include "nav_scene.h"

static void
random_point(double point[3], double lo, double hi)
{
	for (int i = 0; i < 3; i++)
		point[i] = random_between(lo, hi);
}

static NavStatus
load_yard(NavMesh *mesh)
{
	NavBytes  bytes;
	NavStatus status = bake_yard(&bytes);

	if (status != NAV_OK)
		return status;
	CHECK(nav_read(bytes.data, bytes.size, &listed_host, mesh) == NULL);
	return nav_connect(mesh, &listed_host);
}

/* So a build's memory does not grow with its tiles. */
static void
baking_frees_all_but_its_result(void)
{
	NavBytes bytes;

	scene_polls = 0;
	CHECK(bake_yard(&bytes) == NAV_OK);
	CHECK(release_all() == 1);
	CHECK(scene_polls > 2);
}

/* Both libraries would use a null pointer after some of these. */
static void
any_allocation_may_fail(void)
{
	NavMesh mesh;
	long	total;

	glue_allocations = 0;
	CHECK(load_yard(&mesh) == NAV_OK);
	total = glue_allocations;
	CHECK(total > 100);
	for (failing_allocation = 1; failing_allocation <= total; failing_allocation++)
	{
		(void) release_all();
		glue_allocations = 0;
		CHECK(load_yard(&mesh) == NAV_OUT_OF_MEMORY);
	}
	failing_allocation = 0;
	(void) release_all();
}

/* The checksum refuses each change.  With a forged one, it is refused or harmless. */
static void
any_byte_may_be_damaged(void)
{
	NavBytes	   bytes;
	unsigned char *whole;
	int			   refused = 0;
	int			   accepted = 0;

	if (!CHECK(bake_yard(&bytes) == NAV_OK))
		return;
	whole = memcpy(scene_resize(NULL, bytes.size), bytes.data, bytes.size);
	for (size_t i = 0; i < bytes.size; i++)
	{
		unsigned char *copy =
			memcpy(listed_resize(NULL, bytes.size), whole, bytes.size);
		NavMesh mesh;
		double	a[3];
		double	b[3];

		copy[i] ^= 1 << random_below(8);
		CHECK(nav_read(copy, bytes.size, &listed_host, &mesh) != NULL);
		nav_seal(copy, bytes.size);
		if (nav_read(copy, bytes.size, &listed_host, &mesh) != NULL)
			refused++;
		else if (CHECK(nav_connect(&mesh, &listed_host) == NAV_OK))
		{
			random_point(a, 0, 1);
			random_point(b, 0, 1);
			CHECK(search_everything(&mesh, a, b));
			accepted++;
		}

		copy = memcpy(listed_resize(NULL, i), whole, i);
		if (i >= NAV_HEADER_SIZE)
			nav_seal(copy, i);
		CHECK(nav_read(copy, i, &listed_host, &mesh) != NULL);
		(void) release_all();
	}
	CHECK(refused > 100 && accepted > 100);
	free(whole);
}

/* The least distance from p to a fine grid of points on every triangle. */
static double
sampled_distance(const NavMesh *mesh, const double p[3], int steps)
{
	double least = INFINITY;

	for (uint32_t n = 0; n < mesh->npolygons; n++)
	{
		const NavPolygon *polygon = &mesh->polygons[n];
		double(*points)[3] = &mesh->points[polygon->first_point];

		for (int t = 0; t < polygon->ntriangles; t++)
		{
			const uint8_t *corner = mesh->triangles[polygon->first_triangle + t];

			for (int u = 0; u <= steps; u++)
			{
				for (int v = 0; u + v <= steps; v++)
				{
					double q[3];

					for (int i = 0; i < 3; i++)
						q[i] = (points[corner[0]][i] * u + points[corner[1]][i] * v +
								points[corner[2]][i] * (steps - u - v)) /
							   steps;
					least = lesser(least, geom_distance(p, q));
				}
			}
		}
	}
	return least;
}

static void
no_point_is_nearer_than_the_nearest(void)
{
	NavMesh mesh;

	if (!CHECK(load_yard(&mesh) == NAV_OK))
		return;
	for (int round = 0; round < 200; round++)
	{
		double	 p[3];
		NavPlace place;
		double	 distance;

		random_point(p, -10, round % 2 ? 15 : 60);
		if (!CHECK(nav_nearest(&mesh, p, INFINITY, NAV_ANY_ISLAND, &place)))
			continue;
		distance = geom_distance(p, place.point);
		CHECK(distance <= sampled_distance(&mesh, p, 10) + 1e-9);
		CHECK(nav_is_over(&mesh, place.polygon, place.point));
		CHECK(fabs(nav_height(&mesh, place.polygon, place.point) - place.point[2]) <
			  1e-6);
		CHECK(nav_nearest(&mesh, p, distance, NAV_ANY_ISLAND, &place));
		CHECK(!nav_nearest(&mesh, p, distance * 0.999, NAV_ANY_ISLAND, &place));
	}
	(void) release_all();
}

int
main(void)
{
	RUN(baking_frees_all_but_its_result);
	RUN(any_allocation_may_fail);
	RUN(any_byte_may_be_damaged);
	RUN(no_point_is_nearer_than_the_nearest);
	return check_done();
}
