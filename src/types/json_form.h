/*
 * json_form.h
 *		Pieces of JSON input and output that the geometric types share.
 */
#ifndef PLANETREE_JSON_FORM_H
#define PLANETREE_JSON_FORM_H

#include "utils/jsonb.h"

#include "types/item_io.h"

/* How a type is read from a JSON object. */
typedef struct JsonForm
{
	const char *type;
	const char *example;

	/*
	 * Returns the stored form, or NULL on failure.  It leaves a fault in the object's
	 * structure in *in, and reports a bad value through escontext.
	 */
	void *(*read)(Literal *in, JsonbContainer *object, Node *escontext);
} JsonForm;

/* The bodies of a type's input function, and of its casts from jsonb and from json. */
extern void *json_form_input(const JsonForm *form, char *input, Node *escontext);
extern Datum json_form_from_jsonb(const JsonForm *form, FunctionCallInfo fcinfo);
extern Datum json_form_from_json(const JsonForm *form, FunctionCallInfo fcinfo);

/* The object's field of this name, or NULL if it has none. */
extern JsonbValue *json_form_find(JsonbContainer *object, const char *key);

/* On failure, these return NULL, false or 0, and leave an error in *in. */
extern JsonbValue	  *json_form_plane(Literal *in, JsonbContainer *object);
extern JsonbContainer *json_form_array(Literal *in, JsonbContainer *object,
									   const char *key);
extern JsonbContainer *json_form_object(Literal *in, JsonbContainer *object,
										const char *key);
extern bool json_form_number(Literal *in, JsonbContainer *object, const char *key,
							 double *value);
extern int	json_form_point(Literal *in, JsonbContainer *object, double pos[3]);

/* Output.  The caller closes the object that json_form_begin() opens. */
extern void	  json_form_begin(StringInfo out, const char *plane, int length);
extern void	  json_form_append_number(StringInfo out, const char *key, double value);
extern void	  json_form_append_point(StringInfo out, const double pos[3]);
extern Jsonb *json_form_parse(const char *json);

#endif /* PLANETREE_JSON_FORM_H */
