/*
 * strategy.h
 *		What the planner needs to know of the on-disk operator class.
 *
 * An index answers only operators, so planeitem_within(pos, c, r) reaches it as
 * "pos <~ planeball(c, r)".  The query keeps its own clause, which therefore
 * stays shippable to a foreign server.
 *
 * Two ways of writing a query matter to the index.  It cannot use a test on
 * planeitem_plane(), but planeitem_within(pos, c, 'Infinity') says the same.
 * Before PostgreSQL 17 it cannot serve "ORDER BY pos <-> c, id LIMIT k", but it
 * serves "ORDER BY pos <-> c FETCH FIRST k ROWS WITH TIES" beneath that.
 */
#ifndef PLANETREE_STRATEGY_H
#define PLANETREE_STRATEGY_H

/* Strategy numbers, as in sql/install/50_index.sql */
#define INDEX_STRATEGY_IN_BOX 1
#define INDEX_STRATEGY_IN_BALL 2
#define INDEX_STRATEGY_DISTANCE 3

#endif /* PLANETREE_STRATEGY_H */
