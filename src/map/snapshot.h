/*
 * snapshot.h
 *		Telling whether two snapshots see the same transactions.
 */
#ifndef PLANETREE_SNAPSHOT_H
#define PLANETREE_SNAPSHOT_H

#include "utils/snapshot.h"

extern uint64 snapshot_serial(Snapshot snapshot);

#endif /* PLANETREE_SNAPSHOT_H */
