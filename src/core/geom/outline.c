/*
 * outline.c
 *		Whether a point is in an outline, and how far from it.
 *
 * A point is inside if a ray from it toward +x crosses an odd number of edges, which is
 * decided exactly.  A run of edges that lies wholly to the right of the point crosses the
 * ray an odd number of times just when its two ends are on different sides of the ray.
 * So only the boxes that hold the point are opened.
 */
#include "core/geom/outline.h"

#include <string.h>

#include "core/base/contract.h"

/* Below this, the square of an edge's length has lost precision to underflow. */
#define TINY_SQUARE 1e-290

/* The bytes that a stored outline takes. */
size_t
outline_size(int count)
{
	size_t size = (count + 1) * sizeof(Corner);

	for (int level = 0; outline_level_size(count, level) > OUTLINE_FANOUT; level++)
		size += outline_level_size(count, level + 1) * sizeof(FlatBox);
	return size;
}

static FlatBox
group_box(const Outline *outline, int level, int first)
{
	FlatBox all = outline_box(outline, level, first);

	for (int i = first + 1; i < outline_group_end(outline, level, first); i++)
	{
		FlatBox box = outline_box(outline, level, i);

		all.lo = (Corner){lesser(all.lo.x, box.lo.x), lesser(all.lo.y, box.lo.y)};
		all.hi = (Corner){greater(all.hi.x, box.hi.x), greater(all.hi.y, box.hi.y)};
	}
	return all;
}

/* Write the stored form of an outline, and return the box around it. */
FlatBox
outline_store(Corner *stored, const Corner *corners, int count)
{
	Outline	 outline = outline_view(stored, count);
	FlatBox *next = (FlatBox *) &stored[count + 1];

	CORE_ASSERT(count >= 3 && count <= OUTLINE_MAX_CORNERS);

	memcpy(stored, corners, count * sizeof(Corner));
	stored[count] = corners[0];
	for (int level = 1; level <= outline.top; level++)
	{
		for (int i = 0; i < outline_level_size(count, level); i++)
			*next++ = group_box(&outline, level - 1, i * OUTLINE_FANOUT);
	}
	return group_box(&outline, outline.top, 0);
}

static inline double
box_distance(const FlatBox *box, Corner p)
{
	double dx = p.x - lesser(greater(p.x, box->lo.x), box->hi.x);
	double dy = p.y - lesser(greater(p.y, box->lo.y), box->hi.y);

	return sqrt(dx * dx + dy * dy);
}

/*
 * The distance from p to an edge.  *away is set to the unit vector in which it grows,
 * unless it is 0.
 */
double
outline_edge_distance(const Corner edge[2], Corner p, Corner *away)
{
	Corner way = {edge[1].x - edge[0].x, edge[1].y - edge[0].y};
	Corner to_p = {p.x - edge[0].x, p.y - edge[0].y};
	double length2 = way.x * way.x + way.y * way.y;
	double along = to_p.x * way.x + to_p.y * way.y;
	double distance;

	if (along >= length2)
		to_p = (Corner){p.x - edge[1].x, p.y - edge[1].y};
	else if (along > 0 && length2 > TINY_SQUARE)
	{
		double cross = way.x * to_p.y - way.y * to_p.x;
		double length = copysign(sqrt(length2), cross);

		*away = (Corner){-way.y / length, way.x / length};
		return cross / length;
	}
	distance = sqrt(to_p.x * to_p.x + to_p.y * to_p.y);
	*away = distance > 0 ? (Corner){to_p.x / distance, to_p.y / distance} : to_p;
	return distance;
}

/*
 * The same, but never less than the distance to the edge's box, whatever the rounding.
 * That is what makes it exact to skip a box.
 */
static inline double
bounded_edge_distance(const Corner edge[2], const FlatBox *box, Corner p)
{
	Corner away;

	return greater(outline_edge_distance(edge, p, &away), box_distance(box, p));
}

/* A search for the edges near a point, which also counts those that its ray crosses. */
typedef struct Probe
{
	const Outline *outline;
	Corner		   p;
	double		   dz;
	double		   margin;
	double		   reach; /* no edge farther than this on an axis is within margin */
	bool		   odd;
} Probe;

/* Without branches, since which way they would go is hard to predict. */
static inline bool
is_near(const Probe *probe, const FlatBox *box)
{
	return greater(greater(box->lo.x - probe->p.x, probe->p.x - box->hi.x),
				   greater(box->lo.y - probe->p.y, probe->p.y - box->hi.y)) <=
		   probe->reach;
}

/*
 * 1 or -1, as corner_side() gives, if the point is certainly out of reach of the edge's whole
 * line.  Otherwise 0.  This spares most edges a square root and a division.
 */
