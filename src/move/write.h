/*
 * write.h
 *		Moving one row, as the executor would.
 */
#ifndef PLANETREE_MOVE_WRITE_H
#define PLANETREE_MOVE_WRITE_H

#include "access/tableam.h"
#include "nodes/execnodes.h"

#include "move/batch.h"
#include "store/row.h"

/* Writes the rows of one table or partition, for an UPDATE that has been started. */
typedef struct Writer
{
	const Batch		 *batch;
	ModifyTableState *update;
	ResultRelInfo	 *target;
	const RowLayout	 *layout; /* of the map that was named */
	Relation		  index;  /* on its id */

	/* The rest is set up at the first row. */
	BlockNumber		block;	/* the page that we are at */
	Buffer			buffer; /* has it pinned */
	HeapTupleData	old_tuple;
	TupleTableSlot *old_row;
	TupleTableSlot *new_row;
	bool			has_events; /* for AFTER triggers that are not a map's */

	/* All the table's maps.  They are current while catalog_epoch stands still. */
	List  *maps;
	uint64 epoch;
} Writer;

extern void writer_move(Writer *writer, ItemPointerData tid, int place);
extern void writer_end(Writer *writer);

#endif /* PLANETREE_MOVE_WRITE_H */
