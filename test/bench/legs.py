"""The ways to keep rows that walk in legs, each set up at its best.

The table "start" has each row's first leg, from (x0, y0) at time t0 to (x1, y1).  In
the SQL here, t is a contender's table, o is an order to walk to (o.x, o.y), and q is a
probe.  A leg takes LEG_TICKS, and its row gets a new order as soon as it arrives.
"""

from dataclasses import dataclass

import queries
from peers import UNSORTED
from server import Server

LEG_TICKS = 60


@dataclass
class Walker:
    """A leg in plain columns.  The subclasses add an index."""

    name: str
    label: str
    radius: float = 0

    extension = ""
    fillfactor = 70

    @property
    def table(self) -> str:
        return f"t_{self.name}"

    def columns(self) -> str:
        raise NotImplementedError

    def index(self) -> str:
        raise NotImplementedError

    def redirect(self, now: int) -> str:
        return f"x0 = t.x1, y0 = t.y1, x1 = o.x, y1 = o.y, t0 = {now}"

    def candidates(self) -> str:
        raise NotImplementedError

    def writes(self, now: int) -> list[str]:
        """The statements that bring the table to this tick."""
        return [
            f"""UPDATE {self.table} t SET {self.redirect(now)}
                FROM orders o WHERE t.id = o.id"""
        ]

    def ask(self, now: object) -> str:
        """The rows within the radius of q."""
        done = f"(({now} - t.t0) / {LEG_TICKS})"
        at = (f"t.x0 + (t.x1 - t.x0) * {done}", f"t.y0 + (t.y1 - t.y0) * {done}", "t.z")
        return f"""SELECT t.id AS v FROM {self.candidates()}
                   AND t.z BETWEEN q.z - {self.radius} AND q.z + {self.radius}
                   AND {queries.squared(at, queries.Q)} <= {self.radius**2}"""

    def create(self, server: Server) -> None:
        server.run(
            f"""CREATE TABLE {self.table} WITH (fillfactor = {self.fillfactor}) AS
                SELECT id, {self.columns()}, 100 AS health, 'entity ' || id AS name
                FROM start;
                ALTER TABLE {self.table} ADD PRIMARY KEY (id)"""
        )
        server.run(f"VACUUM (FREEZE) {self.table}")
        server.run(f"{self.index()}; ANALYZE {self.table}")
        server.run(
            f"""SELECT pg_prewarm(indexrelid) FROM pg_index
                WHERE indrelid = '{self.table}'::regclass;
                SELECT pg_prewarm('{self.table}')"""
        )


_LEG = "x0, y0, x1, y1, z, t0"


class BoxGist(Walker):
    def columns(self) -> str:
        return f"{_LEG}, box(point(x0, y0), point(x1, y1)) AS way"

    def index(self) -> str:
        return f"CREATE INDEX ON {self.table} USING gist (way) {UNSORTED}"

    def redirect(self, now: int) -> str:
        return f"{super().redirect(now)}, way = box(point(t.x1, t.y1), point(o.x, o.y))"

    def candidates(self) -> str:
        r = self.radius
        square = f"box(point(q.x - {r}, q.y - {r}), point(q.x + {r}, q.y + {r}))"
        return f"{self.table} t WHERE t.way && {square}"


class PostgisLine(Walker):
    extension = "postgis"

    def columns(self) -> str:
        return f"{_LEG}, ST_MakeLine(ST_MakePoint(x0, y0), ST_MakePoint(x1, y1)) AS way"

    def index(self) -> str:
        return f"CREATE INDEX ON {self.table} USING gist (way) {UNSORTED}"

    def redirect(self, now: int) -> str:
        line = "ST_MakeLine(ST_MakePoint(t.x1, t.y1), ST_MakePoint(o.x, o.y))"
        return f"{super().redirect(now)}, way = {line}"

    def candidates(self) -> str:
        r = self.radius
        square = f"ST_MakeEnvelope(q.x - {r}, q.y - {r}, q.x + {r}, q.y + {r})"
        return f"{self.table} t WHERE t.way && {square}"


