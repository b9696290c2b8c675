"""planemap_move beside the UPDATE that defines it, with a map and without one."""

from dataclasses import dataclass

import worlds
from options import Options
from peers import PLANETREE
from results import Section, Table
from server import Server

# The first rounds fill the pages, so that later ones prune as a running game does.
WARMING_ROUNDS = 2
ROUNDS = 7
KEEP = 2

# Plans for the UPDATE.  After warming, each has a round, and the fastest stays.
JOINS = {
    "nested loop": "SET enable_hashjoin = off; SET enable_mergejoin = off",
    "merge join": "SET enable_hashjoin = off; SET enable_nestloop = off",
    "hash join": "SET enable_mergejoin = off; SET enable_nestloop = off",
}
PEER = "UPDATE, no map"
DIRECT = PLANETREE.label


@dataclass(frozen=True)
class Case:
    rows: int
    batch: int
    motions: bool = False
    ids_sorted: bool = True
    heap_sorted: bool = True

    @property
    def label(self) -> str:
        return (
            f"{self.batch:,} of {self.rows:,} {'motions' if self.motions else 'items'}"
            + ("" if self.ids_sorted else ", ids in any order")
            + ("" if self.heap_sorted else ", table in any order")
        )


@dataclass(frozen=True)
class Contender:
    name: str
    table: str
    settings: str
    statement: str
    mapped: bool = True


def _contenders(case: Case) -> list[Contender]:
    kind = "planemotion" if case.motions else "planeitem"
    value = f"planeitem({kind}_plane(t.pos), m.x, m.y, m.z)"
    if case.motions:
        value = f"planemotion_record(t.pos, $5, {value}, 1, {KEEP})"

    def update(table: str) -> str:
        return f"""UPDATE {table} t SET pos = {value}
                   FROM (SELECT unnest($1), unnest($2), unnest($3), unnest($4))
                        m (id, x, y, z)
                   WHERE t.id = m.id AND t.pos IS NOT NULL"""

    def move(table: str) -> str:
        return f"SELECT planemap_move($1, $2, $3, $4, '{table}', NULL, $5, 1, {KEEP})"

    return [
        Contender(DIRECT, "direct", "", move("direct")),
        Contender(
            "its plain path",
            "plain",
            "SET planetree.enable_direct_move = off",
            move("plain"),
        ),
        Contender(PEER, "bare", "", update("bare"), mapped=False),
    ]


def _create(server: Server, case: Case, contender: Contender) -> None:
    """The statement runs in a function, so that no array is parsed on the clock."""
    table = contender.table
    cast = "::planemotion" if case.motions else ""
    body = contender.statement.replace("SELECT planemap", "PERFORM planemap")
    server.run(
        f"""CREATE TABLE {table} WITH (fillfactor = 70) AS
            SELECT id, planeitem(plane, x, y, z){cast} AS pos,
                   100 AS health, 'entity ' || id AS name
            FROM source ORDER BY {"id" if case.heap_sorted else "hashint8(id)"};
            ALTER TABLE {table} ADD PRIMARY KEY (id);
            CREATE FUNCTION move_{table}(int8[], float8[], float8[], float8[], float8)
            RETURNS void LANGUAGE plpgsql AS $$ BEGIN {body}; END $$"""
    )
    server.run(f"VACUUM (FREEZE, ANALYZE) {table}")
    if contender.mapped:
        server.run(f"SELECT planemap_track('{table}', 'pos', '{table}')")
        server.run(f"SELECT planemap_ids_at(0, 'world', '(0,0),(1,1)', '{table}')")


def _draw(server: Server, case: Case) -> None:
    """Steered players are the same rows on every tick.  Items are drawn anew."""
    choice = "hashint8(id)" if case.motions else "random()"
    server.run(
        f"""TRUNCATE batch;
            INSERT INTO batch
            SELECT array_agg(id), array_agg(x + random() * 4),
                   array_agg(y + random() * 4), array_agg(z)
            FROM (SELECT * FROM (TABLE source ORDER BY {choice} LIMIT {case.batch}) s
                  ORDER BY {"id" if case.ids_sorted else "random()"}) chosen"""
    )


