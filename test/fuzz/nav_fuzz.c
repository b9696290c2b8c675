/*
 * nav_fuzz.c
 *		The portable form of a navigation mesh, the searches, and the baker.
 *
 * A checksum would stop nearly every input at the door.  So besides being read as it
 * is, the input describes changes to a good mesh, or a mesh of its own, or a level to
 * bake.  Every search is then run on whatever nav_read() accepts.
 */
#include "../unit/nav_scene.h"

typedef struct Input
{
	const uint8_t *next;
	const uint8_t *end;
	uint32_t	   filler;
} Input;

/* Past its end, the input goes on pseudo-randomly. */
static unsigned
next_byte(Input *in)
{
	in->filler = in->filler * 1664525 + 1013904223;
	return in->next < in->end ? *in->next++ : in->filler >> 24;
}

/* Returns whether the bytes are a mesh. */
static bool
try_bytes(const unsigned char *bytes, size_t size, Input *in)
{
	NavMesh mesh;

	if (nav_read(bytes, size, &listed_host, &mesh) != NULL)
		return false;
	if (nav_connect(&mesh, &listed_host) != NAV_OK)
		abort();
	for (int round = 0; round < 4; round++)
	{
		double ends[2][3];

		for (int i = 0; i < 6; i++)
			ends[i / 3][i % 3] = ((double) next_byte(in) - 32) / 192;
		if (!search_everything(&mesh, ends[0], ends[1]))
			abort();
	}
	return true;
}

static void
try_sealed(unsigned char *bytes, size_t size, Input *in)
{
	if (size >= NAV_HEADER_SIZE)
		nav_seal(bytes, size);
	(void) try_bytes(bytes, size, in);
}

static void
try_changes(Input *in)
{
	static NavBytes yard;
	unsigned char  *copy;

	if (yard.data == NULL)
	{
		if (bake_yard(&yard) != NAV_OK)
			abort();
		yard.data = memcpy(scene_resize(NULL, yard.size), yard.data, yard.size);
	}
	copy = memcpy(listed_resize(NULL, yard.size), yard.data, yard.size);
	for (unsigned count = next_byte(in) % 4 + 1; count > 0; count--)
	{
		size_t place = next_byte(in) << 8;

		place |= next_byte(in);
		copy[place % yard.size] = (unsigned char) next_byte(in);
	}
	try_sealed(copy, yard.size, in);
}

/* A clockwise triangle on a coarse grid, so that edges are often shared. */
static bool
next_triangle(Input *in, NavDraft *draft)
{
	draft->ncorners = draft->npoints = 3;
	draft->ntriangles = 1;
	for (int c = 0; c < 3; c++)
	{
		unsigned byte = next_byte(in);

		draft->xy[c][0] = (int32_t) (byte % 3) * TILE_CELLS * NAV_SUBCELLS / 2;
		draft->xy[c][1] = (int32_t) (byte / 3 % 3) * TILE_CELLS * NAV_SUBCELLS / 2;
		draft->z[c] = byte / 9 % 8;
		draft->neighbours[c] = NO_NEIGHBOUR;
		draft->triangles[0][c] = (uint8_t) (2 - c);
	}
	return nav_draft_is_convex(draft);
}

static void
join_shared_edges(NavDraft *drafts, int a, int b)
{
	for (int i = 0; i < 9; i++)
	{
		int j = i / 3;
		int k = i % 3;

		if (drafts[a].neighbours[j] == NO_NEIGHBOUR &&
			drafts[b].neighbours[k] == NO_NEIGHBOUR &&
			memcmp(drafts[a].xy[j], drafts[b].xy[(k + 1) % 3], sizeof(int32_t[2])) ==
				0 &&
			memcmp(drafts[a].xy[(j + 1) % 3], drafts[b].xy[k], sizeof(int32_t[2])) == 0)
		{
			drafts[a].neighbours[j] = (uint16_t) b;
			drafts[b].neighbours[k] = (uint16_t) a;
		}
	}
}

/* Four tiles of overlapping and folded triangles, such as Recast would never make. */
static void
try_tangle(Input *in)
{
	static NavDraft drafts[32];
	NavBytes		bytes = {0};
	NavWriter		writer;

	nav_write_begin(&writer, &bytes, &listed_host);
	for (int tile = 0; tile < 4; tile++)
	{
		int count = (int) (next_byte(in) % 32) + 1;

		for (int p = 0; p < count; p++)
		{
			while (!next_triangle(in, &drafts[p]))
				;
			for (int q = 0; q < p; q++)
				join_shared_edges(drafts, p, q);
		}
		(void) nav_write_tile(&writer, tile % 2, tile / 2, count);
		for (int p = 0; p < count; p++)
			nav_write_polygon(&writer, &drafts[p]);
	}
	nav_write_end(&writer, &(NavFrame){{0, 0, 0}, 1, 4, 1, {2, 2}});
	if (!try_bytes(bytes.data, bytes.size, in))
		abort();
}

/* Whatever the level, Recast must survive it, and what it makes must be readable. */
static void
try_level(Input *in)
{
	static const double units[] = {1, 1, 1, 1, 1, 0.37, 0.1, 1e140};
	Scene				scene = {0};
	NavWalker			walker = {.cell = 0.4};
	NavBytes			bytes;
	NavStatus			status;

	walker.radius = next_byte(in) % 4 * 0.4;
	walker.headroom = next_byte(in) % 8 * 0.5 + 0.01;
	walker.climb = next_byte(in) % 8 * 0.3;
	walker.slope = next_byte(in) % 7 * 15;
	for (unsigned count = next_byte(in) % 40 + 1; count > 0; count--)
	{
		double corner[3][3];

		for (int i = 0; i < 9; i++)
		{
			unsigned byte = next_byte(in);
			double	 unit = units[byte / 32 % (count % 8 == 0 ? 8 : 7)];

			corner[i / 3][i % 3] = byte % 32 * unit * (i % 3 == 2 ? 0.25 : 1);
		}
		scene_add(&scene, corner[0], corner[1], corner[2]);
	}
	status = bake_scene(&scene, &walker, &bytes);
	if (status == NAV_FAILED ||
		(status == NAV_OK && !try_bytes(bytes.data, bytes.size, in)))
		abort();
	free(scene.faces);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Input	 in = {data, data + size, (uint32_t) size};
	unsigned kind = next_byte(&in);

	try_sealed(memcpy(listed_resize(NULL, size), data, size), size, &(Input){0});

	/* Baking is a hundred times slower than the rest. */
	if (kind == 0xff)
		try_level(&in);
	else if (kind % 2 == 0)
		try_changes(&in);
	else
		try_tangle(&in);
	(void) release_all();
	return 0;
}
