-- The ways to name a map.  Each table has one row, whose id tells which was found.
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

CREATE PROCEDURE make(id int, schema text, map text) LANGUAGE plpgsql AS $$
DECLARE
    tbl text = format('%I.t%s', schema, id);
BEGIN
    EXECUTE format('CREATE TABLE %s (id int PRIMARY KEY, pos public.planeitem)', tbl);
    EXECUTE format('INSERT INTO %s VALUES (%s, ''w(0,0,0)'')', tbl, id);
    PERFORM public.planemap_define(tbl, 'pos', map);
END $$;
CREATE FUNCTION which(map text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT id FROM public.planemap_nearest('w(0,0,0)', 1, map));
EXCEPTION WHEN OTHERS THEN
    RETURN format('%s %s', SQLSTATE, SQLERRM);
END $$;
CREATE SCHEMA game;
CREATE SCHEMA "Big World";
CREATE SCHEMA "v1.2";
CREATE SCHEMA "a""b";
CALL make(1, 'game', 'mobs');
CALL make(2, 'game', 'Mobs');
CALL make(3, 'Big World', 'mobs');
CALL make(4, 'v1.2', 'red.team');
CALL make(5, 'a"b', 'c"d');
CALL make(6, 'game', 'default');

-- A schema may be written as in SQL, or as it stands.  A map's name keeps its case.
SELECT name, which(name) FROM unnest(ARRAY[
    'game.mobs', 'GAME.mobs', '"game".mobs', 'game."mobs"', 'game.Mobs', '"game"."Mobs"', 'game.default',
    'Big World.mobs', '"Big World".mobs', 'v1.2.red.team', '"v1.2"."red.team"', 'a"b.c"d', '"a""b"."c""d"',
    'mobs', 'game.MOBS', '"GAME".mobs', 'none.mobs', 'game.', '.mobs', '.', '"game.mobs"', '"game"".mobs', '"".""']) name;
SELECT left(which(repeat('a.', 100000)), 5), left(which(repeat('g', 200) || '.mobs'), 5);
SELECT bool_and(tbl::text LIKE '%.t' || which(format('%I.%I', schema, map))),
       bool_and(tbl::text LIKE '%.t' || which(schema || '.' || map)) FROM planemap_definitions;
SELECT bool_and(scans > 0 AND fallback_scans = 0) AS used_trees FROM planemaps;

-- One call site follows a name that changes from row to row.
SELECT name, id FROM unnest('{game.mobs,Big World.mobs,game.mobs}'::text[]) name, planemap_nearest('w(0,0,0)', 1, name);

-- Every function takes such a name, and so does the planner's estimate.
SELECT planemap_rebuild('game.mobs'), planemap_outliers('w', 'game.mobs'), (SELECT count(*) FROM planemap_check('game.mobs'));
INSERT INTO game.t6 SELECT i, planeitem('w', i, 0) FROM generate_series(7, 500) i;
CREATE FUNCTION estimate(map text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE format('EXPLAIN (FORMAT json) SELECT * FROM planemap_within(''w(0,0,0)'', 300, %L)', map) INTO plan;
    RETURN plan->0->'Plan'->>'Plan Rows';
END $$;
SET search_path = game, public;
SELECT which('default'), estimate('game.default') = estimate('default'), estimate('default') <> estimate('none');
RESET search_path;
SELECT planemap_untrack('game.default');
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'game.t6'::regclass;

-- Creating a map never splits its name, and a map's own name is found first.
CALL make(7, 'public', 'game.mobs');
SELECT schema, map FROM planemap_definitions WHERE tbl = 't7'::regclass;
SELECT which('game.mobs'), which('"game".mobs'), which('public.game.mobs');

-- A spelling with two meanings finds neither.
CREATE SCHEMA "Game";
CALL make(8, 'Game', 'Mobs');
SELECT id FROM planemap_nearest('w(0,0,0)', 1, 'Game.Mobs');
SELECT which('"Game".Mobs'), which('game.Mobs');

-- With no user schema in search_path, a name that only one map has finds it.
SET search_path = '';
SELECT name, public.which(name) FROM unnest('{red.team,game.mobs,game.Mobs,mobs,none}'::text[]) name;
SET search_path = pg_catalog, pg_temp;
SELECT public.which('red.team');
SET search_path = missing;
SELECT public.which('red.team'), public.which('v1.2.red.team');
RESET search_path;
CREATE FUNCTION sealed() RETURNS bigint SET search_path = '' LANGUAGE sql AS
    $$ SELECT id FROM public.planemap_nearest('w(0,0,0)', 1, 'red.team') $$;
SELECT sealed(), which('red.team');

-- From version 17 on, a materialized view is filled under such a search_path.
CREATE MATERIALIZED VIEW nearby AS SELECT id FROM planemap_within('w(0,0,0)', 1, 'game.mobs');
INSERT INTO t7 VALUES (70, 'w(1,0,0)');
REFRESH MATERIALIZED VIEW nearby;
SELECT id FROM nearby ORDER BY id;
DROP MATERIALIZED VIEW nearby;
DROP TABLE t7;

-- Either way of reaching into a schema needs USAGE on it.
CREATE ROLE regress_planetree_user;
GRANT SELECT ON game.t1, "v1.2".t4 TO regress_planetree_user;
SET ROLE regress_planetree_user;
SELECT which('game.mobs');
SELECT sealed();
RESET ROLE;
GRANT USAGE ON SCHEMA game TO regress_planetree_user;
GRANT CREATE, USAGE ON SCHEMA "Game" TO regress_planetree_user;
SET ROLE regress_planetree_user;
SELECT which('game.mobs'), which('game.Mobs');

-- Another role's map cannot pose as a qualified name, from outside the path or
-- from a temporary schema.
CALL make(9, 'Game', 'game.mobs');
SET search_path = '';
SELECT public.which('game.mobs');
DROP TABLE "Game".t9;
CALL public.make(10, 'pg_temp', 'game.mobs');
SELECT public.which('game.mobs'), public.which('pg_temp.game.mobs');
DROP TABLE t10;
RESET search_path;
RESET ROLE;

-- A temporary table's map comes first, unless search_path puts it later.
CALL make(11, 'pg_temp', 'mobs');
SET search_path = game, public;
SELECT which('mobs');
SET search_path = game, pg_temp, public;
SELECT which('mobs');
SET search_path = public, pg_temp, game;
SELECT which('mobs');
RESET search_path;
DROP TABLE t11;

SET client_min_messages = warning;
DROP SCHEMA game, "Game", "Big World", "v1.2", "a""b" CASCADE;
DROP ROLE regress_planetree_user;
DROP ROUTINE make, which, estimate, sealed;
