-- The table and the checks of Workload.pm.  Load oracle.sql first, and set
-- :layout to nothing or to a PARTITION BY clause.
--
-- The table has two maps: the default one on its items, and "ways" on its motions.

-- What a statement of Mixed.pm found in the map, and what the oracle found.
CREATE TYPE sighting AS (ticket bigint, found numeric, wanted numeric);

CREATE SEQUENCE copied_ids START 1000000;
CREATE TABLE e (
    id bigint PRIMARY KEY DEFAULT nextval('copied_ids'), pos planeitem, reach float8, layers bigint, stamp int,
    seen sighting, way planemotion
) :layout;
SELECT format('CREATE TABLE e%s PARTITION OF e FOR VALUES WITH (MODULUS 2, REMAINDER %1$s)', i)
  FROM generate_series(0, 1) i WHERE :'layout' <> '' \gexec

CREATE PROCEDURE track(extent float8 = NULL) LANGUAGE sql AS $$
    SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp', extent => extent),
           planemap_track('e', 'way', 'ways', reach => 'reach', layers => 'layers', extent => extent)
$$;

-- The time of the motions, which all sessions share, whatever becomes of their transactions.
CREATE SEQUENCE clock;
CREATE FUNCTION present() RETURNS float8 LANGUAGE sql AS 'SELECT last_value FROM clock';

-- Most questions are about the present, some look back, and a few go anywhere.
CREATE FUNCTION draw_time() RETURNS float8 LANGUAGE sql AS $$
    SELECT CASE WHEN r < 0.6 THEN present()
                WHEN r < 0.9 THEN present() - 10 * random()
                WHEN r < 0.97 THEN present() + 1000 * (random() - 0.5)
                ELSE ('{-Infinity,-1e150,1e18,Infinity}'::float8[])[1 + floor(4 * random())] END
      FROM random() r
$$;

-- Plane w is large enough for its scans to pause, and the planes p0 to p9 come and go.
CREATE FUNCTION draw_item() RETURNS planeitem LANGUAGE sql AS $$
    SELECT CASE WHEN r < 0.02 THEN NULL
                WHEN r < 0.022 THEN planeitem('p' || floor(10 * random()), 100 * random(), 0)
                WHEN r < 0.05 THEN planeitem('cave', floor(100 * random()), floor(10 * random()), floor(3 * random()))
                WHEN r < 0.06 THEN planeitem('w', 1e7 * random(), -1e7 * random())
                ELSE planeitem('w', 100 * random(), 100 * random(), 3 * random()) END
      FROM random() r
$$;

-- Rests, legs, jumps and patrols, of several speeds.  A few are long enough to be out of line.
CREATE FUNCTION draw_way(start planeitem) RETURNS planemotion LANGUAGE plpgsql STRICT AS $$
DECLARE
    r float8 = random();
    now float8 = present();
    goal planeitem = planeitem_move(start, 60 * (random() - 0.5), 60 * (random() - 0.5));
    speed float8 = 0.1 * 100 ^ (random() ^ 4);
BEGIN
    RETURN CASE
        WHEN r < 0.15 THEN start::planemotion
        WHEN r < 0.45 THEN planemotion_along(ARRAY[start, goal], now, speed)
        WHEN r < 0.5 THEN planemotion_through(ARRAY[start, start, goal], ARRAY[now, now + 20, now + 20], r < 0.47)
        WHEN r < 0.995 THEN planemotion_along(ARRAY[start, goal], now, speed, true)
        ELSE planemotion_along(ARRAY(SELECT planeitem_move(start, i / 4.0, i % 2) FROM generate_series(1, 100) i),
                               now, speed, true) END;
END $$;

CREATE FUNCTION draw_rows(first int, last int) RETURNS SETOF e LANGUAGE sql AS $$
    SELECT i::bigint, draw_item(), nullif(floor(3 * random()), 2), floor(8 * random())::bigint, 0, NULL::sighting,
           CASE WHEN i <= 100 OR i % 3 = 0 THEN draw_way(draw_item()) END
      FROM generate_series(first, last) i
$$;

-- The oracle reads e itself, behind a fence that keeps every condition from its map.
CREATE OR REPLACE FUNCTION oracle.rows_at(at float8) RETURNS SETOF oracle.truth LANGUAGE sql STABLE AS $$
    SELECT id, CASE WHEN at IS NULL THEN planeitem_plane(pos) ELSE planemotion_plane(way) END,
           pos, oracle.flatten(pos), planeitem_x(pos), planeitem_y(pos), planeitem_z(pos),
           coalesce(reach, 0), coalesce(layers, 0), stamp::bigint, planemotion_arrival(way)
      FROM (SELECT id, CASE WHEN at IS NULL THEN pos ELSE planemotion_at(way, at) END AS pos,
                   way, reach, layers, stamp FROM e OFFSET 0) fenced
$$;

-- A kind that ends in _at is asked of the motions.
CREATE FUNCTION draw_question(kind text) RETURNS oracle.question LANGUAGE plpgsql AS $$
DECLARE
    q oracle.question;
