-- Appended to the install script, this makes a pretended older version.
DROP FUNCTION planeitem_z;
ALTER FUNCTION planeitem_y PARALLEL UNSAFE;
COMMENT ON TYPE planebox IS 'a box';
