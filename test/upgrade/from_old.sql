-- The update script of the pretended older version.  The test also leaves out
-- each paragraph in turn, to see that the comparison notices.
CREATE FUNCTION planeitem_z(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_z IS 'z coordinate';

ALTER FUNCTION planeitem_y PARALLEL SAFE;

COMMENT ON TYPE planebox IS 'a closed box: (x1,y1,z1),(x2,y2,z2)';
