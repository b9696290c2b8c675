-- Each query function beside its plain SQL definition.
--
-- The default map is on a table e (id, pos, reach, layers, stamp).  oracle.ask()
-- copies e to an untracked table, makes up questions from its rows, and answers
-- them from the copy.  An answer is a count of rows and a sum of their hashes;
-- where order is promised, a row's rank is part of it.  A snapshot can see one id
-- twice, so rows that tie even on their id share a rank.
--
-- A question with a time goes to a function's twin, and pos may then be a motion.

CREATE SCHEMA oracle;

-- A number from 0 up to 1 that depends on its arguments alone.
CREATE FUNCTION oracle.draw(n bigint, purpose text) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(n::text || purpose), 13))::bit(52)::bigint / 2::float8 ^ 52;

CREATE FUNCTION oracle.pick(n bigint, purpose text, choices anyarray) RETURNS anyelement
LANGUAGE sql IMMUTABLE
AS 'SELECT choices[1 + floor(oracle.draw(n, purpose) * cardinality(choices))]';

CREATE FUNCTION oracle.flatten(item planeitem) RETURNS planeitem LANGUAGE sql IMMUTABLE
RETURN planeitem('flat', planeitem_x(item), planeitem_y(item));

CREATE FUNCTION oracle.place(item planeitem, at float8) RETURNS planeitem LANGUAGE sql IMMUTABLE
RETURN item;
CREATE FUNCTION oracle.place(way planemotion, at float8) RETURNS planeitem LANGUAGE sql IMMUTABLE
RETURN planemotion_at(way, at);

-- The rows at one time.  A loop has a plane but no position at a time of Infinity.
CREATE TABLE oracle.truth (
    id bigint, plane text, pos planeitem, ground planeitem, x float8, y float8, z float8,
    reach float8, layers bigint, stamp bigint, arrival float8
);
CREATE INDEX ON oracle.truth (plane, x);

-- Replace this to judge from something other than the copy.
CREATE FUNCTION oracle.rows_at(at float8) RETURNS SETOF oracle.truth LANGUAGE sql STABLE
AS 'TABLE oracle.truth';

-- A plane that is listed here has a scale of time of its own.
CREATE TABLE oracle.clock (plane text PRIMARY KEY, epoch float8, tick float8);

CREATE FUNCTION oracle.time_on(plane text, ticks float8) RETURNS float8 LANGUAGE sql STABLE
RETURN coalesce((SELECT epoch + ticks * tick FROM oracle.clock c WHERE c.plane = $1), ticks);

CREATE TYPE oracle.answer AS (count bigint, hash numeric);

CREATE TABLE oracle.question (
    n int GENERATED ALWAYS AS IDENTITY, kind text, plane text, a planeitem, b planeitem,
    box planebox, radius float8, wider float8, k int, mask bigint, exclude bigint, flat bool,
    known bigint[], since bigint, map text DEFAULT 'default', ticks float8, at float8,
    after float8, wanted oracle.answer
);

CREATE FUNCTION oracle.candidates(plane text, mask bigint, exclude bigint, at float8 DEFAULT NULL)
RETURNS SETOF oracle.truth LANGUAGE sql STABLE AS $$
    SELECT * FROM oracle.rows_at(at) t
     WHERE t.plane = $1 AND t.pos IS NOT NULL
       AND (mask IS NULL OR t.layers & mask <> 0) AND t.id IS DISTINCT FROM exclude
$$;

CREATE FUNCTION oracle.plain(q oracle.question) RETURNS oracle.answer LANGUAGE plpgsql STABLE AS $$
DECLARE
    answer oracle.answer;
    under planeitem := oracle.flatten(q.a);
    margin float8;
