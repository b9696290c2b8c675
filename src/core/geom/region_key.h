/*
 * region_key.h
 *		Region keys: the three integer coordinates of a cell in 64 bits.
 *
 * From the highest bit down, a region key is [x:22][z:22][y:20], each field in two's
 * complement.  The fields are not interleaved, as those of a Morton code are.  Cells in
 * range and region keys correspond one to one.
 */
#ifndef PLANETREE_REGION_KEY_H
#define PLANETREE_REGION_KEY_H

#include <stdbool.h>
#include <stdint.h>

/* Axes are numbered x, y, z.  Both bounds are in range. */
extern int32_t region_key_axis_min(int axis);
extern int32_t region_key_axis_max(int axis);
extern bool	   region_key_axis_holds(int axis, double index);

/* The cell must be in range. */
extern int64_t region_key_pack(const int32_t cell[3]);
extern void	   region_key_unpack(int64_t key, int32_t cell[3]);

extern double region_key_cell_index(double coordinate, double size);

#endif /* PLANETREE_REGION_KEY_H */
