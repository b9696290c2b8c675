-- planemap_shot beside its definition, which is worked out here from all rows and faces.
--
-- The caller has tables body_copy (id, pos, reach, height, layers), face_copy (id, face)
-- and shot_question (a, b, radius, mask, exclude, k).

CREATE SCHEMA shots;

-- The first fraction at which a point touches the capsule of this radius and height that
-- stands on base.  That is the first contact with the sphere at either end, or with the
-- side between them, whose fraction is a root of a quadratic.
CREATE FUNCTION shots.capsule(base planeitem, height float8, a planeitem, b planeitem, radius float8)
RETURNS float8 LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    x float8 = planeitem_x(a) - planeitem_x(base);
    y float8 = planeitem_y(a) - planeitem_y(base);
    z float8 = planeitem_z(a) - planeitem_z(base);
    dx float8 = planeitem_x(b) - planeitem_x(a);
    dy float8 = planeitem_y(b) - planeitem_y(a);
    room float8 = (dx * dx + dy * dy) * radius * radius - (x * dy - y * dx) ^ 2;
    side float8;
BEGIN
    IF x * x + y * y <= radius * radius THEN
        side = 0;
    ELSIF room >= 0 THEN
        side = (-(x * dx + y * dy) - sqrt(room)) / nullif(dx * dx + dy * dy, 0);
    END IF;
    IF side NOT BETWEEN 0 AND 1 OR z + side * (planeitem_z(b) - planeitem_z(a)) NOT BETWEEN 0 AND height THEN
        side = NULL;
    END IF;
    RETURN least(side, planeitem_contact(base, a, b, radius),
                 planeitem_contact(planeitem_move(base, 0, 0, least(height, 1e9)), a, b, radius));
END $$;

-- NULL, NaN and negative sizes count as 0.
CREATE FUNCTION shots.size(size float8) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN CASE WHEN size > 0 AND size <> 'NaN' THEN size ELSE 0 END;

-- Each face gets a tree of its own.  The unit tests compare that with a second geometry.
CREATE TABLE shots.face AS
SELECT planebsp_agg(id, face) AS walls FROM face_copy GROUP BY ctid;

CREATE FUNCTION shots.plain(a planeitem, b planeitem, radius float8, mask bigint, exclude bigint, k int)
RETURNS TABLE (rank bigint, id bigint, wall bigint, fraction float8) LANGUAGE sql STABLE AS $$
    WITH wall AS (SELECT hit.id, hit.fraction FROM shots.face, planebsp_raycast(walls, a, b) hit WHERE radius = 0
                  UNION ALL
                  SELECT hit.id, hit.fraction FROM shots.face, planebsp_sweep(walls, a, b, radius) hit WHERE radius > 0
                  ORDER BY 2, 1 LIMIT 1),
         met AS (SELECT id, NULL::bigint AS wall, fraction
                   FROM body_copy, shots.capsule(pos, shots.size(height), a, b, radius + shots.size(reach)) fraction
                  WHERE planeitem_plane(pos) = planeitem_plane(a) AND id IS DISTINCT FROM exclude
                    AND (mask IS NULL OR layers & mask <> 0) AND fraction < coalesce((SELECT fraction FROM wall), 2)
                 UNION ALL
                 SELECT NULL, id, fraction FROM wall)
    SELECT row_number() OVER (ORDER BY fraction, id), * FROM met ORDER BY 1 LIMIT k
$$;

-- The answers are worked out once, for any number of maps.
CREATE TABLE shots.wanted AS
SELECT q.ctid AS question, plain.* FROM shot_question q, shots.plain(a, b, radius, mask, exclude, k) plain;

CREATE FUNCTION shots.compare(map text, at float8, walls planebsp, obstacles planebsp[],
                              OUT rows_met bigint, OUT walls_met bigint, OUT differ bigint)
LANGUAGE sql STABLE AS $$
    WITH ours AS (SELECT q.ctid AS question, ordinality AS rank, shot.*, planeitem(planeitem_plane(a), x, y, z) AS centre,
                         planeitem_move(a, (planeitem_x(b) - planeitem_x(a)) * fraction, (planeitem_y(b) - planeitem_y(a)) * fraction,
                                        (planeitem_z(b) - planeitem_z(a)) * fraction) AS on_the_way
                    FROM shot_question q,
                         planemap_shot(a, b, radius, map, mask, exclude, at, k, walls, obstacles) WITH ORDINALITY shot)
    SELECT count(ours.id), count(ours.wall),
           count(*) FILTER (WHERE ((ours.id, ours.wall) IS NOT DISTINCT FROM (wanted.id, wanted.wall)
                                   AND abs(ours.fraction - wanted.fraction) < 1e-9 AND centre <-> on_the_way < 1e-9
                                   AND abs(nx * nx + ny * ny + nz * nz - 1) < 1e-9) IS NOT TRUE)
      FROM ours FULL JOIN shots.wanted USING (question, rank)
$$;
