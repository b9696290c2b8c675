
-- New in 1.1.
-- Queries at a time.  Each twin takes the time, and then the arguments of its original.

CREATE FUNCTION planemap_scan_at(
    at float8, plane text, box planebox,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    sorted bool DEFAULT false, special bigint DEFAULT NULL, omit_nowhere bool DEFAULT false
) RETURNS TABLE (id bigint, x float8, y float8, z float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_scan_at IS 'the rows in a box, at a time';

CREATE FUNCTION planemap_ids_at(
    at float8, plane text, box planebox,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    sorted bool DEFAULT false, special bigint DEFAULT NULL, omit_nowhere bool DEFAULT false
) RETURNS bigint[]
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION planemap_ids_at IS 'the ids of the rows in a box, at a time';

CREATE FUNCTION planemap_within_at(
    at float8, center planeitem, radius float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_within_at IS 'the rows in a sphere or an upright cylinder, at a time';

CREATE FUNCTION planemap_nearest_at(
    at float8, center planeitem, k int DEFAULT 1,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false, max_distance float8 DEFAULT NULL
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 10;
COMMENT ON FUNCTION planemap_nearest_at IS 'the k nearest rows, by distance and then id, at a time';

CREATE FUNCTION planemap_pairs_at(
    at float8, plane text, radius float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false
) RETURNS TABLE (a bigint, b bigint, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000 ROWS 1000;
COMMENT ON FUNCTION planemap_pairs_at IS 'all close pairs on a plane, at a time';

CREATE FUNCTION planemap_sense_at(
    at float8, origin planeitem, radius float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    walls planebsp DEFAULT NULL, height float8 DEFAULT 0
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_sense_at IS 'the rows that perceive an event, at a time';

CREATE FUNCTION planemap_sweep_at(
    at float8, a planeitem, b planeitem, radius float8 DEFAULT 0,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL
) RETURNS TABLE (id bigint, x float8, y float8, z float8, fraction float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 10;
COMMENT ON FUNCTION planemap_sweep_at IS 'the rows that a moving sphere touches, in order, at a time';

CREATE FUNCTION planemap_arrivals(
    after float8, at float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, plane text DEFAULT NULL
) RETURNS TABLE (id bigint, arrival float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000 ROWS 100;
COMMENT ON FUNCTION planemap_arrivals IS 'the rows whose motions end in a span of time, in order';

ALTER FUNCTION planemap_scan_at SUPPORT planemap_support;
ALTER FUNCTION planemap_within_at SUPPORT planemap_support;
ALTER FUNCTION planemap_nearest_at SUPPORT planemap_support;
ALTER FUNCTION planemap_pairs_at SUPPORT planemap_support;
ALTER FUNCTION planemap_sense_at SUPPORT planemap_support;
