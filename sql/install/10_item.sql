-- planeitem

CREATE TYPE planeitem;

CREATE FUNCTION planeitem_in(cstring) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in IS 'I/O';

CREATE FUNCTION planeitem_out(planeitem) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_out IS 'I/O';

CREATE FUNCTION planeitem_recv(internal) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_recv IS 'I/O';

CREATE FUNCTION planeitem_send(planeitem) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_send IS 'I/O';

CREATE TYPE planeitem (
    INPUT = planeitem_in, OUTPUT = planeitem_out,
    RECEIVE = planeitem_recv, SEND = planeitem_send,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeitem IS 'a position on a named plane: overworld(10,20,0)';

CREATE FUNCTION planeitem(plane text, x float8, y float8, z float8 DEFAULT 0) RETURNS planeitem
    AS 'MODULE_PATHNAME', 'planeitem_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem(text, float8, float8, float8) IS 'make an item';

CREATE FUNCTION planeitem_plane(item planeitem) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_plane IS 'name of the plane';

CREATE FUNCTION planeitem_x(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_x IS 'x coordinate';

CREATE FUNCTION planeitem_y(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_y IS 'y coordinate';

CREATE FUNCTION planeitem_z(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_z IS 'z coordinate';

CREATE FUNCTION planeitem_move(item planeitem, dx float8, dy float8, dz float8 DEFAULT 0) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_move IS 'the item moved by an offset';

CREATE FUNCTION planeitem_distance(a planeitem, b planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_distance IS 'implementation of <-> operator';
CREATE OPERATOR <-> (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_distance, COMMUTATOR = <->
);
COMMENT ON OPERATOR <-> (planeitem, planeitem) IS 'distance; Infinity across planes';

CREATE FUNCTION planeitem_within(a planeitem, b planeitem, radius float8) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_within IS 'on the same plane, and at most radius apart';

CREATE FUNCTION planeitem_contact(item planeitem, a planeitem, b planeitem, radius float8) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_contact IS 'first fraction of the way from a to b that is within radius of item';

CREATE FUNCTION planeitem_to_json(planeitem) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_to_json IS 'convert planeitem to json';
CREATE CAST (planeitem AS json) WITH FUNCTION planeitem_to_json;
COMMENT ON CAST (planeitem AS json) IS 'an object with the keys plane, x, y and z';

CREATE FUNCTION planeitem_from_json(json) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_from_json IS 'convert json to planeitem';
CREATE CAST (json AS planeitem) WITH FUNCTION planeitem_from_json AS ASSIGNMENT;
COMMENT ON CAST (json AS planeitem) IS 'from an object with the keys plane, x, y and optionally z';

CREATE FUNCTION planeitem_to_jsonb(planeitem) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_to_jsonb IS 'convert planeitem to jsonb';
CREATE CAST (planeitem AS jsonb) WITH FUNCTION planeitem_to_jsonb;
COMMENT ON CAST (planeitem AS jsonb) IS 'an object with the keys plane, x, y and z';

CREATE FUNCTION planeitem_from_jsonb(jsonb) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_from_jsonb IS 'convert jsonb to planeitem';
CREATE CAST (jsonb AS planeitem) WITH FUNCTION planeitem_from_jsonb AS ASSIGNMENT;
COMMENT ON CAST (jsonb AS planeitem) IS 'from an object with the keys plane, x, y and optionally z';

