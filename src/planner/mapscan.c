/*
 * mapscan.c
 *		Running a PlaneMapScan.
 *
 * The trees give TIDs, and the rows come from the heap.  A cached plan outlives
 * any store, so the node decides as it runs: without the shared trees it reads
 * the table, and if it has to search again, it keeps the table in private trees.
 *
 * An ordered scan goes through the point's plane in growing batches, by distance
 * and then TID, so it can change to private trees at any point.  The other
 * planes, at infinite distance, come next, and the NULL items last.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "map/access.h"
#include "map/hits.h"
#include "map/private_forest.h"
#include "planner/clause.h"
#include "planner/mapscan.h"
#include "types/item.h"

#include EXPLAIN_PROPERTY_HEADER

/* The parts of a scan, in the order that they run. */
#define STEP_SEARCH 0x01	   /* ask the trees, or ask them for the next batch */
#define STEP_ALL_ROWS 0x02	   /* read the table */
#define STEP_OTHER_PLANES 0x04 /* read the table for items off the query's plane */
#define STEP_NULLS 0x08		   /* read the table for NULL items */

typedef struct MapScanState
{
	CustomScanState base;
	const char	   *map_name;
	AttrNumber		item;
	int				first_batch;
	bool			prunes;
	ExprState	   *keys[NUM_KEYS];

	/* Kept across rescans */
	bool		opened;
	Map		   *map;	/* NULL if it has been dropped */
	const char *reason; /* why the shared trees do not answer */
	PrivateForest *private;
	int64 table_reads;

	/* One scan */
	bool		  started;
	unsigned	  steps; /* still to do */
	MapQuery	  query;
	PlaneName	  plane;
	Search		  search;
	size_t		  next_hit;
	Hit			  last_hit;
	unsigned	  reading; /* the step that table_scan is in, or 0 */
	TableScanDesc table_scan;
	HeapTupleData tuple;
} MapScanState;

static void
open_map(MapScanState *state)
{
	ScanState *scan = &state->base.ss;

	state->reason = access_heap(scan->ss_currentRelation, state->map_name,
								scan->ps.state->es_snapshot, true, &state->map);
	if (state->reason == NULL &&
		state->map->source.layout.attnums[COLUMN_ITEM] != state->item)
		state->reason = "the map was replaced";
	state->opened = true;
}

/* False if there is no such key.  A NULL one matches nothing. */
static bool
evaluate_key(MapScanState *state, ScanKeyKind kind, Datum *value, bool *impossible)
{
	bool isnull;

	if (state->keys[kind] == NULL)
		return false;
	*value = ExecEvalExpr(state->keys[kind], state->base.ss.ps.ps_ExprContext, &isnull);
	*impossible |= isnull;
	return !isnull;
}

/* Set the query from the clauses.  False if no row can match them. */
static bool
evaluate_clauses(MapScanState *state)
{
	MapQuery *query = &state->query;
	bool	  impossible = false;
	Datum	  value;

	*query = (MapQuery){.kind = QUERY_BOX, .radius = INFINITY, .ties_by_tid = true};
	geom_box_everywhere(&query->box);
	if (evaluate_key(state, KEY_BOX, &value, &impossible))
		query->box = *DatumGetPlaneBox(value);
	if (evaluate_key(state, KEY_PLANE, &value, &impossible))
	{
		text *name = DatumGetTextPP(value);

		query->plane = &state->plane;
		impossible |=
			!plane_name_set(&state->plane, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));
	}
	if (evaluate_key(state, KEY_RADIUS, &value, &impossible))
		query->radius = DatumGetFloat8(value);
	if (evaluate_key(state, KEY_CENTRE, &value, &impossible))
	{
		const PlaneItem *centre = DatumGetPlaneItem(value);

		query->kind = QUERY_WITHIN;
		query->plane = &state->plane;
		impossible |=
			!plane_name_set(&state->plane, centre->plane, item_plane_length(centre));
		memcpy(query->a, centre->pos, sizeof(query->a));
	}
	return !impossible && query->radius >= 0;
}

