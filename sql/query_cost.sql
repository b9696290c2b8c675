-- What maps cost, in bytes and in nodes and entries visited; never in time.
CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem, reach float8, layers int)
    WITH (autovacuum_enabled = off);

-- The work of a call, and how many rows it gave
CREATE FUNCTION cost(call text, OUT rows bigint, OUT nodes bigint, OUT entries bigint) LANGUAGE plpgsql AS $$
DECLARE
    before record := planetree_session_stats();
BEGIN
    EXECUTE 'SELECT count(*) FROM planemap_' || call INTO rows;
    SELECT nodes_visited - before.nodes_visited, entries_read - before.entries_read
      INTO nodes, entries FROM planetree_session_stats();
END $$;

-- Old versions stay while anyone, such as autovacuum, could still see them.
CREATE PROCEDURE outlast_snapshots() LANGUAGE plpgsql AS $$
BEGIN
    FOR attempt IN 1..6000 LOOP
        PERFORM pg_stat_clear_snapshot();
        IF NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid <> pg_backend_pid()
                          AND (backend_xid IS NOT NULL OR datname = current_database() AND backend_xmin IS NOT NULL))
        THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.01);
    END LOOP;
    RAISE 'another session keeps a transaction open';
END $$;

-- Evenly scattered over a square
CREATE FUNCTION scatter(plane text, i bigint, width float8, corner float8 DEFAULT 0) RETURNS planeitem
RETURN planeitem(plane, corner + i * 754877 % 1000003 / 1000003::float8 * width,
                        corner + i * 569840 % 1000033 / 1000033::float8 * width);

SELECT planemap_track('e', 'pos');
SELECT state FROM planemaps;

-- 100 rounds of moving every row.  Writers reclaim old versions, with no view to help them.
INSERT INTO e SELECT i, scatter('w', i, 1000) FROM generate_series(1, 2000) i;
CALL outlast_snapshots();
SELECT bytes AS first_bytes FROM planemaps \gset
DO $$
BEGIN
    FOR round IN 1..100 LOOP
        UPDATE e SET pos = planeitem_move(pos, id % 7 - 3, id % 5);
        COMMIT;
        CALL outlast_snapshots();
        COMMIT;
    END LOOP;
END $$;
SELECT rows, entries <= 3 * rows AS few_versions FROM cost($$within('w(0,0,0)', 1e6)$$);
SELECT items, bytes < 2 * :first_bytes AS under_twice, fallback_scans FROM planemaps;

-- A few nearest cost as little among 100,000 rows as among 1,000.
TRUNCATE e;
INSERT INTO e SELECT i, planeitem('w', i, 0) FROM generate_series(1, 1000) i;
CREATE VIEW few_nearest AS
SELECT a.nodes + b.nodes AS nodes, a.entries + b.entries AS entries,
       ARRAY(SELECT id FROM planemap_nearest('w(0,0,0)', 3)) AS three,
       ARRAY(SELECT id FROM planemap_nearest('w(0,0,0)', 10, max_distance => 2.5)) AS close
  FROM cost($$nearest('w(0,0,0)', 3)$$) a, cost($$nearest('w(0,0,0)', 10, max_distance => 2.5)$$) b;
SELECT nodes AS small_nodes FROM few_nearest \gset
INSERT INTO e SELECT i, planeitem('w', i, 0) FROM generate_series(1001, 100000) i;
SELECT three, close, nodes BETWEEN 1 AND :small_nodes + 20 AS few_nodes, entries < 500 AS few_entries
  FROM few_nearest;
DROP VIEW few_nearest;

-- 100,000 rows on one point cost what they hold, and nothing to a query beside them.
TRUNCATE e;
SELECT state FROM planemaps;
INSERT INTO e SELECT i, 'pile(5,5,5)' FROM generate_series(1, 100000) i;
INSERT INTO e VALUES (0, 'pile(50,5,5)');
CALL outlast_snapshots();
SELECT items, bytes < 120 * items AS in_proportion FROM planemaps;
SELECT rows, nodes < rows / 100 AS few_nodes, entries FROM cost($$within('pile(5,5,5)', 0)$$);
SELECT rows, nodes < 50 AS few_nodes, entries FROM cost($$within('pile(50,5,5)', 10)$$);

