-- Conversions and queries between planetree and PostGIS.
--
-- Every body that names another extension's object is SQL-standard, so the name is
-- bound here, once, and neither search_path nor a later SET SCHEMA affects it.
-- Coordinates are copied unchanged, whatever the SRID.  The set-returning functions turn
-- JIT off: PostGIS's high cost estimates would have even the smallest call compiled.

-- Complain if this script is sourced in psql, rather than through CREATE EXTENSION.
\echo Use "CREATE EXTENSION planetree_postgis" to load this file. \quit

-- The planner may evaluate this early if its arguments are constant, even in a CASE.
-- So detail must be computed from the value that the CASE tests.
CREATE FUNCTION planetree_postgis_reject(message text, detail text, hint text) RETURNS geometry
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = message, DETAIL = detail, HINT = hint;
END
$$;
COMMENT ON FUNCTION planetree_postgis_reject IS 'internal: raise an error about a geometry';

-- Points

CREATE FUNCTION planetree_postgis_point(shape geometry) RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ST_GeometryType(shape) <> 'ST_Point'
            THEN planetree_postgis_reject('only a point can become a planeitem',
                                          'The geometry has type ' || GeometryType(shape) || '.',
                                          'Pick a point with ST_PointOnSurface or ST_Centroid.')
            ELSE shape END;
COMMENT ON FUNCTION planetree_postgis_point IS 'internal: the geometry, which must be a point';

CREATE FUNCTION planeitem(plane text, point geometry) RETURNS planeitem
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN planeitem(plane, ST_X(planetree_postgis_point(point)), ST_Y(point), coalesce(ST_Z(point), 0));
COMMENT ON FUNCTION planeitem(text, geometry) IS 'make an item from a point; NULL if it is empty';

CREATE FUNCTION planeitem_to_geometry(item planeitem) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ST_MakePoint(planeitem_x(item), planeitem_y(item), planeitem_z(item));
COMMENT ON FUNCTION planeitem_to_geometry IS 'convert planeitem to geometry';
CREATE CAST (planeitem AS geometry) WITH FUNCTION planeitem_to_geometry AS ASSIGNMENT;
COMMENT ON CAST (planeitem AS geometry) IS 'a point with z, and without a plane or an SRID';

-- Boxes

CREATE FUNCTION planebox(box box3d) RETURNS planebox
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN planebox(ST_XMin(box), ST_YMin(box), ST_ZMin(box), ST_XMax(box), ST_YMax(box), ST_ZMax(box));
COMMENT ON FUNCTION planebox(box3d) IS 'convert box3d to planebox';
CREATE CAST (box3d AS planebox) WITH FUNCTION planebox(box3d) AS IMPLICIT;
COMMENT ON CAST (box3d AS planebox) IS 'the same box';

CREATE FUNCTION planebox(box box2d) RETURNS planebox
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN planebox(ST_XMin(box::box3d), ST_YMin(box::box3d), '-Infinity'::float8,
                ST_XMax(box::box3d), ST_YMax(box::box3d), 'Infinity'::float8);
COMMENT ON FUNCTION planebox(box2d) IS 'convert box2d to planebox';
CREATE CAST (box2d AS planebox) WITH FUNCTION planebox(box2d) AS IMPLICIT;
COMMENT ON CAST (box2d AS planebox) IS 'the same rectangle, at every z';

-- Box3D is exact, unlike the float4 box cached in a geometry.  ST_Zmflag is 2 or 3 with z.
CREATE FUNCTION planebox(shape geometry) RETURNS planebox
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ST_Zmflag(shape) >= 2 THEN planebox(Box3D(shape))
            ELSE planebox(Box2D(Box3D(shape))) END;
COMMENT ON FUNCTION planebox(geometry) IS 'convert geometry to planebox';
CREATE CAST (geometry AS planebox) WITH FUNCTION planebox(geometry) AS IMPLICIT;
COMMENT ON CAST (geometry AS planebox) IS 'the envelope, at every z if the geometry has none; NULL if it is empty';

-- Scanning a shape

-- ST_Intersects refuses some surfaces, and collections whose parts overlap, so those
-- are tested part by part.  The map is scanned once either way.
CREATE FUNCTION planemap_scan_geometry(plane text, shape geometry, map text DEFAULT 'default',
                                       mask bigint DEFAULT NULL, exclude bigint DEFAULT NULL)
