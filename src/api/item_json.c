/*
 * item_json.c
 *		Casts between planeitem and {"plane": "w", "x": 1, "y": 2, "z": 3}.
 *
 * As in text input, a missing z is 0.  Any other key is refused, since it may
 * be a misspelled z.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonb.h"

#include "api/item.h"
#include "api/item_io.h"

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

static void
refuse_json(const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("cannot cast this JSON value to type planeitem"),
		errdetail("%s", detail),
		errhint(
			"A planeitem looks like {\"plane\": \"w\", \"x\": 1, \"y\": 2, \"z\": 3}."));
}

static JsonbValue *
find_key(Jsonb *object, const char *key)
{
	return getKeyJsonValueFromContainer(&object->root, key, (int) strlen(key), NULL);
}

static JsonbValue *
require_key(Jsonb *object, const char *key, enum jbvType type)
{
	JsonbValue *value = find_key(object, key);

	if (value == NULL)
		refuse_json(psprintf("Key \"%s\" is missing.", key));
	else if (value->type != type)
		refuse_json(psprintf("Key \"%s\" must be a %s.", key,
							 type == jbvString ? "string" : "number"));
	return value;
}

/* A JSON null is the SQL NULL. */
static Datum
item_from_jsonb(FunctionCallInfo fcinfo, Jsonb *object)
{
	static const char *const axes[] = {"x", "y", "z"};
	JsonbValue				 scalar;
	JsonbValue				*plane;
	double					 pos[3] = {0, 0, 0};
	int						 naxes;

	if (JsonbExtractScalar(&object->root, &scalar) && scalar.type == jbvNull)
		PG_RETURN_NULL();
	if (!JB_ROOT_IS_OBJECT(object))
		refuse_json("The value is not an object.");

	plane = require_key(object, "plane", jbvString);
	naxes = find_key(object, "z") != NULL ? 3 : 2;
	for (int i = 0; i < naxes; i++)
	{
		Numeric number = require_key(object, axes[i], jbvNumeric)->val.numeric;

		pos[i] = DatumGetFloat8(
			DirectFunctionCall1(numeric_float8, NumericGetDatum(number)));
	}
	if ((int) JB_ROOT_COUNT(object) > naxes + 1)
		refuse_json(
			"The object has keys other than \"plane\", \"x\", \"y\" and \"z\".");

	PG_RETURN_POINTER(
		item_make(plane->val.string.val, plane->val.string.len, pos, NULL));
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
