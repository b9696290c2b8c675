-- Planner support

CREATE FUNCTION planeitem_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_support IS 'planner support';

ALTER FUNCTION planeitem_within SUPPORT planeitem_support;

