/*
 * bsp_fuzz.c
 *		The stored and portable forms of a tree, and the builder behind them.
 *
 * A checksum would stop nearly every input at the door.  So besides being read
 * as it is, the input describes faces, and changes to their image, whose
 * checksum is then made right again.  Rays must never leave the image, and if it
 * passes bsp_check(), they must agree with brute force.
 */
#include "../unit/scene.h"

typedef struct Input
{
	const uint8_t *next;
	const uint8_t *end;
	uint32_t	   filler;
	unsigned	   scales; /* how many are in use; the extreme ones are slow */
} Input;

/* Past its end, the input goes on pseudo-randomly, so even a short one is a scene. */
static unsigned
next_byte(Input *in)
{
	in->filler = in->filler * 1664525 + 1013904223;
	return in->next < in->end ? *in->next++ : in->filler >> 25;
}

/* Mostly a small grid, so that things coincide, but at five scales. */
static void
next_point(Input *in, double point[3])
{
	static const double units[] = {1, 1, 1, 1, 0.1, 5e-324, 1e-40, 6e148};

	for (int i = 0; i < 3; i++)
	{
		unsigned byte = next_byte(in);

		point[i] = ((int) (byte % 32) - 16) * units[byte / 32 % in->scales] + 0.0;
	}
}

static void
cast_rays(const Bsp *bsp, Input in, bool sound)
{
	for (int r = 0; r < 4; r++)
	{
		double a[3];
		double b[3];
		BspHit hit;
		bool   expected = false;
		bool   blocks;

		next_point(&in, a);
		next_point(&in, b);
		blocks = bsp_blocks(bsp, a, b);
		if (bsp_raycast(bsp, a, b, &hit) != blocks && sound)
			abort();
		for (uint32_t f = 0; f < bsp->header->nfaces && sound; f++)
			expected |= face_blocks(&bsp->faces[f].face, a, b);
		if (sound && blocks != expected)
			abort();
	}
}

static void
try_image(BspHeader *image, size_t size, Input rays)
{
	Bsp bsp;

	if (bsp_open(&bsp, image, size, &scene_host) != NULL)
		return;
	image->checksum = bsp_checksum(image);
	cast_rays(&bsp, rays, bsp_check(&bsp) == NULL);
}

static bool
try_portable(const unsigned char *bytes, size_t size)
{
	Scene scene = {0};
	bool  read =
		bsp_import(bytes, size, &scene_host, &scene.faces, &scene.count) == NULL;

	for (uint32_t f = 0; read && f < scene.count; f++)
	{
		if (!face_is_valid(&scene.faces[f].face))
			abort();
	}
	free(scene.faces);
	return read;
}

static void
try_export(const Bsp *bsp, bool sound)
{
	unsigned char *bytes = scene_resize(NULL, bsp_export_size(bsp));

	bsp_export(bsp, bytes);
	if (!try_portable(bytes, bsp_export_size(bsp)) && sound)
		abort();
	free(bytes);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Input	   in = {data, data + size, (uint32_t) size, size % 32 == 0 ? 8 : 5};
	size_t	   places[3];
	uint8_t	   values[3];
	Scene	   scene = {0};
	BspHeader *image = memcpy(scene_resize(NULL, size + 1), data, size);
	size_t	   image_size;
	Bsp		   bsp;

	(void) try_portable(data, size);
	try_image(image, size, in);
	free(image);

	for (int i = 0; i < 3; i++)
	{
		places[i] = next_byte(&in) << 8;
		places[i] |= next_byte(&in);
		values[i] = (uint8_t) next_byte(&in);
	}
	for (unsigned count = next_byte(&in) % 24; count > 0; count--)
	{
		double corner[3][3];

		for (int c = 0; c < 3; c++)
			next_point(&in, corner[c]);
		scene_add(&scene, corner[0], corner[1], corner[2]);
	}
	bsp = scene_build(&scene);
	if (bsp_check(&bsp) != NULL)
		abort();
	cast_rays(&bsp, in, true);
	try_export(&bsp, true);

	image = (BspHeader *) bsp.header;
	image_size = bsp_size(image);
	for (int i = 0; i < 3; i++)
		((uint8_t *) image)[places[i] % image_size] ^= values[i];
	try_image(image, image_size, in);
	if (bsp_open(&bsp, image, image_size, &scene_host) == NULL)
		try_export(&bsp, false);

	free(image);
	free(scene.faces);
	return 0;
}
