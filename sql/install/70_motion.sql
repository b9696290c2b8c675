-- planemotion
-- New in 1.1.

CREATE TYPE planemotion;

CREATE FUNCTION planemotion_in(cstring) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_in IS 'I/O';

CREATE FUNCTION planemotion_out(planemotion) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_out IS 'I/O';

CREATE FUNCTION planemotion_recv(internal) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_recv IS 'I/O';

CREATE FUNCTION planemotion_send(planemotion) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_send IS 'I/O';

-- A long motion goes out of line uncompressed, since coordinates hardly compress.
CREATE TYPE planemotion (
    INPUT = planemotion_in, OUTPUT = planemotion_out,
    RECEIVE = planemotion_recv, SEND = planemotion_send,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = external
);
COMMENT ON TYPE planemotion IS 'a way through a named plane, with a time at each point: w(0,0,0)@0,(10,0,0)@2.5';

CREATE FUNCTION planemotion_from_item(item planeitem) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_from_item IS 'convert planeitem to planemotion';
CREATE CAST (planeitem AS planemotion) WITH FUNCTION planemotion_from_item AS ASSIGNMENT;
COMMENT ON CAST (planeitem AS planemotion) IS 'still at the item, with time 0';

CREATE FUNCTION planemotion_to_json(planemotion) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_to_json IS 'convert planemotion to json';
CREATE CAST (planemotion AS json) WITH FUNCTION planemotion_to_json;
COMMENT ON CAST (planemotion AS json) IS 'an object with the keys plane, points and, if it repeats, loop';

CREATE FUNCTION planemotion_from_json(json) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_from_json IS 'convert json to planemotion';
CREATE CAST (json AS planemotion) WITH FUNCTION planemotion_from_json AS ASSIGNMENT;
COMMENT ON CAST (json AS planemotion) IS 'from an object with the keys plane, points and optionally loop';

CREATE FUNCTION planemotion_to_jsonb(planemotion) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_to_jsonb IS 'convert planemotion to jsonb';
CREATE CAST (planemotion AS jsonb) WITH FUNCTION planemotion_to_jsonb;
COMMENT ON CAST (planemotion AS jsonb) IS 'an object with the keys plane, points and, if it repeats, loop';

CREATE FUNCTION planemotion_from_jsonb(jsonb) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_from_jsonb IS 'convert jsonb to planemotion';
CREATE CAST (jsonb AS planemotion) WITH FUNCTION planemotion_from_jsonb AS ASSIGNMENT;
COMMENT ON CAST (jsonb AS planemotion) IS 'from an object with the keys plane, points and optionally loop';

-- Constructors

CREATE FUNCTION planemotion(a planeitem, b planeitem, depart float8, arrive float8) RETURNS planemotion
    AS 'MODULE_PATHNAME', 'planemotion_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion IS 'make a motion of one leg';

CREATE FUNCTION planemotion_through(points planeitem[], times float8[], loop bool DEFAULT false) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_through IS 'make a motion through these points at these times';

CREATE FUNCTION planemotion_along(points planeitem[], depart float8, speed float8, loop bool DEFAULT false)
    RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_along IS 'make a motion along a route at one speed';

-- Edits

CREATE FUNCTION planemotion_then(m planemotion, next planemotion, keep float8 DEFAULT 0, at float8 DEFAULT NULL)
    RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_then IS 'm until the first time of next, and then next';

CREATE FUNCTION planemotion_redirect(m planemotion, t float8, goal planeitem, speed float8,
                                     keep float8 DEFAULT 0, at float8 DEFAULT NULL) RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_redirect IS 'm until t, and then straight to goal';

CREATE FUNCTION planemotion_stop(m planemotion, t float8, keep float8 DEFAULT 0, at float8 DEFAULT NULL)
    RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_stop IS 'm until t, and then still';

CREATE FUNCTION planemotion_record(m planemotion, t float8, item planeitem, duration float8, keep float8 DEFAULT 0)
    RETURNS planemotion
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_record IS 'm until t - duration, and then straight to item at t';

-- Accessors

CREATE FUNCTION planemotion_at(m planemotion, t float8) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_at IS 'position at a time';

CREATE FUNCTION planemotion_arrival(m planemotion) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_arrival IS 'last time, or Infinity for a loop';

CREATE FUNCTION planemotion_plane(m planemotion) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_plane IS 'name of the plane';

CREATE FUNCTION planemotion_bounds(m planemotion) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_bounds IS 'box around all the points';

CREATE FUNCTION planemotion_velocity(m planemotion, t float8, OUT dx float8, OUT dy float8, OUT dz float8)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemotion_velocity IS 'change of position per unit of time, just after t';

CREATE FUNCTION planemotion_points(m planemotion) RETURNS TABLE (t float8, x float8, y float8, z float8)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 5;
COMMENT ON FUNCTION planemotion_points IS 'the points, in order';

-- Ordering and hashing of planemotion

CREATE FUNCTION planemotion_lt(planemotion, planemotion) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = planemotion, RIGHTARG = planemotion, FUNCTION = planemotion_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (planemotion, planemotion) IS 'less than';

CREATE FUNCTION planemotion_le(planemotion, planemotion) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = planemotion, RIGHTARG = planemotion, FUNCTION = planemotion_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (planemotion, planemotion) IS 'less than or equal';

CREATE FUNCTION planemotion_eq(planemotion, planemotion) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = planemotion, RIGHTARG = planemotion, FUNCTION = planemotion_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (planemotion, planemotion) IS 'equal';

CREATE FUNCTION planemotion_ne(planemotion, planemotion) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = planemotion, RIGHTARG = planemotion, FUNCTION = planemotion_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (planemotion, planemotion) IS 'not equal';

CREATE FUNCTION planemotion_ge(planemotion, planemotion) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = planemotion, RIGHTARG = planemotion, FUNCTION = planemotion_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (planemotion, planemotion) IS 'greater than or equal';

CREATE FUNCTION planemotion_gt(planemotion, planemotion) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = planemotion, RIGHTARG = planemotion, FUNCTION = planemotion_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (planemotion, planemotion) IS 'greater than';

CREATE FUNCTION planemotion_cmp(planemotion, planemotion) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_cmp IS 'less-equal-greater';

CREATE FUNCTION planemotion_hash(planemotion) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_hash IS 'hash';

CREATE FUNCTION planemotion_hash_extended(planemotion, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planemotion_hash_extended IS 'hash with a seed';

CREATE OPERATOR CLASS planemotion_ops DEFAULT FOR TYPE planemotion USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 planemotion_cmp(planemotion, planemotion);
COMMENT ON OPERATOR CLASS planemotion_ops USING btree IS 'order by plane, points, loop';
COMMENT ON OPERATOR FAMILY planemotion_ops USING btree IS 'order by plane, points, loop';

CREATE OPERATOR CLASS planemotion_ops DEFAULT FOR TYPE planemotion USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 planemotion_hash(planemotion),
    FUNCTION 2 planemotion_hash_extended(planemotion, bigint);
COMMENT ON OPERATOR CLASS planemotion_ops USING hash IS 'equality';
COMMENT ON OPERATOR FAMILY planemotion_ops USING hash IS 'equality';

