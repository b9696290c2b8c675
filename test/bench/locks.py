"""How long a map's lock is held, and what that means for other connections."""

import threading
import time
from dataclasses import dataclass
from typing import Callable

import moves
import queries
import worlds
from options import Options
from peers import PLANETREE
from race import Plan
from results import Section, Table
from server import Server

STALL_SECONDS = 1.5
_MOVE_ONE = (
    f"UPDATE {PLANETREE.table} SET pos = planeitem_move(pos, 1, 1) WHERE id = %s"
)


@dataclass(frozen=True)
class Usage:
    """In milliseconds."""

    cpu: float
    shared: float
    exclusive: float

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values()))
        )


def _usage(server: Server, work: Callable[[], object]) -> Usage:
    held = "SELECT shared_lock_ms, exclusive_lock_ms FROM planetree_session_stats()"
    before, start = server.run(held)[0], server.cpu()
    work()
    cpu, after = server.cpu() - start, server.run(held)[0]
    return Usage(cpu / 1000, after[0] - before[0], after[1] - before[1])


def _add(table: Table, row: str, usage: Usage) -> None:
    shared, exclusive = usage.shared / usage.cpu, usage.exclusive / usage.cpu
    table.add(row, "shared, %", 100 * shared)
    table.add(row, "exclusive, %", 100 * exclusive)
    if exclusive > 0.001:
        table.add(row, "cores, at least", max(1, 1 / (shared + exclusive)))
        table.add(row, "cores, at most", max(1, (1 - shared) / exclusive))


def _shares(server: Server, section: Section, rows: int) -> None:
    table = section.table(
        "locks",
        f"Time under a map's lock, {rows:,} rows, clustered",
        "Shares of one connection's CPU time. The numbers of cores that would keep the"
        " lock busy are worked out from those shares, and were not measured. The lower"
        " one holds if readers never overlap, and the higher if they always do.",
    )
    sizes = worlds.calibrate(server, PLANETREE.name)
    server.run("UPDATE probe SET known = '{}'")

    def ask(name: str, start: int) -> Usage:
        plan = Plan(queries.WORK[name][1](PLANETREE, sizes)[0], bitmap=False)
        statement = plan.statement(f"BETWEEN {start} AND {start + 999}")
        return _usage(server, lambda: server.run(statement))

    def move_singly(start: int) -> None:
        for n in range(start, start + 1000):
            server.connection.execute(_MOVE_ONE, [1 + n * 7919 % rows], prepare=True)

    for start in range(0, 20_000, 4000):
        moves.draw(server, sizes)
        moved = _usage(server, lambda: moves.apply(server, PLANETREE))
        tick = moved + ask("interest", start)
        for i, name in enumerate(["box", "radius", "nearest"], 1):
            _add(table, queries.WORK[name][0], ask(name, start + 1000 * i))
        _add(table, "batched moves", moved)
        _add(table, "full tick", tick)
    server.run("TABLE planemaps")
    for start in range(0, 5000, 1000):
        _add(table, "single moves", _usage(server, lambda: move_singly(start)))


def _stalls(server: Server, section: Section, rows: int) -> None:
    table = section.table(
        "stall",
        "A writer beside a large scan",
        "Milliseconds that a client waits for a single move, while another connection"
        " reads the whole world over and over. A scan of the table takes no map's lock,"
        " so that row shows the machine's own noise.",
    )
    scans = {
        "the map": "SELECT cardinality(planemap_ids('world', '(-inf,-inf),(inf,inf)',"
        f" '{PLANETREE.name}'))",
        "the table": f"SELECT sum(health) FROM {PLANETREE.table}",
    }
    reader = Server()
    for name, scan in 3 * list(scans.items()):
        reader.run(scan)
        row, deadline = f"beside a scan of {name}", time.monotonic() + STALL_SECONDS
        lengths: list[float] = []

        def read() -> None:
            while (start := time.monotonic()) < deadline:
                reader.run(scan)
                lengths.append(1000 * (time.monotonic() - start))

        thread = threading.Thread(target=read)
        thread.start()
        waits: list[float] = []
        while (start := time.monotonic()) < deadline:
            row_id = 1 + len(waits) * 7919 % rows
            server.connection.execute(_MOVE_ONE, [row_id], prepare=True)
            waits.append(1000 * (time.monotonic() - start))
        thread.join()
        waits.sort()
        table.add(row, "one scan", sum(lengths) / len(lengths))
        table.add(row, "median move", waits[len(waits) // 2])
        table.add(row, "99.9th percentile", waits[len(waits) * 999 // 1000])
        table.add(row, "longest", waits[-1])
    reader.close()


def run(server: Server, options: Options, section: Section) -> None:
    server.clear()
    rows = worlds.load(server, worlds.clustered(options.rows))
    PLANETREE.load(server)
    timed = Server("-c planetree.track_lock_timing=on")
    PLANETREE.prewarm(timed)
    _shares(timed, section, rows)
    timed.close()
    _stalls(server, section, rows)
    server.assert_trees_answered()