def _round(
    server: Server, case: Case, contenders: list[Contender], tick: int, join: str
) -> dict[str, tuple[float, float]]:
    """Each contender's microseconds and bytes of WAL for a row of one new batch."""
    costs = {}
    _draw(server, case)

    # The first to run finds the processor's cache coldest, so they take turns at it.
    first = tick % len(contenders)
    for contender in contenders[first:] + contenders[:first]:
        if contender.mapped:
            server.run(f"RESET ALL; {contender.settings}")
        else:
            # A kept plan would ignore the settings.  It is made again off the clock.
            server.run(f"RESET ALL; DISCARD PLANS; {JOINS[join]}")
        call = f"SELECT move_{contender.table}"
        server.run(f"{call}('{{}}', '{{}}', '{{}}', '{{}}', 0)")
        before = server.value("SELECT pg_current_wal_insert_lsn()::text")
        time, _ = server.timed(f"{call}(id, x, y, z, {tick + 1}) FROM batch")
        wal = server.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [before])
        costs[contender.name] = (time / case.batch, float(wal) / case.batch)
    server.run("RESET ALL")
    return {contender.name: costs[contender.name] for contender in contenders}


def _race(server: Server, case: Case, times: Table, wal: Table) -> None:
    server.clear()
    worlds.load(server, worlds.clustered(case.rows))
    server.run(
        """CREATE UNLOGGED TABLE batch (id int8[], x float8[], y float8[], z float8[]);
           ALTER TABLE batch
               ALTER id SET STORAGE external, ALTER x SET STORAGE external,
               ALTER y SET STORAGE external, ALTER z SET STORAGE external"""
    )
    contenders = _contenders(case)
    for contender in contenders:
        _create(server, case, contender)

    # A small batch is over too soon for few samples to tell.
    repeats = 4 if case.batch < 50_000 else 1
    trials = [*JOINS][:1] * WARMING_ROUNDS * repeats + [*JOINS] * repeats
    spent = dict.fromkeys(JOINS, 0.0)
    for tick, join in enumerate(trials):
        time = _round(server, case, contenders, tick, join)[PEER][0]
        spent[join] += time if tick >= WARMING_ROUNDS * repeats else 0
    best = min(spent, key=spent.__getitem__)
    times.plans[f"{case.label}: {PEER}"] = best

    for tick in range(len(trials), len(trials) + ROUNDS * repeats):
        costs = _round(server, case, contenders, tick, best)
        for name, (time, written) in costs.items():
            times.add(case.label, name, time)
            wal.add(case.label, name, written)
        times.add(case.label, "times as fast", costs[PEER][0] / costs[DIRECT][0])

    digest = "SELECT count(*), sum(hashtext(t::text)) FROM {} t"
    if len({server.run(digest.format(c.table))[0] for c in contenders}) != 1:
        raise AssertionError(f"{case.label}: the tables differ")
    if server.run("SELECT * FROM planemap_check('direct')"):
        raise AssertionError(f"{case.label}: the map is wrong")
    server.assert_trees_answered()


def run(server: Server, options: Options, section: Section) -> None:
    times = section.table(
        "bulk_moves",
        "Many moves at once",
        "Microseconds of CPU for each row moved, with the commit. planetree runs "
        "planemap_move. The peer is the same batch by UPDATE on a table with only its "
        "primary key, by the fastest of three plans. The plain path is that UPDATE on "
        "a table with a map.",
    )
    wal = section.table(
        "bulk_moves_wal", "WAL of many moves at once", "Bytes for each row moved."
    )
    rows = options.rows
    for case in (
        Case(rows, rows // 10),
        Case(rows, rows // 10, ids_sorted=False),
        Case(rows // 10, rows // 100),
        Case(rows // 10, rows // 100, ids_sorted=False, heap_sorted=False),
        Case(rows // 10, rows // 10),
        Case(20_000, 500, motions=True),
    ):
        _race(server, case, times, wal)
