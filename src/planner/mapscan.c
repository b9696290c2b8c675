/*
 * mapscan.c
 *		Running a PlaneMapScan.
 *
 * The node turns its keys into a query, and takes the rows from a cursor on its heap.
 * A cached plan outlives any store, so it is the cursor that chooses between the trees
 * and the table, as the node runs.
 *
 * An ordered scan returns the rows of the point's plane first.  The other planes, at
 * infinite distance, come next, and the NULL items last.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "map/cursor.h"
#include "planner/clause.h"
#include "planner/mapscan.h"
#include "types/item.h"
#include "resize.h"

#include EXPLAIN_PROPERTY_HEADER

/* The parts of a scan, in the order that they run. */
#define STEP_SEARCH 0x01	   /* the rows of the query */
#define STEP_ALL_ROWS 0x02	   /* read the table */
#define STEP_OTHER_PLANES 0x04 /* read the table for items off the query's plane */
#define STEP_NULLS 0x08		   /* read the table for NULL items */

/*
 * The rows returned so far, for a scan that may have to go backward.  The planner would
 * otherwise put a Material node on top, through which WHERE CURRENT OF cannot see.
 */
typedef struct History
{
	ItemPointerData *tids;
	size_t			 count;
	size_t			 capacity;
	size_t			 position; /* 0 before the first row, count + 1 after the last */
} History;

typedef struct MapScanState
{
	CustomScanState base;
	const char	   *map_name;
	AttrNumber		item;
	int				first_batch;
	bool			scrolls;
	ExprState	   *keys[NUM_KEYS];
	MapCursor		cursor;

	/* One scan */
	bool	  started;
	unsigned  step;	 /* the one that the cursor is in, or 0 */
	unsigned  steps; /* still to do */
	MapQuery  query;
	PlaneName plane;
	History	  history;
} MapScanState;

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

	*query = (MapQuery){.kind = QUERY_BOX, .radius = INFINITY};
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

/* The last two steps each read the whole table, and keep a part of it. */
static bool
belongs_to_step(const MapScanState *state, TupleTableSlot *slot)
{
	bool			 isnull;
	Datum			 value;
	const PlaneItem *item;

	if (state->step == STEP_SEARCH || state->step == STEP_ALL_ROWS)
		return true;
	value = slot_getattr(slot, state->item, &isnull);
	if (isnull || state->step == STEP_NULLS)
		return isnull && state->step == STEP_NULLS;
	item = DatumGetPlaneItem(value);
	return item_plane_length(item) != state->plane.length ||
		   memcmp(item->plane, state->plane.bytes, state->plane.length) != 0;
}

/*
 * Evaluate the scan keys, which may have new values on each rescan, and choose the
 * steps.
 */
static void
start_scan(MapScanState *state)
{
	MemoryContext caller =
		MemoryContextSwitchTo(state->base.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

	state->steps = evaluate_clauses(state) ? evaluate_order(state) : 0;
	state->step = 0;
	state->history.count = state->history.position = 0;
	state->started = true;
	MemoryContextSwitchTo(caller);
}

/* Put the next row that has not been returned before into the slot. */
static bool
next_new_row(MapScanState *state, TupleTableSlot *slot)
{
	for (;;)
	{
		while (state->step != 0 && cursor_next_row(&state->cursor, slot))
		{
			if (belongs_to_step(state, slot))
				return true;
		}

		state->step = state->steps & -state->steps;
		state->steps &= ~state->step;
		if (state->step == 0)
			return false;
		if (state->step == STEP_SEARCH)
			cursor_start(&state->cursor, &state->query);
		else
			cursor_start_all_rows(&state->cursor);
	}
}

/* Append the row in the slot to the history. */
static void
remember_row(MapScanState *state, const TupleTableSlot *slot)
{
	History *history = &state->history;

	if (history->count == history->capacity)
	{
		MemoryContext caller =
			MemoryContextSwitchTo(state->base.ss.ps.state->es_query_cxt);

		history->capacity = 2 * history->capacity + 64;
		history->tids =
			palloc_resize(history->tids, history->capacity * sizeof(ItemPointerData));
		MemoryContextSwitchTo(caller);
	}
	history->tids[history->count++] = slot->tts_tid;
}

/* Move one row in the executor's direction.  The snapshot still sees each old row. */
static bool
scroll(MapScanState *state, TupleTableSlot *slot)
{
	History *history = &state->history;

	if (ScanDirectionIsBackward(state->base.ss.ps.state->es_direction))
		history->position -= history->position > 0;
	else if (history->position <= history->count &&
			 ++history->position > history->count)
	{
		if (!next_new_row(state, slot))
			return false;
		remember_row(state, slot);
		return true;
	}

	if (history->position == 0 || history->position > history->count)
		return false;
	if (!cursor_fetch(&state->cursor, &history->tids[history->position - 1], slot))
		elog(ERROR, "could not fetch a row of a scrollable scan again");
	return true;
}

static TupleTableSlot *
next_row(ScanState *node)
{
	MapScanState   *state = (MapScanState *) node;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (!state->started)
		start_scan(state);
	if (state->scrolls ? scroll(state, slot) : next_new_row(state, slot))
		return slot;
	return ExecClearTuple(slot);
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

/*
 * This reads the catalog, but no tree is built or searched before the first row is
 * wanted.
 */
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

	state->scrolls = (flags & EXEC_FLAG_BACKWARD) != 0;

	cursor_open_heap(&state->cursor, node->ss.ss_currentRelation, state->map_name,
					 state->item, estate->es_snapshot);
	state->cursor.prunes = estate->es_plannedstmt->resultRelations != NIL ||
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
	cursor_close(&((MapScanState *) node)->cursor);
}

/* Under ANALYZE, this also shows whether and why the table was read. */
static void
mapscan_explain(CustomScanState *node, List *ancestors, struct ExplainState *explain)
{
	MapScanState *state = (MapScanState *) node;

	ExplainPropertyText("Map", state->map_name, explain);
	if (state->keys[KEY_ORDER] != NULL)
		ExplainPropertyText("Order", "nearest first", explain);
	if (state->cursor.reason != NULL)
		ExplainPropertyText("Fallback", state->cursor.reason, explain);
	if (state->cursor.table_reads > 0)
		ExplainPropertyInteger("Table Reads", NULL, state->cursor.table_reads, explain);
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
