"""Single prepared statements, each in its own transaction, sent by pgbench.

The server process notes its own CPU time after every batch of statements.  Before
the first, it touches all that it will read: a new process pays for mapping each
page of shared memory once, which a pooled connection has long since done.
"""

import os
import subprocess

from peers import Peer, Planetree
from race import Plan
from server import Server
from worlds import PROBES, Sizes

TIMED_BATCHES = 3


def _touch(peer: Peer) -> str:
    tables = f"'{peer.table}'::regclass, 'probe'::regclass"
    script = f"""SELECT count(get_raw_page(oid::regclass::text, page))
        FROM pg_class, generate_series(0, pg_relation_size(oid) / 8192 - 1) page
        WHERE oid IN ({tables})
           OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid IN ({tables}));"""
    if isinstance(peer, Planetree):
        script += f"""
            SELECT cardinality(
                planemap_ids(plane, '(-inf,-inf),(inf,inf)', '{peer.name}'))
            FROM planes;"""
    return script


def _measure(
    server: Server, peer: Peer, script: str, batch: int, seed: int, options: str = ""
) -> list[float]:
    """Microseconds of server CPU a statement, for each batch but the first."""
    server.run("CREATE UNLOGGED TABLE clock (statements int, schedstat text)")
    run = subprocess.run(
        ["pgbench", "--no-vacuum", "--protocol=prepared", "--file=-", "--define=i=0"]
        + [f"--random-seed={seed}", f"--transactions={batch * (1 + TIMED_BATCHES)}"],
        input=f"""\\set i :i + 1
            \\if :i = 1
            {_touch(peer)}
            \\endif
            {script}
            \\if :i % {batch} = 0
            INSERT INTO clock VALUES (:i, pg_read_file('/proc/self/schedstat'));
            \\endif
            """,
        env=os.environ | {"PGOPTIONS": f"{os.environ['PGOPTIONS']} {options}"},
        text=True,
        capture_output=True,
    )
    if run.returncode != 0:
        raise RuntimeError(run.stderr)
    rows = server.run("SELECT schedstat FROM clock ORDER BY statements")
    server.run("DROP TABLE clock")
    clock = [int(row[0].split()[0]) / 1000 for row in rows]
    return [(end - start) / batch for start, end in zip(clock, clock[1:])]


def query(server: Server, peer: Peer, plan: Plan) -> list[float]:
    script = f"\\set n random(0, {PROBES - 1})\n{plan.statement('= :n')};"
    options = " ".join(f"-c {name}={on}" for name, on in plan.settings().items())
    return _measure(server, peer, script, plan.affordable(1000), 0, options)


def move(server: Server, peer: Peer, rows: int, sizes: Sizes, seed: int) -> list[float]:
    """For a table whose ids are 1 to rows."""
    change = peer.move.replace("m.dx", ":dx").replace("m.dy", ":dy")
    step = f"random(-1000, 1000) * {sizes.step / 1000}"
    script = f"""\\set id random(1, {rows})
        \\set dx {step}
        \\set dy {step}
        UPDATE {peer.table} t SET {change} WHERE id = :id;"""
    return _measure(server, peer, script, 500, seed)
