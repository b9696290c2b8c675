/*
 * remote.h
 *		Recognizing tables whose rows another extension keeps elsewhere.
 */
#ifndef PLANETREE_REMOTE_H
#define PLANETREE_REMOTE_H

#include "utils/rel.h"

extern const char *remote_reason(Relation rel);

#endif /* PLANETREE_REMOTE_H */
