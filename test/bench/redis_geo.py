"""planetree beside Redis GEO: one client, one request at a time, on a Unix socket.

Redis is given a flat world at the equator, with ten metres to the unit.  It rounds
positions to about half a metre, so the counts of hits are compared, within 1%.
Neither server waits for a disk, but PostgreSQL writes its WAL and Redis saves nothing.
"""

import math
import random
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from typing import Any, Callable, Iterator, Sequence

import worlds
from options import Options
from peers import PLANETREE
from results import Section
from server import Server, cpu_microseconds, one_core

METRES = 10
DEGREES = math.degrees(METRES / 6372797.560856)  # by Redis's radius of the Earth
REQUESTS = 500
BATCH = 1000
ROUNDS = 5

Place = tuple[int, float, float]


class Redis:
    """Just enough of the protocol."""

    def __init__(self, path: str, pid: int) -> None:
        self.pid = pid
        self.socket = socket.socket(socket.AF_UNIX)
        deadline = time.monotonic() + 10
        while self.socket.connect_ex(path) != 0:
            if time.monotonic() > deadline:
                raise TimeoutError("redis-server did not start")
            time.sleep(0.02)
        self.replies = self.socket.makefile("rb")

    def call(self, *words: object) -> Any:
        request = "".join(f"${len(str(word))}\r\n{word}\r\n" for word in words)
        self.socket.sendall(f"*{len(words)}\r\n{request}".encode())
        return self._reply()

    def _reply(self) -> Any:
        line = self.replies.readline()
        if line.startswith(b"*"):
            return [self._reply() for _ in range(int(line[1:]))]
        if line.startswith(b"$"):
            return self.replies.read(int(line[1:]) + 2)[:-2]
        if line.startswith(b":"):
            return int(line[1:])
        raise RuntimeError(f"Redis said {line!r}")

    def put(self, places: Sequence[Place]) -> None:
        words = [w for n, x, y in places for w in (x * DEGREES, y * DEGREES, n)]
        self.call("GEOADD", "world", *words)

    def search(self, place: Place, radius: float, *options: object) -> int:
        center = ("FROMLONLAT", place[1] * DEGREES, place[2] * DEGREES)
        area = ("BYRADIUS", radius * METRES, "m")
        return len(self.call("GEOSEARCH", "world", *center, *area, *options))


@contextmanager
def _redis() -> Iterator[Redis]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/socket"
        command = ["redis-server", "--port", "0", "--unixsocket", path, "--save", ""]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL
        ) as process:
            try:
                yield Redis(path, process.pid)
            finally:
                process.terminate()


class Postgres:
    def __init__(self, server: Server) -> None:
        self.server = server

    def _execute(self, sql: str, values: Sequence[object]) -> int:
        execute = self.server.connection.execute
        return execute(sql, values, prepare=True, binary=True).rowcount

    def within(self, place: Place, radius: float) -> int:
        sql = """SELECT id FROM planemap_within(planeitem('world', %s, %s), %s,
                     'planetree')"""
        return self._execute(sql, [*place[1:], radius])

    def nearest(self, place: Place, radius: float) -> int:
        sql = """SELECT id FROM planemap_nearest(planeitem('world', %s, %s), 10,
                     'planetree', max_distance => %s)"""
        return self._execute(sql, [*place[1:], radius])

    def put_one(self, place: Place) -> None:
        sql = f"""UPDATE {PLANETREE.table} SET pos = planeitem('world', %s, %s)
                  WHERE id = %s::int8"""
        self._execute(sql, [*place[1:], place[0]])

    def put(self, places: Sequence[Place]) -> None:
        sql = f"""UPDATE {PLANETREE.table} t SET pos = planeitem('world', x, y)
                  FROM unnest(%b::int8[], %b::float8[], %b::float8[]) m(id, x, y)
                  WHERE t.id = m.id"""
        self._execute(sql, [list(column) for column in zip(*places)])


def run(server: Server, options: Options, section: Section) -> None:
    if not options.wants_peer("redis"):
        return
    if not shutil.which("redis-server"):
        section.note("Redis was skipped: redis-server is not installed.")
        return
    server.clear()
    rows = options.rows if options.full else options.rows // 10
    worlds.load(server, worlds.flat(rows))
    table = section.table(
        "redis",
        f"Beside Redis GEO, {rows:,} rows, flat",
        "Microseconds of server CPU time, for requests that come one at a time over a"
        " Unix socket. Redis needs a radius for the nearest, so both are given one.",
    )
    PLANETREE.load(server)
    PLANETREE.prewarm(server)
    sizes = worlds.calibrate(server, PLANETREE.name)
    places = [(n, x, y) for n, x, y in server.run("SELECT id, x, y FROM source")]
    postgres, chance, r = Postgres(server), random.Random(1), sizes.radius

    def stepped(count: int) -> list[Place]:
        return [
            (n, x + chance.uniform(-1, 1) * sizes.step, y)
            for n, x, y in chance.sample(places, count)
        ]

    with _redis() as redis, one_core(redis.pid, server.connection.info.backend_pid):
        for start in range(0, rows, BATCH):
            redis.put(places[start : start + BATCH])
        clocks = {
            PLANETREE.label: server.cpu,
            "Redis GEO": lambda: cpu_microseconds(redis.pid),
        }

        def both(
            row: str, items: list[Any], each: int, *sends: Callable[[Any], Any]
        ) -> None:
            hits = []
            for (name, clock), send in zip(clocks.items(), sends):
                start = clock()
                hits.append(sum(send(item) or 0 for item in items))
                table.add(row, name, (clock() - start) / len(items) / each)
            if not math.isclose(*hits, rel_tol=0.01):
                raise AssertionError(f"{row}: the counts of hits differ: {hits}")

        for _ in range(ROUNDS):
            both(
                "radius",
                stepped(REQUESTS),
                1,
                lambda place: postgres.within(place, r),
                lambda place: redis.search(place, r),
            )
            both(
                "10 nearest",
                stepped(REQUESTS),
                1,
                lambda place: postgres.nearest(place, r),
                lambda place: redis.search(place, r, "ASC", "COUNT", 10),
            )
            one = stepped(REQUESTS)
            both("single move", one, 1, postgres.put_one, lambda p: redis.put([p]))
            batches = [stepped(BATCH) for _ in range(5)]
            both("batched move, a row", batches, BATCH, postgres.put, redis.put)
    server.assert_trees_answered()