BEGIN
    IF q.kind = 'arrivals' THEN
        SELECT count(*), sum(hash_record_extended(r, 0)) INTO answer FROM (
            SELECT (id, arrival, rank() OVER (ORDER BY arrival, id)) FROM oracle.rows_at(q.at)
             WHERE q.after < arrival AND arrival <= q.at
               AND (q.plane IS NULL OR plane = q.plane) AND (q.mask IS NULL OR layers & q.mask <> 0)
        ) hits (r);
        RETURN answer;
    ELSIF q.kind = 'pairs' THEN
        -- The test on x only spares the join pairs that are far too far apart.
        margin := 1 + 2 * q.radius + 4 * max(reach) FROM oracle.rows_at(q.at) WHERE plane = q.plane;
        SELECT count(*), sum(hash_record_extended((a.id, b.id, distance), 0)) INTO answer
          FROM oracle.candidates(q.plane, q.mask, q.exclude, q.at) a,
               oracle.candidates(q.plane, q.mask, q.exclude, q.at) b,
               LATERAL (SELECT CASE WHEN q.flat THEN a.ground <-> b.ground
                                    ELSE a.pos <-> b.pos END) d (distance)
         WHERE b.x BETWEEN a.x - margin AND a.x + margin
           AND a.id < b.id AND distance <= q.radius + a.reach + b.reach;
        RETURN answer;
    END IF;

    WITH t AS NOT MATERIALIZED (
        SELECT *, CASE WHEN q.flat THEN ground <-> under ELSE pos <-> q.a END AS distance
          FROM oracle.candidates(q.plane, q.mask, q.exclude, q.at)
    )
    SELECT count(*), sum(hash_record_extended(r, 0)) INTO answer FROM (
        SELECT (id, x, y, z) FROM t WHERE q.kind = 'scan' AND pos <@ q.box
        UNION ALL
        SELECT (id, row_number() OVER (ORDER BY id)) FROM t WHERE q.kind = 'ids' AND pos <@ q.box
        UNION ALL
        SELECT (id, x, y, z, distance) FROM t WHERE q.kind = 'within' AND distance <= q.radius
        UNION ALL
        SELECT (id, x, y, z, distance, rank() OVER (ORDER BY distance, id))
          FROM (SELECT * FROM t WHERE q.kind = 'nearest' AND (q.wider IS NULL OR distance <= q.wider)
                 ORDER BY distance, id LIMIT q.k) nearest
        UNION ALL
        SELECT (id, x, y, z, pos <-> q.a) FROM t
         WHERE q.kind = 'sense' AND pos <-> q.a <= q.radius + reach
        UNION ALL
        SELECT (id, x, y, z, fraction, rank() OVER (ORDER BY fraction, id))
          FROM (SELECT *, planeitem_contact(pos, q.a, q.b, q.radius + reach) AS fraction FROM t) c
         WHERE q.kind = 'sweep' AND fraction IS NOT NULL
        UNION ALL
        SELECT (id, 'enter'::text, x, y, z) FROM t
         WHERE q.kind = 'interest' AND distance <= q.radius AND (id = ANY (q.known)) IS NOT TRUE
        UNION ALL
        SELECT (id, 'stay'::text, x, y, z) FROM t
         WHERE q.kind = 'interest' AND distance <= coalesce(q.wider, q.radius)
           AND id = ANY (q.known) AND (stamp > q.since) IS NOT FALSE
        UNION ALL
        SELECT (id, 'leave'::text, NULL::float8, NULL::float8, NULL::float8)
          FROM (SELECT unnest(q.known)
                EXCEPT SELECT id FROM t WHERE distance <= coalesce(q.wider, q.radius)) gone (id)
         WHERE q.kind = 'interest' AND id IS NOT NULL
    ) hits (r);
    RETURN answer;
END $$;

