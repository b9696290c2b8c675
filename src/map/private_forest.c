/*
 * private_forest.c
 *		A forest in this backend's own memory.
 *
 * The same search code then answers from the table as from shared memory.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "map/private_forest.h"
#include "resize.h"

/* Rows of a query have no TID, so they are numbered into blocks of this many. */
#define ROWS_PER_BLOCK 256

#define TEND_BATCH 4096

struct PrivateForest
{
	MemoryContext		  context;
	MemoryContext		  row_context;
	MemoryContextCallback on_delete;
	ForestState			  state;
	Forest				  forest;
};

/* Chunks come from the current memory context. */
static ArenaHandle
host_obtain(size_t size)
{
	return (uintptr_t) MemoryContextAllocHuge(CurrentMemoryContext, size);
}

static void *
host_address(ArenaHandle handle)
{
	return (void *) (uintptr_t) handle;
}

static void
host_release(ArenaHandle handle, size_t size)
{
	pfree(host_address(handle));
}

static bool
host_pause(Search *search)
{
	CHECK_FOR_INTERRUPTS();
	return true;
}

static const ArenaHost	arena_host = {host_obtain, host_address, host_release};
static const SearchHost search_host = {palloc_resize, NULL, host_pause};

/* The arena's table of chunks comes from malloc(), and so is in no memory context. */
static void
on_delete(void *arg)
{
	arena_detach(arg);
}

/*
 * Our host raises its own errors, but the arena has limits and a malloc() of its own.
 */
static void
require_room(bool done)
{
	if (!done)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("Failed while reading a table into private trees."));
}

/* It lives in a child of the current memory context. */
PrivateForest *
private_create(unsigned fields, double extent)
{
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "planetree private trees", ALLOCSET_DEFAULT_SIZES);
	PrivateForest *private = MemoryContextAllocZero(context, sizeof(PrivateForest));

	private->context = context;
	private->row_context =
		AllocSetContextCreate(context, "planetree private row", ALLOCSET_SMALL_SIZES);
	private->on_delete =
		(MemoryContextCallback){.func = on_delete, .arg = &private->forest.arena};
	MemoryContextRegisterResetCallback(context, &private->on_delete);
	forest_attach(&private->forest, &private->state, &arena_host);
	forest_init(&private->forest, fields, extent, true);
	return private;
}

/* Add a tuple, keyed by its TID if it has one.  Add all before the first search. */
void
private_add(PrivateForest *private, const RowLayout *layout, HeapTuple tuple)
{
	MemoryContext caller = MemoryContextSwitchTo(private->row_context);
	ForestRow	  row;

	if (row_read(layout, tuple, &row))
	{
		if (!ItemPointerIsValid(&tuple->t_self))
		{
			row.entry.block = (uint32) (private->state.count / ROWS_PER_BLOCK);
			row.entry.offset = ROWS_PER_BLOCK - private->state.count % ROWS_PER_BLOCK;
		}
		MemoryContextSwitchTo(private->context);
		require_room(forest_put(&private->forest, &row));
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(private->row_context);
}

/* As store_search(). */
void
private_search(PrivateForest *private, const MapQuery *query, Search *search)
{
	Forest		 *forest = &private->forest;
	MemoryContext caller = MemoryContextSwitchTo(private->context);

	private->state.loading = false;
	while (forest_needs_tending(&private->state))
	{
		CHECK_FOR_INTERRUPTS();
		require_room(forest_tend(forest, TEND_BATCH));
	}
	MemoryContextSwitchTo(caller);

	search->host = &search_host;
	search->ended = false;
	search_forest(search, forest, query);
}

void
private_destroy(PrivateForest *private)
{
	MemoryContextDelete(private->context);
}

/* Let it live as long as another memory context. */
void
private_keep(PrivateForest *private, MemoryContext parent)
{
	MemoryContextSetParent(private->context, parent);
}
