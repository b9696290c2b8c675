"""Who hears a noise, where each row has its own reach, beside PostGIS."""

import peers
import queries
import worlds
from options import Options
from peers import PLANETREE, POSTGIS
from race import Race
from results import Section
from server import Server

# Most rows hear 10 to 25 units, one in a thousand 200, and one everything.
REACH = """CASE WHEN id = 1 THEN 1e6 WHEN id % 1000 = 0 THEN 200
                ELSE 10 + id % 16 END::float8 AS reach"""


def run(server: Server, options: Options, section: Section) -> None:
    server.clear()
    rows = options.rows if options.full else options.rows // 10
    worlds.load(server, worlds.clustered(rows))
    table = section.table(
        "sense",
        f"Senses, {rows:,} rows, clustered",
        "Microseconds of server CPU time. PostGIS indexes `ST_Expand(geom, reach)`.",
    )
    PLANETREE.create(server, f", {REACH}")
    server.run(
        f"SELECT planemap_track('{PLANETREE.table}', 'pos', '{PLANETREE.name}',"
        " reach => 'reach')"
    )
    entrants: list[peers.Peer] = [PLANETREE]
    if options.wants_peer(POSTGIS.name) and peers.available(server, section, [POSTGIS]):
        POSTGIS.create(server, f", {REACH}")
        server.run(
            f"CREATE INDEX ON {POSTGIS.table} USING gist (ST_Expand(geom, reach))"
            f" {peers.UNSORTED}"
        )
        server.run(f"ANALYZE {POSTGIS.table}")
        POSTGIS.prewarm(server)
        entrants.append(POSTGIS)
    sizes = worlds.calibrate(server, PLANETREE.name)
    race = Race(server, queries.spellings(queries.sense, entrants, sizes))
    race.run(table, "sense, still", rounds=5)
    server.assert_trees_answered()
