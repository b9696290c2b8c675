-- planeball: the form in which planeitem_within reaches an index

CREATE TYPE planeball;

CREATE FUNCTION planeball_in(cstring) RETURNS planeball
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeball_in IS 'I/O';

CREATE FUNCTION planeball_out(planeball) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeball_out IS 'I/O';

CREATE TYPE planeball (
    INPUT = planeball_in, OUTPUT = planeball_out,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeball IS 'a centre and a radius: overworld(10,20,0),30';

CREATE FUNCTION planeball(center planeitem, radius float8) RETURNS planeball
    AS 'MODULE_PATHNAME', 'planeball_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeball(planeitem, float8) IS 'make a ball';

CREATE FUNCTION planeitem_in_ball_sel(internal, oid, internal, int) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in_ball_sel IS 'restriction selectivity of <~ operator';

CREATE FUNCTION planeitem_in_ball(item planeitem, ball planeball) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_in_ball IS 'implementation of <~ operator';
CREATE OPERATOR <~ (
    LEFTARG = planeitem, RIGHTARG = planeball, FUNCTION = planeitem_in_ball,
    RESTRICT = planeitem_in_ball_sel, JOIN = contjoinsel
);
COMMENT ON OPERATOR <~ (planeitem, planeball) IS 'planeitem_within, as an index condition';

-- The GiST operator class

CREATE TYPE planeitem_gist_key;

CREATE FUNCTION planeitem_gist_key_in(cstring) RETURNS planeitem_gist_key
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_key_in IS 'I/O';

CREATE FUNCTION planeitem_gist_key_out(planeitem_gist_key) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_key_out IS 'I/O';

CREATE TYPE planeitem_gist_key (
    INPUT = planeitem_gist_key_in, OUTPUT = planeitem_gist_key_out,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeitem_gist_key IS 'what a GiST index on planeitem stores';

CREATE FUNCTION planeitem_gist_consistent(internal, planeitem, smallint, oid, internal) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_consistent IS 'GiST support';

CREATE FUNCTION planeitem_gist_union(internal, internal) RETURNS planeitem_gist_key
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_union IS 'GiST support';

CREATE FUNCTION planeitem_gist_compress(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_compress IS 'GiST support';

CREATE FUNCTION planeitem_gist_penalty(internal, internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_penalty IS 'GiST support';

CREATE FUNCTION planeitem_gist_picksplit(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_picksplit IS 'GiST support';

CREATE FUNCTION planeitem_gist_same(planeitem_gist_key, planeitem_gist_key, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_same IS 'GiST support';

CREATE FUNCTION planeitem_gist_distance(internal, planeitem, smallint, oid, internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_distance IS 'GiST support';

CREATE FUNCTION planeitem_gist_fetch(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_fetch IS 'GiST support';

CREATE FUNCTION planeitem_gist_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_sortsupport IS 'GiST support';

CREATE OPERATOR CLASS planeitem_ops DEFAULT FOR TYPE planeitem USING gist AS
    OPERATOR 1 <@ (planeitem, planebox),
    OPERATOR 2 <~ (planeitem, planeball),
    OPERATOR 3 <-> (planeitem, planeitem) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 planeitem_gist_consistent(internal, planeitem, smallint, oid, internal),
    FUNCTION 2 planeitem_gist_union(internal, internal),
    FUNCTION 3 planeitem_gist_compress(internal),
    FUNCTION 5 planeitem_gist_penalty(internal, internal, internal),
    FUNCTION 6 planeitem_gist_picksplit(internal, internal),
    FUNCTION 7 planeitem_gist_same(planeitem_gist_key, planeitem_gist_key, internal),
    FUNCTION 8 planeitem_gist_distance(internal, planeitem, smallint, oid, internal),
    FUNCTION 9 planeitem_gist_fetch(internal),
    FUNCTION 11 planeitem_gist_sortsupport(internal),
    STORAGE planeitem_gist_key;
COMMENT ON OPERATOR CLASS planeitem_ops USING gist IS 'planeitem_within, <@ and ORDER BY <->';
COMMENT ON OPERATOR FAMILY planeitem_ops USING gist IS 'planeitem_within, <@ and ORDER BY <->';

