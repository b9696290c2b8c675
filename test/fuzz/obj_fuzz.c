/*
 * obj_fuzz.c
 *		Any text gives valid faces, no more than it has room for, or a located fault.
 */
#include "../unit/scene.h"

static void
count_face(void *arg, const double a[3], const double b[3], const double c[3])
{
	Face face = face_make(a, b, c, true);

	if (!face_is_valid(&face))
		abort();
	++*(size_t *) arg;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t	   faces = 0;
	ObjOptions options = {size % 2, size % 3 > 0, count_face, &faces};
	ObjFault   fault;

	if (!obj_read((const char *) data, size, &options, &scene_host, &fault) &&
		(fault.detail == NULL || fault.offset >= size || fault.line < 1 ||
		 fault.line > fault.offset + 1))
		abort();
	if (faces > size / 2)
		abort();
	return 0;
}
