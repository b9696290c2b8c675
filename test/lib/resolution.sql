-- Every way to call the operators and functions that planetree's casts could disturb,
-- and what each gives.  test/t/089_postgis_resolution.pl compares databases by this.

-- Values of each type that has a cast to or from those involved, and untyped literals.
CREATE DOMAIN area AS box2d;
CREATE TABLE sample (type text, sql text);
INSERT INTO sample
SELECT type, quote_literal(value) || CASE WHEN type <> 'unknown' THEN '::' || type ELSE '' END
  FROM (VALUES ('box2d', '{"BOX(0 0,1 1)","BOX(-2 0.1,1 3)"}'::text[]),
               ('box3d', '{"BOX3D(0 0 0,1 1 0)","BOX3D(-2 0.1 0,1 3 5)"}'),
               ('geometry', '{"POLYGON((0 0,0 1,1 1,1 0,0 0))","LINESTRING(0 0,1 1)"}'),
               ('geography', '{"POINT(1 1)"}'),
               ('area', '{"BOX(0 0,1 1)"}'),
               ('box', '{"(0,0),(1,1)"}'),
               ('point', '{"(0,0)"}'),
               ('text', '{"POLYGON((0 0,0 1,1 1,1 0,0 0))"}'),
               ('varchar', '{"POINT(1 1)"}'),
               ('bytea', '{"\\x0101000000000000000000f03f000000000000f03f"}'),
               ('planebox', '{"(0,0),(1,1)"}'),
               ('planeitem', '{"w(1,1,0)"}'),
               ('unknown', '{"POLYGON((0 0,0 1,1 1,1 0,0 0))","BOX(0 0,1 1)","(0,0),(1,1)","w(1,1,0)"}')
       ) AS v (type, samples), unnest(samples) AS value;
INSERT INTO sample VALUES ('unknown', 'NULL');

-- The expression's value, or NULL if it is refused.
CREATE FUNCTION outcome(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT (%s)::text)::text', expression) INTO result;
    RETURN result;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END $$;

CREATE VIEW member AS
SELECT classid, objid FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid
 WHERE deptype = 'e' AND extname IN ('planetree', 'planetree_postgis');

-- Another extension's operator or function is at risk only if one of ours has its name.
-- Our own is at risk if it takes a planebox, to which the casts lead.
CREATE VIEW expressions AS
WITH operator AS (
    SELECT DISTINCT oprname FROM pg_operator JOIN member ON (tableoid, oid) = (classid, objid)
), form (template) AS (
    SELECT '%s ' || oprname || ' %s' FROM operator
    UNION ALL SELECT '%s ' || oprname || ' ANY (ARRAY[%s])' FROM operator WHERE oprname IN ('=', '<')
    UNION ALL SELECT '(1, %s) ' || oprname || ' (1, %s)' FROM operator WHERE oprname IN ('=', '<>', '<', '>=')
    UNION ALL VALUES ('%s IS DISTINCT FROM %s'), ('NULLIF(%s, %s) IS NULL'), ('%1$s IN (%2$s, %1$s)'),
                     ('%s NOT IN (SELECT %s)'), ('%1$s BETWEEN %2$s AND %2$s'), ('CASE %s WHEN %s THEN 1 END'),
                     ('coalesce(%s, %s)')
), function AS (
    SELECT proname, proargtypes::oid[] AS types, pronargs - pronargdefaults AS required
      FROM pg_proc WHERE (tableoid, oid) IN (TABLE member)
       AND (proargtypes::oid[] && '{planebox,geometry,box2d,box3d}'::regtype[]::oid[]
            OR proname IN (SELECT proname FROM pg_proc WHERE (tableoid, oid) NOT IN (TABLE member)))
)
SELECT format(template, a.sql, b.sql) AS expression FROM form, sample a, sample b
UNION
SELECT format('%s(%s)', proname, sql) FROM function, sample WHERE required = 1
UNION
SELECT format('%s(%s, %s)', proname, a.sql, b.sql) FROM function, (SELECT sql FROM sample UNION VALUES ('''w''')) a, sample b
 WHERE required <= 2 AND cardinality(types) >= 2 AND proname <> 'planemap_svg';
