"""Each kind of work as SQL, in every spelling that may be a peer's fastest.

A spelling is a subquery about the probe q.  Its one column, v, is summed to
compare answers.  A peer that cannot do some work has no spelling for it.
"""

from typing import Callable

from peers import NO_INDEX, Peer, Planetree, PlanetreeGist, Postgis, Xyz
from worlds import Sizes

Q: Xyz = ("q.x", "q.y", "q.z")
CENTER = "planeitem(q.plane, q.x, q.y, q.z)"
LEAVE_FACTOR = 1.1

# Rows can tie for nearest, so those answers are compared by their distances.
_ROUNDED = "(distance * 1024)::int8 AS v"
_EVENT = "id * ascii(event) AS v"
_WHOLE = "t.id + t.health + octet_length(t.name) AS v"


def shifted(point: Xyz, by: object) -> Xyz:
    return (f"{point[0]} + {by}", f"{point[1]} + {by}", f"{point[2]} + {by}")


def around(point: Xyz, half: object) -> tuple[Xyz, Xyz]:
    return shifted(point, f"-({half})"), shifted(point, half)


def squared(a: tuple[str, ...], b: tuple[str, ...]) -> str:
    return " + ".join(f"({u} - ({v})) * ({u} - ({v}))" for u, v in zip(a, b))


def in_sphere(peer: Peer, radius: object, center: Xyz = Q) -> list[str]:
    """Spellings of what follows FROM."""
    if isinstance(peer, (Planetree, PlanetreeGist)):
        item = f"planeitem(q.plane, {', '.join(center)})"
        return [f"{peer.table} t WHERE planeitem_within(t.pos, {item}, {radius})"]
    square = f"({radius}) * ({radius})"
    tests = [f"{squared(peer.xyz, center)} <= {square}"]
    if isinstance(peer, Postgis):
        point = f"(SELECT ST_MakePoint({', '.join(center)}))"
        tests.append(f"ST_3DDWithin(t.geom, {point}, {radius})")
    elif peer.dimensions == 3:
        tests.append(f"{peer.ordering(center)} <= {radius}")
    elif peer.dimensions == 2:
        planar = f"({peer.ordering(center)}) ^ 2"
        tests.append(f"{planar} + {squared(peer.xyz[2:], center[2:])} <= {square}")
    candidates = peer.candidates("q.plane", *around(center, radius))
    return [f"{candidates} AND {test}" for test in tests]


def box(peer: Peer, sizes: Sizes) -> list[str]:
    lo, hi = around(Q, sizes.half)
    if isinstance(peer, Planetree):
        corners = f"planebox({', '.join(lo + hi)})"
        return [f"SELECT id AS v FROM planemap_scan(q.plane, {corners}, '{peer.name}')"]
    rows = peer.candidates("q.plane", lo, hi)
    return [f"SELECT t.id AS v FROM {rows} AND {peer.rest_of_box(lo, hi)}"]


def radius(peer: Peer, sizes: Sizes) -> list[str]:
    if isinstance(peer, Planetree):
        call = f"planemap_within({CENTER}, {sizes.radius}, '{peer.name}')"
        return [f"SELECT id AS v FROM {call}"]
    return [f"SELECT t.id AS v FROM {rows}" for rows in in_sphere(peer, sizes.radius)]


def whole_rows(peer: Peer, sizes: Sizes) -> list[str]:
    return [f"SELECT {_WHOLE} FROM {rows}" for rows in in_sphere(peer, sizes.radius)]


def _first_ten(peer: Peer, columns: str) -> str:
    return f"""SELECT {columns} FROM {peer.table} t WHERE {peer.plane} = q.plane
               ORDER BY {peer.ordering(Q)} LIMIT 10"""


