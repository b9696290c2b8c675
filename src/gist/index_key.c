/*
 * index_key.c
 *		Make, compare and print the keys of a GiST index on planeitem.
 */
#include "postgres.h"

#include "access/gist.h"

#include "gist/index_key.h"
#include "types/item_io.h"

StaticAssertDecl(sizeof(InnerIndexKey) == 64 &&
					 offsetof(InnerIndexKey, kind) == offsetof(PlaneItem, reserved),
				 "the stored form of an index key has changed");

/* Copy a GiST entry, and set the reserved field of its item to code. */
static GISTENTRY *
with_code(const GISTENTRY *entry, const PlaneItem *item, int32 code)
{
	GISTENTRY *result = palloc(sizeof(GISTENTRY));
	PlaneItem *copy = palloc(VARSIZE(item));

	memcpy(copy, item, VARSIZE(item));
	copy->reserved = code;
	gistentryinit(*result, PointerGetDatum(copy), entry->rel, entry->page,
				  entry->offset, false);
	return result;
}

/* Turn an item into a leaf key.  An inner key is already in its stored form. */
PG_FUNCTION_INFO_V1(planeitem_gist_compress);
Datum
planeitem_gist_compress(PG_FUNCTION_ARGS)
{
	GISTENTRY *entry = (GISTENTRY *) PG_GETARG_POINTER(0);
	PlaneItem *item;

	if (!entry->leafkey)
		PG_RETURN_POINTER(entry);
	item = DatumGetPlaneItem(entry->key);
	PG_RETURN_POINTER(with_code(entry, item, index_key_plane_code(item)));
}

/* Turn a leaf key back into an item, for an index-only scan. */
PG_FUNCTION_INFO_V1(planeitem_gist_fetch);
Datum
planeitem_gist_fetch(PG_FUNCTION_ARGS)
{
	GISTENTRY *entry = (GISTENTRY *) PG_GETARG_POINTER(0);

	Assert(index_key_leaf(entry->key) != NULL);

	PG_RETURN_POINTER(with_code(entry, (PlaneItem *) DatumGetPointer(entry->key), 0));
}

PG_FUNCTION_INFO_V1(planeitem_gist_union);
Datum
planeitem_gist_union(PG_FUNCTION_ARGS)
{
	GistEntryVector *entries = (GistEntryVector *) PG_GETARG_POINTER(0);
	int				*size = (int *) PG_GETARG_POINTER(1);
	Bounds			 all = index_key_bounds(entries->vector[0].key);

	for (int i = 1; i < entries->n; i++)
	{
		Bounds one = index_key_bounds(entries->vector[i].key);

		bounds_extend(&all, &one);
	}
	*size = sizeof(InnerIndexKey);
	return index_key_make_inner(&all);
}

/* Keys hold no padding, NaN or -0, so equal keys have equal bytes. */
PG_FUNCTION_INFO_V1(planeitem_gist_same);
Datum
planeitem_gist_same(PG_FUNCTION_ARGS)
{
	Pointer a = PG_GETARG_POINTER(0);
	Pointer b = PG_GETARG_POINTER(1);
	bool   *same = (bool *) PG_GETARG_POINTER(2);

	*same = VARSIZE(a) == VARSIZE(b) && memcmp(a, b, VARSIZE(a)) == 0;
	PG_RETURN_POINTER(same);
}

PG_FUNCTION_INFO_V1(planeitem_gist_key_in);
Datum
planeitem_gist_key_in(PG_FUNCTION_ARGS)
{
	ereturn(fcinfo->context, (Datum) 0, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot accept a value of type %s", "planeitem_gist_key"));
}

/* Print a key's range of plane codes and its box, for pageinspect. */
PG_FUNCTION_INFO_V1(planeitem_gist_key_out);
Datum
planeitem_gist_key_out(PG_FUNCTION_ARGS)
{
	Bounds		   bounds = index_key_bounds(PG_GETARG_DATUM(0));
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfo(&out, "%d..%d ", bounds.first_code, bounds.last_code);
	io_append_point(&out, bounds.box.lo);
	appendStringInfoChar(&out, ',');
	io_append_point(&out, bounds.box.hi);
	PG_RETURN_CSTRING(out.data);
}