static inline int
distant_side(const Probe *probe, const Corner edge[2])
{
	Corner way = {edge[1].x - edge[0].x, edge[1].y - edge[0].y};
	double left = way.x * (probe->p.y - edge[0].y);
	double right = way.y * (probe->p.x - edge[0].x);
	double clear = probe->reach * (fabs(way.x) + fabs(way.y)) +
				   (fabs(left) + fabs(right)) * ORIENT_RELATIVE_ERROR +
				   ORIENT_ABSOLUTE_ERROR;

	return (left - right > clear) - (right - left > clear);
}

/* Is this edge within the margin?  If not, set *side as corner_side() gives it. */
static bool
edge_is_within(const Probe *probe, const Corner edge[2], const FlatBox *box, int *side)
{
	Corner p = probe->p;
	double flat = bounded_edge_distance(edge, box, p);

	if (sqrt(flat * flat + probe->dz * probe->dz) <= probe->margin)
		return true;

	/* Rounding may have given a point on the edge a distance. */
	*side = corner_side(edge[0], edge[1], p);
	return *side == 0 && p.x >= box->lo.x && p.x <= box->hi.x && p.y >= box->lo.y &&
		   p.y <= box->hi.y;
}

/* Is one of the edges of this group within the margin? */
static bool
probe_edges(Probe *probe, int first)
{
	const Outline *outline = probe->outline;
	Corner		   p = probe->p;
	int			   end = outline_group_end(outline, 0, first);

	for (int i = first; i < end; i++)
	{
		const Corner *edge = &outline->corners[i];
		FlatBox		  box = outline_box(outline, 0, i);
		bool		  straddles = (edge[0].y > p.y) != (edge[1].y > p.y);
		int			  side;

		if (!is_near(probe, &box))
		{
			probe->odd ^= straddles & (box.lo.x > p.x);
			continue;
		}
		side = distant_side(probe, edge);
		if (side == 0 && edge_is_within(probe, edge, &box, &side))
			return true;
		probe->odd ^= straddles & ((side > 0) == (edge[1].y > p.y));
	}
	return false;
}

static bool
probe_group(Probe *probe, int level, int first)
{
	const Outline *outline = probe->outline;
	int			   shift = level * OUTLINE_FANOUT_BITS;
	int			   end = outline_group_end(outline, level, first);

	if (level == 0)
		return probe_edges(probe, first);
	for (int i = first; i < end; i++)
	{
		const FlatBox *box = &outline->boxes[level][i];
		int			   last =
			   (i + 1) << shift < outline->count ? (i + 1) << shift : outline->count;

		if (!is_near(probe, box))
			probe->odd ^= (box->lo.x > probe->p.x) &
						  ((outline->corners[i << shift].y > probe->p.y) !=
						   (outline->corners[last].y > probe->p.y));
		else if (probe_group(probe, level - 1, i * OUTLINE_FANOUT))
			return true;
	}
	return false;
}

/*
 * Is sqrt(d * d + dz * dz) at most margin, where d is outline_distance()?  The caller has
 * made sure that it would be if d were 0.
 */
bool
outline_within(const Outline *outline, Corner p, double dz, double margin)
{
	Probe probe = {outline, p, dz, margin, geom_widen(margin), false};

	CORE_ASSERT(sqrt(dz * dz) <= margin);
	return probe_group(&probe, outline->top, 0) || probe.odd;
}

/* The least of best and the distances to the edges of a group, nearest box first. */
static double
nearest_in_group(const Outline *outline, int level, int first, Corner p, double best)
{
	int	   count = outline_group_end(outline, level, first) - first;
	double distances[OUTLINE_FANOUT] = {0};

	for (int i = 0; i < count; i++)
	{
		FlatBox box = outline_box(outline, level, first + i);

		distances[i] = box_distance(&box, p);
	}
	for (;;)
	{
		int	   next = 0;
		Corner away;

		for (int i = 1; i < count; i++)
			next = distances[i] < distances[next] ? i : next;
		if (!(distances[next] < best))
			return best;
		if (level > 0)
			best = nearest_in_group(outline, level - 1, (first + next) * OUTLINE_FANOUT,
									p, best);
		else
			best = lesser(greater(outline_edge_distance(&outline->corners[first + next],
														p, &away),
								  distances[next]),
						  best);
		distances[next] = INFINITY;
	}
}

/* The distance from p to the area that the outline encloses. */
double
outline_distance(const Outline *outline, Corner p)
{
	if (outline_within(outline, p, 0, 0))
		return 0;
	return nearest_in_group(outline, outline->top, 0, p, INFINITY);
}
