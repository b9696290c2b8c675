/*
 * polygon.h
 *		Cut a polygon into triangles.
 */
#ifndef PLANETREE_POLYGON_H
#define PLANETREE_POLYGON_H

#include <stdbool.h>

#include "core/base/host.h"

/* Clipping ears takes quadratic time. */
#define POLYGON_MAX_CONCAVE 2048

typedef void (*PolygonEmit)(void *arg, const double a[3], const double b[3],
							const double c[3]);

/*
 * Emit count - 2 triangles, wound like the polygon, which has at least three
 * corners.  Returns false, having emitted none, if it is concave and too large.
 */
extern bool polygon_triangulate(const double *const *corners, int count,
								const Host *host, PolygonEmit emit, void *arg);

#endif /* PLANETREE_POLYGON_H */
