-- planeface

CREATE TYPE planeface;

CREATE FUNCTION planeface_in(cstring) RETURNS planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_in IS 'I/O';

CREATE FUNCTION planeface_out(planeface) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_out IS 'I/O';

CREATE FUNCTION planeface_recv(internal) RETURNS planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_recv IS 'I/O';

CREATE FUNCTION planeface_send(planeface) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_send IS 'I/O';

CREATE TYPE planeface (
    INPUT = planeface_in, OUTPUT = planeface_out,
    RECEIVE = planeface_recv, SEND = planeface_send,
    INTERNALLENGTH = 80, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeface IS 'a triangle: (0,0,0),(4,0,0),(0,0,3)';

CREATE FUNCTION planeface(ax float8, ay float8, az float8, bx float8, by float8, bz float8,
                          cx float8, cy float8, cz float8, two_sided bool DEFAULT true) RETURNS planeface
    AS 'MODULE_PATHNAME', 'planeface_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface(float8, float8, float8, float8, float8, float8, float8, float8, float8, bool)
    IS 'make a triangle, counter-clockwise from its front';

CREATE FUNCTION planeface_corners(face planeface,
                                  OUT ax float8, OUT ay float8, OUT az float8,
                                  OUT bx float8, OUT by float8, OUT bz float8,
                                  OUT cx float8, OUT cy float8, OUT cz float8, OUT two_sided bool)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_corners IS 'the arguments that make this face';

CREATE FUNCTION planeface_blocks(face planeface, a planeitem, b planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION planeface_blocks IS 'the face is in the way from a to b';

CREATE FUNCTION planeface_box(box planebox, two_sided bool DEFAULT true) RETURNS SETOF planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 12;
COMMENT ON FUNCTION planeface_box IS 'the twelve faces of a box, fronts outward';

CREATE FUNCTION planeface_wall(x1 float8, y1 float8, x2 float8, y2 float8, bottom float8, top float8,
                               two_sided bool DEFAULT true) RETURNS SETOF planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 2;
COMMENT ON FUNCTION planeface_wall IS 'the two faces of an upright rectangle';

CREATE FUNCTION planeface_from_obj(obj text, y_up bool DEFAULT true, two_sided bool DEFAULT true)
    RETURNS SETOF planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10000 ROWS 10000;
COMMENT ON FUNCTION planeface_from_obj IS 'the faces in the text of a Wavefront OBJ file';

-- planebsp

CREATE TYPE planebsp;

CREATE FUNCTION planebsp_in(cstring) RETURNS planebsp
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_in IS 'I/O';

CREATE FUNCTION planebsp_out(planebsp) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_out IS 'I/O';

CREATE FUNCTION planebsp_recv(internal) RETURNS planebsp
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_recv IS 'I/O';

CREATE FUNCTION planebsp_send(planebsp) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_send IS 'I/O';

-- Not compressed, so that the cache can read a value's header cheaply.
CREATE TYPE planebsp (
    INPUT = planebsp_in, OUTPUT = planebsp_out,
    RECEIVE = planebsp_recv, SEND = planebsp_send,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = external
);
COMMENT ON TYPE planebsp IS 'a BSP tree over static faces, made by planebsp_agg';

CREATE FUNCTION planebsp_agg_transfn(internal, bigint, planeface) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_agg_transfn IS 'aggregate transition function';

CREATE FUNCTION planebsp_agg_finalfn(internal) RETURNS planebsp
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_agg_finalfn IS 'aggregate final function';

CREATE AGGREGATE planebsp_agg(id bigint, face planeface) (
    SFUNC = planebsp_agg_transfn, STYPE = internal, FINALFUNC = planebsp_agg_finalfn, PARALLEL = SAFE
);
COMMENT ON AGGREGATE planebsp_agg(bigint, planeface) IS 'build a BSP tree over faces';

CREATE FUNCTION planebsp_check(walls planebsp) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION planebsp_check IS 'true, or an error that names the damage';

CREATE FUNCTION planebsp_faces(walls planebsp) RETURNS TABLE (id bigint, face planeface)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10000;
COMMENT ON FUNCTION planebsp_faces IS 'the faces that the tree was built from';

-- Not strict: NULL walls block nothing.
CREATE FUNCTION planebsp_blocks(walls planebsp, a planeitem, b planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION planebsp_blocks IS 'some face is in the way from a to b';

CREATE FUNCTION planebsp_raycast(walls planebsp, a planeitem, b planeitem)
    RETURNS TABLE (id bigint, fraction float8, x float8, y float8, z float8, nx float8, ny float8, nz float8)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 1;
COMMENT ON FUNCTION planebsp_raycast IS 'the first hit on the way from a to b, if any';

