"""Single prepared statements, each in its own transaction, sent by pgbench.

The server process notes its own CPU time after every batch of statements.  The
first batches are left out: they pay for connecting and mapping shared memory.
"""

import os
import subprocess

from peers import Peer
from server import Server
from worlds import Sizes

WARM_BATCHES = 3
TIMED_BATCHES = 3


def move_script(peer: Peer, rows: int, sizes: Sizes) -> str:
    """For a table whose ids are 1 to rows."""
    change = peer.move.replace("m.dx", ":dx").replace("m.dy", ":dy")
    step = f"random(-1000, 1000) * {sizes.step / 1000}"
    return f"""\\set id random(1, {rows})
        \\set dx {step}
        \\set dy {step}
        UPDATE {peer.table} t SET {change} WHERE id = :id;"""


def measure(
    server: Server, script: str, batch: int, seed: int, options: str = ""
) -> list[float]:
    """Microseconds of server CPU a statement, for each timed batch."""
    server.run("CREATE UNLOGGED TABLE clock (statements int, schedstat text)")
    run = subprocess.run(
        ["pgbench", "--no-vacuum", "--file=-", "--define=i=0"]
        + ["--protocol=prepared", f"--random-seed={seed}"]
        + [f"--transactions={batch * (WARM_BATCHES + TIMED_BATCHES)}"],
        input=f"""\\set i :i + 1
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
    clock = [int(row[0].split()[0]) / 1000 for row in rows[WARM_BATCHES - 1 :]]
    return [(end - start) / batch for start, end in zip(clock, clock[1:])]
