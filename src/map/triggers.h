/*
 * triggers.h
 *		The three triggers that are a map's only state in the catalog.
 */
#ifndef PLANETREE_TRIGGERS_H
#define PLANETREE_TRIGGERS_H

#include "store/store.h"

/* The DELETE trigger, being the least used, also carries the definition. */
typedef enum TriggerRole
{
	ON_DELETE,
	ON_INSERT,
	ON_UPDATE,
	NOT_OURS
} TriggerRole;

/* A row of pg_trigger. */
typedef struct MapTrigger
{
	Oid			  oid;
	Oid			  relid;
	Oid			  parent;
	TransactionId xmin;
	char		  enabled;
	NameData	  name;
	TriggerRole	  role;
	bool		  when_may_query; /* not ours, and could run ahead of ours */
	char		  map[NAMEDATALEN];
	AttrNumber	  attnums[COLUMN_ROLES]; /* ON_DELETE only */
	double		  extent;				 /* ON_DELETE only */
} MapTrigger;

extern List		  *triggers_of_table(Oid relid);
extern MapTrigger *trigger_by_oid(Oid oid);
extern bool		   table_locked_from(Oid relid, LOCKMODE weakest);

#endif /* PLANETREE_TRIGGERS_H */
