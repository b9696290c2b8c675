/*
 * motion_json.c
 *		Casts between planemotion and JSON.
 *
 * The form is {"plane": "w", "points": [{"t": 0, "x": 1, "y": 2, "z": 3}], "loop": 0},
 * where "loop" is a time, and is left out if there is no loop.  As in text input, a
 * missing z is 0, and an item is a still motion.  Any other field is refused, since it
 * may be a misspelled one.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "types/item_json.h"
#include "types/motion.h"

static char *
motion_to_json(const PlaneMotion *stored)
{
	StringInfoData out;

	json_form_begin(&out, motion_plane(stored), motion_plane_length(stored));
	appendStringInfoString(&out, ", \"points\": [");
	for (int i = 0; i < stored->count; i++)
	{
		appendStringInfoString(&out, i == 0 ? "{" : ", {");
		json_form_append_number(&out, "t", stored->points[i].time);
		json_form_append_point(&out, stored->points[i].pos);
		appendStringInfoChar(&out, '}');
	}
	appendStringInfoChar(&out, ']');
	if (stored->loop != MOTION_NO_LOOP)
		json_form_append_number(&out, "loop", stored->points[stored->loop].time);
	appendStringInfoChar(&out, '}');
	return out.data;
}

static bool
read_point(Literal *in, JsonbValue *value, Waypoint *point)
{
	JsonbContainer *object;
	int				naxes;

	if (value->type != jbvBinary || !JsonContainerIsObject(value->val.binary.data))
		return literal_fail(in, "The value is not an object.");
	object = value->val.binary.data;
	if (!json_form_number(in, object, "t", &point->time))
		return false;
	naxes = json_form_point(in, object, point->pos);
	if (naxes == 0)
		return false;
	return (int) JsonContainerSize(object) == naxes + 1 ||
		   literal_fail(
			   in, "The object has keys other than \"t\", \"x\", \"y\" and \"z\".");
}

static void *
read_item(Literal *in, JsonbContainer *object, Node *escontext)
{
	PlaneItem *item = item_read_json(in, object, escontext);

	return item != NULL ? motion_still(item, 0) : NULL;
}

static void *
read_motion(Literal *in, JsonbContainer *object, Node *escontext)
{
	JsonbValue	   *loop = json_form_find(object, "loop");
	bool			loops = loop != NULL && loop->type != jbvNull;
	double			loop_time = 0;
	JsonbValue	   *plane;
	JsonbContainer *points;
	PlaneMotion	   *stored;

	if (json_form_find(object, "points") == NULL && json_form_find(object, "x") != NULL)
		return read_item(in, object, escontext);

	plane = json_form_plane(in, object);
	points = plane != NULL ? json_form_array(in, object, "points") : NULL;
	if (points == NULL || (loops && !json_form_number(in, object, "loop", &loop_time)))
		return NULL;
	if (JsonContainerSize(object) > (loop != NULL ? 3 : 2))
	{
		in->error =
			"The object has keys other than \"plane\", \"points\" and \"loop\".";
		return NULL;
	}

	stored = motion_allocate((int) JsonContainerSize(points), plane->val.string.len,
							 escontext);
	if (stored == NULL)
		return NULL;
	for (int i = 0; i < stored->count; i++)
	{
		if (!read_point(in, getIthJsonbValueFromContainer(points, i),
						&stored->points[i]))
		{
			in->error = psprintf("Point %d is not valid. %s", i + 1, in->error);
			return NULL;
		}
	}
	if (!motion_finish(stored, plane->val.string.val, escontext) ||
		(loops && !motion_set_loop(stored, loop_time, escontext)))
		return NULL;
	return stored;
}

static const JsonForm motion_form = {
	.type = "planemotion",
	.example =
		"{\"plane\": \"w\", \"points\": [{\"t\": 0, \"x\": 1, \"y\": 2, \"z\": 3}]}",
	.read = read_motion,
};

PlaneMotion *
motion_from_json_text(char *input, Node *escontext)
{
	return json_form_input(&motion_form, input, escontext);
}

PG_FUNCTION_INFO_V1(planemotion_to_json);
Datum
planemotion_to_json(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(motion_to_json(PG_GETARG_PLANEMOTION(0))));
}

PG_FUNCTION_INFO_V1(planemotion_to_jsonb);
Datum
planemotion_to_jsonb(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(json_form_parse(motion_to_json(PG_GETARG_PLANEMOTION(0))));
}

PG_FUNCTION_INFO_V1(planemotion_from_json);
Datum
planemotion_from_json(PG_FUNCTION_ARGS)
{
	return json_form_from_json(&motion_form, fcinfo);
}

PG_FUNCTION_INFO_V1(planemotion_from_jsonb);
Datum
planemotion_from_jsonb(PG_FUNCTION_ARGS)
{
	return json_form_from_jsonb(&motion_form, fcinfo);
}
