/*
 * heap_reader.c
 *		Reading from a heap every row version that some snapshot may see.
 *
 * A table scan would give only the versions of one snapshot.  The trees serve them
 * all, so recently dead versions and those of running transactions are read too.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"
#include "utils/memutils.h"

#include "store/store_private.h"

struct HeapReader
{
	const RowLayout		*layout;
	Relation			 rel;
	BufferAccessStrategy strategy;
	MemoryContext		 page_context;
	TransactionId		 oldest_xmin;
	uint64				 next_xid;

	/* The block last read. */
	HeapTupleData tuples[MaxHeapTuplesPerPage];
	TransactionId xmins[MaxHeapTuplesPerPage];
	TransactionId xmaxes[MaxHeapTuplesPerPage];
	bool		  live[MaxHeapTuplesPerPage]; /* our snapshot keeps its TOAST chunks */
	ForestRow	  rows[MaxHeapTuplesPerPage];
};

/* The caller holds a snapshot, and a lock on the heap, until heap_reader_end(). */
HeapReader *
heap_reader_begin(const RowLayout *layout, Relation rel)
{
	/* Zeroed, as the unused end of a plane's name is copied to shared memory. */
	HeapReader *reader = palloc0(sizeof(HeapReader));

	reader->layout = layout;
	reader->rel = rel;
	reader->strategy = GetAccessStrategy(BAS_BULKREAD);
	reader->page_context = AllocSetContextCreate(
		CurrentMemoryContext, "planetree heap page", ALLOCSET_DEFAULT_SIZES);
	reader->oldest_xmin = GetOldestNonRemovableTransactionId(rel);
	reader->next_xid = U64FromFullTransactionId(ReadNextFullTransactionId());
	return reader;
}

/* Collect the tuples of a locked page, with their xids.  Returns their number. */
static int
collect_tuples(HeapReader *reader, Buffer buffer, BlockNumber block)
{
	Page		 page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	int			 count = 0;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId		line = PageGetItemId(page, offset);
		HeapTuple	tuple = &reader->tuples[count];
		HTSV_Result state;

		if (!ItemIdIsNormal(line))
			continue;
		tuple->t_len = ItemIdGetLength(line);
		tuple->t_data = (HeapTupleHeader) PageGetItem(page, line);
		tuple->t_tableOid = RelationGetRelid(reader->rel);
		ItemPointerSet(&tuple->t_self, block, offset);

		/* A speculative tuple reaches the trees through its trigger, if it stays. */
		state = PageIsAllVisible(page)
					? HEAPTUPLE_LIVE
					: HeapTupleSatisfiesVacuum(tuple, reader->oldest_xmin, buffer);
		if (state == HEAPTUPLE_DEAD || (state == HEAPTUPLE_INSERT_IN_PROGRESS &&
										HeapTupleHeaderIsSpeculative(tuple->t_data)))
			continue;
		reader->xmins[count] = HeapTupleHeaderGetXmin(tuple->t_data);
		reader->xmaxes[count] = state == HEAPTUPLE_LIVE ? InvalidTransactionId
														: tuple_updater(tuple->t_data);
		reader->live[count++] = state == HEAPTUPLE_LIVE;
	}
	return count;
}

/*
 * Read the versions in one block that have an item, in order of offset, and return
 * their number.  The rows last until the next call.  Their values are read under the
 * pin alone, which keeps the tuples in place.
 */
int
heap_reader_read(HeapReader *reader, BlockNumber block, ForestRow **rows)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->page_context);
	Buffer		  buffer;
	int			  ntuples;
	int			  nrows = 0;

	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(reader->page_context);
	buffer = ReadBufferExtended(reader->rel, MAIN_FORKNUM, block, RBM_NORMAL,
								reader->strategy);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	ntuples = collect_tuples(reader, buffer, block);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	for (int i = 0; i < ntuples; i++)
	{
		ForestRow *row = &reader->rows[nrows];
		bool	   isnull;
		Datum	   item =
			heap_getattr(&reader->tuples[i], reader->layout->attnums[COLUMN_ITEM],
						 reader->layout->desc, &isnull);

		if (isnull || (!reader->live[i] && !toast_fetch_if_there(&item)))
			continue;
		row_read_with(reader->layout, &reader->tuples[i], item, row);
		if (TransactionIdFollowsOrEquals(reader->xmins[i], reader->oldest_xmin))
			row->entry.xmin = xid_widen(reader->xmins[i], reader->next_xid);
		if (TransactionIdIsValid(reader->xmaxes[i]))
			row->entry.xmax = xid_widen(reader->xmaxes[i], reader->next_xid);
		nrows++;
	}
	ReleaseBuffer(buffer);

	MemoryContextSwitchTo(caller);
	*rows = reader->rows;
	return nrows;
}

void
heap_reader_end(HeapReader *reader)
{
	FreeAccessStrategy(reader->strategy);
	MemoryContextDelete(reader->page_context);
	pfree(reader);
}
