-- planeshape
-- New in 1.1.

CREATE TYPE planeshape;

CREATE FUNCTION planeshape_in(cstring) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_in IS 'I/O';

CREATE FUNCTION planeshape_out(planeshape) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_out IS 'I/O';

CREATE FUNCTION planeshape_recv(internal) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_recv IS 'I/O';

CREATE FUNCTION planeshape_send(planeshape) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_send IS 'I/O';

-- A large prism goes out of line uncompressed, since coordinates hardly compress.
CREATE TYPE planeshape (
    INPUT = planeshape_in, OUTPUT = planeshape_out,
    RECEIVE = planeshape_recv, SEND = planeshape_send,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = external
);
COMMENT ON TYPE planeshape IS 'a closed solid on a named plane: sphere(overworld(10,20,0),5)';

CREATE FUNCTION planeshape_to_json(planeshape) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_to_json IS 'convert planeshape to json';
CREATE CAST (planeshape AS json) WITH FUNCTION planeshape_to_json;
COMMENT ON CAST (planeshape AS json) IS 'an object with the keys plane and shape, and the arguments of the constructor';

CREATE FUNCTION planeshape_from_json(json) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_from_json IS 'convert json to planeshape';
CREATE CAST (json AS planeshape) WITH FUNCTION planeshape_from_json AS ASSIGNMENT;
COMMENT ON CAST (json AS planeshape) IS 'from an object with the keys plane and shape, and the arguments of the constructor';

CREATE FUNCTION planeshape_to_jsonb(planeshape) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_to_jsonb IS 'convert planeshape to jsonb';
CREATE CAST (planeshape AS jsonb) WITH FUNCTION planeshape_to_jsonb;
COMMENT ON CAST (planeshape AS jsonb) IS 'an object with the keys plane and shape, and the arguments of the constructor';

CREATE FUNCTION planeshape_from_jsonb(jsonb) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_from_jsonb IS 'convert jsonb to planeshape';
CREATE CAST (jsonb AS planeshape) WITH FUNCTION planeshape_from_jsonb AS ASSIGNMENT;
COMMENT ON CAST (jsonb AS planeshape) IS 'from an object with the keys plane and shape, and the arguments of the constructor';

-- Constructors

CREATE FUNCTION planeshape_sphere(center planeitem, radius float8) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_sphere IS 'make a sphere';

CREATE FUNCTION planeshape_cylinder(base planeitem, radius float8, height float8 DEFAULT NULL) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_cylinder IS 'make an upright cylinder; with a NULL height, at every height';

CREATE FUNCTION planeshape_box(center planeitem, half_x float8, half_y float8, half_z float8, yaw float8 DEFAULT 0)
    RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION planeshape_box IS 'make a box, turned counter-clockwise about z by yaw degrees';

CREATE FUNCTION planeshape_prism(plane text, outline polygon,
                                 bottom float8 DEFAULT '-Infinity', top float8 DEFAULT 'Infinity') RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION planeshape_prism IS 'make an upright prism on a simple outline';

CREATE FUNCTION planeshape_cone(apex planeitem, toward planeitem, half_angle float8) RETURNS planeshape
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION planeshape_cone IS 'make a field of view that reaches as far as toward';

-- Measures

CREATE FUNCTION planeshape_origin(shape planeshape) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeshape_origin IS 'the point from which planemap_inside measures distance';

CREATE FUNCTION planeshape_distance(shape planeshape, item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF COST 5;
COMMENT ON FUNCTION planeshape_distance IS 'distance to the shape; 0 inside, and Infinity across planes';

CREATE FUNCTION planeshape_contains(shape planeshape, item planeitem, margin float8 DEFAULT 0) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF COST 3;
COMMENT ON FUNCTION planeshape_contains IS 'on the same plane, and at most margin from the shape';

CREATE FUNCTION planemotion_meets(m planemotion, shape planeshape, after float8, at float8, margin float8 DEFAULT 0)
    RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION planemotion_meets IS 'first time from after to at when m is within margin of the shape';

-- Ordering and hashing of planeshape

CREATE FUNCTION planeshape_lt(planeshape, planeshape) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = planeshape, RIGHTARG = planeshape, FUNCTION = planeshape_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (planeshape, planeshape) IS 'less than';

CREATE FUNCTION planeshape_le(planeshape, planeshape) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = planeshape, RIGHTARG = planeshape, FUNCTION = planeshape_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (planeshape, planeshape) IS 'less than or equal';

CREATE FUNCTION planeshape_eq(planeshape, planeshape) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = planeshape, RIGHTARG = planeshape, FUNCTION = planeshape_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (planeshape, planeshape) IS 'equal';

CREATE FUNCTION planeshape_ne(planeshape, planeshape) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = planeshape, RIGHTARG = planeshape, FUNCTION = planeshape_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (planeshape, planeshape) IS 'not equal';

CREATE FUNCTION planeshape_ge(planeshape, planeshape) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = planeshape, RIGHTARG = planeshape, FUNCTION = planeshape_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (planeshape, planeshape) IS 'greater than or equal';

CREATE FUNCTION planeshape_gt(planeshape, planeshape) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = planeshape, RIGHTARG = planeshape, FUNCTION = planeshape_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (planeshape, planeshape) IS 'greater than';

CREATE FUNCTION planeshape_cmp(planeshape, planeshape) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_cmp IS 'less-equal-greater';

CREATE FUNCTION planeshape_hash(planeshape) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_hash IS 'hash';

CREATE FUNCTION planeshape_hash_extended(planeshape, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeshape_hash_extended IS 'hash with a seed';

CREATE OPERATOR CLASS planeshape_ops DEFAULT FOR TYPE planeshape USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 planeshape_cmp(planeshape, planeshape);
COMMENT ON OPERATOR CLASS planeshape_ops USING btree IS 'order by plane, kind, origin and sizes';
COMMENT ON OPERATOR FAMILY planeshape_ops USING btree IS 'order by plane, kind, origin and sizes';

CREATE OPERATOR CLASS planeshape_ops DEFAULT FOR TYPE planeshape USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 planeshape_hash(planeshape),
    FUNCTION 2 planeshape_hash_extended(planeshape, bigint);
COMMENT ON OPERATOR CLASS planeshape_ops USING hash IS 'equality';
COMMENT ON OPERATOR FAMILY planeshape_ops USING hash IS 'equality';

