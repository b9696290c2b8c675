-- Bodies against walls.
-- New in 1.1.

CREATE FUNCTION planeface_obj_parts(obj text, y_up bool DEFAULT true, two_sided bool DEFAULT true)
    RETURNS TABLE (object text, grp text, material text, face planeface)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10000 ROWS 10000;
COMMENT ON FUNCTION planeface_obj_parts IS 'the faces in the text of a Wavefront OBJ file, with their names';

CREATE FUNCTION planebsp_bounds(walls planebsp) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION planebsp_bounds IS 'the box around all the faces';

CREATE FUNCTION planebsp_hits(walls planebsp, a planeitem, b planeitem)
    RETURNS TABLE (id bigint, fraction float8, x float8, y float8, z float8, nx float8, ny float8, nz float8)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 200 ROWS 4;
COMMENT ON FUNCTION planebsp_hits IS 'every hit on the way from a to b, in order';

-- The rest are not strict, because a NULL option stands for its default.

CREATE FUNCTION planebsp_distance(
    walls planebsp, item planeitem, height float8 DEFAULT 0, max_distance float8 DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION planebsp_distance IS 'the distance from the axis of a body to the nearest face';

CREATE FUNCTION planebsp_sweep(walls planebsp, a planeitem, b planeitem, radius float8, height float8 DEFAULT 0)
    RETURNS TABLE (id bigint, fraction float8, x float8, y float8, z float8, nx float8, ny float8, nz float8)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100 ROWS 1;
COMMENT ON FUNCTION planebsp_sweep IS 'the first contact of a body on its way from a to b, if any';

CREATE FUNCTION planebsp_ground(
    walls planebsp, item planeitem, up float8 DEFAULT 0, down float8 DEFAULT 'Infinity', lift float8 DEFAULT 0
) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 50;
COMMENT ON FUNCTION planebsp_ground IS 'the item, moved straight up or down to the highest face in range';

CREATE FUNCTION planebsp_walk(
    walls planebsp, item planeitem, dx float8, dy float8, radius float8, height float8 DEFAULT 0,
    step float8 DEFAULT 0, slope float8 DEFAULT 45, fall float8 DEFAULT 0,
    obstacles planebsp[] DEFAULT NULL, dz float8 DEFAULT 0
) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 300;
COMMENT ON FUNCTION planebsp_walk IS 'where a body ends up when it tries to make a move';

CREATE FUNCTION planemap_shot(
    a planeitem, b planeitem, radius float8 DEFAULT 0,
    map text DEFAULT 'default', mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL,
    at float8 DEFAULT NULL, k int DEFAULT 1, walls planebsp DEFAULT NULL, obstacles planebsp[] DEFAULT NULL
) RETURNS TABLE (id bigint, wall bigint, x float8, y float8, z float8, fraction float8, nx float8, ny float8, nz float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 200 ROWS 1;
COMMENT ON FUNCTION planemap_shot IS 'the first rows and the wall that a moving sphere meets';
