/*
 * build.c
 *		Filling a bank from its heap, while others go on reading and writing.
 *
 * The empty generation is published first, and only then is the heap read.  A writer
 * looks for generations after each heap write.  So the builder or the writer sees every
 * change, and if both do, the writer's entry stands.
 *
 * A build goes in short steps, and its progress is kept in the bank.  Whoever holds the
 * store's build lock takes it further, so a cancel loses at most one step.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "utils/timestamp.h"

#include "store/store_private.h"

/*
 * A search adds this many steps to a rebuild whose own session gave up.  Its backend
 * then rests this many times as long as they took, so that a statement with many
 * searches is slowed by a tenth at most.
 */
#define HELPING_STEPS 4
#define HELPING_REST 10

/* One backend's turn at a build. */
typedef struct Build
{
	StoreSource *source;
	Relation	 rel;
	Bank		*bank;
	uint64		 generation;
	int64		 steps_left;
	bool		 finished;
} Build;

/* A rebuild that met an error, for build_abort() to discard. */
static Bank	 *failed_bank;
static uint64 failed_generation;

static LOCKTAG
build_lock_tag(const StoreSource *source)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, TriggerRelationId, source->store->trigger, 1);
	return tag;
}

/*
 * Take the right to build a store.  It is a heavyweight lock, so the wait for it can
 * be canceled, and an abort releases it.
 */
