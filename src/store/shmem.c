/*
 * shmem.c
 *		The cluster's shared memory: a tiny root and two dynamic areas.
 *
 * The root fits in the slack of the main segment, so no preloading is needed.
 * One area holds the directory and the stores' headers, which are never freed.
 * The other holds the chunks, so that no header keeps a large segment alive.
 *
 * Creating a segment raises an error when /dev/shm is full, whatever the flags,
 * and a write must not fail for that.  So the arenas' host takes chunks only
 * from existing segments.  If that fails, the caller unlocks its store, calls
 * shmem_grow(), and tries again.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "access/xact.h"
#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "compat.h"
#include "planetree.h"
#include "store/fault.h"
#include "store/shmem.h"

#define PREFAULT_MIN_SIZE ((size_t) 64 * 1024)
#define PREFAULT_MAX_SIZE ((size_t) 1024 * 1024)

/* The largest object that DSA carves from a superblock. */
#define FILLER_SIZE 8192
#define SUPERBLOCK_SIZE 65536

#define MIN_TRIM_BYTES ((uint64) 2 * 1024 * 1024)

/* More than any one change needs. */
#define MAX_SPARES 8

typedef struct Spare
{
	dsa_pointer chunk;
	size_t		size;
} Spare;

dsa_area	 *shmem_directory_area;
dshash_table *shmem_directory;
bool		  shmem_released;

static ShmemRoot *root;
static dsa_area	 *chunk_area;

/* The last request that failed, and the unused chunks that shmem_grow() got. */
static size_t wanted_size;
static Spare  spares[MAX_SPARES];
static int	  nspares;

ShmemRoot *
shmem_root(void)
{
	ShmemRoot *shared;
	bool	   found;

	if (likely(root != NULL))
		return root;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	shared = ShmemInitStruct("planetree", sizeof(ShmemRoot), &found);
	if (!found)
	{
		memset(shared, 0, sizeof(ShmemRoot));
		shared->tranche = LWLockNewTrancheId();
		LWLockInitialize(&shared->lock, shared->tranche);
		LWLockInitialize(&shared->grow_lock, shared->tranche);
		pg_atomic_init_u64(&shared->chunk_bytes, 0);
		pg_atomic_init_u64(&shared->generations, 0);
		pg_atomic_init_u64(&shared->epoch, 0);
	}
	LWLockRelease(AddinShmemInitLock);

	LWLockRegisterTranche(shared->tranche, "planetree");
	root = shared;
	return root;
}

/*
 * Attach to the areas.  If there are none yet, create them or return false.
 * Until the mappings are pinned, an error undoes everything.
 */
bool
shmem_attach(bool create)
{
	dshash_parameters parameters = {.key_size = sizeof(StoreKey),
									.entry_size = sizeof(DirectoryEntry),
									.compare_function = dshash_memcmp,
									.hash_function = dshash_memhash,
									.tranche_id = shmem_root()->tranche,
									DSHASH_COPY_BYTES};
	MemoryContext	  caller;
	dsa_area		 *directory_area = NULL;
	dsa_area		 *chunks = NULL;
	dshash_table	 *directory = NULL;

	if (shmem_directory != NULL)
		return true;

	caller = MemoryContextSwitchTo(TopMemoryContext);
	LWLockAcquire(&root->lock, LW_EXCLUSIVE);
	if (root->directory != InvalidDsaPointer)
	{
		directory_area = dsa_attach(root->directory_area);
		chunks = dsa_attach(root->chunk_area);
		directory = dshash_attach(directory_area, &parameters, root->directory, NULL);
	}
	else if (create)
	{
		directory_area = dsa_create(root->tranche);
		chunks = dsa_create(root->tranche);
		directory = dshash_create(directory_area, &parameters, NULL);
		dsa_pin(directory_area);
		dsa_pin(chunks);
		root->directory_area = dsa_get_handle(directory_area);
		root->chunk_area = dsa_get_handle(chunks);
		root->directory = dshash_get_hash_table_handle(directory);
	}
	LWLockRelease(&root->lock);
	MemoryContextSwitchTo(caller);

	if (directory == NULL)
		return false;
	dsa_pin_mapping(directory_area);
	dsa_pin_mapping(chunks);
	shmem_directory_area = directory_area;
	chunk_area = chunks;
	shmem_directory = directory;
	return true;
}

/*
 * Run an action, and return false if it ran out of some resource.  Other errors,
 * such as a cancel, pass through.  The caller holds no LWLock.
 *
 * Parallel mode allows no subtransaction.  Only a read-only query can be in it,
 * so there the error may stand.
 */
bool
shmem_guard(void (*action)(void *), void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	volatile bool done = true;

	if (IsInParallelMode())
	{
		action(arg);
		return true;
	}

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		action(arg);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = owner;

		if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INSUFFICIENT_RESOURCES)
			ReThrowError(error);
		ereport(LOG,
				errmsg("planetree could not get shared memory: %s", error->message));
		FreeErrorData(error);
		done = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return done;
}

