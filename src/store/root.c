/*
 * root.c
 *		Finding the shared root, and making sure that it is this library's.
 *
 * The root fits in the slack of the server's main segment, so the library needs no
 * preloading.  But then a new library can be installed while the server runs, and
 * sessions of two builds meet.  Their structs may differ, so the first build to use
 * shared memory owns it until the next restart, and records that in a claim.  Any
 * other build reads the claim and nothing else.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/resowner.h"

#include "store/fault.h"
#include "store/root.h"

/* The Makefile passes a checksum of the sources that shape shared memory. */
#ifndef PLANETREE_BUILD_ID
#error "PLANETREE_BUILD_ID is not defined"
#endif

/*
 * Every release reads this, so its name and layout never change.  Version 1.0 kept
 * its whole root under the same name.  The sizes differ, which ShmemInitStruct()
 * refuses, so neither can mistake the other's for its own.
 */
#define CLAIM_NAME "planetree"

typedef struct Claim
{
	uint32			 build_id;
	pg_atomic_uint32 bypassed; /* another build has written to a tracked table */
} Claim;

SharedRoot *shared_root;

static Claim *claim;
static bool	  looked;

/* The server reports some failures to attach with no SQLSTATE of their own. */
static bool
is_refusal(int sqlstate)
{
	return ERRCODE_TO_CATEGORY(sqlstate) == ERRCODE_INSUFFICIENT_RESOURCES ||
		   sqlstate == ERRCODE_INTERNAL_ERROR;
}

/*
 * Run an action on shared memory, and return false if the system refused it some
 * resource.  Other errors, such as a cancel, pass through.  The caller holds no LWLock.
 * While a transaction is aborting, nothing is run.
 *
 * The usual way to survive an error is a subtransaction, but before PostgreSQL 17 a
 * parallel query can have none.  So we clean up ourselves, and an action may hold only
 * what we know how to release: LWLocks, and segments that it has not yet pinned.
 */
bool
run_guarded(void (*action)(void *), void *arg)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner caller = CurrentResourceOwner;
	uint32		  holdoffs = InterruptHoldoffCount;
	ResourceOwner owner;
	volatile bool done = true;

	if (!IsTransactionState())
		return false;

	/* Each LWLock holds off interrupts. */
	Assert(holdoffs == 0 || proc_exit_inprogress);

	owner = CurrentResourceOwner = ResourceOwnerCreate(caller, "planetree guard");
	PG_TRY();
	{
		action(arg);
	}
	PG_CATCH();
	{
		ErrorData *error;

		CurrentResourceOwner = caller;
		if (!is_refusal(geterrcode()))
			PG_RE_THROW();

		LWLockReleaseAll();
		InterruptHoldoffCount = holdoffs;
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		ResourceOwnerRelease(owner, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
		ResourceOwnerRelease(owner, RESOURCE_RELEASE_LOCKS, false, false);
		ResourceOwnerRelease(owner, RESOURCE_RELEASE_AFTER_LOCKS, false, false);
		ereport(LOG,
				errmsg("planetree could not get shared memory: %s", error->message));
		FreeErrorData(error);
		done = false;
	}
	PG_END_TRY();
	CurrentResourceOwner = caller;
	ResourceOwnerDelete(owner);
	return done;
}

static void
initialize_root(SharedRoot *root)
{
	memset(root, 0, sizeof(SharedRoot));
	root->tranche = LWLockNewTrancheId();
	LWLockInitialize(&root->directory_lock, root->tranche);
	LWLockInitialize(&root->segments_lock, root->tranche);
	pg_atomic_init_u64(&root->directory_epoch, 0);
	pg_atomic_init_u32(&root->stores, 0);
	pg_atomic_init_u32(&root->builds, 0);
	pg_atomic_init_u64(&root->last_generation, 0);
	pg_atomic_init_u64(&root->last_revoked, 0);
	pg_atomic_init_u32(&root->segments_freed, 0);
}

/* Claim shared memory if nobody has, and set shared_root if the claim is ours. */
static void
find_root(void *arg)
{
	uint32 build_id = PLANETREE_BUILD_ID;
	size_t size = sizeof(Claim);
	bool   found;

	if (fault_armed == FAULT_OTHER_BUILD)
	{
		build_id++;
		size += (size_t) fault_number();
	}

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	claim = ShmemInitStruct(CLAIM_NAME, size, &found);
	if (!found)
	{
		claim->build_id = build_id;
		pg_atomic_init_u32(&claim->bypassed, 0);
	}
	if (claim->build_id == build_id)
	{
		SharedRoot *root =
			ShmemInitStruct("planetree root", sizeof(SharedRoot), &found);

		if (!found)
			initialize_root(root);
		LWLockRegisterTranche(root->tranche, "planetree");
		shared_root = root;
	}
	LWLockRelease(AddinShmemInitLock);
}

/*
 * Set shared_root.  False if shared memory belongs to another build, or had no room
 * for the root.  Both last until the server restarts, so one look is enough.
 */
bool
root_attach(void)
{
	if (unlikely(!looked) && IsTransactionState())
	{
		(void) run_guarded(find_root, NULL);
		looked = true;
	}
	return shared_root != NULL;
}

/* Do the stores see every write?  Ask after taking the snapshot that they will serve. */
bool
root_is_usable(void)
{
	return root_attach() && pg_atomic_read_u32(&claim->bypassed) == 0;
}

/*
 * This transaction has written to a tracked table, and cannot reach the root.  Stop
 * the owner's sessions from using their trees.  Version 1.0 cannot be told, so while
 * it is the owner, the only way to keep its answers right is to refuse the write.
 */
void
root_note_unseen_write(void)
{
	Assert(looked && shared_root == NULL);
	if (claim == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot write to a tracked table until the server is restarted"),
			errdetail(
				"A new planetree was installed while version 1.0 was in use, or the server had no shared memory left for it."),
			errhint("Restart the server."));
	pg_atomic_write_u32(&claim->bypassed, 1);
}
