-- Ordering and hashing of planeitem

CREATE FUNCTION planeitem_lt(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (planeitem, planeitem) IS 'less than';

CREATE FUNCTION planeitem_le(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (planeitem, planeitem) IS 'less than or equal';

CREATE FUNCTION planeitem_eq(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (planeitem, planeitem) IS 'equal';

CREATE FUNCTION planeitem_ne(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (planeitem, planeitem) IS 'not equal';

CREATE FUNCTION planeitem_ge(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (planeitem, planeitem) IS 'greater than or equal';

CREATE FUNCTION planeitem_gt(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (planeitem, planeitem) IS 'greater than';

CREATE FUNCTION planeitem_cmp(planeitem, planeitem) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_cmp IS 'less-equal-greater';

CREATE FUNCTION planeitem_hash(planeitem) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_hash IS 'hash';

CREATE FUNCTION planeitem_hash_extended(planeitem, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_hash_extended IS 'hash with a seed';

CREATE OPERATOR CLASS planeitem_ops DEFAULT FOR TYPE planeitem USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 planeitem_cmp(planeitem, planeitem);
COMMENT ON OPERATOR CLASS planeitem_ops USING btree IS 'order by plane, x, y, z';
COMMENT ON OPERATOR FAMILY planeitem_ops USING btree IS 'order by plane, x, y, z';

CREATE OPERATOR CLASS planeitem_ops DEFAULT FOR TYPE planeitem USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 planeitem_hash(planeitem),
    FUNCTION 2 planeitem_hash_extended(planeitem, bigint);
COMMENT ON OPERATOR CLASS planeitem_ops USING hash IS 'equality';
COMMENT ON OPERATOR FAMILY planeitem_ops USING hash IS 'equality';

-- Ordering and hashing of planebox

CREATE FUNCTION planebox_lt(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (planebox, planebox) IS 'less than';

CREATE FUNCTION planebox_le(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (planebox, planebox) IS 'less than or equal';

CREATE FUNCTION planebox_eq(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (planebox, planebox) IS 'equal';

CREATE FUNCTION planebox_ne(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (planebox, planebox) IS 'not equal';

CREATE FUNCTION planebox_ge(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (planebox, planebox) IS 'greater than or equal';

CREATE FUNCTION planebox_gt(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (planebox, planebox) IS 'greater than';

CREATE FUNCTION planebox_cmp(planebox, planebox) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_cmp IS 'less-equal-greater';

CREATE FUNCTION planebox_hash(planebox) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_hash IS 'hash';

CREATE FUNCTION planebox_hash_extended(planebox, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_hash_extended IS 'hash with a seed';

CREATE OPERATOR CLASS planebox_ops DEFAULT FOR TYPE planebox USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 planebox_cmp(planebox, planebox);
COMMENT ON OPERATOR CLASS planebox_ops USING btree IS 'order by low corner, then high';
COMMENT ON OPERATOR FAMILY planebox_ops USING btree IS 'order by low corner, then high';

CREATE OPERATOR CLASS planebox_ops DEFAULT FOR TYPE planebox USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 planebox_hash(planebox),
    FUNCTION 2 planebox_hash_extended(planebox, bigint);
COMMENT ON OPERATOR CLASS planebox_ops USING hash IS 'equality';
COMMENT ON OPERATOR FAMILY planebox_ops USING hash IS 'equality';

