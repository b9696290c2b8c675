/*
 * bullet.h
 *		Bullet's capsule sweep, for a caller in C.
 */
#ifndef PLANETREE_BULLET_H
#define PLANETREE_BULLET_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C"
{
#endif

	typedef struct Bullet Bullet;

	/* Each face is nine floats, which must outlive the result. */
	extern Bullet *bullet_make(float *corners, int faces, bool quantized, double radius,
							   double height);
	extern void	   bullet_free(Bullet *bullet);

	/*
	 * The fraction of the first contact, or 1.  The ends are those of the base of the
	 * axis.
	 */
	extern double bullet_sweep(const Bullet *bullet, const double a[3],
							   const double b[3]);

#ifdef __cplusplus
}
#endif

#endif /* PLANETREE_BULLET_H */
