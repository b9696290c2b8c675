"""The longest hold of a map's lock during its largest jobs, beside an ordinary batch.

A hold is timed by the clock, so it includes any time for which the scheduler took the
processor away.  That only ever adds, whereas a long step of the map's own comes in
every run.  So each job runs several times from the same start, and the least of its
maximums is the figure.
"""

import random
from collections import defaultdict
from contextlib import contextmanager
from typing import Iterator

import worlds
from options import Options
from results import Section, Table, progress
from server import Server

BATCH = 500
BATCHES = 100
RUNS = 3
FIXED_EXTENT = 10_000

_HOLDS = "SELECT holds, longest_ms FROM planetree_session_holds()"
_HELD = "SELECT shared_lock_ms + exclusive_lock_ms FROM planetree_session_stats()"


class _Jobs:
    """Runs the jobs on the table t, and keeps each run's holds by the job's name."""

    def __init__(self, server: Server, rows: int) -> None:
        self.server, self.rows = server, rows
        self.runs: dict[str, list[tuple[int, float]]] = defaultdict(list)

    @contextmanager
    def _job(self, name: str) -> Iterator[None]:
        """Time a job's holds, and those of the housekeeping that it leaves behind."""
        self.server.run(_HOLDS)
        yield
        self.server.run("TABLE planemaps")
        holds, longest = self.server.run(_HOLDS)[0]
        if not holds:
            raise AssertionError(f"{name} never held the map's lock")
        self.runs[name].append((holds, longest))

    def _extent(self) -> float:
        return float(self.server.value("SELECT extent FROM planemap_planes"))

    def _assert_sound(self) -> None:
        if faults := self.server.run("SELECT * FROM planemap_check() LIMIT 3"):
            raise AssertionError(f"the map differs from its table: {faults}")

    def grow(self, name: str, extent: int | None) -> None:
        server = self.server
        server.clear()
        server.run(
            f"""SET planetree.inject_fault = '';
                CREATE UNLOGGED TABLE t (id int8 PRIMARY KEY, pos planeitem);
                SELECT planemap_track('t', 'pos', extent => {extent or 'NULL'})"""
        )
        server.run("TABLE planemaps")

        # Trees that were lost and built again would hide the work on them.
        server.run("SET planetree.inject_fault = 'build_end error'")
        with self._job(name):
            for first in range(0, self.rows, BATCH):
                last = min(first + BATCH, self.rows) - 1
                server.run(f"INSERT INTO t {worlds.grid(self.rows, first, last)}")

    def move_batches(self, table: Table) -> None:
        server, draw = self.server, random.Random(0)
        for _ in range(BATCHES):
            ids = draw.sample(range(self.rows), BATCH)
            server.run(_HOLDS)
            before = server.value(_HELD)
            server.run(
                """UPDATE t SET pos = planeitem_move(pos, random() - .5, random() - .5)
                   WHERE id = ANY (%s::int8[])""",
                [ids],
            )
            held = server.value(_HELD) - before
            holds, longest = server.run(_HOLDS)[0]
            row = "an ordinary batch"
            table.add(row, "under the lock in all", 1000 * held)
            table.add(row, "mean hold", 1000 * held / holds)
            table.add(row, "longest hold", 1000 * longest)
            table.add(row, "number of holds", holds)

    def check(self) -> None:
        with self._job("`planemap_check()`"):
            self._assert_sound()

    def spread(self) -> None:
        before = self._extent()
        with self._job("spreading all rows 100 times wider"):
            self.server.run(
                """UPDATE t SET pos = planeitem(
                       'world', 100 * planeitem_x(pos), 100 * planeitem_y(pos))"""
            )
        if self._extent() < 10 * before:
            raise AssertionError("the plane kept its frame")

    def delete(self, name: str) -> None:
        with self._job(name):
            self.server.run("DELETE FROM t WHERE id % 100 <> 0")
        self._assert_sound()
        self.server.assert_trees_answered()


def run(server: Server, options: Options, section: Section) -> None:
    batch = section.table(
        "batch",
        f"The lock during an ordinary batch, {options.rows:,} rows",
        f"Microseconds by the clock, for one `UPDATE` that moves {BATCH} rows chosen at"
        " random. The rows stand on a grid, 1 apart.",
    )
    table = section.table(
        "holds",
        f"The longest hold of the lock, {options.rows:,} rows",
        f"Microseconds by the clock. Each job ran {RUNS} times, with the housekeeping"
        " that follows it. A hold includes any time that the scheduler took away, so"
        " the longest hold is the least of the runs' maximums, and the greatest is"
        f" beside it. Growth is from empty, in batches of {BATCH} inserts. The last two"
        " columns divide the longest hold by the figures of the ordinary batch.",
    )
    timed = Server("-c planetree.track_lock_timing=on -c enable_seqscan=off")
    jobs = _Jobs(timed, options.rows)
    for number in range(RUNS):
        progress(f"  run {number + 1} of {RUNS}")
        jobs.grow("growth, adaptive extent", None)
        jobs.move_batches(batch)
        jobs.check()
        jobs.spread()
        jobs.delete("deleting 99%, adaptive extent")
        jobs.grow("growth, fixed extent", FIXED_EXTENT)
        jobs.delete("deleting 99%, fixed extent")
    timed.close()

    ordinary = batch.row("an ordinary batch")
    for name, runs in jobs.runs.items():
        longest = sorted(1000 * milliseconds for _, milliseconds in runs)
        table.add(name, "longest hold", longest[0])
        table.add(name, "in the worst run", longest[-1])
        table.add(name, "number of holds", runs[0][0])
        table.add(name, "over a batch", longest[0] / ordinary["under the lock in all"])
        table.add(name, "over a mean hold", longest[0] / ordinary["mean hold"])
