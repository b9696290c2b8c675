/*
 * shape_definition.h
 *		A shape as its constructor takes it, which is also what its three forms spell out.
 */
#ifndef PLANETREE_SHAPE_DEFINITION_H
#define PLANETREE_SHAPE_DEFINITION_H

#include "types/shape.h"

#define SHAPE_MAX_NUMBERS 4

/* The numbers that follow a kind's origin, or a prism's outline. */
typedef struct ShapeSyntax
{
	const char *name;
	int			count;
	int			required; /* the rest have defaults */
	const char *names[SHAPE_MAX_NUMBERS];
	double		defaults[SHAPE_MAX_NUMBERS];
} ShapeSyntax;

/* Indexed by ShapeKind, from SHAPE_SPHERE to SHAPE_CONE. */
extern const ShapeSyntax shape_syntax[];

typedef struct ShapeDefinition
{
	ShapeKind	kind;
	const char *plane; /* not terminated */
	int			plane_length;
	double		origin[3]; /* of any kind but a prism */
	double		numbers[SHAPE_MAX_NUMBERS];
	bool		given[SHAPE_MAX_NUMBERS]; /* if not, the number has its default */
	Corner	   *corners;
	int			ncorners;
} ShapeDefinition;

static inline void
definition_set(ShapeDefinition *definition, int index, double value)
{
	definition->numbers[index] = value;
	definition->given[index] = true;
}

/* Make room for at most count corners, and add one; false means that there are too many. */
extern void definition_reserve(ShapeDefinition *definition, size_t count);
extern bool definition_add_corner(ShapeDefinition *definition, double x, double y);

/* The error for too many corners, which shape_define() also raises. */
extern void shape_refuse_outline_size(Node *escontext);

/* This checks the definition.  With a soft escontext it returns NULL on failure. */
extern PlaneShape *shape_define(ShapeDefinition *definition, Node *escontext);

/* The result points into the shape, and its corners must not be changed. */
extern ShapeDefinition shape_describe(const PlaneShape *stored);

/* In shape_json.c.  With a soft escontext it returns NULL on failure. */
extern PlaneShape *shape_from_json_text(char *input, Node *escontext);

#endif /* PLANETREE_SHAPE_DEFINITION_H */
