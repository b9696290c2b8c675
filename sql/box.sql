--
-- The planebox type
--
\pset format unaligned
\pset null NULL

-- Text
SELECT input, input::planebox FROM unnest(ARRAY[
    '(0,0,-5),(50,50,5)', '(4,4,4),(0,0,0)', '(0,4,0),(4,0,4)', '(4,0),(0,4)', '((1,2),(3,4))',
    ' ( ( +1 , 2e1 , .5 ) , ( 1 , 2 , 3 ) ) ', '(-0,0,-0),(0,-0,-0)', '(inf,0,1e308),(-Infinity,0,5e-324)',
    '(−1,−2),(−inf,3)']) input;
SELECT E'\ufeff(1,\u00a02),\r\n(3,4)\u200b'::planebox AS pasted;

DO $$
DECLARE
    input text;
    detail text;
BEGIN
    FOREACH input IN ARRAY ARRAY[
        '', '1,2,3,4', '(1,2)', '(1,2),', '(1,2)(3,4)', '(1),(2)', '(1,2),(3,4,5)', '(1,2,3,4),(5,6,7,8)',
        '((1,2),(3,4)', '(1,2),(3,4))', '(1,2),(3,4),(5,6)', '(a,2),(3,4)', '(1e999,2),(3,4)',
        '(NaN,2),(3,4)', '(1,2,3),(4,5,nan)']
    LOOP
        BEGIN
            RAISE NOTICE 'accepted %', input::planebox;
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
            RAISE NOTICE '%', rtrim(format('%s %s. %s', SQLSTATE, SQLERRM, detail));
        END;
        IF current_setting('server_version_num')::int >= 160000 THEN
            ASSERT NOT pg_input_is_valid(input, 'planebox');
        END IF;
    END LOOP;
END $$;

-- Constructor and cast
SELECT planebox(4, 0, 'Infinity', 0, 4, '-0'), planebox(0, 0, 0, 1, 1, NULL), box '(3,4),(1,2)'::planebox;
SELECT planebox(0, 'NaN', 0, 1, 1, 1);
\echo :SQLSTATE
SELECT box '(NaN,0),(1,1)'::planebox;
\echo :SQLSTATE

-- A box is closed, on any plane, and takes untyped literals and the built-in box.
SELECT p, p <@ '(4,4,4),(0,0,0)' AS solid, p <@ '(4,0),(0,4)' AS flat, p <@ box '(0,0),(4,4)' AS built_in
  FROM unnest('{"w(0,0,0)", "cave(4,4,4)", "w(4.000000000000001,0,0)", "w(0,-5e-324,0)", "w(1,1,1e150)",
                NULL}'::planeitem[]) p;

CREATE TABLE boxes AS
SELECT i, x1, y1, z1, x2, y2, z2, planebox(x2, y1, z2, x1, y2, z1) AS b
  FROM generate_series(1, 1000) i,
       LATERAL (SELECT i % 2 - 1::float8, i % 3 - 1::float8, -abs(sin(i)) * 10::float8 ^ (i % 600 - 300),
                       i % 4, 1 + i * 0.1::float8,
                       CASE WHEN i % 5 = 0 THEN 'Infinity'::float8 ELSE i % 7 END) c (x1, y1, z1, x2, y2, z2);
SELECT count(*) FILTER (WHERE planeitem('w', x, y, z) <@ b) AS inside,
       bool_and(planeitem('w', x, y, z) <@ b
                = (x BETWEEN x1 AND x2 AND y BETWEEN y1 AND y2 AND z BETWEEN z1 AND z2)) AS as_between
  FROM boxes, generate_series(-2, 4) x, generate_series(-2, 3) y, generate_series(-1, 7, 2) z;

-- Round trips keep every bit, whatever extra_float_digits is.
SET extra_float_digits = -15;
SELECT bool_and(planebox_send(b::text::planebox) = planebox_send(b)) AS text,
       array_agg(b)::text::planebox[] = array_agg(b) AS array,
       bool_and(planebox_send(b) = float8send(x1) || float8send(y1) || float8send(z1) ||
                                   float8send(x2) || float8send(y2) || float8send(z2)) AS binary_layout
  FROM boxes;
RESET extra_float_digits;

CREATE TABLE boxes_copy (b planebox);
\copy (SELECT b FROM boxes) TO 'results/box.bin' (FORMAT binary)
\copy boxes_copy FROM 'results/box.bin' (FORMAT binary)
SELECT count(*) FROM boxes JOIN boxes_copy USING (b);
TRUNCATE boxes_copy;

-- Received values are checked: too short, too long, NaN, swapped corners.
CREATE VIEW box_message AS SELECT substr(planebox_send('(1,2,3),(4,5,6)'), 1, 40) AS five;
\set VERBOSITY sqlstate
\copy (SELECT five FROM box_message) TO 'results/box.bin' (FORMAT binary)
\copy boxes_copy FROM 'results/box.bin' (FORMAT binary)
\copy (SELECT five || five FROM box_message) TO 'results/box.bin' (FORMAT binary)
\copy boxes_copy FROM 'results/box.bin' (FORMAT binary)
\copy (SELECT five || float8send('NaN') FROM box_message) TO 'results/box.bin' (FORMAT binary)
\copy boxes_copy FROM 'results/box.bin' (FORMAT binary)
\copy (SELECT five || float8send('-0') FROM box_message) TO 'results/box.bin' (FORMAT binary)
\copy boxes_copy FROM 'results/box.bin' (FORMAT binary)
\set VERBOSITY default
TABLE boxes_copy;

-- Boxes compare as the row of their bounds.
SELECT count(*) AS pairs,
       bool_and(ARRAY[p.b < q.b, p.b <= q.b, p.b = q.b, p.b <> q.b, p.b >= q.b, p.b > q.b]
                = ARRAY[p.r < q.r, p.r <= q.r, p.r = q.r, p.r <> q.r, p.r >= q.r, p.r > q.r]) AS as_rows
  FROM (SELECT b, (x1, y1, z1, x2, y2, z2) AS r FROM boxes WHERE i <= 100) p,
       (SELECT b, (x1, y1, z1, x2, y2, z2) AS r FROM boxes WHERE i <= 100) q;
SELECT '(0,0,0),(1,1,1)'::planebox < '(0,0,0),(1,1,2)' AS by_high_corner,
       planebox_hash('(-0,1),(1,0)') = planebox_hash('(0,0),(1,1)') AS zeros,
       count(DISTINCT planebox_hash(b)) > 990 AS spread,
       bool_and(planebox_hash_extended(b, 0)::bit(32) = planebox_hash(b)::bit(32)) AS seed_0
  FROM boxes;

-- Both kinds of index find every row.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET jit = off;
CREATE UNIQUE INDEX boxes_btree ON boxes (b);
EXPLAIN (COSTS OFF) SELECT i FROM boxes WHERE b = '(0,0,0),(1,1,1)';
SELECT count(*) FROM boxes p WHERE i = (SELECT i FROM boxes WHERE b = p.b);
DROP INDEX boxes_btree;
CREATE INDEX boxes_hash ON boxes USING hash (b);
EXPLAIN (COSTS OFF) SELECT i FROM boxes WHERE b = '(0,0,0),(1,1,1)';
SELECT count(*) FROM boxes p WHERE i = (SELECT i FROM boxes WHERE b = p.b);

DROP VIEW box_message;
DROP TABLE boxes, boxes_copy;
