"""A world whose rows all walk: a whole tick, and what a query at a time costs."""

import statistics
from dataclasses import dataclass

import legs
import worlds
from legs import LEG_TICKS, Items, Motions, Walker
from options import Options
from peers import PLANETREE
from race import Plan, Race
from results import Section, Table, progress
from server import Server

ASKING_SHARE = 100  # one row in this many asks on each tick
TURNS = 2
TURN_TICKS = 5
WARM_TICKS = 2  # of each turn
LONG_RUN_TICKS = 1000
QUICK_RUN_TICKS = 200
LOOP_RADII = 20

_BY_KEY = "SET enable_hashjoin = off; SET enable_mergejoin = off"


@dataclass(frozen=True)
class Habit:
    """How the rows of a world walk, and what its queries ask."""

    name: str
    patrols: bool = False
    fast_share: float = 0  # of the rows, which go 100 times as fast
    looks_back: int = 0  # ticks, on every other query


LEGS = Habit("legs")
HABITS = [
    LEGS,
    Habit("patrols", patrols=True),
    Habit("1% fast", fast_share=0.01),
    Habit("looking back", looks_back=10),
]


def _load(server: Server, world: worlds.World) -> float:
    """Make the rows' homes and the probes, and return the radius of a query."""
    server.clear()
    worlds.load(server, world)
    PLANETREE.load(server)
    radius = worlds.calibrate(server, PLANETREE.name).radius
    server.run(f"DROP TABLE {PLANETREE.table}")
    server.run("CREATE UNLOGGED TABLE orders (id int8, x float8, y float8, z float8)")
    return radius


def _lay_legs(server: Server, radius: float, habit: Habit) -> None:
    """Each row walks between its home and a point 0.4 to 2 radii away."""
    server.run(
        f"""CREATE UNLOGGED TABLE start AS
            SELECT id, x AS x0, y AS y0, z, x + length * cos(angle) AS x1,
                   y + length * sin(angle) AS y1, length,
                   ((id - 1) % {LEG_TICKS} + 1 - {LEG_TICKS})::float8 AS t0
            FROM (SELECT *, 2 * pi() * random() AS angle,
                         (0.4 + 1.6 * random()) * {radius}
                         * (1 + 99 * (random() < {habit.fast_share})::int) AS length
                  FROM source OFFSET 0) drawn;
            CREATE INDEX ON start (t0);
            ANALYZE start"""
    )


def _give_orders(server: Server, now: int) -> None:
    """Turn round the rows that arrive on this tick."""
    laps, phase = divmod(now - 1, LEG_TICKS)
    goal = "x1, y1" if laps % 2 else "x0, y0"
    server.run(
        f"""TRUNCATE orders;
            INSERT INTO orders SELECT id, {goal}, z FROM start
            WHERE t0 = {phase + 1 - LEG_TICKS} ORDER BY id"""
    )


def _write(server: Server, walker: Walker, now: int) -> float:
    server.run(_BY_KEY)
    time = sum(server.timed(statement)[0] for statement in walker.writes(now))
    server.run("RESET ALL")
    return time


def _first_probe(now: int, askers: int) -> int:
    return now * askers % (worlds.PROBES - askers)


