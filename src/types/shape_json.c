/*
 * shape_json.c
 *		Casts between planeshape and JSON.
 *
 * The keys are "plane", "shape", the origin's "x", "y" and "z" or a prism's "outline", and
 * the constructor's other arguments.  Any other key is refused, since it may be a misspelled
 * option.  An infinite height is a string, as to_json() writes it.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "types/json_form.h"
#include "types/shape_definition.h"

static void
append_outline(StringInfo out, const ShapeDefinition *definition)
{
	for (int i = 0; i < definition->ncorners; i++)
	{
		appendStringInfoString(out, i == 0 ? ", \"outline\": [{" : "}, {");
		json_form_append_number(out, "x", definition->corners[i].x);
		json_form_append_number(out, "y", definition->corners[i].y);
	}
	appendStringInfoString(out, "}]");
}

static char *
shape_to_json(const PlaneShape *stored)
{
	ShapeDefinition	   definition = shape_describe(stored);
	const ShapeSyntax *syntax = &shape_syntax[definition.kind];
	StringInfoData	   out;

	json_form_begin(&out, definition.plane, definition.plane_length);
	appendStringInfo(&out, ", \"shape\": \"%s\"", syntax->name);
	if (definition.kind == SHAPE_PRISM)
		append_outline(&out, &definition);
	else
		json_form_append_point(&out, definition.origin);

	for (int i = 0; i < syntax->count; i++)
	{
		if (isfinite(definition.numbers[i]))
			json_form_append_number(&out, syntax->names[i], definition.numbers[i]);
		else if (definition.given[i])
			appendStringInfo(&out, ", \"%s\": \"Infinity\"", syntax->names[i]);
	}
	appendStringInfoChar(&out, '}');
	return out.data;
}

static bool
is_string(const JsonbValue *value, const char *string)
{
	return value != NULL && value->type == jbvString &&
		   (size_t) value->val.string.len == strlen(string) &&
		   pg_strncasecmp(value->val.string.val, string, strlen(string)) == 0;
}

static bool
read_kind(Literal *in, JsonbContainer *object, ShapeDefinition *definition)
{
	JsonbValue *name = json_form_find(object, "shape");

	for (ShapeKind kind = SHAPE_SPHERE; kind <= SHAPE_CONE; kind++)
	{
		definition->kind = kind;
		if (is_string(name, shape_syntax[kind].name))
			return true;
	}
	return literal_fail(
		in,
		"Key \"shape\" must be \"sphere\", \"cylinder\", \"box\", \"prism\" or \"cone\".");
}

/* If there are too many corners, the rest are skipped, and shape_define() refuses it. */
static bool
read_outline(Literal *in, JsonbContainer *object, ShapeDefinition *definition)
{
	JsonbContainer *outline = json_form_array(in, object, "outline");

	if (outline == NULL)
		return false;
	definition_reserve(definition, JsonContainerSize(outline));
	for (uint32 i = 0; i < JsonContainerSize(outline); i++)
	{
		JsonbValue *corner = getIthJsonbValueFromContainer(outline, i);
		double		pos[3];

		CHECK_FOR_INTERRUPTS();
		if (corner->type != jbvBinary ||
			!JsonContainerIsObject(corner->val.binary.data) ||
			JsonContainerSize(corner->val.binary.data) != 2)
			return literal_fail(
				in,
				"Each corner must be an object with just the keys \"x\" and \"y\".");
		if (json_form_point(in, corner->val.binary.data, pos) == 0)
			return false;
		if (!definition_add_corner(definition, pos[0], pos[1]))
			break;
	}
	return true;
}

/* Add to *nkeys the number of keys that were read.  An option may be null. */
static bool
read_numbers(Literal *in, JsonbContainer *object, ShapeDefinition *definition,
			 int *nkeys)
{
	const ShapeSyntax *syntax = &shape_syntax[definition->kind];

	for (int i = 0; i < syntax->count; i++)
	{
		JsonbValue *value = json_form_find(object, syntax->names[i]);
		double		number = is_string(value, "-Infinity") ? -INFINITY : INFINITY;

		*nkeys += value != NULL;
		if (i >= syntax->required && (value == NULL || value->type == jbvNull))
			continue;
		if (!is_string(value, "Infinity") && !is_string(value, "-Infinity") &&
			!json_form_number(in, object, syntax->names[i], &number))
			return false;
		definition_set(definition, i, number);
	}
	return true;
}

static void *
shape_read_json(Literal *in, JsonbContainer *object, Node *escontext)
{
	JsonbValue	   *plane = json_form_plane(in, object);
	ShapeDefinition definition = {0};
	int				nkeys;

	if (plane == NULL || !read_kind(in, object, &definition))
		return NULL;
	definition.plane = plane->val.string.val;
	definition.plane_length = plane->val.string.len;

	nkeys = definition.kind == SHAPE_PRISM
				? read_outline(in, object, &definition)
				: json_form_point(in, object, definition.origin);
	if (nkeys == 0 || !read_numbers(in, object, &definition, &nkeys))
		return NULL;
	if ((int) JsonContainerSize(object) > 2 + nkeys)
	{
		in->error = psprintf("The object has a key that a %s does not have.",
							 shape_syntax[definition.kind].name);
		return NULL;
	}
	return shape_define(&definition, escontext);
}

static const JsonForm shape_form = {
	.type = "planeshape",
	.example =
		"{\"plane\": \"w\", \"shape\": \"sphere\", \"x\": 1, \"y\": 2, \"z\": 3, \"radius\": 5}",
	.read = shape_read_json,
};

PlaneShape *
shape_from_json_text(char *input, Node *escontext)
{
	return json_form_input(&shape_form, input, escontext);
}

PG_FUNCTION_INFO_V1(planeshape_to_json);
Datum
planeshape_to_json(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(shape_to_json(PG_GETARG_PLANESHAPE(0))));
}

PG_FUNCTION_INFO_V1(planeshape_to_jsonb);
Datum
planeshape_to_jsonb(PG_FUNCTION_ARGS)
{
	PG_RETURN_JSONB_P(json_form_parse(shape_to_json(PG_GETARG_PLANESHAPE(0))));
}

PG_FUNCTION_INFO_V1(planeshape_from_json);
Datum
planeshape_from_json(PG_FUNCTION_ARGS)
{
	return json_form_from_json(&shape_form, fcinfo);
}

PG_FUNCTION_INFO_V1(planeshape_from_jsonb);
Datum
planeshape_from_jsonb(PG_FUNCTION_ARGS)
{
	return json_form_from_jsonb(&shape_form, fcinfo);
}