bool
store_lock_build(const StoreSource *source, bool wait)
{
	LOCKTAG tag = build_lock_tag(source);

	return LockAcquire(&tag, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
store_unlock_build(const StoreSource *source)
{
	LOCKTAG tag = build_lock_tag(source);

	(void) LockRelease(&tag, ExclusiveLock, false);
}

/* Start a turn, with no bank chosen.  False if there is no room even for a header. */
static bool
begin_turn(Build *build, StoreSource *source, Relation rel)
{
	LOCKTAG tag PG_USED_FOR_ASSERTS_ONLY = build_lock_tag(source);

	Assert(LockHeldInMode(&tag, ExclusiveLock));

	/* Our snapshot keeps what is deleted meanwhile from being pruned or settled. */
	Assert(TransactionIdIsValid(MyProc->xmin));

	*build = (Build){.source = source, .rel = rel, .steps_left = PG_INT64_MAX};
	return store_find_or_create(source->store) != NULL;
}

/* Choose the generation that an earlier turn left unfinished, if there is one. */
static bool
find_unfinished(Build *build)
{
	for (int i = 0; i < STORE_BANKS; i++)
	{
		build->bank = &build->source->store->banks[i];
		build->generation = store_match(build->source, i);
		if (build->generation != 0 && !bank_is_ready(build->bank))
			return true;
	}
	return false;
}

/* Discard all but the trees that serve, and choose a bank that is then empty. */
static bool
clear_bank(Build *build)
{
	store_prune_now_and_then();
	build->bank = NULL;
	for (int i = STORE_BANKS - 1; i >= 0; i--)
	{
		Bank  *bank = &build->source->store->banks[i];
		uint64 generation = bank_generation(bank);

		if (bank_is_ready(bank) && store_match(build->source, i) != 0)
			continue;
		if (generation != 0)
			bank_discard(bank, generation);
		if (bank_reclaim(bank))
			build->bank = bank;
	}
	return build->bank != NULL;
}

/* Start a generation in the chosen bank.  False if the header went to another map meanwhile. */
static bool
publish(Build *build)
{
	StoreSource *source = build->source;
	StoreShared *store = source->store->shared;
	BankShared	*shared = build->bank->shared;
	bool		 ours;

	LWLockAcquire(&store->lock, LW_SHARED);
	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	ours = store->key.database == MyDatabaseId &&
		   store->key.trigger == source->store->trigger &&
		   shared->forest.arena.chunks == 0;
	if (ours)
	{
		Assert(bank_generation(build->bank) == 0 && !bank_is_ready(build->bank));
		forest_init(&build->bank->forest, row_fields(&source->layout), source->extent,
					true);
		shared->fingerprint = source->fingerprint;
		shared->replaces = bank_generation(bank_other(build->bank)) != 0;
		shared->next_block = 0;
		shared->end_block = InvalidBlockNumber;
		build->generation = pg_atomic_add_fetch_u64(&shared_root->last_generation, 1);
		pg_atomic_write_u64(&shared->generation, build->generation);
	}
	LWLockRelease(&shared->lock);
	LWLockRelease(&store->lock);
	return ours;
}

/* Enter a block's rows, last to first, so that its array of TIDs is sized once. */
static bool
enter_block(const Build *build, BlockNumber block, const ForestRow *rows, int count)
{
	Bank  *bank = build->bank;
	size_t copied = 0;

	if (!bank_lock(bank, build->generation, LW_EXCLUSIVE))
		return false;
	for (const ForestRow *row = rows + count; row-- > rows;)
	{
		if (copied > STEP_FIGURE_BYTES)
		{
			bank_unlock(bank);
			bank_let_others_in(bank);
			if (!bank_lock(bank, build->generation, LW_EXCLUSIVE))
				return false;
			copied = 0;
		}
		while (forest_find(&bank->forest, block, row->entry.offset) == NULL &&
			   !bank_put(bank, row))
		{
			if (!bank_relock_with_room(bank, build->generation))
				return false;
		}
		copied += row->figure.size;
	}
	bank->shared->next_block = block + 1;
	bank_unlock(bank);
	return true;
}

/*
 * Read on from where the last turn stopped, and return whether the end was reached.
 * Blocks that were added after the first measurement hold only what the triggers saw.
 * Between two turns, VACUUM may also have cut empty blocks off.
 */
static bool
read_heap(Build *build)
{
	BankShared *shared = build->bank->shared;
	BlockNumber end = RelationGetNumberOfBlocks(build->rel);
	BlockNumber block;
	HeapReader *reader;

	if (!bank_lock(build->bank, build->generation, LW_EXCLUSIVE))
		return false;
	end = shared->end_block = Min(shared->end_block, end);
	block = shared->next_block;
	bank_unlock(build->bank);
	if (block >= end)
		return true;

	reader = heap_reader_begin(&build->source->layout, build->rel);
	for (; block < end && build->steps_left > 0; block++, build->steps_left--)
	{
		ForestRow *rows;
		int		   count = heap_reader_read(reader, block, &rows);

		fault_point(FAULT_BUILD);
		if (!enter_block(build, block, rows, count))
			break;
	}
	heap_reader_end(reader);
	return block == end;
}

/* Choose each plane's frame and place its entries, and then mark the bank ready. */
static bool
place_entries(Build *build)
{
	Bank *bank = build->bank;
	int64 steps_allowed = -1;

	fault_point(FAULT_BUILD_END);
	while (build->steps_left-- > 0 && bank_lock(bank, build->generation, LW_EXCLUSIVE))
	{
		ForestState *forest = &bank->shared->forest;

		/* Writers can add to the work without end, which must not keep us here. */
		if (steps_allowed < 0)
			steps_allowed =
				(int64) (TENDING_PER_ENTRY * forest->count / STEP_BUDGET) + 1;
		forest->loading = false;
		if (!forest_needs_tending(forest) || steps_allowed-- == 0)
		{
			pg_atomic_write_u32(&bank->shared->ready, 1);
			bank_unlock(bank);
			return true;
		}
		if (!bank_maintain_and_unlock(bank, build->generation, STEP_BUDGET))
			break;
		bank_let_others_in(bank);
	}
	return false;
}

/* Take the chosen generation further.  Once it is ready, it replaces the other. */
static void
advance(Build *build)
{
	build->finished = read_heap(build) && place_entries(build);
	if (build->finished)
	{
		Bank  *other = bank_other(build->bank);
		uint64 replaced = bank_generation(other);

		shortage_end(build->source->store);
		if (replaced != 0 && replaced < build->generation)
			bank_discard(other, replaced);
	}
}

/*
 * Queries finish a rebuild that was canceled.  One that met an error, such as a block
 * that cannot be read, would make each of them fail too, so it is discarded instead.
 */
static void
advance_rebuild(Build *build)
{
	PG_TRY();
	{
		advance(build);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_QUERY_CANCELED)
		{
			failed_bank = build->bank;
			failed_generation = build->generation;
		}
		PG_RE_THROW();
	}
	PG_END_TRY();
}

/* By now the abort has released the LWLocks that the error may have left held. */
void
build_abort(void)
{
	Bank *bank = failed_bank;

	failed_bank = NULL;
	if (bank != NULL)
		bank_discard(bank, failed_generation);
}

/* Give a store finished trees, unless it has them or they would not fit in memory. */
StoreStatus
store_build(StoreSource *source, Relation rel)
{
	StoreStatus status = store_status(source);
	Build		build;

	if (status == STORE_READY || status == STORE_NO_MEMORY)
		return status;
	if (!begin_turn(&build, source, rel))
		return STORE_NO_MEMORY;
	if (!find_unfinished(&build))
	{
		if (!clear_bank(&build) || !shortage_is_over(source, rel))
			return STORE_NO_MEMORY;
		if (!publish(&build))
			return STORE_UNBUILT;
	}
	advance(&build);
	return store_status(source);
}

/*
 * Read the heap afresh.  The trees that there are go on serving until the new ones are
 * ready.  An unfinished build is not resumed, as it may predate what the user mended.
 *
 * If the new trees are lost on the way, the old ones must not outlive this call.  The
 * usual cause is a lack of room for both, and a build from nothing may still fit.
 */
StoreStatus
store_rebuild(StoreSource *source, Relation rel)
{
	bool  replacing = store_status(source) == STORE_READY;
	Build build;

	if (begin_turn(&build, source, rel) && clear_bank(&build) && publish(&build))
		advance_rebuild(&build);
	if (build.finished || !replacing)
		return store_status(source);
	store_reset(source->store);
	return store_build(source, rel);
}

/*
 * Take a canceled rebuild to its end, or else a few steps further if it is time to.
 * Nothing is done while another backend has the build lock.
 */
void
store_continue_rebuild(StoreSource *source, bool to_the_end)
{
	static TimestampTz rest_until;
	const Store		  *store = source->store;
	TimestampTz		   start;
	TimestampTz		   end;
	Relation		   rel;
	Build			   build;

	if (likely(store->shared == NULL || bank_generation(&store->banks[0]) == 0 ||
			   bank_generation(&store->banks[1]) == 0))
		return;
	start = GetCurrentTimestamp();
	if ((start < rest_until && !to_the_end) || !store_lock_build(source, false))
		return;

	rel = table_open(source->fingerprint.relid, NoLock);
	if (begin_turn(&build, source, rel) && find_unfinished(&build))
	{
		if (!to_the_end)
			build.steps_left = HELPING_STEPS;
		advance_rebuild(&build);
	}
	table_close(rel, NoLock);
	store_unlock_build(source);

	end = GetCurrentTimestamp();
	if (!to_the_end)
		rest_until = end + HELPING_REST * (end - start);
}
