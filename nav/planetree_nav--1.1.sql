-- Complain if this script is sourced in psql, rather than through CREATE EXTENSION.
\echo Use "CREATE EXTENSION planetree_nav" to load this file. \quit

CREATE TYPE planenav;

CREATE FUNCTION planenav_in(cstring) RETURNS planenav
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planenav_in IS 'I/O';

CREATE FUNCTION planenav_out(planenav) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planenav_out IS 'I/O';

CREATE FUNCTION planenav_recv(internal) RETURNS planenav
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planenav_recv IS 'I/O';

CREATE FUNCTION planenav_send(planenav) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planenav_send IS 'I/O';

-- Not compressed, so that the cache can read a value's header cheaply.
CREATE TYPE planenav (
    INPUT = planenav_in, OUTPUT = planenav_out,
    RECEIVE = planenav_recv, SEND = planenav_send,
    INTERNALLENGTH = variable, STORAGE = external
);
COMMENT ON TYPE planenav IS 'the places where a walker can stand, made by planenav_build';

-- These four are not strict: NULL in an optional argument means its default.

CREATE FUNCTION planenav_build(walls planebsp, radius float8, headroom float8, climb float8,
                               slope float8 DEFAULT 45, cell float8 DEFAULT NULL) RETURNS planenav
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100000;
COMMENT ON FUNCTION planenav_build IS 'find where a walker of this size can stand';

CREATE FUNCTION planenav_path(nav planenav, a planeitem, b planeitem,
                              max_distance float8 DEFAULT NULL, lift float8 DEFAULT 0,
                              OUT status text, OUT points planeitem[])
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 500;
COMMENT ON FUNCTION planenav_path IS 'a way along the ground from a to b: complete, partial or off_mesh';

CREATE FUNCTION planenav_nearest(nav planenav, item planeitem,
                                 max_distance float8 DEFAULT NULL, lift float8 DEFAULT 0) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION planenav_nearest IS 'the nearest place to stand, or NULL';

CREATE FUNCTION planenav_random(nav planenav, center planeitem, radius float8, seed bigint,
                                lift float8 DEFAULT 0) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION planenav_random IS 'a place within radius that can be reached from center, or NULL';

CREATE FUNCTION planenav_faces(nav planenav) RETURNS TABLE (face planeface)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 1000;
COMMENT ON FUNCTION planenav_faces IS 'the triangles of the mesh, for drawing';
