/*
 * frame.h
 *		From coordinates to cells, and the names of nodes.
 *
 * A frame quantizes coordinates: it lays 65536 cells on each axis, and 512 steps on
 * each cell.  Items and query bounds go through the one monotonic frame_step(), so a
 * comparison of steps never loses an item, whatever the rounding.
 */
#ifndef PLANETREE_FRAME_H
#define PLANETREE_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include "core/geom/geom.h"

#define FRAME_STEP_BITS 9
#define FRAME_CELL_STEPS (1U << FRAME_STEP_BITS)
#define FRAME_HALF_CELLS 32768
#define FRAME_HALF_STEPS (FRAME_HALF_CELLS << FRAME_STEP_BITS)
#define FRAME_LAST_STEP (2U * FRAME_HALF_STEPS - 1)

/* With a smaller extent, a legal coordinate could overflow in frame_scale(). */
#define FRAME_MIN_EXTENT 1e-100

/* Cells one unit wide, for a plane whose items give no hint of a scale. */
#define FRAME_DEFAULT_EXTENT 32768.0

typedef struct Frame
{
	double centre[3];
	double extent; /* half the width */
} Frame;

/* A box of steps, closed on all sides. */
typedef struct StepRange
{
	uint32_t lo[3];
	uint32_t hi[3];
} StepRange;

typedef enum FrameClass
{
	FRAME_INSIDE,
	FRAME_JUST_OUT,
	FRAME_WAY_OUT,
	FRAME_CLASSES
} FrameClass;

/* A length, in steps. */
static inline double
frame_scale(const Frame *frame, double length)
{
	return length * FRAME_HALF_STEPS / frame->extent;
}

/* A coordinate, in steps, neither rounded nor clamped. */
static inline double
frame_place(const Frame *frame, int axis, double coordinate)
{
	return frame_scale(frame, coordinate - frame->centre[axis]) + FRAME_HALF_STEPS;
}

/* A coordinate's step.  What lies beyond the extent gets the edge's. */
static inline uint32_t
frame_step(const Frame *frame, int axis, double coordinate)
{
	double	steps = frame_scale(frame, coordinate - frame->centre[axis]);
	int32_t whole;

	/* Round before adding the offset, or a hair below a border would cross it. */
	steps = steps > -FRAME_HALF_STEPS ? steps : -FRAME_HALF_STEPS;
	steps = steps < FRAME_HALF_STEPS - 1 ? steps : FRAME_HALF_STEPS - 1;
	whole = (int32_t) steps;
	return (uint32_t) (whole - (steps < whole) + FRAME_HALF_STEPS);
}

static inline void
frame_range(const Frame *frame, const GeomBox *box, StepRange *range)
{
	for (int i = 0; i < 3; i++)
	{
		range->lo[i] = frame_step(frame, i, box->lo[i]);
		range->hi[i] = frame_step(frame, i, box->hi[i]);
	}
}

/* level << 48 | x << 32 | y << 16 | z, with x, y, z counted at that level. */
typedef uint64_t NodeName;

#define NODE_ROOT_LEVEL 8
#define NODE_ROOT ((NodeName) NODE_ROOT_LEVEL << 48)

static inline NodeName
node_name(int level, uint32_t x, uint32_t y, uint32_t z)
{
	return (NodeName) level << 48 | (NodeName) x << 32 | (NodeName) y << 16 | z;
}

static inline int
node_level(NodeName name)
{
	return (int) (name >> 48);
}

static inline uint32_t
node_axis(NodeName name, int axis)
{
	return (uint32_t) (name >> (32 - 16 * axis)) & 0xffff;
}

/* A node of this level is 1 << node_shift(level) steps wide. */
static inline int
node_shift(int level)
{
	return FRAME_STEP_BITS + 2 * level;
}

/* Which of its parent's 64 children a node is. */
static inline unsigned
node_index(NodeName name)
{
	return (unsigned) ((name >> 28 & 0x30) | (name >> 14 & 0x0c) | (name & 0x03));
}

static inline NodeName
node_parent(NodeName name)
{
	return ((name >> 48) + 1) << 48 | (name >> 2 & 0x3fff3fff3fff);
}

static inline NodeName
node_child(NodeName name, unsigned index)
{
	return node_name(node_level(name) - 1, index >> 4, index >> 2 & 3, index & 3) |
		   (name & 0x3fff3fff3fff) << 2;
}

/* The node of this level that holds another node, which is not above that level. */
static inline NodeName
node_ancestor(NodeName name, int level)
{
	int shift = 2 * (level - node_level(name));

	return node_name(level, node_axis(name, 0) >> shift, node_axis(name, 1) >> shift,
					 node_axis(name, 2) >> shift);
}

/* The leaf for the cell that holds a point. */
static inline NodeName
frame_leaf(const Frame *frame, const double pos[3])
{
	return node_name(0, frame_step(frame, 0, pos[0]) >> FRAME_STEP_BITS,
					 frame_step(frame, 1, pos[1]) >> FRAME_STEP_BITS,
					 frame_step(frame, 2, pos[2]) >> FRAME_STEP_BITS);
}

/* The mask of an inner node's children that a range touches. */
static inline uint64_t
node_touched(NodeName name, const StepRange *range)
{
	/* The children from index i up, on each axis. */
	static const uint64_t from[3][5] = {{0xffffffffffffffff, 0xffffffffffff0000,
										 0xffffffff00000000, 0xffff000000000000, 0},
										{0xffffffffffffffff, 0xfff0fff0fff0fff0,
										 0xff00ff00ff00ff00, 0xf000f000f000f000, 0},
										{0xffffffffffffffff, 0xeeeeeeeeeeeeeeee,
										 0xcccccccccccccccc, 0x8888888888888888, 0}};
	int					  shift = node_shift(node_level(name) - 1);
	uint64_t			  mask = ~(uint64_t) 0;

	for (int i = 0; i < 3; i++)
	{
		int first = (int) node_axis(name, i) * 4;
		int lo = (int) (range->lo[i] >> shift) - first;
		int end = (int) (range->hi[i] >> shift) - first + 1;

		lo = lo > 0 ? lo : 0;
		end = end > 0 ? end : 0;
		mask &= from[i][lo < 4 ? lo : 4] & ~from[i][end < 4 ? end : 4];
	}
	return mask;
}

/* The most nodes that a search starts from. */
#define COVER_NODES 12

extern int range_nodes(const StepRange *range, int level, NodeName *names, int most);
extern int range_cover(const StepRange *range, NodeName names[COVER_NODES]);
extern uint64_t	  node_path(NodeName leaf);
extern FrameClass frame_classify(const Frame *frame, const double pos[3]);

#endif /* PLANETREE_FRAME_H */
