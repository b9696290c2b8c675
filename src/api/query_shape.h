/*
 * query_shape.h
 *		What planemap_inside() and planemap_watch() share.
 */
#ifndef PLANETREE_QUERY_SHAPE_H
#define PLANETREE_QUERY_SHAPE_H

#include "api/call.h"

/* The last five arguments of both functions, which limit the rows to those in sight. */
typedef struct Sight
{
	size_t		  k; /* SIZE_MAX for no limit */
	NullableDatum walls;
	NullableDatum obstacles;
	double		  height;
	double		  origin[3];
} Sight;

/* Each takes the position of its first argument.  The shape comes first. */
extern void	 call_set_shape(Call *call, int shape);
extern Sight call_get_sight(const Call *call, int k);

static inline void
swap_hits(Hit *a, Hit *b)
{
	Hit swapped = *a;

	*a = *b;
	*b = swapped;
}

static inline bool
sight_limits(const Sight *sight)
{
	return sight->k != SIZE_MAX || !sight->walls.isnull || !sight->obstacles.isnull;
}

/*
 * Set the distance of each of these hits, move those in sight to the front, and return how
 * many they are.  With k, they are in order of distance and id.  The rest stay behind them.
 */
extern size_t sight_choose(const Sight *sight, Hit *hits, size_t count);

#endif /* PLANETREE_QUERY_SHAPE_H */
