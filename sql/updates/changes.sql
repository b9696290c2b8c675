-- Complain if this script is sourced in psql, rather than through ALTER EXTENSION.
\echo Use "ALTER EXTENSION planetree UPDATE TO '1.1'" to load this file. \quit

-- Defining a map

CREATE FUNCTION planemap_define(
    tbl regclass, item name, map text DEFAULT 'default', id name DEFAULT NULL,
    reach name DEFAULT NULL, layers name DEFAULT NULL, stamp name DEFAULT NULL,
    extent float8 DEFAULT NULL, height name DEFAULT NULL
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_define IS 'create, replace or mend a map, unless it is already so';

CREATE FUNCTION planemap_form(form int, VARIADIC parts "any") RETURNS bool
    AS 'MODULE_PATHNAME', 'planemap_columns' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemap_form IS 'internal: name a map''s columns and options in its trigger';
GRANT EXECUTE ON FUNCTION planemap_form TO PUBLIC;

CREATE FUNCTION planetree_definitions() RETURNS TABLE (
    schema name, map text, tbl regclass, item name, id name, reach name, layers name,
    stamp name, extent float8, height name
)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION planetree_definitions IS 'internal: the rows of planemap_definitions';

CREATE VIEW planemap_definitions AS SELECT * FROM planetree_definitions();
COMMENT ON VIEW planemap_definitions IS 'the table, columns and extent of each map';
GRANT SELECT ON planemap_definitions TO PUBLIC;

-- A cascade can reach a map's column through its type, or through what generates it.
-- The tags of an event trigger cannot be altered, so these add to those of 1.0.
CREATE EVENT TRIGGER planetree_cascade_start ON ddl_command_start
    WHEN TAG IN ('ALTER FOREIGN TABLE', 'ALTER TYPE', 'DROP COLLATION', 'DROP DOMAIN',
                 'DROP FOREIGN TABLE', 'DROP FUNCTION', 'DROP MATERIALIZED VIEW',
                 'DROP OPERATOR', 'DROP ROUTINE', 'DROP TYPE', 'DROP VIEW')
    EXECUTE FUNCTION planetree_on_ddl();
ALTER EVENT TRIGGER planetree_cascade_start ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER planetree_cascade_start IS 'notice the cascades that reach the columns of maps';

CREATE EVENT TRIGGER planetree_cascade_end ON ddl_command_end
    WHEN TAG IN ('ALTER FOREIGN TABLE', 'ALTER TYPE', 'DROP COLLATION', 'DROP DOMAIN',
                 'DROP FOREIGN TABLE', 'DROP FUNCTION', 'DROP MATERIALIZED VIEW',
                 'DROP OPERATOR', 'DROP ROUTINE', 'DROP TYPE', 'DROP VIEW',
                 'DROP EXTENSION', 'DROP OWNED', 'DROP SCHEMA', 'DROP TABLE')
    EXECUTE FUNCTION planetree_on_ddl();
ALTER EVENT TRIGGER planetree_cascade_end ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER planetree_cascade_end IS 'keep the maps that a cascade reached, or report their loss';

CREATE EVENT TRIGGER planetree_trigger_end ON ddl_command_end
    WHEN TAG IN ('CREATE TRIGGER', 'DROP TRIGGER')
    EXECUTE FUNCTION planetree_on_ddl();
ALTER EVENT TRIGGER planetree_trigger_end ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER planetree_trigger_end IS 'enable a map''s new trigger ALWAYS, and report a dropped one';

CREATE FUNCTION planetree_session_holds(OUT holds bigint, OUT longest_ms float8)
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION planetree_session_holds IS 'this session''s holds of the maps'' locks since the last call';

COMMENT ON FUNCTION planebsp_check IS 'true, or an error that names the damage';
