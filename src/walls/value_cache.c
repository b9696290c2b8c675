/*
 * value_cache.c
 *		Detoast and verify a stored value once, not once for each call or statement.
 *
 * A backend remembers the values that it used last.  How it knows one again depends on
 * the form of the datum:
 *
 * - A TOAST pointer or a compressed value is known by its bytes, and we keep the
 *   detoasted image.  A pointer can come to lead to another value, so the stored header
 *   is fetched and compared again whenever that may have happened: see Moment.
 *
 * - A plain value is verified when its header is first seen at an address.  But the
 *   caller may free it and put a damaged twin in the same place, so we hand out our own
 *   copy, which is known by the header alone.
 *
 * - An element of an array is plain too, but an array that is built for each row puts
 * it
 *   at ever new addresses.  So it is verified only if we have no copy yet.  A damaged
 *   twin then goes unreported, and gets the answers of the whole value.
 *
 * Only a caller who already holds a datum can get at its image, so the cache needs no
 * privilege checks.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "storage/proc.h"
#include "utils/memutils.h"

#include "compat.h"
#include "walls/value_cache.h"

/* Beyond these limits, the least recently used slots go.  Those in use always stay. */
#define CACHE_MAX_BYTES ((Size) 256 * 1024 * 1024)
#define CACHE_MAX_SLOTS 1024

/* A plain value up to this size is verified faster than it is looked up. */
#define SMALL_VALUE 2048

/*
 * While none of these fields changes, a TOAST pointer keeps leading to the same value.
 * Its OID can be given to another value only after the first is gone, and a value that
 * one of our snapshots could see can go in only three ways:
 *
 * - It is deleted and vacuumed.  The deleter's xid is not before our xmin.  Vacuum
 * waits
 *   until we hold no such snapshot, and any that we take later has a greater xmin.
 * - Another backend truncates or drops its table, or the subtransaction that wrote it
 *   aborts.  Either needs the end of the subtransaction or transaction in which we read
 *   the value, because only that releases our lock on the table.
 * - We truncate or drop its table ourselves, which takes a command of its own.
 *
 * The start times of the statement and the transaction would not do.  All the
 * statements and transactions of one query message share them.
 */
typedef struct Moment
{
	TransactionId	   xmin;
	LocalTransactionId transaction;
	SubTransactionId   subtransaction;
	CommandId		   command;
} Moment;

/*
 * A slot's tag starts with the header of a datum, so tags of different forms differ.
 * It is the whole of a toasted datum, the header of a plain value, or that header and
 * the address where the value was verified.  The last kind of slot has no image.
 */
typedef struct Slot
{
	dlist_node		node;
	dlist_node		bucket_node;
	uint64			round; /* the slot is in use while this is the cache's round */
	struct varlena *image;
	void		   *loaded;	  /* what cache->load() made of the image */
	Size			bytes;	  /* that count toward CACHE_MAX_BYTES */
	Moment			compared; /* when a TOAST pointer last led to this image */
	Size			tag_size;
	char			tag[FLEXIBLE_ARRAY_MEMBER];
} Slot;

static Moment
this_moment(void)
{
	VirtualTransactionId vxid;

	GET_VXID_FROM_PGPROC(vxid, *MyProc);
	return (Moment){MyProc->xmin, vxid.localTransactionId, GetCurrentSubTransactionId(),
					GetCurrentCommandId(false)};
}

static dlist_head *
bucket_of(ValueCache *cache, const void *tag, Size tag_size)
{
	return &cache->buckets[hash_bytes(tag, (int) tag_size) % VALUE_CACHE_BUCKETS];
}

/* The slot with this tag, which becomes the most recently used, or NULL. */
static Slot *
find(ValueCache *cache, const void *tag, Size tag_size)
{
	dlist_iter iter;

	dlist_foreach(iter, bucket_of(cache, tag, tag_size))
	{
		Slot *slot = dlist_container(Slot, bucket_node, iter.cur);

		if (slot->tag_size == tag_size && memcmp(slot->tag, tag, tag_size) == 0)
		{
			dlist_move_head(&cache->slots, &slot->node);
			slot->round = cache->round;
			return slot;
		}
	}
	return NULL;
}

static void
forget(ValueCache *cache, Slot *slot)
{
	Assert(cache->count > 0 && cache->bytes >= slot->bytes);

	dlist_delete(&slot->node);
	dlist_delete(&slot->bucket_node);
	cache->bytes -= slot->bytes;
	cache->count--;
	MemoryContextDelete(GetMemoryChunkContext(slot));
}

/*
 * Verify a value and add a slot for it, with or without a copy of its image.  A slot
 * has a memory context of its own, which joins the cache only when nothing can fail any
 * more.
 */
