/*
 * batch.c
 *		Checking the arrays of planemap_move(), and sorting them by id.
 *
 * Sorting shows up a repeated id, makes neighbours of the rows that share a page of
 * the index, and gives all callers one order in which to lock rows.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "move/batch.h"
#include "resize.h"
#include "types/motion.h"

/* An id, and its place in the caller's arrays. */
typedef struct Source
{
	int64 id;
	int	  place;
} Source;

#define ST_SORT sort_sources
#define ST_ELEMENT_TYPE Source
#define ST_COMPARE(a, b) (((a)->id > (b)->id) - ((a)->id < (b)->id))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* NULL counts as empty, because that is what array_agg() makes of no rows. */
static ArrayType *
read_array(NullableDatum argument, Oid type)
{
	return argument.isnull ? construct_empty_array(type)
						   : DatumGetArrayTypeP(argument.value);
}

static bool
is_ascending(const int64 *ids, int count)
{
	for (int i = 1; i < count; i++)
	{
		if (ids[i - 1] >= ids[i])
			return false;
	}
	return true;
}

/* A copy of an array of 8-byte elements, in the order of the sources. */
static ArrayType *
reorder(ArrayType *array, const Source *sources, int count)
{
	ArrayType  *result = palloc(VARSIZE(array));
	size_t		start = ARR_DATA_OFFSET(array);
	const char *from = (const char *) array + start;
	char	   *to = (char *) result + start;

	CHECK_FOR_INTERRUPTS();
	memcpy(result, array, start);
	for (int i = 0; i < count; i++)
		memcpy(to + i * sizeof(int64), from + sources[i].place * sizeof(int64),
			   sizeof(int64));
	return result;
}

static void
sort_batch(Batch *batch)
{
	Source *sources = palloc_resize(NULL, batch->count * sizeof(Source));

	for (int i = 0; i < batch->count; i++)
		sources[i] = (Source){batch_ids(batch)[i], i};
	sort_sources(sources, batch->count);

	for (int i = 1; i < batch->count; i++)
	{
		if (sources[i - 1].id == sources[i].id)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("ids must not contain an id twice"),
					errdetail("The id %lld is repeated.", (long long) sources[i].id));
	}

	batch->ids = reorder(batch->ids, sources, batch->count);
	for (int axis = 0; axis < 3; axis++)
		batch->axes[axis] = reorder(batch->axes[axis], sources, batch->count);
	pfree(sources);
}

/* Fill in a batch's arrays from the arguments ids, x, y and z, which are not changed. */
void
batch_set_arrays(Batch *batch, const NullableDatum arrays[4])
{
	static const char *const names[3] = {"x", "y", "z"};

	batch->ids = read_array(arrays[0], INT8OID);
	batch->count = list_argument_length(batch->ids, "ids");
	for (int axis = 0; axis < 3; axis++)
	{
		int length;

		batch->axes[axis] = read_array(arrays[1 + axis], FLOAT8OID);
		length = list_argument_length(batch->axes[axis], names[axis]);
		if (length != batch->count)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("ids and %s must have the same length", names[axis]),
					errdetail("Their lengths are %d and %d.", batch->count, length));
	}
	if (!is_ascending(batch_ids(batch), batch->count))
		sort_batch(batch);
}
