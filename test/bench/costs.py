"""Cases in which a map could cost more than it should, each beside a fair baseline."""

import worlds
from options import Options
from results import Section, Table
from server import Server

ROUNDS = 9


def _create(server: Server, select: str, extent: str = "NULL") -> None:
    server.clear()
    server.run(
        f"""CREATE TABLE t AS {select};
            ALTER TABLE t ADD PRIMARY KEY (id);
            SELECT planemap_track('t', 'pos', extent => {extent})"""
    )
    server.run("VACUUM (FREEZE, ANALYZE) t")
    server.run("TABLE planemaps")


def _copy_without_map(server: Server) -> None:
    server.run("CREATE TABLE untracked AS TABLE t")
    server.run("VACUUM (FREEZE, ANALYZE) untracked")


def _compare(server: Server, table: Table, row: str, ours: str, baseline: str) -> None:
    statements = {"planetree": ours, "baseline": baseline}
    for name, sql in statements.items():
        table.plans[f"{row}: {name}"] = f"{sql}\n\n{server.explain(sql)}"
    for _ in range(ROUNDS):
        answers = []
        for name, sql in statements.items():
            time, rows = server.timed(sql)
            table.add(row, name, time / 1000)
            answers.append(rows)
        if answers[0] != answers[1] or not answers[0]:
            raise AssertionError(f"{row}: the answers are {answers}")


def _memory_after_delete(server: Server, table: Table, rows: int) -> None:
    row = "MB in use after deleting 99%, beside a rebuild"
    megabytes = "SELECT bytes::float8 / 2 ^ 20 FROM planemaps"
    _create(server, worlds.grid(rows, 0, rows - 1), extent="10000")
    server.run("DELETE FROM t WHERE id % 100 <> 0")
    table.add(row, "planetree", server.value(megabytes))
    if server.run("SELECT id FROM planemap_check()"):
        raise AssertionError("the map differs from its table")
    server.run("SELECT planemap_rebuild()")
    table.add(row, "baseline", server.value(megabytes))
    server.assert_trees_answered()


def _box_on_all_planes(server: Server, table: Table, rows: int, planes: int) -> None:
    """The planner may use the map or not; its choice is part of what is measured."""
    _create(
        server,
        f"""SELECT id::int8, planeitem('p' || id % {planes}, id % 997, id % 991) AS pos
            FROM generate_series(1, {rows}) id""",
    )
    _copy_without_map(server)
    query = "SELECT id FROM {} WHERE pos <@ planebox '(0,0),(20,20)' ORDER BY id"
    row = "`pos <@ box` on all planes, beside no map"
    _compare(server, table, row, query.format("t"), query.format("untracked"))
    server.assert_trees_answered()


def _nearest_from_table(server: Server, table: Table, rows: int) -> None:
    _create(server, worlds.grid(rows, 0, rows - 1))
    _copy_without_map(server)
    center = "planeitem 'world(40.3,50.1,0)'"
    serializable = Server("-c default_transaction_isolation=serializable")
    _compare(
        serializable,
        table,
        "`planemap_nearest` under `SERIALIZABLE`, beside `ORDER BY`",
        f"SELECT id, distance FROM planemap_nearest({center}, 10)",
        f"SELECT id, pos <-> {center} FROM untracked ORDER BY 2, 1 LIMIT 10",
    )
    serializable.close()
    if server.value("SELECT fallback_scans FROM planemaps") < ROUNDS:
        raise AssertionError("the table did not answer under SERIALIZABLE")


def run(server: Server, options: Options, section: Section) -> None:
    rows, planes = options.rows // 5, options.rows // 20
    table = section.table(
        "costs",
        "Awkward cases",
        "Milliseconds of server CPU time, except for the memory. The delete is from"
        f" {options.rows:,} rows with a fixed extent. The queries are on {rows:,} rows."
        f" The box has no test of the plane, and its rows are on {planes:,} planes."
        " Under `SERIALIZABLE`, the table answers in place of the trees.",
    )
    _memory_after_delete(server, table, options.rows)
    _box_on_all_planes(server, table, rows, planes)
    _nearest_from_table(server, table, rows)
    for name in table.samples:
        cells = table.row(name)
        table.add(name, "ratio", cells["planetree"] / cells["baseline"])
