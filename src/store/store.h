/*
 * store.h
 *		One map's trees for one heap, shared by all backends.
 *
 * The heap is the truth, and a store is a cache of it.  Any backend may discard or
 * replace its trees at any time.  So a caller never opens a store and then uses it.
 * Each call says which heap and triggers it means, checks that under the lock, and
 * returns false if no finished trees fit.  See README.
 */
#ifndef PLANETREE_STORE_H
#define PLANETREE_STORE_H

#include "nodes/pg_list.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#include "compat.h"
#include "core/search/search.h"
#include "store/row.h"

/* A map has one trigger each for INSERT, UPDATE and DELETE. */
#define MAP_TRIGGERS 3

/* A store has a bank for the trees that serve, and one for their replacement. */
#define STORE_BANKS 2

/* Tells a database from an earlier one that had its OID. */
typedef struct DatabaseMark
{
	uint64 inode;
	int64  seconds;
	int64  nanoseconds;
} DatabaseMark;

/*
 * What must stay the same for the triggers to have seen every change.  Fingerprints
 * are compared as bytes, so start with one that is all zeroes.
 */
typedef struct Fingerprint
{
	DatabaseMark   database;
	Oid			   relid;
	RelFileLocator locator;
	Oid			   triggers[MAP_TRIGGERS];
	TransactionId  trigger_xmins[MAP_TRIGGERS];
} Fingerprint;

/* A backend's handle on a store.  It lasts at least to the end of the transaction. */
typedef struct Store Store;

/* What a backend knows of the heap that a store caches. */
typedef struct StoreSource
{
	Store	   *store;
	Fingerprint fingerprint;
	RowLayout	layout;
	double		extent;		  /* 0 to adapt */
	BlockNumber known_blocks; /* the heap has had at least this many */

	/*
	 * For each bank, a generation that was found to have this fingerprint.  That
	 * stays true, because a generation's fingerprint never changes.  It does not say
	 * that the generation is still there, or that it is ready.
	 */
	uint64 matched[STORE_BANKS];
} StoreSource;

/* How a store was a moment ago.  Use it to choose what to try, not to trust it. */
typedef enum StoreStatus
{
	STORE_READY,
	STORE_UNBUILT,	/* it is empty, partly built, or has another fingerprint */
	STORE_RETRY,	/* it ran out of memory, and it is time to look for room */
	STORE_NO_MEMORY /* it ran out, and it is too soon to look */
} StoreStatus;

typedef struct StoreUsage
{
	uint64 scans;
	uint64 fallback_scans;
	uint64 bytes;
	uint64 reserved_bytes;
} StoreUsage;

typedef struct PlaneInfo
{
	PlaneName name;
	uint64	  entries;
	uint64	  bytes;
	bool	  settled; /* every entry is visible to everyone */
} PlaneInfo;

/* Roughly how many entries a region holds, and how many there are in all. */
typedef struct StoreEstimate
{
	double inside;
	double entries;
} StoreEstimate;

/* This session's work.  The times are kept while planetree.track_lock_timing is on. */
typedef struct StoreStats
{
	uint64 nodes;
	uint64 entries;
	double shared_seconds;
	double exclusive_seconds;
	uint64 holds;		 /* of a lock, since these two were last reset */
	double longest_hold; /* in seconds */
} StoreStats;

extern StoreStats store_stats;

/* directory.c */
extern Store *store_handle(Oid trigger, Relation rel);
extern bool	  store_close_handles(void);
extern void	  store_count_scan(Store *store, bool fallback);
extern void	  store_drop(Oid database, Oid trigger);
extern void	  store_prune(void);

/* store.c */
extern DatabaseMark store_database_mark(void);
extern bool			stores_are_usable(void);
extern StoreStatus	store_status(StoreSource *source);
extern bool			store_take_guess(Store *store);
extern void			store_reset(Store *store);
extern void			store_add_usage(Store *store, StoreUsage *usage);

/* build.c: a snapshot must be held, and to build or rebuild, the build lock too. */
extern bool		   store_lock_build(const StoreSource *source, bool wait);
extern void		   store_unlock_build(const StoreSource *source);
extern StoreStatus store_build(StoreSource *source, Relation rel);
extern StoreStatus store_rebuild(StoreSource *source, Relation rel);
extern void		   store_continue_rebuild(StoreSource *source, bool to_the_end);

/* changes.c */
extern void store_note_write(void);
extern void store_note_change(StoreSource *source, ItemPointer old_tid,
							  ItemPointer new_tid);
extern void store_note_update(StoreSource *source, HeapTuple old_tuple,
							  HeapTuple new_tuple);

/* Counts this backend's writes to tracked tables. */
extern uint64 store_writes;

/* scan.c */
extern bool store_search(StoreSource *source, const MapQuery *query, Snapshot snapshot,
						 Search *search);

/* inspect.c */
extern bool	  store_list_planes(StoreSource *source, List **planes);
extern bool	  store_estimate(StoreSource *source, const PlaneName *plane,
							 const GeomBox *box, double half_width,
							 StoreEstimate *estimate);
extern double store_count_planes(StoreSource *source);
extern bool	  store_fetch(StoreSource *source, ItemPointer tid, ForestRow *row,
						  bool *found);
extern bool	  store_validate(StoreSource *source, const char **damage);

/* maintain.c */
extern void store_tidy(StoreSource *source, Relation rel);

/* xact.c: changes whenever a transaction ends or a subtransaction aborts. */
extern uint64 xact_serial;

#endif /* PLANETREE_STORE_H */
