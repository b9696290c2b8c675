/*
 * rays.c
 *		Rays per second beside Embree, and how a build grows, as Markdown tables.
 *
 * Both sides get the same segments, one at a time on one thread, and take turns
 * so that a busy machine slows them alike.  Embree gets its best tree, and works
 * in single precision with whatever vector instructions the machine has.
 */
#include <embree3/rtcore.h>
#include <time.h>

#include "../../unit/scene.h"

#define RAYS 200000
#define ROUNDS 9

typedef struct Segment
{
	double a[3];
	double b[3];
} Segment;

static Segment segments[RAYS];

static double
now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double) time.tv_sec + (double) time.tv_nsec * 1e-9;
}

static RTCScene
embree_build(RTCDevice device, const Scene *scene)
{
	RTCScene	result = rtcNewScene(device);
	RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
	size_t		corners = 3 * (size_t) scene->count;
	float	   *vertices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0,
												   RTC_FORMAT_FLOAT3, 12, corners);
	unsigned   *indexes = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0,
												  RTC_FORMAT_UINT3, 12, scene->count);

	for (size_t c = 0; c < corners; c++)
	{
		indexes[c] = (unsigned) c;
		for (int i = 0; i < 3; i++)
			vertices[3 * c + i] = (float) scene->faces[c / 3].face.corner[c % 3][i];
	}
	rtcCommitGeometry(mesh);
	rtcAttachGeometry(result, mesh);
	rtcReleaseGeometry(mesh);
	rtcSetSceneBuildQuality(result, RTC_BUILD_QUALITY_HIGH);
	rtcCommitScene(result);
	return result;
}

static bool
embree_blocks(RTCScene scene, const double a[3], const double b[3])
{
	struct RTCIntersectContext context;
	struct RTCRay			   ray = {.org_x = (float) a[0],
									  .org_y = (float) a[1],
									  .org_z = (float) a[2],
									  .dir_x = (float) (b[0] - a[0]),
									  .dir_y = (float) (b[1] - a[1]),
									  .dir_z = (float) (b[2] - a[2]),
									  .tfar = 1,
									  .mask = ~0U};

	rtcInitIntersectContext(&context);
	rtcOccluded1(scene, &context, &ray);
	return ray.tfar < 0;
}

/*
 * A long segment joins any two points of the level.  A short one stays within a
 * twentieth of the level's size of a random corner, so it is where the detail is.
 */
static void
make_segments(const Bsp *bsp, bool long_ones)
{
	GeomBox bounds = scene_bounds(bsp->faces, bsp->header->nfaces);

	for (int r = 0; r < RAYS; r++)
	{
		const Face *face = &bsp->faces[random_below((int) bsp->header->nfaces)].face;
		GeomBox		box = bounds;

		for (int i = 0; i < 3 && !long_ones; i++)
		{
			double reach = (bounds.hi[i] - bounds.lo[i]) / 20;

			box.lo[i] = face->corner[0][i] - reach;
			box.hi[i] = face->corner[0][i] + reach;
		}
		random_point_in(&box, segments[r].a);
		random_point_in(&box, segments[r].b);
	}
}

static void
race(const char *name, const Bsp *bsp, RTCScene peer, bool long_ones)
{
	static bool ours[RAYS];
	static bool theirs[RAYS];
	double		our_time = INFINITY;
	double		their_time = INFINITY;
	int			blocked = 0;
	int			differ = 0;

	make_segments(bsp, long_ones);
	for (int round = 0; round < ROUNDS; round++)
	{
		double start = now();

		for (int r = 0; r < RAYS; r++)
			ours[r] = bsp_blocks(bsp, segments[r].a, segments[r].b);
		our_time = fmin(our_time, now() - start);

		start = now();
		for (int r = 0; r < RAYS; r++)
			theirs[r] = embree_blocks(peer, segments[r].a, segments[r].b);
		their_time = fmin(their_time, now() - start);
	}
	for (int r = 0; r < RAYS; r++)
	{
		blocked += ours[r];
		differ += ours[r] != theirs[r];
	}
	printf("| %s | %u | %s | %.0f%% | %.2f | %.2f | %.2f | %d |\n", name,
		   bsp->header->nfaces, long_ones ? "long" : "short", 100.0 * blocked / RAYS,
		   RAYS / our_time * 1e-6, RAYS / their_time * 1e-6, their_time / our_time,
		   differ);
}

static void
compare(RTCDevice device, const char *name, Scene scene)
{
	Bsp		 bsp;
	RTCScene peer;

	if (scene.count == 0)
		return;
	bsp = scene_build(&scene);
	peer = embree_build(device, &scene);
	race(name, &bsp, peer, true);
	race(name, &bsp, peer, false);
	rtcReleaseScene(peer);
	free((void *) bsp.header);
	free(scene.faces);
}

static void
grow(RTCDevice device, uint32_t count)
{
	Scene  scene = scene_town(count);
	double start = now();
	Bsp	   bsp = scene_build(&scene);
	double seconds = now() - start;

	start = now();
	rtcReleaseScene(embree_build(device, &scene));
	printf("| %u | %.0f | %.3f | %.2f | %.3f |\n", scene.count,
		   (double) bsp_size(bsp.header) / scene.count, seconds,
		   seconds / scene.count * 1e6, now() - start);
	free((void *) bsp.header);
	free(scene.faces);
}

int
main(void)
{
	RTCDevice device = rtcNewDevice("threads=1");

	printf("| level | faces | segments | blocked | planetree, M rays/s "
		   "| Embree, M rays/s | ratio | answers that differ |\n"
		   "|---|--:|---|--:|--:|--:|--:|--:|\n");
	compare(device, "oasago2", scene_load("openarena_oasago2.obj", false));
	compare(device, "dungeon", scene_load("recast_dungeon.obj", true));
	compare(device, "nav_test", scene_load("recast_nav_test.obj", true));
	compare(device, "generated town", scene_town(120000));

	printf("\n| faces in the town | bytes per face | build, s | microseconds per face "
		   "| Embree's build, s |\n|--:|--:|--:|--:|--:|\n");
	for (uint32_t count = 12000; count <= 1200000; count *= 10)
		grow(device, count);
	rtcReleaseDevice(device);
	return 0;
}
