/*
 * may_query.h
 *		Deciding whether an expression could run a query.
 */
#ifndef PLANETREE_MAY_QUERY_H
#define PLANETREE_MAY_QUERY_H

#include "nodes/nodes.h"

extern bool expression_may_query(Node *expression);

#endif /* PLANETREE_MAY_QUERY_H */