static Slot *
remember(ValueCache *cache, const void *tag, Size tag_size, struct varlena *value,
		 bool copy)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "planetree cached value", ALLOCSET_SMALL_SIZES);
	MemoryContext	caller = MemoryContextSwitchTo(context);
	Slot		   *slot = palloc(offsetof(Slot, tag) + tag_size);
	struct varlena *image = copy ? pg_detoast_datum_copy(value) : value;

	MemoryContextSwitchTo(caller);
	cache->verify(image);
	Assert(VARSIZE(image) >= cache->header_size);

	slot->image = copy ? image : NULL;
	slot->loaded = NULL;
	slot->bytes = tag_size + (copy ? VARSIZE(image) : 0);
	if (copy && cache->load != NULL)
	{
		MemoryContextSwitchTo(context);
		slot->loaded = cache->load(image);
		MemoryContextSwitchTo(caller);
		slot->bytes = MemoryContextMemAllocated(context, true);
	}
	slot->round = cache->round;
	slot->compared = this_moment();
	slot->tag_size = tag_size;
	memcpy(slot->tag, tag, tag_size);

	if (cache->context == NULL)
	{
		cache->context = AllocSetContextCreate(
			TopMemoryContext, "planetree value cache", ALLOCSET_SMALL_SIZES);
		MemoryContextSetIdentifier(cache->context, cache->name);
	}
	while (cache->count > 0 && (cache->count >= CACHE_MAX_SLOTS ||
								(copy && cache->bytes + slot->bytes > CACHE_MAX_BYTES)))
	{
		Slot *oldest = dlist_tail_element(Slot, node, &cache->slots);

		if (oldest->round == cache->round)
			break;
		forget(cache, oldest);
	}

	MemoryContextSetParent(context, cache->context);
	dlist_push_head(&cache->slots, &slot->node);
	dlist_push_head(bucket_of(cache, tag, tag_size), &slot->bucket_node);
	cache->bytes += slot->bytes;
	cache->count++;
	return slot;
}

/* Does a TOAST pointer still lead to the image that we have? */
static bool
still_current(const ValueCache *cache, Slot *slot, struct varlena *pointer)
{
	Moment			now = this_moment();
	int32			length = (int32) cache->header_size - VARHDRSZ;
	struct varlena *head;
	bool			same;

	/* A pointer to a value in memory has no such guarantee, and is cheap to follow. */
	if (VARATT_IS_EXTERNAL_ONDISK(pointer) && TransactionIdIsValid(now.xmin) &&
		memcmp(&slot->compared, &now, sizeof(Moment)) == 0)
		return true;
	if (cache->header_size == 0)
		return false;

	head = detoast_attr_slice(pointer, 0, length);
	same = VARSIZE(head) == cache->header_size &&
		   memcmp(VARDATA(head), VARDATA(slot->image), length) == 0;
	pfree(head);
	if (same)
		slot->compared = now;
	return same;
}

static Slot *
get_toasted(ValueCache *cache, struct varlena *value)
{
	Slot *slot = find(cache, value, VARSIZE_ANY(value));

	if (slot != NULL && VARATT_IS_EXTERNAL(value) && !still_current(cache, slot, value))
	{
		forget(cache, slot);
		slot = NULL;
	}
	if (slot == NULL)
		slot = remember(cache, value, VARSIZE_ANY(value), value, true);
	return slot;
}

/* Our own copy of a plain value. */
static Slot *
get_copy(ValueCache *cache, struct varlena *value)
{
	Slot *slot = find(cache, value, cache->header_size);

	if (slot == NULL)
		slot = remember(cache, value, cache->header_size, value, true);
	return slot;
}

static Slot *
get_plain(ValueCache *cache, struct varlena *value)
{
	uintptr_t address = (uintptr_t) value;
	char	  place[VALUE_CACHE_MAX_HEADER + sizeof(address)];
	Size	  place_size = cache->header_size + sizeof(address);

	memcpy(place, value, cache->header_size);
	memcpy(place + cache->header_size, &address, sizeof(address));
	if (find(cache, place, place_size) == NULL)
		(void) remember(cache, place, place_size, value, false);
	return get_copy(cache, value);
}

static inline const struct varlena *
get(ValueCache *cache, Datum value, bool is_element)
{
	struct varlena *datum = (struct varlena *) DatumGetPointer(value);

	Assert(cache->header_size == 0 || (cache->header_size > VARHDRSZ &&
									   cache->header_size <= VALUE_CACHE_MAX_HEADER));

	if (VARATT_IS_EXTENDED(datum))
		return get_toasted(cache, datum)->image;
	if (VARSIZE(datum) > SMALL_VALUE && cache->header_size > 0)
		return (is_element ? get_copy(cache, datum) : get_plain(cache, datum))->image;
	cache->verify(datum);
	return datum;
}

const struct varlena *
value_cache_get(ValueCache *cache, Datum value)
{
	value_cache_release(cache);
	return get(cache, value, false);
}

const struct varlena *
value_cache_get_element(ValueCache *cache, Datum value)
{
	return get(cache, value, true);
}

void *
value_cache_load(ValueCache *cache, Datum value)
{
	struct varlena *datum = (struct varlena *) DatumGetPointer(value);

	Assert(cache->load != NULL && cache->header_size > VARHDRSZ &&
		   cache->header_size <= VALUE_CACHE_MAX_HEADER);

	value_cache_release(cache);
	if (VARATT_IS_EXTENDED(datum))
		return get_toasted(cache, datum)->loaded;
	if (VARSIZE(datum) > SMALL_VALUE)
		return get_plain(cache, datum)->loaded;
	cache->verify(datum);
	return get_copy(cache, datum)->loaded;
}
