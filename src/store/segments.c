/*
 * segments.c
 *		The shared memory that the trees live in, handed out in chunks.
 *
 * A chunk is a run of 1 kB units in a dynamic shared memory segment.  A bitmap at the
 * end of each segment marks the units in use, and a chunk is the first run that fits.
 * An arena asks for a chunk only once in many changes, so that is fast enough.
 *
 * The server's DSA would do this for us, but it creates and maps segments wherever it
 * needs them, and raises an error if it cannot.  We allocate under a bank's lock, for
 * a write that must not fail.  DSA also keeps a segment that large objects have left
 * empty.  Here, the arenas' callbacks use only segments that this process has mapped.
 * When that is not enough they note what they lacked, and the caller releases its
 * lock, calls segments_map_missing() or segments_grow(), and tries again.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "planetree.h"
#include "store/fault.h"
#include "store/root.h"
#include "store/segments.h"

#define UNIT 1024
#define MEGABYTE (1024 * 1024 / UNIT)

/* Faulting in a chunk of this many bytes takes too long to do under a lock. */
#define LARGE_CHUNK ((size_t) 64 * 1024)

/* More than any one change needs. */
#define MAX_SPARES 8

/* After failing to map a segment, a process waits this long before it tries again. */
#define MAP_RETRY_MS 1000

/* A chunk's handle holds its segment's serial and index, and its first unit. */
#define HANDLE_UNIT_BITS 24
#define MAX_SEGMENT_UNITS (1U << HANDLE_UNIT_BITS)
#define HANDLE_SERIAL(handle) ((uint32) ((handle) >> 32))
#define HANDLE_INDEX(handle) ((int) ((uint32) (handle) >> HANDLE_UNIT_BITS))
#define HANDLE_UNIT(handle) ((uint32) (handle) % MAX_SEGMENT_UNITS)

/* This process's mapping of the root's segment of the same index. */
typedef struct Mapping
{
	uint32		 serial; /* 0 if there is none */
	dsm_segment *segment;
	char		*base;
} Mapping;

/* A chunk that segments_grow() got, and that no arena has taken yet. */
typedef struct Spare
{
	ArenaHandle chunk;
	size_t		size;
} Spare;

static Mapping	   mappings[MAX_SEGMENTS];
static uint32	   segments_freed_seen;
static TimestampTz map_failed_at;

/* What the callbacks last lacked: a segment's mapping, and a chunk. */
static int	  missing_segment = -1;
static size_t missing_size;

static Spare spares[MAX_SPARES];
static int	 nspares;
static bool	 just_grew; /* since this process last released a bank's lock */
static bool	 emptied;	/* this process has left a segment empty */

static uint32
units_for(uint64 bytes)
{
	return (uint32) Min((bytes + UNIT - 1) / UNIT, PG_UINT32_MAX);
}

static size_t
bitmap_size(uint32 units)
{
	return (units + 63) / 64 * sizeof(uint64);
}

/* A mapped segment's bitmap, which follows its last unit. */
static uint64 *
bitmap_of(int index)
{
	Assert(LWLockHeldByMeInMode(&shared_root->segments_lock, LW_EXCLUSIVE));
	Assert(mappings[index].serial == shared_root->segments[index].serial);
	return (uint64 *) (mappings[index].base +
					   (size_t) shared_root->segments[index].units * UNIT);
}

/* The first unit from this one on whose bit has this value, or else end. */
static uint32
next_unit(const uint64 *bitmap, uint32 unit, uint32 end, bool used)
{
	while (unit < end)
	{
		uint64 bits = (used ? bitmap[unit / 64] : ~bitmap[unit / 64]) >> unit % 64;

		if (bits != 0)
			return Min(unit + pg_rightmost_one_pos64(bits), end);
		unit += 64 - unit % 64;
	}
	return end;
}

/* Mark a run of units as used if it was free, and as free if it was used. */
static void
flip_units(uint64 *bitmap, uint32 unit, uint32 count)
{
	while (count > 0)
	{
		uint32 width = Min(count, 64 - unit % 64);

		bitmap[unit / 64] ^= PG_UINT64_MAX >> (64 - width) << unit % 64;
		unit += width;
		count -= width;
	}
}

