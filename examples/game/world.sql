-- Two planes of 1000 by 700, their walls, and the creatures on them.
CREATE EXTENSION IF NOT EXISTS planetree;

CREATE TABLE walls (id serial PRIMARY KEY, plane text, x1 float8, y1 float8, x2 float8, y2 float8);

-- Each plane is fenced.
INSERT INTO walls (plane, x1, y1, x2, y2)
SELECT * FROM unnest('{overworld,dungeon}'::text[]),
       (VALUES (0, 0, 1000, 0), (1000, 0, 1000, 700), (1000, 700, 0, 700), (0, 700, 0, 0)) fence;

-- Houses with a door in one side, and a ring of standing stones.
INSERT INTO walls (plane, x1, y1, x2, y2)
SELECT 'overworld', x + w * x1, y + h * y1, x + w * x2, y + h * y2
  FROM (VALUES (90, 80, 150, 100), (330, 60, 110, 120), (110, 620, 170, -110), (420, 650, 120, -90),
               (800, 60, 130, 90), (530, 150, 90, 90), (830, 650, 110, -80)) house (x, y, w, h),
       (VALUES (0, 1, 0, 0), (0, 0, 1, 0), (1, 0, 1, 1), (1, 1, 0.65, 1), (0.35, 1, 0, 1)) side (x1, y1, x2, y2)
UNION ALL
SELECT 'overworld', 720 + 85 * cosd(a), 370 + 85 * sind(a), 720 + 85 * cosd(a + 32), 370 + 85 * sind(a + 32)
  FROM generate_series(10, 359, 60) a;

-- Rooms, with a doorway in the middle of every wall.
INSERT INTO walls (plane, x1, y1, x2, y2)
SELECT 'dungeon', x, y + part, x, y + part + 65
  FROM generate_series(200, 800, 200) x, generate_series(0, 525, 175) y, unnest('{0,110}'::int[]) part
UNION ALL
SELECT 'dungeon', x + part, y, x + part + 75, y
  FROM generate_series(0, 800, 200) x, generate_series(175, 525, 175) y, unnest('{0,125}'::int[]) part;

-- One planebsp for each plane.
CREATE TABLE planes AS
SELECT plane AS name, planebsp_agg(id, face) AS walls
  FROM walls, planeface_wall(x1, y1, x2, y2, -1, 3) face
 GROUP BY plane;

-- Room on each page keeps the moves HOT.
CREATE TABLE creatures (id int PRIMARY KEY, pos planeitem, heading float8) WITH (fillfactor = 40);
INSERT INTO creatures
SELECT i, planeitem(CASE WHEN i <= 2500 THEN 'overworld' ELSE 'dungeon' END,
                    1 + 998 * random(), 1 + 698 * random()), 2 * pi() * random()
  FROM generate_series(1, 4000) i;
SELECT planemap_track('creatures', 'pos');
ANALYZE;
