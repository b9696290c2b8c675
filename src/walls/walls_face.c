/*
 * walls_face.c
 *		Making faces, one at a time or from a box, a wall or an OBJ file.
 */
#include "postgres.h"

#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/float.h"

#include "core/text/obj.h"
#include "types/item.h"
#include "types/item_io.h"
#include "types/result.h"
#include "walls/walls.h"

/* How much of a bad line an error message repeats, in bytes. */
#define MAX_LINE_ECHO 80

/* The result of a function that returns SETOF planeface. */
typedef struct FaceSet
{
	ReturnSetInfo *set;
	bool		   two_sided;
	ObjPart		   part; /* if the rows have names too */
} FaceSet;

Face *
walls_make_face(double corner[3][3], bool two_sided, Node *escontext)
{
	Face *face;

	for (int c = 0; c < 3; c++)
	{
		if (!check_coordinates(corner[c], escontext))
			return NULL;
	}
	face = palloc(sizeof(Face));
	*face = face_make(corner[0], corner[1], corner[2], two_sided);
	return face;
}

PG_FUNCTION_INFO_V1(planeface_construct);
Datum
planeface_construct(PG_FUNCTION_ARGS)
{
	double corner[3][3];

	for (int i = 0; i < 9; i++)
		corner[i / 3][i % 3] = PG_GETARG_FLOAT8(i);
	PG_RETURN_POINTER(walls_make_face(corner, PG_GETARG_BOOL(9), NULL));
}

PG_FUNCTION_INFO_V1(planeface_corners);
Datum
planeface_corners(PG_FUNCTION_ARGS)
{
	const Face *face = PG_GETARG_PLANEFACE(0);
	Datum		values[10];
	bool		nulls[lengthof(values)] = {0};

	for (int i = 0; i < 9; i++)
		values[i] = Float8GetDatum(face->corner[i / 3][i % 3]);
	values[9] = BoolGetDatum(face->two_sided != 0);
	return result_row(fcinfo, values, nulls);
}

PG_FUNCTION_INFO_V1(planeface_blocks);
Datum
planeface_blocks(PG_FUNCTION_ARGS)
{
	PlaneItem *a = PG_GETARG_PLANEITEM(1);
	PlaneItem *b = PG_GETARG_PLANEITEM(2);

	PG_RETURN_BOOL(!item_same_plane(a, b) ||
				   face_blocks(PG_GETARG_PLANEFACE(0), a->pos, b->pos));
}

/*
 * Start a result of type SETOF planeface.  The function's last argument is two_sided.
 */
static FaceSet
begin_set(FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	return (FaceSet){.set = (ReturnSetInfo *) fcinfo->resultinfo,
					 .two_sided = PG_GETARG_BOOL(PG_NARGS() - 1)};
}

/* Add a face whose coordinates have been checked.  This is also a PolygonEmit. */
static void
add_triangle(void *arg, const double a[3], const double b[3], const double c[3])
{
	FaceSet *faces = arg;
	Face	 face = face_make(a, b, c, faces->two_sided);
	Datum	 value = PointerGetDatum(&face);
	bool	 isnull = false;

	tuplestore_putvalues(faces->set->setResult, faces->set->setDesc, &value, &isnull);
}

/* Check the corners of a convex quadrilateral, and add its two faces. */
static void
add_quad(FaceSet *faces, double corner[4][3])
{
	for (int c = 0; c < 4; c++)
		(void) check_coordinates(corner[c], NULL);
	add_triangle(faces, corner[0], corner[1], corner[2]);
	add_triangle(faces, corner[0], corner[2], corner[3]);
}

