/*
 * item_json.c
 *		Casts between planeitem and {"plane": "w", "x": 1, "y": 2, "z": 3}.
 *
 * As in text input, a missing z is 0.  Any other field is refused, since it may
 * be a misspelled z.
 *
 * The input function takes this form too.  to_json() writes a row's item
 * through the cast, but json_populate_record() reads it back as text.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonb.h"

#include "types/item_io.h"
#include "types/item_json.h"

#define EXAMPLE "{\"plane\": \"w\", \"x\": 1, \"y\": 2, \"z\": 3}"

static char *
item_to_json(const PlaneItem *item)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoString(&out, "{\"plane\": ");
	escape_json(&out, pnstrdup(item->plane, item_plane_length(item)));
	for (int i = 0; i < 3; i++)
	{
		appendStringInfo(&out, ", \"%c\": ", 'x' + i);
		io_append_number(&out, item->pos[i]);
	}
	appendStringInfoChar(&out, '}');
	return out.data;
}

static JsonbValue *
find_field(Jsonb *object, const char *field)
{
	return getKeyJsonValueFromContainer(&object->root, field, (int) strlen(field),
										NULL);
}

/* The object's field of this name and type, or NULL with an error in *in. */
static JsonbValue *
require_field(Literal *in, Jsonb *object, const char *field, enum jbvType type)
{
	JsonbValue *value = find_field(object, field);

	if (value != NULL && value->type == type)
		return value;
	in->error = value == NULL ? psprintf("Key \"%s\" is missing.", field)
							  : psprintf("Key \"%s\" must be a %s.", field,
										 type == jbvString ? "string" : "number");
	return NULL;
}

/* Returns the plane name, or NULL with an error in *in.  The caller checks values. */
static JsonbValue *
read_object(Literal *in, Jsonb *object, double pos[3])
{
	static const char *const axes[] = {"x", "y", "z"};
	JsonbValue				*plane;
	int						 naxes;

	if (!JB_ROOT_IS_OBJECT(object))
	{
		in->error = "The value is not an object.";
		return NULL;
	}
	plane = require_field(in, object, "plane", jbvString);
	if (plane == NULL)
		return NULL;

	pos[2] = 0;
	naxes = find_field(object, "z") != NULL ? 3 : 2;
	for (int i = 0; i < naxes; i++)
	{
		JsonbValue *number = require_field(in, object, axes[i], jbvNumeric);

		if (number == NULL)
			return NULL;
		in->next = DatumGetCString(
			DirectFunctionCall1(numeric_out, NumericGetDatum(number->val.numeric)));
		if (!literal_number(in, &pos[i]))
			return NULL;
	}
	if ((int) JB_ROOT_COUNT(object) > naxes + 1)
	{
		in->error = "The object has keys other than \"plane\", \"x\", \"y\" and \"z\".";
		return NULL;
	}
	return plane;
}

/* The body of both casts to planeitem.  A JSON null becomes the SQL NULL. */
static Datum
item_from_jsonb(FunctionCallInfo fcinfo, Jsonb *object)
{
	Literal		in = {0};
	JsonbValue	scalar;
	JsonbValue *plane;
	double		pos[3];

	if (JsonbExtractScalar(&object->root, &scalar) && scalar.type == jbvNull)
		PG_RETURN_NULL();
	plane = read_object(&in, object, pos);
	if (plane == NULL)
		ereport(ERROR,
				errcode(in.overflow ? ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE
									: ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot cast this JSON value to type planeitem"),
				errdetail("%s", in.error),
				errhint("A planeitem looks like %s.", EXAMPLE));
	PG_RETURN_POINTER(
		item_make(plane->val.string.val, plane->val.string.len, pos, NULL));
}

PlaneItem *
item_from_json_text(char *input, Node *escontext)
{
	Literal		in = {0};
	Datum		object;
	JsonbValue *plane;
	double		pos[3];

	if (!DirectInputFunctionCallSafe(jsonb_in, input, InvalidOid, -1, escontext,
									 &object))
		return NULL;
	plane = read_object(&in, DatumGetJsonbP(object), pos);
	if (plane == NULL)
	{
		io_report(&in, "planeitem", input, EXAMPLE, escontext);
		return NULL;
	}
	return item_make(plane->val.string.val, plane->val.string.len, pos, escontext);
}

PG_FUNCTION_INFO_V1(planeitem_to_json);
Datum
planeitem_to_json(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(item_to_json(PG_GETARG_PLANEITEM(0))));
}

PG_FUNCTION_INFO_V1(planeitem_to_jsonb);
Datum
planeitem_to_jsonb(PG_FUNCTION_ARGS)
{
	return DirectFunctionCall1(jsonb_in,
							   CStringGetDatum(item_to_json(PG_GETARG_PLANEITEM(0))));
}

PG_FUNCTION_INFO_V1(planeitem_from_json);
Datum
planeitem_from_json(PG_FUNCTION_ARGS)
{
	char *json = text_to_cstring(PG_GETARG_TEXT_PP(0));

	return item_from_jsonb(
		fcinfo, DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json))));
}

PG_FUNCTION_INFO_V1(planeitem_from_jsonb);
Datum
planeitem_from_jsonb(PG_FUNCTION_ARGS)
{
	return item_from_jsonb(fcinfo, PG_GETARG_JSONB_P(0));
}
