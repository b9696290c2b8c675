-- The options of the query functions, and what NULL, NaN and negative arguments do.
\pset format unaligned
\pset tuples_only on

CREATE TABLE e (id int PRIMARY KEY, pos planeitem, reach numeric, layers smallint, stamp bigint);
INSERT INTO e VALUES
    (5, 'w(0,0,0)', NULL, 1, 10), (4, 'w(3,0,0)', 'NaN', 2, 20), (3, 'w(0,4,0)', -9, 3, NULL),
    (2, 'w(0,0,12)', 2.5, NULL, 30), (1, 'w(20,0,0)', 15, -32768, 40),
    (6, 'nowhere(0,0,0)', 0, 1, 0), (7, 'W(0,0,0)', 0, 1, 0), (8, NULL, 100, 1, 0);
SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp'),
       planemap_track('e', 'pos', 'bare');

-- A call's rows on one line, in its own order or sorted; or else its error.  Calls of originals are noted.
CREATE TABLE asked (call text, sort bool, result text);
CREATE FUNCTION run(call text, sort bool DEFAULT false) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    BEGIN
        EXECUTE format('SELECT coalesce(string_agg(f::text, '' '' %s), ''no rows'') FROM planemap_%s f',
                       CASE WHEN sort THEN 'ORDER BY f' END, call) INTO result;
    EXCEPTION WHEN OTHERS THEN
        result = SQLSTATE || ' ' || SQLERRM;
    END;
    INSERT INTO asked SELECT call, sort, result WHERE call !~ '^\w+_at\(';
    RETURN result;
END $$;

-- scan and ids
SELECT options, run(format('scan(%s)', options)), run(format('ids(%s)', options)) FROM (VALUES
    ($$'w', '(0,0),(3,4)', sorted => true$$),
    ($$'w', box '(0,0),(3,0)', sorted => true$$),
    ($$'w', '(0,0,0),(30,4,0)', sorted => true, mask => 2$$),
    ($$'w', '(0,0,0),(30,4,0)', mask => 1::bigint << 63$$),
    ($$'w', '(0,0),(3,4)', mask => 0$$),
    ($$'w', '(0,0,0),(3,4,0)', sorted => true, exclude => 4$$),
    ($$'w', '(0,0,0),(3,4,0)', sorted => true, special => 5$$),
    ($$'w', '(0,0,0),(3,0,0)', sorted => true, special => 99$$),
    ($$'w', '(0,0,0),(3,0,0)', mask => 2, special => 5$$),
    ($$'w', '(0,0,0),(3,0,0)', exclude => 5, special => 5$$),
    ($$'w', '(1,0),(3,0)', 'default', NULL, NULL, NULL, NULL, NULL$$),
    ($$'nowhere', '(0,0),(1,1)'$$),
    ($$'nowhere', '(0,0),(1,1)', omit_nowhere => true$$),
    ($$'nowhere', '(0,0),(1,1)', omit_nowhere => true, special => 6$$),
    ($$'W', '(0,0),(1,1)', omit_nowhere => true$$),
    ($$'', '(0,0),(1,1)'$$),
    ($$repeat('w', 257), '(0,0),(1,1)'$$),
    ($$NULL, '(0,0),(1,1)', special => 5$$),
    ($$'w', NULL, special => 5$$),
    ($$'w', planebox(0, 0, 0, 1, 1, 'NaN')$$)) v (options);

