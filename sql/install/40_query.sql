-- Queries.  None is STRICT, because a NULL option stands for its default.

CREATE FUNCTION planemap_scan(
    plane text, box planebox,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    sorted bool DEFAULT false, special bigint DEFAULT NULL, omit_nowhere bool DEFAULT false
) RETURNS TABLE (id bigint, x float8, y float8, z float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_scan IS 'the rows in a box';

CREATE FUNCTION planemap_ids(
    plane text, box planebox,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    sorted bool DEFAULT false, special bigint DEFAULT NULL, omit_nowhere bool DEFAULT false
) RETURNS bigint[]
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION planemap_ids IS 'the ids of the rows in a box';

CREATE FUNCTION planemap_within(
    center planeitem, radius float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_within IS 'the rows in a sphere or an upright cylinder';

CREATE FUNCTION planemap_nearest(
    center planeitem, k int DEFAULT 1,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false, max_distance float8 DEFAULT NULL
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 10;
COMMENT ON FUNCTION planemap_nearest IS 'the k nearest rows, by distance and then id';

CREATE FUNCTION planemap_interest(
    center planeitem, radius float8, known bigint[],
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false, leave_radius float8 DEFAULT NULL, since bigint DEFAULT NULL
) RETURNS TABLE (id bigint, event text, x float8, y float8, z float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_interest IS 'who entered, stayed in and left an area';

CREATE FUNCTION planemap_pairs(
    plane text, radius float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    flat bool DEFAULT false
) RETURNS TABLE (a bigint, b bigint, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000 ROWS 1000;
COMMENT ON FUNCTION planemap_pairs IS 'all close pairs on a plane';

CREATE FUNCTION planemap_sense(
    origin planeitem, radius float8,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    walls planebsp DEFAULT NULL, height float8 DEFAULT 0
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_sense IS 'the rows that perceive an event';

CREATE FUNCTION planemap_sweep(
    a planeitem, b planeitem, radius float8 DEFAULT 0,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL
) RETURNS TABLE (id bigint, x float8, y float8, z float8, fraction float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 10;
COMMENT ON FUNCTION planemap_sweep IS 'the rows that a moving sphere touches, in order';

