/*
 * geom.h
 *		Points, boxes, and the arithmetic that defines every query.
 *
 * The SQL predicates and the trees call the same functions, so they agree to
 * the last bit.  A tree may only prune with a margin around these.
 */
#ifndef PLANETREE_GEOM_H
#define PLANETREE_GEOM_H

#include <math.h>
#include <stdbool.h>

/* Three squared differences of such coordinates sum to 1.2e301: no overflow. */
#define GEOM_MAX_COORDINATE 1e150

/* The longest plane name, in bytes. */
#define GEOM_MAX_PLANE_NAME 63

/* A closed box; lo <= hi on every axis, and bounds may be infinite. */
typedef struct GeomBox
{
	double lo[3];
	double hi[3];
} GeomBox;

/* Unlike fmin() and fmax(), these are one instruction.  A NaN gives b. */
static inline double
lesser(double a, double b)
{
	return a < b ? a : b;
}

static inline double
greater(double a, double b)
{
	return a > b ? a : b;
}

static inline double
geom_distance(const double a[3], const double b[3])
{
	double dx = a[0] - b[0];
	double dy = a[1] - b[1];
	double dz = a[2] - b[2];

	return sqrt(dx * dx + dy * dy + dz * dz);
}

/* The distance seen from above, which ignores z. */
static inline double
geom_flat_distance(const double a[3], const double b[3])
{
	double dx = a[0] - b[0];
	double dy = a[1] - b[1];

	return sqrt(dx * dx + dy * dy);
}

/* The boundary counts as inside.  Using & rather than && avoids five branches. */
static inline bool
geom_box_contains(const GeomBox *box, const double p[3])
{
	return (p[0] >= box->lo[0]) & (p[0] <= box->hi[0]) & (p[1] >= box->lo[1]) &
		   (p[1] <= box->hi[1]) & (p[2] >= box->lo[2]) & (p[2] <= box->hi[2]);
}

/* A box that is inside out, so that it holds nothing until it is extended. */
static inline GeomBox
geom_box_empty(void)
{
	return (GeomBox){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

/* Grow a box to hold the one from lo to hi.  For a point, pass it twice. */
static inline void
geom_box_extend(GeomBox *box, const double lo[3], const double hi[3])
{
	for (int i = 0; i < 3; i++)
	{
		box->lo[i] = lesser(box->lo[i], lo[i]);
		box->hi[i] = greater(box->hi[i], hi[i]);
	}
}

/* Move the sides of a box outward on one axis.  An infinite margin leaves no NaN. */
static inline void
geom_box_pad_axis(GeomBox *box, int axis, double margin)
{
	box->lo[axis] = greater(box->lo[axis] - margin, -INFINITY);
	box->hi[axis] = lesser(box->hi[axis] + margin, INFINITY);
}

static inline void
geom_box_pad(GeomBox *box, double margin)
{
	for (int i = 0; i < 3; i++)
		geom_box_pad_axis(box, i, margin);
}

/* Do two boxes share a point? */
static inline bool
geom_boxes_meet(const GeomBox *a, const GeomBox *b)
{
	bool meet = true;

	for (int i = 0; i < 3; i++)
		meet &= (a->lo[i] <= b->hi[i]) & (b->lo[i] <= a->hi[i]);
	return meet;
}

/* The distance from p to the nearest point of the box. */
static inline double
geom_box_distance(const GeomBox *box, const double p[3])
{
	double nearest[3];

	for (int i = 0; i < 3; i++)
		nearest[i] = lesser(greater(p[i], box->lo[i]), box->hi[i]);
	return geom_distance(nearest, p);
}

/*
 * An upper bound on the true distance between points whose computed distance
 * is at most radius.  The factor covers rounding.  The term covers differences
 * so small that their squares underflow to zero.
 */
static inline double
geom_widen(double radius)
{
	return radius * (1 + 1e-12) + 1e-150;
}

extern void geom_box_everywhere(GeomBox *box);
extern void geom_box_around(GeomBox *box, const double a[3], const double b[3],
							double radius);
extern bool geom_contact(const double p[3], const double a[3], const double b[3],
						 double radius, double *fraction);

#endif /* PLANETREE_GEOM_H */
