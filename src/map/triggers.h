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

/* The first form of a definition has the roles up to this one, by position. */
#define LAST_POSITIONAL_ROLE COLUMN_STAMP

/* The number of the form that names each of its parts. */
#define NAMED_FORM 2

/* All that there is to say about a map, besides its table. */
typedef struct MapDefinition
{
	char	   name[NAMEDATALEN];
	AttrNumber attnums[COLUMN_ROLES]; /* 0 for a role that has no column */
	double	   extent;				  /* 0 to adapt */
} MapDefinition;

/* A row of pg_trigger. */
typedef struct MapTrigger
{
	Oid				oid;
	Oid				relid;
	Oid				parent;
	ItemPointerData tid;
	TransactionId	xmin;
	char			enabled;
	NameData		name;
	TriggerRole		role;
	bool			when_may_query; /* NOT_OURS, and its clause could run a query */
	bool			unreadable;		/* NOT_OURS, but defines "map" in a later form */
	char			map[NAMEDATALEN];
	AttrNumber		attnums[COLUMN_ROLES]; /* ON_DELETE only */
	double			extent;				   /* ON_DELETE only */
} MapTrigger;

extern List			*triggers_of_table(Oid relid);
extern MapTrigger	*trigger_by_oid(Oid oid);
extern List			*triggers_with_definitions(void);
extern MapDefinition trigger_definition(const MapTrigger *trigger);
extern void			 triggers_check_readable(Oid relid, const char *map);

#endif /* PLANETREE_TRIGGERS_H */
