/*
 * write.c
 *		Moving one row, as the executor would.
 *
 * These are the steps of ExecUpdate(), in its order and with its functions, less those
 * that direct.c has ruled out.  README compares the two.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "executor/nodeModifyTable.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/snapmgr.h"

#include "map/catalog.h"
#include "move/page.h"
#include "move/write.h"
#include "types/motion.h"

static bool
is_map_trigger(List *maps, Oid trigger)
{
	ListCell *cell;

	foreach(cell, maps)
	{
		const Fingerprint *print = &((const Map *) lfirst(cell))->source.fingerprint;

		for (int i = 0; i < MAP_TRIGGERS; i++)
		{
			if (print->triggers[i] == trigger)
				return true;
		}
	}
	return false;
}

/*
 * We tell the maps ourselves, so turn their triggers off in the statement's own copy of
 * the list.  Returns whether any other trigger fires after a row is updated.
 */
static bool
replace_map_triggers(ResultRelInfo *target)
{
	TriggerDesc *triggers = target->ri_TrigDesc;
	List		*maps = catalog_maps(target->ri_RelationDesc);
	bool		 others = false;

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		Trigger *trigger = &triggers->triggers[i];

		if (is_map_trigger(maps, trigger->tgoid))
			trigger->tgenabled = TRIGGER_DISABLED;
		else
			others |= TRIGGER_TYPE_MATCHES(trigger->tgtype, TRIGGER_TYPE_ROW,
										   TRIGGER_TYPE_AFTER, TRIGGER_TYPE_UPDATE);
	}
	return others;
}

static void
begin(Writer *writer)
{
	Relation rel = writer->target->ri_RelationDesc;
	EState	*estate = writer->update->ps.state;

	writer->block = InvalidBlockNumber;
	writer->old_row = table_slot_create(rel, &estate->es_tupleTable);
	writer->new_row = table_slot_create(rel, &estate->es_tupleTable);
	writer->has_events = replace_map_triggers(writer->target) ||
						 writer->update->mt_transition_capture != NULL;
}

/* The UPDATE's WHERE clause, on the old row. */
static bool
row_qualifies(Writer *writer, int place)
{
	const RowLayout *layout = writer->layout;
	TupleTableSlot	*row = writer->old_row;
	int				 id = layout->attnums[COLUMN_ID] - 1;

	slot_getallattrs(row);
	return !row->tts_isnull[layout->attnums[COLUMN_ITEM] - 1] && !row->tts_isnull[id] &&
		   row_integer(row->tts_values[id], layout->types[COLUMN_ID]) ==
			   batch_ids(writer->batch)[place];
}

/* The UPDATE's expression for the item column. */
static Datum
moved_item(const Writer *writer, Datum old, int place)
{
	const Batch		  *batch = writer->batch;
	double			   pos[3];
	MotionBuffer	   buffer;
	const PlaneMotion *motion;
	const PlaneItem	  *item;

	for (int axis = 0; axis < 3; axis++)
		pos[axis] = batch_axis(batch, axis)[place];
	if (writer->layout->figure == 0)
	{
		item = DatumGetPlaneItem(old);
		return PointerGetDatum(
			item_make(item->plane, item_plane_length(item), pos, NULL));
	}
	motion = motion_unpack(old, &buffer);
	item = item_make(motion_plane(motion), motion_plane_length(motion), pos, NULL);
	return PointerGetDatum(
		motion_record(motion, batch->at, item, batch->duration, batch->keep));
}

/* Make the new row from the old, and check it. */
static void
make_new_row(Writer *writer, int place)
{
	const RowLayout *layout = writer->layout;
	EState			*estate = writer->update->ps.state;
	TupleTableSlot	*row = writer->new_row;
	TupleDesc		 desc = row->tts_tupleDescriptor;
	int				 item = layout->attnums[COLUMN_ITEM] - 1;
	MemoryContext	 caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));

	ExecClearTuple(row);
	for (int i = 0; i < desc->natts; i++)
	{
		row->tts_values[i] = writer->old_row->tts_values[i];
		row->tts_isnull[i] =
			writer->old_row->tts_isnull[i] || TupleDescAttr(desc, i)->attisdropped;
	}
	row->tts_values[item] = moved_item(writer, row->tts_values[item], place);
	if (!writer->batch->stamp.isnull)
	{
		int stamp = layout->attnums[COLUMN_STAMP] - 1;

		(void) row_make_integer(DatumGetInt64(writer->batch->stamp.value),
								layout->types[COLUMN_STAMP], &row->tts_values[stamp]);
		row->tts_isnull[stamp] = false;
	}
	ExecStoreVirtualTuple(row);
	row->tts_tableOid = RelationGetRelid(writer->target->ri_RelationDesc);
	MemoryContextSwitchTo(caller);

	if (desc->constr != NULL && desc->constr->has_generated_stored)
		ExecComputeStoredGenerated(writer->target, estate, row, CMD_UPDATE);
	if (desc->constr != NULL)
		ExecConstraints(writer->target, row, estate);
}

/*
 * The row at tid was changed after our snapshot was taken.  Raise the executor's error,
 * or return false to skip the row, or lock its newest version and make that the old row.
 */
