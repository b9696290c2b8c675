/*
 * call.h
 *		What the planemap_ query functions share: a reader, options and results.
 */
#ifndef PLANETREE_CALL_H
#define PLANETREE_CALL_H

#include "utils/tuplestore.h"

#include "map/hits.h"
#include "map/reader.h"
#include "types/item.h"

/* Kept in fn_extra, so that a function called for each row sets up only once. */
typedef struct CallSite
{
	MapReader reader;
	TupleDesc desc;
	HeapTuple blank; /* a result row to fill in, if all columns are 8 bytes wide */
} CallSite;

typedef struct Call
{
	FunctionCallInfo fcinfo;
	CallSite		*site;
	MapQuery		 query;
	PlaneName		 plane;
	const char		*twin; /* the function to use instead on a map of motions, if any */
	bool			 empty; /* the arguments rule out any hit */
	Search			 search;
	Tuplestorestate *rows;
} Call;

/* The value is the position of the first argument that a function and its twin share. */
typedef enum Spelling
{
	ORIGINAL = 0,
	TWIN = 1
} Spelling;

/* Define NAME and NAME_at, which both run this function of the call and the spelling. */
#define DEFINE_TWINS(name, function)                                                   \
	PG_FUNCTION_INFO_V1(name);                                                         \
	PG_FUNCTION_INFO_V1(name##_at);                                                    \
	Datum name(PG_FUNCTION_ARGS)                                                       \
	{                                                                                  \
		return function(fcinfo, ORIGINAL);                                             \
	}                                                                                  \
	Datum name##_at(PG_FUNCTION_ARGS)                                                  \
	{                                                                                  \
		return function(fcinfo, TWIN);                                                 \
	}                                                                                  \
	extern int no_such_variable

/* call.c: setting up.  Each takes the position of its argument. */
extern void	  call_begin(Call *call, FunctionCallInfo fcinfo, QueryKind kind,
						 unsigned fields);
extern void	  call_open_map(Call *call, int map);
extern void	  call_open_with_filters(Call *call, int map);
extern void	  call_open_as_either(Call *call, int map, Spelling spelling,
								  const char *twin);
extern void	  call_set_mask(Call *call, int mask);
extern void	  call_set_time(Call *call, int at);
extern void	  call_set_plane(Call *call, int plane);
extern void	  call_set_box(Call *call, int box);
extern void	  call_set_centre(Call *call, int item);
extern void	  call_set_radius(Call *call, int radius);
extern bool	  call_flag(const Call *call, int flag);
extern double call_number(const Call *call, int number, const char *name,
						  double if_null);

extern void call_search(Call *call);

/* call_result.c: returning a set. */
extern void	 call_put_packed(Call *call, const void *columns);
extern void	 call_put_hit(Call *call, const Hit *hit, double measure);
extern void	 call_put_values(Call *call, Datum *values, bool *nulls);
extern Datum call_return_hits(Call *call);
extern Datum call_return(Call *call);

#endif /* PLANETREE_CALL_H */
