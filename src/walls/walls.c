/*
 * walls.c
 *		Building a planebsp, and casting rays at it.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/memutils.h"

#include "types/item.h"
#include "types/result.h"
#include "walls/walls.h"

StaticAssertDecl(sizeof(Face) == 80 && sizeof(BspFace) == 88 &&
					 sizeof(BspHeader) == 64 && sizeof(BspNode) == 152,
				 "the stored form of a planeface or a planebsp has changed");

/* id, fraction, x, y, z, nx, ny, nz */
#define HIT_COLUMNS 8

/* The state of planebsp_agg. */
typedef struct FaceList
{
	BspFace *faces;
	size_t	 count;
	size_t	 capacity;
} FaceList;

static void *
host_resize(void *block, size_t size)
{
	return block != NULL ? repalloc_huge(block, size)
						 : MemoryContextAllocHuge(CurrentMemoryContext, size);
}

static void
host_release(void *block)
{
	if (block != NULL)
		pfree(block);
}

static void
host_poll(void)
{
	CHECK_FOR_INTERRUPTS();
}

static void
host_damaged(void)
{
	walls_report("A link leads out of the tree.");
}

const Host walls_host = {host_resize, host_release, host_poll, host_damaged};

void
walls_report(const char *damage)
{
	if (damage != NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("planebsp value is damaged"), errdetail("%s", damage),
				errhint("Build it again with planebsp_agg()."));
}

void
walls_open(Bsp *bsp, const struct varlena *image)
{
	Assert(!VARATT_IS_EXTENDED(image));

	walls_report(bsp_open(bsp, image, VARSIZE(image), &walls_host));
}

#define ST_SORT sort_faces
#define ST_ELEMENT_TYPE BspFace
#define ST_COMPARE(a, b) bsp_face_compare(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Sorting first makes the value the same, byte for byte, in any input order. */
Datum
walls_make(BspFace *faces, uint32 count)
{
	BspHeader *image;

	sort_faces(faces, count);
	image = bsp_build(faces, count, &walls_host);
	SET_VARSIZE(image, bsp_size(image));
	return PointerGetDatum(image);
}

PG_FUNCTION_INFO_V1(planebsp_agg_transfn);
Datum
planebsp_agg_transfn(PG_FUNCTION_ARGS)
{
	FaceList	 *list = PG_ARGISNULL(0) ? NULL : (FaceList *) PG_GETARG_POINTER(0);
	MemoryContext context;
	MemoryContext caller;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "planebsp_agg_transfn called in non-aggregate context");
	if (list == NULL)
		list = MemoryContextAllocZero(context, sizeof(FaceList));
	if (PG_ARGISNULL(2))
		PG_RETURN_POINTER(list);

	/* Skipping this face would leave a hole in a wall. */
	if (PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("id of a face must not be null"));
	if (list->count == BSP_MAX_FACES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a planebsp cannot have more than %d faces", BSP_MAX_FACES),
				errhint("Build one value for each region of the level."));

	caller = MemoryContextSwitchTo(context);
	list->faces = host_reserve(&walls_host, list->faces, &list->capacity,
							   list->count + 1, sizeof(BspFace));
	MemoryContextSwitchTo(caller);
	list->faces[list->count++] = (BspFace){*PG_GETARG_PLANEFACE(2), PG_GETARG_INT64(1)};
	PG_RETURN_POINTER(list);
}

/* This reorders the faces in the state, which changes no later result. */
PG_FUNCTION_INFO_V1(planebsp_agg_finalfn);
Datum
planebsp_agg_finalfn(PG_FUNCTION_ARGS)
{
	FaceList *list = (FaceList *) PG_GETARG_POINTER(0);

	if (list->count == 0)
		PG_RETURN_NULL();
	return walls_make(list->faces, (uint32) list->count);
}

/* This bypasses the cache, so that it sees what is stored now. */
PG_FUNCTION_INFO_V1(planebsp_check);
Datum
planebsp_check(PG_FUNCTION_ARGS)
{
	struct varlena *image = PG_GETARG_VARLENA_P(0);
	Bsp				bsp;

	walls_open(&bsp, image);
	walls_report(bsp_check(&bsp));
	PG_FREE_IF_COPY(image, 0);
	PG_RETURN_BOOL(true);
}

PG_FUNCTION_INFO_V1(planebsp_faces);
Datum
planebsp_faces(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	const Bsp	  *bsp;

	InitMaterializedSRF(fcinfo, 0);
	bsp = walls_from_datum(PG_GETARG_DATUM(0));
	for (uint32 i = 0; i < bsp->header->nfaces; i++)
	{
		Datum values[] = {Int64GetDatum(bsp->faces[i].id),
						  PointerGetDatum(&bsp->faces[i].face)};
		bool  nulls[lengthof(values)] = {0};

		CHECK_FOR_INTERRUPTS();
		tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
	}
	return (Datum) 0;
}