-- In no promised order
SELECT call, run(call, true) FROM (VALUES
    ($$within('w(0,0,0)', 3)$$),
    ($$within('w(0,0,0)', 0, flat => true)$$),
    ($$within('w(0,0,0)', 'Infinity', mask => 1, exclude => 5, flat => NULL)$$),
    ($$sense('w(0,0,0)', 3)$$),
    ($$sense('w(0,0,0)', 9.5, exclude => 5, walls => NULL, height => NULL)$$),
    ($$sense('w(0,0,0)', 9.5, 'bare')$$),
    ($$sense('w(5,0,0)', 0)$$),
    ($$sense('w(0,0,0)', 1, height => 'NaN')$$),
    ($$pairs('w', 2)$$),
    ($$pairs('w', 4, 'bare', flat => NULL)$$),
    ($$pairs('w', 0, flat => true)$$),
    ($$pairs('w', 5, mask => 3, exclude => 5)$$),
    ($$interest('w(0,0,0)', 3, NULL)$$),
    ($$interest('w(0,0,0)', 3, '{{5,NULL},{5,8},{8,NULL}}')$$),
    ($$interest('w(0,0,0)', 0, '{3,4}', leave_radius => 3)$$),
    ($$interest('w(0,0,0)', 12, '{3,4,5,2}', since => 20)$$),
    ($$interest('w(0,0,0)', 4, '{}', since => 99)$$),
    ($$interest('w(0,0,0)', 4, '{3,4,5}', mask => 1, exclude => 5)$$),
    ($$interest('w(0,0,0)', 0, '{2}', flat => true)$$),
    ($$interest('void(0,0,0)', 9, '{5}')$$),
    ($$interest('w(0,0,0)', 3, '{}', leave_radius => 2.9)$$),
    ($$interest('w(0,0,0)', 3, '{}', leave_radius => 'NaN')$$),
    ($$interest('w(0,0,0)', 3, '{}', 'bare', since => 1)$$)) v (call);

-- In order
SELECT call, run(call) FROM (VALUES
    ($$nearest('w(2,0,0)')$$),
    ($$nearest('w(0,0,0)', 2147483647)$$),
    ($$nearest('w(0,0,0)', 1, mask => 1, exclude => 5)$$),
    ($$nearest('w(0,0,0)', 2, flat => true)$$),
    ($$nearest('w(0,0,0)', 9, max_distance => 3)$$),
    ($$nearest('void(0,0,0)', 9)$$),
    ($$nearest('w(0,0,0)', 0)$$),
    ($$nearest('w(0,0,0)', NULL)$$),
    ($$nearest('w(0,0,0)', -1)$$),
    ($$nearest('w(0,0,0)', 1, max_distance => -1)$$),
    ($$nearest('w(0,0,0)', 1, max_distance => 'NaN')$$),
    ($$nearest(NULL)$$),
    ($$sweep('w(-10,0,0)', 'w(10,0,0)')$$),
    ($$sweep('w(10,0,0)', 'w(-10,0,0)', 1, 'bare')$$),
    ($$sweep('w(-10,0,0)', 'w(10,0,0)', mask => 3, exclude => 5)$$),
    ($$sweep('w(0,0,0)', 'w(0,0,0)', 3)$$),
    ($$sweep('w(-1,-14,13)', 'w(1,14,13)', 13, 'bare', exclude => 2)$$),
    ($$sweep('w(0,0,0)', 'W(1,0,0)')$$),
    ($$sweep('w(0,0,0)', NULL)$$)) v (call);

-- The rules that all share: for each, the distinct results and how many functions gave them.
CREATE TABLE calls (call text, has_radius bool);
INSERT INTO calls VALUES
    ($$scan(%1$L, '(0,0),(9,9)'%4$s)$$, false), ($$nearest(%2$L%4$s)$$, false),
    ($$within(%2$L, %3$L%4$s)$$, true), ($$sense(%2$L, %3$L%4$s)$$, true),
    ($$interest(%2$L, %3$L, '{1}'%4$s)$$, true), ($$pairs(%1$L, %3$L%4$s)$$, true),
    ($$sweep(%2$L, 'w(1,1,1)', %3$L%4$s)$$, true);
