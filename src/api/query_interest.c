/*
 * query_interest.c
 *		planemap_interest(): who entered, stayed in and left an observer's area.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "api/call.h"

enum
{
	ARG_CENTER,
	ARG_RADIUS,
	ARG_KNOWN,
	ARG_MAP,
	ARG_MASK,
	ARG_EXCLUDE,
	ARG_FLAT,
	ARG_LEAVE_RADIUS,
	ARG_SINCE
};

/* The table grows past this as it must: an array may be all repeats or NULLs. */
#define MAX_FIRST_SLOTS 16384

typedef struct Known
{
	int64 id;
	bool  stays;
	char  status;
} Known;

/* Folding the halves first would make ids such as n << 32 | n all collide. */
static inline uint32
hash_id(int64 id)
{
	return murmurhash32((uint32) id ^ murmurhash32((uint32) ((uint64) id >> 32)));
}

#define SH_PREFIX known
#define SH_ELEMENT_TYPE Known
#define SH_KEY_TYPE int64
#define SH_KEY id
#define SH_HASH_KEY(table, key) hash_id(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* NULL elements take no room in an array, so the ids lie side by side. */
static known_hash *
read_known(FunctionCallInfo fcinfo)
{
	ArrayType *array =
		PG_ARGISNULL(ARG_KNOWN) ? NULL : PG_GETARG_ARRAYTYPE_P(ARG_KNOWN);
	int length = array == NULL ? 0 : ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	known_hash *known =
		known_create(CurrentMemoryContext, Min(2 * length + 2, MAX_FIRST_SLOTS), NULL);
	int count = 0;

	for (int i = 0; i < length; i++)
	{
		bool found;

		CHECK_FOR_INTERRUPTS();
		if (!ARR_HASNULL(array) || (ARR_NULLBITMAP(array)[i / 8] >> i % 8 & 1))
			known_insert(known, ((int64 *) ARR_DATA_PTR(array))[count++], &found)
				->stays = false;
	}
	return known;
}

/* With no position, x, y and z are NULL. */
static void
put_event(Call *call, int64 id, Datum event, const double *pos)
{
	Datum values[5] = {Int64GetDatum(id), event};
	bool  nulls[5] = {false, false, pos == NULL, pos == NULL, pos == NULL};

	for (int i = 0; i < 3 && pos != NULL; i++)
		values[2 + i] = Float8GetDatum(pos[i]);
	call_put_values(call, values, nulls);
}

/* Return an event for each hit that has one, and "leave" for every other known id. */
static void
put_events(Call *call, known_hash *known, double enter_radius)
{
	Datum		   enter = CStringGetTextDatum("enter");
	Datum		   stay = CStringGetTextDatum("stay");
	Datum		   leave = CStringGetTextDatum("leave");
	known_iterator iterator;
	Known		  *entry;

	for (size_t i = 0; i < call->search.count; i++)
	{
		const Hit *hit = &call->search.hits[i];

		entry = known_lookup(known, hit->id);
		if (entry != NULL)
			entry->stays = true;
		if (entry != NULL ? hit->changed : hit->distance <= enter_radius)
			put_event(call, hit->id, entry != NULL ? stay : enter, hit->pos);
	}

	known_start_iterate(known, &iterator);
	while ((entry = known_iterate(known, &iterator)) != NULL)
	{
		if (!entry->stays)
			put_event(call, entry->id, leave, NULL);
	}
}

/* The search goes out to leave_radius, and a hit enters only within radius. */
PG_FUNCTION_INFO_V1(planemap_interest);
Datum
planemap_interest(PG_FUNCTION_ARGS)
{
	Call   call;
	double enter_radius;

	call_begin(&call, fcinfo, QUERY_WITHIN, PG_ARGISNULL(ARG_SINCE) ? 0 : ENTRY_STAMP);
	call_set_centre(&call, ARG_CENTER);
	call_set_radius(&call, ARG_RADIUS);
	call_open_as_either(&call, ARG_MAP, ORIGINAL, "planemap_watch");
	call.query.flat = call_flag(&call, ARG_FLAT);
	if (!PG_ARGISNULL(ARG_SINCE))
		call.query.since = PG_GETARG_INT64(ARG_SINCE);

	enter_radius = call.query.radius;
	call.query.radius =
		call_number(&call, ARG_LEAVE_RADIUS, "leave_radius", enter_radius);
	if (call.query.radius < enter_radius && !PG_ARGISNULL(ARG_RADIUS))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("leave_radius must not be less than radius"));

	if (!call.empty)
	{
		call_search(&call);
		put_events(&call, read_known(fcinfo), enter_radius);
	}
	return call_return(&call);
}
