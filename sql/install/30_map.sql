-- Maps

CREATE FUNCTION planemap_track(
    tbl regclass, item name, map text DEFAULT 'default', id name DEFAULT NULL,
    reach name DEFAULT NULL, layers name DEFAULT NULL, stamp name DEFAULT NULL,
    extent float8 DEFAULT NULL
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_track IS 'create a map on a planeitem column';

CREATE FUNCTION planemap_define(
    tbl regclass, item name, map text DEFAULT 'default', id name DEFAULT NULL,
    reach name DEFAULT NULL, layers name DEFAULT NULL, stamp name DEFAULT NULL,
    extent float8 DEFAULT NULL, height name DEFAULT NULL
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_define IS 'create, replace or mend a map, unless it is already so';

CREATE FUNCTION planemap_untrack(map text DEFAULT 'default') RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_untrack IS 'drop a map';

CREATE FUNCTION planemap_rebuild(map text DEFAULT 'default') RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_rebuild IS 'build a map''s trees again from its table';

CREATE FUNCTION planemap_check(map text DEFAULT 'default')
    RETURNS TABLE (tbl regclass, tid tid, id bigint, problem text)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 100000 ROWS 1;
COMMENT ON FUNCTION planemap_check IS 'one row for each disagreement between trees and table';

CREATE FUNCTION planemap_debug(plane text, map text DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION planemap_debug IS 'a plane''s tree as text';

CREATE FUNCTION planemap_outliers(plane text, map text DEFAULT 'default') RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION planemap_outliers IS 'how many of a plane''s items lie beyond its extent';

CREATE FUNCTION planemap_svg(
    plane text, box planebox DEFAULT '(-Infinity,-Infinity),(Infinity,Infinity)',
    map text DEFAULT 'default'
) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000;
COMMENT ON FUNCTION planemap_svg IS 'a picture of the items and occupied cells in a box';

-- What a map's triggers call.  Dumps hold these signatures, so they never change.

CREATE FUNCTION planemap_sync(tbl oid, old_tid tid, new_tid tid, map text) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_sync IS 'internal: tell a map of a changed row';

CREATE FUNCTION planemap_columns(
    item "any", id "any", reach "any", layers "any", stamp "any", extent float8
) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemap_columns IS 'internal: name a map''s columns in its trigger';

CREATE FUNCTION planemap_form(form int, VARIADIC parts "any") RETURNS bool
    AS 'MODULE_PATHNAME', 'planemap_columns' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION planemap_form IS 'internal: name a map''s columns and options in its trigger';

CREATE FUNCTION planemap_trigger() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION planemap_trigger IS 'internal: mark a trigger as a map''s';

-- Every writer runs these, whatever the default privileges say.
GRANT EXECUTE ON FUNCTION planemap_sync, planemap_columns, planemap_form, planemap_trigger TO PUBLIC;

CREATE FUNCTION planetree_on_ddl() RETURNS event_trigger
    AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION planetree_on_ddl IS 'internal: tidy up after DDL';

CREATE EVENT TRIGGER planetree_ddl_start ON ddl_command_start
    WHEN TAG IN ('ALTER TABLE', 'DROP EXTENSION', 'DROP OWNED', 'DROP SCHEMA', 'DROP TABLE',
                 'DROP TRIGGER')
    EXECUTE FUNCTION planetree_on_ddl();
ALTER EVENT TRIGGER planetree_ddl_start ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER planetree_ddl_start IS 'free the trees of dropped maps';

CREATE EVENT TRIGGER planetree_ddl_end ON ddl_command_end
    WHEN TAG IN ('ALTER TABLE')
    EXECUTE FUNCTION planetree_on_ddl();
ALTER EVENT TRIGGER planetree_ddl_end ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER planetree_ddl_end IS 'keep the triggers of maps whole, and enabled ALWAYS';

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

-- Views

CREATE FUNCTION planetree_maps() RETURNS TABLE (
    map text, tbl regclass, state text, items bigint, bytes bigint,
    scans bigint, fallback_scans bigint, reserved_bytes bigint
)
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION planetree_maps IS 'internal: the rows of planemaps';

CREATE VIEW planemaps AS SELECT * FROM planetree_maps();
COMMENT ON VIEW planemaps IS 'the state, size and use of each map';

CREATE FUNCTION planetree_planes() RETURNS TABLE (
    map text, plane text, items bigint, extent float8,
    just_out bigint, way_out bigint, bytes bigint, tbl regclass
)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED COST 10000 ROWS 100;
COMMENT ON FUNCTION planetree_planes IS 'internal: the rows of planemap_planes, by partition';

CREATE VIEW planemap_planes AS
    SELECT map, plane, pg_catalog.sum(items)::bigint AS items, pg_catalog.max(extent) AS extent,
           pg_catalog.sum(just_out)::bigint AS just_out,
           pg_catalog.sum(way_out)::bigint AS way_out,
           pg_catalog.sum(bytes)::bigint AS bytes, tbl
      FROM planetree_planes()
     GROUP BY tbl, map, plane;
COMMENT ON VIEW planemap_planes IS 'the size, extent and outliers of each plane of each map';

CREATE FUNCTION planetree_definitions() RETURNS TABLE (
    schema name, map text, tbl regclass, item name, id name, reach name, layers name,
    stamp name, extent float8, height name
)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION planetree_definitions IS 'internal: the rows of planemap_definitions';

CREATE VIEW planemap_definitions AS SELECT * FROM planetree_definitions();
COMMENT ON VIEW planemap_definitions IS 'the table, columns and extent of each map';

GRANT SELECT ON planemaps, planemap_planes, planemap_definitions TO PUBLIC;

CREATE FUNCTION planetree_session_stats(
    OUT nodes_visited bigint, OUT entries_read bigint,
    OUT shared_lock_ms float8, OUT exclusive_lock_ms float8
)
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION planetree_session_stats IS 'the work of this session in the shared trees';

CREATE FUNCTION planetree_session_holds(OUT holds bigint, OUT longest_ms float8)
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION planetree_session_holds IS 'this session''s holds of the maps'' locks since the last call';