static dsa_pointer
allocate_chunk(size_t size, bool may_grow)
{
	size_t		limit = (size_t) planetree_max_memory * 1024;
	dsa_pointer chunk = InvalidDsaPointer;

	LWLockAcquire(&root->grow_lock, LW_EXCLUSIVE);
	if (pg_atomic_read_u64(&root->chunk_bytes) + size <= limit)
	{
		if (may_grow)
			fault_point(FAULT_GROW);
		dsa_set_size_limit(chunk_area, may_grow ? limit : 0);
		chunk =
			dsa_allocate_extended(chunk_area, size, DSA_ALLOC_HUGE | DSA_ALLOC_NO_OOM);
	}
	if (DsaPointerIsValid(chunk))
	{
		uint64 bytes = pg_atomic_add_fetch_u64(&root->chunk_bytes, (int64) size);

		root->peak_bytes = Max(root->peak_bytes, bytes);
	}
	LWLockRelease(&root->grow_lock);
	return chunk;
}

/* One system call is cheaper than a fault on each page.  It is only a hint. */
static void
prefault(dsa_pointer chunk, size_t size)
{
#ifdef MADV_POPULATE_WRITE
	if (size >= PREFAULT_MIN_SIZE && size <= PREFAULT_MAX_SIZE)
		(void) madvise(dsa_get_address(chunk_area, chunk), size, MADV_POPULATE_WRITE);
#endif
}

static dsa_pointer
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
	return InvalidDsaPointer;
}

static ArenaHandle
host_obtain(size_t size)
{
	dsa_pointer chunk = take_spare(size);

	if (!DsaPointerIsValid(chunk) && fault_armed != FAULT_GROW)
		chunk = allocate_chunk(size, false);

	if (DsaPointerIsValid(chunk))
		prefault(chunk, size);
	else
		wanted_size = size;
	return chunk;
}

static void *
host_address(ArenaHandle handle)
{
	return dsa_get_address(chunk_area, handle);
}

static void
host_release(ArenaHandle handle, size_t size)
{
	pg_atomic_fetch_sub_u64(&root->chunk_bytes, (int64) size);
	dsa_free(chunk_area, handle);
	shmem_released = true;
}

const ArenaHost shmem_host = {host_obtain, host_address, host_release};

static void
allocate_spare(void *arg)
{
	dsa_pointer chunk = allocate_chunk(wanted_size, true);

	if (DsaPointerIsValid(chunk))
	{
		spares[nspares++] = (Spare){chunk, wanted_size};
		wanted_size = 0;
	}
}

/*
 * Get the chunk that an arena last failed to get.  The caller holds no LWLock.
 *
 * A change that needs two chunks gives the first back when the second fails.
 * Earlier spares are kept, or with room for only one we would get each in turn
 * for ever.
 */
bool
shmem_grow(void)
{
	if (nspares == MAX_SPARES)
		shmem_drop_spares();
	return wanted_size != 0 && shmem_guard(allocate_spare, NULL) && wanted_size == 0;
}

/* A spare goes unused if another backend made room first, or the change gave up. */
void
shmem_drop_spares(void)
{
	while (nspares > 0)
	{
		nspares--;
		host_release(spares[nspares].chunk, spares[nspares].size);
	}
}

/*
 * A small request that fails leaves a descriptor behind, which keeps its segment
 * for good.  A large one does not, so try one of those first.
 */
static dsa_pointer
allocate_filler(void)
{
	dsa_pointer trial =
		dsa_allocate_extended(chunk_area, SUPERBLOCK_SIZE, DSA_ALLOC_NO_OOM);

	if (!DsaPointerIsValid(trial))
		return InvalidDsaPointer;
	dsa_free(chunk_area, trial);
	return dsa_allocate_extended(chunk_area, FILLER_SIZE, DSA_ALLOC_NO_OOM);
}

/*
 * Give empty segments back to the system, once the chunks have shrunk by half.
 * Unless told to be eager, ignore the swings of small maps in use.  The caller
 * holds no LWLock.
 *
 * DSA looks for an empty segment only when it frees a superblock of small
 * objects, never after a large one.  So fill all free space with small objects,
 * and free those.
 */
void
shmem_trim(bool eagerly)
{
	uint64 bytes;

	if (chunk_area == NULL)
		return;
	shmem_released = false;
	LWLockAcquire(&root->grow_lock, LW_EXCLUSIVE);
	bytes = pg_atomic_read_u64(&root->chunk_bytes);
	if (root->peak_bytes > 2 * bytes + (eagerly ? 0 : MIN_TRIM_BYTES))
	{
		dsa_pointer list = InvalidDsaPointer;
		dsa_pointer filler;

		root->peak_bytes = bytes;
		dsa_set_size_limit(chunk_area, 0);
		while (DsaPointerIsValid(filler = allocate_filler()))
		{
			*(dsa_pointer *) host_address(filler) = list;
			list = filler;
		}
		while (DsaPointerIsValid(filler = list))
		{
			list = *(dsa_pointer *) host_address(filler);
			dsa_free(chunk_area, filler);
		}
		dsa_trim(chunk_area); /* the last superblock of each kind */
	}
	LWLockRelease(&root->grow_lock);
}