SELECT rule, run(format(call, plane, plane || '(0,0,0)', radius, options)), count(*)
  FROM calls, (VALUES
    ('NULL place', NULL, '1', ''), ('NULL radius', 'w', NULL, ''),
    ('negative radius', 'w', '-1e-9', ''), ('NaN radius', 'w', 'NaN', ''),
    ('NULL map', 'w', '1', ', map => NULL'), ('unknown map', 'w', '1', ', map => ''Default'''),
    ('unknown map, NULL place', NULL, '1', ', map => '''''),
    ('mask without layers', 'w', '1', ', map => ''bare'', mask => 1')) v (rule, plane, radius, options)
 WHERE has_radius OR rule NOT LIKE '%radius'
 GROUP BY 1, 2 ORDER BY 1, 2;

-- Each call above has the same result from the twin, at any time on these maps, and at time 2 on
-- motions that pass through the same places then.
CREATE SCHEMA moving;
CREATE TABLE moving.e (LIKE e INCLUDING ALL);
ALTER TABLE moving.e ALTER pos TYPE planemotion;
INSERT INTO moving.e
SELECT id, planemotion(planeitem_move(pos, -64, 32), planeitem_move(pos, 64, -32), 0, 4), reach, layers, stamp FROM e;
SELECT planemap_track('moving.e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp'),
       planemap_track('moving.e', 'pos', 'bare');
CREATE FUNCTION twins_that_differ(at text, path text, OUT calls bigint, OUT differ text) LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM set_config('search_path', path, true);
    SELECT count(*), string_agg(call, ', ') FILTER (
               WHERE run(regexp_replace(call, '\(', format('_at(%L, ', at)), sort) <> result)
      INTO calls, differ FROM asked WHERE call NOT LIKE 'interest%';
END $$;
SELECT at, path, t.*
  FROM (VALUES ('0', 'public'), (NULL, 'public'), ('NaN', 'public'), ('-Infinity', 'public'), ('2', 'moving, public')) v (at, path),
       twins_that_differ(at, path) t;

-- A twin refuses NaN, and finds no motion at a NULL time.
SET search_path = moving, public;
SELECT at, run(format(call, at)), count(*)
  FROM unnest('{NaN,NULL}'::float8[]) at, unnest(ARRAY[
    $$scan_at(%L, 'w', '(-99,-99),(99,99)')$$, $$ids_at(%L, 'w', '(-99,-99),(99,99)')$$,
    $$within_at(%L, 'w(0,0)', 999)$$, $$nearest_at(%L, 'w(0,0)')$$, $$sense_at(%L, 'w(0,0)', 999)$$,
    $$sweep_at(%L, 'w(0,0)', 'w(1,0)', 999)$$, $$pairs_at(%L, 'w', 999)$$]) call
 GROUP BY 1, 2 ORDER BY 1, 2;
RESET search_path;
DROP TABLE moving.e;
DROP SCHEMA moving;

-- One call site serves changing maps and options, in FROM and in the select list.
SELECT map, mask, ARRAY(SELECT id FROM planemap_sense('w(5,0,0)', 2, map, mask) ORDER BY id)
  FROM (VALUES ('default', NULL), ('bare', NULL), ('default', 2), ('bare', NULL)) v (map, mask);
SELECT k, planemap_nearest('w(0,0,0)', k) FROM unnest('{1,0,2}'::int[]) k;
SELECT planemap_interest('w(0,0,0)', 0, known) FROM (VALUES ('{}'::bigint[]), ('{5}')) v (known);
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT id FROM planemap_nearest('w(0,0,0)', 3);
FETCH LAST c;
FETCH BACKWARD 2 c;
COMMIT;

-- Ids whose halves are equal, in a result too large for work_mem
SET work_mem = '64kB';
SELECT event, count(*)
  FROM planemap_interest('w(0,0,0)', 0, ARRAY(SELECT i << 32 | i FROM generate_series(1::bigint, 100000) i))
 GROUP BY 1 ORDER BY 1;
RESET work_mem;

-- Repeats and NULLs in known take no memory.  The subquery runs before the call's is freed.
SELECT id, event, (SELECT sum(total_bytes) < 4e6 FROM pg_backend_memory_contexts WHERE name = 'ExprContext')
  FROM array_cat(array_fill(7::bigint, '{200000}'), array_fill(NULL::bigint, '{200000}')) known,
       planemap_interest('void(0,0,0)', 0, known);

SELECT map, scans > 0, fallback_scans FROM planemaps ORDER BY map;
DROP FUNCTION run, twins_that_differ;
DROP TABLE e, calls, asked;