/* NULL walls block nothing.  Otherwise items on different planes are always blocked. */
PG_FUNCTION_INFO_V1(planebsp_blocks);
Datum
planebsp_blocks(PG_FUNCTION_ARGS)
{
	PlaneItem *a;
	PlaneItem *b;

	if (PG_ARGISNULL(0))
		PG_RETURN_BOOL(false);
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_NULL();

	a = PG_GETARG_PLANEITEM(1);
	b = PG_GETARG_PLANEITEM(2);
	PG_RETURN_BOOL(!item_same_plane(a, b) ||
				   bsp_blocks(walls_from_datum(PG_GETARG_DATUM(0)), a->pos, b->pos));
}

/* Set the eight columns that describe a hit. */
static void
hit_columns(const BspHit *hit, Datum values[HIT_COLUMNS])
{
	values[0] = Int64GetDatum(hit->id);
	values[1] = Float8GetDatum(hit->at.fraction);
	for (int i = 0; i < 3; i++)
	{
		values[2 + i] = Float8GetDatum(hit->at.point[i]);
		values[5 + i] = Float8GetDatum(hit->at.normal[i]);
	}
}

/*
 * With at most one row there is no state to keep between calls: the executor
 * takes a plain result as a set of one.
 */
Datum
walls_return_hit(FunctionCallInfo fcinfo, const BspHit *hit)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum		   values[HIT_COLUMNS];
	bool		   nulls[HIT_COLUMNS] = {0};

	if (set == NULL || !IsA(set, ReturnSetInfo))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("set-valued function called in context that cannot accept a set"));
	if (hit == NULL)
	{
		set->isDone = ExprEndResult;
		PG_RETURN_NULL();
	}
	hit_columns(hit, values);
	return result_row(fcinfo, values, nulls);
}

PG_FUNCTION_INFO_V1(planebsp_raycast);
Datum
planebsp_raycast(PG_FUNCTION_ARGS)
{
	PlaneItem *a = PG_GETARG_PLANEITEM(1);
	PlaneItem *b = PG_GETARG_PLANEITEM(2);
	BspHit	   hit;
	bool	   found;

	check_same_plane(a, b);
	found = bsp_raycast(walls_from_datum(PG_GETARG_DATUM(0)), a->pos, b->pos, &hit);
	return walls_return_hit(fcinfo, found ? &hit : NULL);
}

#define ST_SORT sort_crossings
#define ST_ELEMENT_TYPE BspCrossing
#define ST_COMPARE_ARG_TYPE PlaneItem *
#define ST_COMPARE(x, y, ends)                                                         \
	bsp_crossing_compare(x, y, (ends)[0]->pos, (ends)[1]->pos)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

PG_FUNCTION_INFO_V1(planebsp_hits);
Datum
planebsp_hits(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	PlaneItem	  *ends[] = {PG_GETARG_PLANEITEM(1), PG_GETARG_PLANEITEM(2)};
	BspCrossing	  *crossings;
	size_t		   count;

	check_same_plane(ends[0], ends[1]);
	InitMaterializedSRF(fcinfo, 0);
	count = bsp_crossings(walls_from_datum(PG_GETARG_DATUM(0)), ends[0]->pos,
						  ends[1]->pos, &crossings);
	if (count > 1)
		sort_crossings(crossings, count, ends);

	for (size_t i = 0; i < count; i++)
	{
		BspHit hit = {.id = crossings[i].face->id};
		Datum  values[HIT_COLUMNS];
		bool   nulls[HIT_COLUMNS] = {0};

		CHECK_FOR_INTERRUPTS();
		if (i > 0 && crossings[i].face == crossings[i - 1].face)
			continue;
		face_hit(&crossings[i].face->face, ends[0]->pos, ends[1]->pos, &hit.at);
		hit_columns(&hit, values);
		tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
	}
	return (Datum) 0;
}

/* The box around every face, with area or without.  It is NULL if there are none. */
PG_FUNCTION_INFO_V1(planebsp_bounds);
Datum
planebsp_bounds(PG_FUNCTION_ARGS)
{
	const Bsp *bsp = walls_from_datum(PG_GETARG_DATUM(0));
	GeomBox	   box = geom_box_empty();

	if (bsp->header->nfaces == 0)
		PG_RETURN_NULL();
	for (uint32 i = 0; i < bsp->header->nfaces; i++)
	{
		CHECK_FOR_INTERRUPTS();
		for (int c = 0; c < 3; c++)
			geom_box_extend(&box, bsp->faces[i].face.corner[c],
							bsp->faces[i].face.corner[c]);
	}
	PG_RETURN_POINTER(box_make(box.lo, box.hi, NULL));
}
