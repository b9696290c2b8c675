-- Every query function equals its plain definition, from the trees and from the table.
\set ECHO none
\i test/lib/oracle.sql
\set ECHO all
SET jit = off;

CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem, reach float8, layers bigint, stamp int);
CREATE TABLE terrain (plane text, centre float8, size float8, height float8, grain int, strays float8);
INSERT INTO terrain VALUES
    ('cube',    0,   1000,   1, 1000000, 0),
    ('flat',    0,   50000,  0, 1000000, 0),
    ('lattice', 0,   4,      1, 4,       0),
    ('piles',   7,   100,    0, 1,       0.05),
    ('strays',  0,   100,    1, 1000,    0.1),
    ('far',     1e9, 0.01,   1, 1000000, 0),
    ('tiny',    0,   1e-155, 1, 1000,    0),
    ('vast',    0,   1e150,  1, 1000,    0);

CREATE FUNCTION offset_of(t terrain, id bigint, seed text) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN round((2 * oracle.draw(id, seed) - 1) * t.grain) / t.grain * t.size
       * CASE WHEN oracle.draw(id, seed || 'stray') < t.strays THEN 1e6 ELSE 1 END;

CREATE FUNCTION rows_of(seed text, first int, last int) RETURNS SETOF e LANGUAGE sql STABLE AS $$
    SELECT id, CASE WHEN oracle.draw(id, seed || 'null') > 0.02 THEN
               planeitem(plane, centre + offset_of(t, id, seed || 'x'), centre + offset_of(t, id, seed || 'y'),
                         centre + height * offset_of(t, id, seed || 'z')) END,
           size * oracle.pick(id, seed || 'reach', '{NULL,NaN,-1,0,0,0.001,0.02,0.1}'::float8[])
                * CASE WHEN id % 97 = 0 THEN 100 ELSE 1 END,
           oracle.pick(id, seed || 'layers', '{NULL,0,1,2,3,4,-1}'::bigint[]),
           oracle.pick(id, seed || 'stamp', '{NULL,0,5,6}'::int[])
      FROM generate_series(first, last) id
      JOIN terrain t ON plane = oracle.pick(id, seed, (SELECT array_agg(plane ORDER BY plane) FROM terrain))
$$;

-- Planes that grow from empty
SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp');
SELECT state, items FROM planemaps;
INSERT INTO e SELECT * FROM rows_of('seed 1', 1, 1600);
CALL oracle.ask('seed 2', 10);
TABLE oracle.verdict;

-- Rows change planes, go and come: seen by their own transaction, then undone.
BEGIN;
UPDATE e SET (pos, reach, layers, stamp) = (r.pos, r.reach, r.layers, r.stamp)
  FROM rows_of('seed 3', 1, 900) r WHERE r.id = e.id;
DELETE FROM e WHERE id % 5 = 0;
INSERT INTO e SELECT * FROM rows_of('seed 4', 2001, 2400);
CALL oracle.ask('seed 5', 10);
TABLE oracle.verdict;
ROLLBACK;
TABLE oracle.verdict;

UPDATE e SET (pos, reach, layers, stamp) = (r.pos, r.reach, r.layers, r.stamp)
  FROM rows_of('seed 6', 500, 1600) r WHERE r.id = e.id;
CALL oracle.ask('seed 7', 10);
TABLE oracle.verdict;
SELECT planemap_rebuild();
TABLE oracle.verdict;
SELECT scans > 2000 AS from_trees, fallback_scans, (SELECT count(*) FROM planemap_check()) AS faults
  FROM planemaps;

-- A fixed extent, which most planes overflow or hardly use
SELECT planemap_untrack();
SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp', extent => 64);
TABLE oracle.verdict;
SELECT scans >= (SELECT count(*) FROM oracle.question) AS from_trees, fallback_scans FROM planemaps;

-- SERIALIZABLE reads the table: only the likely rows for a snapshot's first call,
-- and all of it when calls keep coming.
SET default_transaction_isolation = serializable;
CALL oracle.ask_one_at_a_time();
TABLE oracle.verdict;
CREATE INDEX ON e USING gist (pos);
SET enable_seqscan = off;
CALL oracle.ask_one_at_a_time();
TABLE oracle.verdict;
RESET ALL;
SELECT fallback_scans >= 4 * (SELECT count(*) FROM oracle.question) AS from_table FROM planemaps;

SET client_min_messages = warning;
DROP SCHEMA oracle CASCADE;
DROP TABLE e, terrain CASCADE;
