/*
 * item_json.h
 *		The JSON form of planeitem, for its input function and for other types' forms.
 */
#ifndef PLANETREE_ITEM_JSON_H
#define PLANETREE_ITEM_JSON_H

#include "types/item.h"
#include "types/json_form.h"

/* With a soft escontext, these return NULL on failure. */
extern PlaneItem *item_from_json_text(char *input, Node *escontext);
extern void		 *item_read_json(Literal *in, JsonbContainer *object, Node *escontext);

#endif /* PLANETREE_ITEM_JSON_H */
