/*
 * bsp_format.c
 *		Open a stored image, and convert it to and from the portable form.
 *
 * The portable form, used by dumps and clients, holds the faces and no tree.
 * Its reader builds one, so no tree ever comes from outside, and a dump does not
 * depend on the layout of an image.  All numbers in it are big-endian:
 *
 *	 4 bytes	"PBSP"
 *	 4 bytes	version
 *	 4 bytes	number of faces
 *	81 bytes	for each face: id, nine coordinates, and 1 if two-sided or else 0
 *	 8 bytes	checksum of all that
 */
#include <string.h>

#include "core/base/contract.h"
#include "core/base/portable.h"
#include "core/bsp/bsp.h"

#define PORTABLE_MAGIC 0x50425350
#define PORTABLE_VERSION 1
#define PORTABLE_HEAD 12
#define PORTABLE_FACE 81
#define PORTABLE_TAIL 8

#define TOO_SHORT "The value is cut short."
#define TOO_LONG "The value is longer than its header says."
#define BAD_VERSION "The value has a format version that this planetree does not know."
#define BAD_CHECKSUM "The checksum does not match the contents."
#define TOO_MANY "The header claims more than a tree can hold."

/* The size in bytes of the image that has this header. */
size_t
bsp_size(const BspHeader *header)
{
	return sizeof(BspHeader) + header->nfaces * sizeof(BspFace) +
		   header->nnodes * sizeof(BspNode) + header->nrefs * sizeof(uint32_t);
}

/* The checksum that the header should hold.  The whole image must follow the header. */
uint64_t
bsp_checksum(const BspHeader *header)
{
	size_t start = offsetof(BspHeader, nfaces);

	return checksum((const unsigned char *) header + start, bsp_size(header) - start);
}

/*
 * Check that an image is as long as its header says, and find its parts.  The image
 * must be aligned for a double, and must outlive *bsp.
 */
const char *
bsp_open(Bsp *bsp, const void *image, size_t size, const Host *host)
{
	const BspHeader *header = image;

	CORE_ASSERT((uintptr_t) image % __alignof__(BspHeader) == 0);

	if (size < sizeof(BspHeader))
		return TOO_SHORT;
	if (header->version != BSP_VERSION)
		return BAD_VERSION;
	if (header->nfaces > BSP_MAX_FACES ||
		(uint64_t) header->nnodes * sizeof(BspNode) +
				(uint64_t) header->nrefs * sizeof(uint32_t) >
			(uint64_t) header->nfaces * BSP_TREE_BYTES_PER_FACE)
		return TOO_MANY;
	if (size != bsp_size(header))
		return size < bsp_size(header) ? TOO_SHORT : TOO_LONG;

	bsp->header = header;
	bsp->faces = (const BspFace *) (header + 1);
	bsp->nodes = (const BspNode *) (bsp->faces + header->nfaces);
	bsp->refs = (const uint32_t *) (bsp->nodes + header->nnodes);
	bsp->host = host;
	return NULL;
}

const char *
bsp_verify(const Bsp *bsp)
{
	return bsp_checksum(bsp->header) == bsp->header->checksum ? NULL : BAD_CHECKSUM;
}

static size_t
portable_size(uint32_t count)
{
	return PORTABLE_HEAD + (size_t) count * PORTABLE_FACE + PORTABLE_TAIL;
}

size_t
bsp_export_size(const Bsp *bsp)
{
	return portable_size(bsp->header->nfaces);
}

/* Write the portable form, which takes bsp_export_size() bytes. */
void
bsp_export(const Bsp *bsp, unsigned char *out)
{
	unsigned char *p = out;

	p = put_number(p, PORTABLE_MAGIC, 4);
	p = put_number(p, PORTABLE_VERSION, 4);
	p = put_number(p, bsp->header->nfaces, 4);
	for (uint32_t i = 0; i < bsp->header->nfaces; i++)
	{
		uint64_t bits[9];

		host_poll_at(bsp->host, i);
		memcpy(bits, bsp->faces[i].face.corner, sizeof(bits));
		p = put_number(p, (uint64_t) bsp->faces[i].id, 8);
		for (int j = 0; j < 9; j++)
			p = put_number(p, bits[j], 8);
		p = put_number(p, bsp->faces[i].face.two_sided, 1);
	}
	(void) put_number(p, checksum(out, (size_t) (p - out)), 8);
}

/* Read the faces of a portable form.  Returns a sentence that says why not, or NULL. */
const char *
bsp_import(const unsigned char *in, size_t size, const Host *host, BspFace **faces,
		   uint32_t *count)
{
	*faces = NULL;
	if (size < portable_size(0))
		return TOO_SHORT;
	if (get_word(in) >> 32 != PORTABLE_MAGIC)
		return "The value does not start like a planebsp.";
	if ((uint32_t) get_word(in) != PORTABLE_VERSION)
		return BAD_VERSION;
	*count = (uint32_t) get_word(in + 4);
	if (*count > BSP_MAX_FACES)
		return TOO_MANY;
	if (size != portable_size(*count))
		return size < portable_size(*count) ? TOO_SHORT : TOO_LONG;
	if (checksum(in, size - PORTABLE_TAIL) != get_word(in + size - PORTABLE_TAIL))
		return BAD_CHECKSUM;

	*faces = host->resize(NULL, (*count + 1) * sizeof(BspFace));
	for (uint32_t i = 0; i < *count; i++)
	{
		const unsigned char *p = in + PORTABLE_HEAD + (size_t) i * PORTABLE_FACE;
		BspFace				*face = &(*faces)[i];
		uint64_t			 bits[9];

		host_poll_at(host, i);
		face->id = (int64_t) get_word(p);
		for (size_t j = 0; j < 9; j++)
			bits[j] = get_word(p + 8 + 8 * j);
		memcpy(face->face.corner, bits, sizeof(bits));
		face->face.two_sided = p[PORTABLE_FACE - 1];
		if (!face_is_valid(&face->face))
			return "A face has an invalid coordinate or flag.";
	}
	return NULL;
}