class MiddleCell(Walker):
    """A btree on the cell of a leg's middle, from which a row strays by a radius."""

    def _cell(self, coordinate: str) -> str:
        return f"floor(({coordinate}) / {self.radius})::int"

    def columns(self) -> str:
        cx, cy = self._cell("(x0 + x1) / 2"), self._cell("(y0 + y1) / 2")
        return f"{_LEG}, {cx} AS cx, {cy} AS cy"

    def index(self) -> str:
        return f"CREATE INDEX ON {self.table} (cx, cy)"

    def redirect(self, now: int) -> str:
        cx, cy = self._cell("(t.x1 + o.x) / 2"), self._cell("(t.y1 + o.y) / 2")
        return f"{super().redirect(now)}, cx = {cx}, cy = {cy}"

    def candidates(self) -> str:
        x0, x1, y0, y1 = (
            self._cell(f"q.{axis} {sign} {2 * self.radius}")
            for axis in "xy"
            for sign in "-+"
        )
        return f"""(SELECT generate_series({x0}, {x1})) strip(cx),
            LATERAL (SELECT * FROM {self.table}
                     WHERE cx = strip.cx AND cy BETWEEN {y0} AND {y1} OFFSET 0) t
            WHERE true"""


class Items(Walker):
    """A map of items, whose rows jump to their goals when they get an order."""

    place = "planeitem('world', x1, y1, z)"

    def columns(self) -> str:
        return f"{self.place} AS pos"

    def index(self) -> str:
        return f"SELECT planemap_track('{self.table}', 'pos', '{self.name}')"

    def redirect(self, now: int) -> str:
        return "pos = planeitem('world', o.x, o.y, o.z)"

    def ask(self, now: object) -> str:
        call = f"planemap_within({queries.CENTER}, {self.radius}, '{self.name}')"
        return f"SELECT id AS v FROM {call}"


class Stepped(Items):
    """A map of items, with every row moved on every tick, in HOT updates."""

    fillfactor = 45

    def columns(self) -> str:
        dx, dy = f"(x1 - x0) / {LEG_TICKS}", f"(y1 - y0) / {LEG_TICKS}"
        return f"""planeitem('world', x0 - t0 * {dx}, y0 - t0 * {dy}, z) AS pos,
                   {dx} AS dx, {dy} AS dy"""

    def redirect(self, now: int) -> str:
        return f"""dx = (o.x - planeitem_x(t.pos)) / {LEG_TICKS},
                   dy = (o.y - planeitem_y(t.pos)) / {LEG_TICKS}"""

    def writes(self, now: int) -> list[str]:
        step = f"UPDATE {self.table} SET pos = planeitem_move(pos, dx, dy)"
        return [step, *super().writes(now)]


class Motions(Items):
    place = f"""planemotion(planeitem('world', x0, y0, z),
                            planeitem('world', x1, y1, z), t0, t0 + {LEG_TICKS})"""
    keep = 0

    def redirect(self, now: int) -> str:
        goal = "planeitem('world', o.x, o.y, o.z)"
        return f"""pos = planemotion_record(t.pos, {now + LEG_TICKS}, {goal},
                                            {LEG_TICKS}, {self.keep})"""

    def ask(self, now: object) -> str:
        center, name = queries.CENTER, self.name
        call = f"planemap_within_at({now}, {center}, {self.radius}, '{name}')"
        return f"SELECT id AS v FROM {call}"


def all_walkers(radius: float) -> list[Walker]:
    return [
        Motions("planetree", "planetree", radius),
        Stepped("stepped", "items, stepped", radius),
        BoxGist("gist", "GiST", radius),
        MiddleCell("cell", "btree on cell", radius),
        PostgisLine("postgis", "PostGIS 2D", radius),
    ]
