"""Queries in worlds of very uneven density, beside the same queries in even ones.

Around every probe, an uneven world has the very rows of the even world that it is
compared with.  So the answers are equal, and only the rest of the plane differs.
"""

import math
from dataclasses import dataclass

import queries
from options import Options
from peers import Planetree
from race import Race
from results import Section
from server import Server
from worlds import PROBES, Sizes

TOWN_SHARE = 0.4
PARKED_SHARE = 0.3
DENSE, SPARSE = 10, 10_000  # the distance between neighbours
FAR = 1e9
MARGIN = 5  # from a probe to an edge, in neighbours; no query reaches so far


@dataclass(frozen=True)
class Grid:
    """Rows near the points of a square grid.  A smaller one is a corner of a larger."""

    spacing: int
    origin: float
    first_id: int

    def rows(self, count: float) -> str:
        def axis(index: str, salt: int) -> str:
            jitter = f"hashint8(2 * id + {salt}) / 2 ^ 33"
            return f"{self.origin} + {self.spacing} * ({index} + {jitter})"

        last = math.isqrt(int(count)) - 1
        return f"""SELECT id, 'world' AS plane, {axis("i", 0)} AS x,
                          {axis("j", 1)} AS y, 0::float8 AS z
                   FROM generate_series(0, {last}) i, generate_series(0, {last}) j,
                        int8({self.first_id} + i * 2 ^ 16 + j) id"""

    def probes(self, count: float) -> str:
        inside = math.isqrt(int(count)) - 1 - 2 * MARGIN
        axis = f"{self.origin} + {self.spacing} * ({MARGIN} + random() * {inside})"
        return f"""SELECT 'world' AS plane, {axis} AS x, {axis} AS y, 0::float8 AS z
                   FROM generate_series(1, {2 * PROBES})"""

    def sizes(self) -> Sizes:
        """About 20 hits."""
        return Sizes(2.25 * self.spacing, 2.5 * self.spacing, contact=0, step=0)


def _load(server: Server, name: str, label: str, *parts: str) -> Planetree:
    peer = Planetree(name, label)
    peer.load(server, f"({' UNION ALL '.join(parts)}) world")
    return peer


def _load_probes(server: Server, name: str, select: str) -> None:
    server.run(
        f"""CREATE UNLOGGED TABLE {name} AS
            SELECT row_number() OVER () - 1 AS n, * FROM ({select}) p LIMIT {PROBES};
            ALTER TABLE {name} ADD PRIMARY KEY (n);
            ANALYZE {name}"""
    )


def run(server: Server, options: Options, section: Section) -> None:
    server.clear()
    rows = options.rows
    table = section.table(
        "uneven",
        f"Uneven worlds, {rows:,} rows",
        f"Microseconds of server CPU time. A town holds {TOWN_SHARE:.0%} of the rows,"
        f" {DENSE} apart, in the middle of a countryside whose rows are {SPARSE:,}"
        f" apart. Another world is as dense as the town, but has {PARKED_SHARE:.0%} of"
        " its rows parked at one point far away. The even world has the density of the"
        " place that is asked about, and gives the same answers.",
    )
    in_town, in_country = TOWN_SHARE * rows, (1 - TOWN_SHARE) * rows
    country = Grid(SPARSE, 0, first_id=2**40)
    town = Grid(DENSE, (math.isqrt(int(in_country)) // 2 + 0.3) * SPARSE, first_id=0)

    def away(select: str, distance: float) -> str:
        low = town.origin - distance
        high = town.origin + DENSE * math.sqrt(in_town) + distance
        return f"""SELECT * FROM ({select}) r
                   WHERE least(x, y) < {low} OR greatest(x, y) > {high}"""

    server.run("SELECT setseed(0.5)")
    _load_probes(server, "probe_town", town.probes(in_town))
    _load_probes(
        server, "probe_country", away(country.probes(in_country), MARGIN * SPARSE)
    )
    dense = _load(server, "dense", "even", town.rows(rows))
    sparse = _load(server, "sparse", "even", country.rows(rows))
    mixed = _load(
        server, "mixed", "uneven", town.rows(in_town), away(country.rows(in_country), 0)
    )
    parked = _load(
        server,
        "parked",
        "uneven",
        town.rows((1 - PARKED_SHARE) * rows),
        f"""SELECT -id, 'world', {FAR}, {FAR}, 0
            FROM generate_series(1, {int(PARKED_SHARE * rows)}) id""",
    )

    for place, grid, probe, maps in [
        ("in the town", town, "probe_town", (dense, mixed)),
        ("in the countryside", country, "probe_country", (sparse, mixed)),
        ("with rows parked far away", town, "probe_town", (dense, parked)),
    ]:
        for label, spell in (queries.WORK[w] for w in ("nearest", "radius", "box")):
            row, race = f"{label}, {place}", Race(server, {})
            for peer in maps:
                race.enter(peer.label, spell(peer, grid.sizes()), probe)
            race.run(table, row, rounds=7)
            times = table.row(row)
            table.add(row, "ratio", times["uneven"] / times["even"])
    server.assert_trees_answered()