PG_FUNCTION_INFO_V1(planeface_box);
Datum
planeface_box(PG_FUNCTION_ARGS)
{
	GeomBox *box = PG_GETARG_PLANEBOX(0);
	FaceSet	 faces = begin_set(fcinfo);

	for (int i = 0; i < 3; i++)
	{
		if (isinf(box->lo[i]) || isinf(box->hi[i]))
			ereport(
				ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("cannot make faces of a box that is infinite in %c", 'x' + i),
				errhint("Give both corners three finite coordinates."));
	}

	for (int side = 0; side < 6; side++)
	{
		int	   axis = side / 2;
		bool   high = side % 2;
		double corner[4][3];

		/* Swapping u and v reverses the winding, so that every front faces out. */
		int u = (axis + (high ? 1 : 2)) % 3;
		int v = (axis + (high ? 2 : 1)) % 3;

		for (int c = 0; c < 4; c++)
		{
			corner[c][axis] = high ? box->hi[axis] : box->lo[axis];
			corner[c][u] = c == 1 || c == 2 ? box->hi[u] : box->lo[u];
			corner[c][v] = c >= 2 ? box->hi[v] : box->lo[v];
		}
		add_quad(&faces, corner);
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(planeface_wall);
Datum
planeface_wall(PG_FUNCTION_ARGS)
{
	double	x1 = PG_GETARG_FLOAT8(0);
	double	y1 = PG_GETARG_FLOAT8(1);
	double	x2 = PG_GETARG_FLOAT8(2);
	double	y2 = PG_GETARG_FLOAT8(3);
	bool	upright = PG_GETARG_FLOAT8(4) <= PG_GETARG_FLOAT8(5);
	double	bottom = PG_GETARG_FLOAT8(upright ? 4 : 5);
	double	top = PG_GETARG_FLOAT8(upright ? 5 : 4);
	FaceSet faces = begin_set(fcinfo);

	add_quad(&faces,
			 (double[4][3]){
				 {x1, y1, bottom}, {x2, y2, bottom}, {x2, y2, top}, {x1, y1, top}});
	return (Datum) 0;
}

/* Raise the OBJ reader's error, quoting the start of the line where it arose. */
static void
report_obj_error(const ObjError *error, const char *text, size_t size)
{
	static const int codes[] = {[OBJ_SYNTAX] = ERRCODE_INVALID_TEXT_REPRESENTATION,
								[OBJ_OUT_OF_RANGE] = ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
								[OBJ_OVER_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
								[OBJ_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED};
	char			*line =
		pnstrdup(text + error->offset,
				 Min(size - error->offset, MAX_LINE_ECHO + MAX_MULTIBYTE_CHAR_LEN));
	int length = (int) strcspn(line, "\r\n");
	int shown = pg_mbcliplen(line, length, MAX_LINE_ECHO);

	ereport(ERROR, errcode(codes[error->kind]),
			errmsg("cannot read line %zu of OBJ text: \"%.*s%s\"", error->line, shown,
				   line, shown < length ? "..." : ""),
			errdetail("%s", error->detail));
}

/* Add a face as a row of planeface_obj_parts().  This is a PolygonEmit. */
static void
add_named_triangle(void *arg, const double a[3], const double b[3], const double c[3])
{
	FaceSet *faces = arg;
	Face	 face = face_make(a, b, c, faces->two_sided);
	ObjName	 names[] = {faces->part.object, faces->part.group, faces->part.material};
	Datum	 values[] = {0, 0, 0, PointerGetDatum(&face)};
	bool	 nulls[lengthof(values)] = {0};

	for (size_t i = 0; i < lengthof(names); i++)
	{
		values[i] = PointerGetDatum(
			cstring_to_text_with_len(names[i].text, (int) names[i].length));
		nulls[i] = names[i].length == 0;
	}
	tuplestore_putvalues(faces->set->setResult, faces->set->setDesc, values, nulls);
	for (size_t i = 0; i < lengthof(names); i++)
		pfree(DatumGetPointer(values[i]));
}

/* The function's arguments are obj, y_up and two_sided. */
static Datum
read_obj(FunctionCallInfo fcinfo, bool named)
{
	text	  *obj = PG_GETARG_TEXT_PP(0);
	FaceSet	   faces = begin_set(fcinfo);
	ObjOptions options = {PG_GETARG_BOOL(1), io_begin("").utf8,
						  named ? add_named_triangle : add_triangle, &faces};
	ObjError   error;

	if (!obj_read_parts(VARDATA_ANY(obj), VARSIZE_ANY_EXHDR(obj), &options,
						named ? &faces.part : NULL, &walls_host, &error))
		report_obj_error(&error, VARDATA_ANY(obj), VARSIZE_ANY_EXHDR(obj));
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(planeface_from_obj);
Datum
planeface_from_obj(PG_FUNCTION_ARGS)
{
	return read_obj(fcinfo, false);
}

PG_FUNCTION_INFO_V1(planeface_obj_parts);
Datum
planeface_obj_parts(PG_FUNCTION_ARGS)
{
	return read_obj(fcinfo, true);
}
