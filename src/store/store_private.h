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
#include "store/root.h"
#include "store/segments.h"
#include "store/store.h"

/* Entries that a long job, such as a build, works on under one hold of the lock. */
#define STEP_BUDGET 256

/* Putting an entry in its right place counts for at most this much tending. */
#define TENDING_PER_ENTRY 8

/* The xids that entries hold, oldest first, in a list of blocks. */
typedef struct XidQueue
{
	ArenaRef head;
	ArenaRef tail;
	uint64	 length;
} XidQueue;

/*
 * A place for one generation: the trees that come from one reading of the heap.  The
 * lock guards every field that is not atomic.  Generation and ready change only under
 * it, but can be read without it, as hints.
 */
typedef struct SlotShared
{
	LWLock lock;

	/* A writer holds the gate while it waits, and readers queue behind it. */
	LWLock			 gate;
	pg_atomic_uint32 writer_waiting;
	pg_atomic_uint32 sleepers; /* backends that are asleep on the lock */

	pg_atomic_uint32 paused_scans;
	pg_atomic_uint64 generation; /* unique in the cluster; 0 while the slot is empty */
	pg_atomic_uint32 ready;		 /* the build is complete */

	bool		dirty; /* a change is under way, or an error cut one short */
	XidQueue	queue;
	ForestState forest; /* an empty slot may have chunks left; see slot_reclaim() */
	Fingerprint fingerprint;

	/* The part of the heap that the build has yet to read. */
	BlockNumber next_block;
	BlockNumber end_block; /* InvalidBlockNumber until a builder has measured it */
} SlotShared;

typedef struct StoreKey
{
	Oid database;
	Oid trigger; /* the one that holds the map's definition */
} StoreKey;

/* What was learned when a store last ran out of memory.  See shortage.c. */
typedef struct Shortage
{
	bool		active;
	bool		refused; /* by the system, and not by the cap */
	double		bytes_per_version;
	TimestampTz next_look;	/* for room */
	TimestampTz next_build; /* whether or not there seems to be room */
} Shortage;

/*
 * A store's header.  It is reused for other maps but never freed, so a backend may
 * always lock it or its slots, and then learns from the key or the generation whether
 * it is still the one that it knew.
 */
typedef struct StoreShared
{
	SlotShared slots[STORE_SLOTS];

	pg_atomic_uint64 scans;
	pg_atomic_uint64 fallback_scans;

	LWLock	 lock; /* guards the key and the shortage */
	StoreKey key;
	Shortage shortage;

	dsa_pointer next_free; /* guarded by the root's directory_lock */
} StoreShared;

/* One backend's view of a slot. */
typedef struct Slot
{
	Store	   *store;
	SlotShared *shared;
	Forest		forest;
	uint64		unsettled_seen; /* by our scans, since we last settled */
} Slot;

struct Store
{
	Oid				trigger; /* hash key */
	StoreShared	   *shared;	 /* NULL if the directory has none */
	uint64			epoch;	 /* of the directory, when we looked */
	GlobalVisState *horizon; /* the heap's */
	Slot			slots[STORE_SLOTS];
};

typedef enum XidFate
{
	XID_COMMITTED,
	XID_ABORTED,
	XID_FORGOTTEN /* older than the commit log */
} XidFate;

/* Judges entries for one snapshot.  Start it zeroed, but for the snapshot. */
typedef struct Judge
{
	Snapshot snapshot;
	Relation rel; /* open if the heap may have to be asked */
	uint64	 near_xid;
	bool	 forgotten; /* met an xid that the commit log no longer has */
} Judge;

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

static inline uint64
slot_generation(const Slot *slot)
{
	return pg_atomic_read_u64(&slot->shared->generation);
}

static inline bool
slot_is_ready(const Slot *slot)
{
	return pg_atomic_read_u32(&slot->shared->ready) != 0;
}

static inline Slot *
slot_other(const Slot *slot)
{
	return &slot->store->slots[slot == slot->store->slots];
}

#define AssertSlotLocked(slot) Assert(LWLockHeldByMe(&(slot)->shared->lock))
#define AssertSlotLockedExclusively(slot)                                              \
	Assert(LWLockHeldByMeInMode(&(slot)->shared->lock, LW_EXCLUSIVE) &&                \
		   (slot)->shared->dirty)

/* directory.c */
extern bool			store_find(Store *store);
extern StoreShared *store_find_or_create(Store *store);
extern void			store_prune_now_and_then(void);

/* store.c */
extern uint64 store_match(StoreSource *source, int index);
extern Slot *store_lock_ready(StoreSource *source, LWLockMode mode, uint64 *generation);

/* slot.c */
extern void slot_initialize(SlotShared *shared, int tranche);
extern bool slot_lock(Slot *slot, uint64 generation, LWLockMode mode);
extern bool slot_try_lock(Slot *slot, uint64 generation);
extern void slot_unlock(Slot *slot);
extern void slot_let_others_in(const Slot *slot);
extern void slot_retire(Slot *slot, uint64 generation);
extern bool slot_reclaim(Slot *slot);
extern void slot_discard(Slot *slot, uint64 generation);

/* shortage.c */
extern bool		   slot_relock_with_room(Slot *slot, uint64 generation);
extern void		   slot_give_up(Slot *slot, uint64 generation, GrowResult cause);
extern GrowResult  shortage_grow(void);
extern StoreStatus shortage_status(Store *store);
extern bool		   shortage_is_over(StoreSource *source, Relation rel);
extern void		   shortage_end(Store *store);

/* heap_reader.c */
typedef struct HeapReader HeapReader;

extern HeapReader *heap_reader_begin(const RowLayout *layout, Relation rel);
extern int	heap_reader_read(HeapReader *reader, BlockNumber block, ForestRow **rows);
extern void heap_reader_end(HeapReader *reader);

/* changes.c */
extern CommandId changes_newest_command;
extern void		 changes_flush(void);
extern void		 changes_commit(void);
extern void		 changes_forget(SubTransactionId from);

/* visibility.c */
extern XidFate xid_fate(uint64 xid);
extern bool	   judge_sees(Judge *judge, const Entry *entry);

/* settle.c: the caller holds the slot's lock exclusively. */
extern bool slot_put(Slot *slot, const ForestRow *row);
extern bool slot_set_xmax(Slot *slot, Entry *entry, uint64 xmax);
extern bool slot_can_settle(const Slot *slot);
extern bool slot_settle(Slot *slot, int64 budget);

/* damage.c */
extern void store_damage(StoreSource *source, int kind);

/* maintain.c */
extern bool slot_maintain_and_unlock(Slot *slot, uint64 generation, int64 budget);

/* What an abort must undo. */
extern void build_abort(void);
extern void scan_abort(void);

#endif /* PLANETREE_STORE_PRIVATE_H */
