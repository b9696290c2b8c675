/*
 * statement.h
 *		The UPDATE that defines planemap_move().
 */
#ifndef PLANETREE_MOVE_STATEMENT_H
#define PLANETREE_MOVE_STATEMENT_H

#include "map/catalog.h"
#include "move/batch.h"

extern uint64 statement_run(Relation rel, const Map *map, const Batch *batch);

#endif /* PLANETREE_MOVE_STATEMENT_H */
