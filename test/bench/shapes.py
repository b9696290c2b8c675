"""Zones beside PostGIS, and replication by a watch beside planemap_interest."""

import math

import peers
import worlds
from options import Options
from peers import PLANETREE, POSTGIS
from race import Race
from results import Section, Table
from server import Server

WATCHERS = 500
WATCHED_ROWS = 100
LEAVE_FACTOR = 1.1
TICKS = 9

_EVENTS = """planemap_interest(me.pos, {radius}, c.known, 'planetree', exclude => c.id,
                 leave_radius => {radius} + {margin}, since => $1 - 1) e"""

_WATCH = """
    WITH news AS MATERIALIZED (
        SELECT c.id, w.members, w.entered <> '{{}}' OR w.gone <> '{{}}' AS differs,
               w.packet
        FROM {clients} c JOIN t_planetree me USING (id),
             planemap_watch(planeshape_sphere(me.pos, {radius}), c.known, 'planetree',
                 exclude => c.id, margin => {margin}, since => $1 - 1, pack => true) w
    ), saved AS (
        UPDATE {clients} c SET known = members FROM news n WHERE c.id = n.id AND differs
    )
    SELECT id, packet FROM news"""

_KEEP_KNOWN = """
    UPDATE {clients} c
    SET known = ARRAY(SELECT k FROM unnest(c.known) k WHERE k <> ALL (gone)) || entered
    FROM news n WHERE c.id = n.id AND (entered <> '{{}}' OR gone <> '{{}}')"""

_DIFFERENCES = """
    coalesce(array_agg(e.id) FILTER (WHERE event = 'enter'), '{{}}') AS entered,
    coalesce(array_agg(e.id) FILTER (WHERE event = 'leave'), '{{}}') AS gone"""

_PACKED = f"""
    WITH news AS MATERIALIZED (
        SELECT c.id, n.* FROM {{clients}} c JOIN t_planetree me USING (id), LATERAL (
            SELECT {_DIFFERENCES},
                   string_agg(int8send(e.id) || float8send(x) || float8send(y)
                              || float8send(z), '') AS packet
            FROM {_EVENTS}) n
    ), saved AS ({_KEEP_KNOWN})
    SELECT id, entered, gone, packet FROM news"""

# This leaves the making of packets to the client, whose time is not counted.
_UNPACKED = f"""
    WITH events AS MATERIALIZED (
        SELECT c.id AS client, e.*
        FROM {{clients}} c JOIN t_planetree me USING (id), {_EVENTS}
    ), news AS (
        SELECT client AS id, {_DIFFERENCES} FROM events e
        WHERE event <> 'stay' GROUP BY client
    ), saved AS ({_KEEP_KNOWN})
    TABLE events"""

SPELLINGS = {
    PLANETREE.label: _WATCH,
    "interest, packed in SQL": _PACKED,
    "interest, as rows": _UNPACKED,
}


def _serve(server: Server, statement: str, tick: int) -> float:
    """Milliseconds of server CPU time, with the results sent in binary."""
    start = server.cpu()
    server.connection.execute(statement, [tick], prepare=True, binary=True)
    return (server.cpu() - start) / 1000


def _watch_radius(server: Server) -> float:
    """The radius within which the watchers have the wanted rows, on average."""
    radius = 50.0
    for _ in range(4):
        rows = server.value(
            f"""SELECT count(*) FROM t_planetree me,
                     planemap_within(me.pos, {radius}, 'planetree')
                WHERE me.id <= {WATCHERS}"""
        )
        radius *= math.sqrt(WATCHED_ROWS * WATCHERS / rows)
    return radius


def _replication(server: Server, table: Table) -> None:
    """Each spelling keeps a table of clients of its own, and all must agree."""
    radius = _watch_radius(server)
    sizes = {"radius": radius, "margin": radius * (LEAVE_FACTOR - 1)}
    statements: list[str] = []
    for i, template in enumerate(SPELLINGS.values()):
        server.run(
            f"""CREATE TABLE clients{i} (id int8 PRIMARY KEY, known int8[])
                    WITH (fillfactor = 40, toast_tuple_target = 8160);
                INSERT INTO clients{i} SELECT generate_series(1, {WATCHERS}), '{{}}';
                ANALYZE clients{i}"""
        )
        text = template.format(clients=f"clients{i}", **sizes)
        statements.append(text.replace("$1", "%s::int8"))

    tick = 0
    for row, every in ("replication, all move", 1), ("replication, a tenth move", 10):
        for sample in range(-2, TICKS):
            tick += 1
            step = f"(random() - 0.5) * {radius / 20}"
            server.run(
                f"""UPDATE t_planetree
                    SET tick = {tick}, pos = planeitem_move(pos, {step}, {step})
                    WHERE (id + {tick}) % {every} = 0"""
            )
            # The first reader after a move would do its settling for the others.
            server.run("TABLE planemaps")
            turns = list(zip(SPELLINGS, statements))
            first = tick % len(turns)
            times = {
                n: _serve(server, s, tick) for n, s in turns[first:] + turns[:first]
            }
            for name in SPELLINGS if sample >= 0 else []:
                table.add(row, name, times[name])
        _check_known(server, len(statements))
        members = server.value("SELECT avg(cardinality(known)) FROM clients0")
        table.add(row, "rows returned", float(members))