/* Take the first run of this many free units in a mapped segment, or return 0. */
static ArenaHandle
allocate_in(int index, uint32 count)
{
	Segment *segment = &shared_root->segments[index];
	uint64	*bitmap = bitmap_of(index);
	uint32	 first = next_unit(bitmap, 0, segment->units, false);

	while (segment->units - first >= count)
	{
		uint32 end = next_unit(bitmap, first, first + count, true);

		if (end == first + count)
		{
			flip_units(bitmap, first, count);
			segment->free_units -= count;
			shared_root->chunk_units += count;
			return (ArenaHandle) segment->serial << 32 |
				   (uint32) index << HANDLE_UNIT_BITS | first;
		}
		first = next_unit(bitmap, end, segment->units, false);
	}
	return 0;
}

/* Take a chunk from the segments that this process has mapped, or return 0. */
static ArenaHandle
allocate(size_t size)
{
	uint32		count = units_for(size);
	ArenaHandle chunk = 0;

	LWLockAcquire(&shared_root->segments_lock, LW_EXCLUSIVE);
	if (shared_root->chunk_units + count <= (uint64) planetree_max_memory)
	{
		for (int i = 0; i < MAX_SEGMENTS && chunk == 0; i++)
		{
			const Segment *segment = &shared_root->segments[i];

			if (segment->free_units >= count && segment->serial == mappings[i].serial)
				chunk = allocate_in(i, count);
		}
	}
	LWLockRelease(&shared_root->segments_lock);
	return chunk;
}

/* A spare of exactly this size, or 0. */
static ArenaHandle
take_spare(size_t size)
{
	for (int i = 0; i < nspares; i++)
	{
		Spare spare = spares[i];

		if (spare.size == size)
		{
			spares[i] = spares[--nspares];
			return spare.chunk;
		}
	}
	return 0;
}

/*
 * A large chunk is left to segments_grow(), except right after it.  A change that
 * needs two would otherwise give back the first for want of the second, for ever.
 */
static ArenaHandle
host_obtain(size_t size)
{
	ArenaHandle chunk = take_spare(size);

	if (chunk == 0 && (size < LARGE_CHUNK || just_grew) && fault_armed != FAULT_GROW)
		chunk = allocate(size);
	if (chunk == 0)
		missing_size = size;
	return chunk;
}

/*
 * The serial tells a mapping of this segment from one of a freed segment with its
 * index.
 */
static void *
host_address(ArenaHandle chunk)
{
	const Mapping *mapping = &mappings[HANDLE_INDEX(chunk)];

	if (likely(mapping->serial == HANDLE_SERIAL(chunk)))
		return mapping->base + (size_t) HANDLE_UNIT(chunk) * UNIT;
	missing_segment = HANDLE_INDEX(chunk);
	return NULL;
}

static void
host_release(ArenaHandle chunk, size_t size)
{
	Segment *segment = &shared_root->segments[HANDLE_INDEX(chunk)];
	uint32	 count = units_for(size);
	uint32	 first = HANDLE_UNIT(chunk);
	uint64	*bitmap;

	LWLockAcquire(&shared_root->segments_lock, LW_EXCLUSIVE);
	bitmap = bitmap_of(HANDLE_INDEX(chunk));
	Assert(next_unit(bitmap, first, first + count, false) == first + count);
	flip_units(bitmap, first, count);
	segment->free_units += count;
	shared_root->chunk_units -= count;
	emptied |= segment->free_units == segment->units;
	LWLockRelease(&shared_root->segments_lock);
}

const ArenaHost segments_host = {host_obtain, host_address, host_release};

/* A consistent copy of one of the root's segments. */
static Segment
read_segment(int index)
{
	Segment segment;

	LWLockAcquire(&shared_root->segments_lock, LW_SHARED);
	segment = shared_root->segments[index];
	LWLockRelease(&shared_root->segments_lock);
	return segment;
}

/* Keep a segment mapped until it is freed, in place of what had its index before. */
static void
keep_mapping(int index, uint32 serial, dsm_segment *segment)
{
	if (mappings[index].serial != 0)
		dsm_detach(mappings[index].segment);
	dsm_pin_mapping(segment);
	mappings[index] = (Mapping){serial, segment, dsm_segment_address(segment)};
}

/* The system gets a freed segment back once every process has unmapped it. */
static void
unmap_freed(void)
{
	uint32 freed = pg_atomic_read_u32(&shared_root->segments_freed);

	if (likely(freed == segments_freed_seen))
		return;
	segments_freed_seen = freed;
	for (int i = 0; i < MAX_SEGMENTS; i++)
	{
		if (mappings[i].serial != 0 && mappings[i].serial != read_segment(i).serial)
		{
			dsm_detach(mappings[i].segment);
			mappings[i] = (Mapping){0};
		}
	}
}

