/*
 * rebuild.c
 *		planemap_rebuild(): build a map's trees again from its table.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"

#include "map/reader.h"

PG_FUNCTION_INFO_V1(planemap_rebuild);
Datum
planemap_rebuild(PG_FUNCTION_ARGS)
{
	Map		*map;
	Relation rel =
		map_open(map_name_from_datum(fcinfo->args[0]), AccessShareLock, true, &map);
	ListCell *cell;

	/* An inheritance child is not part of the map, even if it has one of that name. */
	foreach(cell, find_all_inheritors(RelationGetRelid(rel), AccessShareLock, NULL))
	{
		Relation heap = table_open(lfirst_oid(cell), NoLock);

		CHECK_FOR_INTERRUPTS();
		if (heap->rd_rel->relkind == RELKIND_RELATION &&
			(heap == rel || heap->rd_rel->relispartition))
			access_rebuild(heap, map->name);
		table_close(heap, NoLock);
	}
	table_close(rel, NoLock);
	PG_RETURN_VOID();
}