def _tick_table(server: Server, options: Options, section: Section, rows: int) -> None:
    radius = _load(server, worlds.clustered(rows))
    _lay_legs(server, radius, LEGS)
    table = section.table(
        "walking" if rows == options.rows else "walking, a tenth",
        f"A walking world, {rows:,} rows, clustered",
        "Milliseconds of server CPU time for one tick.",
    )
    walkers = [
        walker
        for walker in legs.all_walkers(radius)
        if (isinstance(walker, Items) or options.wants_peer(walker.name))
        and (not walker.extension or server.install(walker.extension))
    ]
    for walker in walkers:
        progress(f"  loading {walker.label}")
        walker.create(server)

        # A page that is past its fillfactor would be pruned for each of few updates.
        if not isinstance(walker, legs.Stepped):
            server.run(f"ALTER TABLE {walker.table} RESET (fillfactor)")
    scans = Race(server, {walker.label: [walker.ask(0)] for walker in walkers}).plans
    server.run("CHECKPOINT")

    askers = rows // ASKING_SHARE
    for start in range(0, TURNS * TURN_TICKS, TURN_TICKS):
        counts = []
        for walker in walkers:
            found = 0
            for now in range(start + 1, start + TURN_TICKS + 1):
                _give_orders(server, now)
                writes = _write(server, walker, now) / 1000
                plan = Plan(walker.ask(now), scans[walker.label].bitmap)
                found += plan.run(server, _first_probe(now, askers), askers)[0]
                queries = plan.cost * askers / 1000
                if now > start + WARM_TICKS:
                    table.add("writes", walker.label, writes)
                    table.add("queries", walker.label, queries)
                    table.add("tick", walker.label, writes + queries)
            counts.append(found)

        # Each contender rounds in its own way, so a row on the border may differ.
        if max(counts) - min(counts) > 2:
            raise AssertionError(f"the contenders found {counts} rows")
    server.assert_trees_answered()
    size = server.value("SELECT bytes FROM planemaps WHERE map = 'planetree'")
    table.add("bytes a row, in shared memory", walkers[0].label, size / rows)


def _patrol(radius: float) -> str:
    """A square loop around a row's home, at its own speed, begun at any point."""
    half = LOOP_RADII * radius / 2
    corners = ", ".join(
        f"planeitem('world', x0 + {x * half}, y0 + {y * half}, z)"
        for x, y in [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    )
    speed = f"(length / {LEG_TICKS})"
    depart = f"-(hashint8(id) & 65535) / 65536.0 * {8 * half} / {speed}"
    return f"planemotion_along(ARRAY[{corners}], {depart}, {speed}, true)"


def _long_run(
    server: Server, table: Table, rows: int, ticks: int, habit: Habit
) -> None:
    """Ask a map of motions and one of items in turns, for many ticks."""
    progress(f"  {habit.name}")

    # Loops are wider than clusters, so only an even world keeps its density.
    world = worlds.uniform(rows) if habit.patrols else worlds.clustered(rows)
    radius = _load(server, world)
    _lay_legs(server, radius, habit)
    motions = Motions("planetree", "motions", radius)
    items = Items("items", "items", radius)
    motions.keep = habit.looks_back
    if habit.patrols:
        motions.place = _patrol(radius)
        items.place = f"planemotion_at({motions.place}, 0)"
    for walker in motions, items:
        walker.create(server)
    server.run("TABLE planemaps")

    askers = rows // ASKING_SHARE
    costs: dict[str, list[float]] = {}
    for now in range(1, ticks + 1):
        if not habit.patrols:
            _give_orders(server, now)
        for walker in (motions, items) if now % 2 else (items, motions):
            writes = 0 if habit.patrols else _write(server, walker, now)
            plan = Plan(walker.ask(f"{now} - q.n % 2 * {habit.looks_back}"), False)
            found = plan.run(server, _first_probe(now, askers), askers)[0]
            costs.setdefault(walker.label, []).append(plan.cost)
            costs.setdefault(f"a write of {walker.label}", []).append(
                writes * LEG_TICKS / rows
            )
            if walker is motions:
                costs.setdefault("rows returned", []).append(found / askers)

    means = {column: statistics.mean(costs[column]) for column in costs}
    for column in "motions", "items":
        table.add(habit.name, column, means[column])
    table.add(habit.name, "ratio", means["motions"] / means["items"])
    for column in "a write of motions", "a write of items", "rows returned":
        if means[column] > 0:
            table.add(habit.name, column, means[column])
    server.assert_trees_answered()


def ticks(server: Server, options: Options, section: Section) -> None:
    for rows in [options.rows // 10, options.rows][: 1 + options.full]:
        _tick_table(server, options, section, rows)


def times(server: Server, options: Options, section: Section) -> None:
    rows = options.rows // 10
    ticks = LONG_RUN_TICKS if options.full else QUICK_RUN_TICKS
    table = section.table(
        "times",
        f"A radius query at a time, {rows:,} rows",
        f"Microseconds of server CPU time, as means over {ticks:,} ticks."
        " Filing rows again is included. The rows are clustered, but for patrols.",
    )
    for habit in HABITS:
        _long_run(server, table, rows, ticks, habit)
