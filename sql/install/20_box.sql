-- planebox

CREATE TYPE planebox;

CREATE FUNCTION planebox_in(cstring) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_in IS 'I/O';

CREATE FUNCTION planebox_out(planebox) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_out IS 'I/O';

CREATE FUNCTION planebox_recv(internal) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_recv IS 'I/O';

CREATE FUNCTION planebox_send(planebox) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_send IS 'I/O';

CREATE TYPE planebox (
    INPUT = planebox_in, OUTPUT = planebox_out,
    RECEIVE = planebox_recv, SEND = planebox_send,
    INTERNALLENGTH = 48, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planebox IS 'a closed box: (x1,y1,z1),(x2,y2,z2)';

CREATE FUNCTION planebox(x1 float8, y1 float8, z1 float8, x2 float8, y2 float8, z2 float8) RETURNS planebox
    AS 'MODULE_PATHNAME', 'planebox_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox(float8, float8, float8, float8, float8, float8)
    IS 'make a box from two opposite corners';

CREATE FUNCTION planebox_from_box(box) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_from_box IS 'convert box to planebox';
CREATE CAST (box AS planebox) WITH FUNCTION planebox_from_box AS IMPLICIT;
COMMENT ON CAST (box AS planebox) IS 'the same rectangle, at every z';

CREATE FUNCTION planeitem_in_box(item planeitem, box planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_in_box IS 'implementation of <@ operator';
CREATE OPERATOR <@ (
    LEFTARG = planeitem, RIGHTARG = planebox, FUNCTION = planeitem_in_box
);
COMMENT ON OPERATOR <@ (planeitem, planebox) IS 'the coordinates are in the box, on any plane';