def nearest(peer: Peer, sizes: Sizes) -> list[str]:
    if isinstance(peer, Planetree):
        return [f"SELECT {_ROUNDED} FROM planemap_nearest({CENTER}, 10, '{peer.name}')"]
    if peer.dimensions == 3:
        found = _first_ten(peer, f"t.id, {peer.ordering(Q)} AS distance")
        return [f"SELECT {_ROUNDED} FROM ({found}) found"]
    if peer.dimensions == 0:
        return []

    # A 2D index takes two steps: its ten nearest bound the distance in 3D.
    distance = f"sqrt({squared(peer.xyz, Q)}) AS distance"
    return [
        f"""SELECT {_ROUNDED}
            FROM (SELECT max(distance) + 1e-6 AS r
                  FROM ({_first_ten(peer, distance)}) planar) bound,
            LATERAL (SELECT t.id, {distance}
                     FROM {peer.candidates("q.plane", *around(Q, "bound.r"))}
                     ORDER BY 2 LIMIT 10) found"""
    ]


def nearest_flat(peer: Peer, sizes: Sizes) -> list[str]:
    if isinstance(peer, Planetree):
        call = f"planemap_nearest({CENTER}, 10, '{peer.name}', flat => true)"
        return [f"SELECT {_ROUNDED} FROM {call}"]
    if peer.dimensions != 2:
        return []
    found = _first_ten(peer, f"t.id, {peer.ordering(Q)} AS distance")
    return [f"SELECT {_ROUNDED} FROM ({found}) found"]


def interest(peer: Peer, sizes: Sizes) -> list[str]:
    enter, leave = sizes.radius, sizes.radius * LEAVE_FACTOR
    if isinstance(peer, Planetree):
        return [
            f"""SELECT {_EVENT} FROM planemap_interest({CENTER}, {enter}, q.known,
                    '{peer.name}', leave_radius => {leave})"""
        ]
    enters = f"{squared(peer.xyz, Q)} <= {enter * enter}"
    spellings = []
    for rows in in_sphere(peer, leave):
        spellings += [
            f"""SELECT coalesce(near.id, k) AS id,
                       CASE WHEN k IS NULL THEN 'enter'
                            WHEN near.id IS NULL THEN 'leave' ELSE 'stay' END AS event
                FROM (SELECT t.id, {enters} AS enters FROM {rows}) near
                FULL JOIN unnest(q.known) k ON k = near.id
                WHERE k IS NOT NULL OR enters""",
            f"""WITH near AS (
                    SELECT t.id FROM {rows} AND (t.id = ANY (q.known) OR {enters}))
                SELECT id, CASE WHEN id = ANY (q.known) THEN 'stay'
                                ELSE 'enter' END AS event
                FROM near UNION ALL
                SELECT k, 'leave' FROM unnest(q.known) k
                WHERE k <> ALL (ARRAY(TABLE near))""",
        ]
    return [f"SELECT {_EVENT} FROM ({events}) events" for events in spellings]


def sweep(peer: Peer, sizes: Sizes) -> list[str]:
    """A level, diagonal shot, ten radii along both x and y."""
    length, body = 10 * sizes.radius, sizes.contact
    if isinstance(peer, Planetree):
        end = f"planeitem(q.plane, q.x + {length}, q.y + {length}, q.z)"
        call = f"planemap_sweep({CENTER}, {end}, {body}, '{peer.name}')"
        return [f"SELECT id AS v FROM {call}"]

    def at(fraction: str) -> Xyz:
        return (f"q.x + {fraction} * {length}", f"q.y + {fraction} * {length}", "q.z")

    # The shot is cut into pieces, and a row belongs to the piece that it is nearest.
    along = f"({peer.xyz[0]} - q.x + {peer.xyz[1]} - q.y) / {2 * length}"

    # This cheap test rejects most of a piece's box.  1.5 is above the root of 2.
    beside = f"abs({peer.xyz[0]} - q.x - {peer.xyz[1]} + q.y) <= {1.5 * body}"
    spellings = []
    for pieces in 1, 4, 8:
        lo = shifted(at(f"piece::float8 / {pieces}"), -body)
        hi = shifted(at(f"(piece + 1)::float8 / {pieces}"), body)
        spellings.append(
            f"""SELECT id AS v FROM generate_series(0, {pieces - 1}) piece,
                LATERAL (SELECT t.id, {peer.xyz[0]} AS x, {peer.xyz[1]} AS y,
                                {peer.xyz[2]} AS z, least(1, greatest(0, {along})) AS f
                         FROM {peer.candidates("q.plane", lo, hi)}
                          AND {beside}
                          AND {peer.xyz[2]} BETWEEN {lo[2]} AND {hi[2]} OFFSET 0) c
                WHERE least(floor(f * {pieces}), {pieces - 1}) = piece
                  AND {squared(("c.x", "c.y", "c.z"), at("f"))} <= {body * body}
                ORDER BY f, id"""
        )
    if isinstance(peer, Postgis):
        start, end = (f"ST_MakePoint({', '.join(at(f))})" for f in "01")
        line = f"(SELECT ST_MakeLine({start}, {end}))"
        rows = peer.candidates("q.plane", shifted(Q, -body), shifted(at("1"), body))
        spellings.append(
            f"""SELECT t.id AS v FROM {rows} AND ST_3DDWithin(t.geom, {line}, {body})
                ORDER BY ST_LineLocatePoint({line}, t.geom), t.id"""
        )
    return spellings


