-- The table and the checks of Workload.pm.  Load oracle.sql first, and set
-- :layout to nothing or to a PARTITION BY clause.

-- What a statement of Mixed.pm found in the map, and what the oracle found.
CREATE TYPE sighting AS (ticket bigint, found numeric, wanted numeric);

CREATE SEQUENCE copied_ids START 1000000;
CREATE TABLE e (
    id bigint PRIMARY KEY DEFAULT nextval('copied_ids'), pos planeitem, reach float8, layers bigint, stamp int,
    seen sighting
) :layout;
SELECT format('CREATE TABLE e%s PARTITION OF e FOR VALUES WITH (MODULUS 2, REMAINDER %1$s)', i)
  FROM generate_series(0, 1) i WHERE :'layout' <> '' \gexec

CREATE PROCEDURE track(extent float8 = NULL) LANGUAGE sql AS $$
    SELECT planemap_track('e', 'pos', reach => 'reach', layers => 'layers', stamp => 'stamp', extent => extent)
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

CREATE FUNCTION draw_rows(first int, last int) RETURNS SETOF e LANGUAGE sql AS $$
    SELECT i::bigint, draw_item(), nullif(floor(3 * random()), 2), floor(8 * random())::bigint, 0, NULL::sighting
      FROM generate_series(first, last) i
$$;

-- The oracle reads e itself, behind a fence that keeps every condition from its map.
ALTER TABLE oracle.truth RENAME TO unused;
CREATE VIEW oracle.truth AS
SELECT id, planeitem_plane(pos) AS plane, pos, oracle.flatten(pos) AS ground,
       planeitem_x(pos) AS x, planeitem_y(pos) AS y, planeitem_z(pos) AS z,
       coalesce(reach, 0) AS reach, coalesce(layers, 0) AS layers, stamp::bigint
  FROM (TABLE e OFFSET 0) fenced;

CREATE FUNCTION draw_question(kind text) RETURNS oracle.question LANGUAGE plpgsql AS $$
DECLARE
    q oracle.question;
BEGIN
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
    RETURN q;
END $$;

-- Plain SQL on a source.  Rows at equal distances may come in any order.
CREATE FUNCTION ask_sql(q oracle.question, source text) RETURNS oracle.answer
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_indexscan = off SET enable_bitmapscan = off AS $$
DECLARE
    answer oracle.answer;
BEGIN
    EXECUTE format('SELECT count(*), sum(hash_record_extended(r, 0)) FROM (' || CASE q.kind
        WHEN 'sql_within' THEN 'SELECT * FROM %s t WHERE planeitem_within(pos, $1, $2)'
        WHEN 'sql_box' THEN 'SELECT * FROM %s t WHERE pos <@ $3'
        WHEN 'sql_nearest' THEN 'SELECT pos <-> $1 FROM %s t ORDER BY pos <-> $1 LIMIT $4'
        WHEN 'sql_join' THEN 'SELECT x, t.* FROM generate_series(0, 90, 30) x, LATERAL (
            SELECT * FROM %s t WHERE planeitem_within(pos, planeitem($5, x, 5), $2) OFFSET 0) t'
        END || ') r', source)
       INTO answer USING q.a, q.radius, q.box, q.k, q.plane;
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
    RETURN format('checked %s %s', q.kind,
                  CASE WHEN middle > start THEN 'trees' WHEN q.plane LIKE 'p%' THEN 'maybe no plane' ELSE 'table' END);
END $$;