-- The nearest rows are found without reading a pile that is farther, even in their cell.
BEGIN;
INSERT INTO e SELECT -i, planeitem('pile', 5.1 + i % 70 * 1e-4, 5.1 + i / 70 * 1e-4, 5) FROM generate_series(1, 5000) i;
SELECT rows, entries < 1000 AS few_entries FROM cost($$nearest('pile(5.105,5.105,5)', 10)$$);
ROLLBACK;
SELECT rows, entries FROM cost($$nearest('pile(30,5,5)', 1)$$);

-- A plane that empties gives its memory back.
SELECT bytes AS full_bytes, reserved_bytes AS full_reserved FROM planemaps \gset
DELETE FROM e;
CALL outlast_snapshots();
SELECT items, bytes < :full_bytes / 100 AS freed, reserved_bytes < :full_reserved / 10 AS returned,
       (SELECT count(*) FROM planemap_planes) AS planes
  FROM planemaps;

-- 10,000 planes of 20 rows
TRUNCATE e;
SELECT state FROM planemaps;
INSERT INTO e SELECT i, scatter('room' || i / 20, i, 100) FROM generate_series(0, 199999) i;
CALL outlast_snapshots();
SELECT items, bytes < 200 * items AS in_proportion FROM planemaps;
SELECT count(*) AS planes, min(items), max(items), max(bytes) < 20 * 400 AS all_small FROM planemap_planes;
SELECT rows, nodes < 60 AS few_nodes, entries FROM cost($$scan('room5000', '(0,0),(100,100)')$$);
SELECT rows, nodes < 60 AS few_nodes FROM cost($$nearest('room5000(50,50,0)', 3)$$);
SELECT fallback_scans FROM planemaps;

-- 50,000 rows with a short reach, of which five are in a rare layer
SELECT planemap_untrack();
TRUNCATE e;
INSERT INTO e SELECT i, scatter('w', i, 10000), 5, CASE WHEN i % 10000 = 0 THEN 2 ELSE 1 END
  FROM generate_series(1, 50000) i;
SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers');
SELECT nodes AS all_nodes FROM cost($$scan('w', '(0,0),(10000,10000)')$$) \gset

SELECT rows, nodes < :all_nodes / 5 AS few_nodes, entries < 1000 AS few_entries
  FROM cost($$nearest('w(5000,5000,0)', 10, mask => 2)$$);
SELECT rows, nodes < :all_nodes / 5 AS few_nodes, entries < 1000 AS few_entries
  FROM cost($$within('w(5000,5000,0)', 1e6, mask => 2)$$);
SELECT rows, nodes < 20 AS few_nodes, entries FROM cost($$nearest('w(5000,5000,0)', 10, mask => 4)$$);

-- A diagonal shot visits its path, not its bounding box.
SELECT rows > 0 AS hits, nodes < :all_nodes / 5 AS few_nodes, entries < 5000 AS few_entries
  FROM cost($$sweep('w(0,0,0)', 'w(10000,10000,0)', 1)$$);

-- One huge reach adds one path through the tree to each query, and nothing once it is gone.
CREATE VIEW senses AS
SELECT sum(rows) AS rows, sum(nodes) AS nodes, sum(entries) AS entries
  FROM generate_series(1, 100) i, cost(format('sense(%L, 50)', scatter('w', 7 * i, 10000)));
SELECT * FROM senses \gset short_
INSERT INTO e VALUES (0, 'w(-1,-1,0)', 1e9, 1);
SELECT rows - :short_rows AS more_rows, nodes < :short_nodes + 100 * 25 AS few_more_nodes,
       entries < :short_entries + 100 * 16 AS few_more_entries
  FROM senses;
DELETE FROM e WHERE id = 0;
CALL outlast_snapshots();
SELECT items, fallback_scans FROM planemaps;
SELECT nodes < 1.1 * :short_nodes AS as_before FROM senses;

-- So too when it stands in a pile, in several versions.
BEGIN;
INSERT INTO e SELECT -i, 'w(-500,-500,0)', CASE i WHEN 5000 THEN 1e9 ELSE 1 END, 1 FROM generate_series(1, 10000) i;
UPDATE e SET pos = pos WHERE id = -5000;
SELECT rows - :short_rows AS more_rows, entries < :short_entries + 100 * 16 AS few_more_entries FROM senses;
SELECT count(*) AS near_the_pile FROM planemap_sense('w(-500,-500,2)', 1);
ROLLBACK;
DROP VIEW senses;

