-- The arguments of planemap_track, and the life of a map.
\pset format unaligned
\pset tuples_only on

CREATE DOMAIN place AS planeitem;
CREATE TABLE e (
    id int PRIMARY KEY, pos planeitem, home place, name text, spot point, hp real,
    serial smallint NOT NULL UNIQUE, loose int UNIQUE, repeated int NOT NULL, partial int NOT NULL
);
CREATE UNIQUE INDEX ON e (partial) WHERE partial > 0;
CREATE UNIQUE INDEX ON e (repeated, id);
CREATE VIEW v AS SELECT id, pos FROM e;
INSERT INTO e VALUES (1, 'w(1,0,0)', 'w(50,0,0)', 'orc', '(0,0)', 2.5, 77, 1, 1, 1);

CREATE FUNCTION try(arguments text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    EXECUTE format('SELECT planemap_track(%s)', arguments);
    RETURN 'tracked';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN rtrim(format('%s %s. %s', SQLSTATE, SQLERRM, detail));
END $$;

SELECT arguments, try(arguments) FROM (VALUES
    ($$NULL, 'pos'$$), ($$'e', NULL$$), ($$0, 'pos'$$), ($$'v', 'pos'$$), ($$'e_pkey', 'pos'$$),
    ($$'e', 'Pos'$$), ($$'e', 'ctid'$$), ($$'e', 'spot'$$),
    ($$'e', 'pos', NULL$$), ($$'e', 'pos', ''$$), ($$'e', 'pos', repeat('m', 64)$$),
    ($$'e', 'pos', id => 'none'$$), ($$'e', 'pos', id => 'name'$$), ($$'e', 'pos', id => 'loose'$$),
    ($$'e', 'pos', id => 'repeated'$$), ($$'e', 'pos', id => 'partial'$$),
    ($$'e', 'pos', reach => 'name'$$), ($$'e', 'pos', layers => 'hp'$$), ($$'e', 'pos', stamp => 'hp'$$),
    ($$'e', 'pos', extent => 0$$), ($$'e', 'pos', extent => -1$$),
    ($$'e', 'pos', extent => 'NaN'$$), ($$'e', 'pos', extent => 'Infinity'$$),
    ($$'e', 'pos'$$), ($$'e', 'home'$$)) v (arguments);

-- Several maps on one table: another id, a domain, one column in many roles, odd names
SELECT planemap_track('e', 'home', 'it''s "home"; --', id => 'serial', reach => 'hp'),
       planemap_track('e', 'pos', repeat('m', 63), reach => 'id', layers => 'id', stamp => 'id', extent => 1e308),
       planemap_track('e', 'pos', repeat('m', 62) || 'n', extent => 1e-100);
SELECT map, state FROM planemaps ORDER BY map;
UPDATE e SET pos = 'w(2,0,0)', home = 'w(60,0,0)';
SELECT map, s.* FROM planemaps, planemap_sense('w(0,0,0)', 57.5, map) s ORDER BY map;

-- A name is unique in its schema, and found through search_path.
CREATE SCHEMA other;
CREATE TABLE other.e (id bigint PRIMARY KEY, pos planeitem);
CREATE TABLE f (LIKE other.e INCLUDING ALL);
INSERT INTO other.e VALUES (9223372036854775807, 'w(0,0,0)');
SELECT try($$'f', 'pos'$$), try($$'other.e', 'pos'$$);
SELECT id FROM planemap_nearest('w(0,0,0)');
SET search_path = other, public;
SELECT id FROM planemap_nearest('w(0,0,0)');
SELECT planemap_untrack();
SELECT id FROM planemap_nearest('w(0,0,0)');
RESET search_path;

SELECT count(planemap_untrack(map)) FROM planemaps;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'e'::regclass;
SELECT planemap_untrack();
\set VERBOSITY sqlstate
SELECT planemap_rebuild();
SELECT planemap_check();
SELECT planemap_untrack(NULL);
\set VERBOSITY default

-- With a UUID key the map serves plain SQL only, unless an id is named.
CREATE TABLE u (key uuid PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY UNIQUE, pos planeitem);
SELECT planemap_track('u', 'pos'), planemap_track('u', 'pos', 'numbered', id => 'n');
INSERT INTO u (key, pos) SELECT md5(i::text)::uuid, planeitem('w', i, 0) FROM generate_series(1, 100) i;
SELECT map, state, items FROM planemaps ORDER BY map;
SELECT count(*) FROM planemap_check();
SELECT key FROM u WHERE planeitem_within(pos, 'w(1,0,0)', 0);
SELECT * FROM planemap_within('w(1,0,0)', 0);
\echo :LAST_ERROR_SQLSTATE
SELECT * FROM planemap_within('w(1,0,0)', 0, 'numbered');

DROP FUNCTION try;
DROP VIEW v;
DROP TABLE e, f, u, other.e;
DROP SCHEMA other;
DROP DOMAIN place;
