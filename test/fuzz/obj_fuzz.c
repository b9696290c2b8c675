/*
 * obj_fuzz.c
 *		Any text gives valid faces, no more than it has room for, or a located error.
 */
#include "../unit/scene.h"

static ObjPart part;

/* The sanitizer checks that the name is all in the text. */
static void
check_name(ObjName name)
{
	if (memchr(name.text, '\n', name.length) != NULL ||
		memchr(name.text, '\r', name.length) != NULL)
		abort();
}

static void
count_face(void *arg, const double a[3], const double b[3], const double c[3])
{
	Face face = face_make(a, b, c, true);

	if (!face_is_valid(&face))
		abort();
	check_name(part.object);
	check_name(part.group);
	check_name(part.material);
	++*(size_t *) arg;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t	   faces = 0;
	ObjOptions options = {size % 2, size % 3 > 0, count_face, &faces};
	ObjError   error;

	if (!obj_read_parts((const char *) data, size, &options, &part, &scene_host,
						&error) &&
		(error.detail == NULL || error.offset >= size || error.line < 1 ||
		 error.line > error.offset + 1))
		abort();
	if (faces > size / 2)
		abort();
	return 0;
}
