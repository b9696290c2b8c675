/*
 * walls_cache.c
 *		Detoast and verify a planebsp once, not once for each ray or statement.
 *
 * A backend remembers the values it used last.  How it knows one again depends
 * on the form of the datum:
 *
 * - A TOAST pointer or a compressed value is known by its bytes, and we keep
 *   the detoasted image.  A pointer's OID can be given to another value after
 *   the first is vacuumed or truncated away.  Neither can happen to a value that
 *   a running command has seen, so each command compares the stored header,
 *   which holds the checksum, just once.
 *
 * - A plain value is verified when its header is first seen at an address.  But
 *   the caller may free it and put a damaged twin in the same place, so rays
 *   read our own copy, which is known by the header alone.
 *
 * Only a caller who already holds a datum can get at an entry, so the cache
 * needs no privilege checks.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "walls/walls.h"

/* The least recently used entries go beyond these.  The newest always stays. */
#define CACHE_MAX_BYTES ((Size) 256 * 1024 * 1024)
#define CACHE_MAX_ENTRIES 1024

/* A plain value up to this size is verified faster than it is looked up. */
#define SMALL_VALUE 2048

/* Identifies the running command. */
typedef struct Moment
{
	TimestampTz transaction;
	TimestampTz statement;
	CommandId	command;
} Moment;

/* Where a plain value was verified. */
typedef struct PlainKey
{
	BspHeader header;
	uint64	  address;
} PlainKey;

typedef struct CacheEntry
{
	dlist_node		node;
	struct varlena *image;	  /* NULL for a PlainKey */
	Moment			compared; /* when a TOAST pointer last led to this image */
	Size			key_size;
	char			key[FLEXIBLE_ARRAY_MEMBER];
} CacheEntry;

static MemoryContext cache_context;
static dlist_head	 cache = DLIST_STATIC_INIT(cache); /* most recent first */
static Size			 cache_bytes;
static int			 cache_entries;

static Moment
this_moment(void)
{
	return (Moment){GetCurrentTransactionStartTimestamp(),
					GetCurrentStatementStartTimestamp(), GetCurrentCommandId(false)};
}

/* Keys start with their datum's header, so those of different forms differ. */
static CacheEntry *
find(const void *key, Size key_size)
{
	dlist_iter iter;

	dlist_foreach(iter, &cache)
	{
		CacheEntry *entry = dlist_container(CacheEntry, node, iter.cur);

		if (entry->key_size == key_size && memcmp(entry->key, key, key_size) == 0)
		{
			dlist_move_head(&cache, &entry->node);
			return entry;
		}
	}
	return NULL;
}

static Size
entry_bytes(const CacheEntry *entry)
{
	return entry->key_size + (entry->image != NULL ? VARSIZE(entry->image) : 0);
}

static void
forget(CacheEntry *entry)
{
	dlist_delete(&entry->node);
	cache_bytes -= entry_bytes(entry);
	cache_entries--;
	MemoryContextDelete(GetMemoryChunkContext(entry));
}

/*
 * Verify a value and add it, with or without a copy of its image.  An entry has
 * a memory context of its own, which joins the cache only when nothing can fail
 * any more.
 */
static CacheEntry *
remember(const void *key, Size key_size, struct varlena *value, bool copy)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "planebsp", ALLOCSET_SMALL_SIZES);
	MemoryContext	caller = MemoryContextSwitchTo(context);
	CacheEntry	   *entry = palloc(offsetof(CacheEntry, key) + key_size);
	struct varlena *image = copy ? pg_detoast_datum_copy(value) : value;
	Bsp				bsp;

	MemoryContextSwitchTo(caller);
	walls_open(&bsp, image);
	walls_report(bsp_verify(&bsp));

	entry->image = copy ? image : NULL;
	entry->compared = this_moment();
	entry->key_size = key_size;
	memcpy(entry->key, key, key_size);

	if (cache_context == NULL)
		cache_context = AllocSetContextCreate(TopMemoryContext, "planetree walls",
											  ALLOCSET_SMALL_SIZES);
	while (cache_entries > 0 &&
		   (cache_entries >= CACHE_MAX_ENTRIES ||
			(copy && cache_bytes + entry_bytes(entry) > CACHE_MAX_BYTES)))
		forget(dlist_tail_element(CacheEntry, node, &cache));

	MemoryContextSetParent(context, cache_context);
	dlist_push_head(&cache, &entry->node);
	cache_bytes += entry_bytes(entry);
	cache_entries++;
	return entry;
}

/* Does a TOAST pointer still lead to the image that we have? */
static bool
still_current(CacheEntry *entry, struct varlena *pointer)
{
	Moment			now = this_moment();
	int32			length = sizeof(BspHeader) - VARHDRSZ;
	struct varlena *head;
	bool			same;

	if (VARATT_IS_EXTERNAL_ONDISK(pointer) &&
		entry->compared.transaction == now.transaction &&
		entry->compared.statement == now.statement &&
		entry->compared.command == now.command)
		return true;

	head = detoast_attr_slice(pointer, 0, length);
	same = VARSIZE(head) == sizeof(BspHeader) &&
		   memcmp(VARDATA(head), VARDATA(entry->image), length) == 0;
	pfree(head);
	if (same)
		entry->compared = now;
	return same;
}

static const struct varlena *
fetch_toasted(struct varlena *value)
{
	CacheEntry *entry = find(value, VARSIZE_ANY(value));

	if (entry != NULL && VARATT_IS_EXTERNAL(value) && !still_current(entry, value))
	{
		forget(entry);
		entry = NULL;
	}
	if (entry == NULL)
		entry = remember(value, VARSIZE_ANY(value), value, true);
	return entry->image;
}

static const struct varlena *
fetch_plain(struct varlena *value)
{
	PlainKey	key = {*(BspHeader *) value, (uintptr_t) value};
	CacheEntry *entry;

	if (find(&key, sizeof(key)) == NULL)
		(void) remember(&key, sizeof(key), value, false);
	entry = find(&key.header, sizeof(key.header));
	if (entry == NULL)
		entry = remember(&key.header, sizeof(key.header), value, true);
	return entry->image;
}

const Bsp *
walls_from_datum(Datum value)
{
	static Bsp		bsp;
	struct varlena *datum = (struct varlena *) DatumGetPointer(value);

	if (VARATT_IS_EXTENDED(datum))
		walls_open(&bsp, fetch_toasted(datum));
	else if (VARSIZE(datum) > SMALL_VALUE)
		walls_open(&bsp, fetch_plain(datum));
	else
	{
		walls_open(&bsp, datum);
		walls_report(bsp_verify(&bsp));
	}
	return &bsp;
}
