/*
 * motion_io_fuzz.c
 *		Text, JSON and binary input of planemotion.
 *
 * Whatever is accepted must be a valid value, must come back from each of its three
 * forms with the same bytes, and must still be valid after an edit.  The first byte of
 * the input picks the function and the database's encoding.
 */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "types/item.c"
#include "types/item_io.c"
#include "types/item_json.c"
#include "types/json_form.c"
#include "types/motion.c"
#include "types/motion_edit.c"
#include "types/motion_io.c"
#include "types/motion_json.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "jsonb_mock.h"

static bool
is_stored_number(double value, double limit)
{
	return fabs(value) <= limit && (value != 0 || !signbit(value));
}

static void
check_valid(const PlaneMotion *stored)
{
	const Waypoint *points = stored->points;
	int				loop = stored->loop;

	REQUIRE(stored->count > 0 && stored->count <= MOTION_MAX_POINTS);
	REQUIRE(motion_plane_length(stored) > 0 &&
			motion_plane_length(stored) <= GEOM_MAX_PLANE_NAME);
	for (int i = 0; i < stored->count; i++)
	{
		REQUIRE(is_stored_number(points[i].time, MOTION_MAX_TIME));
		REQUIRE(i == 0 || points[i - 1].time <= points[i].time);
		for (int axis = 0; axis < 3; axis++)
			REQUIRE(is_stored_number(points[i].pos[axis], GEOM_MAX_COORDINATE));
	}
	if (loop != MOTION_NO_LOOP)
		REQUIRE(loop >= 0 && points[loop].time < points[stored->count - 1].time &&
				(loop == 0 || points[loop - 1].time < points[loop].time));
}

static void
check_same(const PlaneMotion *stored, Datum other)
{
	REQUIRE(VARSIZE(stored) == VARSIZE(DatumGetPointer(other)) &&
			mock_same_bytes(stored, DatumGetPointer(other), VARSIZE(stored)));
}

static void
check_motion(Datum datum)
{
	PlaneMotion *stored = DatumGetPlaneMotion(datum);
	double		 late =
		lesser(3 * fabs(stored->points[stored->count - 1].time), MOTION_MAX_TIME);

	check_valid(stored);
	check_same(stored, mock_call(planemotion_in, mock_call(planemotion_out, datum)));
	check_same(stored,
			   mock_call(planemotion_in, CStringGetDatum(motion_to_json(stored))));
	check_same(stored, mock_resend(planemotion_send, planemotion_recv, datum));
	check_valid(join_point(stored, -late, late, point_at(stored, late)));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *input = (const char *) data + 1;
	Datum		value;
	bool		accepted;

	if (size == 0)
		return 0;
	mock_encoding = data[0] & 2 ? PG_UTF8 : PG_LATIN1;
	if (data[0] & 4)
		accepted = mock_try(planemotion_in, CStringGetDatum(pnstrdup(input, size - 1)),
							&value);
	else
		accepted =
			mock_try(planemotion_recv, mock_message(input, (int) size - 1), &value);

	if (accepted)
		check_motion(value);
	mock_reset();
	return 0;
}
