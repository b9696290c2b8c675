-- The tables of docs/paths.md: meshes, the quality of paths, and their cost beside Detour.
\set ON_ERROR_STOP on
\pset tuples_only on
\pset format unaligned
\ir levels.sql

-- This backend's CPU time in microseconds.  Linux counts it when the process stops running.
CREATE FUNCTION cpu_time() RETURNS float8 LANGUAGE sql AS $$
    SELECT pg_sleep(0.001);
    SELECT split_part(pg_read_file('/proc/self/schedstat', 0, 100), ' ', 1)::float8 / 1000
$$;

CREATE FUNCTION build_seconds(l levels) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    start float8 = cpu_time();
BEGIN
    l.nav = planenav_build(l.walls, l.radius, l.headroom, l.climb, cell => l.cell);
    RETURN (cpu_time() - start) / 1e6;
END $$;

\echo '| level | faces | radius, headroom, climb | cell | build | stored | triangles |'
\echo '|---|--:|---|--:|--:|--:|--:|'
SELECT format('| %s | %s | %s, %s, %s | %s | %s s | %s | %s |', name,
              to_char((SELECT count(*) FROM planebsp_faces(walls)), 'FM999,999'), radius, headroom, climb,
              round(cell::numeric, 2), round(build_seconds(levels), 2), pg_size_pretty(pg_column_size(nav)::bigint),
              to_char((SELECT count(*) FROM planenav_faces(nav)), 'FM999,999'))
  FROM levels ORDER BY name;

\echo
\echo '| level | complete, partial, off mesh | status as Detour''s | legs blocked | from the ground: mean, worst | `climb + cell` | least clearance |'
\echo '|---|---|--:|--:|--:|--:|--:|'
SELECT format('| %s | %s | %s | %s of %s | %s, %s | %s | %s |', name, statuses, same, blocked, to_char(legs, 'FM999,999'),
              round(mean_gap::numeric, 3), round(worst_gap::numeric, 2), round(allowed::numeric, 2),
              round(clearance::numeric, 2))
  FROM quality
  JOIN (SELECT name, to_char(count(*) FILTER (WHERE p.status = d.status), 'FM9,999') AS same,
               concat_ws(', ', count(*) FILTER (WHERE p.status = 'complete'), count(*) FILTER (WHERE p.status = 'partial'),
                         count(*) FILTER (WHERE p.status = 'off_mesh')) AS statuses
          FROM paths p JOIN detour d USING (name, n) GROUP BY name) s USING (name)
 ORDER BY name;

\echo
\echo '| level | longer than the shortest: mean | 95th percentile | worst | Detour alone: mean | 95th percentile | worst |'
\echo '|---|--:|--:|--:|--:|--:|--:|'
SELECT format('| %s | %s |', name, string_agg(figures, ' | ' ORDER BY who))
  FROM (SELECT name, who, format('%s%% | %s%% | %s%%', round(avg(excess)::numeric, 1),
                                 round(percentile_cont(0.95) WITHIN GROUP (ORDER BY excess)::numeric, 1),
                                 round(max(excess)::numeric)) AS figures
          FROM detour JOIN (SELECT name, n, sum(flat_length) AS ours FROM legs GROUP BY name, n) l USING (name, n),
               LATERAL (VALUES (1, ours), (2, flat_length)) v (who, length),
               LATERAL (SELECT 100 * (length / least(shortest, ours, flat_length) - 1)) e (excess)
         WHERE status = 'complete' AND shortest > 0 GROUP BY name, who) f
 GROUP BY name ORDER BY name;

-- The time of a whole query, for each row of the requests.
CREATE FUNCTION sql_time(level text, call text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    start float8 = cpu_time();
    calls bigint;
BEGIN
    EXECUTE format('SELECT count(*) + 0 * count(%s) FROM levels JOIN requests USING (name), generate_series(1, 5)
                     WHERE name = $1', call) INTO calls USING level;
    RETURN (cpu_time() - start) / calls;
END $$;

CREATE TABLE times (name text, kind text, sql float8, detour float8, nearest float8, random float8);
CREATE PROCEDURE race(kind text) LANGUAGE sql AS $$
    INSERT INTO times
    SELECT name, kind, sql_time(name, 'planenav_path(nav, a, b, max_distance, radius)'),
           (SELECT direct(name, 'time', '5'))::float8,
           sql_time(name, 'planenav_nearest(nav, a, max_distance, radius)'),
           sql_time(name, 'planenav_random(nav, a, 20 * radius, n, radius)')
      FROM levels, generate_series(1, 7)
$$;
ANALYZE;
CALL race('all');

-- Detour searches a whole island before it gives up, which flatters us.
DELETE FROM requests r USING paths p WHERE (r.name, r.n) = (p.name, p.n) AND status <> 'complete';
CALL race('complete');

-- Here the cost of a call from SQL weighs most.
UPDATE requests r SET b = planenav_random(nav, a, 20 * radius, n, radius) FROM levels l WHERE r.name = l.name;
CALL race('short');

\echo
\echo '| level | requests | `planenav_path` | Detour alone | ratio |'
\echo '|---|---|--:|--:|--:|'
SELECT format('| %s | %s | %s µs | %s µs | %s |', name, kind, round(min(sql)::numeric, 1), round(min(detour)::numeric, 1),
              round((min(sql) / min(detour))::numeric, 2))
  FROM times GROUP BY name, kind ORDER BY name, kind;

\echo
\echo '| level | `planenav_nearest` | `planenav_random` |'
\echo '|---|--:|--:|'
SELECT format('| %s | %s µs | %s µs |', name, round(min(nearest)::numeric, 1), round(min(random)::numeric, 1))
  FROM times WHERE kind = 'all' GROUP BY name ORDER BY name;
