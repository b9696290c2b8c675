/*
 * reader.h
 *		A map opened by name, for the planemap_ functions.
 */
#ifndef PLANETREE_READER_H
#define PLANETREE_READER_H

#include "map/catalog.h"

/*
 * Start it zeroed, with a context.  Opening it again costs a few comparisons
 * while nothing has changed, so a function keeps its reader between calls.
 */
typedef struct MapReader
{
	MemoryContext context;
	Map			 *map;

	/* What the checks were made for. */
	uint64		  epoch;
	SnapshotStamp stamp;
	Oid			  user;
	unsigned	  fields;
	char		 *search_path;

	/* Set on the first search. */
	bool		prepared;
	const char *reason; /* see access.h */
	List	   *heaps;	/* a Map for each */
} MapReader;

extern char *map_name_from_datum(NullableDatum name);
extern void	 reader_open(MapReader *reader, NullableDatum name, unsigned fields);
extern void	 reader_prepare(MapReader *reader);
extern void	 reader_search(MapReader *reader, const MapQuery *query, Search *search);

#endif /* PLANETREE_READER_H */
