/*
 * migrate.h
 *		Carrying maps through the commands that alter or drop their columns.
 */
#ifndef PLANETREE_MIGRATE_H
#define PLANETREE_MIGRATE_H

#include "nodes/parsenodes.h"

#include "map/triggers.h"

/* One of a map's triggers that a command has dropped, or that made way for it. */
typedef struct LostTrigger
{
	MapTrigger	trigger;
	bool		set_aside; /* by us, and so we owe the map its definition */
	const char *comment;
	const char *columns[COLUMN_ROLES]; /* their names at the time */
} LostTrigger;

extern LostTrigger *migrate_remember(const MapTrigger *trigger);
extern List		   *migrate_set_aside(AlterTableStmt *statement);
extern void			migrate_finish(const LostTrigger *lost, const Node *statement);

#endif /* PLANETREE_MIGRATE_H */