-- oracle.original() and oracle.twin() differ only in what follows each function's name.
SELECT format($template$
CREATE FUNCTION oracle.%s(q oracle.question) RETURNS oracle.answer LANGUAGE sql STABLE AS $$
    SELECT count(*), sum(hash_record_extended(r, 0)) FROM (
        SELECT ROW(f.*) FROM planemap_scan%2$s q.plane, q.box, q.map, q.mask, q.exclude) f
         WHERE q.kind = 'scan'
        UNION ALL
        SELECT ROW(f.*)
          FROM unnest(planemap_ids%2$s q.plane, q.box, q.map, q.mask, q.exclude, true)) WITH ORDINALITY f
         WHERE q.kind = 'ids'
        UNION ALL
        SELECT ROW(f.*) FROM planemap_within%2$s q.a, q.radius, q.map, q.mask, q.exclude, q.flat) f
         WHERE q.kind = 'within'
        UNION ALL
        SELECT (id, x, y, z, distance, min(ordinality) OVER (PARTITION BY distance, id))
          FROM planemap_nearest%2$s q.a, q.k, q.map, q.mask, q.exclude, q.flat, q.wider) WITH ORDINALITY f
         WHERE q.kind = 'nearest'
        UNION ALL
        SELECT ROW(f.*) FROM planemap_sense%2$s q.a, q.radius, q.map, q.mask, q.exclude) f
         WHERE q.kind = 'sense'
        UNION ALL
        SELECT (id, x, y, z, fraction, min(ordinality) OVER (PARTITION BY fraction, id))
          FROM planemap_sweep%2$s q.a, q.b, q.radius, q.map, q.mask, q.exclude) WITH ORDINALITY f
         WHERE q.kind = 'sweep'
        UNION ALL
        SELECT ROW(f.*) FROM planemap_pairs%2$s q.plane, q.radius, q.map, q.mask, q.exclude, q.flat) f
         WHERE q.kind = 'pairs'
        UNION ALL %3$s
    ) hits (r)
$$ $template$, VARIADIC words) FROM (VALUES
    (ARRAY['original', '(', $$
        SELECT ROW(f.*)
          FROM planemap_interest(q.a, q.radius, q.known, q.map, q.mask, q.exclude, q.flat,
                                 q.wider, q.since) f
         WHERE q.kind = 'interest'$$]),
    (ARRAY['twin', '_at(q.at,', $$
        SELECT (id, arrival, min(ordinality) OVER (PARTITION BY arrival, id))
          FROM planemap_arrivals(q.after, q.at, q.map, q.mask, q.plane) WITH ORDINALITY f
         WHERE q.kind = 'arrivals'$$])) v (words) \gexec

CREATE FUNCTION oracle.mapped(q oracle.question) RETURNS oracle.answer LANGUAGE sql STABLE
RETURN CASE WHEN q.at IS NULL THEN oracle.original(q) ELSE oracle.twin(q) END;

