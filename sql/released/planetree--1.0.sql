-- Complain if this script is sourced in psql, rather than through CREATE EXTENSION.
\echo Use "CREATE EXTENSION planetree" to load this file. \quit

-- planeitem

CREATE TYPE planeitem;

CREATE FUNCTION planeitem_in(cstring) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in IS 'I/O';

CREATE FUNCTION planeitem_out(planeitem) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_out IS 'I/O';

CREATE FUNCTION planeitem_recv(internal) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_recv IS 'I/O';

CREATE FUNCTION planeitem_send(planeitem) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_send IS 'I/O';

CREATE TYPE planeitem (
    INPUT = planeitem_in, OUTPUT = planeitem_out,
    RECEIVE = planeitem_recv, SEND = planeitem_send,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeitem IS 'a position on a named plane: overworld(10,20,0)';

CREATE FUNCTION planeitem(plane text, x float8, y float8, z float8 DEFAULT 0) RETURNS planeitem
    AS 'MODULE_PATHNAME', 'planeitem_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem(text, float8, float8, float8) IS 'make an item';

CREATE FUNCTION planeitem_plane(item planeitem) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_plane IS 'name of the plane';

CREATE FUNCTION planeitem_x(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_x IS 'x coordinate';

CREATE FUNCTION planeitem_y(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_y IS 'y coordinate';

CREATE FUNCTION planeitem_z(item planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_z IS 'z coordinate';

CREATE FUNCTION planeitem_move(item planeitem, dx float8, dy float8, dz float8 DEFAULT 0) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_move IS 'the item moved by an offset';

CREATE FUNCTION planeitem_distance(a planeitem, b planeitem) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_distance IS 'implementation of <-> operator';
CREATE OPERATOR <-> (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_distance, COMMUTATOR = <->
);
COMMENT ON OPERATOR <-> (planeitem, planeitem) IS 'distance; Infinity across planes';

CREATE FUNCTION planeitem_within(a planeitem, b planeitem, radius float8) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_within IS 'on the same plane, and at most radius apart';

CREATE FUNCTION planeitem_contact(item planeitem, a planeitem, b planeitem, radius float8) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_contact IS 'first fraction of the way from a to b that is within radius of item';

CREATE FUNCTION planeitem_to_json(planeitem) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_to_json IS 'convert planeitem to json';
CREATE CAST (planeitem AS json) WITH FUNCTION planeitem_to_json;
COMMENT ON CAST (planeitem AS json) IS 'an object with the keys plane, x, y and z';

CREATE FUNCTION planeitem_from_json(json) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_from_json IS 'convert json to planeitem';
CREATE CAST (json AS planeitem) WITH FUNCTION planeitem_from_json AS ASSIGNMENT;
COMMENT ON CAST (json AS planeitem) IS 'from an object with the keys plane, x, y and optionally z';

CREATE FUNCTION planeitem_to_jsonb(planeitem) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_to_jsonb IS 'convert planeitem to jsonb';
CREATE CAST (planeitem AS jsonb) WITH FUNCTION planeitem_to_jsonb;
COMMENT ON CAST (planeitem AS jsonb) IS 'an object with the keys plane, x, y and z';

CREATE FUNCTION planeitem_from_jsonb(jsonb) RETURNS planeitem
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_from_jsonb IS 'convert jsonb to planeitem';
CREATE CAST (jsonb AS planeitem) WITH FUNCTION planeitem_from_jsonb AS ASSIGNMENT;
COMMENT ON CAST (jsonb AS planeitem) IS 'from an object with the keys plane, x, y and optionally z';

-- planebox

CREATE TYPE planebox;

CREATE FUNCTION planebox_in(cstring) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_in IS 'I/O';

CREATE FUNCTION planebox_out(planebox) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_out IS 'I/O';

CREATE FUNCTION planebox_recv(internal) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_recv IS 'I/O';

CREATE FUNCTION planebox_send(planebox) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_send IS 'I/O';

CREATE TYPE planebox (
    INPUT = planebox_in, OUTPUT = planebox_out,
    RECEIVE = planebox_recv, SEND = planebox_send,
    INTERNALLENGTH = 48, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planebox IS 'a closed box: (x1,y1,z1),(x2,y2,z2)';

CREATE FUNCTION planebox(x1 float8, y1 float8, z1 float8, x2 float8, y2 float8, z2 float8) RETURNS planebox
    AS 'MODULE_PATHNAME', 'planebox_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox(float8, float8, float8, float8, float8, float8)
    IS 'make a box from two opposite corners';

CREATE FUNCTION planebox_from_box(box) RETURNS planebox
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebox_from_box IS 'convert box to planebox';
CREATE CAST (box AS planebox) WITH FUNCTION planebox_from_box AS IMPLICIT;
COMMENT ON CAST (box AS planebox) IS 'the same rectangle, at every z';

CREATE FUNCTION planeitem_in_box(item planeitem, box planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_in_box IS 'implementation of <@ operator';
CREATE OPERATOR <@ (
    LEFTARG = planeitem, RIGHTARG = planebox, FUNCTION = planeitem_in_box
);
COMMENT ON OPERATOR <@ (planeitem, planebox) IS 'the coordinates are in the box, on any plane';

-- Ordering and hashing of planeitem

CREATE FUNCTION planeitem_lt(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (planeitem, planeitem) IS 'less than';

CREATE FUNCTION planeitem_le(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (planeitem, planeitem) IS 'less than or equal';

CREATE FUNCTION planeitem_eq(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (planeitem, planeitem) IS 'equal';

CREATE FUNCTION planeitem_ne(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (planeitem, planeitem) IS 'not equal';

CREATE FUNCTION planeitem_ge(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (planeitem, planeitem) IS 'greater than or equal';

CREATE FUNCTION planeitem_gt(planeitem, planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = planeitem, RIGHTARG = planeitem, FUNCTION = planeitem_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (planeitem, planeitem) IS 'greater than';

CREATE FUNCTION planeitem_cmp(planeitem, planeitem) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_cmp IS 'less-equal-greater';

CREATE FUNCTION planeitem_hash(planeitem) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_hash IS 'hash';

CREATE FUNCTION planeitem_hash_extended(planeitem, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_hash_extended IS 'hash with a seed';

CREATE OPERATOR CLASS planeitem_ops DEFAULT FOR TYPE planeitem USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 planeitem_cmp(planeitem, planeitem);
COMMENT ON OPERATOR CLASS planeitem_ops USING btree IS 'order by plane, x, y, z';
COMMENT ON OPERATOR FAMILY planeitem_ops USING btree IS 'order by plane, x, y, z';

CREATE OPERATOR CLASS planeitem_ops DEFAULT FOR TYPE planeitem USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 planeitem_hash(planeitem),
    FUNCTION 2 planeitem_hash_extended(planeitem, bigint);
COMMENT ON OPERATOR CLASS planeitem_ops USING hash IS 'equality';
COMMENT ON OPERATOR FAMILY planeitem_ops USING hash IS 'equality';

-- Ordering and hashing of planebox

CREATE FUNCTION planebox_lt(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_lt IS 'implementation of < operator';
CREATE OPERATOR < (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (planebox, planebox) IS 'less than';

CREATE FUNCTION planebox_le(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_le IS 'implementation of <= operator';
CREATE OPERATOR <= (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (planebox, planebox) IS 'less than or equal';

CREATE FUNCTION planebox_eq(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_eq IS 'implementation of = operator';
CREATE OPERATOR = (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (planebox, planebox) IS 'equal';

CREATE FUNCTION planebox_ne(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_ne IS 'implementation of <> operator';
CREATE OPERATOR <> (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (planebox, planebox) IS 'not equal';

CREATE FUNCTION planebox_ge(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_ge IS 'implementation of >= operator';
CREATE OPERATOR >= (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (planebox, planebox) IS 'greater than or equal';

CREATE FUNCTION planebox_gt(planebox, planebox) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_gt IS 'implementation of > operator';
CREATE OPERATOR > (
    LEFTARG = planebox, RIGHTARG = planebox, FUNCTION = planebox_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (planebox, planebox) IS 'greater than';

CREATE FUNCTION planebox_cmp(planebox, planebox) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_cmp IS 'less-equal-greater';

CREATE FUNCTION planebox_hash(planebox) RETURNS int
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_hash IS 'hash';

CREATE FUNCTION planebox_hash_extended(planebox, bigint) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planebox_hash_extended IS 'hash with a seed';

CREATE OPERATOR CLASS planebox_ops DEFAULT FOR TYPE planebox USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 planebox_cmp(planebox, planebox);
COMMENT ON OPERATOR CLASS planebox_ops USING btree IS 'order by low corner, then high';
COMMENT ON OPERATOR FAMILY planebox_ops USING btree IS 'order by low corner, then high';

CREATE OPERATOR CLASS planebox_ops DEFAULT FOR TYPE planebox USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 planebox_hash(planebox),
    FUNCTION 2 planebox_hash_extended(planebox, bigint);
COMMENT ON OPERATOR CLASS planebox_ops USING hash IS 'equality';
COMMENT ON OPERATOR FAMILY planebox_ops USING hash IS 'equality';

-- Maps

CREATE FUNCTION planemap_track(
    tbl regclass, item name, map text DEFAULT 'default', id name DEFAULT NULL,
    reach name DEFAULT NULL, layers name DEFAULT NULL, stamp name DEFAULT NULL,
    extent float8 DEFAULT NULL
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION planemap_track IS 'create a map on a planeitem column';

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

CREATE FUNCTION planemap_trigger() RETURNS trigger
    AS 'MODULE_PATHNAME' LANGUAGE c;
COMMENT ON FUNCTION planemap_trigger IS 'internal: mark a trigger as a map''s';

-- Every writer runs these, whatever the default privileges say.
GRANT EXECUTE ON FUNCTION planemap_sync, planemap_columns, planemap_trigger TO PUBLIC;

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

GRANT SELECT ON planemaps, planemap_planes TO PUBLIC;

CREATE FUNCTION planetree_session_stats(
    OUT nodes_visited bigint, OUT entries_read bigint,
    OUT shared_lock_ms float8, OUT exclusive_lock_ms float8
)
    AS 'MODULE_PATHNAME' LANGUAGE c VOLATILE PARALLEL RESTRICTED;
COMMENT ON FUNCTION planetree_session_stats IS 'the work of this session in the shared trees';

-- planeface

CREATE TYPE planeface;

CREATE FUNCTION planeface_in(cstring) RETURNS planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_in IS 'I/O';

CREATE FUNCTION planeface_out(planeface) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_out IS 'I/O';

CREATE FUNCTION planeface_recv(internal) RETURNS planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_recv IS 'I/O';

CREATE FUNCTION planeface_send(planeface) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_send IS 'I/O';

CREATE TYPE planeface (
    INPUT = planeface_in, OUTPUT = planeface_out,
    RECEIVE = planeface_recv, SEND = planeface_send,
    INTERNALLENGTH = 80, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeface IS 'a triangle: (0,0,0),(4,0,0),(0,0,3)';

CREATE FUNCTION planeface(ax float8, ay float8, az float8, bx float8, by float8, bz float8,
                          cx float8, cy float8, cz float8, two_sided bool DEFAULT true) RETURNS planeface
    AS 'MODULE_PATHNAME', 'planeface_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface(float8, float8, float8, float8, float8, float8, float8, float8, float8, bool)
    IS 'make a triangle, counter-clockwise from its front';

CREATE FUNCTION planeface_corners(face planeface,
                                  OUT ax float8, OUT ay float8, OUT az float8,
                                  OUT bx float8, OUT by float8, OUT bz float8,
                                  OUT cx float8, OUT cy float8, OUT cz float8, OUT two_sided bool)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeface_corners IS 'the arguments that make this face';

CREATE FUNCTION planeface_blocks(face planeface, a planeitem, b planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION planeface_blocks IS 'the face is in the way from a to b';

CREATE FUNCTION planeface_box(box planebox, two_sided bool DEFAULT true) RETURNS SETOF planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 12;
COMMENT ON FUNCTION planeface_box IS 'the twelve faces of a box, fronts outward';

CREATE FUNCTION planeface_wall(x1 float8, y1 float8, x2 float8, y2 float8, bottom float8, top float8,
                               two_sided bool DEFAULT true) RETURNS SETOF planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 2;
COMMENT ON FUNCTION planeface_wall IS 'the two faces of an upright rectangle';

CREATE FUNCTION planeface_from_obj(obj text, y_up bool DEFAULT true, two_sided bool DEFAULT true)
    RETURNS SETOF planeface
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10000 ROWS 10000;
COMMENT ON FUNCTION planeface_from_obj IS 'the faces in the text of a Wavefront OBJ file';

-- planebsp

CREATE TYPE planebsp;

CREATE FUNCTION planebsp_in(cstring) RETURNS planebsp
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_in IS 'I/O';

CREATE FUNCTION planebsp_out(planebsp) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_out IS 'I/O';

CREATE FUNCTION planebsp_recv(internal) RETURNS planebsp
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_recv IS 'I/O';

CREATE FUNCTION planebsp_send(planebsp) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_send IS 'I/O';

-- Not compressed, so that the cache can read a value's header cheaply.
CREATE TYPE planebsp (
    INPUT = planebsp_in, OUTPUT = planebsp_out,
    RECEIVE = planebsp_recv, SEND = planebsp_send,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = external
);
COMMENT ON TYPE planebsp IS 'a BSP tree over static faces, made by planebsp_agg';

CREATE FUNCTION planebsp_agg_transfn(internal, bigint, planeface) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_agg_transfn IS 'aggregate transition function';

CREATE FUNCTION planebsp_agg_finalfn(internal) RETURNS planebsp
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planebsp_agg_finalfn IS 'aggregate final function';

CREATE AGGREGATE planebsp_agg(id bigint, face planeface) (
    SFUNC = planebsp_agg_transfn, STYPE = internal, FINALFUNC = planebsp_agg_finalfn, PARALLEL = SAFE
);
COMMENT ON AGGREGATE planebsp_agg(bigint, planeface) IS 'build a BSP tree over faces';

CREATE FUNCTION planebsp_check(walls planebsp) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION planebsp_check IS 'true, or an error that names the fault';

CREATE FUNCTION planebsp_faces(walls planebsp) RETURNS TABLE (id bigint, face planeface)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10000;
COMMENT ON FUNCTION planebsp_faces IS 'the faces that the tree was built from';

-- Not strict: NULL walls block nothing.
CREATE FUNCTION planebsp_blocks(walls planebsp, a planeitem, b planeitem) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION planebsp_blocks IS 'some face is in the way from a to b';

CREATE FUNCTION planebsp_raycast(walls planebsp, a planeitem, b planeitem)
    RETURNS TABLE (id bigint, fraction float8, x float8, y float8, z float8, nx float8, ny float8, nz float8)
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 ROWS 1;
COMMENT ON FUNCTION planebsp_raycast IS 'the first hit on the way from a to b, if any';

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

-- Planner support

CREATE FUNCTION planeitem_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_support IS 'planner support for the predicates';

ALTER FUNCTION planeitem_within SUPPORT planeitem_support;
ALTER FUNCTION planeitem_in_box SUPPORT planeitem_support;
ALTER FUNCTION planeitem_distance SUPPORT planeitem_support;
ALTER FUNCTION planeitem_plane SUPPORT planeitem_support;

CREATE FUNCTION planeitem_in_box_sel(internal, oid, internal, int) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in_box_sel IS 'restriction selectivity of <@';

CREATE FUNCTION planeitem_in_box_joinsel(internal, oid, internal, int2, internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in_box_joinsel IS 'join selectivity of <@';

ALTER OPERATOR <@ (planeitem, planebox)
    SET (RESTRICT = planeitem_in_box_sel, JOIN = planeitem_in_box_joinsel);

CREATE FUNCTION planemap_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planemap_support IS 'row estimates for the queries';

ALTER FUNCTION planemap_scan SUPPORT planemap_support;
ALTER FUNCTION planemap_within SUPPORT planemap_support;
ALTER FUNCTION planemap_nearest SUPPORT planemap_support;
ALTER FUNCTION planemap_interest SUPPORT planemap_support;
ALTER FUNCTION planemap_pairs SUPPORT planemap_support;
ALTER FUNCTION planemap_sense SUPPORT planemap_support;

-- planeball: the form in which planeitem_within reaches an index

CREATE TYPE planeball;

CREATE FUNCTION planeball_in(cstring) RETURNS planeball
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeball_in IS 'I/O';

CREATE FUNCTION planeball_out(planeball) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeball_out IS 'I/O';

CREATE TYPE planeball (
    INPUT = planeball_in, OUTPUT = planeball_out,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeball IS 'a centre and a radius: overworld(10,20,0),30';

CREATE FUNCTION planeball(center planeitem, radius float8) RETURNS planeball
    AS 'MODULE_PATHNAME', 'planeball_construct' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeball(planeitem, float8) IS 'make a ball';

CREATE FUNCTION planeitem_in_ball_sel(internal, oid, internal, int) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_in_ball_sel IS 'restriction selectivity of <~ operator';

CREATE FUNCTION planeitem_in_ball(item planeitem, ball planeball) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE LEAKPROOF;
COMMENT ON FUNCTION planeitem_in_ball IS 'implementation of <~ operator';
CREATE OPERATOR <~ (
    LEFTARG = planeitem, RIGHTARG = planeball, FUNCTION = planeitem_in_ball,
    RESTRICT = planeitem_in_ball_sel, JOIN = contjoinsel
);
COMMENT ON OPERATOR <~ (planeitem, planeball) IS 'planeitem_within, as an index condition';

-- The GiST operator class

CREATE TYPE planeitem_gist_key;

CREATE FUNCTION planeitem_gist_key_in(cstring) RETURNS planeitem_gist_key
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_key_in IS 'I/O';

CREATE FUNCTION planeitem_gist_key_out(planeitem_gist_key) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_key_out IS 'I/O';

CREATE TYPE planeitem_gist_key (
    INPUT = planeitem_gist_key_in, OUTPUT = planeitem_gist_key_out,
    INTERNALLENGTH = variable, ALIGNMENT = double, STORAGE = plain
);
COMMENT ON TYPE planeitem_gist_key IS 'what a GiST index on planeitem stores';

CREATE FUNCTION planeitem_gist_consistent(internal, planeitem, smallint, oid, internal) RETURNS bool
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_consistent IS 'GiST support';

CREATE FUNCTION planeitem_gist_union(internal, internal) RETURNS planeitem_gist_key
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_union IS 'GiST support';

CREATE FUNCTION planeitem_gist_compress(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_compress IS 'GiST support';

CREATE FUNCTION planeitem_gist_penalty(internal, internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_penalty IS 'GiST support';

CREATE FUNCTION planeitem_gist_picksplit(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_picksplit IS 'GiST support';

CREATE FUNCTION planeitem_gist_same(planeitem_gist_key, planeitem_gist_key, internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_same IS 'GiST support';

CREATE FUNCTION planeitem_gist_distance(internal, planeitem, smallint, oid, internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_distance IS 'GiST support';

CREATE FUNCTION planeitem_gist_fetch(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_fetch IS 'GiST support';

CREATE FUNCTION planeitem_gist_sortsupport(internal) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION planeitem_gist_sortsupport IS 'GiST support';

CREATE OPERATOR CLASS planeitem_ops DEFAULT FOR TYPE planeitem USING gist AS
    OPERATOR 1 <@ (planeitem, planebox),
    OPERATOR 2 <~ (planeitem, planeball),
    OPERATOR 3 <-> (planeitem, planeitem) FOR ORDER BY pg_catalog.float_ops,
    FUNCTION 1 planeitem_gist_consistent(internal, planeitem, smallint, oid, internal),
    FUNCTION 2 planeitem_gist_union(internal, internal),
    FUNCTION 3 planeitem_gist_compress(internal),
    FUNCTION 5 planeitem_gist_penalty(internal, internal, internal),
    FUNCTION 6 planeitem_gist_picksplit(internal, internal),
    FUNCTION 7 planeitem_gist_same(planeitem_gist_key, planeitem_gist_key, internal),
    FUNCTION 8 planeitem_gist_distance(internal, planeitem, smallint, oid, internal),
    FUNCTION 9 planeitem_gist_fetch(internal),
    FUNCTION 11 planeitem_gist_sortsupport(internal),
    STORAGE planeitem_gist_key;
COMMENT ON OPERATOR CLASS planeitem_ops USING gist IS 'planeitem_within, <@ and ORDER BY <->';
COMMENT ON OPERATOR FAMILY planeitem_ops USING gist IS 'planeitem_within, <@ and ORDER BY <->';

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

