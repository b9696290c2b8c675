-- Each query function beside its plain SQL definition.
--
-- The default map is on a table e (id, pos, reach, layers, stamp).  oracle.ask()
-- copies e to an untracked table, makes up questions from its rows, and answers
-- them from the copy.  An answer is a count of rows and a sum of their hashes;
-- where order is promised, a row's rank is part of it.  A snapshot can see one id
-- twice, so rows that tie even on their id share a rank.

CREATE SCHEMA oracle;

-- A number from 0 up to 1 that depends on its arguments alone.
CREATE FUNCTION oracle.draw(n bigint, purpose text) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(n::text || purpose), 13))::bit(52)::bigint / 2::float8 ^ 52;

CREATE FUNCTION oracle.pick(n bigint, purpose text, choices anyarray) RETURNS anyelement
LANGUAGE sql IMMUTABLE
AS 'SELECT choices[1 + floor(oracle.draw(n, purpose) * cardinality(choices))]';

CREATE FUNCTION oracle.flatten(item planeitem) RETURNS planeitem LANGUAGE sql IMMUTABLE
RETURN planeitem('flat', planeitem_x(item), planeitem_y(item));

CREATE TABLE oracle.truth (
    id bigint, plane text, pos planeitem, ground planeitem, x float8, y float8, z float8,
    reach float8, layers bigint, stamp bigint
);
CREATE INDEX ON oracle.truth (plane, x);

CREATE TYPE oracle.answer AS (count bigint, hash numeric);

CREATE TABLE oracle.question (
    n int GENERATED ALWAYS AS IDENTITY, kind text, plane text, a planeitem, b planeitem,
    box planebox, radius float8, wider float8, k int, mask bigint, exclude bigint, flat bool,
    known bigint[], since bigint, wanted oracle.answer
);

CREATE FUNCTION oracle.candidates(plane text, mask bigint, exclude bigint)
RETURNS SETOF oracle.truth LANGUAGE sql STABLE AS $$
    SELECT * FROM oracle.truth t
     WHERE t.plane = $1 AND (mask IS NULL OR t.layers & mask <> 0) AND t.id IS DISTINCT FROM exclude
$$;

CREATE FUNCTION oracle.plain(q oracle.question) RETURNS oracle.answer LANGUAGE plpgsql STABLE AS $$
DECLARE
    answer oracle.answer;
    under planeitem := oracle.flatten(q.a);
    margin float8;
