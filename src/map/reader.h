/*
 * reader.h
 *		A cursor on a map that a user has named, for the planemap_ functions.
 */
#ifndef PLANETREE_READER_H
#define PLANETREE_READER_H

#include "datatype/timestamp.h"

#include "map/cursor.h"

/*
 * Start it zeroed, with a context.  Opening it again costs a few comparisons while
 * nothing has changed, so a function keeps its reader between calls.
 */
typedef struct MapReader
{
	MemoryContext context;
	const Map	 *map;
	MapCursor	  cursor;

	/* All that the lookup of the name and the check of privileges depended on. */
	text	   *name; /* as the user wrote it */
	char	   *search_path;
	Oid			user;
	unsigned	fields;
	uint64		epoch;
	uint64		xact_serial;
	uint64		snapshot_serial;
	TimestampTz statement_start;
} MapReader;

extern char *map_name_from_datum(NullableDatum name);
extern void	 reader_open(MapReader *reader, NullableDatum name, unsigned fields);

#endif /* PLANETREE_READER_H */
