"""Box scans with the adaptive extent, beside the best fixed one, on awkward worlds."""

from dataclasses import dataclass

import queries
import worlds
from options import Options
from peers import Planetree
from race import Race
from results import Section, Table
from server import Server
from worlds import World

CELL_WIDTHS = [0.25, 0.5, 1, 1.4, 2, 2.8, 4, 8, 16]  # in half-widths of the box
HALF_CELLS = 32768
GROWTH_STEPS = 100


@dataclass(frozen=True)
class Case:
    world: World
    unit: float = 1
    shift: float = 0  # of the adaptive map's world; fixed extents get the origin
    grows: bool = False


class _SharedTable(Planetree):
    """One of several maps on a table."""

    table = "t_fixed"


def _cases(rows: int) -> list[Case]:
    base = worlds.clustered(rows)

    def derived(name: str, position: str) -> World:
        return World(name, f"SELECT id, plane, {position} FROM ({base.select}) base")

    parked = "CASE WHEN id % 20 = 0 THEN 1e7 ELSE 0 END"
    return [
        Case(worlds.uniform(rows)),
        Case(base),
        Case(worlds.flat(rows)),
        Case(derived("in millimetres", "x * 1000, y * 1000, z * 1000"), unit=1000),
        Case(World("centred on 1e9", base.select), shift=1e9),
        Case(derived("5% parked far away", f"x + {parked}, y + {parked}, z")),
        Case(World("grown from empty", base.select), grows=True),
    ]


def _adaptive(server: Server, case: Case, rows: int) -> Planetree:
    peer = Planetree("adaptive", "adaptive")
    moved = f"plane, x + {case.shift} AS x, y + {case.shift} AS y, z"
    server.run(
        f"""CREATE TABLE probe_shifted AS SELECT n, {moved} FROM probe;
            ALTER TABLE probe_shifted ADD PRIMARY KEY (n);
            ANALYZE probe_shifted"""
    )
    peer.load(
        server, f"(SELECT id, {moved} FROM source WHERE NOT {case.grows}) shifted"
    )
    if case.grows:
        server.run(
            """CREATE TABLE arrival AS
               SELECT row_number() OVER (ORDER BY x * x + y * y) - 1 AS n, *
               FROM source;
               CREATE INDEX ON arrival (n)"""
        )
        batch = -(-rows // GROWTH_STEPS)
        for start in range(0, rows, batch):
            server.run(
                f"""INSERT INTO {peer.table} SELECT id, {peer.position} FROM arrival
                    WHERE n BETWEEN {start} AND {start + batch - 1}"""
            )
    return peer


def _measure(server: Server, table: Table, case: Case, rows: int) -> None:
    server.clear()
    worlds.load(server, case.world)

    # Those who ask are in the world, not among the parked rows.
    server.run(
        f"""UPDATE probe SET x = x - 1e7, y = y - 1e7 WHERE x > {5e6 * case.unit};
            ANALYZE probe"""
    )
    adaptive = _adaptive(server, case, rows)
    sizes = worlds.calibrate(server, adaptive.name, "probe_shifted")

    race = Race(server, {})
    _SharedTable("", "").create(server)
    for i, width in enumerate(CELL_WIDTHS):
        fixed = _SharedTable(f"fixed{i}", "")
        extent = width * sizes.half * HALF_CELLS
        server.run(
            f"SELECT planemap_track('{fixed.table}', 'pos', '{fixed.name}',"
            f" extent => {extent})"
        )
        race.enter(str(extent), queries.box(fixed, sizes))
    trial = Table("", "", "")
    for _ in range(3):
        race.round(trial, "box")

    # Time the winner afresh: the least of several noisy figures is too low.
    best = min(race.plans, key=trial.row("box").__getitem__)
    race.plans = {"best fixed": race.plans[best]}
    race.enter("adaptive", queries.box(adaptive, sizes), "probe_shifted")
    if not case.shift:
        answers = {plan.answer(server, 0, 1000) for plan in race.plans.values()}
        if len(answers) != 1:
            raise AssertionError(f"{case.world.name}: answers differ: {answers}")
    for _ in range(7):
        race.round(table, case.world.name)
    times = table.row(case.world.name)
    table.add(case.world.name, "ratio", times["adaptive"] / times["best fixed"])
    table.add(case.world.name, "best fixed extent", round(float(best)))
    chosen = "SELECT round(extent) FROM planemap_planes WHERE map = 'adaptive'"
    table.add(case.world.name, "adaptive extent", server.value(chosen))
    server.assert_trees_answered()


def run(server: Server, options: Options, section: Section) -> None:
    rows = options.rows // 10
    table = section.table(
        "extent",
        f"The adaptive extent, {rows:,} rows",
        f"Microseconds of server CPU time for a box. Of {len(CELL_WIDTHS)} fixed"
        " extents, the fastest is shown; for the world centred on 1e9 they had it at"
        " the origin.",
    )
    for case in _cases(rows):
        _measure(server, table, case, rows)
