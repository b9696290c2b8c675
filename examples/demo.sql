-- A world of 100,000 creatures on two planes, each a kilometre across.
CREATE EXTENSION planetree;
CREATE TABLE creatures (id bigint PRIMARY KEY, pos planeitem) WITH (fillfactor = 50);
SELECT planemap_track('creatures', 'pos');

INSERT INTO creatures
SELECT i, planeitem(CASE WHEN i % 4 = 0 THEN 'cave' ELSE 'overworld' END,
                    i * 7919 % 10007 / 10.0, i * 6007 % 9973 / 10.0)
  FROM generate_series(1, 100000) i;

-- Who is in this box?
SELECT * FROM planemap_scan('overworld', '(500,500),(510,510)', sorted => true);

-- Everyone takes a step, with an ordinary UPDATE.
UPDATE creatures SET pos = planeitem_move(pos, id % 7 - 3, id % 5 - 2);
SELECT * FROM planemap_scan('overworld', '(500,500),(510,510)', sorted => true);

-- A transaction sees its own moves, and a rollback undoes them.
BEGIN;
UPDATE creatures SET pos = 'castle(1,2)' WHERE id <= 3;
SELECT planemap_ids('castle', '(0,0),(5,5)', sorted => true);
ROLLBACK;
SELECT planemap_ids('castle', '(0,0),(5,5)', sorted => true);

-- The three nearest to a point in the cave.
SELECT id, round(distance::numeric, 2) AS distance FROM planemap_nearest('cave(250,250)', 3);

-- The trees answered every query; none had to read the table.
SELECT map, state, items, pg_size_pretty(bytes) AS size, scans, fallback_scans FROM planemaps;