-- Each plane's extent follows its own rows: their units and place, but not their strays.
SELECT planemap_untrack();
TRUNCATE e;
SELECT planemap_track('e', 'pos');
SELECT state FROM planemaps;
INSERT INTO e
SELECT 10000 * n + i, CASE WHEN plane = 'parked' AND i % 20 = 0 THEN planeitem(plane, 1e12, 0)
                           ELSE scatter(plane, i, width, corner) END
  FROM (VALUES (1, 'metres', 1e3, 0), (2, 'millimetres', 1e6, 0), (3, 'far', 1e3, 1e9), (4, 'parked', 1e3, 0))
       v (n, plane, width, corner), generate_series(1, 4000) i;
CREATE VIEW cells AS
SELECT plane, items, just_out, way_out, round(log(extent / 32768 / 200)) + 0 AS log_of_width
  FROM planemap_planes ORDER BY plane;
TABLE cells;

-- The world shrinks a thousandfold, and its cells follow as it goes on moving.
UPDATE e SET pos = scatter('metres', id, 1) WHERE id < 20000;
DO $$
BEGIN
    FOR round IN 1..6 LOOP
        CALL outlast_snapshots();
        COMMIT;
        UPDATE e SET pos = planeitem_move(pos, 0.001, 0) WHERE id < 20000;
        COMMIT;
    END LOOP;
END $$;
SELECT * FROM cells WHERE plane = 'metres';
SELECT fallback_scans, (SELECT count(*) FROM planemap_check()) AS faults FROM planemaps;

DROP VIEW cells;

-- A query in a dense town costs what it does in an even world, whatever surrounds the town.
-- Each plane has a town of 8,000 rows, 10 apart.
TRUNCATE e;
SELECT state FROM planemaps;
INSERT INTO e
SELECT 100000 * n + i,
       CASE WHEN i % 5 < 2 THEN scatter(plane, i, 900)
            WHEN plane = 'countryside' THEN scatter(plane, i, 1e6, -4e5)
            WHEN plane = 'parked' THEN planeitem(plane, 1e12, 0)
            WHEN plane = 'exiled' THEN scatter(plane, i, 1e6, 1e12) END
  FROM (VALUES (1, 'even'), (2, 'countryside'), (3, 'parked'), (4, 'exiled')) v (n, plane),
       generate_series(1, 20000) i;
CREATE VIEW towns AS
WITH work AS (
    SELECT plane, kind, sum(rows) AS rows, sum(nodes + entries) AS work
      FROM unnest('{even,countryside,parked,exiled}'::text[]) plane, generate_series(1, 50) i,
           scatter(plane, 13 * i, 700, 100) centre,
           LATERAL (VALUES ('nearest', format('nearest(%L, 10)', centre)),
                           ('within', format('within(%L, 25)', centre))) v (kind, call),
           cost(call)
     GROUP BY plane, kind)
SELECT w.plane, bool_and(w.rows = even.rows AND w.rows > 0) AS same_rows, bool_and(w.work < 2 * even.work) AS as_cheap
  FROM work w JOIN work even ON even.kind = w.kind AND even.plane = 'even'
 WHERE w.plane <> 'even' GROUP BY w.plane ORDER BY w.plane;
SELECT items FROM planemaps;
TABLE towns;

-- So too in trees that are built at once.
SELECT planemap_rebuild();
TABLE towns;
SELECT fallback_scans, (SELECT count(*) FROM planemap_check()) AS faults FROM planemaps;
DROP VIEW towns;

-- With a fixed extent, and a cell for each row, a mass delete leaves about what a rebuild needs.
SELECT planemap_untrack();
TRUNCATE e;
INSERT INTO e SELECT i, planeitem('w', i % 500, i / 500) FROM generate_series(0, 299999) i;
SELECT planemap_track('e', 'pos', extent => 10000);
SELECT items FROM planemaps;
DELETE FROM e WHERE id % 100 <> 0;
CALL outlast_snapshots();
SELECT bytes AS left_bytes, reserved_bytes AS left_reserved FROM planemaps \gset
SELECT planemap_rebuild();
SELECT items, :left_bytes < 2 * bytes AS freed, :left_reserved < 2 * reserved_bytes + 2e6 AS returned FROM planemaps;

DROP ROUTINE cost, outlast_snapshots, scatter;
DROP TABLE e;
