-- The queries by shape beside their plain SQL definitions.
--
-- The default map is on a table e (id, pos, reach, layers, stamp), whose pos is an item
-- or a motion.  shapes.ask() copies e to an untracked table, makes up questions from its
-- rows, and answers them from the copy.  It also puts the questions' shapes in the table
-- shapes.zone, which has a map.  Everything is drawn from random(), so call setseed().

CREATE SCHEMA shapes;

CREATE FUNCTION shapes.pick(choices anyarray) RETURNS anyelement LANGUAGE sql
AS 'SELECT choices[1 + floor(random() * cardinality(choices))]';

CREATE FUNCTION shapes.near(item planeitem, size float8) RETURNS planeitem LANGUAGE sql
RETURN planeitem_move(item, size * (2 * random() - 1), size * (2 * random() - 1), size * (random() - 0.5));

-- A concave outline.  No two of its corners are in one direction from the centre.
CREATE FUNCTION shapes.outline(c planeitem, size float8, corners int) RETURNS polygon LANGUAGE sql AS $$
    SELECT string_agg(point(planeitem_x(c) + r * cosd(angle), planeitem_y(c) + r * sind(angle))::text, ',')::polygon
      FROM (SELECT size * (0.2 + random()) AS r, (i + random() / 2) * 360 / corners AS angle
              FROM generate_series(1, corners) i) corner
$$;

CREATE FUNCTION shapes.draw(c planeitem, size float8) RETURNS planeshape LANGUAGE sql
RETURN CASE floor(random() * 5)
    WHEN 0 THEN planeshape_sphere(c, size * shapes.pick('{0,1,1,1}'::int[]))
    WHEN 1 THEN planeshape_cylinder(c, size, size * shapes.pick('{NULL,0,1,Infinity}'::float8[]))
    WHEN 2 THEN planeshape_box(c, size, size * shapes.pick('{0,0.5,2}'::float8[]),
                               size * shapes.pick('{0,1,Infinity}'::float8[]), 15 * floor(random() * 24))
    WHEN 3 THEN planeshape_prism(planeitem_plane(c), shapes.outline(c, size, shapes.pick('{4,12,200}'::int[])),
                                 planeitem_z(c) - size * shapes.pick('{0,1,Infinity}'::float8[]), planeitem_z(c) + size)
    ELSE planeshape_cone(c, shapes.near(c, 2 * size), 15 * floor(random() * 13)) END;

CREATE FUNCTION shapes.wall(c planeitem, size float8) RETURNS planebsp LANGUAGE sql AS $$
    SELECT planebsp_agg(1, f)
      FROM shapes.near(c, size) a, shapes.near(c, size) b,
           planeface_wall(planeitem_x(a), planeitem_y(a), planeitem_x(b), planeitem_y(b),
                          planeitem_z(c) - size, planeitem_z(c) + size / 4) f
$$;

CREATE TABLE shapes.truth (id bigint, plane text, m planemotion, reach float8, layers bigint, stamp bigint);
CREATE INDEX ON shapes.truth (plane);

CREATE TABLE shapes.zone (id int PRIMARY KEY, area planeshape, layers bigint);
CREATE TABLE shapes.zone_copy (LIKE shapes.zone);
SELECT FROM planemap_track('shapes.zone', 'area', 'zones', layers => 'layers');

CREATE TABLE shapes.question (
    n int GENERATED ALWAYS AS IDENTITY, plane text, spot planeitem, size float8, shape planeshape,
    known bigint[], mask bigint, exclude bigint, at float8, touching bool, margin float8, since bigint,
    after float8, k int, walls planebsp, height float8, obstacles planebsp[], origin planeitem,
    inside text, watch text, containing bigint[]
);

CREATE FUNCTION shapes.candidates(q shapes.question)
RETURNS TABLE (id bigint, m planemotion, pos planeitem, reach float8, stamp bigint) LANGUAGE sql STABLE AS $$
    SELECT id, m, planemotion_at(m, q.at), CASE WHEN q.touching THEN reach ELSE 0 END, stamp FROM shapes.truth t
     WHERE t.plane = q.plane AND (q.mask IS NULL OR layers & q.mask <> 0) AND id IS DISTINCT FROM q.exclude
$$;

CREATE FUNCTION shapes.members(q shapes.question, known bigint[])
RETURNS TABLE (id bigint, pos planeitem, distance float8, stamp bigint) LANGUAGE sql STABLE AS $$
    SELECT id, pos, pos <-> eye, stamp
      FROM shapes.candidates(q), coalesce(q.origin, planeshape_origin(q.shape)) eye
     WHERE CASE WHEN planeshape_distance(q.shape, pos) <= CASE WHEN id = ANY (known) THEN q.margin ELSE 0 END + reach
                THEN NOT EXISTS (SELECT FROM unnest(q.obstacles || q.walls) tree
                                  WHERE planebsp_blocks(tree, eye, planeitem_move(pos, 0, 0, q.height))) END
     ORDER BY 3, 1 LIMIT q.k
$$;

CREATE FUNCTION shapes.plain_inside(q shapes.question) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT string_agg((id, planeitem_x(pos), planeitem_y(pos), planeitem_z(pos), distance)::text, '' ORDER BY distance, id)
      FROM shapes.members(q, NULL)
$$;

