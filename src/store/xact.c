/*
 * xact.c
 *		What the stores do when a transaction or subtransaction ends.
 *
 * The abort callbacks run after all LWLocks are released, also when the backend
 * is exiting, and before it detaches from shared memory.
 */
#include "postgres.h"

#include "access/xact.h"

#include "planetree.h"
#include "store/store_private.h"

uint64 xact_serial = 1;

/* Give up whatever this subtransaction, or a later one, left in hand. */
static void
let_go(SubTransactionId from)
{
	xact_serial++;
	changes_forget(from);
	scan_abort();
	build_abort();
	segments_drop_spares();
}

static void
on_xact(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		changes_commit();
	else if (event != XACT_EVENT_PARALLEL_PRE_COMMIT)
	{
		let_go(TopSubTransactionId);
		segments_trim(false);
	}
}

static void
on_subxact(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent,
		   void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		let_go(subxact);
}

void
xact_init(void)
{
	RegisterXactCallback(on_xact, NULL);
	RegisterSubXactCallback(on_subxact, NULL);
}
