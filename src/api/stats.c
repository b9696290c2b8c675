/*
 * stats.c
 *		What this session has done in the shared trees.
 */
#include "postgres.h"

#include "store/store.h"
#include "types/result.h"

PG_FUNCTION_INFO_V1(planetree_session_stats);
Datum
planetree_session_stats(PG_FUNCTION_ARGS)
{
	Datum values[] = {UInt64GetDatum(store_stats.nodes),
					  UInt64GetDatum(store_stats.entries),
					  Float8GetDatum(store_stats.shared_seconds * 1000),
					  Float8GetDatum(store_stats.exclusive_seconds * 1000)};
	bool  nulls[lengthof(values)] = {false};

	return result_row(fcinfo, values, nulls);
}

/* A maximum cannot be had by subtracting two readings, so each call starts afresh. */
PG_FUNCTION_INFO_V1(planetree_session_holds);
Datum
planetree_session_holds(PG_FUNCTION_ARGS)
{
	Datum values[] = {UInt64GetDatum(store_stats.holds),
					  Float8GetDatum(store_stats.longest_hold * 1000)};
	bool  nulls[lengthof(values)] = {false};

	store_stats.holds = 0;
	store_stats.longest_hold = 0;
	return result_row(fcinfo, values, nulls);
}
