/*
 * store_private.h
 *		The insides of a store.
 */
#ifndef PLANETREE_STORE_PRIVATE_H
#define PLANETREE_STORE_PRIVATE_H

#include "access/htup_details.h"
#include "datatype/timestamp.h"
#include "utils/snapmgr.h"

#include "store/fault.h"
#include "store/shmem.h"
#include "store/store.h"

/* The xids that entries hold, oldest first, in a list of blocks. */
typedef struct XidQueue
{
	ArenaRef head;
	ArenaRef tail;
	uint64	 length;
} XidQueue;

/*
 * A store's header.  It is reused for other maps but never freed, so a backend
 * may always lock it, and then learns from the generation whether it is still
 * the store it knew.  The lock guards every field that is not atomic.
 */
typedef struct StoreShared
{
	LWLock lock;

	/* A writer holds the gate while it waits, and readers queue behind it. */
	LWLock			 gate;
	pg_atomic_uint32 writer_waiting;

	pg_atomic_uint32 paused_scans;
	pg_atomic_uint32 building;
	pg_atomic_uint64 generation; /* unique to each build; 0 while empty */
	pg_atomic_uint64 scans;
	pg_atomic_uint64 fallback_scans;

	bool		dirty; /* a change is under way, or an error cut one short */
	XidQueue	queue;
	ForestState forest;

	StoreKey	  key;
	Fingerprint	  fingerprint;
	TransactionId database_xmin; /* tells databases with one OID apart */
	TimestampTz	  build_start;
	int64		  build_time; /* of the last build, in microseconds */
	TimestampTz	  retry_time; /* no build before this */
	dsa_pointer	  next_free;  /* guarded by the root's lock */
} StoreShared;

struct Store
{
	Oid				trigger; /* hash key */
	StoreShared	   *shared;	 /* NULL if the directory has none */
	uint64			epoch;	 /* of the directory, when we looked */
	Forest			forest;
	GlobalVisState *horizon;		/* the heap's */
	uint64			unsettled_seen; /* by our scans, since we last settled */
};

typedef enum XidFate
{
	XID_COMMITTED,
	XID_ABORTED,
	XID_FORGOTTEN /* older than the commit log */
} XidFate;

/* Widen an xid that is within 2^31 of a 64-bit one. */
static inline uint64
xid_widen(TransactionId xid, uint64 near)
{
	return near + (int64) (int32) (xid - (TransactionId) near);
}

/* Who updated or deleted a tuple, or tried to.  Lockers do not count. */
static inline TransactionId
tuple_updater(HeapTupleHeader header)
{
	if ((header->t_infomask & HEAP_XMAX_INVALID) ||
		HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask))
		return InvalidTransactionId;
	return HeapTupleHeaderGetUpdateXid(header);
}

/* Is there work for store_maintain(), other than settling? */
static inline bool
store_is_untidy(const StoreShared *shared)
{
	return forest_needs_tending(&shared->forest);
}

/* directory.c */
extern StoreShared *store_find(Store *store);
extern StoreShared *store_find_or_create(Store *store);

/* store.c */
extern TransactionId database_xmin(void);
extern bool			 store_lock(Store *store, uint64 generation, LWLockMode mode);
extern bool			 store_try_lock(Store *store, uint64 generation);
extern void			 store_unlock(Store *store);
extern void			 store_clear(StoreShared *shared);
extern void			 store_discard(Store *store, uint64 generation);
extern bool			 store_make_room(Store *store, uint64 generation);

/* changes.c */
extern CommandId changes_newest_command;
extern void		 changes_flush(void);
extern void		 changes_commit(void);
extern void		 changes_forget(SubTransactionId from);

/* settle.c */
extern XidFate xid_fate(uint64 xid);
extern bool	   store_put(Store *store, const ForestRow *row);
extern bool	   store_set_xmax(Store *store, Entry *entry, uint64 xmax);
extern bool	   store_maintain(Store *store, uint64 generation, int64 budget);

/* What an abort must undo. */
extern void build_abort(SubTransactionId from);
extern void scan_abort(void);

#endif /* PLANETREE_STORE_PRIVATE_H */
