/*
 * svg.c
 *		planemap_svg(): a picture of a plane's items and occupied cells, from above.
 *
 * A cell is drawn once for each occupied layer, so tall stacks look darker.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "api/call.h"

/* More would make a picture that no browser opens. */
#define MAX_ITEMS 100000

/* In pixels */
#define SIDE 800.0
#define MARGIN 10.0
#define CAPTION 26.0

/* The part of the plane that is shown, on x and y. */
typedef struct View
{
	double lo[2];
	double hi[2];
	double span; /* of the longer side */
} View;

/*
 * The box, but drawn in to the items where it has no useful bound.  Such a side
 * keeps some room, or the cells of items that lie in a line would have no area.
 */
static View
choose_view(const GeomBox *box, const Search *search)
{
	View   view = {.span = 0};
	double room = 0;

	for (int axis = 0; axis < 2 && search->count > 0; axis++)
	{
		view.lo[axis] = view.hi[axis] = search->hits[0].pos[axis];
		for (size_t i = 1; i < search->count; i++)
		{
			view.lo[axis] = Min(view.lo[axis], search->hits[i].pos[axis]);
			view.hi[axis] = Max(view.hi[axis], search->hits[i].pos[axis]);
		}
		room = Max(room, (view.hi[axis] - view.lo[axis]) / 20);
	}
	if (room == 0 && search->count > 0)
		room = search->frame.extent / FRAME_HALF_CELLS;

	for (int axis = 0; axis < 2; axis++)
	{
		bool has_lo = fabs(box->lo[axis]) <= GEOM_MAX_COORDINATE;
		bool has_hi = fabs(box->hi[axis]) <= GEOM_MAX_COORDINATE;

		view.lo[axis] = has_lo ? box->lo[axis] : view.lo[axis] - room;
		view.hi[axis] = has_hi ? box->hi[axis] : view.hi[axis] + room;
		view.hi[axis] = Max(view.hi[axis], view.lo[axis]);
		view.span = Max(view.span, view.hi[axis] - view.lo[axis]);
	}
	if (view.span == 0)
		view.span = 1;
	return view;
}

/* A coordinate in pixels, clipped to the view.  y grows upward. */
static double
pixel(const View *view, int axis, double coordinate)
{
	coordinate = Min(Max(coordinate, view->lo[axis]), view->hi[axis]);
	return MARGIN + (axis == 0 ? coordinate - view->lo[0] : view->hi[1] - coordinate) /
						view->span * SIDE;
}

/* Where a cell begins.  The edge cells reach out without end. */
static double
cell_border(const Frame *frame, int axis, uint32 cell)
{
	if (cell == 0 || cell == 2 * FRAME_HALF_CELLS)
		return cell == 0 ? -INFINITY : INFINITY;
	return frame->centre[axis] +
		   ((double) cell - FRAME_HALF_CELLS) * (frame->extent / FRAME_HALF_CELLS);
}

/* Draw the part of a cell that is in view. */
static void
append_cell(StringInfo out, const View *view, const Frame *frame, NodeName leaf)
{
	double left = pixel(view, 0, cell_border(frame, 0, node_axis(leaf, 0)));
	double right = pixel(view, 0, cell_border(frame, 0, node_axis(leaf, 0) + 1));
	double bottom = pixel(view, 1, cell_border(frame, 1, node_axis(leaf, 1)));
	double top = pixel(view, 1, cell_border(frame, 1, node_axis(leaf, 1) + 1));

	appendStringInfo(out,
					 "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>\n",
					 left, top, right - left, bottom - top);
}

/* Markup is escaped, and what XML cannot hold at all is replaced. */
static void
append_text(StringInfo out, const char *text, int length)
{
	bool utf8 = GetDatabaseEncoding() == PG_UTF8;

	for (int i = 0; i < length; i++)
	{
		unsigned char c = text[i];
		bool		  noncharacter = utf8 && i + 2 < length &&
							memcmp(text + i, "\xef\xbf", 2) == 0 &&
							(unsigned char) text[i + 2] >= 0xbe;

		if (c < ' ' || noncharacter)
			appendStringInfoString(out, "&#xfffd;");
		else if (strchr("<>&\"'", c) != NULL)
			appendStringInfo(out, "&#%d;", c);
		else
			appendStringInfoChar(out, (char) c);
		if (noncharacter)
			i += 2;
	}
}

/* planemap_svg(plane, box, map) */
PG_FUNCTION_INFO_V1(planemap_svg);
Datum
planemap_svg(PG_FUNCTION_ARGS)
{
	Call		   call;
	const Search  *search = &call.search;
	StringInfoData out;
	View		   view;
	double		   width;
	double		   height;
	size_t		   cells = 0;

	call_begin(&call, fcinfo, QUERY_FILED, 0);
	call_set_plane(&call, 0);
	call_set_box(&call, 1);
	call_open_map(&call, 2);
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	call_search(&call);
	if (search->count > MAX_ITEMS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("too many items for a picture"),
				errdetail("The box holds %zu items, and the limit is %d.",
						  search->count, MAX_ITEMS),
				errhint("Use a smaller box."));
	hits_sort_by_leaf(&call.search);

	view = choose_view(&call.query.box, search);
	width = Max(pixel(&view, 0, INFINITY) + MARGIN, SIDE / 2);
	height = pixel(&view, 1, -INFINITY) + MARGIN + CAPTION;
	initStringInfo(&out);
	appendStringInfo(
		&out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">\n"
		"<path d=\"M0 0H%.0fV%.0fH0z\" fill=\"white\"/>\n"
		"<g fill=\"#336791\" fill-opacity=\"0.12\" stroke=\"#336791\" stroke-width=\"0.5\">\n",
		width, height, width, height, width, height);
	for (size_t i = 0; i < search->count; i++)
	{
		NodeName leaf = frame_leaf(&search->frame, search->hits[i].pos);

		if (i > 0 && leaf == frame_leaf(&search->frame, search->hits[i - 1].pos))
			continue;
		append_cell(&out, &view, &search->frame, leaf);
		cells++;
	}

	appendStringInfoString(&out, "</g>\n<g fill=\"#c2410c\">\n");
	for (size_t i = 0; i < search->count; i++)
		appendStringInfo(
			&out,
			"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"1.5\"><title>%lld</title></circle>\n",
			pixel(&view, 0, search->hits[i].pos[0]),
			pixel(&view, 1, search->hits[i].pos[1]), (long long) search->hits[i].id);

	appendStringInfo(
		&out,
		"</g>\n<text x=\"%.0f\" y=\"%.0f\" font-family=\"sans-serif\" font-size=\"14\">",
		MARGIN, height - MARGIN);
	append_text(&out, call.plane.bytes, call.plane.length);
	appendStringInfo(&out, ": %zu item%s in %zu cell%s", search->count,
					 search->count == 1 ? "" : "s", cells, cells == 1 ? "" : "s");
	if (cells > 0)
		appendStringInfo(&out, " of width %.3g",
						 search->frame.extent / FRAME_HALF_CELLS);
	appendStringInfoString(&out, "</text>\n</svg>");
	PG_RETURN_TEXT_P(cstring_to_text_with_len(out.data, out.len));
}
