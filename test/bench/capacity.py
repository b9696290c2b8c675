"""What a map costs as a whole: growth with its rows, memory, and its build."""

import moves
import peers
import queries
import worlds
from options import Options
from peers import PLANETREE, POSTGIS, Planetree
from race import Race
from results import Section
from server import Server


def scale(server: Server, options: Options, section: Section) -> None:
    server.clear()
    table = section.table(
        "scale",
        "Ten times the rows, at the same density",
        "Microseconds of server CPU time, on clustered worlds.",
    )
    maps = {}
    for rows in options.rows // 10, options.rows:
        worlds.load(server, worlds.clustered(rows), f"_{rows}")
        maps[rows] = Planetree(f"map_{rows}", f"{rows:,} rows")
        maps[rows].load(server, f"source_{rows}")
    sizes = worlds.calibrate(server, maps[rows].name, f"probe_{rows}")
    for label, spell in (queries.WORK[name] for name in ("box", "radius", "nearest")):
        race = Race(server, {})
        for rows, peer in maps.items():
            race.enter(peer.label, spell(peer, sizes), f"probe_{rows}")
        for _ in range(7):
            race.round(table, label)
    server.assert_trees_answered()


def restart(server: Server, options: Options, section: Section) -> None:
    server.clear()
    rows = worlds.load(server, worlds.clustered(options.rows))
    table = section.table(
        "restart",
        f"Build and memory, {rows:,} rows, clustered",
        "Server CPU time, with the table in the kernel's cache only. PostGIS has its"
        " default, sorted build here.",
    )
    PLANETREE.load(server)
    builds = {PLANETREE.label: PLANETREE.build()}
    if options.wants_peer(POSTGIS.name) and peers.available(server, section, [POSTGIS]):
        POSTGIS.create(server)
        builds[POSTGIS.label] = POSTGIS.quickest_index(planes=False)
    for _ in range(3):
        server.run(f"DROP INDEX IF EXISTS {POSTGIS.table}_geom_idx")
        server.restart()
        for name, build in builds.items():
            table.add("build after a restart, ms", name, server.timed(build)[0] / 1000)

    def add_memory(row: str) -> None:
        used, reserved = server.run("SELECT bytes, reserved_bytes FROM planemaps")[0]
        table.add(f"bytes a row, {row}", PLANETREE.label, used / rows)
        table.add(f"bytes reserved a row, {row}", PLANETREE.label, reserved / rows)

    add_memory("built")
    if POSTGIS.label in builds:
        size = server.value(f"SELECT pg_relation_size('{POSTGIS.table}_geom_idx')")
        table.add("bytes a row, built", POSTGIS.label, size / rows)
    sizes = worlds.calibrate(server, PLANETREE.name)
    for _ in range(5):
        moves.draw(server, sizes)
        moves.apply(server, PLANETREE)
    add_memory("moved and settled")
    server.assert_trees_answered()
