"""Worlds to load into the table "source", and places in them to ask about."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from server import Server

PROBES = 60_000
WANTED_HITS = 20
CLUSTER_ROWS = 2000

# Nearly normal, with a standard deviation of 1.
_BELL = "(random() + random() + random() - 1.5) * 2"


@dataclass(frozen=True)
class World:
    name: str
    select: str = ""  # gives id, plane, x, y, z
    file: Path | None = None


@dataclass(frozen=True)
class Sizes:
    """Lengths that suit a world's density."""

    half: float  # of a box with the wanted hits
    radius: float  # of a sphere with as many
    contact: float  # of close pairs
    step: float  # the most that a move goes along an axis


def side(rows: int) -> float:
    """The width of a synthetic world, such that density is the same at any size."""
    return 30 * math.sqrt(rows)


def uniform(rows: int) -> World:
    spread = f"(random() - 0.5) * {side(rows)}"
    return World(
        "uniform",
        f"""SELECT id, 'world' AS plane, {spread} AS x, {spread} AS y,
                   random() * 100 AS z
            FROM generate_series(1, {rows}) id""",
    )


def clustered(rows: int, name: str = "clustered", planes: int = 1, z: int = 1) -> World:
    """Ids, and so places in the table, are unrelated to positions."""
    clusters = max(1, rows // CLUSTER_ROWS)
    spread = f"(random() - 0.5) * {side(rows // planes)}"
    plane = "'world'" if planes == 1 else f"'zone' || n % {planes}"
    return World(
        name,
        f"""WITH center AS (
                SELECT n, {spread} AS x, {spread} AS y, random() * 100 AS z
                FROM generate_series(0, {clusters - 1}) n)
            SELECT id, {plane} AS plane, x + {_BELL} * 100 AS x, y + {_BELL} * 100 AS y,
                   (z + {_BELL} * 10) * {z} + 0 AS z
            FROM generate_series(1, {rows}) id
            JOIN center ON n = (hashint4(id) & 2147483647) % {clusters}""",
    )


def flat(rows: int) -> World:
    return clustered(rows, "flat", z=0)


def grid(rows: int, first: int, last: int) -> str:
    """A query for the id and pos of some rows of a square grid, whose spacing is 1."""
    width = math.isqrt(rows)
    return f"""SELECT id::int8, planeitem('world', id % {width}, id / {width}) AS pos
               FROM generate_series({first}, {last}) id"""


def files() -> list[World]:
    folder = os.environ.get("PLANETREE_DATA")
    paths = sorted(Path(folder).glob("*.csv")) if folder else []
    return [World(path.name, file=path) for path in paths]


def load(server: Server, world: World, suffix: str = "") -> int:
    """Make the tables source and probe.  A probe stands where some row does."""
    source, probe = f"source{suffix}", f"probe{suffix}"
    server.run(
        f"""SELECT setseed(0.5);
            CREATE UNLOGGED TABLE {source} (
                id int8, plane text COLLATE "C", x float8, y float8, z float8)"""
    )
    if world.file:
        command = f"COPY {source} FROM STDIN (FORMAT csv, HEADER)"
        with server.connection.cursor().copy(command) as copy:
            copy.write(world.file.read_bytes())
    else:
        server.run(f"INSERT INTO {source} SELECT * FROM ({world.select}) w ORDER BY id")
    rows: int = server.value(f"SELECT count(*) FROM {source}")
    server.run(
        f"""CREATE UNLOGGED TABLE {probe} AS
            SELECT row_number() OVER () - 1 AS n, *, NULL::int8[] AS known
            FROM (SELECT plane, x, y, z
                  FROM {source}, generate_series(0, {PROBES // rows})
                  ORDER BY random() LIMIT {PROBES}) drawn;
            ALTER TABLE {probe} ADD PRIMARY KEY (n);
            ANALYZE {source}, {probe}"""
    )
    return rows


def calibrate(server: Server, map_name: str, probe: str = "probe") -> Sizes:
    """Choose lengths at which the median probe has the wanted hits."""
    center = "planeitem(q.plane, q.x, q.y, q.z)"
    radius: float = server.value(
        f"""SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY
                (SELECT max(distance)
                 FROM planemap_nearest({center}, {WANTED_HITS}, '{map_name}')))
            FROM {probe} q WHERE n < 1000"""
    )
    half: float = server.value(
        f"""SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY
                (SELECT greatest(abs(h.x - q.x), abs(h.y - q.y), abs(h.z - q.z))
                 FROM planemap_nearest({center}, {4 * WANTED_HITS}, '{map_name}') h
                 ORDER BY 1 OFFSET {WANTED_HITS - 1} LIMIT 1))
            FROM {probe} q WHERE n < 1000"""
    )

    # No row of a world on a grid should lie on an edge, where rounding decides.
    half, radius = half * 1.000123, radius * 1.000123
    return Sizes(half, radius, contact=radius / 4, step=radius / 7)