/* No point of the query's sphere or box is farther from this one. */
static double
farthest_match(const MapQuery *query, const double point[3])
{
	double corner[3];

	if (query->kind == QUERY_WITHIN)
		return geom_widen(geom_widen(geom_distance(query->a, point) + query->radius));
	for (int i = 0; i < 3; i++)
		corner[i] = point[i] - query->box.lo[i] > query->box.hi[i] - point[i]
						? query->box.lo[i]
						: query->box.hi[i];
	return geom_widen(geom_distance(corner, point));
}

/* Turn the query into an ordered one, and return the steps that it takes. */
static unsigned
evaluate_order(MapScanState *state)
{
	MapQuery		*query = &state->query;
	bool			 restricted = query->plane != NULL || state->keys[KEY_BOX] != NULL;
	bool			 is_null = false;
	unsigned		 steps = STEP_SEARCH;
	const PlaneItem *point;
	PlaneName		 plane;
	Datum			 value;

	/* Where all distances are NULL, or all infinite, any order will do. */
	if (!evaluate_key(state, KEY_ORDER, &value, &is_null))
		return state->keys[KEY_ORDER] == NULL || restricted ? STEP_SEARCH
															: STEP_ALL_ROWS;
	point = DatumGetPlaneItem(value);
	(void) plane_name_set(&plane, point->plane, item_plane_length(point));
	if (query->plane != NULL && !plane_name_equal(query->plane, &plane))
		return STEP_SEARCH;

	if (query->plane == NULL)
		steps |= STEP_OTHER_PLANES | (restricted ? 0 : STEP_NULLS);
	state->plane = plane;
	query->plane = &state->plane;
	query->radius = farthest_match(query, point->pos);
	query->kind = QUERY_NEAREST;
	query->k = state->first_batch;
	memcpy(query->a, point->pos, sizeof(query->a));
	return steps;
}

static void
start_table_scan(MapScanState *state)
{
	ScanState	 *scan = &state->base.ss;
	MemoryContext caller = MemoryContextSwitchTo(scan->ps.state->es_query_cxt);

	if (state->table_scan == NULL)
		state->table_scan = table_beginscan(scan->ss_currentRelation,
											scan->ps.state->es_snapshot, 0, NULL);
	else
		table_rescan(state->table_scan, NULL);
	state->table_reads++;
	MemoryContextSwitchTo(caller);
}

static void
read_into_private(MapScanState *state)
{
	RowLayout layout = {.desc = RelationGetDescr(state->base.ss.ss_currentRelation),
						.attnums = {[COLUMN_ITEM] = state->item}};
	HeapTuple tuple;

	state->private = private_create(0, 0);
	start_table_scan(state);
	while ((tuple = heap_getnext(state->table_scan, ForwardScanDirection)) != NULL)
		private_add(state->private, &layout, tuple);
}

/* If the store goes away, try its successor once. */
static bool
search_shared(MapScanState *state)
{
	for (int attempt = 0; state->reason == NULL; attempt++)
	{
		if (store_search(&state->map->source, &state->query,
						 state->base.ss.ps.state->es_snapshot, &state->search))
			return true;
		state->search.count = 0;
		if (attempt == 0)
			open_map(state);
		else
			state->reason = "the trees were discarded during the scan";
	}
	return false;
}

/* Get the next hits.  For a single unordered search, private trees would not pay. */
static void
run_search(MapScanState *state)
{
	MapQuery *query = &state->query;
	Search	 *search = &state->search;
	bool	  ordered = query->kind == QUERY_NEAREST;
	bool	  shared;

	search->count = state->next_hit = 0;
	shared = search_shared(state);
	if (state->map != NULL && query->after == NULL)
		store_count_scan(state->map->counters, !shared);
	if (!shared && !ordered && state->table_reads == 0)
	{
		state->steps |= STEP_ALL_ROWS;
		return;
	}
	if (!shared)
	{
		if (state->private == NULL)
			read_into_private(state);
		private_search(state->private, query, search);
	}

	if (!ordered)
	{
		hits_sort_by_tid(search);
		return;
	}
	hits_sort_by_rank(search, query);
	if (search->count == query->k)
	{
		state->last_hit = search->hits[search->count - 1];
		query->after = &state->last_hit;
		query->k *= 4;
		state->steps |= STEP_SEARCH;
	}
}