/* If the segment is freed meanwhile, nobody needs it any more. */
static void
map_segment(void *arg)
{
	int			 index = *(int *) arg;
	Segment		 wanted = read_segment(index);
	dsm_segment *segment;

	if (wanted.serial == 0 || wanted.serial == mappings[index].serial)
		return;
	fault_point(FAULT_MAP);
	segment = dsm_attach(wanted.handle);
	if (segment != NULL && read_segment(index).serial == wanted.serial)
		keep_mapping(index, wanted.serial, segment);
	else if (segment != NULL)
		dsm_detach(segment);
}

/* False if the system refuses, or did so a moment ago. */
static bool
try_to_map(int index)
{
	if (map_failed_at != 0 &&
		!TimestampDifferenceExceeds(map_failed_at, GetCurrentTimestamp(), MAP_RETRY_MS))
		return false;
	unmap_freed();
	if (run_guarded(map_segment, &index))
		return true;
	map_failed_at = GetCurrentTimestamp();
	return false;
}

/* Map the segment of the chunk whose address an arena last failed to get. */
bool
segments_map_missing(void)
{
	int index = missing_segment;

	missing_segment = -1;
	return index >= 0 && try_to_map(index);
}

/*
 * The size of a new segment for a chunk of this many units, or 0 if the cap allows
 * none.  Small segments are the more likely to become empty, but the server allows
 * only a few hundred.  So each adds a half to the total at first, 32 MB later on, and
 * never less than a sixteenth.
 */
static uint32
next_segment_units(uint32 count)
{
	uint64 total = shared_root->segment_units;
	uint64 cap = (uint64) planetree_max_memory;
	uint64 units = Max(Min(Max(total / 2, MEGABYTE), 32 * MEGABYTE), total / 16);

	Assert(LWLockHeldByMe(&shared_root->segments_lock));
	if (total + count > cap || count > MAX_SEGMENT_UNITS)
		return 0;
	units = Max(TYPEALIGN(MEGABYTE, units), count);
	return (uint32) Min(Min(units, cap - total), MAX_SEGMENT_UNITS);
}

/*
 * Add a segment, and take a spare's chunk from it.  Creating one takes milliseconds,
 * so it is done without the lock, and the cap is checked again afterwards.
 */
static void
add_segment(void *arg)
{
	Spare		*spare = arg;
	uint32		 count = units_for(spare->size);
	uint32		 units;
	int			 index = 0;
	dsm_segment *segment;

	LWLockAcquire(&shared_root->segments_lock, LW_SHARED);
	units = next_segment_units(count);
	LWLockRelease(&shared_root->segments_lock);
	if (units == 0)
		return;

	segment = dsm_create((size_t) units * UNIT + bitmap_size(units), 0);
	memset((char *) dsm_segment_address(segment) + (size_t) units * UNIT, 0,
		   bitmap_size(units));

	LWLockAcquire(&shared_root->segments_lock, LW_EXCLUSIVE);
	while (index < MAX_SEGMENTS &&
		   (shared_root->segments[index].serial != 0 || mappings[index].serial != 0))
		index++;
	if (index < MAX_SEGMENTS &&
		shared_root->segment_units + units <= (uint64) planetree_max_memory)
	{
		uint32 serial = Max(shared_root->last_serial + 1, 1);

		dsm_pin_segment(segment);
		keep_mapping(index, serial, segment);
		shared_root->segments[index] =
			(Segment){serial, dsm_segment_handle(segment), units, units};
		shared_root->last_serial = serial;
		shared_root->segment_units += units;
		spare->chunk = allocate_in(index, count);
	}
	LWLockRelease(&shared_root->segments_lock);
	if (spare->chunk == 0)
		dsm_detach(segment);
}

/* Look for room in the segments that there are, mapping those that might have it. */
static ArenaHandle
allocate_anywhere(size_t size)
{
	ArenaHandle chunk = allocate(size);

	for (int i = 0; i < MAX_SEGMENTS && chunk == 0; i++)
	{
		Segment segment = read_segment(i);

		if (segment.free_units >= units_for(size) &&
			segment.serial != mappings[i].serial && try_to_map(i))
			chunk = allocate(size);
	}
	return chunk;
}

