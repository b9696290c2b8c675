/*
 * fault.c
 *		Failures on request, for tests.
 *
 * A superuser sets planetree.inject_fault to "POINT ACTION [N]".  The session
 * then passes the point N times, and does the action each time after that:
 *
 *	error		raise an error
 *	full		raise the error of a full /dev/shm
 *	cancel		cancel the query
 *	terminate	end the session
 *	wait		wait for advisory lock 0, at a point outside the store's lock
 *	on			do what fault.h says of this point
 */
#include "postgres.h"

#include <limits.h>
#include <signal.h>

#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/guc.h"

#include "planetree.h"
#include "store/fault.h"

typedef enum FaultAction
{
	ACTION_NONE,
	ACTION_ERROR,
	ACTION_FULL,
	ACTION_CANCEL,
	ACTION_TERMINATE,
	ACTION_WAIT,
	ACTION_ON
} FaultAction;

static const char *const point_names[] = {
	"",		 "sync",	  "flush",		 "settle", "scan",
	"pause", "build",	  "build_end",	 "attach", "grow",
	"map",	 "directory", "other_build", "damage", NULL};
static const char *const action_names[] = {"",			"error", "full", "cancel",
										   "terminate", "wait",	 "on",	 NULL};

FaultPoint fault_armed = FAULT_NONE;

static char		  *setting;
static FaultAction armed_action;
static long		   passes_left;

/* Read a word and the spaces after it.  Returns its index, or 0. */
static int
read_word(const char **text, const char *const *names)
{
	size_t length = strcspn(*text, " ");

	for (int i = 1; names[i] != NULL; i++)
	{
		if (strlen(names[i]) == length && strncmp(*text, names[i], length) == 0)
		{
			*text += length + strspn(*text + length, " ");
			return i;
		}
	}
	return 0;
}

static bool
parse_setting(const char *text, FaultPoint *point, FaultAction *action, long *passes)
{
	char *end;

	*point = read_word(&text, point_names);
	*action = read_word(&text, action_names);
	*passes = strtol(text, &end, 10);
	return *end == '\0' && (*point == FAULT_NONE) == (*action == ACTION_NONE) &&
		   (*point >= FAULT_OTHER_BUILD) == (*action == ACTION_ON);
}

static bool
check_setting(char **value, void **extra, GucSource source)
{
	FaultPoint	point;
	FaultAction action;
	long		passes;

	GUC_check_errdetail("Expected a point, an action and optionally a count.");
	return parse_setting(*value, &point, &action, &passes);
}

static void
assign_setting(const char *value, void *extra)
{
	(void) parse_setting(value, &fault_armed, &armed_action, &passes_left);
}

void
fault_init(void)
{
	DefineCustomStringVariable(
		"planetree.inject_fault", "Makes a step of planetree fail, for tests.", NULL,
		&setting, "", PGC_SUSET, GUC_NOT_IN_SAMPLE | GUC_ALLOW_IN_PARALLEL,
		check_setting, assign_setting, NULL);
}

static void
wait_for_advisory_lock(void)
{
	LOCKTAG tag;

	if (InterruptHoldoffCount > 0)
		return;
	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0, 0, 1);
	(void) LockAcquire(&tag, ShareLock, false, false);
	(void) LockRelease(&tag, ShareLock, false);
}

/* The N of the setting. */
int
fault_number(void)
{
	return (int) passes_left;
}

/* The armed point has been reached. */
void
fault_strike(void)
{
	if (passes_left > 0)
	{
		passes_left--;
		return;
	}

	if (armed_action == ACTION_WAIT)
		wait_for_advisory_lock();
	else if (armed_action == ACTION_CANCEL || armed_action == ACTION_TERMINATE)
		(void) raise(armed_action == ACTION_CANCEL ? SIGINT : SIGTERM);
	else
		ereport(ERROR,
				errcode(armed_action == ACTION_FULL ? ERRCODE_DISK_FULL
													: ERRCODE_SYSTEM_ERROR),
				errmsg("injected fault at \"%s\"", point_names[fault_armed]));
	CHECK_FOR_INTERRUPTS();
}
