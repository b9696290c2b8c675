/*
 * bsp.h
 *		A BSP tree over static faces, kept in one flat image.
 *
 * An image is a BspHeader, the faces, the nodes and the leaves' lists, with no
 * padding, in the machine's byte order.  Rays read it in place.
 *
 * Each node cuts its cell with an axis-aligned plane into a back side (lower
 * coordinates) and a front side.  Cells are closed, so the two sides share the
 * plane.  Faces are never cut: a leaf lists those that reach into its cell.
 * The tree gives exactly the answer of face_blocks() over all faces because:
 *
 * 1. Every point of a face with area is in the cell of a leaf that lists it.
 * 2. A ray visits every leaf whose cell it touches.
 *
 * Rounding, in the build or in a ray, only ever adds faces and leaves.
 */
#ifndef PLANETREE_BSP_H
#define PLANETREE_BSP_H

#include "core/face.h"
#include "core/host.h"

#define BSP_VERSION 1
#define BSP_MAX_DEPTH 96

/*
 * Nodes and lists together get at most this much room, however the faces lie.
 * So the largest image has 4,000,000 * (88 + 160) bytes, which is below 1 GB.
 */
#define BSP_TREE_BYTES_PER_FACE 160
#define BSP_MAX_FACES 4000000

/*
 * A link leads to a subtree.  Its two low bits are the axis of that node's
 * plane, or BSP_LEAF.  The rest is the index of the node, or of the first entry
 * of the leaf's list.  An entry is a face's index; BSP_LAST ends the list.
 */
typedef uint32_t BspLink;

#define BSP_LEAF 3
#define BSP_EMPTY UINT32_MAX
#define BSP_LAST (UINT32_C(1) << 31)

#define BSP_LINK(kind, index) ((BspLink) (index) << 2 | (BspLink) (kind))
#define BSP_KIND(link) ((int) (3 & (link)))
#define BSP_INDEX(link) ((link) >> 2)

#define BSP_BACK 0
#define BSP_FRONT 1

typedef struct BspHeader
{
	uint32_t reserved; /* for the host's length word */
	uint32_t version;
	uint64_t checksum; /* of everything after it */
	uint32_t nfaces;
	uint32_t nnodes;
	uint32_t nentries;
	BspLink	 root;
	GeomBox	 bounds; /* the root's cell */
} BspHeader;

typedef struct BspFace
{
	Face	face;
	int64_t id;
} BspFace;

/* Nodes and lists are in depth-first order, back before front. */
typedef struct BspNode
{
	double	position;
	BspLink side[2];
} BspNode;

/* An opened image. */
typedef struct Bsp
{
	const BspHeader *header;
	const BspFace	*faces;
	const BspNode	*nodes;
	const uint32_t	*entries;
	const Host		*host;
} Bsp;

typedef struct BspHit
{
	int64_t id;
	FaceHit at;
} BspHit;

/* How much a ray had to do. */
typedef struct BspWork
{
	uint32_t nodes;
	uint32_t faces;
} BspWork;

/* bsp_build.c.  The faces must be valid.  The caller releases the image. */
extern BspHeader *bsp_build(const BspFace *faces, uint32_t count, const Host *host);
extern int		  bsp_face_compare(const BspFace *a, const BspFace *b);

/*
 * bsp_format.c and bsp_check.c.  A fault is a sentence, and NULL is success.
 * Once bsp_open() has succeeded, which takes constant time, rays stay inside
 * the image whatever it holds.  bsp_verify() adds the checksum, and bsp_check()
 * everything else.
 */
extern size_t	   bsp_size(const BspHeader *header);
extern uint64_t	   bsp_checksum(const BspHeader *header);
extern const char *bsp_open(Bsp *bsp, const void *image, size_t size, const Host *host);
extern const char *bsp_verify(const Bsp *bsp);
extern const char *bsp_check(const Bsp *bsp);

/* The portable form: the faces alone.  The caller releases *faces, if set. */
extern size_t	   bsp_export_size(const Bsp *bsp);
extern void		   bsp_export(const Bsp *bsp, unsigned char *out);
extern const char *bsp_import(const unsigned char *in, size_t size, const Host *host,
							  BspFace **faces, uint32_t *count);

/* bsp_ray.c */
extern bool	   bsp_blocks(const Bsp *bsp, const double a[3], const double b[3]);
extern bool	   bsp_raycast(const Bsp *bsp, const double a[3], const double b[3],
						   BspHit *hit);
extern BspWork bsp_work(const Bsp *bsp, const double a[3], const double b[3]);

#endif /* PLANETREE_BSP_H */
