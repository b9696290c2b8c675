-- The tree's shape, as planemap_debug, planemap_outliers and planemap_svg show it.
\pset format unaligned
\pset tuples_only on

CREATE TABLE e (id bigint PRIMARY KEY, pos planeitem);
SELECT planemap_track('e', 'pos', extent => 32768);
SELECT planemap_debug('w'), planemap_outliers('w');

INSERT INTO e VALUES (123, 'w(56,22,135)'), (456, 'w(18,23,172)');
SELECT planemap_debug('w');
UPDATE e SET pos = 'w(56,22,135)' WHERE id = 456;
SELECT planemap_debug('w');
UPDATE e SET pos = 'w(39,17,49)' WHERE id = 456;
SELECT planemap_debug('w');
SELECT planemap_outliers('w');

-- Only what the caller sees, and the same from the table
BEGIN;
DELETE FROM e WHERE id = 123;
SELECT planemap_debug('w');
ROLLBACK;
SELECT planemap_debug('w') AS shared \gset
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT planemap_debug('w') = :'shared';
COMMIT;

-- A leaf loses its first item, and then all.
UPDATE e SET pos = 'w(0,0,0)';
INSERT INTO e VALUES (-7, 'w(0.5,0.5,0.999)');
DELETE FROM e WHERE id = 123;
SELECT planemap_debug('w');
DELETE FROM e;
SELECT planemap_debug('w'), planemap_outliers('w');

-- One item at (35, y, 39): its nodes below the root, and its class
INSERT INTO e
SELECT n, planeitem('y' || n, 35, y, 39)
  FROM unnest('{32766, 32767, 32767.99, 32767.999999999996, 32768, 32840, 40960, 40960.00000000001, 538440,
                -32767, -32767.5, -32768, -32840, -536648, -1e-300}'::float8[]) WITH ORDINALITY u (y, n);
SELECT planeitem_y(pos), regexp_replace(planemap_debug('y' || id), '\|L8:root|\n\| +', ' ', 'g'),
       planemap_outliers('y' || id)
  FROM e ORDER BY id;
SELECT sum(items), sum(just_out), sum(way_out), min(extent), max(extent) FROM planemap_planes;

-- A scan that reaches past the edge tests true coordinates.
UPDATE e SET pos = planeitem('w', 35, planeitem_y(pos), 39);
SELECT planemap_ids('w', '(0,32768),(50,40960)', sorted => true),
       planemap_ids('w', '(0,-1e6),(50,-32800)', sorted => true);

SELECT planemap_debug(NULL) IS NULL, planemap_outliers(NULL) IS NULL, planemap_svg(NULL) IS NULL;

-- Pictures
DELETE FROM e;
INSERT INTO e VALUES (1, 'w(0.5,0.5,0)'), (2, 'w(0.75,0.25,0)'), (3, 'w(3,1.5,0)'), (4, 'w(9,9,0)');
SELECT planemap_svg('w', '(0,0),(4,2)');
SELECT planemap_svg('none');

-- Without a box, the cells of a lone item, or of items in a line, still show.
INSERT INTO e VALUES (11, 'lone(0.5,0.5)'), (12, 'line(0.5,0.5)'), (13, 'line(20.5,0.5)');
SELECT plane, (regexp_matches(planemap_svg(plane), '<rect.*?>', 'g'))[1]
  FROM unnest('{lone,line}'::text[]) plane;

-- No size of world or box gives a number that is not one.
INSERT INTO e VALUES (5, 'one(1,1,1)'), (6, 'vast(-1e150,-1e150,0)'), (7, 'vast(1e150,1e150,0)'),
                     (8, 'tiny(0,0,0)'), (9, 'tiny(5e-324,0,0)');
SELECT count(*), count(*) FILTER (WHERE planemap_svg(plane, box) ~* 'nan|inf|"-')
  FROM unnest('{w,one,vast,tiny,none}'::text[]) plane,
       unnest(ARRAY['(-Infinity,-Infinity),(Infinity,Infinity)', '(0,0),(0,0)', '(5,5),(Infinity,Infinity)',
                    '(-1e308,-1e308),(1e308,-3)', '(Infinity,0),(Infinity,1)']::planebox[]) box;

-- A plane's name stays text.
INSERT INTO e VALUES (10, planeitem(E'</text><script>"a"&''b''\x01é', 0, 0));
SELECT substring(planemap_svg(planeitem_plane(pos)) FROM '<text.*') FROM e WHERE id = 10;

INSERT INTO e SELECT i, 'crowd(0,0,0)' FROM generate_series(100, 100100) i;
SELECT planemap_svg('crowd');

SELECT fallback_scans, (SELECT count(*) FROM planemap_check()) FROM planemaps;
DROP TABLE e;
