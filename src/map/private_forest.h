/*
 * private_forest.h
 *		A forest in this backend's own memory, for when the shared one cannot answer.
 *
 * It holds only rows that one snapshot sees, so its entries have no xids.
 */
#ifndef PLANETREE_PRIVATE_FOREST_H
#define PLANETREE_PRIVATE_FOREST_H

#include "store/store.h"

typedef struct PrivateForest PrivateForest;

extern PrivateForest *private_create(unsigned fields, double extent);
extern void			  private_add(PrivateForest *private, const RowLayout *layout,
								  HeapTuple tuple);
extern void			  private_search(PrivateForest *private, const MapQuery *query,
									 Search *search);
extern void			  private_keep(PrivateForest *private, MemoryContext parent);
extern void			  private_destroy(PrivateForest *private);

#endif /* PLANETREE_PRIVATE_FOREST_H */
