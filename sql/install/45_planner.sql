-- Planner support

CREATE FUNCTION planeitem_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_support IS 'planner support for the predicates';

ALTER FUNCTION planeitem_within SUPPORT planeitem_support;
ALTER FUNCTION planeitem_in_box SUPPORT planeitem_support;
ALTER FUNCTION planeitem_distance SUPPORT planeitem_support;
ALTER FUNCTION planeitem_plane SUPPORT planeitem_support;

CREATE FUNCTION planeitem_in_box_sel(internal, oid, internal, int) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in_box_sel IS 'restriction selectivity of <@';

CREATE FUNCTION planeitem_in_box_joinsel(internal, oid, internal, int2, internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in_box_joinsel IS 'join selectivity of <@';

ALTER OPERATOR <@ (planeitem, planebox)
    SET (RESTRICT = planeitem_in_box_sel, JOIN = planeitem_in_box_joinsel);

CREATE FUNCTION planemap_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemap_support IS 'row estimates for the queries';

ALTER FUNCTION planemap_scan SUPPORT planemap_support;
ALTER FUNCTION planemap_within SUPPORT planemap_support;
ALTER FUNCTION planemap_nearest SUPPORT planemap_support;
ALTER FUNCTION planemap_interest SUPPORT planemap_support;
ALTER FUNCTION planemap_pairs SUPPORT planemap_support;
ALTER FUNCTION planemap_sense SUPPORT planemap_support;