def _check_known(server: Server, spellings: int) -> None:
    for i in range(1, spellings):
        if server.value(
            f"""SELECT count(*) FROM clients0 a JOIN clients{i} b USING (id)
                WHERE a.known <> ARRAY(SELECT unnest(b.known) ORDER BY 1)"""
        ):
            raise AssertionError(f"replication: spelling {i} knows other rows")


def _star(corners: int, radius: float) -> str:
    """A concave outline around the x and y of a row."""
    points = []
    for i in range(corners):
        length, angle = radius * (1, 0.6)[i % 2], (i + 0.3) * math.tau / corners
        points.append((length * math.cos(angle), length * math.sin(angle)))
    return f"polygon('{str(tuple(points))}'::path + point(x, y))"


def _areas(outline: str, postgis: bool) -> str:
    return f"planeshape_prism(plane, {outline}) AS shape" + (
        f", {outline}::geometry AS area" if postgis else ""
    )


def _outline_scan(server: Server, table: Table, postgis: bool) -> None:
    radius = _watch_radius(server)
    server.run(
        f"""CREATE UNLOGGED TABLE outlines AS
            SELECT n, {_areas(_star(32, radius), postgis)} FROM probe;
            ALTER TABLE outlines ADD PRIMARY KEY (n);
            ANALYZE outlines"""
    )
    race = Race(server, {})
    ours = "SELECT id AS v FROM planemap_inside(q.shape, 'planetree')"
    race.enter(PLANETREE.label, [ours], "outlines")
    if postgis:
        POSTGIS.create(server)
        server.run(f"{POSTGIS.index(False)}; ANALYZE {POSTGIS.table}")
        POSTGIS.prewarm(server)
        theirs = [
            f"SELECT id AS v FROM {POSTGIS.table} t WHERE {test}(q.area, t.geom)"
            for test in ("ST_Intersects", "ST_Covers")
        ]
        race.enter(POSTGIS.label, theirs, "outlines")
    race.run(table, "rows in a concave outline", rounds=7)
    server.run("DROP TABLE outlines")


def _zones(server: Server, table: Table, postgis: bool, side: float) -> None:
    """There is a small zone around each row, and then also one around the world."""
    server.run(
        f"""CREATE TABLE zones AS SELECT id, {_areas(_star(12, 4), False)} FROM source;
            ALTER TABLE zones ADD PRIMARY KEY (id);
            SELECT planemap_track('zones', 'shape', 'zones')"""
    )
    spellings = {
        PLANETREE.label: [
            """SELECT id AS v
               FROM planemap_containing(planeitem(q.plane, q.x, q.y, q.z), 'zones')"""
        ]
    }
    if postgis:
        server.run(
            f"""CREATE TABLE areas AS
                SELECT id, {_star(12, 4)}::geometry AS area FROM source;
                CREATE INDEX ON areas USING gist (area) {peers.UNSORTED}"""
        )
        spellings[POSTGIS.label] = [
            f"""SELECT id AS v FROM areas
                WHERE {test}(area, (SELECT ST_MakePoint(q.x, q.y)))"""
            for test in ("ST_Intersects", "ST_Covers")
        ]
    world = "(VALUES ('world', 0, 0)) w (plane, x, y)"
    for row in "zones that hold a point", "the same, with one as large as the world":
        server.run("VACUUM (FREEZE, ANALYZE) zones" + ", areas" * postgis)
        server.run("TABLE planemaps")
        Race(server, spellings).run(table, row, rounds=7)
        outline = _star(12, 2 * side)
        server.run(
            f"""INSERT INTO zones SELECT 0, {_areas(outline, False)} FROM {world}
                ON CONFLICT DO NOTHING"""
        )
        if postgis:
            server.run(f"INSERT INTO areas SELECT 0, {outline}::geometry FROM {world}")


def run(server: Server, options: Options, section: Section) -> None:
    server.clear()
    rows = options.rows // 10
    worlds.load(server, worlds.clustered(rows))
    PLANETREE.create(server, ", 0::int8 AS tick")
    server.run(
        f"SELECT planemap_track('{PLANETREE.table}', 'pos', '{PLANETREE.name}',"
        " stamp => 'tick')"
    )
    postgis = options.wants_peer(POSTGIS.name) and bool(
        peers.available(server, section, [POSTGIS])
    )

    table = section.table(
        "zones",
        f"Shapes, {rows:,} rows or zones, clustered",
        "Microseconds of server CPU time. An outline has 32 corners, and a zone 12.",
    )
    _outline_scan(server, table, postgis)
    _zones(server, table, postgis, worlds.side(rows))

    table = section.table(
        "watch",
        f"Replication for {WATCHERS} watchers, {rows:,} rows, clustered",
        "Milliseconds of server CPU time a tick, with writing `known` and sending the "
        "results. planetree uses `planemap_watch`. The others use `planemap_interest`, "
        "and keep `known` by hand.",
    )
    _replication(server, table)
    server.assert_trees_answered()
