/*
 * check.c
 *		planemap_check(): compare the trees with the table, row by row.
 *
 * The store is locked only for short steps, so other sessions go on meanwhile, and can
 * even replace the trees.  Any generation must hold the same rows for our snapshot.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/call.h"

/* The check of one heap. */
typedef struct Check
{
	Call		*call;
	StoreSource *source;
	Search		 search;  /* every row that the trees show us, in order of TID */
	bool		*matched; /* for each of those, whether the table has it */
} Check;

/* With no TID, the problem is one of the whole store. */
static void
report(const Check *check, ItemPointer tid, int64 id, bool null_id, const char *problem)
{
	const StoreSource *source = check->source;

	call_put_values(check->call,
					(Datum[]){ObjectIdGetDatum(source->fingerprint.relid),
							  PointerGetDatum(tid), Int64GetDatum(id),
							  CStringGetTextDatum(problem)},
					(bool[]){false, tid == NULL,
							 null_id || source->layout.attnums[COLUMN_ID] == 0, false});
}

/* Do two rows have the same item, motion or shape? */
static bool
same_place(const ForestRow *a, const ForestRow *b)
{
	const double *p = a->entry.pos;
	const double *q = b->entry.pos;

	if (!plane_name_equal(&a->plane, &b->plane) || a->figure.size != b->figure.size)
		return false;
	if (a->figure.size == 0)
		return p[0] == q[0] && p[1] == q[1] && p[2] == q[2];
	return a->figure.loop == b->figure.loop &&
		   memcmp(a->figure.bytes, b->figure.bytes, a->figure.size) == 0;
}

/* Do two rows agree in every column of the map? Their xids may differ. */
static bool
same_values(const ForestRow *a, const ForestRow *b)
{
	const Entry *x = &a->entry;
	const Entry *y = &b->entry;

	return same_place(a, b) && x->id == y->id && x->null_id == y->null_id &&
		   a->layers == b->layers && a->reach == b->reach && a->height == b->height &&
		   a->stamp == b->stamp && x->null_stamp == y->null_stamp;
}

static int
compare_tids(const void *tid, const void *hit)
{
	int64 other = hit_tid(hit);

	return (*(const int64 *) tid > other) - (*(const int64 *) tid < other);
}

/* Look for one of the table's rows in the trees.  False if they are gone. */
static bool
check_row(Check *check, HeapTuple tuple)
{
	const Search *search = &check->search;
	ForestRow	  row;
	ForestRow	  stored;
	int64		  tid;
	Hit			 *hit = NULL;
	bool		  found = false;

	if (!row_read(&check->source->layout, tuple, &row))
		return true;
	tid = entry_tid(&row.entry);
	if (search->count > 0)
		hit = bsearch(&tid, search->hits, search->count, sizeof(Hit), compare_tids);
	if (hit != NULL)
	{
		check->matched[hit - search->hits] = true;
		if (!store_fetch(check->source, &tuple->t_self, &stored, &found))
			return false;
	}

	if (!found || !same_values(&row, &stored))
		report(check, &tuple->t_self, row.entry.id, row.entry.null_id,
			   found ? "the trees have other values for the row"
					 : "the row is missing from the trees");
	return true;
}

/* Look for each row that our snapshot sees.  False if the trees are gone. */
static bool
check_rows(Check *check)
{
	MemoryContext row_context = AllocSetContextCreate(
		CurrentMemoryContext, "planetree check row", ALLOCSET_SMALL_SIZES);
	Relation	  rel = table_open(check->source->fingerprint.relid, NoLock);
	TableScanDesc scan = table_beginscan(rel, GetActiveSnapshot(), 0, NULL);
	bool		  there = true;
	HeapTuple	  tuple;

	while (there && (tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);

		there = check_row(check, tuple);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	table_endscan(scan);
	table_close(rel, NoLock);
	return there;
}

/* False if the trees were discarded before the check had ended. */
static bool
check_heap(Call *call, StoreSource *source)
{
	Check		check = {.call = call, .source = source};
	MapQuery	query = {.kind = QUERY_FILED};
	const char *damage;

	/* A search of damaged trees could go anywhere. */
	if (!store_validate(source, &damage))
		return false;
	if (damage != NULL)
	{
		report(&check, NULL, 0, true, damage);
		return true;
	}

	geom_box_everywhere(&query.box);
	if (!store_search(source, &query, GetActiveSnapshot(), &check.search))
		return false;
	hits_sort_by_tid(&check.search);
	check.matched =
		palloc_extended(check.search.count, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	if (!check_rows(&check))
		return false;

	for (size_t i = 0; i < check.search.count; i++)
	{
		const Hit	   *hit = &check.search.hits[i];
		ItemPointerData tid;

		ItemPointerSet(&tid, hit->block, hit->offset);
		if (!check.matched[i])
			report(&check, &tid, hit->id, hit->null_id,
				   "the trees have a row that the table does not");
	}
	return true;
}

/* A rebuild can end in the middle of a check.  Its new trees are then checked instead. */
static const char *
check_heaps(Call *call, MapAccess *access)
{
	const char	 *reason = access_build(access, GetActiveSnapshot());
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "planetree check", ALLOCSET_DEFAULT_SIZES);

	for (int i = 0; reason == NULL && i < list_length(access->heaps); i++)
	{
		StoreSource	 *source = &((Map *) list_nth(access->heaps, i))->source;
		MemoryContext caller = MemoryContextSwitchTo(context);
		bool		  checked = false;

		for (int attempt = 0; attempt < 2 && !checked; attempt++)
			checked = check_heap(call, source);
		if (!checked)
			reason = "the trees were discarded during the check";
		MemoryContextSwitchTo(caller);
		MemoryContextReset(context);
	}
	MemoryContextDelete(context);
	return reason;
}

/* planemap_check(map) */
PG_FUNCTION_INFO_V1(planemap_check);
Datum
planemap_check(PG_FUNCTION_ARGS)
{
	Call		call;
	MapReader  *reader;
	Relation	rel;
	const char *reason;

	/* Which columns the caller must be allowed to read is known once the map is. */
	call_begin(&call, fcinfo, QUERY_FILED, 0);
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

	/* Trees that do not answer give no wrong answer, but silence would mean "sound". */
	reason = check_heaps(&call, &reader->cursor.access);
	if (reason != NULL)
		ereport(WARNING, errmsg("map \"%s\" was not checked", reader->map->name),
				errdetail("Its trees are not in use: %s.", reason));
	return call_return(&call);
}
