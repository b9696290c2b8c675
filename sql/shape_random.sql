-- The queries by shape equal their plain definitions, from the trees and from the table.
\set ECHO none
\i test/lib/shape_oracle.sql
\set ECHO all
SET jit = off;
SELECT FROM setseed(0.25);

-- On the lattice, many rows lie on surfaces and at equal distances.
CREATE FUNCTION place(id bigint) RETURNS planeitem LANGUAGE sql
RETURN CASE id % 3
    WHEN 0 THEN shapes.near('open(0,0)', 100)
    WHEN 1 THEN planeitem('lattice', floor(random() * 12), floor(random() * 12), floor(random() * 3))
    ELSE shapes.near('far(1e9,-1e9,1e9)', CASE WHEN random() < 0.05 THEN 1e5 ELSE 10 END) END;

-- Still rows, short steps, and routes with jumps and loops
CREATE FUNCTION way(id bigint) RETURNS planemotion LANGUAGE sql
RETURN CASE floor(random() * 4)
    WHEN 0 THEN place(id)::planemotion
    WHEN 1 THEN (SELECT planemotion(a, shapes.near(a, 3), id % 20, id % 20 + 5) FROM place(id) a)
    ELSE planemotion_through(ARRAY[place(id), place(id), place(id), place(id)],
                             ARRAY[id % 5, 5, 5 + id % 2 * 3, 9 + id % 17], random() < 0.5) END;

CREATE VIEW drawn AS
SELECT id::bigint, shapes.pick('{NULL,NaN,-1,0,0.5,1,1,2}'::float8[]) * CASE WHEN id % 97 = 0 THEN 50 ELSE 1 END AS reach,
       shapes.pick('{NULL,0,1,2,3,4,-1}'::bigint[]) AS layers, shapes.pick('{NULL,0,5,6}'::int[]) AS stamp
  FROM generate_series(1, 1200) id;
\set track 'SELECT FROM planemap_track(''e'', ''pos'', reach => ''reach'', layers => ''layers'', stamp => ''stamp'')'
\set sources 'SELECT map, scans > 0 AS from_trees, fallback_scans > 0 AS from_table FROM planemaps ORDER BY map'
SET search_path = public, shapes;

-- Items.  The later changes go into trees that are already built.
CREATE TABLE e AS SELECT *, place(id) AS pos FROM drawn;
ALTER TABLE e ADD PRIMARY KEY (id);
:track;
SELECT count(*) FROM planemaps WHERE state = 'ready';
UPDATE e SET pos = CASE WHEN id % 50 > 0 THEN place(id + 1) END WHERE id % 5 = 0;
CALL shapes.ask(40);
TABLE shapes.verdict;
:sources;
BEGIN ISOLATION LEVEL SERIALIZABLE;
TABLE shapes.verdict;
COMMIT;
:sources;
DROP TABLE e;

-- Motions, in two partitions
CREATE TABLE e (LIKE drawn, pos planemotion, PRIMARY KEY (id)) PARTITION BY RANGE (id);
CREATE TABLE e_low PARTITION OF e FOR VALUES FROM (0) TO (300);
CREATE TABLE e_high PARTITION OF e DEFAULT;
INSERT INTO e SELECT *, way(id) FROM drawn;
:track;
SELECT count(*) > 0 AS ready FROM planemaps WHERE state = 'ready';
UPDATE e SET pos = CASE WHEN id % 50 > 0 THEN way(id + 1) END WHERE id % 5 = 0;
CALL shapes.ask(40);
TABLE shapes.verdict;
:sources;
BEGIN ISOLATION LEVEL SERIALIZABLE;
TABLE shapes.verdict;
COMMIT;
:sources;

SET client_min_messages = warning;
DROP TABLE e;
DROP SCHEMA shapes CASCADE;
