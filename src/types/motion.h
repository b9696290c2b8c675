/*
 * motion.h
 *		The planemotion type.
 */
#ifndef PLANETREE_TYPES_MOTION_H
#define PLANETREE_TYPES_MOTION_H

#include "utils/array.h"

#include "core/geom/motion.h"
#include "types/item.h"

/*
 * The stored form of a planemotion.  Equal motions have equal bytes.  A value in a
 * tuple may be packed, compressed or out of line.
 */
typedef struct PlaneMotion
{
	int32	 vl_len_;
	uint16	 count;							/* of points */
	int16	 loop;							/* as in Motion */
	Waypoint points[FLEXIBLE_ARRAY_MEMBER]; /* finite, and never -0 */
	/* The plane's name follows, not terminated. */
} PlaneMotion;

#define DatumGetPlaneMotion(datum) ((PlaneMotion *) PG_DETOAST_DATUM(datum))
#define PG_GETARG_PLANEMOTION(n) DatumGetPlaneMotion(PG_GETARG_DATUM(n))

static inline Motion
motion_view(const PlaneMotion *stored)
{
	return (Motion){stored->points, stored->count, stored->loop};
}

static inline const char *
motion_plane(const PlaneMotion *stored)
{
	return (const char *) &stored->points[stored->count];
}

static inline int
motion_plane_length(const PlaneMotion *stored)
{
	return (int) ((const char *) stored + VARSIZE(stored) - motion_plane(stored));
}

/* Room for any value with a one-byte header, which holds up to three points. */
typedef union MotionBuffer
{
	double align;
	char   bytes[VARHDRSZ + VARATT_SHORT_MAX];
} MotionBuffer;

/*
 * Like DatumGetPlaneMotion(), but allocating nothing for a packed value, which is how a
 * row holds a short motion.  Its points are not aligned, so they go into the buffer.
 */
static inline const PlaneMotion *
motion_unpack(Datum datum, MotionBuffer *buffer)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);

	if (VARATT_IS_SHORT(value) && !VARATT_IS_EXTERNAL(value))
	{
		size_t size = VARSIZE_SHORT(value) - VARHDRSZ_SHORT;

		SET_VARSIZE(buffer->bytes, VARHDRSZ + size);
		memcpy(buffer->bytes + VARHDRSZ, VARDATA_SHORT(value), size);
		return (const PlaneMotion *) buffer->bytes;
	}
	return (const PlaneMotion *) (VARATT_IS_EXTENDED(value) ? pg_detoast_datum(value)
															: value);
}

/* Free what motion_unpack() returned for this datum and buffer, if it was allocated. */
static inline void
motion_release(const PlaneMotion *stored, Datum datum, const MotionBuffer *buffer)
{
	if ((const char *) stored != buffer->bytes && PointerGetDatum(stored) != datum)
		pfree(unconstify(PlaneMotion *, stored));
}

/*
 * To make a motion, allocate it, fill in its points, and finish it.  With a soft
 * escontext, these return NULL or false on failure.
 */
extern PlaneMotion *motion_allocate(int count, int plane_length, Node *escontext);
extern bool motion_finish(PlaneMotion *stored, const char *plane, Node *escontext);
extern bool motion_set_loop(PlaneMotion *stored, double time, Node *escontext);
extern PlaneMotion *motion_still(const PlaneItem *item, double time);

/* For points that are known to be valid. */
extern void motion_seal(PlaneMotion *stored, const char *plane, int length);

/* These refuse a bad argument.  A time's name is for the message. */
extern bool check_time(double time, const char *name, Node *escontext);
extern bool check_point_count(int count, Node *escontext);
extern void check_speed(double speed);
extern int	list_argument_length(ArrayType *array, const char *name);

/*
 * The work of planemotion_record(), with its checks.  The motion may be NULL, but the
 * item may not.  The result is newly allocated.
 */
extern PlaneMotion *motion_record(const PlaneMotion *motion, double t,
								  const PlaneItem *item, double duration, double keep);

/* The JSON form, for the input function.  With a soft escontext, NULL on failure. */
extern PlaneMotion *motion_from_json_text(char *input, Node *escontext);

#endif /* PLANETREE_TYPES_MOTION_H */