/* One system call is cheaper than a page fault for each page.  It is only a hint. */
static void
prefault(const Spare *spare)
{
#ifdef MADV_POPULATE_WRITE
	uintptr_t start = (uintptr_t) host_address(spare->chunk);
	uintptr_t page = TYPEALIGN_DOWN(4096, start);

	(void) madvise((void *) page, spare->size + (start - page), MADV_POPULATE_WRITE);
#endif
}

static void
pass_grow_fault(void *arg)
{
	fault_point(FAULT_GROW);
}

/* Get the chunk that an arena last failed to get, and keep it for its next try. */
GrowResult
segments_grow(void)
{
	Spare spare = {0, missing_size};

	if (spare.size == 0 ||
		(fault_armed == FAULT_GROW && !run_guarded(pass_grow_fault, NULL)))
		return GROW_REFUSED;
	if (nspares == MAX_SPARES)
		segments_drop_spares();

	spare.chunk = allocate_anywhere(spare.size);
	if (spare.chunk == 0)
	{
		/* An empty segment that is too small for the chunk counts against the cap. */
		segments_trim(true);
		if (!run_guarded(add_segment, &spare))
			return GROW_REFUSED;
	}

	/* Another process may have added the last segment that the cap allows. */
	if (spare.chunk == 0)
		spare.chunk = allocate_anywhere(spare.size);
	if (spare.chunk == 0)
		return GROW_OVER_CAP;

	prefault(&spare);
	spares[nspares++] = spare;
	missing_size = 0;
	just_grew = true;
	return GROW_DONE;
}

/* The bytes that the cap leaves for further chunks. */
uint64
segments_room(void)
{
	uint64 used;

	LWLockAcquire(&shared_root->segments_lock, LW_SHARED);
	used = shared_root->chunk_units;
	LWLockRelease(&shared_root->segments_lock);
	return ((uint64) planetree_max_memory - Min(used, (uint64) planetree_max_memory)) *
		   UNIT;
}

/* Create a segment of this size, and give it back at once. */
static void
try_segment(void *arg)
{
	fault_point(FAULT_GROW);
	dsm_detach(dsm_create(*(size_t *) arg, 0));
}

/* Would the system grant this many more bytes of chunks?  The way to know is to ask. */
bool
segments_could_hold(uint64 bytes)
{
	uint64 unused;
	size_t size;

	LWLockAcquire(&shared_root->segments_lock, LW_SHARED);
	unused = (shared_root->segment_units - shared_root->chunk_units) * UNIT;
	LWLockRelease(&shared_root->segments_lock);
	size = bytes > unused ? bytes - unused : UNIT;
	return run_guarded(try_segment, &size);
}

/* Do what could not be done under a bank's lock, now that it has been released. */
void
segments_after_unlock(void)
{
	just_grew = false;
	if (unlikely(emptied))
		segments_trim(false);
}

/* A spare goes unused if another backend made room first, or the change gave up. */
void
segments_drop_spares(void)
{
	while (nspares > 0)
	{
		nspares--;
		host_release(spares[nspares].chunk, spares[nspares].size);
	}
}

/*
 * Give empty segments back to the system, and unmap those that others gave back.
 * Unless told to be eager, keep one that is small beside the memory in use, or a map
 * that swells and shrinks on every tick would create a segment each time.
 */
void
segments_trim(bool eagerly)
{
	dsm_handle freed[MAX_SEGMENTS];
	int		   nfreed = 0;

	if (shared_root == NULL)
		return;
	if (eagerly || emptied)
	{
		uint64 keep;

		emptied = false;
		LWLockAcquire(&shared_root->segments_lock, LW_EXCLUSIVE);
		keep = eagerly ? 0 : Max(2 * MEGABYTE, shared_root->chunk_units / 2);
		for (int i = 0; i < MAX_SEGMENTS; i++)
		{
			Segment *segment = &shared_root->segments[i];

			if (segment->serial == 0 || segment->free_units < segment->units)
				continue;
			if (segment->units <= keep)
			{
				keep = 0;
				continue;
			}
			freed[nfreed++] = segment->handle;
			shared_root->segment_units -= segment->units;
			*segment = (Segment){0};
			pg_atomic_fetch_add_u32(&shared_root->segments_freed, 1);
		}
		LWLockRelease(&shared_root->segments_lock);
	}

	while (nfreed > 0)
		dsm_unpin_segment(freed[--nfreed]);
	unmap_freed();
}
