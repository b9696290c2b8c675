/*
 * bsp_fuzz.c
 *		The stored and portable forms of a tree, and the builder behind them.
 *
 * A checksum would stop nearly every input at the door.  So besides being read as it
 * is, the input describes faces, and changes to their image, whose checksum is then
 * made right again.  Rays must never leave the image, and if it passes bsp_check(),
 * they must agree with brute force.  So must bodies, and a walk must take none deeper
 * into a face.
 */
#include "../unit/scene.h"
#include "core/bsp/bsp_body.h"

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

/* Bodies must stay inside any image.  In a sound one, their answers are checked too. */
static void
move_bodies(const Bsp *bsp, Input in, bool sound)
{
	BspSet set = {bsp, 1};
	double a[3];
	double b[3];
	Body   body = {next_byte(&in) % 8 * 0.5, next_byte(&in) % 4};
	Gait   gait = {next_byte(&in) % 4, next_byte(&in) % 7 * 15, next_byte(&in) % 3};
	double expected = INFINITY;
	double tolerance = in.scales > 5 ? 1e140 : 1e-9;
	double before;
	double after;
	BspHit hit;
	Vec3   end;

	next_point(&in, a);
	next_point(&in, b);
	(void) bsp_ground(&set, a[0], a[1], a[2], -INFINITY, &before);
	(void) bsp_nearest(&set, vec3_load(a), body.height, INFINITY, &before);
	if (bsp_sweep_hit(&set, body, a, b, &hit) && sound &&
		!(hit.at.fraction >= 0 && hit.at.fraction <= 1))
		abort();
	end = bsp_walk(&set, body, gait, vec3_load(a),
				   (Vec3){b[0], b[1], next_byte(&in) % 2 * b[2]});
	if (!sound)
		return;

	for (uint32_t f = 0; f < bsp->header->nfaces; f++)
	{
		if (face_has_area(&bsp->faces[f].face))
			expected = fmin(
				expected, gap_distance(&bsp->faces[f].face, vec3_load(a), body.height));
	}
	(void) bsp_nearest(&set, end, body.height, INFINITY, &after);
	if (fabs(before - expected) > tolerance || !isfinite(vec3_magnitude(end)) ||
		!(after >= fmin(before, body.radius) - tolerance))
		abort();
}

static void
try_image(BspHeader *image, size_t size, Input rays)
{
	Bsp	 bsp;
	bool sound;

	if (bsp_open(&bsp, image, size, &scene_host) != NULL)
		return;
	image->checksum = bsp_checksum(image);
	sound = bsp_check(&bsp) == NULL;
	cast_rays(&bsp, rays, sound);
	move_bodies(&bsp, rays, false);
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
	move_bodies(&bsp, in, true);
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
