/*
 * contender.h
 *		What the core benchmark asks of a spatial index.
 *
 * A contender holds one index at a time.  A point's id is its place in the load.
 */
#ifndef PLANETREE_CONTENDER_H
#define PLANETREE_CONTENDER_H

#include <stddef.h>
#include <stdint.h>

typedef struct Point
{
	double at[3];
} Point;

typedef struct Move
{
	uint32_t id;
	Point	 from;
	Point	 to;
} Move;

typedef struct Answer
{
	uint64_t count;
	uint64_t id_sum;
} Answer;

typedef struct Contender
{
	const char *name;
	void (*load)(const Point *points, size_t count);
	void (*box)(const Point *center, double half, Answer *answer);
	void (*within)(const Point *center, double radius, Answer *answer);
	void (*nearest)(const Point *center, double k, Answer *answer);
	void (*move)(const Move *moves, size_t count); /* of distinct ids */
	size_t (*bytes)(void);
} Contender;

extern const Contender planetree_contender;
extern const Contender rstar_contender;

#endif /* PLANETREE_CONTENDER_H */
