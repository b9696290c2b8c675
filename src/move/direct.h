/*
 * direct.h
 *		The direct path: moving the rows of an UPDATE without running its join.
 */
#ifndef PLANETREE_MOVE_DIRECT_H
#define PLANETREE_MOVE_DIRECT_H

#include "nodes/params.h"

#include "map/catalog.h"
#include "move/batch.h"

extern void direct_offer(ParamListInfo params, const Map *map, const Batch *batch);

#endif /* PLANETREE_MOVE_DIRECT_H */
