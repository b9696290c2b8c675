/*
 * shape_segment.h
 *		Where a straight segment first comes within a margin of a shape.
 */
#ifndef PLANETREE_SHAPE_SEGMENT_H
#define PLANETREE_SHAPE_SEGMENT_H

#include "core/geom/shape.h"

/*
 * The least fraction of the way from a to b, to within rounding, or infinity.  It is 0 if
 * shape_contains() is true at a, and at most 1 if that is true at b.
 */
extern double shape_first_contact(const Shape *shape, const double a[3],
								  const double b[3], double margin);

#endif /* PLANETREE_SHAPE_SEGMENT_H */
