/*
 * batch.h
 *		The arguments of one planemap_move(), checked and put in order.
 */
#ifndef PLANETREE_MOVE_BATCH_H
#define PLANETREE_MOVE_BATCH_H

#include "utils/array.h"

typedef struct Batch
{
	/* These are as long as each other, have no nulls, and are in order of id. */
	ArrayType *ids;
	ArrayType *axes[3];
	int		   count;

	NullableDatum stamp;

	/* For a map of motions. */
	double at;
	double duration;
	double keep;
} Batch;

static inline const int64 *
batch_ids(const Batch *batch)
{
	return (const int64 *) ARR_DATA_PTR(batch->ids);
}

static inline const double *
batch_axis(const Batch *batch, int axis)
{
	return (const double *) ARR_DATA_PTR(batch->axes[axis]);
}

extern void batch_set_arrays(Batch *batch, const NullableDatum arrays[4]);

#endif /* PLANETREE_MOVE_BATCH_H */