RETURNS TABLE (id bigint, x float8, y float8, z float8)
LANGUAGE sql STABLE PARALLEL RESTRICTED ROWS 100 SET jit = off
BEGIN ATOMIC
    WITH flat AS MATERIALIZED (
        SELECT ST_CurveToLine(ST_Force2D(ST_SetSRID(shape, 0))) AS outline,
               GeometryType(ST_Force2D(shape)) IN ('GEOMETRYCOLLECTION', 'POLYHEDRALSURFACE', 'TIN') AS by_parts
    ), part AS MATERIALIZED (
        SELECT dump.geom FROM flat, ST_Dump(flat.outline) AS dump
    )
    SELECT hit.id, hit.x, hit.y, hit.z
      FROM flat, planemap_scan(plane, planebox(flat.outline), map, mask, exclude) AS hit
     WHERE CASE WHEN flat.by_parts
                THEN EXISTS (SELECT FROM part WHERE ST_Intersects(part.geom, ST_MakePoint(hit.x, hit.y)))
                ELSE ST_Intersects(flat.outline, ST_MakePoint(hit.x, hit.y)) END;
END;
COMMENT ON FUNCTION planemap_scan_geometry IS 'rows of a plane that meet a shape, seen from above';

-- Surfaces

-- GEOS triangulates in x and y, and carries z along.  So the polygon is turned, by
-- swapping two axes, to show its largest side.  That rounds nothing, and no vertex is
-- added or dropped, so neighbouring polygons still share their edges exactly.
CREATE FUNCTION planetree_postgis_triangulate(polygon geometry) RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    WITH turned AS MATERIALIZED (
        SELECT axes, shape, ST_Area(ST_ConvexHull(shape)) AS area
          FROM (VALUES ('zz', polygon),
                       ('yz', ST_SwapOrdinates(polygon, 'yz')),
                       ('xz', ST_SwapOrdinates(polygon, 'xz'))) AS side(axes, shape)
         ORDER BY area DESC, axes DESC LIMIT 1
    )
    SELECT CASE WHEN NOT validity.valid
                THEN planetree_postgis_reject('cannot make faces from an invalid polygon',
                         validity.reason || ', in the polygon that starts at ' ||
                         ST_AsText(ST_StartPoint(ST_ExteriorRing(polygon))) || '.',
                         'Rings must not cross, and holes must lie inside the outline.')
                WHEN ST_IsPolygonCCW(ST_MakePolygon(ST_ExteriorRing(shape)))
                THEN ST_SwapOrdinates(ST_ForcePolygonCCW(ST_TriangulatePolygon(shape)), axes::cstring)
                ELSE ST_SwapOrdinates(ST_ForcePolygonCW(ST_TriangulatePolygon(shape)), axes::cstring)
           END
      FROM turned, ST_IsValidDetail(shape, 0) AS validity
     WHERE area <> 0;
END;
COMMENT ON FUNCTION planetree_postgis_triangulate IS 'internal: triangles that cover a polygon with z, wound as it is';

CREATE FUNCTION planeface_from_geometry(shape geometry, two_sided bool DEFAULT true) RETURNS SETOF planeface
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE ROWS 10 SET jit = off
BEGIN ATOMIC
    SELECT planeface(ST_X(a), ST_Y(a), ST_Z(a), ST_X(b), ST_Y(b), ST_Z(b), ST_X(c), ST_Y(c), ST_Z(c), two_sided)
      FROM ST_Dump(ST_Force3D(ST_CurveToLine(shape))) AS part,
           ST_Dump(CASE WHEN ST_IsEmpty(part.geom) THEN NULL
                        WHEN GeometryType(part.geom) NOT IN ('POLYGON', 'TRIANGLE')
                        THEN planetree_postgis_reject('only surfaces can become faces',
                                 'The geometry has a part of type ' || GeometryType(part.geom) || '.',
                                 'Raise a wall on a line with planeface_wall.')
                        WHEN ST_NPoints(part.geom) = 4 THEN part.geom
                        ELSE planetree_postgis_triangulate(part.geom) END) AS triangle,
           ST_ExteriorRing(triangle.geom) AS ring,
           ST_PointN(ring, 1) AS a, ST_PointN(ring, 2) AS b, ST_PointN(ring, 3) AS c;
END;
COMMENT ON FUNCTION planeface_from_geometry IS 'triangles that cover the surfaces of a geometry';
