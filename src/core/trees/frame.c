/*
 * frame.c
 *		Covering a range with nodes, ordering leaves, and classifying outliers.
 */
#include "core/trees/frame.h"

/* Name the nodes of one level that cover a range.  0 if they are more than most. */
int
range_nodes(const StepRange *range, int level, NodeName *names, int most)
{
	int		 shift = node_shift(level);
	uint64_t span = 1;
	int		 count = 0;

	for (int i = 0; i < 3; i++)
		span *= (range->hi[i] >> shift) - (range->lo[i] >> shift) + 1;
	if (span > (uint64_t) most)
		return 0;

	for (uint32_t x = range->lo[0] >> shift; x <= range->hi[0] >> shift; x++)
		for (uint32_t y = range->lo[1] >> shift; y <= range->hi[1] >> shift; y++)
			for (uint32_t z = range->lo[2] >> shift; z <= range->hi[2] >> shift; z++)
				names[count++] = node_name(level, x, y, z);
	return count;
}

/* The same, at the lowest level where they are few. */
int
range_cover(const StepRange *range, NodeName names[COVER_NODES])
{
	int count = 0;

	for (int level = 0; count == 0; level++)
		count = range_nodes(range, level, names, COVER_NODES);
	return count;
}

/* The child indexes from the root down.  Paths sort depth first, in Morton order. */
uint64_t
node_path(NodeName leaf)
{
	uint64_t path = 0;

	for (int level = 0; level < NODE_ROOT_LEVEL; level++)
		path |= (uint64_t) node_index(leaf >> 2 * level) << 6 * level;
	return path;
}

/* Is a point within the extent, at most a quarter beyond it, or farther? */
FrameClass
frame_classify(const Frame *frame, const double pos[3])
{
	double steps = 0;

	for (int i = 0; i < 3; i++)
		steps = fmax(steps, frame_scale(frame, fabs(pos[i] - frame->centre[i])));
	if (steps < FRAME_HALF_STEPS)
		return FRAME_INSIDE;
	return steps <= 1.25 * FRAME_HALF_STEPS ? FRAME_JUST_OUT : FRAME_WAY_OUT;
}
