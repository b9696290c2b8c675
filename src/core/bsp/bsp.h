/*
 * bsp.h
 *		A BSP tree over static faces, kept in one flat image.
 *
 * An image is a BspHeader, the faces, the nodes and the leaves' lists, with no
 * padding, in the machine's byte order.  Rays read it in place.
 *
 * The splitting planes, "splits" for short, are axis-aligned, so this is a kd-tree.  A
 * split cuts a cell into a back side, which has the lower coordinates, and a
 * front side.  Cells are closed, and each is shrunk to fit what is in it.  Faces
 * are never cut: a leaf lists those that reach into its cell.  The tree gives
 * exactly the answer of face_blocks() over all faces because:
 *
 * 1. Every point of a face with area is in the cell of a leaf that lists it.
 * 2. A ray visits every leaf whose cell it touches.
 *
 * Rounding, in the build or in a ray, only ever adds faces and leaves.
 */
#ifndef PLANETREE_BSP_H
#define PLANETREE_BSP_H

#include "core/base/host.h"
#include "core/geom/face.h"

#define BSP_VERSION 1
#define BSP_MAX_DEPTH 48 /* in nodes */

/*
 * Nodes and lists together get at most this much room, however the faces lie.
 * So the largest image has 4,000,000 * (88 + 160) bytes, which is below 1 GB.
 */
#define BSP_TREE_BYTES_PER_FACE 160
#define BSP_MAX_FACES 4000000

/*
 * A leaf is a list of refs.  A ref is the index of a face, and the last of a list has
 * BSP_LAST set.  A link is the index of a node or, with BSP_LEAF, of a leaf's first
 * ref.
 */
typedef uint32_t BspLink;

#define BSP_LEAF (UINT32_C(1) << 31)
#define BSP_EMPTY UINT32_MAX
#define BSP_LAST (UINT32_C(1) << 31)

#define BSP_BACK 0
#define BSP_FRONT 1

/* In place of an axis, this means that there is no split: all goes to the back side. */
#define BSP_UNCUT 3

/*
 * Cells are stored in single precision, rounded outward, which halves the memory
 * that a ray touches.  They are measured from a typical face, in units of a
 * typical face's size, so a level can be anywhere and on any scale.
 */
typedef struct BspFrame
{
	double origin[3];
	double scale;
} BspFrame;

typedef struct BspHeader
{
	uint32_t reserved; /* for the host's length word */
	uint32_t version;
	uint64_t checksum; /* of everything after it */
	uint32_t nfaces;
	uint32_t nnodes;
	uint32_t nrefs;
	BspLink	 root;
	BspFrame frame;
} BspHeader;

typedef struct BspFace
{
	Face	face;
	int64_t id;
} BspFace;

/*
 * A node holds two levels of the tree, because a ray can test four cells in
 * about the time of one.  Split 0 cuts the node's cell, and split 1 + s cuts its
 * side s.  Child 2 * s + t is side t of that.  Nodes and lists are in depth-first
 * order.
 */
typedef struct BspNode
{
	float	cell[3][2][4]; /* by axis, low or high bound, and child */
	BspLink child[4];
	uint8_t order[8]; /* by a ray's octant: children, two bits each, far to near */
	uint8_t axis[3];
	uint8_t reserved[5]; /* zero */
	double	position[3];
} BspNode;

/* An opened image. */
typedef struct Bsp
{
	const BspHeader *header;
	const BspFace	*faces;
	const BspNode	*nodes;
	const uint32_t	*refs;
	const Host		*host;
} Bsp;

/* Trees that are asked as one, such as a level and its doors.  There may be none. */
typedef struct BspSet
{
	const Bsp *trees;
	int		   count;
} BspSet;

typedef struct BspHit
{
	int64_t id;
	FaceHit at;
} BspHit;

/*
 * A face that blocks a segment, and bounds on the fraction of the way at which it does.
 */
typedef struct BspCrossing
{
	const BspFace *face;
	double		   low;
	double		   high;
} BspCrossing;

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
 * bsp_format.c and bsp_check.c.  These describe any damage in a sentence, and
 * return NULL if there is none.  Once bsp_open() has succeeded, which takes constant
 * time, rays stay inside the image whatever it holds.  bsp_verify() also tests the
 * checksum, and bsp_check() tests everything else.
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

/* bsp_ray.c.  These call host->damaged() if they meet a link that leads nowhere. */
extern bool	   bsp_blocks(const Bsp *bsp, const double a[3], const double b[3]);
extern bool	   bsp_raycast(const Bsp *bsp, const double a[3], const double b[3],
						   BspHit *hit);
extern BspWork bsp_work(const Bsp *bsp, const double a[3], const double b[3]);
extern bool	   bsp_set_raycast(const BspSet *set, const double a[3], const double b[3],
							   BspHit *hit);
extern size_t  bsp_crossings(const Bsp *bsp, const double a[3], const double b[3],
							 BspCrossing **crossings);
extern int	   bsp_crossing_compare(const BspCrossing *x, const BspCrossing *y,
									const double a[3], const double b[3]);
extern const BspFace *bsp_ground(const BspSet *set, double x, double y, double top,
								 double bottom, double *z);

#endif /* PLANETREE_BSP_H */
