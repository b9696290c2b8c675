/*
 * item_json.h
 *		The JSON form of planeitem, for its input function.
 */
#ifndef PLANETREE_ITEM_JSON_H
#define PLANETREE_ITEM_JSON_H

#include "types/item.h"

/* With a soft escontext, returns NULL on failure. */
extern PlaneItem *item_from_json_text(char *input, Node *escontext);

#endif /* PLANETREE_ITEM_JSON_H */
