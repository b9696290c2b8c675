/*
 * rstar.cpp
 *		Boost.Geometry's R*-tree as a contender, bulk loaded by its packing algorithm.
 */
#include <boost/geometry.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <vector>

extern "C"
{
#include "contender.h"
}

namespace
{
namespace bg = boost::geometry;
namespace bgi = boost::geometry::index;

size_t allocated;

template <class T> struct Counting
{
	using value_type = T;

	Counting() = default;
	template <class U> Counting(const Counting<U> &)
	{
	}
	T *
	allocate(size_t n)
	{
		allocated += n * sizeof(T);
		return std::allocator<T>().allocate(n);
	}
	void
	deallocate(T *memory, size_t n)
	{
		allocated -= n * sizeof(T);
		std::allocator<T>().deallocate(memory, n);
	}
	bool
	operator==(const Counting &) const
	{
		return true;
	}
	bool
	operator!=(const Counting &) const
	{
		return false;
	}
};

using Place = bg::model::point<double, 3, bg::cs::cartesian>;
using Value = std::pair<Place, int64_t>;
using Tree = bgi::rtree<Value, bgi::rstar<16>, bgi::indexable<Value>,
						bgi::equal_to<Value>, Counting<Value>>;

Tree			   tree;
std::vector<Value> hits;

Place
place(const Point &point, double shift = 0)
{
	return Place(point.at[0] + shift, point.at[1] + shift, point.at[2] + shift);
}

auto
around(const Point *center, double half)
{
	return bgi::intersects(
		bg::model::box<Place>(place(*center, -half), place(*center, half)));
}

template <class Predicate>
void
ask(const Predicate &predicate, Answer *answer)
{
	hits.clear();
	answer->count += tree.query(predicate, std::back_inserter(hits));
	for (const Value &hit : hits)
		answer->id_sum += hit.second;
}

void
load(const Point *points, size_t count)
{
	std::vector<Value> values;

	values.reserve(count);
	for (size_t id = 0; id < count; id++)
		values.emplace_back(place(points[id]), id);
	tree = Tree(values);
}

void
box(const Point *center, double half, Answer *answer)
{
	ask(around(center, half), answer);
}

void
within(const Point *center, double radius, Answer *answer)
{
	auto close = [origin = place(*center), radius](const Value &value)
	{ return bg::comparable_distance(value.first, origin) <= radius * radius; };

	ask(around(center, radius) && bgi::satisfies(close), answer);
}

void
nearest(const Point *center, double k, Answer *answer)
{
	ask(bgi::nearest(place(*center), (unsigned) k), answer);
}

void
move(const Move *moves, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		tree.remove(Value(place(moves[i].from), moves[i].id));
		tree.insert(Value(place(moves[i].to), moves[i].id));
	}
}

size_t
bytes()
{
	return allocated;
}
} // namespace

const Contender rstar_contender = {"boost", load, box, within, nearest, move, bytes};
