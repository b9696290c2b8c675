/*
 * item_json.c
 *		Casts between planeitem and {"plane": "w", "x": 1, "y": 2, "z": 3}.
 *
 * As in text input, a missing z is 0.  Any other field is refused, since it may
 * be a misspelled z.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "types/item_json.h"
#include "types/json_form.h"

static char *
item_to_json(const PlaneItem *item)
{
	StringInfoData out;

	json_form_begin(&out, item->plane, item_plane_length(item));
	json_form_append_point(&out, item->pos);
	appendStringInfoChar(&out, '}');
	return out.data;
}

/* This is a JsonForm's read function. */
void *
item_read_json(Literal *in, JsonbContainer *object, Node *escontext)
{
	JsonbValue *plane = json_form_plane(in, object);
	double		pos[3];
	int			naxes;

	if (plane == NULL)
		return NULL;
	naxes = json_form_point(in, object, pos);
	if (naxes == 0)
		return NULL;
	if ((int) JsonContainerSize(object) > naxes + 1)
	{
		in->error = "The object has keys other than \"plane\", \"x\", \"y\" and \"z\".";
		return NULL;
	}
	return item_make(plane->val.string.val, plane->val.string.len, pos, escontext);
}

static const JsonForm item_form = {
	.type = "planeitem",
	.example = "{\"plane\": \"w\", \"x\": 1, \"y\": 2, \"z\": 3}",
	.read = item_read_json,
};

PlaneItem *
item_from_json_text(char *input, Node *escontext)
{
	return json_form_input(&item_form, input, escontext);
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
	PG_RETURN_JSONB_P(json_form_parse(item_to_json(PG_GETARG_PLANEITEM(0))));
}

PG_FUNCTION_INFO_V1(planeitem_from_json);
Datum
planeitem_from_json(PG_FUNCTION_ARGS)
{
	return json_form_from_json(&item_form, fcinfo);
}

PG_FUNCTION_INFO_V1(planeitem_from_jsonb);
Datum
planeitem_from_jsonb(PG_FUNCTION_ARGS)
{
	return json_form_from_jsonb(&item_form, fcinfo);
}