BEGIN
    IF q.kind = 'pairs' THEN
        -- The test on x only spares the join pairs that are far too far apart.
        margin := 1 + 2 * q.radius + 4 * max(reach) FROM oracle.truth WHERE plane = q.plane;
        SELECT count(*), sum(hash_record_extended((a.id, b.id, distance), 0)) INTO answer
          FROM oracle.candidates(q.plane, q.mask, q.exclude) a,
               oracle.candidates(q.plane, q.mask, q.exclude) b,
               LATERAL (SELECT CASE WHEN q.flat THEN a.ground <-> b.ground
                                    ELSE a.pos <-> b.pos END) d (distance)
         WHERE b.x BETWEEN a.x - margin AND a.x + margin
           AND a.id < b.id AND distance <= q.radius + a.reach + b.reach;
        RETURN answer;
    END IF;

    WITH t AS NOT MATERIALIZED (
        SELECT *, CASE WHEN q.flat THEN ground <-> under ELSE pos <-> q.a END AS distance
          FROM oracle.candidates(q.plane, q.mask, q.exclude)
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

CREATE FUNCTION oracle.mapped(q oracle.question) RETURNS oracle.answer LANGUAGE sql STABLE AS $$
    SELECT count(*), sum(hash_record_extended(r, 0)) FROM (
        SELECT ROW(f.*) FROM planemap_scan(q.plane, q.box, 'default', q.mask, q.exclude) f
         WHERE q.kind = 'scan'
        UNION ALL
        SELECT ROW(f.*)
          FROM unnest(planemap_ids(q.plane, q.box, 'default', q.mask, q.exclude, true)) WITH ORDINALITY f
         WHERE q.kind = 'ids'
        UNION ALL
        SELECT ROW(f.*) FROM planemap_within(q.a, q.radius, 'default', q.mask, q.exclude, q.flat) f
         WHERE q.kind = 'within'
        UNION ALL
        SELECT (id, x, y, z, distance, min(ordinality) OVER (PARTITION BY distance, id))
          FROM planemap_nearest(q.a, q.k, 'default', q.mask, q.exclude, q.flat, q.wider) WITH ORDINALITY f
         WHERE q.kind = 'nearest'
        UNION ALL
        SELECT ROW(f.*) FROM planemap_sense(q.a, q.radius, 'default', q.mask, q.exclude) f
         WHERE q.kind = 'sense'
        UNION ALL
        SELECT (id, x, y, z, fraction, min(ordinality) OVER (PARTITION BY fraction, id))
          FROM planemap_sweep(q.a, q.b, q.radius, 'default', q.mask, q.exclude) WITH ORDINALITY f
         WHERE q.kind = 'sweep'
        UNION ALL
        SELECT ROW(f.*)
          FROM planemap_interest(q.a, q.radius, q.known, 'default', q.mask, q.exclude, q.flat,
                                 q.wider, q.since) f
         WHERE q.kind = 'interest'
        UNION ALL
        SELECT ROW(f.*) FROM planemap_pairs(q.plane, q.radius, 'default', q.mask, q.exclude, q.flat) f
         WHERE q.kind = 'pairs'
    ) hits (r)
$$;

-- Corners and radii come from rows, so that they suit any scale and lie on borders.
-- Pairs are asked for once on each plane, with a radius of at most pair_radius.
CREATE PROCEDURE oracle.ask(seed text, per_plane int, pair_radius float8 DEFAULT 'Infinity')
LANGUAGE plpgsql SET jit = off SET work_mem = '32MB' AS $$
BEGIN
    TRUNCATE oracle.truth, oracle.question RESTART IDENTITY;
    INSERT INTO oracle.truth
    SELECT id, planeitem_plane(pos), pos, oracle.flatten(pos),
           planeitem_x(pos), planeitem_y(pos), planeitem_z(pos),
           CASE WHEN reach > 0 AND reach <> 'NaN' THEN reach ELSE 0 END, coalesce(layers, 0), stamp
      FROM e WHERE pos IS NOT NULL;
    ANALYZE oracle.truth;

    WITH plane AS (
        SELECT plane, array_agg(id ORDER BY id) AS ids, array_agg(pos ORDER BY id) AS items
          FROM oracle.truth GROUP BY plane
    ), probe AS MATERIALIZED (
        SELECT plane, i, s,
               oracle.pick(i, s || 'a', items) AS a, oracle.pick(i, s || 'b', items) AS b,
               oracle.pick(i, s || 'c', items) AS c, oracle.pick(i, s || 'exclude', ids) AS exclude,
               ARRAY(SELECT oracle.pick(j, s || i, ids) FROM generate_series(1, 20) j) AS known
          FROM plane, concat(seed, plane) s, generate_series(1, per_plane) i
    ), shape AS (
        SELECT *, (a <-> c) * oracle.pick(i, s || 'radius', '{0,0.02,0.1,0.3,0.5,1,1}'::float8[]) AS radius
          FROM probe
    )
    INSERT INTO oracle.question (kind, plane, a, b, box, radius, wider, k, mask, exclude, flat, known, since)
    SELECT kind, plane,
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
           oracle.pick(i, s || 'since', '{NULL,0,5}'::bigint[])
      FROM shape, unnest('{scan,ids,within,nearest,sense,sweep,interest,pairs}'::text[]) kind
     WHERE kind <> 'pairs' OR i = 1
     ORDER BY plane, i, kind;
    UPDATE oracle.question q SET wanted = oracle.plain(q);
END $$;

CREATE VIEW oracle.verdict AS
SELECT count(DISTINCT kind) FILTER (WHERE (wanted).count > 0) AS kinds_with_rows,
       string_agg(kind || ' ' || n, ', ') FILTER (WHERE oracle.mapped(q) IS DISTINCT FROM wanted) AS wrong
  FROM oracle.question q;