static bool
follow_change(Writer *writer, ItemPointer tid, TM_Result result,
			  TM_FailureData *failure, LockTupleMode mode)
{
	EState *estate = writer->update->ps.state;

	if ((result == TM_Updated || result == TM_Deleted) && IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				result == TM_Updated
					? errmsg("could not serialize access due to concurrent update")
					: errmsg("could not serialize access due to concurrent delete"));

	if (result == TM_Updated)
		result =
			table_tuple_lock(writer->target->ri_RelationDesc, tid, estate->es_snapshot,
							 writer->old_row, estate->es_output_cid, mode,
							 LockWaitBlock, TUPLE_LOCK_FLAG_FIND_LAST_VERSION, failure);

	if (result == TM_SelfModified && failure->cmax != estate->es_output_cid)
		ereport(
			ERROR, errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
			errmsg(
				"tuple to be updated was already modified by an operation triggered by the current command"),
			errhint(
				"Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows."));
	if (result != TM_Ok && result != TM_Deleted && result != TM_SelfModified)
		elog(ERROR, "unexpected status of a row to be moved: %d", (int) result);
	return result == TM_Ok;
}

/* Do the work of the maps' triggers, with the two versions that we hold. */
static void
tell_maps(Writer *writer)
{
	EState		 *estate = writer->update->ps.state;
	HeapTuple	  old_tuple = ExecFetchSlotHeapTuple(writer->old_row, false, NULL);
	HeapTuple	  new_tuple = ExecFetchSlotHeapTuple(writer->new_row, false, NULL);
	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));
	ListCell	 *cell;

	if (unlikely(writer->epoch != catalog_epoch))
	{
		writer->maps = catalog_maps(writer->target->ri_RelationDesc);
		writer->epoch = catalog_epoch;
	}
	store_note_write();
	foreach(cell, writer->maps)
		store_note_update(&((Map *) lfirst(cell))->source, old_tuple, new_tuple);
	MemoryContextSwitchTo(caller);
}

/* Replace the old row, which is at tid, if it or its newest version qualifies. */
static void
update_row(Writer *writer, ItemPointer tid, int place)
{
	ResultRelInfo	*target = writer->target;
	EState			*estate = writer->update->ps.state;
	TU_UpdateIndexes indexes;
	List			*rechecks = NIL;

	for (;;)
	{
		TM_FailureData failure;
		LockTupleMode  mode;
		TM_Result	   result;

		if (!row_qualifies(writer, place))
			return;
		make_new_row(writer, place);
		result = table_tuple_update(target->ri_RelationDesc, tid, writer->new_row,
									estate->es_output_cid, estate->es_snapshot,
									InvalidSnapshot, true, &failure, &mode, &indexes);
		if (likely(result == TM_Ok))
			break;
		if (!follow_change(writer, tid, result, &failure, mode))
			return;
	}
	estate->es_processed++;

	tell_maps(writer);
	if (indexes != TU_None)
		rechecks = InsertUpdatedIndexTuples(target, writer->new_row, estate, indexes);
	if (writer->has_events)
		ExecARUpdateTriggers(estate, target, NULL, NULL, tid, NULL, writer->new_row,
							 rechecks, writer->update->mt_transition_capture, false);
	list_free(rechecks);
}

/*
 * Pin a page in place of the last, and prune it as an index scan would.  Pruning reads every
 * tuple's header.  The page is not locked, so whether it is due for that is only a hint.
 */
static void
visit_page(Writer *writer, BlockNumber block)
{
	Relation   rel = writer->target->ri_RelationDesc;
	PageHeader page;

	writer->buffer = ReleaseAndReadBuffer(writer->buffer, rel, block);
	writer->block = block;
	page = (PageHeader) BufferGetPage(writer->buffer);
	if (TransactionIdIsValid(page->pd_prune_xid) &&
		TransactionIdPrecedes(page->pd_prune_xid, TransactionXmin))
		page_warm((Page) page);
	heap_page_prune_opt(rel, writer->buffer);
}

/* Follow an index entry to the version that the statement sees, and make that the old row. */
static bool
fetch_old_row(Writer *writer, ItemPointer tid)
{
	bool found;

	if (ItemPointerGetBlockNumber(tid) != writer->block)
		visit_page(writer, ItemPointerGetBlockNumber(tid));

	LockBuffer(writer->buffer, BUFFER_LOCK_SHARE);
	found = heap_hot_search_buffer(tid, writer->target->ri_RelationDesc, writer->buffer,
								   writer->update->ps.state->es_snapshot,
								   &writer->old_tuple, NULL, true);
	LockBuffer(writer->buffer, BUFFER_LOCK_UNLOCK);
	if (found)
	{
		ExecStoreBufferHeapTuple(&writer->old_tuple, writer->old_row, writer->buffer);
		pgstat_count_heap_fetch(writer->index);
	}
	return found;
}

/* Move the row that an index entry leads to, if any, as this place in the batch says. */
void
writer_move(Writer *writer, ItemPointerData tid, int place)
{
	if (unlikely(writer->old_row == NULL))
		begin(writer);
	ResetPerTupleExprContext(writer->update->ps.state);
	if (fetch_old_row(writer, &tid))
		update_row(writer, &tid, place);
}

/* Release the writer's pins. */
void
writer_end(Writer *writer)
{
	if (writer->old_row == NULL)
		return;
	ExecClearTuple(writer->old_row);
	ReleaseBuffer(writer->buffer);
}