def sense(peer: Peer, sizes: Sizes) -> list[str]:
    """For planetree and PostGIS, whose index is then on each row's area of reach."""
    noise = sizes.contact
    if isinstance(peer, Planetree):
        return [f"SELECT id AS v FROM planemap_sense({CENTER}, {noise}, '{peer.name}')"]
    lo, hi = around(Q, noise)
    rows = f"""{peer.table} t WHERE t.plane = q.plane AND
        ST_Expand(t.geom, t.reach) && ST_MakeEnvelope({', '.join(lo[:2] + hi[:2])})"""
    tests = [
        f"sqrt({squared(peer.xyz, Q)})",
        "ST_3DDistance(t.geom, (SELECT ST_MakePoint(q.x, q.y, q.z)))",
    ]
    return [f"SELECT t.id AS v FROM {rows} AND {d} <= {noise} + t.reach" for d in tests]


def pairs(peer: Peer, sizes: Sizes) -> str:
    """A whole statement, that counts and sums the close pairs of every plane."""
    reach = sizes.contact
    if isinstance(peer, Planetree):
        return f"""SELECT count(*), sum(a + b)
                   FROM planes, planemap_pairs(plane, {reach}, '{peer.name}')"""
    x, y, z = peer.xyz
    rows = f"""SELECT t.id, {peer.plane} AS plane, {x} AS x, {y} AS y, {z} AS z
               FROM {peer.table} t"""
    if peer.dimensions == 0:
        # A hash join of cells beats probing a btree, and needs no index.
        def cell(value: str) -> str:
            return f"floor(({value}) / {2 * reach})::int"

        return f"""WITH t AS MATERIALIZED ({rows})
            SELECT count(*), sum(q.id + t.id)
            FROM (SELECT *, {cell(f"x - {reach}")} + i AS cx,
                         {cell(f"y - {reach}")} + j AS cy
                  FROM t, (VALUES (0, 0), (0, 1), (1, 0), (1, 1)) corner(i, j)
                  OFFSET 0) q
            JOIN t ON t.plane = q.plane AND {cell("t.x")} = cx AND {cell("t.y")} = cy
            WHERE q.id < t.id AND {squared(Peer.xyz, Q)} <= {reach * reach}"""

    # Outer rows in spatial order keep the index's pages in the processor's cache.
    return f"""SELECT count(*), sum(q.id + b)
        FROM ({rows} ORDER BY floor({x} / {100 * reach}), {y}) q,
        LATERAL (SELECT t.id AS b FROM {in_sphere(peer, reach)[0]} AND t.id > q.id
                 OFFSET 0) close"""


Spell = Callable[[Peer, Sizes], list[str]]

# By the name that BENCH_ONLY takes: the label, and the spellings.
WORK: dict[str, tuple[str, Spell]] = {
    "interest": ("interest", interest),
    "box": ("box", box),
    "radius": ("radius", radius),
    "rows": ("whole rows", whole_rows),
    "nearest": ("10 nearest", nearest),
    "nearest_flat": ("10 nearest, ignoring z", nearest_flat),
    "sweep": ("sweep", sweep),
}


def spellings(spell: Spell, peers: list[Peer], sizes: Sizes) -> dict[str, list[str]]:
    """By the label of each peer that can do the work."""
    found = {peer.label: spell(peer, sizes) for peer in peers if peer is not NO_INDEX}
    return {label: found[label] for label in found if found[label]}
