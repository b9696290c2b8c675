/*
 * json_form.c
 *		Pieces of JSON input and output that the geometric types share.
 *
 * A type's input function takes its JSON form too.  to_json() writes a row's value
 * through the cast, but json_populate_record() reads it back as text.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/json.h"

#include "compat.h"
#include "types/json_form.h"

JsonbValue *
json_form_find(JsonbContainer *object, const char *key)
{
	return getKeyJsonValueFromContainer(object, key, (int) strlen(key), NULL);
}

/* The object's field of this name, if it has this type, which is described as what. */
static JsonbValue *
require_field(Literal *in, JsonbContainer *object, const char *key, enum jbvType type,
			  const char *what)
{
	JsonbValue	*value = json_form_find(object, key);
	enum jbvType found;

	if (value == NULL)
	{
		in->error = psprintf("Key \"%s\" is missing.", key);
		return NULL;
	}
	found = value->type;
	if (found == jbvBinary)
		found = JsonContainerIsObject(value->val.binary.data) ? jbvObject : jbvArray;
	if (found == type)
		return value;
	in->error = psprintf("Key \"%s\" must be %s.", key, what);
	return NULL;
}

/* The string under the key "plane". */
JsonbValue *
json_form_plane(Literal *in, JsonbContainer *object)
{
	return require_field(in, object, "plane", jbvString, "a string");
}

JsonbContainer *
json_form_array(Literal *in, JsonbContainer *object, const char *key)
{
	JsonbValue *value = require_field(in, object, key, jbvArray, "an array");

	return value != NULL ? value->val.binary.data : NULL;
}

JsonbContainer *
json_form_object(Literal *in, JsonbContainer *object, const char *key)
{
	JsonbValue *value = require_field(in, object, key, jbvObject, "an object");

	return value != NULL ? value->val.binary.data : NULL;
}

bool
json_form_number(Literal *in, JsonbContainer *object, const char *key, double *value)
{
	JsonbValue *number = require_field(in, object, key, jbvNumeric, "a number");
	char	   *digits;
	bool		valid;

	if (number == NULL)
		return false;

	/* The digits are freed, since a number as short as 0e-16000 has thousands. */
	digits = DatumGetCString(
		DirectFunctionCall1(numeric_out, NumericGetDatum(number->val.numeric)));
	in->next = digits;
	valid = literal_number(in, value);
	in->next = NULL;
	pfree(digits);
	CHECK_FOR_INTERRUPTS();
	return valid;
}

/* Read the keys "x", "y" and "z", and return how many there are.  A missing z is 0. */
int
json_form_point(Literal *in, JsonbContainer *object, double pos[3])
{
	static const char *const axes[] = {"x", "y", "z"};
	int						 naxes = json_form_find(object, "z") != NULL ? 3 : 2;

	pos[2] = 0;
	for (int i = 0; i < naxes; i++)
	{
		if (!json_form_number(in, object, axes[i], &pos[i]))
			return 0;
	}
	return naxes;
}

static void *
read_root(const JsonForm *form, Literal *in, Jsonb *json, Node *escontext)
{
	if (JB_ROOT_IS_OBJECT(json))
		return form->read(in, &json->root, escontext);
	in->error = "The value is not an object.";
	return NULL;
}

/* With a soft escontext, returns NULL on failure. */
void *
json_form_input(const JsonForm *form, char *input, Node *escontext)
{
	Literal in = {0};
	Datum	json;
	void   *value;

	if (!DirectInputFunctionCallSafe(jsonb_in, input, InvalidOid, -1, escontext, &json))
		return NULL;
	value = read_root(form, &in, DatumGetJsonbP(json), escontext);
	if (in.error != NULL)
		io_report(&in, form->type, input, form->example, escontext);
	return value;
}

/* A JSON null becomes the SQL NULL. */
static Datum
cast(const JsonForm *form, FunctionCallInfo fcinfo, Jsonb *json)
{
	Literal	   in = {0};
	JsonbValue scalar;
	void	  *value;

	if (JsonbExtractScalar(&json->root, &scalar) && scalar.type == jbvNull)
		PG_RETURN_NULL();
	value = read_root(form, &in, json, NULL);
	if (value == NULL)
		ereport(ERROR,
				errcode(in.overflow ? ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE
									: ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot cast this JSON value to type %s", form->type),
				errdetail("%s", in.error),
				errhint("A %s looks like %s.", form->type, form->example));
	PG_RETURN_POINTER(value);
}

Datum
json_form_from_jsonb(const JsonForm *form, FunctionCallInfo fcinfo)
{
	return cast(form, fcinfo, PG_GETARG_JSONB_P(0));
}

Datum
json_form_from_json(const JsonForm *form, FunctionCallInfo fcinfo)
{
	return cast(form, fcinfo, json_form_parse(text_to_cstring(PG_GETARG_TEXT_PP(0))));
}

Jsonb *
json_form_parse(const char *json)
{
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
}

/* Initialize out, and open an object whose first key is "plane". */
void
json_form_begin(StringInfo out, const char *plane, int length)
{
	initStringInfo(out);
	appendStringInfoString(out, "{\"plane\": ");
	escape_json(out, pnstrdup(plane, length));
}

/* Append a field to the open object.  JSON has no infinite numbers. */
void
json_form_append_number(StringInfo out, const char *key, double value)
{
	Assert(isfinite(value) && out->len > 0);

	appendStringInfo(out, "%s\"%s\": ", out->data[out->len - 1] == '{' ? "" : ", ",
					 key);
	io_append_number(out, value);
}

/* Append the fields "x", "y" and "z" to the open object. */
void
json_form_append_point(StringInfo out, const double pos[3])
{
	json_form_append_number(out, "x", pos[0]);
	json_form_append_number(out, "y", pos[1]);
	json_form_append_number(out, "z", pos[2]);
}
