/*
 * face.h
 *		Triangles, and the definition of what they block.
 *
 * Every decision is the one that exact arithmetic would make.  So two faces
 * that share an edge or a corner leave no gap, whatever their size.
 */
#ifndef PLANETREE_FACE_H
#define PLANETREE_FACE_H

#include <stdbool.h>
#include <stdint.h>

#include "core/geom/geom.h"

/* Also the stored form of a planeface.  Equal faces have equal bytes. */
typedef struct Face
{
	double	 corner[3][3]; /* counter-clockwise from the front; never -0 */
	uint64_t two_sided;	   /* 0 or 1, and wide enough to leave no padding */
} Face;

/* Where a segment meets a face. */
typedef struct FaceHit
{
	double fraction;
	double point[3];
	double normal[3]; /* unit, on the side where the segment starts */
} FaceHit;

extern Face face_make(const double a[3], const double b[3], const double c[3],
					  bool two_sided);
extern bool face_is_valid(const Face *face);
extern bool face_has_area(const Face *face);
extern int	face_compare(const Face *a, const Face *b);

/*
 * True if one of a and b is strictly in front of the face and the other strictly behind
 * it, and the segment meets the closed triangle.  If the face is one-sided, a must be
 * the one in front.
 */
extern bool face_blocks(const Face *face, const double a[3], const double b[3]);

extern bool face_level_at(const Face *face, double x, double y, double *z);

/* These take only faces that block the segment. */
extern void face_fraction_bounds(const Face *face, const double a[3], const double b[3],
								 double *low, double *high);
extern int	face_compare_hits(const Face *first, const Face *second, const double a[3],
							  const double b[3]);
extern void face_hit(const Face *face, const double a[3], const double b[3],
					 FaceHit *hit);

#endif /* PLANETREE_FACE_H */