CREATE FUNCTION shapes.plain_watch(q shapes.question) RETURNS text LANGUAGE sql STABLE AS $$
    WITH member AS (SELECT * FROM shapes.members(q, q.known)),
         known AS (SELECT DISTINCT id FROM unnest(q.known) id WHERE id IS NOT NULL)
    SELECT (ARRAY(SELECT id FROM member ORDER BY 1),
            ARRAY(SELECT id FROM member EXCEPT TABLE known ORDER BY 1),
            ARRAY(TABLE known EXCEPT SELECT id FROM member ORDER BY 1),
            ARRAY(SELECT id FROM member JOIN known USING (id)
                   WHERE q.since IS NOT NULL AND (stamp > q.since OR stamp IS NULL) ORDER BY 1),
            ARRAY(SELECT id FROM shapes.candidates(q) WHERE planemotion_meets(m, q.shape, q.after, q.at, reach) IS NOT NULL
                  EXCEPT TABLE known EXCEPT SELECT id FROM member ORDER BY 1))::text
$$;

-- With k, the order of the rows is part of the answer.
CREATE FUNCTION shapes.mapped_inside(q shapes.question) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT string_agg((id, x, y, z, distance)::text, '' ORDER BY ordinality * sign(q.k), distance, id)
      FROM planemap_inside(q.shape, 'default', q.mask, q.exclude, q.at, q.touching, q.k, q.walls, q.height,
                           q.obstacles, q.origin) WITH ORDINALITY
$$;

-- A size is the distance to one of a row's 200 nearest, so that it suits any density.
CREATE PROCEDURE shapes.ask(per_plane int) LANGUAGE plpgsql SET jit = off AS $$
BEGIN
    TRUNCATE shapes.truth, shapes.question, shapes.zone_copy RESTART IDENTITY;
    INSERT INTO shapes.truth
    SELECT id, planemotion_plane(pos::planemotion), pos,
           CASE WHEN reach > 0 AND reach::float8 <> 'NaN' THEN reach ELSE 0 END, layers, stamp
      FROM e WHERE pos IS NOT NULL ORDER BY id;
    ANALYZE shapes.truth;

    INSERT INTO shapes.question (plane, at, spot)
    SELECT plane, at, planemotion_at(m, at)
      FROM (SELECT *, round(random() * 60) / 2 - 2 AS at, row_number() OVER (PARTITION BY plane ORDER BY random()) AS rank
              FROM shapes.truth) t
     WHERE rank <= per_plane;
    UPDATE shapes.question q SET (size, known) = (
        SELECT greatest(shapes.pick(array_agg(distance)), 1e-3),
               array_agg(id) FILTER (WHERE random() < 0.5) || CASE WHEN n % 2 = 0 THEN '{NULL,-1,-1}'::bigint[] END
          FROM (SELECT id, planemotion_at(m, q.at) <-> q.spot AS distance FROM shapes.truth t
                 WHERE t.plane = q.plane ORDER BY 2, 1 LIMIT 200) nearest);
    UPDATE shapes.question SET
        shape = shapes.draw(spot, size), exclude = known[2], touching = random() < 0.5,
        known = CASE WHEN n % 3 = 0 THEN ARRAY(SELECT unnest(known) ORDER BY 1) WHEN n % 11 > 0 THEN known END,
        mask = shapes.pick('{NULL,NULL,1,6}'::bigint[]), margin = size * shapes.pick('{0,0.1,1}'::float8[]),
        since = shapes.pick('{NULL,0,5}'::bigint[]), after = at - shapes.pick('{NULL,-1,0,1,4,100,Infinity}'::float8[]),
        k = shapes.pick('{NULL,NULL,NULL,NULL,0,1,7,5000}'::int[]), height = size * shapes.pick('{0,0.5}'::float8[]),
        walls = CASE WHEN random() < 0.3 THEN shapes.wall(spot, size) END,
        obstacles = CASE WHEN random() < 0.2 THEN ARRAY[shapes.wall(spot, size), NULL, shapes.wall(spot, size)] END,
        origin = CASE WHEN random() < 0.3 THEN shapes.near(spot, size) END;

    DELETE FROM shapes.zone;
    INSERT INTO shapes.zone_copy SELECT n, shape, n % 8 FROM shapes.question UNION ALL SELECT 0, NULL, 1;
    INSERT INTO shapes.zone TABLE shapes.zone_copy;

    UPDATE shapes.question q SET inside = shapes.plain_inside(q), watch = shapes.plain_watch(q),
        containing = ARRAY(SELECT id FROM shapes.zone_copy
                            WHERE planeshape_contains(area, spot, margin) AND id <> n + 1
                              AND (mask IS NULL OR layers & mask <> 0) ORDER BY id);
END $$;

-- The second column shows that the questions are worth asking: each list is often filled.
CREATE VIEW shapes.verdict AS
SELECT string_agg(concat_ws(' ', n, wrong), ', ') FILTER (WHERE wrong <> '') AS wrong,
       least(count(inside), count(nullif(containing, '{}')), count(nullif(entered, '{}')), count(nullif(gone, '{}')),
             count(nullif(changed, '{}')), count(nullif(crossed, '{}'))) > count(*) / 20 AS varied
  FROM shapes.question q,
       planemap_watch(shape, known, 'default', mask, exclude, at, touching, margin, since, after, n % 2 = 0,
                      k, walls, height, obstacles, origin),
       concat(CASE WHEN inside IS DISTINCT FROM shapes.mapped_inside(q) THEN 'inside ' END,
              CASE WHEN watch <> (members, entered, gone, changed, crossed)::text THEN 'watch ' END,
              CASE WHEN containing <> ARRAY(SELECT id FROM planemap_containing(spot, 'shapes.zones', mask, n + 1, margin)
                                             ORDER BY id) THEN 'containing' END) wrong;