-- Add questions about one time, or about none if ticks is NULL.
--
-- Corners and radii come from rows, so that they suit any scale and lie on borders.
-- Pairs are asked for once on each plane, with a radius of at most pair_radius.  They cost
-- the most, so at a time only some planes are asked for them.
CREATE PROCEDURE oracle.ask_more(seed text, per_plane int, pair_radius float8, ticks float8)
LANGUAGE plpgsql SET jit = off SET work_mem = '32MB' AS $$
BEGIN
    TRUNCATE oracle.truth;
    INSERT INTO oracle.truth
    SELECT id, home, place, oracle.flatten(place),
           planeitem_x(place), planeitem_y(place), planeitem_z(place),
           CASE WHEN reach > 0 AND reach <> 'NaN' THEN reach ELSE 0 END, coalesce(layers, 0), stamp,
           planemotion_arrival(pos::planemotion)
      FROM e, planeitem_plane(oracle.place(pos, 0)) home,
           oracle.place(pos, CASE WHEN ticks IS NOT NULL THEN oracle.time_on(home, ticks) END) place
     WHERE pos IS NOT NULL;
    ANALYZE oracle.truth (plane, x);

    WITH plane AS (
        SELECT plane, array_agg(id ORDER BY id) AS ids, array_agg(pos ORDER BY id) AS items,
               array_agg(arrival ORDER BY id) AS arrivals
          FROM oracle.truth WHERE pos IS NOT NULL GROUP BY plane
    ), probe AS MATERIALIZED (
        SELECT plane, i, s,
               oracle.pick(i, s || 'a', items) AS a, oracle.pick(i, s || 'b', items) AS b,
               oracle.pick(i, s || 'c', items) AS c, oracle.pick(i, s || 'exclude', ids) AS exclude,
               ARRAY(SELECT oracle.pick(j, s || i, ids) FROM generate_series(1, 20) j) AS known,
               oracle.pick(i, s || 'after', arrivals) AS arrival
          FROM plane, concat(seed, plane) s, generate_series(1, per_plane) i
    ), shape AS (
        SELECT *, (a <-> c) * oracle.pick(i, s || 'radius', '{0,0.02,0.1,0.3,0.5,1,1}'::float8[]) AS radius
          FROM probe
    )
    INSERT INTO oracle.question (kind, plane, a, b, box, radius, wider, k, mask, exclude, flat, known, since,
                                 ticks, at, after)
    SELECT kind, CASE WHEN kind <> 'arrivals' OR oracle.draw(i, s || 'anywhere') < 0.8 THEN plane END,
           CASE WHEN i % 2 = 0 THEN a
                ELSE planeitem(plane, planeitem_x(a), planeitem_y(b), planeitem_z(a)) END, b,
           planebox(planeitem_x(a), planeitem_y(a), CASE WHEN i % 3 = 0 THEN planeitem_z(a) ELSE '-Infinity' END,
                    planeitem_x(b), planeitem_y(b), planeitem_z(b)),
           CASE WHEN kind = 'pairs' THEN least(radius / 4, pair_radius) ELSE radius END,
           radius * oracle.pick(i, s || 'wider', '{NULL,NULL,1,1.5}'::float8[]),
           oracle.pick(i, s || 'k', '{1,2,10,40,5000}'::int[]),
           oracle.pick(i, s || kind, '{NULL,NULL,NULL,1,6,-9223372036854775808}'::bigint[]),
           CASE WHEN i % 3 > 0 THEN exclude END, oracle.draw(i, s || 'flat') < 0.3,
           CASE WHEN i % 7 > 0 THEN known || '{NULL,-1}' END,
           oracle.pick(i, s || 'since', '{NULL,0,5}'::bigint[]),
           ask_more.ticks, oracle.time_on(plane, ask_more.ticks),
           oracle.pick(i, s || 'idle', ARRAY['-Infinity', arrival, oracle.time_on(plane, ask_more.ticks - 9)])
      FROM shape, unnest('{scan,ids,within,nearest,sense,sweep,pairs}'::text[] ||
                         CASE WHEN ask_more.ticks IS NULL THEN 'interest' ELSE 'arrivals' END) kind
     WHERE kind <> 'pairs' OR i = 1 AND (ask_more.ticks IS NULL OR oracle.draw(i, s || 'pairs') < 0.3)
     ORDER BY plane, i, kind;
    UPDATE oracle.question q SET wanted = oracle.plain(q) WHERE wanted IS NULL;
END $$;

-- Replace the questions.  With times, which are in ticks, there are per_plane at each.
CREATE PROCEDURE oracle.ask(seed text, per_plane int, pair_radius float8 DEFAULT 'Infinity',
                            times float8[] DEFAULT '{NULL}')
LANGUAGE plpgsql AS $$
DECLARE
    ticks float8;
BEGIN
    TRUNCATE oracle.question RESTART IDENTITY;
    FOREACH ticks IN ARRAY times LOOP
        CALL oracle.ask_more(concat(seed, ticks), per_plane, pair_radius, ticks);
    END LOOP;
END $$;

CREATE VIEW oracle.verdict AS
SELECT count(DISTINCT kind) FILTER (WHERE (wanted).count > 0) AS kinds_with_rows,
       string_agg(kind || ' ' || n, ', ') FILTER (WHERE oracle.mapped(q) IS DISTINCT FROM wanted) AS wrong
  FROM oracle.question q;

-- Without trees, a snapshot's first call reads only the likely rows, and later ones all.
CREATE PROCEDURE oracle.ask_one_at_a_time() LANGUAGE plpgsql AS $$
DECLARE
    q oracle.question;
BEGIN
    FOR q IN TABLE oracle.question LOOP
        COMMIT;
        IF oracle.mapped(q) IS DISTINCT FROM q.wanted THEN
            RAISE WARNING 'wrong answer to %', q;
        END IF;
    END LOOP;
END $$;
