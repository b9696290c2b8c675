-- Region keys

CREATE FUNCTION planekey_pack(x int, y int, z int) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planekey_pack IS 'key of a cell, laid out [x:22][z:22][y:20]';

CREATE FUNCTION planekey_unpack(key bigint, OUT x int, OUT y int, OUT z int)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planekey_unpack IS 'cell of a key';

CREATE FUNCTION planekey_in_range(x int, y int, z int) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planekey_in_range IS 'does the cell have a key?';

CREATE FUNCTION planekey(item planeitem, cell float8 DEFAULT 1, origin planeitem DEFAULT NULL) RETURNS bigint
    AS 'MODULE_PATHNAME', 'planekey_from_item' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planekey IS 'key of the cell that holds the item, counted from the cell that holds origin';

