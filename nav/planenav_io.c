/*
 * planenav_io.c
 *		Input, output and loading of planenav.
 *
 * In binary, a value is its portable form, and as text, that in hex.  Input checks all
 * of it.  So does loading, because a stored value may have been damaged since.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "types/item_io.h"
#include "walls/value_cache.h"
#include "walls/walls.h"

#include "planenav.h"

/* Neither of these two may raise an error, because their callers are C++. */
void *
glue_allocate(size_t size)
{
	if (!AllocHugeSizeIsValid(size))
		return NULL;
	return palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM);
}

void
glue_release(void *block)
{
	walls_host.release(block);
}

void
planenav_report(NavStatus status)
{
	if (status == NAV_OUT_OF_MEMORY)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("Failed while making a navigation mesh."));
	if (status != NAV_OK)
		ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
				errmsg("Recast could not make a navigation mesh"),
				errhint("Try another cell size."));
}

static void
report_damage(const char *damage)
{
	if (damage != NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("planenav value is damaged"), errdetail("%s", damage),
				errhint("Build it again with planenav_build()."));
}

static void
verify_value(const struct varlena *value)
{
	report_damage(
		nav_verify((const unsigned char *) VARDATA(value), VARSIZE(value) - VARHDRSZ));
}

static void *
load_value(const struct varlena *value)
{
	NavMesh *mesh = palloc(sizeof(NavMesh));

	report_damage(nav_read((const unsigned char *) VARDATA(value),
						   VARSIZE(value) - VARHDRSZ, &walls_host, mesh));
	planenav_report(nav_connect(mesh, &walls_host));
	return mesh;
}

const NavMesh *
planenav_from_datum(Datum value)
{
	static ValueCache cache = {.name = "planenav",
							   .header_size = VARHDRSZ + NAV_HEADER_SIZE,
							   .verify = verify_value,
							   .load = load_value};

	return value_cache_load(&cache, value);
}

Datum
planenav_make(const unsigned char *bytes, size_t size)
{
	struct varlena *value = palloc(VARHDRSZ + size);

	SET_VARSIZE(value, VARHDRSZ + size);
	memcpy(VARDATA(value), bytes, size);
	return PointerGetDatum(value);
}

/* Make a planenav of a user's bytes.  Returns a sentence that says why not, or NULL. */
static const char *
import_value(const char *bytes, size_t size, Datum *value)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "planenav input", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	NavMesh		  mesh;
	const char	 *error =
		nav_read((const unsigned char *) bytes, size, &walls_host, &mesh);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (error == NULL)
		*value = planenav_make((const unsigned char *) bytes, size);
	return error;
}

PG_FUNCTION_INFO_V1(planenav_in);
Datum
planenav_in(PG_FUNCTION_ARGS)
{
	char	   *bytes = NULL;
	size_t		size = 0;
	const char *error = io_read_hex(PG_GETARG_CSTRING(0), &bytes, &size);
	Datum		value = 0;

	if (error == NULL)
	{
		error = import_value(bytes, size, &value);
		pfree(bytes);
	}

	if (error != NULL)
		ereturn(
			fcinfo->context, (Datum) 0, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid input syntax for type %s", "planenav"),
			errdetail("%s", error),
			errhint("A planenav is made by planenav_build(), and cannot be edited."));
	return value;
}

/* Output bypasses the cache, which a dump would only flush. */
PG_FUNCTION_INFO_V1(planenav_out);
Datum
planenav_out(PG_FUNCTION_ARGS)
{
	struct varlena *value = PG_GETARG_VARLENA_P(0);
	size_t			size = VARSIZE(value) - VARHDRSZ;
	char		   *digits;

	verify_value(value);
	digits = palloc(2 * size + 1);
	digits[hex_encode(VARDATA(value), size, digits)] = '\0';
	PG_FREE_IF_COPY(value, 0);
	PG_RETURN_CSTRING(digits);
}

PG_FUNCTION_INFO_V1(planenav_recv);
Datum
planenav_recv(PG_FUNCTION_ARGS)
{
	StringInfo	in = (StringInfo) PG_GETARG_POINTER(0);
	int			size = in->len - in->cursor;
	Datum		value = 0;
	const char *error = import_value(pq_getmsgbytes(in, size), size, &value);

	if (error != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid external planenav value"), errdetail("%s", error));
	return value;
}

PG_FUNCTION_INFO_V1(planenav_send);
Datum
planenav_send(PG_FUNCTION_ARGS)
{
	bytea *bytes = PG_GETARG_BYTEA_P_COPY(0);

	verify_value(bytes);
	PG_RETURN_BYTEA_P(bytes);
}
