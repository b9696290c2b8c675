"""The ways to store and index a position, each set up at its best.

In the SQL here, t is the table and m holds a move.  An index has the plane as its
first column only where a world has several: with one, that would only cost.  A
geometry or cube that rows are tested against is made in a subquery, which runs once
a probe and not once a row.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from results import Section

# The report reads this module, and must not need the database driver.
if TYPE_CHECKING:
    from server import Server

Xyz = tuple[str, str, str]

# By default, GiST on point or geometry is built by sorting.  That is several times
# as quick, but makes pages that overlap more, and so slower queries.
UNSORTED = "WITH (buffering = on)"


@dataclass
class Peer:
    name: str
    label: str

    extension = ""
    dimensions = 0  # in which the index can order by distance
    position = "plane, x, y, z"  # columns, from those of source
    plane = "t.plane"
    xyz = ("t.x", "t.y", "t.z")
    move = "x = t.x + m.dx, y = t.y + m.dy"

    @property
    def table(self) -> str:
        return f"t_{self.name}"

    def index(self, planes: bool) -> str:
        """The command that makes the spatial index."""
        return ""

    def prefilter(self, lo: Xyz, hi: Xyz) -> str:
        """An indexable test that every row in the box passes."""
        raise NotImplementedError

    def rest_of_box(self, lo: Xyz, hi: Xyz) -> str:
        """What makes the prefilter exact.  z rejects most rows, so it goes first."""
        return between(self.xyz[::-1], lo[::-1], hi[::-1])

    def candidates(self, plane: str, lo: Xyz, hi: Xyz) -> str:
        return (
            f"{self.table} t WHERE {self.plane} = {plane} AND {self.prefilter(lo, hi)}"
        )

    def ordering(self, to: Xyz) -> str:
        """The distance that the index can order by."""
        raise NotImplementedError

    def create(self, server: Server, extra: str = "", source: str = "source") -> None:
        """Fill the table, with room in each page for the rows that move."""
        server.run(
            f"""CREATE TABLE {self.table} WITH (fillfactor = 70) AS
                SELECT id, {self.position}, 100 AS health,
                       'entity ' || id AS name {extra}
                FROM {source};
                ALTER TABLE {self.table} ADD PRIMARY KEY (id)"""
        )
        server.run(f"VACUUM (FREEZE, ANALYZE) {self.table}")

    def prewarm(self, server: Server) -> None:
        server.run(
            f"""SELECT pg_prewarm(indexrelid) FROM pg_index
                WHERE indrelid = '{self.table}'::regclass;
                SELECT pg_prewarm('{self.table}')"""
        )


def between(values: tuple[str, ...], lo: tuple[str, ...], hi: tuple[str, ...]) -> str:
    return " AND ".join(f"{v} BETWEEN {a} AND {b}" for v, a, b in zip(values, lo, hi))


class NoIndex(Peer):
    position = "planeitem(plane, x, y, z) AS pos"
    plane = "planeitem_plane(t.pos)"
    xyz = ("planeitem_x(t.pos)", "planeitem_y(t.pos)", "planeitem_z(t.pos)")
    move = "pos = planeitem_move(t.pos, m.dx, m.dy)"


class Planetree(NoIndex):
    dimensions = 3

    def index(self, planes: bool) -> str:
        return f"SELECT planemap_track('{self.table}', 'pos', '{self.name}')"

    def load(self, server: Server, source: str = "source") -> None:
        self.create(server, source=source)
        server.run(self.index(False))
        server.run(self.build())

    def build(self) -> str:
        """A first use, which builds the map."""
        return f"SELECT planemap_ids('world', '(0,0,0),(1,1,1)', '{self.name}')"


class PlanetreeGist(NoIndex):
    dimensions = 3

    def index(self, planes: bool) -> str:
        return f"CREATE INDEX ON {self.table} USING gist (pos) INCLUDE (id)"

    def prefilter(self, lo: Xyz, hi: Xyz) -> str:
        return f"t.pos <@ planebox({', '.join(lo + hi)})"

    def candidates(self, plane: str, lo: Xyz, hi: Xyz) -> str:
        """An infinite radius is the form of a plane test that the index can use."""
        on_plane = f"planeitem_within(t.pos, planeitem({plane}, 0, 0), 'Infinity')"
        return f"{self.table} t WHERE {on_plane} AND {self.prefilter(lo, hi)}"

    def rest_of_box(self, lo: Xyz, hi: Xyz) -> str:
        return "true"

    def ordering(self, to: Xyz) -> str:
        return f"t.pos <-> planeitem(q.plane, {', '.join(to)})"


class PointGist(Peer):
    dimensions = 2
    position = "plane, point(x, y) AS p, z"
    xyz = ("t.p[0]", "t.p[1]", "t.z")
    move = "p = t.p + point(m.dx, m.dy)"

    def index(self, planes: bool) -> str:
        key = "(plane, p) INCLUDE (z, id)" if planes else "(p) INCLUDE (z, id, plane)"
        return f"CREATE INDEX ON {self.table} USING gist {key} {UNSORTED}"

    def prefilter(self, lo: Xyz, hi: Xyz) -> str:
        return f"t.p <@ box(point({lo[0]}, {lo[1]}), point({hi[0]}, {hi[1]}))"

    def rest_of_box(self, lo: Xyz, hi: Xyz) -> str:
        return between(self.xyz[2:], lo[2:], hi[2:])

    def ordering(self, to: Xyz) -> str:
        return f"t.p <-> point({to[0]}, {to[1]})"


class PointSpGist(PointGist):
    def index(self, planes: bool) -> str:
        """SP-GiST takes one key column, so the plane is always a filter."""
        return f"CREATE INDEX ON {self.table} USING spgist (p) INCLUDE (z, id, plane)"


class Postgis(Peer):
    """Its index is lossy, so it cannot cover a query."""

    extension = "postgis"
    dimensions = 2
    position = "plane, ST_MakePoint(x, y, z) AS geom"
    xyz = ("ST_X(t.geom)", "ST_Y(t.geom)", "ST_Z(t.geom)")
    move = "geom = ST_MakePoint(ST_X(t.geom) + m.dx, ST_Y(t.geom) + m.dy, ST_Z(t.geom))"
    key = "geom"

    def index(self, planes: bool) -> str:
        return f"{self.quickest_index(planes)} {UNSORTED}"

    def quickest_index(self, planes: bool) -> str:
        key = f"plane, {self.key}" if planes else self.key
        return f"CREATE INDEX ON {self.table} USING gist ({key})"

    def prefilter(self, lo: Xyz, hi: Xyz) -> str:
        return f"t.geom && ST_MakeEnvelope({', '.join(lo[:2] + hi[:2])})"

    def ordering(self, to: Xyz) -> str:
        return f"t.geom <-> (SELECT ST_MakePoint({to[0]}, {to[1]}))"


class PostgisNd(Postgis):
    dimensions = 3
    key = "geom gist_geometry_ops_nd"

    def index(self, planes: bool) -> str:
        """This class has no sorted build to avoid."""
        return self.quickest_index(planes)

    def prefilter(self, lo: Xyz, hi: Xyz) -> str:
        corners = f"ST_MakePoint({', '.join(lo)}), ST_MakePoint({', '.join(hi)})"
        return f"t.geom &&& ST_MakeLine({corners})"

    def ordering(self, to: Xyz) -> str:
        return f"t.geom <<->> (SELECT ST_MakePoint({', '.join(to)}))"


class Cube(Peer):
    extension = "cube"
    dimensions = 3
    position = "plane, cube(ARRAY[x, y, z]) AS c"
    xyz = ("(t.c -> 1)", "(t.c -> 2)", "(t.c -> 3)")
    move = "c = cube(ARRAY[(t.c -> 1) + m.dx, (t.c -> 2) + m.dy, t.c -> 3])"

    def index(self, planes: bool) -> str:
        key = "(plane, c) INCLUDE (id)" if planes else "(c) INCLUDE (id, plane)"
        return f"CREATE INDEX ON {self.table} USING gist {key}"

    def prefilter(self, lo: Xyz, hi: Xyz) -> str:
        return f"t.c <@ cube(ARRAY[{', '.join(lo)}], ARRAY[{', '.join(hi)}])"

    def rest_of_box(self, lo: Xyz, hi: Xyz) -> str:
        return "true"

    def ordering(self, to: Xyz) -> str:
        return f"t.c <-> (SELECT cube(ARRAY[{', '.join(to)}]))"


class Cell(Peer):
    """The index holds no coordinate, so a move within a cell stays a HOT update."""

    size = 1.0

    def resize(self, size: float) -> None:
        self.size = size
        self.position = f"{Peer.position}, {self.of('x')} AS cx, {self.of('y')} AS cy"
        self.move = (
            f"{Peer.move}, cx = {self.of('t.x + m.dx')}, cy = {self.of('t.y + m.dy')}"
        )

    def of(self, coordinate: str) -> str:
        return f"floor(({coordinate}) / {self.size})::int"

    def index(self, planes: bool) -> str:
        return f"CREATE INDEX ON {self.table} (plane, cx, cy)"

    def candidates(self, plane: str, lo: Xyz, hi: Xyz) -> str:
        strips = f"generate_series({self.of(lo[0])}, {self.of(hi[0])})"
        return f"""(SELECT {strips}) strip(cx),
            LATERAL (SELECT * FROM {self.table}
                     WHERE plane = {plane} AND cx = strip.cx
                       AND cy BETWEEN {self.of(lo[1])} AND {self.of(hi[1])} OFFSET 0) t
            WHERE true"""


class CoveringCell(Cell):
    """Faster to query while the table is still, but no move is HOT."""

    def index(self, planes: bool) -> str:
        return f"{super().index(planes)} INCLUDE (x, y, z, id)"


class WideCell(Cell):
    """Four times as wide as is best for queries, so that fewer moves change cell."""

    def resize(self, size: float) -> None:
        super().resize(4 * size)


PLANETREE = Planetree("planetree", "planetree")
NO_INDEX = NoIndex("none", "no index")
POSTGIS = Postgis("postgis", "PostGIS 2D")
OWN_GIST = PlanetreeGist("planetree_gist", "planetree's GiST")
ALL = [
    PLANETREE,
    NO_INDEX,
    PointSpGist("spgist", "SP-GiST"),
    PointGist("gist", "GiST"),
    POSTGIS,
    PostgisNd("postgis_nd", "PostGIS n-D"),
    Cube("cube", "cube"),
    Cell("cell", "btree on cell"),
    CoveringCell("cell_covering", "btree, covering"),
    WideCell("cell_wide", "btree, wide cell"),
    OWN_GIST,
]


def available(server: Server, section: Section, wanted: list[Peer]) -> list[Peer]:
    found = []
    for peer in wanted:
        if not peer.extension or server.install(peer.extension):
            found.append(peer)
        else:
            section.note(
                f"{peer.label} was skipped: {peer.extension} is not installed."
            )
    return found
