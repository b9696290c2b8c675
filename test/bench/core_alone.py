"""The core with no server around it, beside Boost.Geometry's R*-tree."""

import shutil
import subprocess

from options import Options
from results import Section
from server import Server

LABELS = {"planetree": "planetree", "boost": "Boost R*-tree"}


def _has_boost() -> bool:
    if not shutil.which("g++"):
        return False
    probe = subprocess.run(
        ["g++", "-E", "-xc++", "-"],
        input=b"#include <boost/version.hpp>\n",
        capture_output=True,
    )
    return probe.returncode == 0


def run(server: Server, options: Options, section: Section) -> None:
    program = "build/bench/core"
    if options.wants_peer("boost"):
        if _has_boost():
            program += "-boost"
        else:
            section.note("Boost was skipped: it needs g++ and libboost-dev.")
    subprocess.run(["make", "-s", program], check=True)

    main = (options.rows, "clustered")
    worlds = [main]
    if options.full:
        worlds += [(options.rows // n, "clustered") for n in (100, 10)]
        worlds += [(options.rows * 10, "clustered"), (options.rows, "uniform")]
    for rows, shape in worlds:
        table = section.table(
            "core" if (rows, shape) == main else "",
            f"The core alone, {rows:,} rows, {shape}",
            "Microseconds of CPU time, except for the bytes.",
        )
        output = subprocess.check_output([program, str(rows), shape], text=True)
        for line in output.splitlines():
            contender, work, value = line.split("\t")
            table.add(work, LABELS[contender], float(value))
