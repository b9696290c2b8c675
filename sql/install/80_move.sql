
-- New in 1.1.
-- Moving many rows at once.

CREATE FUNCTION planemap_move(
    ids bigint[], x float8[], y float8[], z float8[],
    map text DEFAULT 'default', stamp bigint DEFAULT NULL,
    at float8 DEFAULT NULL, duration float8 DEFAULT NULL, keep float8 DEFAULT 0
) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE COST 10000;
COMMENT ON FUNCTION planemap_move IS 'move many rows, as one UPDATE would, and count them';
