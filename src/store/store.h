/*
 * store.h
 *		One map's trees for one heap, shared by all backends.
 *
 * The heap is the truth, and a store is a cache of it.  Any backend may discard
 * one at any time, so every function that reads one can fail.  See README.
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

/* What must stay the same for the triggers to have seen every change. */
typedef struct Fingerprint
{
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
	uint64		generation;	  /* of the store, when it last had this fingerprint */
	BlockNumber known_blocks; /* the heap has had at least this many */
} StoreSource;

typedef enum StoreStatus
{
	STORE_READY,
	STORE_EMPTY,
	STORE_BUILDING,
	STORE_MISMATCH, /* it has another fingerprint */
	STORE_NO_MEMORY /* it ran out a short while ago */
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
	Frame	  frame;
	uint64	  entries;
	uint64	  bytes;
	bool	  settled; /* every entry is visible to everyone */
} PlaneInfo;

/* This session's work. */
typedef struct StoreStats
{
	uint64 nodes;
	uint64 entries;
	double shared_seconds;
	double exclusive_seconds;
} StoreStats;

extern StoreStats store_stats;

/* directory.c */
extern Store *store_handle(Oid trigger, Relation rel);
extern void	  store_close_handles(void);
extern void	  store_count_scan(Store *store, bool fallback);
extern void	  store_drop(Oid database, Oid trigger);
extern void	  store_sweep(void);

/* store.c */
extern StoreStatus store_status(StoreSource *source);
extern void		   store_reset(Store *store);
extern void		   store_add_usage(Store *store, StoreUsage *usage);

/* build.c */
extern StoreStatus store_build(StoreSource *source, Relation rel, bool wait);

/* changes.c */
extern void store_note_write(void);
extern void store_note_change(StoreSource *source, ItemPointer old_tid,
							  ItemPointer new_tid, bool building);

/* scan.c */
extern void *search_resize(void *memory, size_t size);
extern bool	 store_search(StoreSource *source, const MapQuery *query, Snapshot snapshot,
						  Search *search);
extern bool	 store_list_planes(StoreSource *source, List **planes);
extern bool	 store_estimate(StoreSource *source, const PlaneName *plane,
							const GeomBox *box, double half_width, double *inside,
							double *total);
extern bool	 store_fetch(StoreSource *source, ItemPointer tid, ForestRow *row);
extern const char *store_validate(StoreSource *source);

/* settle.c */
extern void store_settle_all(StoreSource *source, Relation rel);

/* xact.c: changes whenever a transaction ends or a subtransaction aborts. */
extern uint64 xact_serial;

#endif /* PLANETREE_STORE_H */
