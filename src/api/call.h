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
	bool			 empty; /* the arguments rule out any hit */
	Search			 search;
	Tuplestorestate *rows;
} Call;

/* call.c: setting up.  Each takes the position of its argument. */
extern void	  call_begin(Call *call, FunctionCallInfo fcinfo, QueryKind kind,
						 unsigned fields);
extern void	  call_open_map(Call *call, int map);
extern void	  call_open_with_filters(Call *call, int map);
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
