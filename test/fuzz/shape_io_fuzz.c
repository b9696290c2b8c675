/*
 * shape_io_fuzz.c
 *		Text, JSON and binary input of planeshape.
 *
 * Whatever is accepted must come back from each of its three forms with the same bytes,
 * and must keep the promises that the searches rely on.  The first byte of the input picks
 * the function and the database's encoding.
 */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "types/item.c"
#include "types/item_io.c"
#include "types/json_form.c"
#include "types/shape_definition.c"
#include "types/shape_io.c"
#include "types/shape_json.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "jsonb_mock.h"

volatile sig_atomic_t InterruptPending;

int
pg_strncasecmp(const char *s1, const char *s2, size_t n)
{
	return strncasecmp(s1, s2, n);
}

static void
check_same(const PlaneShape *stored, Datum other)
{
	REQUIRE(DatumGetPointer(other) != NULL &&
			VARSIZE(stored) == VARSIZE(DatumGetPointer(other)) &&
			mock_same_bytes(stored, DatumGetPointer(other), VARSIZE(stored)));
}

static void
check_point(const Shape *shape, const double p[3])
{
	GeomBox	 bounds = shape_bounds(shape);
	double	 distance = shape_distance(shape, p);
	Waypoint points[2] = {waypoint(0, p), waypoint(1, shape->origin)};
	double	 time;

	REQUIRE(distance >= 0 && isfinite(distance));
	REQUIRE(shape_contains(shape, p, distance) &&
			!shape_contains(shape, p, nextafter(distance, -1)));
	for (int i = 0; i < 3; i++)
		REQUIRE(bounds.lo[i] - p[i] <= geom_widen(distance) &&
				p[i] - bounds.hi[i] <= geom_widen(distance));
	REQUIRE(shape_meets(shape, &(Motion){points, 2, MOTION_NO_LOOP}, 0, 1, distance / 2,
						&time) &&
			time >= 0 && time <= 1);
}

static void
check_shape(Datum datum)
{
	static const double points[][3] = {
		{0, 0, 0}, {1, 2, 3}, {1e150, -1e150, 1e150}, {5e-324, 1e-160, -1e9}};
	PlaneShape *stored = DatumGetPlaneShape(datum);

	check_same(stored, mock_call(planeshape_in, mock_call(planeshape_out, datum)));
	check_same(stored,
			   mock_call(planeshape_in, CStringGetDatum(shape_to_json(stored))));
	check_same(stored, mock_resend(planeshape_send, planeshape_recv, datum));

	REQUIRE(shape_distance(shape_view(stored), shape_view(stored)->origin) == 0);
	for (size_t i = 0; i < lengthof(points); i++)
		check_point(shape_view(stored), points[i]);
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
		accepted =
			mock_try(planeshape_in, CStringGetDatum(pnstrdup(input, size - 1)), &value);
	else
		accepted =
			mock_try(planeshape_recv, mock_message(input, (int) size - 1), &value);

	if (accepted)
		check_shape(value);
	mock_reset();
	return 0;
}
