"""The project's targets, and the ratios that were measured for them."""

from dataclasses import dataclass
from typing import Iterator

from peers import ALL, NO_INDEX, OWN_GIST, PLANETREE, POSTGIS, Cell
from results import Table, figure, markdown

_INDEXES = [peer for peer in ALL if peer not in (PLANETREE, NO_INDEX, OWN_GIST)]
SPATIAL = [peer.label for peer in _INDEXES]
TREES = [peer.label for peer in _INDEXES if not isinstance(peer, Cell)]
CELLS = [peer.label for peer in _INDEXES if isinstance(peer, Cell)]
IN_3D = [peer.label for peer in _INDEXES if peer.dimensions == 3]
NONE = [NO_INDEX.label]
BOOST = ["Boost R*-tree"]
REDIS = ["Redis GEO"]
_BATCHED, _SINGLE = "batched move, a row", "single move, pgbench"


@dataclass(frozen=True)
class Speedup:
    """How many times as fast as the best of some rivals planetree should be."""

    work: str
    table: str
    row: str
    rivals: list[str]
    target: float | None


SPEEDUPS = [
    Speedup("box, moving table", "main", "box, moving", SPATIAL, 5),
    Speedup("radius, moving table", "main", "radius, moving", SPATIAL, 5),
    Speedup("box, still table", "main", "box, still", SPATIAL, 2),
    Speedup("radius, still table", "main", "radius, still", SPATIAL, 2),
    Speedup("10 nearest, beside 3D indexes", "main", "10 nearest, still", IN_3D, 10),
    Speedup("10 nearest, beside any index", "main", "10 nearest, still", SPATIAL, 10),
    Speedup(
        "10 nearest, flat world", "flat", "10 nearest, ignoring z, still", SPATIAL, 2
    ),
    Speedup("whole rows, moving table", "main", "whole rows, moving", SPATIAL, 1.5),
    Speedup("all close pairs", "main", "all close pairs, ms", SPATIAL + NONE, 10),
    Speedup("interest, moving table", "main", "interest, moving", SPATIAL, None),
    Speedup("sweep", "main", "sweep, still", SPATIAL, None),
    Speedup("sense", "sense", "sense, still", SPATIAL, None),
    Speedup("batched moves, beside no index", "main", _BATCHED, NONE, 0.7),
    Speedup("batched moves, beside spatial trees", "main", _BATCHED, TREES, 2.5),
    Speedup("batched moves, beside btrees on cells", "main", _BATCHED, CELLS, 2.5),
    Speedup("single moves, beside no index", "main", _SINGLE, NONE, 0.85),
    Speedup("single moves, beside spatial trees", "main", _SINGLE, TREES, 1),
    Speedup("single moves, beside btrees on cells", "main", _SINGLE, CELLS, 1),
    Speedup("full tick", "main", "full tick, ms", SPATIAL, 3),
    Speedup("radius, beside Redis", "redis", "radius", REDIS, None),
    Speedup("single moves, beside Redis", "redis", "single move", REDIS, None),
    Speedup("core: box", "core", "box", BOOST, 1),
    Speedup("core: 10 nearest", "core", "10 nearest", BOOST, 1),
    Speedup("core: batched moves", "core", "batched move", BOOST, 5),
    Speedup("core: single moves", "core", "single move", BOOST, 5),
    Speedup(
        "build after a restart",
        "restart",
        "build after a restart, ms",
        [POSTGIS.label],
        5,
    ),
]


HEADLINES = {
    "box, on a still table": "box, still",
    "box, on a moving table": "box, moving",
    "10 nearest, on a moving table": "10 nearest, moving",
    "whole rows by `WHERE`, on a moving table": "whole rows, moving",
    "move one row of a batch": _BATCHED,
}


@dataclass(frozen=True)
class Outcome:
    speedup: Speedup
    rival: str
    ratio: float


def _row(tables: dict[str, Table], key: str, row: str) -> dict[str, float]:
    return tables[key].row(row) if key in tables else {}


def outcomes(tables: dict[str, Table]) -> Iterator[Outcome]:
    for speedup in SPEEDUPS:
        row = _row(tables, speedup.table, speedup.row)
        rivals = [name for name in speedup.rivals if name in row]
        if rivals and PLANETREE.label in row:
            best = min(rivals, key=row.__getitem__)
            yield Outcome(speedup, best, row[best] / row[PLANETREE.label])


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def _limits(tables: dict[str, Table]) -> Iterator[list[str]]:
    us = PLANETREE.label
    for name in "WAL, bytes a move", "disk growth, bytes a move":
        row = _row(tables, "main", name)
        if us in row and NO_INDEX.label in row:
            ours, theirs = row[us], row[NO_INDEX.label]
            measured = f"{figure(ours)} and {figure(theirs)}"
            yield [
                name,
                NO_INDEX.label,
                "equal",
                measured,
                _verdict(ours <= theirs + 0.5),
            ]
    if size := _row(tables, "restart", "bytes a row, moved and settled").get(us):
        yield [
            "bytes a row, settled",
            "",
            "at most 100",
            figure(size),
            _verdict(size <= 100),
        ]
    if row := _row(tables, "scale", "box"):
        small, large = row.values()
        cost = large / small
        measured = f"{figure(cost)}x"
        yield [
            "cost of a box, 10x the rows",
            "",
            "at most 1.5x",
            measured,
            _verdict(cost <= 1.5),
        ]
    if table := tables.get("extent"):
        cost, world = max((table.row(name)["ratio"], name) for name in table.samples)
        work, rival = "cost of the adaptive extent", f"best fixed; worst world: {world}"
        yield [work, rival, "at most 1.5x", f"{figure(cost)}x", _verdict(cost <= 1.5)]


def headline(tables: dict[str, Table]) -> str:
    """For the README: a few times, beside the best spatial index and PostGIS."""
    lines = []
    for work, name in HEADLINES.items():
        row = _row(tables, "main", name)
        if rivals := [label for label in SPATIAL if label in row]:
            best = min(rivals, key=row.__getitem__)
            ours, postgis, none = (
                figure(row.get(peer.label)) for peer in (PLANETREE, POSTGIS, NO_INDEX)
            )
            lines.append([work, ours, f"{figure(row[best])} ({best})", postgis, none])
    header = ["microseconds", "planetree", "best spatial index", "PostGIS", "no index"]
    return markdown(header, lines)


def table(tables: dict[str, Table]) -> str:
    lines = []
    for outcome in outcomes(tables):
        target = outcome.speedup.target
        lines.append(
            [
                outcome.speedup.work,
                outcome.rival,
                f"{target:g}x" if target else "",
                f"{figure(outcome.ratio)}x",
                _verdict(outcome.ratio >= target) if target else "",
            ]
        )
    header = ["work", "best peer", "target", "measured", ""]
    return markdown(header, [*lines, *_limits(tables)], text=2)
