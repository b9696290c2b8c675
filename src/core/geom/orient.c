/*
 * orient.c
 *		Exact orientation predicates: on which side of a line or a triangle is a point?
 */
#include "core/geom/orient.h"

/* Set result to one component of the cross product (q - p) x (r - p). */
static void
exact_cross_component(Exact *result, int axis, const double p[3], const double q[3],
					  const double r[3])
{
	int	  i = (axis + 1) % 3;
	int	  j = (axis + 2) % 3;
	Exact u[2];
	Exact v[2];

	exact_difference(&u[0], q[i], p[i]);
	exact_difference(&u[1], q[j], p[j]);
	exact_difference(&v[0], r[i], p[i]);
	exact_difference(&v[1], r[j], p[j]);
	exact_determinant(result, &u[0], &u[1], &v[0], &v[1]);
}

void
orient_exact_cross(Exact cross[3], const double p[3], const double q[3],
				   const double r[3])
{
	for (int axis = 0; axis < 3; axis++)
		exact_cross_component(&cross[axis], axis, p, q, r);
}

void
orient_exact_dot(Exact *result, const Exact cross[3], const double p[3],
				 const double s[3])
{
	Exact term[3];
	Exact scratch;

	for (int i = 0; i < 3; i++)
	{
		exact_difference(&scratch, s[i], p[i]);
		exact_multiply(&term[i], &cross[i], &scratch);
	}
	exact_add(&scratch, &term[0], &term[1]);
	exact_add(result, &scratch, &term[2]);
}

int
orient_space(const double p[3], const double q[3], const double r[3], const double s[3])
{
	Cross	 cross = orient_cross(p, q, r);
	Estimate volume = orient_estimate(&cross, p, s);
	Exact	 normal[3];
	Exact	 result;

	if (fabs(volume.value) > volume.error)
		return volume.value > 0 ? 1 : -1;

	/* Standing on a level floor is too common to pay for exact arithmetic. */
	for (int i = 0; i < 3; i++)
	{
		if (p[i] == q[i] && p[i] == r[i] && p[i] == s[i])
			return 0;
	}

	orient_exact_cross(normal, p, q, r);
	orient_exact_dot(&result, normal, p, s);
	return result.sign;
}

int
orient_along(int axis, const double p[3], const double q[3], const double r[3])
{
	int	   i = (axis + 1) % 3;
	int	   j = (axis + 2) % 3;
	double left = (q[i] - p[i]) * (r[j] - p[j]);
	double right = (q[j] - p[j]) * (r[i] - p[i]);
	Exact  result;

	if (fabs(left - right) >
		(fabs(left) + fabs(right)) * ORIENT_RELATIVE_ERROR + ORIENT_ABSOLUTE_ERROR)
		return left > right ? 1 : -1;
	if ((q[i] == p[i] || r[j] == p[j]) && (q[j] == p[j] || r[i] == p[i]))
		return 0;

	exact_cross_component(&result, axis, p, q, r);
	return result.sign;
}
