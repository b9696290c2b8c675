/*
 * obj.h
 *		Read the polygons of a Wavefront OBJ file as triangles.
 */
#ifndef PLANETREE_OBJ_H
#define PLANETREE_OBJ_H

#include "core/geom/polygon.h"

#define OBJ_MAX_VERTICES 20000000
#define OBJ_MAX_CORNERS 1000000
#define OBJ_MAX_NAME 1024 /* in bytes */

typedef enum ObjErrorKind
{
	OBJ_SYNTAX,
	OBJ_OUT_OF_RANGE,
	OBJ_OVER_LIMIT,
	OBJ_UNSUPPORTED
} ObjErrorKind;

typedef struct ObjError
{
	ObjErrorKind kind;
	const char	*detail; /* a sentence */
	size_t		 line;	 /* where the statement starts, counting from 1 */
	size_t		 offset; /* the same, in bytes */
} ObjError;

typedef struct ObjOptions
{
	bool		y_up; /* turn (x, y, z) into (x, -z, y)? */
	bool		utf8; /* recognize Unicode spaces and the minus sign? */
	PolygonEmit emit;
	void	   *arg;
} ObjOptions;

/* A piece of the text, whose length is 0 if there is no name. */
typedef struct ObjName
{
	const char *text;
	size_t		length;
} ObjName;

/* The names that the last "o", "g" and "usemtl" statements gave. */
typedef struct ObjPart
{
	ObjName object;
	ObjName group;
	ObjName material;
} ObjPart;

/* The text need not be terminated.  On an error, some triangles may be out already. */
extern bool obj_read(const char *text, size_t size, const ObjOptions *options,
					 const Host *host, ObjError *error);

/* The same, and *part holds each triangle's names while it is emitted. */
extern bool obj_read_parts(const char *text, size_t size, const ObjOptions *options,
						   ObjPart *part, const Host *host, ObjError *error);

#endif /* PLANETREE_OBJ_H */
