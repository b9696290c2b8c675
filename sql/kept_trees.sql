-- When the table answers, its rows may be kept in private trees.  They must be used
-- again while they are right, and not a moment longer.
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA kept;
SET search_path = kept, public;

CREATE TABLE mob (id int PRIMARY KEY, pos planeitem) WITH (autovacuum_enabled = off);
CREATE TABLE orc () INHERITS (mob);
SELECT planemap_track('mob', 'pos');

-- Each way of asking whether a spot is taken.  A simple expression keeps its state from
-- one statement to the next, and a STABLE function borrows its caller's snapshot.
CREATE FUNCTION taken_in_stable(spot planebox) RETURNS bool LANGUAGE plpgsql STABLE AS
$$ BEGIN RETURN planemap_ids('w', spot) <> '{}'; END $$;
CREATE FUNCTION spot_is_free() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    x float8 = planeitem_x(new.pos);
    taken bool;
BEGIN
    FOR again IN 1..3 LOOP
        CASE current_setting('kept.way')
        WHEN 'query' THEN taken = EXISTS (SELECT FROM planemap_within(new.pos, 0.5));
        WHEN 'nearest' THEN taken = EXISTS (SELECT FROM planemap_nearest(new.pos, max_distance => 0.5));
        WHEN 'expression' THEN taken = planemap_ids('w', planebox(x, 0, 0, x, 0, 0)) <> '{}';
        WHEN 'stable' THEN taken = (SELECT taken_in_stable(planebox(x, 0, 0, x, 0, 0)));
        END CASE;
    END LOOP;
    RETURN CASE WHEN NOT taken THEN new END;
END $$;
CREATE TRIGGER free BEFORE INSERT ON orc FOR EACH ROW EXECUTE FUNCTION spot_is_free();
CREATE TRIGGER free BEFORE INSERT ON mob FOR EACH ROW EXECUTE FUNCTION spot_is_free();

-- Twenty rows want five spots.  The INSERT goes on writing under its old command id
-- while the trigger runs statement after statement with one and the same new id.
CREATE FUNCTION settlers(tbl text, OUT way text, OUT rows bigint) RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
    FOREACH way IN ARRAY '{query,nearest,expression,stable}'::text[] LOOP
        PERFORM set_config('kept.way', way, true);
        DELETE FROM mob;
        EXECUTE format($q$INSERT INTO %I SELECT i, planeitem('w', i %% 5, 0) FROM generate_series(1, 20) i$q$, tbl);
        rows = count(*) FROM mob;
        RETURN NEXT;
    END LOOP;
END $$;

SELECT * FROM settlers('orc'), (SELECT state FROM planemaps) s;
DROP TABLE orc;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT * FROM settlers('mob'), (SELECT state FROM planemaps) s;
COMMIT;
ALTER TABLE mob DISABLE TRIGGER planemap_default_insert;
SELECT * FROM settlers('mob'), (SELECT state FROM planemaps) s;
ALTER TABLE mob ENABLE TRIGGER planemap_default_insert;
SELECT * FROM settlers('mob'), (SELECT state FROM planemaps) s;
DROP TRIGGER free ON mob;

-- Are the rows kept for these 50 searches?  That takes two readings of the table.
CREATE FUNCTION keeps(statement text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    before bigint = pg_stat_get_xact_numscans('mob'::regclass);
BEGIN
    -- An abort forgets what was kept before.
    BEGIN RAISE 'forget'; EXCEPTION WHEN raise_exception THEN END;
    EXECUTE statement;
    RETURN pg_stat_get_xact_numscans('mob'::regclass) - before BETWEEN 1 AND 2;
END $$;
CREATE TABLE log (n bigint);
CREATE VIEW ways (way, statement) AS VALUES
    ('one statement', $$SELECT FROM generate_series(1, 50) r, planemap_within('w(0,0,0)', r)$$),
    ('one that writes', $$INSERT INTO log SELECT id FROM generate_series(1, 50) r, planemap_within('w(0,0,0)', r)$$),
    ('a STABLE function', $$SELECT count(taken_in_stable(planebox(r, 0, 0, r, 0, 0))) FROM generate_series(1, 50) r$$),
    ('many statements', $$DO 'BEGIN FOR r IN 1..50 LOOP PERFORM planemap_within(''w(0,0,0)'', r); END LOOP; END'$$);
BEGIN ISOLATION LEVEL SERIALIZABLE;
UPDATE mob SET pos = pos;
SELECT way, keeps(statement) FROM ways;
COMMIT;

-- Nothing counts the writes to a child, so its rows are kept within a statement only.
CREATE TABLE orc () INHERITS (mob);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT way, keeps(statement) FROM ways;
COMMIT;
DROP TABLE orc;

-- Such rows are let go with the statement.
BEGIN;
CREATE TABLE orc () INHERITS (mob);
SELECT count(*) FROM generate_series(1, 3) r, planemap_within('w(0,0,0)', r);
SELECT count(*) AS private_trees FROM pg_backend_memory_contexts WHERE name = 'planetree private trees';
ROLLBACK;

-- TRUNCATE empties a new table in place, with no new command id and no invalidation.
BEGIN;
CREATE TABLE fresh (id int PRIMARY KEY, pos planeitem);
SELECT planemap_track('fresh', 'pos', 'fresh');
ALTER TABLE fresh DROP CONSTRAINT fresh_pkey;
INSERT INTO fresh VALUES (1, 'w(0,0,0)');
SELECT count(*) FROM generate_series(1, 3) r, planemap_within('w(0,0,0)', r, 'fresh');
TRUNCATE fresh;
SELECT count(*) FROM generate_series(1, 3) r, planemap_within('w(0,0,0)', r, 'fresh');
ROLLBACK;

-- A call site that has used the trees meets its transaction's first write.  That is
-- made by a statement whose other trigger asks before the map's own has run.
CREATE FUNCTION finds(spot planebox) RETURNS bigint[] LANGUAGE plpgsql VOLATILE AS
$$ BEGIN RETURN planemap_ids('w', spot, sorted => true); END $$;
CREATE FUNCTION asks(id int) RETURNS bool LANGUAGE plpgsql STABLE AS
$$ BEGIN RAISE NOTICE 'row % finds %', id, finds('(90,0),(99,0)'); RETURN false; END $$;
CREATE TRIGGER ahead AFTER INSERT ON mob FOR EACH ROW WHEN (asks(NEW.id)) EXECUTE FUNCTION spot_is_free();
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO mob SELECT i, planeitem('w', i, 0) FROM generate_series(90, 92) i WHERE finds(planebox(i, 1, 0, i, 1, 0)) = '{}';
COMMIT;

SET client_min_messages = warning;
DROP SCHEMA kept CASCADE;
