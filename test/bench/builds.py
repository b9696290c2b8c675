"""Builds under hard conditions: many partitions, and a short statement_timeout."""

import time

from psycopg.errors import QueryCanceled

import worlds
from options import Options
from peers import PLANETREE
from results import Section
from server import Server

RUNS = 3
PARTITIONS = 200, 2000
PARTITION_ROWS = 20
TIMEOUT_SHARE = 0.25
PATIENCE = 100  # in builds

_COUNT_ALL = "SELECT cardinality(planemap_ids('world', '(-inf,-inf),(inf,inf)', '{}'))"


def _assert_built(server: Server, map_name: str, rows: int) -> None:
    """The trees are there already, and hold every row."""
    server.run("LOAD 'planetree'; SET planetree.inject_fault = 'build_end error'")
    if (count := server.value(_COUNT_ALL.format(map_name))) != rows:
        raise AssertionError(f"{map_name} has {count} rows, not {rows}")
    server.run("RESET planetree.inject_fault")


def _create_partitioned(server: Server, name: str, count: int) -> None:
    rows = count * PARTITION_ROWS
    server.run(
        f"""CREATE TABLE {name} (id int8 PRIMARY KEY, pos planeitem)
            PARTITION BY RANGE (id)"""
    )
    for first in range(0, rows, PARTITION_ROWS):
        server.run(
            f"""CREATE TABLE {name}_{first} PARTITION OF {name}
                FOR VALUES FROM ({first}) TO ({first + PARTITION_ROWS})"""
        )
    server.run(f"INSERT INTO {name} {worlds.grid(rows, 0, rows - 1)}")
    server.run(f"SELECT planemap_track('{name}', 'pos', '{name}')")


def partitions(server: Server, options: Options, section: Section) -> None:
    table = section.table(
        "partitions",
        "Ten times the partitions",
        f"Milliseconds of server CPU time, with {PARTITION_ROWS} rows a partition."
        " The first query of a new server also loads the partitions' catalog entries.",
    )

    # One at a time, or the smaller map would pay for the stores of the larger.
    for count in PARTITIONS:
        server.clear()
        _create_partitioned(server, "parted", count)
        builds = {
            "build after a restart": _COUNT_ALL.format("parted"),
            "`planemap_rebuild()`": "SELECT planemap_rebuild('parted')",
        }
        for _ in range(RUNS):
            server.restart()
            server.run("LOAD 'planetree'")
            for name, sql in builds.items():
                table.add(name, f"{count:,} partitions", server.timed(sql)[0] / 1000)
                _assert_built(server, "parted", count * PARTITION_ROWS)
        server.assert_trees_answered()
    server.clear()


def _until_ready(timeout: int, patience: float) -> tuple[float, int]:
    """Repeat a query until it succeeds.  Give the milliseconds, and the failures."""
    client = Server(f"-c statement_timeout={timeout}")
    start, failures = time.monotonic(), 0
    while 1000 * (time.monotonic() - start) < patience:
        try:
            client.run(PLANETREE.build())
        except QueryCanceled:
            failures += 1
            continue
        elapsed = 1000 * (time.monotonic() - start)
        client.close()
        return elapsed, failures
    raise AssertionError(f"the map is not ready after {failures} timeouts")


def timeouts(server: Server, options: Options, section: Section) -> None:
    server.clear()
    rows = worlds.load(server, worlds.clustered(options.rows))
    table = section.table(
        "timeout",
        f"A restart under a short `statement_timeout`, {rows:,} rows, clustered",
        "Milliseconds by the clock. After a restart, one client repeats a query until"
        f" it succeeds. The timeout is {TIMEOUT_SHARE:.0%} of the time that the build"
        " takes with none.",
    )
    PLANETREE.load(server)
    for _ in range(RUNS):
        server.restart()
        build, _ = _until_ready(0, float("inf"))
        server.restart()
        timeout = max(1, round(TIMEOUT_SHARE * build))
        ready, failures = _until_ready(timeout, PATIENCE * build)
        _assert_built(server, PLANETREE.name, rows)
        server.assert_trees_answered()
        table.add("no timeout", "until ready", build)
        table.add("short timeout", "until ready", ready)
        table.add("short timeout", "timeout", timeout)
        table.add("short timeout", "queries that timed out", failures)