BEGIN
    q.map = 'default';
    IF kind LIKE '%\_at' THEN
        kind = left(kind, -3);
        q.map = 'ways';
        q.at = draw_time();
        q.after = CASE WHEN random() < 0.5 THEN q.at - 50 * random() ELSE '-Infinity' END;
    END IF;
    q.kind = kind;
    q.plane = CASE WHEN kind IN ('pairs', 'sql_join') OR random() < 0.2 THEN 'cave'
                   WHEN random() < 0.1 THEN 'p' || floor(10 * random()) ELSE 'w' END;
    q.a = planeitem(q.plane, floor(100 * random()), floor(100 * random() ^ 2));
    q.b = planeitem_move(q.a, 40 * random(), 40 * random(), 3);
    q.radius = CASE WHEN kind IN ('pairs', 'sql_join') THEN 2 ELSE floor(200 * random() ^ 4) END;
    q.box = planebox(planeitem_x(q.a) - q.radius, planeitem_y(q.a) - q.radius, 0,
                     planeitem_x(q.b) + q.radius, planeitem_y(q.b) + q.radius, 2);
    q.wider = CASE WHEN random() < 0.5 THEN 1.5 * q.radius END;
    q.k = 1 + floor(6000 * random() ^ 12);
    q.mask = CASE WHEN random() < 0.3 THEN floor(8 * random()) END;
    q.exclude = floor(6000 * random());
    q.flat = random() < 0.3;
    q.known = ARRAY(SELECT floor(6000 * random()) FROM generate_series(1, 50));
    q.since = CASE WHEN random() < 0.5 THEN 0 END;
    IF kind = 'arrivals' AND random() < 0.5 THEN
        q.plane = NULL;
    END IF;
    RETURN q;
END $$;

-- Plain SQL on a source.  Rows at equal distances may come in any order.
CREATE FUNCTION ask_sql(q oracle.question, source text) RETURNS oracle.answer
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_indexscan = off SET enable_bitmapscan = off AS $$
DECLARE
    answer oracle.answer;
BEGIN
    EXECUTE format('SELECT count(*), sum(hash_record_extended(r, 0)) FROM (' || CASE q.kind
        WHEN 'sql_within' THEN 'SELECT * FROM %s t WHERE planeitem_within(%s, $1, $2)'
        WHEN 'sql_box' THEN 'SELECT * FROM %s t WHERE %s <@ $3'
        WHEN 'sql_nearest' THEN 'SELECT %2$s <-> $1 FROM %1$s t ORDER BY %2$s <-> $1 LIMIT $4'
        WHEN 'sql_join' THEN 'SELECT x, t.* FROM generate_series(0, 90, 30) x, LATERAL (
            SELECT * FROM %s t WHERE planeitem_within(%s, planeitem($5, x, 5), $2) OFFSET 0) t'
        END || ') r', source, CASE WHEN q.at IS NULL THEN 'pos' ELSE 'planemotion_at(way, $6)' END)
       INTO answer USING q.a, q.radius, q.box, q.k, q.plane, q.at;
    RETURN answer;
END $$;

-- Compare two answers under one snapshot, and say what gave the first.
CREATE FUNCTION probe(q oracle.question) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    plain bool = q.kind LIKE 'sql%';
    start bigint = nodes_visited FROM planetree_session_stats();
    actual oracle.answer = CASE WHEN plain THEN ask_sql(q, 'e') ELSE oracle.mapped(q) END;
    middle bigint = nodes_visited FROM planetree_session_stats();
    wanted oracle.answer = CASE WHEN plain THEN ask_sql(q, '(TABLE e OFFSET 0)') ELSE oracle.plain(q) END;
BEGIN
    ASSERT actual IS NOT DISTINCT FROM wanted, format('mismatch: %s and not %s for %s', actual, wanted, q);
    ASSERT middle = (planetree_session_stats()).nodes_visited, 'the oracle used the map';
    RETURN format('checked %s%s %s', q.kind, CASE WHEN q.at IS NOT NULL THEN '_at' END,
                  CASE WHEN middle > start THEN 'trees'
                       WHEN q.plane LIKE 'p%' OR q.kind = 'arrivals' AND (actual).count = 0 THEN 'maybe nothing to read'
                       ELSE 'table' END);
END $$;

-- Advance the clock, with so many queries on each tick that they file the motions again.  That
-- shows in the picture of a plane, where each row is drawn at the place that it is filed at.
CREATE FUNCTION pass_time(ticks int, lag float8) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    picture text = planemap_svg('w', '(40,40),(60,60)', 'ways');
    now float8;
BEGIN
    FOR tick IN 1..ticks LOOP
        now = nextval('clock');
        PERFORM FROM generate_series(1, 20) i,
                     planemap_within_at(now - i % 2 * lag, planeitem('w', 5 * i, 100 * random()), 2, 'ways');
    END LOOP;
    RETURN CASE WHEN picture <> planemap_svg('w', '(40,40),(60,60)', 'ways') THEN 'did file again' END;
END $$;
