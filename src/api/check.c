/*
 * check.c
 *		planemap_check(): compare the trees with the table, row by row.
 *
 * Where the trees may not answer, they cannot give a wrong answer, and there is
 * nothing to report.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/call.h"
#include "map/access.h"

/* entry is NULL for a fault of the whole store. */
static void
report(Call *call, const StoreSource *source, const Entry *entry, const char *problem)
{
	ItemPointerData tid = {0};
	Datum			values[4] = {ObjectIdGetDatum(source->fingerprint.relid),
								 PointerGetDatum(&tid), 0, CStringGetTextDatum(problem)};
	bool			nulls[4] = {false, entry == NULL, true, false};

	if (entry != NULL)
	{
		key_to_tid(entry_tid(entry), &tid);
		values[2] = Int64GetDatum(entry->id);
		nulls[2] = entry->null_id || source->layout.attnums[COLUMN_ID] == 0;
	}
	call_put_values(call, values, nulls);
}

static bool
same_values(const ForestRow *a, const ForestRow *b)
{
	const Entry *x = &a->entry;
	const Entry *y = &b->entry;

	return plane_name_equal(&a->plane, &b->plane) && x->pos[0] == y->pos[0] &&
		   x->pos[1] == y->pos[1] && x->pos[2] == y->pos[2] && x->id == y->id &&
		   x->null_id == y->null_id && a->layers == b->layers && a->reach == b->reach &&
		   a->stamp == b->stamp && x->null_stamp == y->null_stamp;
}

static int
compare_tids(const void *tid, const void *hit)
{
	int64 other = hit_tid(hit);

	return (*(const int64 *) tid > other) - (*(const int64 *) tid < other);
}

/* Find a row among the hits, which are sorted by TID, and set its flag in matched. */
static void
check_row(Call *call, StoreSource *source, const Search *search, bool *matched,
		  HeapTuple tuple)
{
	ForestRow row;
	ForestRow stored;
	int64	  tid;
	Hit		 *hit;

	if (!row_read(&source->layout, tuple, &row))
		return;
	tid = entry_tid(&row.entry);
	hit = search->count > 0
			  ? bsearch(&tid, search->hits, search->count, sizeof(Hit), compare_tids)
			  : NULL;
	if (hit == NULL)
	{
		report(call, source, &row.entry, "the row is missing from the trees");
		return;
	}
	matched[hit - search->hits] = true;
	if (store_fetch(source, &tuple->t_self, &stored) && !same_values(&row, &stored))
		report(call, source, &row.entry, "the trees have other values for the row");
}

static void
check_heap(Call *call, StoreSource *source)
{
	const char	 *fault = store_validate(source);
	MapQuery	  query = {.kind = QUERY_BOX};
	Search		  search = {0};
	bool		 *matched;
	MemoryContext row_context;
	Relation	  rel;
	TableScanDesc scan;
	HeapTuple	  tuple;

	if (fault != NULL)
	{
		report(call, source, NULL, fault);
		return;
	}
	geom_box_everywhere(&query.box);
	if (!store_search(source, &query, GetActiveSnapshot(), &search))
		return;
	hits_sort_by_tid(&search);
	matched = palloc_extended(search.count, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);

	row_context = AllocSetContextCreate(CurrentMemoryContext, "planetree check",
										ALLOCSET_SMALL_SIZES);
	rel = table_open(source->fingerprint.relid, NoLock);
	scan = table_beginscan(rel, GetActiveSnapshot(), 0, NULL);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);

		check_row(call, source, &search, matched, tuple);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	table_endscan(scan);
	table_close(rel, NoLock);
	MemoryContextDelete(row_context);

	for (size_t i = 0; i < search.count; i++)
	{
		ItemPointerData tid;
		ForestRow		stored;

		key_to_tid(hit_tid(&search.hits[i]), &tid);
		if (!matched[i] && store_fetch(source, &tid, &stored))
			report(call, source, &stored.entry,
				   "the trees have a row that the table does not");
	}
}

PG_FUNCTION_INFO_V1(planemap_check);
Datum
planemap_check(PG_FUNCTION_ARGS)
{
	Call	   call;
	MapReader *reader;
	Relation   rel;
	ListCell  *cell;

	call_begin(&call, fcinfo, QUERY_BOX, 0);
	reader = &call.site->reader;
	reader_open(reader, fcinfo->args[0], 0);
	reader_open(reader, fcinfo->args[0], row_fields(&reader->map->source.layout));

	rel = table_open(reader->map->source.fingerprint.relid, NoLock);
	if (access_has_row_security(rel))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot check map \"%s\"", reader->map->name),
				errdetail("Row-level security hides rows of table \"%s\" from you.",
						  RelationGetRelationName(rel)));
	table_close(rel, NoLock);

	reader_prepare(reader);
	foreach(cell, reader->reason == NULL ? reader->heaps : NIL)
		check_heap(&call, &((Map *) lfirst(cell))->source);
	return call_return(&call);
}
