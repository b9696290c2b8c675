"""Batched moves: the same tenth of the rows, drawn anew each round, in every table."""

from dataclasses import dataclass

from peers import Peer
from server import Server
from worlds import Sizes

SHARE = 0.1

# Every table finds its rows through its primary key.
_BY_KEY = "SET enable_hashjoin = off; SET enable_mergejoin = off"


@dataclass(frozen=True)
class Cost:
    microseconds: float
    wal_bytes: float


def draw(server: Server, sizes: Sizes) -> int:
    """Choose the next round's moves, and return their number."""
    step = f"(random() * 2 - 1) * {sizes.step}"
    server.run(
        f"""DROP TABLE IF EXISTS step;
            CREATE UNLOGGED TABLE step AS
            SELECT id, {step} AS dx, {step} AS dy
            FROM source WHERE random() < {SHARE}"""
    )
    return int(server.value("SELECT count(*) FROM step"))


def apply(server: Server, peer: Peer) -> Cost:
    """Make the moves in one statement, and commit."""
    server.run(_BY_KEY)
    before = server.value("SELECT pg_current_wal_insert_lsn()::text")
    time, _ = server.timed(
        f"UPDATE {peer.table} t SET {peer.move} FROM step m WHERE t.id = m.id"
    )
    wal = server.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", [before])
    server.run("RESET ALL")
    return Cost(time, float(wal))


def disk_bytes(server: Server, peer: Peer) -> int:
    return int(server.value(f"SELECT pg_total_relation_size('{peer.table}')"))
