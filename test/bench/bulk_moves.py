"""planemap_move beside the UPDATE that defines it, with a map and without one."""

from dataclasses import dataclass

from options import Options
from results import Section, Table
from server import Server
import worlds

# The first rounds fill the pages, so that later ones prune as a running game does.
WARMING_ROUNDS = 8
ROUNDS = 9
KEEP = 2

# Plans for the UPDATE.  Each is a contender, and the best is the peer.
JOINS = {
    "nested loop": "SET enable_hashjoin = off; SET enable_mergejoin = off",
    "merge join": "SET enable_hashjoin = off; SET enable_nestloop = off",
    "hash join": "SET enable_mergejoin = off; SET enable_nestloop = off",
}
PEER = "UPDATE, no map"
DIRECT = "planemap_move"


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
        *(
            Contender(join, f"bare{n}", JOINS[join], update(f"bare{n}"), mapped=False)
            for n, join in enumerate(JOINS)
        ),
    ]


def _create(server: Server, case: Case, contender: Contender) -> None:
    """The statement runs in a function, so that no array is parsed on the clock."""
    table = contender.table
    server.run(
        f"""CREATE TABLE {table} WITH (fillfactor = 70) AS
            SELECT id, planeitem(plane, x, y, z){"::planemotion" * case.motions} AS pos,
                   100 AS health, 'entity ' || id AS name
            FROM source ORDER BY {"id" if case.heap_sorted else "hashint8(id)"};
            ALTER TABLE {table} ADD PRIMARY KEY (id);
            CREATE FUNCTION move_{table}(int8[], float8[], float8[], float8[], float8)
            RETURNS void LANGUAGE plpgsql AS
            $$ BEGIN {contender.statement.replace("SELECT planemap", "PERFORM planemap")};
            END $$"""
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
            SELECT array_agg(id), array_agg(x + random() * 4), array_agg(y + random() * 4),
                   array_agg(z)
            FROM (SELECT * FROM (SELECT * FROM source ORDER BY {choice} LIMIT {case.batch}) s
                  ORDER BY {"id" if case.ids_sorted else "random()"}) chosen"""
    )


def _race(server: Server, case: Case, times: Table, wal: Table) -> None:
    server.clear()
    worlds.load(server, worlds.clustered(case.rows))
    server.run(
        """CREATE UNLOGGED TABLE batch (id int8[], x float8[], y float8[], z float8[]);
           ALTER TABLE batch ALTER id SET STORAGE external, ALTER x SET STORAGE external,
                             ALTER y SET STORAGE external, ALTER z SET STORAGE external"""
    )
    contenders = _contenders(case)
    for contender in contenders:
        _create(server, case, contender)

    # A small batch is over too soon for few samples to tell.
    repeats = 5 if case.batch < 50_000 else 1
    for tick in range((WARMING_ROUNDS + ROUNDS) * repeats):
        _draw(server, case)
        for contender in contenders:
            server.run(f"RESET ALL; {contender.settings}")
            before = server.value("SELECT pg_current_wal_insert_lsn()::text")
            time, _ = server.timed(
                f"SELECT move_{contender.table}(id, x, y, z, {tick + 1}) FROM batch"
            )
            written = server.value(
                "SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [before]
            )
            if tick >= WARMING_ROUNDS * repeats:
                times.add(case.label, contender.name, time / case.batch)
                wal.add(case.label, contender.name, float(written) / case.batch)
        server.run("RESET ALL")

    # The three plans become one column, that of the fastest.
    best = min(JOINS, key=times.row(case.label).__getitem__)
    for table in times, wal:
        cells = table.samples[case.label]
        cells[PEER] = {join: cells.pop(join) for join in JOINS}[best]
    times.plans[f"{case.label}: {PEER}"] = best
    for ours, theirs in zip(*(times.samples[case.label][c] for c in (DIRECT, PEER))):
        times.add(case.label, "times as fast", theirs / ours)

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
        "Microseconds of CPU for each row moved, with the commit. The peer is the same "
        "batch by UPDATE on a table with only its primary key, by the fastest of three "
        "plans. The plain path is that UPDATE on a table with a map.",
    )
    wal = section.table(
        "bulk_moves_wal", "WAL of many moves at once", "Bytes for each row moved."
    )
    rows = options.rows
    for case in (
        Case(rows, rows // 10),
        Case(rows, rows // 10, ids_sorted=False),
        Case(rows, rows // 10, ids_sorted=False, heap_sorted=False),
        Case(rows // 10, rows // 100),
        Case(rows // 10, rows // 10),
        Case(20_000, 500, motions=True),
    ):
        _race(server, case, times, wal)