/*
 * Put the row with this key in the slot, if the snapshot sees it.  A scan that
 * feeds a write prunes pages, or a table that is only reached through its map would
 * never make room for HOT updates.  A reader follows no chain, so it need not.
 */
static bool
fetch_row(MapScanState *state, int64 key, TupleTableSlot *slot)
{
	Relation	 rel = state->base.ss.ss_currentRelation;
	HeapTuple	 tuple = &state->tuple;
	Buffer		 buffer = ((BufferHeapTupleTableSlot *) slot)->buffer;
	bool		 same_page;
	OffsetNumber offset;
	Page		 page;
	bool		 visible = false;

	key_to_tid(key, &tuple->t_self);
	offset = ItemPointerGetOffsetNumber(&tuple->t_self);
	same_page = BufferIsValid(buffer) && BufferGetBlockNumber(buffer) ==
											 ItemPointerGetBlockNumber(&tuple->t_self);
	if (same_page)
		IncrBufferRefCount(buffer);
	else
	{
		buffer = ReadBuffer(rel, ItemPointerGetBlockNumber(&tuple->t_self));
		if (state->prunes)
			heap_page_prune_opt(rel, buffer);
	}

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	page = BufferGetPage(buffer);
	if (offset <= PageGetMaxOffsetNumber(page) &&
		ItemIdIsNormal(PageGetItemId(page, offset)))
	{
		tuple->t_data =
			(HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
		tuple->t_len = ItemIdGetLength(PageGetItemId(page, offset));
		tuple->t_tableOid = RelationGetRelid(rel);
		visible = HeapTupleSatisfiesVisibility(
			tuple, state->base.ss.ps.state->es_snapshot, buffer);
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	if (!visible)
	{
		ExecClearTuple(slot);
		ReleaseBuffer(buffer);
		return false;
	}
	ExecStorePinnedBufferHeapTuple(tuple, slot, buffer);
	pgstat_count_heap_fetch(rel);
	return true;
}

static bool
belongs_to_step(const MapScanState *state, TupleTableSlot *slot)
{
	bool			 isnull;
	Datum			 value;
	const PlaneItem *item;

	if (state->reading == STEP_ALL_ROWS)
		return true;
	value = slot_getattr(slot, state->item, &isnull);
	if (isnull || state->reading == STEP_NULLS)
		return isnull && state->reading == STEP_NULLS;
	item = DatumGetPlaneItem(value);
	return item_plane_length(item) != state->plane.length ||
		   memcmp(item->plane, state->plane.bytes, state->plane.length) != 0;
}

static void
start_scan(MapScanState *state)
{
	MemoryContext caller =
		MemoryContextSwitchTo(state->base.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

	state->steps = evaluate_clauses(state) ? evaluate_order(state) : 0;
	state->search.count = state->next_hit = 0;
	state->reading = 0;
	state->started = true;
	if (!state->opened)
		open_map(state);
	MemoryContextSwitchTo(caller);
}

static TupleTableSlot *
next_row(ScanState *node)
{
	MapScanState   *state = (MapScanState *) node;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (!state->started)
		start_scan(state);
	for (;;)
	{
		unsigned step = state->steps & -state->steps;

		CHECK_FOR_INTERRUPTS();
		if (state->next_hit < state->search.count)
		{
			if (fetch_row(state, hit_tid(&state->search.hits[state->next_hit++]), slot))
				return slot;
		}
		else if (state->reading != 0)
		{
			if (!table_scan_getnextslot(state->table_scan, ForwardScanDirection, slot))
				state->reading = 0;
			else if (belongs_to_step(state, slot))
				return slot;
		}
		else if (step == 0)
			return ExecClearTuple(slot);
		else
		{
			state->steps &= ~step;
			if (step == STEP_SEARCH)
			{
				MemoryContext caller =
					MemoryContextSwitchTo(node->ps.state->es_query_cxt);

				run_search(state);
				MemoryContextSwitchTo(caller);
			}
			else
			{
				start_table_scan(state);
				state->reading = step;
			}
		}
	}
}

/* The plan's qual holds every clause. */
static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	return true;
}

static TupleTableSlot *
mapscan_exec(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, recheck_row);
}

static void
mapscan_begin(CustomScanState *node, EState *estate, int flags)
{
	MapScanState *state = (MapScanState *) node;
	CustomScan	 *plan = (CustomScan *) node->ss.ps.plan;
	int			  present = intVal(list_nth(plan->custom_private, PRIVATE_KEYS));
	int			  count = 0;

	state->map_name = strVal(list_nth(plan->custom_private, PRIVATE_MAP));
	state->item = (AttrNumber) intVal(list_nth(plan->custom_private, PRIVATE_ITEM));
	state->first_batch = intVal(list_nth(plan->custom_private, PRIVATE_FIRST_BATCH));

	state->prunes = estate->es_plannedstmt->resultRelations != NIL ||
					estate->es_plannedstmt->rowMarks != NIL;

	/* PostgreSQL 15 made a virtual slot, and compiled everything for that. */
	if (!TTS_IS_BUFFERTUPLE(node->ss.ss_ScanTupleSlot))
	{
		ExecInitScanTupleSlot(estate, &node->ss,
							  RelationGetDescr(node->ss.ss_currentRelation),
							  &TTSOpsBufferHeapTuple);
		ExecAssignScanProjectionInfo(&node->ss);
		node->ss.ps.qual = ExecInitQual(plan->scan.plan.qual, &node->ss.ps);
	}

	for (int kind = 0; kind < NUM_KEYS; kind++)
	{
		if (present & 1 << kind)
			state->keys[kind] =
				ExecInitExpr(list_nth(plan->custom_exprs, count++), &node->ss.ps);
	}
}

static void
mapscan_rescan(CustomScanState *node)
{
	((MapScanState *) node)->started = false;
	ExecScanReScan(&node->ss);
}

static void
mapscan_end(CustomScanState *node)
{
	MapScanState *state = (MapScanState *) node;

	if (state->table_scan != NULL)
		table_endscan(state->table_scan);
}

static void
mapscan_explain(CustomScanState *node, List *ancestors, struct ExplainState *explain)
{
	MapScanState *state = (MapScanState *) node;

	ExplainPropertyText("Map", state->map_name, explain);
	if (state->keys[KEY_ORDER] != NULL)
		ExplainPropertyText("Order", "nearest first", explain);
	if (state->reason != NULL)
		ExplainPropertyText("Fallback", state->reason, explain);
	if (state->table_reads > 0)
		ExplainPropertyInteger("Table Reads", NULL, state->table_reads, explain);
}

static const CustomExecMethods exec_methods = {
	.CustomName = MAPSCAN_NAME,
	.BeginCustomScan = mapscan_begin,
	.ExecCustomScan = mapscan_exec,
	.EndCustomScan = mapscan_end,
	.ReScanCustomScan = mapscan_rescan,
	.ExplainCustomScan = mapscan_explain,
};

static Node *
mapscan_create(CustomScan *plan)
{
	MapScanState *state =
		(MapScanState *) newNode(sizeof(MapScanState), T_CustomScanState);

	state->base.methods = &exec_methods;
	CustomScanUseHeapSlots(&state->base);
	return (Node *) state;
}

const CustomScanMethods mapscan_methods = {.CustomName = MAPSCAN_NAME,
										   .CreateCustomScanState = mapscan_create};
