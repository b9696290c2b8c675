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
	bool		  volatile_when; /* another's AFTER ROW trigger has one */
	char		  map[NAMEDATALEN];
	AttrNumber	  attnums[COLUMN_ROLES]; /* ON_DELETE only */
	double		  extent;				 /* ON_DELETE only */
} MapTrigger;

extern List		  *triggers_of_table(Oid relid);
extern MapTrigger *trigger_by_oid(Oid oid);
extern void		   triggers_create(Relation rel, const char *map,
								   const AttrNumber attnums[COLUMN_ROLES], double extent);
extern void		   triggers_drop(Relation rel, const char *map);
extern void		   triggers_enable_always(Oid relid);
extern bool		   table_locked_from(Oid relid, LOCKMODE weakest);

#endif /* PLANETREE_TRIGGERS_H */
