/*
 * bullet.cpp
 *		Bullet's capsule sweep, for a caller in C.
 *
 * The level is one static mesh with no collision margin, alone in a collision world.
 */
#include "bullet.h"

#include <btBulletCollisionCommon.h>
#include <numeric>
#include <vector>

struct Bullet
{
  private:
	std::vector<int>				indexes;
	btTriangleIndexVertexArray		mesh;
	btBvhTriangleMeshShape			shape;
	btCapsuleShapeZ					capsule;
	btCollisionObject				level;
	btDefaultCollisionConfiguration configuration;
	btCollisionDispatcher			dispatcher{&configuration};
	btDbvtBroadphase				broadphase;
	btCollisionWorld				world{&dispatcher, &broadphase, &configuration};

	friend double bullet_sweep(const Bullet *bullet, const double a[3],
							   const double b[3]);

	/* Bullet places a capsule by its middle. */
	btTransform
	place(const double base[3]) const
	{
		return btTransform(btMatrix3x3::getIdentity(),
						   btVector3(btScalar(base[0]), btScalar(base[1]),
									 btScalar(base[2]) + capsule.getHalfHeight()));
	}

  public:
	Bullet(float *corners, int faces, bool quantized, btScalar radius, btScalar height)
		: indexes(counting(3 * faces)), mesh(faces, indexes.data(), 3 * sizeof(int),
											 3 * faces, corners, 3 * sizeof(float)),
		  shape(&mesh, quantized), capsule(radius, height)
	{
		shape.setMargin(0);
		level.setCollisionShape(&shape);
		world.addCollisionObject(&level);
	}

	static std::vector<int>
	counting(int count)
	{
		std::vector<int> numbers(count);

		std::iota(numbers.begin(), numbers.end(), 0);
		return numbers;
	}
};

Bullet *
bullet_make(float *corners, int faces, bool quantized, double radius, double height)
{
	return new Bullet(corners, faces, quantized, btScalar(radius), btScalar(height));
}

void
bullet_free(Bullet *bullet)
{
	delete bullet;
}

double
bullet_sweep(const Bullet *bullet, const double a[3], const double b[3])
{
	btTransform									  from = bullet->place(a);
	btTransform									  to = bullet->place(b);
	btCollisionWorld::ClosestConvexResultCallback result(from.getOrigin(),
														 to.getOrigin());

	bullet->world.convexSweepTest(&bullet->capsule, from, to, result);
	return result.m_closestHitFraction;
}
