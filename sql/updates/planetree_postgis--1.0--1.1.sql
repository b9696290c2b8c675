-- Complain if this script is sourced in psql, rather than through ALTER EXTENSION.
\echo Use "ALTER EXTENSION planetree_postgis UPDATE TO '1.1'" to load this file. \quit

-- Comparing PostGIS's boxes
--
-- A box2d or a box3d has no comparisons of its own, and borrows geometry's through an
-- implicit cast.  Our implicit casts offer planebox's too, so PostgreSQL finds two
-- candidates and refuses to choose.  The casts must stay, because programs rely on them.
--
-- Among candidates, the one that matches most arguments exactly wins.  So we add
-- operators that match one argument exactly, and are inlined into geometry's:
--
--     (box2d, geometry)    for a box2d on the left
--     (box3d, geometry)    for a box3d on the left, which the former would otherwise claim
--     (untyped, box2d)     for an untyped literal or parameter on the left
--     (untyped, box3d)     likewise
--
-- An operator on (box2d, box2d) would be simpler, but it would read an untyped operand as
-- a box2d, where PostGIS reads a geometry.  One on (geometry, box2d) would tie with the
-- first.  Hence the last two have a type of their own, to which nothing can be cast.

CREATE TYPE planetree_postgis_untyped;
CREATE FUNCTION planetree_postgis_untyped_in(cstring) RETURNS planetree_postgis_untyped
    AS 'textin' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planetree_postgis_untyped_in IS 'I/O';
CREATE FUNCTION planetree_postgis_untyped_out(planetree_postgis_untyped) RETURNS cstring
    AS 'textout' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planetree_postgis_untyped_out IS 'I/O';
CREATE TYPE planetree_postgis_untyped (
    INPUT = planetree_postgis_untyped_in, OUTPUT = planetree_postgis_untyped_out, LIKE = text
);
COMMENT ON TYPE planetree_postgis_untyped IS 'internal: the text of a geometry that is compared with a box';

-- Rows such as (id, box) can be compared only by operators of a B-tree family.
CREATE OPERATOR FAMILY planetree_postgis_box_ops USING btree;
COMMENT ON OPERATOR FAMILY planetree_postgis_box_ops USING btree IS 'internal: boxes in the order of their geometries';

-- format() is qualified, because any overload in the extension's schema would be a better match.
DO $$
DECLARE
    sides text[];
    types text;
    op record;
BEGIN
    -- The left and right types, and how each operand becomes a geometry
    FOREACH sides SLICE 1 IN ARRAY ARRAY[
        ['box2d', 'geometry', 'a::geometry', 'b'],
        ['box3d', 'geometry', 'a::geometry', 'b'],
        ['planetree_postgis_untyped', 'box2d', 'a::text::geometry', 'b::geometry'],
        ['planetree_postgis_untyped', 'box3d', 'a::text::geometry', 'b::geometry']]
    LOOP
        types = sides[1] || ', ' || sides[2];

        EXECUTE pg_catalog.format('CREATE FUNCTION planetree_postgis_cmp(a %s, b %s) RETURNS int
                                   LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN geometry_cmp(%s, %s)', VARIADIC sides);
        EXECUTE pg_catalog.format('COMMENT ON FUNCTION planetree_postgis_cmp(%s) IS ''less-equal-greater''', types);
        EXECUTE pg_catalog.format('ALTER OPERATOR FAMILY planetree_postgis_box_ops USING btree
                                   ADD FUNCTION 1 (%1$s) planetree_postgis_cmp(%1$s)', types);

        -- Where PostGIS has no <>, planebox's is the only candidate, and must remain so.
        FOR op IN
            SELECT * FROM (VALUES ('<', 'lt', 1), ('<=', 'le', 2), ('=', 'eq', 3),
                                  ('>=', 'ge', 4), ('>', 'gt', 5), ('<>', 'ne', NULL)) AS v (symbol, name, strategy)
             WHERE to_regoperator(symbol || '(geometry, geometry)') IS NOT NULL
        LOOP
            EXECUTE pg_catalog.format('CREATE FUNCTION planetree_postgis_%s(a %s, b %s) RETURNS bool
                                       LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN %s %s %s',
                                      op.name, sides[1], sides[2], sides[3], op.symbol, sides[4]);
            EXECUTE pg_catalog.format('COMMENT ON FUNCTION planetree_postgis_%s(%s) IS ''implementation of %s operator''',
                                      op.name, types, op.symbol);
            EXECUTE pg_catalog.format('CREATE OPERATOR %s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = planetree_postgis_%s%s)',
                                      op.symbol, sides[1], sides[2], op.name, CASE op.name WHEN 'ne' THEN ', NEGATOR = =' END);
            EXECUTE pg_catalog.format('COMMENT ON OPERATOR %s (%s) IS ''compare as geometries''', op.symbol, types);
            IF op.strategy IS NOT NULL THEN
                EXECUTE pg_catalog.format('ALTER OPERATOR FAMILY planetree_postgis_box_ops USING btree ADD OPERATOR %s %s (%s)',
                                          op.strategy, op.symbol, types);
            END IF;
        END LOOP;
    END LOOP;
END
$$;
