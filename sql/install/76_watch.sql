-- Queries by shape.  None is STRICT, because a NULL option stands for its default.
-- New in 1.1.

CREATE FUNCTION planemap_inside(
    shape planeshape,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    at float8 DEFAULT NULL, touching bool DEFAULT false,
    k int DEFAULT NULL, walls planebsp DEFAULT NULL, height float8 DEFAULT 0,
    obstacles planebsp[] DEFAULT NULL, origin planeitem DEFAULT NULL
) RETURNS TABLE (id bigint, x float8, y float8, z float8, distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 20;
COMMENT ON FUNCTION planemap_inside IS 'the rows in a shape, or the nearest of those in sight';

CREATE FUNCTION planemap_containing(
    item planeitem,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    margin float8 DEFAULT 0
) RETURNS TABLE (id bigint)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100 ROWS 3;
COMMENT ON FUNCTION planemap_containing IS 'the rows whose shapes hold an item';

CREATE FUNCTION planemap_watch(
    shape planeshape, known bigint[],
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    at float8 DEFAULT NULL, touching bool DEFAULT false, margin float8 DEFAULT 0,
    since bigint DEFAULT NULL, after float8 DEFAULT NULL, pack bool DEFAULT false,
    k int DEFAULT NULL, walls planebsp DEFAULT NULL, height float8 DEFAULT 0,
    obstacles planebsp[] DEFAULT NULL, origin planeitem DEFAULT NULL,
    OUT members bigint[], OUT entered bigint[], OUT gone bigint[], OUT changed bigint[],
    OUT crossed bigint[], OUT packet bytea
) AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 200;
COMMENT ON FUNCTION planemap_watch IS 'who is in a shape, and who entered, left, changed in or crossed it';
