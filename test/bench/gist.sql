-- The on-disk index, beside PostgreSQL's own GiST and SP-GiST classes for 2D points.
--
--   PLANETREE_SETTINGS='shared_buffers = 256MB' \
--       scripts/sandbox scripts/with-server psql -qf test/bench/gist.sql
\set ON_ERROR_STOP on
CREATE EXTENSION planetree;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET enable_bitmapscan = off;
SELECT setseed(0.1) \gset

-- 500,000 rows in 200 clusters, in random order
CREATE UNLOGGED TABLE source AS
SELECT x + (random() + random() + random() - 1.5) * 800 AS x,
       y + (random() + random() + random() - 1.5) * 800 AS y
  FROM (SELECT random() * 1e5, random() * 1e5 FROM generate_series(1, 200)) AS cluster(x, y),
       generate_series(1, 2500)
 ORDER BY random();
CREATE UNLOGGED TABLE probe AS TABLE source LIMIT 10000;
ANALYZE;

CREATE FUNCTION ms(command text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz := clock_timestamp();
BEGIN
    EXECUTE command;
    RETURN 1000 * extract(epoch FROM clock_timestamp() - start);
END $$;

-- value and box are expressions of x and y.
CREATE FUNCTION measure(method text, value text, box text, OUT build_ms int, OUT megabytes int,
                        OUT box_10k_ms int, OUT nearest_10k_ms int, OUT insert_500k_ms int,
                        OUT insert_100k_in_line_ms int)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    EXECUTE format('CREATE UNLOGGED TABLE t AS SELECT %s AS pos FROM source', value);
    ANALYZE t;
    build_ms := ms(format('CREATE INDEX ON t USING %s (pos)', method));
    megabytes := pg_indexes_size('t'::text::regclass) / 1e6;
    box_10k_ms := ms(format('SELECT count(*) FROM probe, t WHERE pos <@ %s', box));
    nearest_10k_ms := ms(format(
        'SELECT count(*) FROM probe, LATERAL (SELECT FROM t ORDER BY pos <-> %s LIMIT 10) near', value));
    CREATE UNLOGGED TABLE scattered (LIKE t INCLUDING INDEXES);
    insert_500k_ms := ms(format('INSERT INTO scattered SELECT %s FROM source', value));
    CREATE UNLOGGED TABLE in_line (LIKE t INCLUDING INDEXES);
    insert_100k_in_line_ms := ms(format(
        'INSERT INTO in_line SELECT %s FROM generate_series(1, 100000) x, abs(0) y', value));
    DROP TABLE t, scattered, in_line;
END $$;

SELECT type, method, result.*
  FROM (VALUES ('planeitem', 'gist', $$planeitem('overworld', x, y)$$, 'planebox(x - 30, y - 30, 0, x + 30, y + 30, 0)'),
               ('point', 'gist', 'point(x, y)', 'box(point(x - 30, y - 30), point(x + 30, y + 30))'),
               ('point', 'spgist', 'point(x, y)', 'box(point(x - 30, y - 30), point(x + 30, y + 30))'))
       AS class(type, method, value, box),
       measure(method, value, box) AS result;
