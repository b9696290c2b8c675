/*
 * toast.c
 *		Fetching an out-of-line value of a row version that may have just died.
 *
 * A build reads versions that its own snapshot cannot see, so nothing keeps their TOAST
 * chunks from being pruned meanwhile.  The server's fetch would then raise an error.  Ours
 * reports the loss, which proves that no snapshot can see the version any more.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heaptoast.h"
#include "access/table.h"
#include "access/toast_internals.h"
#include "utils/fmgroids.h"

#include "store/store_private.h"

/* The columns of every TOAST table. */
#define CHUNK_ID 1
#define CHUNK_DATA 3

/* Copy a value's chunks, in order, and return how many bytes there were. */
static size_t
read_chunks(Relation toast, Oid id, char *bytes, size_t size)
{
	Relation *indexes;
	int		  nindexes;
	int		  valid = toast_open_indexes(toast, AccessShareLock, &indexes, &nindexes);
	SnapshotData snapshot;
	ScanKeyData	 key;
	SysScanDesc	 scan;
	HeapTuple	 tuple;
	size_t		 found = 0;

	InitSnapshotForToast(snapshot);
	ScanKeyInit(&key, CHUNK_ID, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(id));
	scan = systable_beginscan_ordered(toast, indexes[valid], &snapshot, 1, &key);
	while ((tuple = systable_getnext_ordered(scan, ForwardScanDirection)) != NULL)
	{
		bool	isnull;
		Pointer chunk = DatumGetPointer(
			heap_getattr(tuple, CHUNK_DATA, RelationGetDescr(toast), &isnull));
		size_t length = isnull ? 0 : VARSIZE_ANY_EXHDR(chunk);

		if (length > 0 && found + length <= size)
			memcpy(bytes + found, VARDATA_ANY(chunk), length);
		found += length;
	}
	systable_endscan_ordered(scan);
	toast_close_indexes(indexes, nindexes, AccessShareLock);
	return found;
}

/*
 * Replace a value that is out of line by one that is not, though it may be compressed.
 * False if some of it is gone.
 */
bool
toast_fetch_if_there(Datum *value)
{
	struct varlena		  *stored = (struct varlena *) DatumGetPointer(*value);
	struct varatt_external pointer;
	struct varlena		  *whole;
	Relation			   toast;
	size_t				   size;
	bool				   there;

	if (!VARATT_IS_EXTERNAL_ONDISK(stored))
		return true;
	VARATT_EXTERNAL_GET_POINTER(pointer, stored);
	size = VARATT_EXTERNAL_GET_EXTSIZE(pointer);
	whole = palloc(VARHDRSZ + size);
	if (VARATT_EXTERNAL_IS_COMPRESSED(pointer))
		SET_VARSIZE_COMPRESSED(whole, VARHDRSZ + size);
	else
		SET_VARSIZE(whole, VARHDRSZ + size);

	toast = table_open(pointer.va_toastrelid, AccessShareLock);
	there = read_chunks(toast, pointer.va_valueid, VARDATA(whole), size) == size;
	table_close(toast, AccessShareLock);
	*value = PointerGetDatum(whole);
	return there;
}
